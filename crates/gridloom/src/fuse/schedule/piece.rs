//! The part of a node that one kernel writes.
//!
//! Usually that is all of it, an element to an item. But a join is written part by part, the columns
//! beside a border are split from the interior, and an item of a stencil takes several rows. In
//! each case the indices are known more exactly, so the kernel drops the tests that they settle, and
//! an item's elements share whatever they have in common.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::index::{Affine, Var, VarList, Vars};
use crate::fuse::lower::{LoweredGraph, LoweredNode};
use crate::node::shape::row_major_strides;

/// A box of a node, with any others of the same shape that the same items write.
#[derive(Clone)]
pub(super) struct Piece {
    /// The coordinates of the box along each axis.
    pub(super) ranges: SmallVec<[Range<usize>; 4]>,
    /// For each box, how many row-major positions it lies after those coordinates.
    offsets: SmallVec<[i64; 1]>,
    /// An axis along which each item takes this many neighbours.
    pub(super) tile: Option<(usize, usize)>,
}

/// One element that each item writes.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) index: Affine,
    /// If there is one, the element is written only where that index is below that limit.
    pub(crate) guard: Option<(Affine, i64)>,
}

/// A piece in terms of a kernel's variables.
pub(super) struct PieceIndices {
    pub(super) axes: VarList,
    /// For each axis of the node, the kernel's axis that runs along it.
    pub(super) along: SmallVec<[Option<Var>; 4]>,
    pub(super) places: SmallVec<[Place; 1]>,
}

impl Piece {
    pub(super) fn whole(shape: &[usize]) -> Self {
        let ranges = shape.iter().map(|&extent| 0..extent).collect();
        Self { ranges, offsets: smallvec![0], tile: None }
    }

    /// The parts of a join along `axis`. Up to `most` that have one extent go together.
    pub(super) fn parts(
        graph: &LoweredGraph,
        join: &LoweredNode,
        axis: usize,
        most: usize,
    ) -> Vec<Self> {
        let (stride, mut start) = (row_major_strides(&join.shape)[axis], 0);
        let mut pieces: Vec<Self> = Vec::new();
        for extent in join.inputs.iter().map(|&part| graph[part].shape[axis]) {
            let mut recent = pieces.iter_mut().rev().take(most);
            match recent.find(|it| it.ranges[axis].len() == extent && it.offsets.len() < most) {
                Some(alike) => alike.offsets.push(start * stride),
                None => {
                    let mut piece = Self::whole(&join.shape);
                    (piece.ranges[axis], piece.offsets[0]) = (0..extent, start * stride);
                    pieces.push(piece);
                }
            }
            start += extent as i64;
        }
        pieces
    }

    /// The elements of one box.
    pub(super) fn len(&self) -> usize {
        self.ranges.iter().map(Range::len).product()
    }

    /// Keeps `part` of the coordinates along `axis`, which count from the first.
    pub(super) fn narrowed(&self, axis: usize, part: Range<usize>) -> Self {
        let (mut piece, first) = (self.clone(), self.ranges[axis].start);
        piece.ranges[axis] = first + part.start..first + part.end;
        piece
    }

    pub(super) fn cover(&self, shape: &[usize], vars: &mut Vars) -> PieceIndices {
        let (strides, mut along) = (row_major_strides(shape), SmallVec::new());
        let (mut first, mut steps) = (Affine::default(), vec![(0, None)]);
        for (axis, (range, &stride)) in self.ranges.iter().zip(&strides).enumerate() {
            let copies = self.tile.filter(|tile| tile.0 == axis).map_or(1, |tile| tile.1);
            let var = vars.axes(&[range.len().div_ceil(copies)]).pop();
            let mut coordinate = Affine::default();
            var.inspect(|&var| coordinate.add_term(var, copies as i64));
            if copies > 1 {
                // A last tile that would overhang moves back, and skips what its neighbour writes.
                let (wanted, last) = (coordinate.clone(), (range.len() - copies) as i64);
                let overlap = (range.len().next_multiple_of(copies) - range.len()) as i64;
                let guard = |copy| (copy < overlap).then(|| (wanted.clone(), last + 1));
                steps = (0..copies as i64).map(|copy| (copy * stride, guard(copy))).collect();
                coordinate = vars.folded(coordinate, last + 1, 0, last, last as usize + 1);
            }
            first =
                Affine::weighted(range.start as i64 * stride, &[first, coordinate], &[1, stride]);
            along.push(var);
        }
        let places = self.offsets.iter().flat_map(|&offset| {
            let first = &first;
            steps.iter().map(move |(step, guard)| Place {
                index: first.shifted(offset + step),
                guard: guard.clone(),
            })
        });
        PieceIndices {
            axes: along.iter().flatten().copied().collect(),
            places: places.collect(),
            along,
        }
    }
}
