//! Counts the even numbers in an array with one atomic counter, which all items share.

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::Twins;

#[kernel]
fn count_even(numbers: &[u32], count: &[Atomic<u32>]) {
    if numbers[global_id(0)].is_multiple_of(2) {
        count[0].fetch_add(1);
    }
}

pub fn twins(device: &Device, scale: Scale) -> Result<Twins<u32>> {
    let len = scale.choose(1000, 1_000_000, 64_000_000);
    let numbers: Vec<u32> = (0..len as u32).collect();
    let input = Array::from_slice(device, &numbers)?;
    Ok(Twins::new(
        size_of_val(&*numbers),
        Array::zeros(device, [1])?,
        move |count| {
            *count = Array::zeros(input.device(), [1])?;
            count_even(&input, count).launch(len)
        },
        move |count| count[0] = numbers.iter().filter(|it| it.is_multiple_of(2)).count() as u32,
    ))
}
