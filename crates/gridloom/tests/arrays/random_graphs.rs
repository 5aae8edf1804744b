//! Seeded random expression graphs, computed on each device and in plain Rust.
//!
//! `GRIDLOOM_TEST_SEEDS=from..to` runs other seeds than the usual few.

use std::ops::Range;

use fastrand::Rng;
use gridloom::prelude::*;
use gridloom::{Api, Limits, Slice};

use crate::common::each_device;
use crate::host::Host;
use crate::runs_f64;

/// What the reference needs of an element type, by the rules of release Rust.
trait Sample: Real {
    const IS_FLOAT: bool;
    fn random(rng: &mut Rng) -> Self;
    /// Add, subtract, multiply or divide.
    fn arithmetic(self, which: usize, other: Self) -> Self;
    /// `self as U as Self`, for `U` of `f32`, `u8` or `i64`.
    fn by_way_of(self, which: usize) -> Self;
    fn from_position(position: usize) -> Self;
}

macro_rules! samples {
    ($is_float:literal, |$rng:ident| $random:expr, [$($operation:ident),*] for $($T:ty),*) => {
        samples!(@each $is_float, |$rng| $random, [$(Self::$operation),*], $($T),*);
    };
    (@each $is_float:literal, |$rng:ident| $random:expr, $operations:expr, $($T:ty),*) => {$(
        #[allow(clippy::unnecessary_cast)]
        impl Sample for $T {
            const IS_FLOAT: bool = $is_float;

            fn random($rng: &mut Rng) -> Self {
                if $rng.u8(..40) == 0 { $random as Self } else { $rng.i32(-9..10) as Self }
            }

            fn arithmetic(self, which: usize, other: Self) -> Self {
                $operations[which](self, other)
            }

            fn by_way_of(self, which: usize) -> Self {
                [self as f32 as Self, self as u8 as Self, self as i64 as Self][which]
            }

            fn from_position(position: usize) -> Self {
                position as Self
            }
        }
    )*};
}

use std::ops::{Add, Div, Mul, Sub};
samples!(false, |rng| rng.u64(..), [wrapping_add, wrapping_sub, wrapping_mul, wrapping_div] for i8, i16, i32, i64, u8, u16, u32, u64);
samples!(true, |rng| rng.f64() * 100.0 - 50.0, [add, sub, mul, div] for f32, f64);

fn is_nan<T: Sample>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

/// The position of the first NaN, or else of the first value that nothing `beats`.
fn first_extreme<T: Sample>(run: &[T], beats: fn(&T, &T) -> bool) -> usize {
    let best =
        || (1..run.len()).fold(0, |best, i| if beats(&run[i], &run[best]) { i } else { best });
    run.iter().position(|&value| is_nan(value)).unwrap_or_else(best)
}

/// One array, as an expression and as the values that it must have.
#[derive(Clone)]
struct Twin<T> {
    expr: Expr<T>,
    host: Host<T>,
}

struct Graph<'a, T> {
    device: &'a Device,
    rng: Rng,
    nodes: Vec<Twin<T>>,
    most_elements: usize,
}

impl<T: Sample> Graph<'_, T> {
    fn shape(&mut self) -> Vec<usize> {
        const EXTENTS: [usize; 16] =
            [1, 2, 3, 3, 4, 5, 7, 16, 17, 40, 64, 100, 257, 1024, 5003, 70_000];
        let mut room = self.most_elements;
        let extent = |_| {
            let fitting = EXTENTS.partition_point(|&extent| extent <= room);
            let extent = EXTENTS[self.rng.usize(..fitting).max(self.rng.usize(..fitting))];
            room /= extent;
            extent
        };
        let mut shape: Vec<usize> = (0..4).map(extent).collect();
        shape.truncate(self.rng.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 4]).unwrap());
        self.rng.shuffle(&mut shape);
        shape
    }

    fn leaf(&mut self, shape: &[usize]) -> Twin<T> {
        let host = Host::from_fn(shape, |_| T::random(&mut self.rng));
        Twin { expr: Array::from_shape(self.device, shape, &host.values).unwrap().into(), host }
    }

    /// Favours recent nodes, so that graphs grow deep.
    fn pick(&mut self) -> Twin<T> {
        let count = self.nodes.len();
        self.nodes
            [self.rng.usize(..count).max(self.rng.usize(..count)).max(self.rng.usize(..count))]
        .clone()
    }

    /// Something that broadcasts to the shape of `a`.
    fn partner(&mut self, a: &Twin<T>) -> Twin<T> {
        let shape = &a.host.shape;
        match self.rng.u8(..6) {
            0 => {
                let value = T::random(&mut self.rng);
                Twin {
                    expr: Expr::full(self.device, [], value),
                    host: Host::from_fn(&[], |_| value),
                }
            }
            1 => {
                let trailing = shape[self.rng.usize(..=shape.len())..].iter();
                let thinned: Vec<_> =
                    trailing.map(|&n| if self.rng.bool() { n } else { 1 }).collect();
                self.leaf(&thinned)
            }
            2 | 3 => {
                let axes = self.axes(shape.len());
                let kept = |(axis, &extent)| if axes.contains(&axis) { 1 } else { extent };
                reshape(
                    &self.reduce(a, &axes),
                    &shape.iter().enumerate().map(kept).collect::<Vec<_>>(),
                )
            }
            _ => {
                let alike = self
                    .nodes
                    .iter()
                    .filter(|other| other.host.values.len() == a.host.values.len());
                reshape(self.rng.choice(alike.collect::<Vec<_>>()).unwrap_or(a), shape)
            }
        }
    }

    fn axes(&mut self, rank: usize) -> Vec<usize> {
        match self.rng.u8(..3) {
            0 => (rank.saturating_sub(1)..rank).collect(),
            _ => (0..rank).filter(|_| self.rng.bool()).collect(),
        }
    }

    fn reduce(&mut self, Twin { expr, host }: &Twin<T>, axes: &[usize]) -> Twin<T> {
        let is_empty = axes.iter().any(|&axis| host.shape[axis] == 0);
        let (which, beats) = match self.rng.u8(..if is_empty { 2 } else { 6 }) {
            which if which % 2 == 0 => (which, T::lt as fn(&T, &T) -> bool),
            which => (which, T::gt as fn(&T, &T) -> bool),
        };
        let (expr, host) = match (which, axes) {
            // Floats are first made small integers, whose sum is the same in any order.
            (0, _) if T::IS_FLOAT => {
                let small = host.map(|value| value.by_way_of(1));
                let sum = small
                    .reduce(axes, |run| run.iter().fold(0, |sum, &value| sum + u64::of(value)));
                let inexact = sum.values.iter().any(|&sum| sum >= 1 << 24);
                let terms = expr.cast::<u8>();
                let expr = if inexact {
                    terms.sum_axes(axes).cast()
                } else {
                    float_sum(&terms.cast(), axes)
                };
                (expr, sum.map(T::of))
            }
            (0, _) => (
                expr.cast::<i64>().sum_axes(axes).cast(),
                host.reduce(axes, |run| {
                    run.iter().fold(T::ZERO, |sum, &value| sum.arithmetic(0, value))
                }),
            ),
            (1, _) => (
                expr.gt(T::ONE).sum_axes(axes).cast(),
                host.reduce(axes, |run| {
                    T::from_position(run.iter().filter(|&&value| value > T::ONE).count())
                }),
            ),
            (4 | 5, &[axis]) => (
                if which == 4 { expr.argmin_axis(axis) } else { expr.argmax_axis(axis) }.cast(),
                host.reduce(axes, |run| T::from_position(first_extreme(run, beats))),
            ),
            // Adding zero settles which zero an extreme of both zeros is.
            _ => (
                if which % 2 == 0 { expr.min_axes(axes) } else { expr.max_axes(axes) } + T::ZERO,
                host.reduce(axes, |run| run[first_extreme(run, beats)] + T::ZERO),
            ),
        };
        Twin { expr, host }
    }

    fn scan(&mut self, Twin { expr, host }: &Twin<T>) -> Twin<T> {
        let axis = self.rng.usize(..host.shape.len());
        if self.rng.bool() {
            let greatest = |a: T, b| if is_nan(a) || a > b { a } else { b };
            let host = host.accumulate(axis, greatest).map(|value| value + T::ZERO);
            return Twin { expr: expr.cummax(axis) + T::ZERO, host };
        }
        let (terms, mut sums) = (expr.cast::<i16>(), host.map(|value| i64::from(i16::of(value))));
        let (own, exclusive) = (sums.clone(), self.rng.bool());
        sums = sums.accumulate(axis, |a, b| a + b);
        let expr = if exclusive { terms.cumsum_exclusive(axis) } else { terms.cumsum(axis) };
        Twin {
            expr: expr.cast(),
            host: sums.zip(&own, |sum, own| T::of(sum - own * i64::from(exclusive))),
        }
    }

    fn combine(&mut self, a: &Twin<T>) -> Twin<T> {
        let (b, which) = (self.partner(a), self.rng.usize(..6));
        let (expr, host) = match which {
            0..3 => {
                let expr = [Add::add, Sub::sub, Mul::mul][which](&a.expr, &b.expr);
                (expr, a.host.zip(&b.host, |a, b| a.arithmetic(which, b)))
            }
            3 => {
                // Powers of two divide exactly, even where a device's division is not rounded.
                let divisor = |b: T| if b > T::ONE { T::of(4) } else { T::ONE };
                let expr = &a.expr / b.expr.gt(T::ONE).select(T::of(4), T::ONE);
                (expr, a.host.zip(&b.host, |a, b| a.arithmetic(3, divisor(b))))
            }
            4 => (
                a.expr.le(&b.expr).select(&a.expr, &b.expr),
                a.host.zip(&b.host, |a, b| if a <= b { a } else { b }),
            ),
            _ => (
                a.expr.maximum(&b.expr) + T::ZERO,
                a.host.zip(&b.host, |a, b| if is_nan(a) || a > b { a } else { b } + T::ZERO),
            ),
        };
        Twin { expr, host }
    }

    fn rearrange(&mut self, a: &Twin<T>) -> Twin<T> {
        let (Twin { expr, host }, rank) = (a, a.host.shape.len());
        let mut order: Vec<usize> = (0..rank).collect();
        self.rng.shuffle(&mut order);
        let (axis, extent) = order.first().map_or((0, 0), |&axis| (axis, host.shape[axis]));
        let (expr, host) = match self.rng.u8(..6) {
            0 | 1 if rank > 0 => {
                let range =
                    self.rng.usize(..=extent / 4)..extent - self.rng.usize(..=extent.div_ceil(4));
                let step = self.rng.choice([1, 1, 1, -1, 2, -3isize]).unwrap();
                let mut slices = vec![Slice::from(..); axis];
                slices.push(Slice::from(range.clone()).step_by(step));
                let picks: Vec<usize> =
                    if step > 0 { range.collect() } else { range.rev().collect() };
                let picks: Vec<usize> = picks.into_iter().step_by(step.unsigned_abs()).collect();
                (expr.slice(slices), host.take(axis, &picks))
            }
            2 if extent > 0 => {
                let picks: Vec<usize> =
                    (0..self.rng.usize(1..=extent)).map(|_| self.rng.usize(..extent)).collect();
                (
                    expr.take_axis(axis, Array::from_slice(self.device, &picks).unwrap()),
                    host.take(axis, &picks),
                )
            }
            3 if rank < 5 && host.values.len() * 3 <= self.most_elements => {
                let shape = [&[3], &host.shape[..]].concat();
                (expr.broadcast(&shape), host.broadcast(&shape))
            }
            4 => {
                let mut shape: Vec<usize> = order.iter().map(|&axis| host.shape[axis]).collect();
                if rank > 1 && self.rng.bool() {
                    shape[0] *= shape.pop().unwrap();
                }
                return reshape(a, &shape);
            }
            _ => (expr.permuted_axes(&order), host.permute(&order)),
        };
        Twin { expr, host }
    }

    /// Rolls, pads or joins along an axis that is not empty, or slides a window along it.
    fn extend(&mut self, a: &Twin<T>) -> Twin<T> {
        let (Twin { expr, host }, axis) = (a, self.rng.usize(..a.host.shape.len()));
        let (extent, room) = (host.shape[axis], 2 * self.most_elements / host.values.len());
        let reach = if self.rng.bool() || room < 6 { 2 } else { 2 * extent + 1 };
        let (expr, host) = match self.rng.u8(..4) {
            0 if room >= 2 => {
                let mut widths = vec![(0, 0); host.shape.len()];
                widths[axis] = (self.rng.usize(..=reach), self.rng.usize(..=reach));
                let constant = Padding::Constant(T::random(&mut self.rng));
                let all =
                    [constant, Padding::Edge, Padding::Wrap, Padding::Reflect, Padding::Symmetric];
                let padding = self.rng.choice(all).unwrap();
                (expr.pad(&widths, padding), host.pad(axis, widths[axis], padding))
            }
            1 if room >= 2 => {
                let count = self.rng.usize(2..=room.min(9));
                let part = |_| {
                    let whole = if self.rng.bool() { a.clone() } else { self.combine(a) };
                    let first = if self.rng.bool() { 0 } else { self.rng.usize(..extent) };
                    let slices = [vec![Slice::from(..); axis], vec![(first..).into()]].concat();
                    (
                        whole.expr.slice(slices),
                        whole.host.take(axis, &Vec::from_iter(first..extent)),
                    )
                };
                let (exprs, hosts): (Vec<_>, Vec<_>) = (0..count).map(part).unzip();
                (Expr::concatenate(axis, exprs), Host::concatenate(axis, &hosts))
            }
            2 if room >= 2 && host.shape.len() < 5 => {
                let (len, step) =
                    (self.rng.usize(1..=extent.min(room).min(20)), self.rng.usize(1..4));
                let mut shape = [&host.shape[..], &[len]].concat();
                shape[axis] = (extent - len) / step + 1;
                let within = |at: &[usize], i| {
                    if i == axis { at[i] * step + at[at.len() - 1] } else { at[i] }
                };
                (
                    expr.windows(axis, len, step),
                    Host::from_fn(&shape, |at| host.at(|i| within(at, i))),
                )
            }
            _ => {
                let shift = self.rng.isize(-(reach as isize)..=reach as isize);
                (expr.roll(axis, shift), host.roll(axis, shift))
            }
        };
        Twin { expr, host }
    }

    /// Scatters along an axis that is not empty, or scans or sums segments of it.
    fn algorithm(&mut self, Twin { expr, host }: &Twin<T>) -> Twin<T> {
        let axis = self.rng.usize(..host.shape.len());
        let (extent, greatest) =
            (host.shape[axis], |a: T, b| if is_nan(a) || a > b { a } else { b });
        let mut picks =
            Vec::from_iter((0..self.rng.usize(1..=extent)).map(|_| self.rng.usize(..extent)));
        let (expr, host) = match self.rng.u8(..4) {
            0 => (expr.scan_with(axis, |a, b| a.maximum(b)), host.accumulate(axis, greatest)),
            1 if axis + 1 == host.shape.len() => {
                picks.push(extent);
                picks.sort();
                let (bytes, mut shape) = (host.map(u8::of), host.shape.clone());
                shape[axis] = picks.len() - 1;
                let sum = |at: &[usize]| {
                    let term = |k| u64::from(bytes.at(|i| if i == axis { k } else { at[i] }));
                    T::of((picks[at[axis]]..picks[at[axis] + 1]).map(term).sum::<u64>())
                };
                let starts = Array::from_slice(self.device, &picks).unwrap();
                (expr.cast::<u8>().sum_segments(starts).cast(), Host::from_fn(&shape, sum))
            }
            which => {
                let mut shape = host.shape.clone();
                shape[axis] = picks.len();
                let (values, at) =
                    (self.leaf(&shape), Array::from_slice(self.device, &picks).unwrap());
                let mut sources = vec![Vec::new(); extent];
                picks.iter().enumerate().for_each(|(k, &place)| sources[place].push(k));
                let scattered = Host::from_fn(&host.shape, |at| {
                    let value = |&k: &usize| values.host.at(|i| if i == axis { k } else { at[i] });
                    let combine = |old, new| if which == 2 { new } else { greatest(old, new) };
                    sources[at[axis]].iter().map(value).fold(host.at(|i| at[i]), combine)
                });
                match which {
                    2 => (expr.scatter_axis(axis, at, values.expr), scattered),
                    _ => (expr.scatter_max_axis(axis, at, values.expr), scattered),
                }
            }
        };
        // Adding zero settles which zero the greater of both zeros is.
        Twin { expr: expr + T::ZERO, host: host.map(|value| value + T::ZERO) }
    }

    fn grow(&mut self) {
        let a = self.pick();
        let has_axis = !a.host.shape.is_empty() && !a.host.values.is_empty();
        let node = match self.rng.u8(..17) {
            13..16 if has_axis => self.extend(&a),
            16 if has_axis => self.algorithm(&a),
            12 if !a.host.shape.is_empty() => self.scan(&a),
            0..6 => self.combine(&a),
            6..9 => self.rearrange(&a),
            9 | 10 => {
                let axes = self.axes(a.host.shape.len());
                self.reduce(&a, &axes)
            }
            _ => {
                let which = self.rng.usize(..3);
                let there_and_back = [
                    a.expr.cast::<f32>().cast(),
                    a.expr.cast::<u8>().cast(),
                    a.expr.cast::<i64>().cast(),
                ];
                Twin {
                    expr: there_and_back[which].clone(),
                    host: a.host.map(|value| value.by_way_of(which)),
                }
            }
        };
        self.nodes.push(node);
    }
}

fn reshape<T: Sample>(twin: &Twin<T>, shape: &[usize]) -> Twin<T> {
    Twin { expr: twin.expr.reshape(shape), host: twin.host.reshape(shape) }
}

fn float_sum<T: Sample>(terms: &Expr<f32>, axes: &[usize]) -> Expr<T> {
    terms.sum_axes(axes).cast()
}

fn check<T: Sample>(device: &Device, seed: u64, most_elements: usize) -> gridloom::Result<()> {
    let mut graph =
        Graph::<T> { device, rng: Rng::with_seed(seed), nodes: Vec::new(), most_elements };
    let shape = graph.shape();
    graph.nodes = vec![graph.leaf(&shape), graph.leaf(&shape)];
    for _ in 0..graph.rng.usize(1..16) {
        graph.grow();
    }
    let mut outputs: Vec<Twin<T>> = (0..graph.rng.usize(..3)).map(|_| graph.pick()).collect();
    outputs.extend(graph.nodes.pop());

    let mut results = eval(outputs.iter().map(|output| &output.expr).collect::<Vec<_>>())?;
    // One more step, into storage that only this step reads.
    if let (Some(mut array), Some(last)) =
        (results.pop().filter(|_| seed.is_multiple_of(2)), outputs.pop())
    {
        graph.nodes.clear();
        let Twin { expr, host } =
            graph.combine(&Twin { expr: Expr::clone(&array), host: last.host });
        array.assign(expr)?;
        outputs.push(Twin { expr: Expr::clone(&array), host });
        results.push(array);
    }
    for (result, Twin { host, .. }) in results.iter().zip(&outputs) {
        assert_eq!(result.shape(), host.shape, "seed {seed}");
        for (position, (got, &expected)) in
            result.to_vec()?.into_iter().zip(&host.values).enumerate()
        {
            let agrees = got == expected || is_nan(got) && is_nan(expected);
            assert!(agrees, "seed {seed}: {got} for {expected} at {position} of {:?}", host.shape);
        }
    }
    Ok(())
}

fn check_seeds(device: &Device, seeds: Range<u64>, most_elements: usize) -> gridloom::Result<()> {
    let small = device.limited_to(&Limits::profile("opencl-embedded")?);
    for seed in seeds {
        let device = if seed % 3 == 0 { &small } else { device };
        let check = match seed % 11 {
            0 => check::<i8>,
            1 => check::<i16>,
            2 => check::<i32>,
            3 => check::<i64>,
            4 => check::<u8>,
            5 => check::<u16>,
            6 => check::<u32>,
            7 => check::<u64>,
            8 if runs_f64(device) => check::<f64>,
            _ => check::<f32>,
        };
        check(device, seed, most_elements).inspect_err(|_| println!("seed {seed}"))?;
    }
    Ok(())
}

pub fn seeds(device: &Device, usual: u64) -> Range<u64> {
    let Ok(chosen) = std::env::var("GRIDLOOM_TEST_SEEDS") else {
        // The CPU device compiles nothing, so it has time for many more.
        return 0..if device.info().api() == Api::Cpu { 10 * usual } else { usual };
    };
    let (from, to) = chosen.split_once("..").expect("GRIDLOOM_TEST_SEEDS is `from..to`");
    from.parse().unwrap()..to.parse().unwrap()
}

#[test]
fn a_few_small_graphs_match_plain_rust() {
    each_device(|device| check_seeds(device, 1000..1011, 300));
}

#[test]
fn thorough_small_graphs_match_plain_rust() {
    each_device(|device| check_seeds(device, seeds(device, 66), 2000));
}

#[test]
fn thorough_large_graphs_match_plain_rust() {
    each_device(|device| check_seeds(device, seeds(device, 22), 300_000));
}
