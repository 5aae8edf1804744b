//! Counting elements into bins.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use super::batch::{BATCH, load_batch};
use super::numbering::check_numbered;
use crate::array::ops::construct::counted;
use crate::array::ops::is_float;
use crate::array::ops::linspace::linspace;
use crate::array::ops::take::Indexing;
use crate::extend::{Operation, build};
use crate::lang::*;
use crate::node::shape::shape_error;
use crate::{Array, Error, ErrorKind, Expr, Grid, Operand, Result, s};

/// The elements that an item counts.
const PER_ITEM: usize = 64;
/// With more bins than this, a group would spend longer on its own copy of them than on counting.
const MOST_LOCAL_BINS: usize = 4096;

struct Bincount;

impl Indexing for Bincount {
    const NAME: &str = "bincount";
}

impl<T: Integer> Expr<T> {
    /// How often each number from 0 to `bins - 1` occurs. Any other element is a fault.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let labels = Array::from_slice(&Device::cpu(), &[2u8, 0, 2])?;
    /// assert_eq!(labels.bincount(4).to_vec()?, [1, 0, 2, 0]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn bincount(&self, bins: usize) -> Expr<u64> {
        build(|| {
            if bins == 0 && !self.is_empty()? {
                return Err(shape_error("there are elements to count, but no bins".into()));
            }
            Ok(tally(&self.as_indices::<Bincount>(bins).cast(), bins))
        })
    }
}

/// Histograms of all the elements. A bin holds its lower edge, and the last its upper edge too.
/// NaN, and whatever lies outside the bins, is not counted.
impl<T: Real> Expr<T> {
    /// How many elements fall in each of `bins` equal parts of `range`, which must be finite.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::cpu(), &[0.1, 0.5, 1.0, 7.0])?;
    /// assert_eq!(x.histogram(2, 0.0..=1.0).to_vec()?, [1, 2]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn histogram(&self, bins: usize, range: RangeInclusive<T>) -> Expr<u64> {
        build(|| {
            self.node()?;
            let (low, high) = range.into_inner();
            if !(bins > 0 && low < high && low >= T::MIN && high <= T::MAX) {
                let message = format!(
                    "a histogram needs a bin and a finite, rising range, not {bins} over {low}..={high}"
                );
                return Err(Error::new(ErrorKind::InvalidInput, message));
            }
            check_numbered(bins, "bins")?;
            let edges = match is_float::<T>() {
                true => linspace(None, low, high, bins + 1),
                false => integer_edge::map(counted(None, bins + 1), bins as u64, low, high),
            };
            let Some(scale) = bins_per_unit(bins, low, high) else {
                return Ok(self.count_between(&edges, bins));
            };
            let nearest = match is_float::<T>() {
                true => nearest_edge::map(self, low, high, scale, bins as u32),
                false => nearest_integer_edge::map(self, low, high, scale, bins as u32),
            };
            let passed = &nearest + self.ge(edges.at_positions(&nearest)).cast::<u32>();
            Ok(tally(&bin_of::map(passed, self.eq(high), bins as u32), bins))
        })
    }

    /// How many elements fall between each two neighbours of `edges`, which must be in order: one
    /// that falls, or is NaN, is a fault.
    #[track_caller]
    pub fn histogram_with_edges(&self, edges: impl Operand<T>) -> Expr<u64> {
        let edges = edges.into_expr();
        build(|| {
            let bins = match *edges.shape()? {
                [count] if count >= 2 => count - 1,
                ref shape => {
                    return Err(shape_error(format!(
                        "a histogram needs one axis of two or more edges, not shape {shape:?}"
                    )));
                }
            };
            let rise = edges.slice(s![..-1]).le(edges.slice(s![1..])).all();
            Ok(self.count_between(&rising_edge::map(&edges, rise), bins))
        })
    }

    #[track_caller]
    fn count_between(&self, edges: &Self, bins: usize) -> Expr<u64> {
        let passed = edges.count_before(self, true);
        let labels = bin_of::map(passed, self.eq(edges.slice(s![-1])), bins as u32);
        tally(&labels, bins)
    }
}

/// `bins / (high - low)`, if scaling by it in `f32` finds an element's nearest edge to within a
/// small part of a bin. One comparison with that edge then gives the bin exactly.
fn bins_per_unit<T: Real>(bins: usize, low: T, high: T) -> Option<f32> {
    const MOST_BINS: usize = 1 << 18;
    let (span, rounding) = match is_float::<T>() {
        true => {
            // A half type has at least 8 significant bits.
            let (epsilon, least) = match size_of::<T>() {
                8 => (f64::EPSILON, 0.0),
                4 => (f32::EPSILON.into(), 0.0),
                _ => (bf16::EPSILON.to_f64(), f16::MIN_POSITIVE.to_f64()),
            };
            let size = low.to_f64().abs().max(high.to_f64().abs());
            (high.to_f64() - low.to_f64(), epsilon * size.max(least))
        }
        false => (u64::of(high).wrapping_sub(u64::of(low)) as f64, 0.0),
    };
    let width = span / bins as f64;
    let is_accurate =
        bins <= MOST_BINS && width >= 8.0 * rounding && (1e-30..1e30).contains(&width);
    is_accurate.then_some((1.0 / width) as f32)
}

/// NaN gives edge 0. It then fails the comparison with that edge, and so is not counted.
#[device_fn]
fn nearest_edge<T: Real>(x: T, low: T, high: T, scale: f32, bins: u32) -> u32 {
    let x = x.max(low).min(high);
    let distance =
        if const { size_of::<T>() == 8 } { f32::of(x - low) } else { f32::of(x) - f32::of(low) };
    ((distance * scale + 0.5) as u32).min(bins)
}

#[device_fn]
fn nearest_integer_edge<T: Real>(x: T, low: T, high: T, scale: f32, bins: u32) -> u32 {
    let distance = u64::of(x.max(low).min(high)).wrapping_sub(u64::of(low));
    ((distance as f32 * scale + 0.5) as u32).min(bins)
}

#[device_fn]
#[track_caller]
fn rising_edge<T: Real>(edge: T, all_rise: bool) -> T {
    assert!(all_rise, "the edges of a histogram must be in order");
    edge
}

/// The least integer in a bin. The span is divided first, so that no product passes 64 bits.
#[device_fn]
fn integer_edge<T: Real>(bin: u64, bins: u64, low: T, high: T) -> T {
    let (span, bins) = (u64::of(high).wrapping_sub(u64::of(low)), bins.max(1));
    T::of(u64::of(low).wrapping_add(bin * (span / bins) + (bin * (span % bins)).div_ceil(bins)))
}

/// What lies below the first edge wraps around, and so is beyond the bins too.
#[device_fn]
fn bin_of(edges_passed: u32, is_last_edge: bool, bins: u32) -> u32 {
    if is_last_edge { bins - 1 } else { edges_passed.wrapping_sub(1) }
}

/// Counts each label that is below `bins`. The labels go through memory on the way, so they are
/// narrowed to `u16` where `bins` allows.
#[inline]
#[track_caller]
fn tally(labels: &Expr<u32>, bins: usize) -> Expr<u64> {
    match u16::try_from(bins) {
        Ok(beyond) => Tally { bins, label: PhantomData }
            .apply(&labels.minimum(u32::from(beyond)).cast::<u16>()),
        Err(_) => Tally { bins, label: PhantomData }.apply(labels),
    }
    .cast()
}

struct Tally<L> {
    bins: usize,
    label: PhantomData<L>,
}

impl<L: Integer> Operation for Tally<L> {
    const NAME: &str = "bincount";
    type Inputs = Array<L>;
    type Outputs = Array<u32>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        check_numbered(inputs[0].iter().product(), "elements to count")?;
        check_numbered(self.bins, "bins")?;
        Ok(vec![vec![self.bins]])
    }

    fn run(&self, labels: Array<L>) -> Result<Array<u32>> {
        let (device, bins) = (labels.device(), self.bins);
        let mut counts = Array::zeros(device, [bins])?;
        let room = device.limits().local_bytes() / 2 / size_of::<u32>();
        if bins <= MOST_LOCAL_BINS.min(room) && !labels.is_empty() {
            let grid = Grid::new(labels.len().div_ceil(PER_ITEM)).padded();
            count_in_groups(&labels, &mut counts, Local::elements(bins)).launch(grid)?;
        } else {
            count_directly(&labels, &mut counts).launch(labels.len().max(1))?;
        }
        Ok(counts)
    }
}

#[kernel]
fn count_directly<L: Integer>(labels: &[L], counts: &[Atomic<u32>]) {
    if global_id(0) < labels.len() {
        count(usize::of(labels[global_id(0)]), counts);
    }
}

#[kernel]
fn count_in_groups<L: Integer>(
    labels: &[L],
    counts: &[Atomic<u32>],
    own: &mut Local<[Atomic<u32>]>,
) {
    let (item, items) = (local_id(0), local_size(0));
    for bin in (item..own.len()).step_by(items) {
        own[bin].store(0);
    }
    barrier();
    for step in (0..PER_ITEM).step_by(BATCH) {
        let first = (group_id(0) * PER_ITEM + step) * items + item;
        let loaded = load_batch::<L, BATCH>(labels, first, items, labels.len(), L::MAX);
        #[unroll]
        for k in 0..BATCH {
            count(usize::of(loaded[k]), own);
        }
    }
    barrier();
    for bin in (item..own.len()).step_by(items) {
        let found = own[bin].load();
        if found > 0 {
            counts[bin].fetch_add(found);
        }
    }
}

#[device_fn]
fn count(bin: usize, counts: &[Atomic<u32>]) {
    if bin < counts.len() {
        counts[bin].fetch_add(1);
    }
}
