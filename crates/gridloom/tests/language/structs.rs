//! Structs that hold slices, as locals and as parameters, and types that are indexed.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::support::{Log, agrees_with_host, assert_error};

agrees_with_host! {
    a_struct_is_indexed_by_its_own_impls: indexing;
    unit_structs_choose_an_impl: strategies;
}

/// It counts its writes, to tell `index_mut` from `index`.
struct Matrix<'a, T> {
    elements: &'a mut [T],
    width: usize,
    writes: u32,
}

#[device_fn]
impl<T> Index<(usize, usize)> for Matrix<'_, T> {
    type Output = T;

    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.elements[row * self.width + column]
    }
}

#[device_fn]
impl<T> IndexMut<(usize, usize)> for Matrix<'_, T> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Self::Output {
        self.writes += 1;
        &mut self.elements[row * self.width + column]
    }
}

#[device_fn]
impl<T> Index<usize> for Matrix<'_, T> {
    type Output = [T];

    fn index(&self, row: usize) -> &[T] {
        &self.elements[row * self.width..][..self.width]
    }
}

#[derive(Clone, Copy, Element)]
struct Vec3 {
    x: u32,
    y: u32,
    z: u32,
}

#[device_fn]
impl Index<usize> for Vec3 {
    type Output = u32;

    fn index(&self, axis: usize) -> &u32 {
        match axis {
            0 => &self.x,
            1 => &self.y,
            _ => &self.z,
        }
    }
}

#[device_fn]
fn corner(matrix: Matrix<Option<u32>>) -> u32 {
    matrix[(1, 2)].unwrap_or(matrix.writes)
}

#[device_fn]
fn indexing(x: &[u32], n: u32, log: &mut Log<'_>) {
    let mut elements = [Some(n); 6];
    let mut matrix = Matrix { elements: &mut elements, width: 3, writes: 0 };
    for (k, &value) in x.iter().enumerate() {
        let at = (k % 2, value as usize % 3);
        match value % 3 {
            0 => matrix[at] = Some(value),
            1 => log.put_some(matrix[at].take()),
            _ => log.put(matrix[at].is_some().into()),
        }
        log.put(matrix.writes);
    }
    log.put_all(matrix[n as usize % 2].iter().flatten().copied());
    log.put(corner(matrix) + Vec3 { x: 1, y: n, z: 3 }[x.len() % 3]);
}

#[device_fn]
trait Combine {
    fn combine(&self, a: u32, b: u32) -> u32;
}

struct Plus;

#[derive(Clone, Copy, Element)]
struct Greatest;

struct Typed<T>(u32, PhantomData<T>);

#[device_fn]
impl Combine for Plus {
    fn combine(&self, a: u32, b: u32) -> u32 {
        a + b
    }
}

#[device_fn]
impl Combine for Greatest {
    fn combine(&self, a: u32, b: u32) -> u32 {
        a.max(b)
    }
}

#[device_fn]
fn reduce(x: &[u32], start: u32, by: impl Combine) -> u32 {
    x.iter().fold(start, |total, &value| by.combine(total, value))
}

#[device_fn]
fn strategies(x: &[u32], n: u32, log: &mut Log<'_>) {
    let start: Typed<f32> = Typed(n, PhantomData);
    log.put(reduce(x, start.0, Plus));
    log.put(reduce(x, n, Greatest));
}

#[derive(KernelArgs)]
struct Table<'a, T: Number> {
    values: &'a View<T, 2>,
    scale: T,
}

#[derive(KernelArgs)]
struct Tally<'a>(&'a [Atomic<u32>], Option<u32>);

#[derive(KernelArgs)]
struct Job<'a, T: Number> {
    table: Table<'a, T>,
    tally: Tally<'a>,
    out: &'a mut [T],
    rng: &'a mut Rng,
}

#[device_fn]
impl<T: Number> Job<'_, T> {
    fn finish(&mut self, row: usize) {
        let Table { values, scale } = &self.table;
        self.out[row] = *scale * (0..values.dim(1)).map(|column| values[[row, column]]).sum::<T>();
        self.tally.0[0].fetch_add(self.tally.1.unwrap_or_else(|| self.rng.range(0, 100)));
    }
}

#[kernel]
fn row_sums<T: Number>(first: usize, mut job: Job<'_, T>, _by: Greatest) {
    job.finish(first + global_id(0));
}

#[test]
fn a_struct_of_arguments_is_one_parameter() {
    each_device(|device| {
        let values = Array::from_shape(device, [3, 2], &[1, 2, 3, 4, 5, 6])?;
        let (mut count, mut out) = (Array::zeros(device, [1])?, Array::zeros(device, [3])?);
        let (table, mut rng) = (TableArgs { values: &values, scale: 10 }, Generator::seeded(3));
        for (first, step) in [(0, None), (1, Some(1000))] {
            let job =
                JobArgs { table, tally: TallyArgs(&mut count, step), out: &mut out, rng: &mut rng };
            row_sums(first, job, Greatest).launch(2)?;
        }
        assert_eq!(out.to_vec()?, [30, 70, 110]);
        let drawn: u32 = (0..2).map(|stream| Rng::new(3, stream).range(0u32, 100)).sum();
        assert_eq!(count.item()?, 2000 + drawn);

        let job =
            JobArgs { table, tally: TallyArgs(&mut count, None), out: &mut out, rng: &mut rng };
        row_sums(3, job, Greatest).launch(1)?;
        assert_error(out.to_vec(), ErrorKind::Fault, &["`job.table.values (axis 0)`"]);
        Ok(())
    });
}

#[test]
fn its_fields_count_against_the_limit_on_parameters() -> gridloom::Result<()> {
    #[kernel]
    fn read(table: Table<u32>, tally: Tally) {
        tally.0[0].store(table.values[[0, 0]] * table.scale);
    }
    let cpu = Device::cpu();
    let device = cpu.limited_to(&cpu.limits().with_parameter_count(3));
    let (values, mut count) = (Array::zeros(&device, [1, 1])?, Array::zeros(&device, [1])?);
    let call = read(TableArgs { values: &values, scale: 1 }, TallyArgs(&mut count, None));
    assert_error(call.launch(1), ErrorKind::Limit, &["allows 3", "its own: 4"]);
    Ok(())
}
