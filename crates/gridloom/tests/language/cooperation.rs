//! Collectives and atomics.

use gridloom::prelude::*;

use crate::common::each_device;
use crate::support::output;

#[device_fn]
fn sample(i: usize) -> i32 {
    (i as i32 * 5 + 3) % 7 - 3
}

/// What the collectives should give the item at `position` among `items`.
fn combined(items: &[i32], position: usize) -> [i32; 11] {
    let (all, so_far) = (items.iter().copied(), items[..=position].iter().copied());
    [
        all.clone().sum(),
        all.clone().map(|value| value | 1).fold(1, i32::wrapping_mul),
        all.clone().min().unwrap(),
        all.clone().max().unwrap(),
        all.clone().any(|value| value == 3).into(),
        all.clone().all(|value| value > -3).into(),
        so_far.clone().sum(),
        items[..position].iter().sum(),
        so_far.clone().map(|value| value | 1).fold(1, i32::wrapping_mul),
        so_far.clone().min().unwrap(),
        so_far.max().unwrap(),
    ]
}

#[test]
fn group_collectives_combine_each_group() {
    #[kernel]
    fn collect(out: &mut [[i32; 13]]) {
        let v = sample(global_id(0));
        let [third, position] = group_broadcast([v, global_id(0) as i32], 2);
        out[global_id(0)] = [
            group_sum(v),
            group_product(v | 1),
            group_min(v),
            group_max(v),
            group_any(v == 3).into(),
            group_all(v > -3).into(),
            group_inclusive_sum(v),
            group_exclusive_sum(v),
            group_inclusive_product(v | 1),
            group_inclusive_min(v),
            group_inclusive_max(v),
            third,
            position,
        ];
    }
    each_device(|device| {
        let values: Vec<_> = (0..15).map(sample).collect();
        for (i, item) in output(device, 15, Grid::new(15).group(5), collect)?.iter().enumerate() {
            let first = i / 5 * 5;
            assert_eq!(item[..11], combined(&values[first..first + 5], i % 5), "item {i}");
            assert_eq!(item[11..], [values[first + 2], first as i32 + 2], "item {i}");
        }
        Ok(())
    });
}

#[test]
fn subgroup_collectives_combine_each_subgroup_whatever_its_width() {
    #[derive(Clone, Copy, Debug, Element)]
    struct Seen {
        place: [usize; 4],
        combined: [i32; 11],
        next: i32,
        negatives: u64,
    }
    #[kernel]
    fn collect(out: &mut [Seen]) {
        let v = sample(global_id(0));
        out[global_id(0)] = Seen {
            place: [subgroup_id(), lane_id(), subgroup_size(), subgroup_count()],
            combined: [
                subgroup_sum(v),
                subgroup_product(v | 1),
                subgroup_min(v),
                subgroup_max(v),
                subgroup_any(v == 3).into(),
                subgroup_all(v > -3).into(),
                subgroup_inclusive_sum(v),
                subgroup_exclusive_sum(v),
                subgroup_inclusive_product(v | 1),
                subgroup_inclusive_min(v),
                subgroup_inclusive_max(v),
            ],
            next: shuffle(v, lane_id() + 1),
            negatives: ballot(v < 0),
        };
    }
    each_device(|device| {
        let (values, width) =
            ((0..11).map(sample).collect::<Vec<_>>(), device.limits().subgroup_width());
        for (i, seen) in output(device, 11, Grid::new(11).group(11), collect)?.iter().enumerate() {
            let (lanes, lane) = (values.chunks(width).nth(i / width).unwrap(), i % width);
            assert_eq!(seen.place, [i / width, lane, lanes.len(), 11usize.div_ceil(width)]);
            assert_eq!(seen.combined, combined(lanes, lane), "item {i}");
            assert_eq!(seen.next, *lanes.get(lane + 1).unwrap_or(&lanes[lane]));
            assert_eq!(
                seen.negatives,
                lanes.iter().rfold(0, |bits, &v| bits << 1 | u64::from(v < 0))
            );
        }
        Ok(())
    });
}

#[test]
fn atomics_lose_no_update() {
    #[kernel]
    fn update(cells: &[Atomic<i32>], floats: &View<Atomic<f32>, 1>) {
        let i = global_id(0) as i32;
        cells[0].fetch_add(i);
        cells[1].fetch_sub(2);
        cells[2].fetch_min(-i);
        cells[3].fetch_max(i);
        cells[4].fetch_and(!(1 << (i % 8)));
        cells[5].fetch_or(1 << (i % 8));
        cells[6].fetch_xor(i + 1);
        // Exactly one item wins each of these.
        cells[9].fetch_add(
            i32::from(cells[7].compare_exchange(0, 5) == 0) + i32::from(cells[8].swap(6) == 0),
        );
        floats[[0]].fetch_add(0.5);
        floats[[1]].fetch_sub(0.25);
        floats[[2]].fetch_min(-i as f32);
        floats[[3]].fetch_max(i as f32);
    }
    each_device(|device| {
        let mut cells = Array::from_slice(device, &[0, 0, 0, 0, -1, 0, 0, 0, 0, 0])?;
        let mut floats = Array::zeros(device, [4])?;
        update(&mut cells, &mut floats).launch(64)?;
        assert_eq!(cells.to_vec()?, [2016, -128, -63, 63, -256, 255, 64, 5, 6, 2]);
        assert_eq!(floats.to_vec()?, [32.0, -16.0, -63.0, 63.0]);
        Ok(())
    });
}

#[test]
fn atomics_work_in_local_memory() {
    #[kernel(group = 8)]
    fn count(out: &mut [[u32; 2]], sized: &mut Local<[Atomic<u32>]>) {
        let declared = local::<Atomic<u32>>();
        if local_id(0) == 0 {
            declared.store(100);
            sized[0].store(0);
        }
        barrier();
        declared.fetch_add(1);
        sized[0].fetch_max(global_id(0) as u32);
        barrier();
        if local_id(0) == 0 {
            out[group_id(0)] = [declared.load(), sized[0].load()];
        }
    }
    each_device(|device| {
        assert_eq!(
            output(device, 2, 16, |out| count(out, Local::elements(1)))?,
            [[108, 7], [108, 15]]
        );
        Ok(())
    });
}
