//! Connected regions, by a union-find over runs.
//!
//! A run is a stretch of true pixels along the last axis. Two runs that touch are joined once, by the
//! first pair of their pixels that does. A region's root is always its lowest run, so counting the
//! roots numbers the regions in order.
//!
//! The mask is packed into bits, with a false slice after each axis. Then every earlier neighbour lies
//! a fixed number of bits back, and one that would be beyond an edge falls on such a slice.

use gridloom::extend::device_of;
use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};

use super::Connectivity;
use crate::axes::strides;
use crate::filters::stencil::shifted;

const WORD: usize = u32::BITS as usize;

/// Each further axis triples the neighbours.
const MOST_AXES_WITH_CORNERS: usize = 10;

/// The labels, and their count.
pub fn label(
    mask: &Expr<bool>,
    axes: &[usize],
    connectivity: Connectivity,
) -> Result<(Array<u32>, usize)> {
    let (shape, device) = (mask.shape()?, device_of(mask)?);
    if u32::try_from(mask.len()?).is_err() {
        let message = format!("shape {shape:?} has too many pixels to label in a `u32`");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    axes.iter().try_for_each(|&axis| mask.len_of(axis).map(drop))?;
    if mask.len()? <= 1 {
        return Ok((mask.cast().eval()?, mask.count().item()? as usize));
    }
    let connects = |axis: usize| axes.contains(&axis) && shape[axis] > 1;
    let (last, has_runs) = (shape.len() - 1, connects(shape.len() - 1));
    if connectivity == Connectivity::Corners
        && (0..=last).filter(|&axis| connects(axis)).count() > MOST_AXES_WITH_CORNERS
    {
        let message = format!(
            "shape {shape:?} has over {MOST_AXES_WITH_CORNERS} axes to connect through corners"
        );
        return Err(Error::new(ErrorKind::Limit, message));
    }
    let bits = packed(mask, connects)?;
    let (words, in_words) = (bits.len(), strides(bits.shape()));
    let steps = (0..=last)
        .filter(|&axis| connects(axis))
        .map(|axis| if axis == last { 1 } else { in_words[axis] * WORD });

    let previous = bits.flatten().pad([(1, 0)], Padding::Constant(0)).slice(s![..words]);
    let starts = first_bits::map(bits.flatten(), previous >> 31, has_runs).eval()?;
    let ends = starts.count_ones().cumsum(0).cast::<u32>().eval()?;
    let numbers = Expr::<u32>::arange(device, ends.slice(s![-1]).item()? as usize + 1);

    let mut parents = numbers.eval()?;
    for back in earlier_neighbours(steps, connectivity).into_iter().filter(|&back| back > 1) {
        join_runs(back, has_runs, &bits, &starts, &ends, &mut parents).launch(words)?;
    }
    let mut roots = Array::uninit(device, parents.shape())?;
    find_roots(&mut parents, &mut roots).launch(numbers.len()?)?;
    let regions = (roots.eq(numbers).cumsum(0) - 1).cast::<u32>().eval()?;

    let rows = [mask.len()? / shape[last], shape[last].div_ceil(WORD)];
    let without_borders = |words: &Array<u32>| {
        let kept = [&shape[..last], &rows[1..]].concat();
        shifted(&words.reshape(bits.shape()), &vec![0; shape.len()], &kept).reshape(rows)
    };
    let [bits, starts, ends] = [&bits, &starts, &ends].map(without_borders);
    let mut labels = Array::uninit(device, shape)?;
    paint(shape[last], &bits, &starts, &ends, &regions.take(roots).eval()?, &mut labels)
        .launch([rows[0], rows[1], WORD])?;
    Ok((labels, regions.slice(s![-1]).item()? as usize))
}

/// The mask with its last axis in words, and a false slice after each axis that `connects`.
fn packed(mask: &Expr<bool>, connects: impl Fn(usize) -> bool) -> Result<Array<u32>> {
    let (shape, last) = (mask.shape()?, mask.shape()?.len() - 1);
    let mut widths = Vec::from_iter((0..=last).map(|axis| (0, usize::from(connects(axis)))));
    let words = (shape[last] + widths[last].1).div_ceil(WORD);
    widths[last].1 = words * WORD - shape[last];
    let padded = mask.pad(widths, Padding::Constant(false));
    let by_word = padded.reshape([&padded.shape()?[..last], &[words, WORD]].concat());
    let bit = Expr::<u32>::arange(device_of(mask)?, WORD);
    (by_word.cast::<u32>() << bit).sum_axis(last + 1).cast().eval()
}

#[kernel]
fn paint(
    width: usize,
    bits: &View<u32, 2>,
    starts: &View<u32, 2>,
    ends: &View<u32, 2>,
    of_runs: &[u32],
    labels: &mut [u32],
) {
    let (row, word, bit) = (global_id(0), global_id(1), global_id(2) as u32);
    let (at, column) = ([row, word], word * WORD + global_id(2));
    let run = if bits[at] >> bit & 1 == 1 { run_at(starts[at], ends[at], bit) } else { 0 };
    if column < width {
        labels[row * width + column] = of_runs[run as usize];
    }
}

/// The set `bits` that follow a clear one, or all of them if there are no runs. `carry` is the bit
/// before the lowest.
#[device_fn]
fn first_bits(bits: u32, carry: u32, has_runs: bool) -> u32 {
    if has_runs { bits & !(bits << 1 | carry) } else { bits }
}

/// The run of a `bit`, counted from 1. `end` is how many runs start up to the end of its word.
#[device_fn]
fn run_at(starts: u32, end: u32, bit: u32) -> u32 {
    end - (starts >> 1 >> bit).count_ones()
}

/// How far back each earlier neighbour lies, given the `steps` along the axes that connect.
fn earlier_neighbours(
    steps: impl Iterator<Item = usize>,
    connectivity: Connectivity,
) -> Vec<usize> {
    let most_axes = match connectivity {
        Connectivity::Faces => 1,
        Connectivity::Edges => 2,
        Connectivity::Corners => usize::MAX,
    };
    // Each with the number of axes along which it differs.
    let mut neighbours: Vec<(usize, usize)> = Vec::new();
    for step in steps {
        let further = neighbours.iter().filter(|(_, axes)| *axes < most_axes);
        let further =
            further.flat_map(|&(back, axes)| [(back - step, axes + 1), (back + step, axes + 1)]);
        neighbours.extend(further.chain([(step, 1)]).collect::<Vec<_>>());
    }
    neighbours.into_iter().map(|(back, _)| back).collect()
}

#[kernel]
fn join_runs(
    back: usize,
    has_runs: bool,
    bits: &[u32],
    starts: &[u32],
    ends: &[u32],
    parents: &[Atomic<u32>],
) {
    let word = global_id(0);
    let word_before = |words: usize| word.checked_sub(words).map_or(0, |earlier| bits[earlier]);
    let bits_before = |back: usize| {
        let (words, shift) = (back / WORD, (back % WORD) as u32);
        word_before(words) << shift | word_before(words + 1) >> 1 >> (31 - shift)
    };
    let run_of =
        |place: usize| run_at(starts[place / WORD], ends[place / WORD], (place % WORD) as u32);

    let carry = bits_before(1) & bits_before(back + 1) & 1;
    let mut touches = first_bits(bits[word] & bits_before(back), carry, has_runs);
    while touches != 0 {
        let place = word * WORD + touches.trailing_zeros() as usize;
        join(parents, run_of(place), run_of(place - back));
        touches &= touches - 1;
    }
}

#[device_fn]
fn join(parents: &[Atomic<u32>], mut a: u32, mut b: u32) {
    loop {
        (a, b) = (root(parents, a), root(parents, b));
        let (low, high) = (a.min(b), a.max(b));
        // This fails only if another item has just given `high` a parent.
        if low == high || parents[high as usize].compare_exchange(high, low) == high {
            return;
        }
    }
}

#[kernel]
fn find_roots(parents: &[Atomic<u32>], roots: &mut [u32]) {
    roots[global_id(0)] = root(parents, global_id(0) as u32);
}

/// Halves the path on its way. Any ancestor will do as a parent, so racing items do no harm.
#[device_fn]
fn root(parents: &[Atomic<u32>], mut run: u32) -> u32 {
    loop {
        let parent = parents[run as usize].load();
        let grandparent = parents[parent as usize].load();
        if grandparent == parent {
            return parent;
        }
        parents[run as usize].store(grandparent);
        run = grandparent;
    }
}
