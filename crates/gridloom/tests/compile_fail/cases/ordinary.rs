use gridloom::prelude::*;

#[kernel]
fn methods_that_need_a_host(x: &mut [u32]) {
    x.sort();
    x[0] = x.iter().peekable().count() as u32;
}

enum Plain {
    Empty,
    Full(u32),
}

#[device_fn]
fn enum_without_derive(n: u32) -> Plain {
    if n == 0 { Plain::Empty } else { Plain::Full(n) }
}

struct Rows<'a>(&'a [u32]);

#[kernel]
fn struct_without_derive(_rows: Rows<'_>) {}

impl std::ops::Index<usize> for Rows<'_> {
    type Output = u32;

    fn index(&self, row: usize) -> &u32 {
        &self.0[row]
    }
}

#[device_fn]
fn plain_index(rows: Rows<'_>) -> u32 {
    rows[0]
}

fn double(n: u32) -> u32 {
    2 * n
}

#[device_fn]
fn plain_function_as_a_value(n: u32) -> u32 {
    (0..n).map(double).sum()
}

#[derive(Clone, Copy, Default, Element)]
struct Count(u32);

#[device_fn]
fn derive_without_device_fn() -> Count {
    Count::default()
}

#[device_fn]
fn converted_error(n: u32) -> Result<u32, u64> {
    Ok(n.checked_sub(1).ok_or(0u8)?)
}

fn array_of_another_type(a: Array<f32>, b: Array<u32>) {
    let _ = &a * 2;
    let _ = a + b;
}

fn main() {}

#[device_fn]
fn cloned_struct(x: &[Option<u32>]) -> usize {
    x.iter().cloned().count()
}
