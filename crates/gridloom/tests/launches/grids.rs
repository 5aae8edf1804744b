use gridloom::prelude::*;
use gridloom::{CommandKind, ErrorKind, Result};

use crate::assert_fails;
use crate::common::each_device;

#[kernel]
fn count_visits(visits: &mut [u32]) {
    visits[global_id(0)] += if in_range() { 1 } else { 100 };
}

fn visits(device: &Device, grid: Grid) -> Result<Vec<u32>> {
    let mut visits = Array::zeros(device, [10])?;
    count_visits(&mut visits).launch(grid)?;
    visits.to_vec()
}

#[test]
fn exactly_the_range_runs() {
    each_device(|device| {
        let five = Grid::new(5);
        assert_eq!(visits(device, five)?, [1, 1, 1, 1, 1, 0, 0, 0, 0, 0]);
        assert_eq!(visits(device, five.group(4))?, [1, 1, 1, 1, 1, 0, 0, 0, 0, 0]);
        assert_eq!(visits(device, five.group(4).offset(3))?, [0, 0, 0, 1, 1, 1, 1, 1, 0, 0]);
        let padded = five.group(4).offset(1).padded();
        assert_eq!(visits(device, padded)?, [0, 1, 1, 1, 1, 1, 100, 100, 100, 0]);
        assert_eq!(visits(device, Grid::new(0))?, [0; 10]);
        assert_eq!(visits(device, Grid::new([3, 0]))?, [0; 10]);
        Ok(())
    });
}

#[kernel]
fn record_ids(out: &mut [[[usize; 6]; 3]]) {
    let (z, y, x) = (global_id(0), global_id(1), global_id(2));
    let (z0, y0, x0) = (global_offset(0), global_offset(1), global_offset(2));
    out[((z - z0) * global_size(1) + y - y0) * global_size(2) + x - x0] = [
        [z, local_id(0), group_id(0), local_size(0), group_count(0), global_size(0)],
        [y, local_id(1), group_id(1), local_size(1), group_count(1), global_size(1)],
        [x, local_id(2), group_id(2), local_size(2), group_count(2), global_size(2)],
    ];
}

#[test]
fn ids_are_row_major_and_the_same_in_one_pass_or_many() {
    let (range, group, offset) = ([3usize, 5, 8], [1, 2, 2], [10, 0, 7]);
    let grid = Grid::new(range).group(group).offset(offset);
    let ids = |axis: usize, at: usize| {
        let (range, size) = (range[axis], group[axis]);
        [offset[axis] + at, at % size, at / size, size, range.div_ceil(size), range]
    };
    let expected: Vec<_> =
        (0..120).map(|i| [ids(0, i / 40), ids(1, i / 8 % 5), ids(2, i % 8)]).collect();
    each_device(|device| {
        let split = device.limited_to(&device.limits().with_group_counts([2, 2, 3]));
        for (device, passes) in [(device, 1), (&split, 8)] {
            let mut out = Array::zeros(device, [120])?;
            assert_eq!(record_ids(&mut out).plan(grid)?.passes(), passes);
            let ((), profile) = device.profile(|| record_ids(&mut out).launch(grid))?;
            assert_eq!(out.to_vec()?, expected);

            let [command] = profile.commands() else { panic!("one command expected: {profile}") };
            assert_eq!((command.name(), command.kind()), ("record_ids", CommandKind::Kernel));
            assert!(command.queued() <= command.start() && command.start() <= command.end());
        }
        Ok(())
    });
}

#[kernel]
fn record_many_ids(out: &mut [[[usize; 6]; 8]]) {
    out[global_linear_id()] = std::array::from_fn(|axis| {
        let (size, count) = (local_size(axis), group_count(axis));
        [global_id(axis), local_id(axis), group_id(axis), size, count, global_size(axis)]
    });
}

#[test]
fn a_grid_has_up_to_eight_axes() {
    let range = [3usize, 1, 2, 5, 2, 3, 2, 3];
    let (group, offset) = ([2, 1, 1, 2, 1, 3, 1, 2], [4, 0, 0, 9, 0, 1, 0, 2]);
    let ids = |mut position: usize| {
        let mut ids = [[0; 6]; 8];
        for axis in (0..8).rev() {
            let (at, range, size) = (position % range[axis], range[axis], group[axis]);
            ids[axis] =
                [offset[axis] + at, at % size, at / size, size, range.div_ceil(size), range];
            position /= range;
        }
        ids
    };
    let expected: Vec<_> = (0..1080).map(ids).collect();
    each_device(|device| {
        let split = device.limited_to(&device.limits().with_group_counts([10, 1, 9]));
        for (device, passes) in [(device, 1), (&split, 8)] {
            let (mut out, grid) =
                (Array::zeros(device, [1080])?, Grid::new(range).group(group).offset(offset));
            assert_eq!(record_many_ids(&mut out).plan(grid)?.passes(), passes);
            record_many_ids(&mut out).launch(grid)?;
            assert_eq!(out.to_vec()?, expected);
        }
        let mut out = Array::zeros(device, [1079])?;
        record_many_ids(&mut out).launch(range)?;
        assert_fails(
            out.to_vec(),
            ErrorKind::Fault,
            &["item [2, 0, 1, 4, 1, 2, 1, 2]", "index 1079"],
        );
        let nine = record_many_ids(&mut Array::zeros(device, [1])?).launch(&[1; 9][..]);
        assert_fails(nine, ErrorKind::Launch, &["9 axes", "1 to 8"]);
        Ok(())
    });
}

#[test]
fn groups_of_many_axes_cooperate() {
    #[kernel(group = [2, 1, 2, 1, 2])]
    fn sums(out: &mut View<[usize; 2], 5>) {
        let (at, own) = (std::array::from_fn(global_id), global_linear_id());
        out[at] = [group_sum(own), group_inclusive_sum(1) + subgroup_max(0)];
    }
    each_device(|device| {
        let mut out = Array::zeros(device, [2, 3, 2, 1, 2])?;
        sums(&mut out).launch([2, 3, 2, 1, 2])?;
        let expected = |i: usize| [60 + 32 * (i / 4 % 3), 1 + i / 12 * 4 + i % 4];
        assert_eq!(out.to_vec()?, Vec::from_iter((0..24).map(expected)));

        let low = device.limited_to(&device.limits().with_group_extents([3, 64, 64]));
        let launch = sums(&mut Array::zeros(&low, [2, 3, 2, 1, 2])?).launch([2, 3, 2, 1, 2]);
        assert_fails(launch, ErrorKind::Limit, &["4 items along axes 0 to 2", "allows 3"]);
        Ok(())
    });
}

#[kernel(group = [2, 4])]
fn in_tiles(out: &mut View<u32, 2>) {
    out[[global_id(0), global_id(1)]] = (local_id(0) * local_size(1) + local_id(1)) as u32;
}

#[test]
fn a_kernel_can_require_its_group() {
    each_device(|device| {
        let mut out = Array::zeros(device, [2, 5])?;
        in_tiles(&mut out).launch([2, 5])?;
        assert_eq!(out.to_vec()?, [0, 1, 2, 3, 0, 4, 5, 6, 7, 4]);
        let other = in_tiles(&mut out).launch(Grid::new([2, 5]).group([2, 2]));
        assert_fails(other, ErrorKind::Launch, &["requires a group of [2, 4]", "[2, 2]"]);
        Ok(())
    });
}

#[test]
fn ranks_and_devices_must_match() -> Result<()> {
    let cpu = Device::cpu();
    let (launch, line) = (in_tiles(&mut Array::zeros(&cpu, [2, 4])?).launch(8), line!());
    let place = format!("launched at {}:{line}", file!());
    assert_fails(launch, ErrorKind::Launch, &["`in_tiles` uses axis 1", "rank 1", &place]);

    let launch = in_tiles(&mut Array::zeros(&cpu, [8])?).launch([2, 4]);
    assert_fails(launch, ErrorKind::Shape, &["`out` with rank 2", "[8]"]);

    let small = cpu.limited_to(&cpu.limits().with_group_size(2));
    let launch = count_visits(&mut Array::zeros(&cpu, [1])?).on(&small).launch(1);
    assert_fails(launch, ErrorKind::Device, &["`visits` is on"]);
    Ok(())
}

#[kernel]
fn all_below(limit: usize) {
    assert!(global_id(0) < limit);
}

#[test]
fn a_kernel_without_arrays_is_told_its_device() {
    assert_fails(all_below(1).launch(1), ErrorKind::Launch, &["`all_below`", ".on(&device)"]);
    each_device(|device| {
        all_below(3).on(device).launch(3)?;
        device.sync()?;
        all_below(3).on(device).launch(4)?;
        assert_fails(device.sync(), ErrorKind::Fault, &["item 3"]);
        Ok(())
    });
}

#[test]
fn a_refused_launch_changes_nothing() {
    each_device(|device| {
        let mut visits = Array::zeros(device, [4])?;
        let clone = visits.clone();
        let grid = Grid::new(4).group(device.limits().group_size() + 1);
        let (launch, profile) = device.profile(|| Ok(count_visits(&mut visits).launch(grid)))?;
        assert_fails(launch, ErrorKind::Limit, &["a group of"]);
        assert!(profile.commands().is_empty(), "{profile}");

        count_visits(&mut visits).launch(3)?;
        assert_eq!((visits.to_vec()?, clone.to_vec()?), (vec![1, 1, 1, 0], vec![0; 4]));
        Ok(())
    });
}

#[test]
fn the_source_and_the_ir_can_be_read() {
    each_device(|device| {
        let mut visits = Array::zeros(device, [8])?;
        let call = count_visits(&mut visits);
        let takes_range =
            |group| call.ir(Grid::new(8).group(group)).map(|ir| ir.contains("range0"));
        assert_eq!([takes_range(4)?, takes_range(3)?], [false, true]);
        match call.source(8)? {
            Some(source) => assert!(source.contains("count_visits"), "{source}"),
            None => assert_eq!(device.info().api(), gridloom::Api::Cpu),
        }
        let other = device.limited_to(&device.limits().with_group_size(1));
        assert_fails(call.on(&other).ir(8), ErrorKind::Device, &["runs on"]);
        Ok(())
    });
}

#[test]
fn items_that_cannot_differ_may_not_update_the_same_elements() {
    #[kernel]
    fn by_group(sums: &mut [u32]) {
        sums[group_id(0)] += 1;
    }
    #[kernel]
    fn by_local_id(sums: &mut [u32]) {
        sums[local_id(0)] += 1;
    }
    #[kernel]
    fn ignores_its_ticket(count: &[Atomic<u32>], sums: &mut [u32]) {
        count[0].fetch_add(1);
        sums[0] += 1;
    }
    each_device(|device| {
        let (mut x, mut count) = (Array::zeros(device, [6])?, Array::zeros(device, [1])?);
        let parts =
            ["`count_visits`", "3 items along axis 1", "[2, 3]", "`visits`", "global_id(1)"];
        assert_fails(count_visits(&mut x).launch([2, 3]), ErrorKind::Launch, &parts);
        assert_fails(count_visits(&mut x).plan([2, 3]), ErrorKind::Launch, &parts);
        let pairs = Grid::new(6).group(2);
        assert_fails(by_group(&mut x).launch(pairs), ErrorKind::Launch, &["2 items of a group"]);
        assert_fails(by_local_id(&mut x).launch(pairs), ErrorKind::Launch, &["3 groups"]);
        let launch = ignores_its_ticket(&mut count, &mut x).launch(2);
        assert_fails(launch, ErrorKind::Launch, &["`sums`"]);
        assert_eq!(x.to_vec()?, [0; 6]);

        count_visits(&mut x).launch([6, 1])?;
        by_group(&mut x).launch(Grid::new(3).group(1))?;
        by_local_id(&mut x).launch(Grid::new(2).group(2))?;
        assert_eq!(x.to_vec()?, [3, 3, 2, 1, 1, 1]);
        Ok(())
    });
}

#[test]
fn items_that_cannot_differ_may_count_atomically_or_take_tickets() {
    #[kernel]
    fn count(counts: &[Atomic<u32>]) {
        counts[global_id(0)].fetch_add(1);
    }
    #[kernel]
    fn by_ticket(next: &[Atomic<u32>], sums: &mut [u32]) {
        sums[next[0].fetch_add(1) as usize] += 1;
    }
    each_device(|device| {
        let (mut x, mut next) = (Array::zeros(device, [6])?, Array::zeros(device, [1])?);
        count(&mut x).launch([2, 3])?;
        by_ticket(&mut next, &mut x).launch([2, 3])?;
        assert_eq!(x.to_vec()?, [4, 4, 1, 1, 1, 1]);
        Ok(())
    });
}
