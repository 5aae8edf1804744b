//! Seeded random programs that build, read and drop expressions and write arrays, beside a
//! reference that knows which elements fault.
//!
//! `GRIDLOOM_TEST_SEEDS=from..to` runs other seeds than the usual few.

use fastrand::Rng;
use gridloom::prelude::*;
use gridloom::{ErrorKind, Slice};

use crate::common::each_device;
use crate::host::Host;
use crate::random_graphs::seeds;

/// `None` stands for an element that faults.
type Reference = Host<Option<i32>>;

#[derive(Clone)]
struct Twin {
    expr: Expr<i32>,
    host: Reference,
}

/// Every expression is a matrix.
struct Program<'a> {
    device: &'a Device,
    rng: Rng,
    arrays: Vec<(Array<i32>, Reference)>,
    live: Vec<Twin>,
}

fn add(a: Option<i32>, b: Option<i32>) -> Option<i32> {
    Some(a?.wrapping_add(b?))
}

impl Program<'_> {
    fn array(&mut self, shape: &[usize]) -> (Array<i32>, Reference) {
        let zeros_one_in = 2 * shape[0] * shape[1];
        let rng = &mut self.rng;
        let host =
            Host::from_fn(shape, |_| rng.usize(..zeros_one_in).min(1) as i32 * rng.i32(1..9));
        (Array::from_shape(self.device, shape, &host.values).unwrap(), host.map(Some))
    }

    fn pick(&mut self) -> Twin {
        if self.live.is_empty() || self.rng.u8(..6) == 0 {
            let (array, host) = &self.arrays[self.rng.usize(..self.arrays.len())];
            return Twin { expr: Expr::clone(array), host: host.clone() };
        }
        let count = self.live.len();
        self.live[self.rng.usize(..count).max(self.rng.usize(..count))].clone()
    }

    /// Some of `0..extent`, as a slice and as a list.
    fn part(&mut self, extent: usize) -> (Slice, Vec<usize>) {
        let start = self.rng.usize(..extent).min(self.rng.usize(..extent));
        let (end, step) =
            (self.rng.usize(start + 1..=extent), self.rng.choice([1, 1, 2, -1]).unwrap());
        let all: Vec<_> =
            if step > 0 { (start..end).collect() } else { (start..end).rev().collect() };
        let picks = all.into_iter().step_by(isize::unsigned_abs(step)).collect();
        (Slice::from(start..end).step_by(step), picks)
    }

    /// Another expression, cycled to `shape`.
    fn shaped(&mut self, shape: &[usize]) -> Twin {
        (0..2).fold(self.pick(), |Twin { expr, host }, axis| {
            let picks: Vec<_> = (0..shape[axis]).map(|i| i % host.shape[axis]).collect();
            let expr = match host.shape[axis] {
                extent if extent >= shape[axis] => {
                    expr.slice(&[(..).into(), (..shape[axis]).into()][1 - axis..])
                }
                _ => expr.take_axis(axis, Array::from_slice(self.device, &picks).unwrap()),
            };
            Twin { expr, host: host.take(axis, &picks) }
        })
    }

    fn grow(&mut self) -> Twin {
        let Twin { expr, host } = self.pick();
        let (axis, shape) = (self.rng.usize(..2), host.shape.clone());
        let extent = shape[axis];
        let along = |picks: Vec<usize>| host.take(axis, &picks);
        let (expr, host) = match self.rng.u8(..14) {
            0 | 1 => {
                let (divisors, by) = self.array(&shape);
                (expr / divisors, host.zip(&by, |a, b| a?.checked_div(b?)))
            }
            2 | 3 => {
                let other = self.shaped(&shape);
                (expr + other.expr, host.zip(&other.host, add))
            }
            4 => ((0..40).fold(expr, |same, _| same + 0), host),
            5 => {
                let [(rows, down), (columns, across)] = [0, 1].map(|axis| self.part(shape[axis]));
                (expr.slice([rows, columns]), host.take(0, &down).take(1, &across))
            }
            6 => (expr.t(), host.permute(&[1, 0])),
            7 => (expr.reshape([shape[1], shape[0]]), host.reshape(&[shape[1], shape[0]])),
            8 => (expr.roll(axis, -1), along((1..=extent).map(|i| i % extent).collect())),
            9 => {
                let sums = host.reduce(&[axis], |run| run.iter().copied().fold(Some(0), add));
                let kept = if axis == 0 { [1, shape[1]] } else { [shape[0], 1] };
                (
                    &expr + expr.sum_axis(axis).cast().reshape(kept),
                    host.zip(&sums.reshape(&kept), add),
                )
            }
            10 if extent <= 8 => {
                let copies = self.rng.choice([2, 5]).unwrap();
                let joined = Expr::concatenate(axis, vec![expr; copies]);
                (joined, along((0..copies * extent).map(|i| i % extent).collect()))
            }
            11 if extent <= 20 => {
                let widths = if axis == 0 { [(1, 1), (0, 0)] } else { [(0, 0), (1, 1)] };
                let picks = (0..extent + 2).map(|i| i.clamp(1, extent) - 1).collect();
                (expr.pad(widths, Padding::Edge), along(picks))
            }
            12 => {
                let is_kept = Host::from_fn(&shape, |at| (at[1] > at[0]).then_some(0));
                (expr.triu(1), host.zip(&is_kept, |value, kept| kept.map_or(Some(0), |_| value)))
            }
            _ => {
                let picks: Vec<_> = (0..extent).map(|_| self.rng.usize(..extent)).collect();
                (
                    expr.take_axis(axis, Array::from_slice(self.device, &picks).unwrap()),
                    along(picks),
                )
            }
        };
        Twin { expr, host }
    }

    fn write(&mut self) -> gridloom::Result<()> {
        let which = self.rng.usize(..self.arrays.len());
        let shape = self.arrays[which].1.shape.clone();
        let [(rows, down), (columns, across)] = [0, 1].map(|axis| self.part(shape[axis]));
        let source = self.shaped(&[down.len(), across.len()]);
        if source.host.values.contains(&None) {
            return Ok(());
        }
        let (array, host) = &mut self.arrays[which];
        let places = down.iter().flat_map(|row| {
            across.iter().map(|column| *row * shape[1] + column).collect::<Vec<_>>()
        });
        places.zip(source.host.values).for_each(|(place, value)| host.values[place] = value);
        array.assign_slice([rows, columns], source.expr)
    }

    fn read(&mut self, seed: u64) {
        let Twin { expr, host } = self.pick();
        let expected: Option<Vec<i32>> = host.values.into_iter().collect();
        let got = expr.to_vec().map_err(|error| error.kind());
        assert_eq!(got, expected.ok_or(ErrorKind::Fault), "seed {seed}");
    }
}

fn run(device: &Device, seed: u64) -> gridloom::Result<()> {
    let rng = Rng::with_seed(seed);
    let mut program = Program { device, rng, arrays: Vec::new(), live: Vec::new() };
    let sides = [[6, 7], [12, 5], [3, 40]];
    program.arrays =
        sides[seed as usize % 2..][..2].iter().map(|shape| program.array(shape)).collect();
    for _ in 0..40 {
        match program.rng.u8(..10) {
            0..5 => {
                let twin = program.grow();
                program.live.push(twin);
            }
            5 if !program.live.is_empty() => {
                program.live.remove(program.rng.usize(..program.live.len()));
            }
            6 => program.write()?,
            7 => drop(program.pick().expr.eval()?),
            _ => program.read(seed),
        }
    }
    Ok(())
}

#[test]
fn thorough_programs_fault_and_keep_their_values_as_the_reference_does() {
    each_device(|device| {
        seeds(device, 6)
            .try_for_each(|seed| run(device, seed).inspect_err(|_| println!("seed {seed}")))
    });
}
