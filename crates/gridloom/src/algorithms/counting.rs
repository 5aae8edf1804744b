//! Counting elements into bins.

use std::ops::RangeInclusive;

use super::opaque::{check_numbered, computed};
use super::order::is_float;
use crate::array::expr::{carried, checked};
use crate::array::ops::take::Indexing;
use crate::lang::*;
use crate::node::shape::shape_error;
use crate::{Array, Error, ErrorKind, Expr, Grid, Operand, s};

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
        if bins == 0 && !carried!(self.is_empty()) {
            checked!(Err(shape_error("there are elements to count, but no bins".into())));
        }
        tally(&self.as_indices::<Bincount>(bins).cast(), bins)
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
        carried!(self.node());
        let (low, high) = range.into_inner();
        let width = high.to_f64() - low.to_f64();
        if !(bins > 0 && low < high && width.is_finite()) {
            let message = format!(
                "a histogram needs a bin and a finite, rising range, not {bins} over {low}..={high}"
            );
            checked!(Err(Error::new(ErrorKind::InvalidInput, message)));
        }
        checked!(check_numbered(bins, "bins"));
        let edges = computed([], &[bins + 1], move |[], output, _| {
            let inner = (1..bins).map(|bin| {
                let edge = low.to_f64() + bin as f64 * (width / bins as f64);
                T::of(if is_float::<T>() { edge } else { edge.ceil() }).clamp(low, high)
            });
            let edges: Vec<T> = [low].into_iter().chain(inner).chain([high]).collect();
            output.write(&bytes::of_slice(&edges))
        });
        self.histogram_with_edges(edges)
    }

    /// How many elements fall between each two neighbours of `edges`, which must be in order.
    #[track_caller]
    pub fn histogram_with_edges(&self, edges: impl Operand<T>) -> Expr<u64> {
        let edges = edges.into_expr();
        let bins = match *carried!(edges.shape()) {
            [count] if count >= 2 => count - 1,
            ref shape => checked!(Err(shape_error(format!(
                "a histogram needs one axis of two or more edges, not shape {shape:?}"
            )))),
        };
        let passed = edges.count_before(self, true);
        tally(&bin_of::map(passed, self.eq(edges.slice(s![-1])), bins as u32), bins)
    }
}

/// What lies below the first edge wraps around, and so is beyond the bins too.
#[device_fn]
fn bin_of(edges_passed: u32, is_last_edge: bool, bins: u32) -> u32 {
    if is_last_edge { bins - 1 } else { edges_passed.wrapping_sub(1) }
}

/// Counts each of `labels` that is below `bins`.
#[inline]
#[track_caller]
fn tally(labels: &Expr<u32>, bins: usize) -> Expr<u64> {
    checked!(check_numbered(carried!(labels.len()), "elements to count"));
    checked!(check_numbered(bins, "bins"));
    let counts: Expr<u32> = computed([labels.node()], &[bins], move |[labels], output, at| {
        let device = output.device();
        output.fill_with_zeros()?;
        let (labels, counts) = (Array::new(labels.clone()), &mut Array::writing_to(output));
        let room = device.limits().local_bytes() / 2 / size_of::<u32>();
        if bins <= MOST_LOCAL_BINS.min(room) && !labels.is_empty() {
            let grid = Grid::new(labels.len().div_ceil(PER_ITEM)).padded();
            count_in_groups(&labels, counts, Local::elements(bins)).launch_at(grid, at)
        } else {
            count_directly(&labels, counts).launch_at(labels.len().max(1), at)
        }
    });
    counts.cast()
}

#[kernel]
fn count_directly(labels: &[u32], counts: &[Atomic<u32>]) {
    count(labels, global_id(0), counts);
}

#[kernel]
fn count_in_groups(labels: &[u32], counts: &[Atomic<u32>], own: &mut Local<[Atomic<u32>]>) {
    let (item, items) = (local_id(0), local_size(0));
    for bin in (item..own.len()).step_by(items) {
        own[bin].store(0);
    }
    barrier();
    for step in 0..PER_ITEM {
        count(labels, (group_id(0) * PER_ITEM + step) * items + item, own);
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
fn count(labels: &[u32], i: usize, counts: &[Atomic<u32>]) {
    if i < labels.len() {
        let bin = labels[i] as usize;
        if bin < counts.len() {
            counts[bin].fetch_add(1);
        }
    }
}
