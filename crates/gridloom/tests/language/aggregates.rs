//! Structs, tuples, arrays, tables, slices and views.

use std::ops::{Add, AddAssign, Mul, Neg};

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::support::{assert_error, assert_matches_host, integer_pairs, output};

#[derive(Clone, Copy, Debug, Element)]
struct Pair<T> {
    x: T,
    y: T,
}

#[device_fn]
impl<T: Number> Pair<T> {
    const ORIGIN: Self = Self { x: T::ZERO, y: T::ZERO };

    fn new(x: T, y: T) -> Self {
        Self { y, x }
    }

    fn dot(&self, other: Self) -> T {
        self.x * other.x + self.y * other.y
    }

    fn shift<U: Real>(&mut self, by: U) {
        self.x += T::of(by);
    }
}

#[device_fn]
impl<T: Number> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

#[device_fn]
impl<T: Number> AddAssign for Pair<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[device_fn]
impl<T: Number + Neg<Output = T>> Neg for Pair<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y }
    }
}

#[device_fn]
impl Mul<Pair<i32>> for i32 {
    type Output = Pair<i32>;

    fn mul(self, pair: Pair<i32>) -> Pair<i32> {
        Pair::new(self * pair.x, self * pair.y)
    }
}

#[device_fn]
impl<T: Number> PartialEq for Pair<T> {
    fn eq(&self, other: &Self) -> bool {
        self.x == other.x && self.y == other.y
    }
}

#[device_fn]
impl From<i16> for Pair<i32> {
    fn from(both: i16) -> Self {
        Self::new(both.into(), i32::from(both))
    }
}

#[test]
fn structs_with_methods_and_operators_agree_with_the_host() {
    #[device_fn]
    fn geometry(a: i16, b: i16) -> [Pair<i32>; 4] {
        let mut p = Pair::new(i32::from(a), i32::from(b) / 8);
        let q: Pair<i32> = (b / 16).into();
        let before = p;
        p += 2 * -q;
        p.shift(2.5f32);
        let Pair { x, y: height } = &mut p;
        *height -= *x;
        let chosen = if q != Pair::ORIGIN { q } else { Pair { x: 1, ..p } };
        [before, p, chosen, Pair::new(before.dot(q), (p == before).into())]
    }
    each_device(|device| {
        assert_matches_host(device, &integer_pairs(), geometry, geometry::map, PartialEq::eq)
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Id(u16);

/// Rust reorders these fields, and pads them.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Particle {
    alive: bool,
    ticks: u64,
    id: Id,
    path: [Pair<f32>; 2],
    r#type: i8,
}

#[test]
fn padded_structs_serve_as_elements_parameters_and_local_memory() {
    #[kernel(group = 4)]
    fn spawn(template: Particle, out: &mut [Particle]) {
        let (staged, i) = (local::<[Particle; 4]>(), local_id(0));
        staged[i] = Particle { id: Id(i as u16), alive: i > 1, ..template };
        staged[i].path[i % 2].shift(i);
        barrier();
        out[i] = staged[3 - i];
        out[i].ticks += u64::from(out[i].id.0);
        out[i].r#type -= template.path[i % 2].y as i8;
    }
    let path = [Pair::new(0.5, 1.0), Pair::new(2.0, 3.0)];
    let template = Particle { alive: false, ticks: 1 << 40, id: Id(9), path, r#type: -3 };
    let expected = [3, 2, 1, 0].map(|i: usize| {
        let mut particle = Particle { id: Id(i as u16), alive: i > 1, ..template };
        particle.path[i % 2].shift(i);
        particle.ticks += i as u64;
        particle.r#type -= path[(3 - i) % 2].y as i8;
        particle
    });
    each_device(|device| {
        assert_eq!(output(device, 4, 4, |out| spawn(template, out))?, expected);
        assert_eq!(Array::from_slice(device, &expected)?.to_vec()?, expected);
        Ok(())
    });
}

const PRIMES: [u32; 6] = [2, 3, 5, 7, 11, 13];
const STEPS: &[(i8, u32)] = &[(-1, 10), (0, 20), (1, 30)];
static GRID: [[u8; 3]; 2] = [[1, 2, 3], [4, 5, 6]];

#[device_fn]
fn sort(values: &mut [u32]) {
    for end in 1..values.len() {
        let mut i = end;
        while i > 0 && values[i - 1] > values[i] {
            values.swap(i - 1, i);
            i -= 1;
        }
    }
}

#[device_fn]
fn min_max(a: u32, b: u32) -> (u32, u32) {
    if a < b { (a, b) } else { (b, a) }
}

#[test]
fn private_arrays_tables_and_tuples_agree_with_the_host() {
    #[device_fn]
    fn lookup(a: u32, b: u32) -> [u32; 12] {
        let (i, j) = (a as usize, b as usize);
        let mut values = [a, PRIMES[j % 6], b, 8, a ^ b];
        let unsorted = values;
        sort(&mut values[i % 2..]);
        let mut counts = [[1u32; 20]; 2];
        counts[i % 2][j % 20] += 5;
        let (sign, weight) = STEPS[i % STEPS.len()];
        let mut ends = min_max(a, b);
        ends.0 /= 2;
        let [first, second, ..] = values;
        [
            first,
            second,
            values[2],
            values[4],
            unsorted[j % 5],
            counts[1][3],
            counts[j % 2][i % 20],
            weight.wrapping_add_signed(sign.into()),
            GRID[i % 2][j % 3].into(),
            [a, b][j % 2],
            ends.0 ^ ends.1,
            PRIMES[1..=3][i % 3],
        ]
    }
    each_device(|device| {
        assert_matches_host(device, &integer_pairs(), lookup, lookup::map, PartialEq::eq)
    });
}

#[test]
fn an_array_stays_in_registers_until_an_index_varies() -> Result<()> {
    #[kernel]
    fn tally<const VARIES: bool>(out: &mut [u32]) {
        let mut scratch = [0; 4];
        #[unroll]
        for i in 0..4 {
            scratch[3 - i] += out[i];
        }
        out[0] = if VARIES { scratch[global_id(0)] } else { scratch[2] };
    }
    let mut out = Array::zeros(&Device::cpu(), [4])?;
    assert!(!tally::<false>(&mut out).ir(1)?.contains("scratch"));
    assert!(tally::<true>(&mut out).ir(1)?.contains("scratch"));
    Ok(())
}

#[test]
fn one_helper_serves_rows_of_global_and_local_memory() {
    #[kernel(group = 1)]
    fn sort_rows(rows: &mut [u32], scratch: &mut Local<[u32]>) {
        let row = &mut rows[global_id(0) * 3..][..3];
        (scratch[0], scratch[1]) = (row[0], row[1]);
        sort(scratch);
        row[0] = scratch[1] * 10;
        sort(row);
    }
    each_device(|device| {
        let mut rows = Array::from_slice(device, &[3, 1, 2, 4, 6, 5])?;
        sort_rows(&mut rows, Local::elements(2)).launch(2)?;
        assert_eq!(rows.to_vec()?, [1, 2, 30, 5, 6, 60]);
        Ok(())
    });
}

#[test]
fn views_are_indexed_and_checked_by_axis() {
    #[kernel]
    fn gather(column: usize, from: &View<u32, 3>, to: &mut View<u32, 2>) {
        let (i, j) = (global_id(0), global_id(1));
        to[[j, i]] = from[[i, j, column]] + (100 * from.dim(i) + 1000 * to.len()) as u32;
    }
    each_device(|device| {
        let from = Array::from_shape(device, [2, 3, 2], &(0..12).collect::<Vec<_>>())?;
        let mut to = Array::zeros(device, [3, 2])?;
        gather(1, &from, &mut to).launch([2, 3])?;
        assert_eq!(to.to_vec()?, [6201, 6307, 6203, 6309, 6205, 6311]);

        // This position is within the array, but not within its axis.
        gather(2, &from, &mut to).launch([1, 1])?;
        assert_error(to.to_vec(), ErrorKind::Fault, &["index 2", "from (axis 2)", "length 2"]);
        Ok(())
    });
}
