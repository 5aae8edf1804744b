//! Each of these loops would run for ever, or for years, on the zeros that faulted loads give.

use gridloom::prelude::*;
use gridloom::{Call, Departure, ErrorKind};

use crate::assert_fails;
use crate::common::each_device;

/// Runs two groups of four on an input too short for them, and expects its fault.
#[track_caller]
fn assert_ends(kernel: for<'a> fn(&'a Array<u32>, usize, &'a mut Array<u32>) -> Call<'a>) {
    each_device(|device| {
        let (x, mut out) = (Array::zeros(device, [3])?, Array::zeros(device, [8])?);
        kernel(&x, 1 << 60, &mut out).launch(Grid::new(8).group(4))?;
        assert_fails(out.to_vec(), ErrorKind::Fault, &["`x` of length 3", file!()]);
        Ok(())
    });
}

#[kernel]
fn search(x: &[u32], n: usize, out: &mut [u32]) {
    let mut at = global_id(0);
    while x[at] == 0 {
        at += 1;
    }
    for step in 0..n {
        out[global_id(0)] ^= (at + step) as u32;
    }
    barrier();
    out[global_id(0)] += 1;
}

#[test]
fn an_item_leaves_its_loops_and_still_reaches_barriers() {
    assert_ends(search);
}

#[kernel]
fn one_item_faults_between_barriers(x: &[u32], n: usize, out: &mut [u32]) {
    for outer in 0..n {
        for inner in 0..n {
            barrier();
            if local_id(0) == 2 {
                out[global_id(0)] += x[outer + inner];
            }
        }
        barrier();
    }
}

#[test]
fn nested_loops_with_barriers_end_by_vote() {
    assert_ends(one_item_faults_between_barriers);
}

#[kernel]
fn search_then_meet(x: &[u32], n: usize, out: &mut [u32]) {
    let mut found = 0;
    while found < n && x[found] == 0 {
        // Some items fault an iteration before the others.
        out[global_id(0)] += x[found + local_id(0) % 2];
        found += 1;
    }
    for _ in 0..found % 4 {
        out[global_id(0)] += group_sum(1u32);
    }
}

#[test]
fn a_loop_that_decides_on_a_later_barrier_ends_for_the_whole_group() {
    assert_ends(search_then_meet);
}

#[kernel]
fn search_by_subgroup(x: &[u32], n: usize, out: &mut [u32]) {
    let mut at = 0;
    while at < n && !subgroup_any(x[at + lane_id()] != 0) {
        at += 1;
    }
    out[global_id(0)] = at as u32;
}

#[test]
fn a_loop_with_a_subgroup_operation_ends_for_the_whole_subgroup() {
    assert_ends(search_by_subgroup);
}

#[kernel]
fn look_up(x: &[u32], at: usize, steps: &mut [u32]) {
    steps[global_id(0)] = x[at];
}

#[device_fn]
fn strides_to(end: u32, step: u32) -> u32 {
    let (mut at, mut mixed) = (0, 1u32);
    while at < end {
        at += step;
        mixed = mixed.wrapping_mul(3) ^ at;
    }
    mixed
}

#[kernel]
fn stride(steps: &[u32], out: &mut [u32]) {
    out[global_id(0)] = strides_to(10, steps[global_id(0)]);
}

#[test]
fn a_loop_on_a_faulted_input_gives_the_first_fault() {
    each_device(|device| {
        let x = Array::from_slice(device, &[3])?;
        let zeros = || Array::zeros(device, [4]);
        let (mut bad, mut good, mut out) = (zeros()?, zeros()?, zeros()?);
        let first_fault = ["`look_up`", "index 1", "`x` of length 1"];
        look_up(&x, 1, &mut bad).launch(4)?;
        look_up(&x, 0, &mut good).launch(4)?;
        let derived = (&bad * 2).eval()?;
        // Neither the host nor this launch knows of the fault yet, which must not stop it.
        stride(&good, &mut out).launch(4)?;
        assert_eq!(out.to_vec()?, [strides_to(10, 3); 4]);

        stride(&derived, &mut out).launch(4)?;
        assert_fails(out.to_vec(), ErrorKind::Fault, &first_fault);
        assert_fails(strides_to::map(10, &bad).to_vec(), ErrorKind::Fault, &first_fault);

        let (graph, mut out) = (Graph::new(device), zeros()?);
        for at in [0, 0, 0, 1] {
            graph.run(|| {
                look_up(&x, at, &mut good).launch(4)?;
                stride(&good, &mut out).launch(4)
            })?;
        }
        assert_fails(out.to_vec(), ErrorKind::Fault, &first_fault);
        assert_fails(device.sync(), ErrorKind::Fault, &first_fault);
        Ok(())
    });
}

#[kernel]
fn step_from_a_neighbour(x: &[u32], n: usize, out: &mut [u32]) {
    let step = local::<u32>();
    if local_id(0) == 0 {
        *step = x[n];
    }
    barrier();
    out[global_id(0)] = strides_to(10, *step);
}

#[kernel]
fn step_from_a_collective(x: &[u32], n: usize, out: &mut [u32]) {
    let step = group_min(if local_id(0) == 3 { x[n] } else { 1 });
    out[global_id(0)] = strides_to(10, step);
}

#[test]
fn a_loop_ends_on_the_zero_of_another_items_fault() {
    assert_ends(step_from_a_neighbour);
    assert_ends(step_from_a_collective);
}

#[kernel]
fn copy_row(x: &[u32], out: &mut [u32]) {
    if global_id(0) == 6 {
        out[global_id(1)] = x[global_id(1)];
    }
}

#[test]
fn a_fault_names_its_item_by_global_id() {
    each_device(|device| {
        let (x, mut out) = (Array::zeros(device, [4])?, Array::zeros(device, [5])?);
        copy_row(&x, &mut out).launch(Grid::new([2, 5]).offset([5, 0]))?;
        let parts = ["`copy_row` faulted in item [6, 4]", "index 4", "`x` of length 4"];
        assert_fails(out.to_vec(), ErrorKind::Fault, &parts);
        Ok(())
    });
}

#[kernel]
fn count_steps(steps: &[u32], out: &mut [[u32; 2]]) {
    // The mixing keeps compilers from replacing the loop by its count.
    let (mut count, mut mixed) = (0, 1u32);
    for _ in 0..steps[global_id(0)] {
        count += 1;
        mixed = mixed.wrapping_mul(3) ^ count;
    }
    out[global_id(0)] = [count, mixed];
}

#[test]
fn a_long_loop_counts_every_step_or_faults() {
    each_device(|device| {
        let capped = device.info().departures().contains(&Departure::CapsLoops);
        for steps in [[1000, 3], [3, 200_000]] {
            let mut out = Array::zeros(device, [2])?;
            count_steps(&Array::from_slice(device, &steps)?, &mut out).launch(2)?;
            match out.to_vec() {
                Ok(counts) => assert_eq!([counts[0][0], counts[1][0]], steps),
                Err(error) if !capped || steps[1] == 3 => return Err(error),
                cut => assert_fails(cut, ErrorKind::Fault, &["cut short"]),
            }
        }
        Ok(())
    });
}
