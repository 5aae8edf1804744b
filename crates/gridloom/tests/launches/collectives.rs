use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::{assert_fails, ran};

/// The groups of these grids follow one another along the first axis.
#[device_fn]
fn position() -> usize {
    let item = (local_id(0) * local_size(1) + local_id(1)) * local_size(2) + local_id(2);
    group_id(0) * local_size(0) * local_size(1) * local_size(2) + item
}

#[kernel]
fn across_group<T: Real>(x: &[T], out: &mut [[T; 9]]) {
    let own = x[position()];
    out[position()] = [
        group_sum(own),
        group_min(own),
        group_max(own),
        group_inclusive_sum(own),
        group_exclusive_sum(own),
        group_inclusive_max(own),
        T::of(group_any(own == T::ONE)),
        T::of(group_all(own != T::ZERO)),
        group_broadcast(own, 5),
    ];
}

#[kernel]
fn across_subgroup<T: Real>(x: &[T], out: &mut [[T; 9]]) {
    let own = x[position()];
    out[position()] = [
        subgroup_sum(own),
        subgroup_min(own),
        subgroup_max(own),
        subgroup_inclusive_sum(own),
        subgroup_exclusive_sum(own),
        subgroup_inclusive_max(own),
        T::of(subgroup_any(own == T::ONE)),
        T::of(subgroup_all(own != T::ZERO)),
        shuffle(own, 5 % subgroup_size()),
    ];
}

/// What the kernels above give for items that hold these values.
fn on_host(values: &[i64]) -> impl Iterator<Item = [i64; 9]> {
    let sum = |values: &[i64]| values.iter().sum();
    let max = |values: &[i64]| *values.iter().max().unwrap();
    (0..values.len()).map(move |item| {
        [
            sum(values),
            *values.iter().min().unwrap(),
            max(values),
            sum(&values[..=item]),
            sum(&values[..item]),
            max(&values[..=item]),
            values.contains(&1).into(),
            (!values.contains(&0)).into(),
            values[5 % values.len()],
        ]
    })
}

/// Small enough that sums are exact in `f32`, unless they are scaled.
fn inputs(count: usize, scale: i64) -> Vec<i64> {
    (0..count as i64)
        .map(|i| (i * i * 7 + i * 3 + 5) % 23 - 6)
        .map(|x| if x > 1 { x * scale } else { x })
        .collect()
}

fn agree_with_host<T: Real + std::fmt::Debug>(
    device: &Device,
    group: [usize; 3],
    scale: i64,
) -> Result<()> {
    let items: usize = group.iter().product();
    let grid = Grid::new([3 * group[0], group[1], group[2]]).group(group);
    let values = inputs(3 * items, scale);
    let x = Array::from_slice(device, &values.iter().map(|&x| T::of(x)).collect::<Vec<T>>())?;
    let mut out = Array::zeros(device, [values.len()])?;
    let expected = |width: usize| -> Vec<[T; 9]> {
        let sets = values.chunks(items).flat_map(|group| group.chunks(width));
        sets.flat_map(on_host).map(|results| results.map(T::of)).collect()
    };
    if ran(device, items, across_group(&x, &mut out).launch(grid))? {
        assert_eq!(out.to_vec()?, expected(items), "group of {group:?}");
    }
    if ran(device, items, across_subgroup(&x, &mut out).launch(grid))? {
        assert_eq!(out.to_vec()?, expected(device.limits().subgroup_width()), "group of {group:?}");
    }
    Ok(())
}

#[test]
fn collectives_agree_with_the_host_in_odd_groups() {
    each_device(|device| {
        agree_with_host::<i32>(device, [1, 1, 19], 1)?;
        agree_with_host::<i32>(device, [3, 5, 3], 1)
    });
}

#[test]
fn thorough_collectives_agree_with_the_host_for_every_shape_and_width() {
    each_device(|device| {
        for device in [device, &device.limited_to(&device.limits().with_subgroup_width(1))] {
            for items in [1, 2, 3, 7, 16, 17, 31, 32, 33, 64, 100, 255, 256, 1000] {
                agree_with_host::<i32>(device, [1, 1, items], 1)?;
            }
            for group in [[1, 7, 3], [5, 1, 2], [1, 9, 1], [4, 4, 4], [3, 5, 7]] {
                agree_with_host::<i32>(device, group, 1)?;
            }
            let group = [1, 3, 13];
            agree_with_host::<i16>(device, group, 1)?;
            agree_with_host::<i64>(device, group, (1 << 35) + 1)?;
            agree_with_host::<f32>(device, group, 1)?;
            match agree_with_host::<f64>(device, group, (1 << 35) + 1) {
                outcome if device.limits().has_f64() => outcome?,
                outcome => assert_fails(outcome, ErrorKind::Unsupported, &["f64"]),
            }
        }
        Ok(())
    });
}

#[kernel]
fn describe_subgroup(out: &mut [[usize; 7]]) {
    let item = local_id(0) * local_size(1) + local_id(1);
    out[item] = [
        lane_id(),
        subgroup_id(),
        subgroup_size(),
        subgroup_count(),
        ballot(item.is_multiple_of(3)) as usize,
        shuffle(item, lane_id() + 1),
        // Only some sub-groups take part.
        if subgroup_id() % 2 == 1 { subgroup_sum(item) } else { 0 },
    ];
}

#[test]
fn subgroups_are_runs_of_items_and_the_last_may_be_partial() {
    each_device(|device| {
        let width = device.limits().subgroup_width();
        for group in [[3, 7], [15, 5]] {
            let items = group[0] * group[1];
            let mut out = Array::zeros(device, [items])?;
            if !ran(
                device,
                items,
                describe_subgroup(&mut out).launch(Grid::new(group).group(group)),
            )? {
                continue;
            }
            for (item, seen) in out.to_vec()?.into_iter().enumerate() {
                let (lane, id) = (item % width, item / width);
                let members = id * width..items.min((id + 1) * width);
                let votes = members.clone().filter(|i| i % 3 == 0).map(|i| 1 << (i % width)).sum();
                let next = (item + 1).min(members.end - 1);
                let sum = id % 2 * members.clone().sum::<usize>();
                assert_eq!(
                    seen,
                    [lane, id, members.len(), items.div_ceil(width), votes, next, sum]
                );
            }
        }
        Ok(())
    });
}

#[kernel]
fn halve_until_small(x: &mut [f32], products: &mut [f32]) {
    let mut own = x[global_id(0)];
    while group_max(own) > 1.0 {
        own /= 2.0;
    }
    x[global_id(0)] = own;
    products[global_id(0)] = group_inclusive_product(own) + group_product(own);
}

#[test]
fn a_collective_can_steer_a_loop() {
    each_device(|device| {
        let mut x = Array::from_slice(device, &[2.0, 8.0, 4.0, 1.0, 0.5, 0.5])?;
        let mut products = Array::zeros(device, [6])?;
        halve_until_small(&mut x, &mut products).launch(Grid::new(6).group(3))?;
        assert_eq!(x.to_vec()?, [0.25, 1.0, 0.5, 1.0, 0.5, 0.5]);
        assert_eq!(products.to_vec()?, [0.375, 0.375, 0.25, 1.25, 0.75, 0.5]);
        Ok(())
    });
}

#[test]
fn arrays_and_tuples_are_combined_part_by_part() {
    type Combined = ([i32; 2], (f32, [u8; 2]), (f16, u64), Option<(u32, bool)>);
    #[kernel]
    fn combine(out: &mut [Combined]) {
        let i = local_id(0) as i32;
        out[global_id(0)] = (
            group_sum([i, -2 * i]),
            group_max((-i as f32, [i as u8, 9 - i as u8])),
            group_exclusive_sum((f16::ONE, i as u64)),
            group_broadcast((i > 1).then_some((i as u32, true)), 2),
        );
    }
    each_device(|device| {
        let mut out = Array::zeros(device, [4])?;
        combine(&mut out).launch(Grid::new(4).group(4))?;
        let before = |i: u64| (f16::from_f32(i as f32), (0..i).sum());
        let expected = (0..4).map(|i| ([6, -12], (0.0, [3, 9]), before(i), Some((2, true))));
        assert_eq!(out.to_vec()?, Vec::from_iter(expected));
        Ok(())
    });
}
