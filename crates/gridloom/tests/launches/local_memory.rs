use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::{assert_fails, ran};

#[kernel]
fn read_neighbour(out: &mut [u32]) {
    let slots = local::<[u32; 4]>();
    slots[local_id(0)] = group_id(0) as u32;
    barrier();
    out[global_id(0)] = slots[(local_id(0) + 1) % 4];
}

fn each_group_has_its_own(runs: usize) {
    each_device(|device| {
        for _ in 0..runs {
            let mut out = Array::zeros(device, [1024])?;
            read_neighbour(&mut out).launch(Grid::new(1024).group(4))?;
            assert!(out.to_vec()?.into_iter().eq((0..1024).map(|i| i / 4)));
        }
        Ok(())
    });
}

#[test]
fn groups_do_not_share_local_memory() {
    each_group_has_its_own(2);
}

#[test]
fn thorough_groups_never_share_local_memory() {
    each_group_has_its_own(100);
}

#[kernel]
fn write_own_slot(out: &mut [u32], slots: &mut Local<[u32]>) {
    slots[local_id(0)] = 1;
    barrier();
    out[global_id(0)] = slots[0];
}

#[test]
fn an_index_beyond_local_memory_is_a_fault() {
    each_device(|device| {
        for slots in [2, 0] {
            let mut out = Array::zeros(device, [16])?;
            write_own_slot(&mut out, Local::elements(slots)).launch(Grid::new(8).group(8))?;
            assert_fails(
                out.to_vec(),
                ErrorKind::Fault,
                &["index ", &format!("`slots` of length {slots}")],
            );
        }
        let mut out = Array::zeros(device, [16])?;
        let launch = write_own_slot(&mut out, Local::elements(2)).launch(Grid::new(16).group(16));
        if ran(device, 16, launch)? {
            assert_fails(out.to_vec(), ErrorKind::Fault, &["`slots` of length 2"]);
        }
        Ok(())
    });
}

#[kernel]
fn sum_in_two_steps(x: &[u32], total: &mut [u32]) {
    let (tile, rows) = (local::<[u32; 256]>(), local::<[u32; 16]>());
    let lane = local_id(0);
    tile[lane] = if in_range() { x[global_id(0)] } else { 0 };
    barrier();
    if lane < 16 {
        rows[lane] = 0;
        for column in 0..16 {
            rows[lane] += tile[lane * 16 + column];
        }
    }
    barrier();
    if lane == 0 {
        for row in 0..16 {
            total[0] += rows[row];
        }
    }
}

#[test]
fn a_padded_group_sums_with_two_barriers() {
    each_device(|device| {
        let (ones, mut total) = (Array::from_slice(device, &[1; 16])?, Array::zeros(device, [1])?);
        let launch = sum_in_two_steps(&ones, &mut total).launch(Grid::new(16).group(256).padded());
        if ran(device, 256, launch)? {
            assert_eq!(total.to_vec()?, [16]);
        }
        Ok(())
    });
}

#[kernel]
fn tree_sums(x: &[u32], sums: &mut [u32], tile: &mut Local<[u32]>) {
    let lane = local_id(0);
    tile[lane] = if in_range() { x[global_id(0)] } else { 0 };
    let mut stride = local_size(0) / 2;
    while stride > 0 {
        barrier();
        if lane < stride {
            tile[lane] += tile[lane + stride];
        }
        stride /= 2;
    }
    if lane == 0 {
        sums[group_id(0)] = tile[0];
    }
}

#[test]
fn a_tree_sum_is_right_in_the_group_that_the_planner_picks() {
    each_device(|device| {
        let ones = Array::from_slice(device, &[1; 100])?;
        for grid in [Grid::new(100), Grid::new(100).padded()] {
            let mut sums = Array::zeros(device, [100])?;
            let call = tree_sums(&ones, &mut sums, Local::per_item(1));
            let plan = call.plan(grid)?;
            assert_eq!(plan.local_argument_bytes(), 4 * plan.group()[0]);
            assert!(plan.local_parts().iter().all(|part| !part.name().contains("votes")), "{plan}");
            call.launch(grid)?;
            assert_eq!(sums.to_vec()?.iter().sum::<u32>(), 100);
        }
        let mut sums = Array::zeros(device, [100])?;
        let ragged =
            tree_sums(&ones, &mut sums, Local::per_item(1)).launch(Grid::new(100).group(8));
        assert_fails(ragged, ErrorKind::Launch, &["group of 8", "range 100", ".padded()"]);
        Ok(())
    });
}

#[kernel]
fn reverse_mixed(out: &mut [u64], bytes: &mut Local<[u8]>, pairs: &mut Local<[(u16, u64)]>) {
    let declared = local::<[u8; 3]>();
    let (lane, mirror) = (local_id(0), local_size(0) - 1 - local_id(0));
    declared[lane] = 1 + lane as u8;
    bytes[lane] = 10 * lane as u8;
    pairs[lane] = (100 * lane as u16, (lane as u64) << 40);
    barrier();
    let (small, large) = pairs[mirror];
    out[lane] = declared[mirror] as u64 + bytes[mirror] as u64 + small as u64 + large;
}

#[test]
fn arrays_of_odd_sizes_are_aligned_and_apart() {
    each_device(|device| {
        let mut out = Array::zeros(device, [3])?;
        reverse_mixed(&mut out, Local::per_item(1), Local::per_item(1))
            .launch(Grid::new(3).group(3))?;
        assert_eq!(out.to_vec()?, [223 + (2 << 40), 112 + (1 << 40), 1]);
        Ok(())
    });
}

const BRANCH_LINE: u32 = line!() + 4;
#[kernel]
fn barrier_in_branch(out: &mut [u32]) {
    if local_id(0) < 2 {
        barrier();
    }
    out[0] = 1;
}

#[kernel]
fn sum_after_return(out: &mut [u32]) {
    if !in_range() {
        return;
    }
    out[global_id(0)] = group_sum(1u32);
}

#[kernel]
fn barriers_until_written(flag: &mut [u32]) {
    while flag[0] == 0 {
        barrier();
        flag[0] += 1;
    }
}

#[kernel]
fn shuffle_in_branch(out: &mut [u32]) {
    if lane_id() > 0 {
        out[global_id(0)] = shuffle(out[0], 0);
    }
}

#[test]
fn divergent_barriers_and_collectives_are_refused() {
    each_device(|device| {
        let (out, kind) = (&mut Array::zeros(device, [4])?, ErrorKind::Compile);
        let line = format!("{}:{BRANCH_LINE}", file!());
        assert_fails(barrier_in_branch(out).launch(4), kind, &["a barrier", &line]);
        assert_fails(sum_after_return(out).launch(4), kind, &["a collective", "of a group"]);
        assert_fails(barriers_until_written(out).launch(4), kind, &["a barrier"]);
        assert_fails(shuffle_in_branch(out).launch(4), kind, &["of a sub-group"]);
        Ok(())
    });
}

#[kernel]
fn rotate_per_group(turns: &[u32], out: &mut [u32], ring: &mut Local<[u32]>) {
    let lane = local_id(0);
    if group_id(0) == 1 {
        return;
    }
    let mut own = lane as u32;
    for turn in 0..turns[group_id(0)] {
        if turn % 7 == 3 {
            continue;
        }
        ring[lane] = own;
        barrier();
        own = ring[(lane + 1) % local_size(0)];
        barrier();
        if turn == 700 {
            break;
        }
    }
    out[global_id(0)] = own;
}

#[test]
fn barriers_may_follow_uniform_exits_and_loop_bounds() {
    // The long loops pass several of the votes that would end them after a fault.
    let turns = [0, 5, 1, 602, 9000];
    each_device(|device| {
        for size in [2, 11] {
            let mut out = Array::from_slice(device, &vec![99; 5 * size])?;
            let grid = Grid::new(5 * size).group(size);
            let input = Array::from_slice(device, &turns)?;
            rotate_per_group(&input, &mut out, Local::per_item(1)).launch(grid)?;
            for (i, own) in out.to_vec()?.into_iter().enumerate() {
                let moves = (0..turns[i / size].min(701)).filter(|turn| turn % 7 != 3).count();
                assert_eq!(own as usize, if i / size == 1 { 99 } else { (i + moves) % size });
            }
        }
        Ok(())
    });
}

#[kernel]
#[allow(clippy::neg_multiply, reason = "each way to write a negation is tried")]
fn negate_before_a_barrier(out: &mut [[f32; 4]], ids: &mut Local<[f32]>) {
    let id = global_id(0) as f32;
    let (a, b, c, d) = (-id, (id + 1.0) * -1.0, (id + 2.0) / -1.0, -0.0 - (id + 3.0));
    ids[local_id(0)] = id;
    barrier();
    let first = ids[0];
    // A sum would absorb the negation.
    out[global_id(0)] = [a.min(first), b.min(first), c.min(first), d.min(first)];
}

#[test]
fn a_float_keeps_its_negation_across_a_barrier() {
    each_device(|device| {
        let mut out = Array::from_slice(device, &[[9.0; 4]; 66])?;
        let grid = Grid::new(66).group(33);
        if ran(device, 33, negate_before_a_barrier(&mut out, Local::per_item(1)).launch(grid))? {
            for (i, negated) in out.to_vec()?.into_iter().enumerate() {
                assert_eq!(negated, [0.0, -1.0, -2.0, -3.0].map(|it| it - i as f32));
            }
        }
        Ok(())
    });
}
