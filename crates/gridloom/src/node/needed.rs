//! Finds the nodes of which an evaluation needs every element.
//!
//! Such a node can be computed whole without adding work or faults. The analysis passes a block of
//! needed elements from each node to its inputs, and always errs on the side of too few.
//!
//! In `maximum(e[1..], e[..-1])`, the two views need `1..n` and `0..n - 1` of `e`. These blocks
//! touch, so they merge into the whole. Likewise one row of `e / e.sum_axis(0)` needs all the sums,
//! and so all of `e`.

use std::ops::Range;

use smallvec::SmallVec;

use super::dag::{Dag, Entry};
use super::shape::row_major_strides;
use super::strided::Strided;
use super::{Coverage, Kind, Node};

/// A range of coordinates on each axis of a node. None is empty.
type Block = SmallVec<[Range<usize>; 4]>;

/// For each entry, whether the roots are known to need all of it.
pub(crate) fn wholly_needed(dag: &Dag<'_>) -> Vec<bool> {
    let mut blocks: Vec<Option<Block>> = vec![None; dag.len()];
    dag.roots.iter().for_each(|&root| blocks[root] = Some(whole(dag[root].node)));
    let mut wholly = vec![false; dag.len()];
    for (id, user) in dag.entries().iter().enumerate().rev() {
        let block = blocks[id].take();
        wholly[id] = block.as_ref().is_some_and(|block| volume(block) == user.node.len);
        for (place, &input) in user.inputs.iter().enumerate() {
            if let Some(more) = needed_of(dag[input].node, place, user, block.as_ref(), wholly[id])
            {
                blocks[input] = Some(blocks[input].take().into_iter().fold(more, merged));
            }
        }
    }
    wholly
}

/// What `block` of `user` needs of its input at `place`.
fn needed_of(
    input: &Node,
    place: usize,
    user: &Entry<'_>,
    block: Option<&Block>,
    is_whole: bool,
) -> Option<Block> {
    match (user.kind, place) {
        (Kind::Scan { .. } | Kind::Call(_) | Kind::Output(_), _) => Some(whole(input)),
        (Kind::Map(_), _) | (Kind::Choose | Kind::Overwritten(_), 0) | (Kind::Gather { .. }, 1) => {
            // The input has one element, or differs from its user only in leading axes of one.
            let block = block?;
            let same = || block[block.len() - input.shape.len()..].into();
            Some(if input.len == 1 { whole(input) } else { same() })
        }
        (Kind::Windows(_, Coverage::All) | Kind::Extend(_) | Kind::Join { .. }, _) if is_whole => {
            Some(whole(input))
        }
        (Kind::View(view), _) => Some(through_view(view, block?, input)),
        (Kind::Reduce(_, axes), _) => {
            let mut kept = block?.iter().cloned();
            let on_axis =
                |(axis, &extent)| if axes.contains(axis) { Some(0..extent) } else { kept.next() };
            input.shape.iter().enumerate().map(on_axis).collect()
        }
        _ => None,
    }
}

/// A block of `input` all of whose elements `block` of the view shows.
fn through_view(view: &Strided, block: &Block, input: &Node) -> Block {
    let (mut lowest, mut reach) = (view.offset, 1);
    for (range, &stride) in block.iter().zip(&view.strides) {
        lowest += stride * if stride < 0 { range.end - 1 } else { range.start } as i64;
        reach *= if stride == 0 { 1 } else { range.len() };
    }
    if reach == input.len {
        return whole(input);
    }
    // An axis of the view that does not step along an axis of the input adds nothing.
    let on_axis = |(&extent, unit): (&usize, i64)| {
        let start = (lowest / unit) as usize % extent;
        let along = block.iter().zip(&view.strides).filter(|(_, stride)| stride.abs() == unit);
        let len = along.map(|(range, _)| range.len()).max().unwrap_or(1);
        start..extent.min(start + len)
    };
    input.shape.iter().zip(row_major_strides(&input.shape)).map(on_axis).collect()
}

/// The union of two blocks if that is a block, and otherwise the larger.
fn merged(a: Block, b: Block) -> Block {
    let both = || a.iter().zip(&b);
    let hull: Block = both().map(|(a, b)| a.start.min(b.start)..a.end.max(b.end)).collect();
    let overlap: Block = both().map(|(a, b)| a.start.max(b.start)..a.end.min(b.end)).collect();
    if volume(&hull) == volume(&a) + volume(&b) - volume(&overlap) {
        return hull;
    }
    std::cmp::max_by_key(a, b, volume)
}

fn whole(node: &Node) -> Block {
    node.shape.iter().map(|&extent| 0..extent).collect()
}

fn volume(block: &Block) -> usize {
    block.iter().map(Range::len).product()
}
