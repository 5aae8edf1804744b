//! Covering a footprint with copies of one box, which may overlap.
//!
//! A disc of radius 13 has 529 members. The extreme of each 7 in a row takes 7 steps, and then about
//! 90 of those cover the disc.

use std::collections::BTreeSet;

use super::Footprint;
use crate::axes::each_index;

/// The longest single row that is tried as a tile.
const LONGEST_ROW: usize = 16;

pub struct Tiling {
    /// The extents of the box.
    pub tile: Vec<usize>,
    /// Where each copy starts.
    pub tiles: Vec<Vec<usize>>,
    /// The members that no copy covers.
    pub singles: Vec<Vec<usize>>,
}

impl Tiling {
    /// The one that takes the fewest steps, of those whose tile is a whole block or a short row.
    pub fn of(footprint: &Footprint) -> Self {
        let (blocks, shape) = (blocks_of(footprint), footprint.shape());
        let along = shape.iter().rposition(|&len| len > 1);
        let row =
            |len| (0..shape.len()).map(|axis| if Some(axis) == along { len } else { 1 }).collect();
        let whole_blocks = blocks.iter().map(|block| block.sizes.clone());
        let candidates: BTreeSet<Vec<usize>> =
            (1..=LONGEST_ROW).map(row).chain(whole_blocks).collect();
        let steps = |tile: &Vec<usize>| {
            let pieces = blocks.iter().map(|block| block.pieces(tile).1.iter().product::<usize>());
            tile.iter().map(|&len| len.min(2 * LONGEST_ROW)).chain(pieces).sum::<usize>()
        };
        let tile = candidates.into_iter().min_by_key(steps).expect("a row is a candidate");

        let (mut tiles, mut singles) = (Vec::new(), Vec::new());
        for block in &blocks {
            let (piece, counts) = block.pieces(&tile);
            // The last piece along an axis moves back, to end where the block does.
            let along_axis = |(axis, i): (usize, usize)| {
                block.start[axis] + (i * piece[axis]).min(block.sizes[axis] - piece[axis])
            };
            let starts = each_index(&counts)
                .map(|index| index.into_iter().enumerate().map(along_axis).collect());
            if piece == tile { &mut tiles } else { &mut singles }.extend(starts);
        }
        Self { tile, tiles, singles }
    }
}

/// A box of members.
struct Block {
    start: Vec<usize>,
    sizes: Vec<usize>,
}

impl Block {
    /// The extents of the piece that covers this block, and the number of pieces along each axis.
    /// The piece is `tile` if that fits in the block, and otherwise one pixel.
    fn pieces(&self, tile: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let fits = tile.iter().zip(&self.sizes).all(|(len, size)| len <= size);
        let piece = if fits { tile.to_vec() } else { vec![1; tile.len()] };
        let counts = self.sizes.iter().zip(&piece).map(|(size, &len)| size.div_ceil(len)).collect();
        (piece, counts)
    }

    /// Its start and size along all the other axes.
    fn across(&self, axis: usize) -> Vec<(usize, usize)> {
        let others = (0..self.start.len()).filter(|&other| other != axis);
        others.map(|other| (self.start[other], self.sizes[other])).collect()
    }
}

/// The members as a few boxes, made by joining neighbours along each axis in turn.
fn blocks_of(footprint: &Footprint) -> Vec<Block> {
    let rank = footprint.shape().len();
    let mut blocks =
        Vec::from_iter(footprint.indices().map(|start| Block { start, sizes: vec![1; rank] }));
    for axis in (0..rank).rev() {
        blocks.sort_by_cached_key(|block| (block.across(axis), block.start[axis]));
        blocks.dedup_by(|next, block| {
            let touches = next.across(axis) == block.across(axis)
                && next.start[axis] == block.start[axis] + block.sizes[axis];
            block.sizes[axis] += usize::from(touches);
            touches
        });
    }
    blocks
}
