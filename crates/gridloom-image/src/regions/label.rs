//! Connected regions, by a union-find over runs.
//!
//! A run is a stretch of true pixels along the last axis, and a running count numbers them all. Two
//! runs that touch are joined once, by the first pair of their pixels that does. A region's root is
//! always its lowest run, so counting the roots numbers the regions in order.
//!
//! The mask gets one false slice before each axis. Then every earlier neighbour lies a fixed distance
//! back in memory, and one that would be beyond an edge falls on such a slice.

use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result, Slice};

use super::Connectivity;
use crate::axes::strides;

/// The labels, which are cheap to compute from what is stored, and their count.
pub fn label(
    mask: &Expr<bool>,
    axes: &[usize],
    connectivity: Connectivity,
) -> Result<(Expr<u32>, usize)> {
    let mut widths = vec![(0, 0); mask.shape()?.len()];
    for &axis in axes {
        if mask.len_of(axis)? > 1 {
            widths[axis].0 = 1;
        }
    }
    let padded = mask.pad(&widths, Padding::Constant(false));
    if u32::try_from(padded.len()?).is_err() {
        let message = format!("shape {:?} has too many pixels to label in a `u32`", mask.shape()?);
        return Err(Error::new(ErrorKind::Limit, message));
    }
    let strides = strides(padded.shape()?);
    let steps: Vec<usize> =
        strides.iter().zip(&widths).filter(|it| it.1.0 == 1).map(|it| *it.0).collect();
    let has_runs = steps.contains(&1);

    let flat = padded.flatten().eval()?;
    let (device, len) = (flat.device(), flat.len());
    let follows = flat.pad([(1, 0)], Padding::Constant(false)).slice(s![..len]) & has_runs;
    let runs = (&flat & !follows).cumsum(0).cast::<u32>().eval()?;
    let count = runs.slice(s![len.saturating_sub(1)..]).sum().item()? as usize;

    let numbers = Expr::<u32>::arange(device, count + 1);
    let mut parents = numbers.eval()?;
    for back in earlier_neighbours(&steps, connectivity).into_iter().filter(|&back| back > 1) {
        let pairs = len.saturating_sub(back + 1);
        join_runs(back, has_runs, &flat, &runs, &mut parents).launch(pairs)?;
    }
    let mut roots = Array::uninit(device, [count + 1])?;
    find_roots(&mut parents, &mut roots).launch(count + 1)?;
    let regions = (roots.eq(numbers).cumsum(0) - 1).cast::<u32>().eval()?;
    let of_runs = regions.take(&roots).eval()?;

    let inside: Vec<Slice> = widths.iter().map(|width| (width.0..).into()).collect();
    let own_runs = flat.select(&runs, 0).reshape(padded.shape()?).slice(inside);
    Ok((of_runs.take(own_runs), regions.slice(s![-1]).item()? as usize))
}

/// How far back each earlier neighbour lies, given the `steps` along the axes that connect.
fn earlier_neighbours(steps: &[usize], connectivity: Connectivity) -> Vec<usize> {
    let most_axes = match connectivity {
        Connectivity::Faces => 1,
        Connectivity::Edges => 2,
        Connectivity::Corners => steps.len(),
    };
    // Each with the number of axes along which it differs.
    let mut neighbours: Vec<(usize, usize)> = Vec::new();
    for &step in steps {
        let further = neighbours.iter().filter(|(_, axes)| *axes < most_axes);
        let further =
            further.flat_map(|&(back, axes)| [(back - step, axes + 1), (back + step, axes + 1)]);
        neighbours.extend(further.chain([(step, 1)]).collect::<Vec<_>>());
    }
    neighbours.into_iter().map(|(back, _)| back).collect()
}

#[kernel]
fn join_runs(back: usize, has_runs: bool, mask: &[bool], runs: &[u32], parents: &[Atomic<u32>]) {
    let (earlier, later) = (global_id(0) + 1, global_id(0) + 1 + back);
    let touch = mask[earlier] & mask[later];
    let touched_before = has_runs & mask[earlier - 1] & mask[later - 1];
    if touch & !touched_before {
        let (mut a, mut b) = (runs[earlier], runs[later]);
        loop {
            (a, b) = (root(parents, a), root(parents, b));
            let (low, high) = (a.min(b), a.max(b));
            // This fails only if another item has just given `high` a parent.
            if low == high || parents[high as usize].compare_exchange(high, low) == high {
                break;
            }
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
