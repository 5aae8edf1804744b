//! The element of some rank in each window.
//!
//! A small window goes through a sorting network, written as an expression. Only the comparisons
//! that the wanted rank depends on are ever evaluated, and neighbouring pixels share their sorted
//! rows. A large window finds its answer one bit at a time, by counting.

use gridloom::Result;
use gridloom::prelude::*;

use super::stencil::shifted;
use crate::axes::{each_index, position, strides};
use crate::deferred::deferred;

/// The largest window that is sorted.
const LARGEST_NETWORK: usize = 49;

pub fn select_rank<K: Integer>(padded: &Expr<K>, rank: usize, sizes: &[usize]) -> Result<Expr<K>> {
    let shape: Vec<usize> =
        padded.shape()?.iter().zip(sizes).map(|(len, size)| len + 1 - size).collect();
    if sizes.iter().product::<usize>() > LARGEST_NETWORK {
        return Ok(shifted(&by_counting(padded, rank, sizes)?, &vec![0; sizes.len()], &shape));
    }
    let mut runs: Vec<_> =
        each_index(sizes).map(|offset| vec![shifted(padded, &offset, &shape)]).collect();
    for &size in sizes.iter().rev() {
        runs = runs.chunks(size).map(merge_all).collect();
    }
    Ok(runs[0][rank].clone())
}

fn merge_all<K: Integer>(runs: &[Vec<Expr<K>>]) -> Vec<Expr<K>> {
    match runs.split_at(runs.len() / 2) {
        ([], only) => only.concat(),
        (first, second) => merge(&merge_all(first), &merge_all(second)),
    }
}

/// Batcher's merge of two sorted runs: their even and their odd elements are merged apart, and then
/// each element is at most one place out.
fn merge<K: Integer>(a: &[Expr<K>], b: &[Expr<K>]) -> Vec<Expr<K>> {
    let ordered = |a: &Expr<K>, b: &Expr<K>| [a.minimum(b), a.maximum(b)];
    match (a, b) {
        ([], run) | (run, []) => return run.to_vec(),
        ([a], [b]) => return ordered(a, b).into(),
        _ => {}
    }
    let every_other =
        |run: &[Expr<K>], first| Vec::from_iter(run.iter().skip(first).step_by(2).cloned());
    let [even, odd] = [0, 1].map(|first| merge(&every_other(a, first), &every_other(b, first)));
    let pairs = odd.len().min(even.len() - 1);
    let middle: Vec<_> = odd.iter().zip(&even[1..]).flat_map(|(a, b)| ordered(a, b)).collect();
    [&even[..1], &middle, &odd[pairs..], &even[pairs + 1..]].concat()
}

/// Puts each result where its window starts.
fn by_counting<K: Integer>(padded: &Expr<K>, rank: usize, sizes: &[usize]) -> Result<Expr<K>> {
    let strides = strides(padded.shape()?);
    let offsets: Vec<usize> = each_index(sizes).map(|index| position(&index, &strides)).collect();
    Ok(deferred(padded, move |keys: Array<K>| {
        let mut selected = Array::zeros(keys.device(), keys.shape())?;
        let starts = keys.len() - offsets[offsets.len() - 1];
        let offsets = Array::from_slice(keys.device(), &offsets)?;
        count_bits(rank as u32, &offsets, &keys, &mut selected).launch(starts)?;
        Ok(selected)
    }))
}

/// The answer is the greatest key that has at most `rank` others below it.
#[kernel]
fn count_bits<K: Integer>(rank: u32, offsets: &[usize], keys: &[K], selected: &mut [K]) {
    let (start, mut answer) = (global_id(0), K::MIN);
    for bit in (0..K::BITS).rev() {
        let guess = answer.wrapping_add(K::ONE << bit);
        let below: u32 = offsets.iter().map(|offset| u32::from(keys[start + offset] < guess)).sum();
        if below <= rank {
            answer = guess;
        }
    }
    selected[start] = answer;
}
