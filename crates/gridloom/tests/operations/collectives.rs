//! Group and sub-group operations carry every type.

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::harness::{assert_same, if_supported, supports};

/// Not a power of two, and within every device's limit.
const GROUP: usize = 12;

/// One operation of each kind, as compiling many barriers takes some drivers seconds.
#[kernel]
fn cooperate<T: Real>(values: &[T], rows: &mut [[T; 5]], widths: &mut [usize]) {
    let value = values[global_id(0)];
    rows[global_id(0)] = [
        group_min(value),
        group_exclusive_sum(value),
        group_broadcast(value, 5),
        subgroup_sum(value),
        shuffle(value, 0),
    ];
    widths[global_id(0)] = subgroup_size();
}

fn check<T: Real>(device: &Device) -> Result<()> {
    // Small enough for floats to be exact in any order. Integers wrap.
    let numbers: [i64; 2 * GROUP] = std::array::from_fn(|at| [3, -2, 1, 5, -1][at % 5]);
    let values = numbers.map(T::of);
    let outcome = (|| {
        let mut rows = Array::zeros(device, [values.len()])?;
        let mut widths = Array::zeros(device, [values.len()])?;
        cooperate(&Array::from_slice(device, &values)?, &mut rows, &mut widths)
            .launch(Grid::new(values.len()).group(GROUP))?;
        Ok((rows.to_vec()?, widths.to_vec()?[0]))
    })();
    let Some((rows, width)) = if_supported(supports::<T>(device), outcome)? else { return Ok(()) };
    let sum = |part: &[i64]| T::of(part.iter().sum::<i64>());
    for (item, seen) in rows.into_iter().enumerate() {
        let (group, own) = (&numbers[item / GROUP * GROUP..][..GROUP], item % GROUP);
        let subgroup = group.chunks(width).nth(own / width).unwrap();
        let expected = [
            group.iter().map(|&a| T::of(a)).fold(T::MAX, T::minimum),
            sum(&group[..own]),
            T::of(group[5]),
            sum(subgroup),
            T::of(subgroup[0]),
        ];
        assert_same((item, values[item]), seen, expected);
    }
    Ok(())
}

#[test]
fn every_number_thorough() {
    each_device(|device| {
        let signed = [check::<i8>, check::<i16>, check::<i32>, check::<i64>];
        let unsigned = [check::<u8>, check::<u16>, check::<u32>, check::<u64>];
        let floats = [check::<f32>, check::<f64>];
        signed.into_iter().chain(unsigned).chain(floats).try_for_each(|check| check(device))
    });
}
