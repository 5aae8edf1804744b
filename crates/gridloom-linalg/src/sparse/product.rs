//! Products with vectors and dense matrices, balanced however uneven the rows are.
//!
//! The work is one list of steps: a row's entries, then that row's end, then the next row's entries.
//! It is cut into tiles of equal length, wherever that falls. With tiles of four steps, rows of 2, 0
//! and 7 entries (`e`) give:
//!
//! ```text
//! e e end end | e e e e | e e e end
//! ```
//!
//! A tile writes the rows that end in it, and *carries* the sum of the entries after its last end.
//! A second kernel adds the carries to their rows. No sum depends on the order in which tiles run.

use gridloom::extend::{Operation, build};
use gridloom::prelude::*;
use gridloom::{Operand, Result};

use super::Csr;
use crate::Scalar;
use crate::dense::plan::{is_cpu, is_over_a_limit};
use crate::failure::shape_error;

/// The steps of the shortest tile, which one item of a GPU walks.
const SHORT: usize = 128;

/// The steps of a tile for a group, or for a CPU's core.
const LONG: usize = 16 * SHORT;

const GROUP: usize = 256;

/// A group adds this many neighbouring products first, so that no item adds up a long row alone.
const BLOCK: usize = 16;

/// For each multiple of [`SHORT`] steps, and for the last step, how many rows have ended before it.
#[track_caller]
pub fn tile_rows(starts: &Array<u32>, entries: usize) -> Result<Array<u32>> {
    let (device, rows) = (starts.device(), starts.len() - 1);
    let ends = starts.slice(s![1..]).cast::<u64>() + Expr::arange(device, rows);
    let cuts = Expr::arange(device, (rows + entries).div_ceil(SHORT) + 1) * SHORT as u64;
    ends.searchsorted(cuts).cast().eval()
}

impl<T: Scalar> Csr<T> {
    /// The product with a vector, a dense matrix, or a batch of matrices. It is lazy, and gives the
    /// same bits on every run.
    #[track_caller]
    pub fn matmul(&self, right: impl Operand<T>) -> Expr<T> {
        let right = right.into_expr();
        build(|| {
            let shape = right.shape()?;
            let Some(&rows) = shape.get(shape.len().saturating_sub(2)) else {
                return Err(shape_error("a scalar is not a matrix; `scale` takes one".into()));
            };
            self.expect_rows(rows, shape)?;
            if shape.len() <= 2 {
                return Ok(Product(self.clone()).apply(&right));
            }
            // The matrices of a batch stand side by side.
            let mut swap: Vec<_> = (0..shape.len()).collect();
            swap.swap(0, shape.len() - 2);
            Ok(Product(self.clone()).apply(&right.permuted_axes(&swap)).permuted_axes(&swap))
        })
    }
}

/// Along the first axis of its operand.
struct Product<T: Scalar>(Csr<T>);

impl<T: Scalar> Operation for Product<T> {
    const NAME: &str = "matmul";
    type Inputs = Array<T>;
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![[&[self.0.shape[0]], &inputs[0][1..]].concat()])
    }

    fn run(&self, x: Array<T>) -> Result<Array<T>> {
        let (device, width) = (x.device(), x.shape()[1..].iter().product::<usize>());
        let Csr { shape, starts, columns, values, tile_rows } = &self.0;
        let mut y = Array::uninit(device, [shape[0], width])?;
        let mut run = |steps: usize, by_groups: bool| {
            let count = (shape[0] + values.len()).div_ceil(steps);
            let tiles = || TilesArgs { starts, tile_rows, entries: values.len(), steps };
            let mut carries = Array::uninit(device, [count, width])?;
            if by_groups {
                multiply_vector(tiles(), columns, values, &x, &mut y, &mut carries)
                    .launch(count * GROUP)?;
            } else {
                multiply(tiles(), columns, values, &x, &mut y, &mut carries)
                    .launch([count, width])?;
            }
            add_carries(tiles(), &carries, &mut y).launch([count, width])
        };
        match (is_cpu(device), width) {
            (true, _) => run(LONG, false),
            (false, 1) => match run(LONG, true) {
                refused if is_over_a_limit(&refused) => run(SHORT, false),
                launched => launched,
            },
            (false, _) => run(SHORT, false),
        }?;
        Ok(y)
    }
}

#[derive(KernelArgs)]
struct Tiles<'a> {
    starts: &'a [u32],
    tile_rows: &'a [u32],
    entries: usize,
    /// In each tile.
    steps: usize,
}

#[device_fn]
impl Tiles<'_> {
    /// The row and the entry at which a tile starts.
    fn corner(&self, tile: usize) -> (usize, usize) {
        let cut = (tile * (self.steps / SHORT)).min(self.tile_rows.len() - 1);
        let row = self.tile_rows[cut] as usize;
        (row, (cut * SHORT - row).min(self.entries))
    }
}

/// Each item walks one tile for one column of `x`.
#[kernel]
fn multiply<T: Scalar>(
    tiles: Tiles<'_>,
    columns: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
    carries: &mut [T],
) {
    let (tile, side, width) = (global_id(0), global_id(1), global_size(1));
    let ((first_row, mut entry), (end_row, end)) = (tiles.corner(tile), tiles.corner(tile + 1));
    let mut sum_up_to = |end: usize| {
        let mut sum = T::ZERO;
        for k in entry..end {
            sum += values[k] * x[columns[k] as usize * width + side];
        }
        entry = end;
        sum
    };
    for row in first_row..end_row {
        y[row * width + side] = sum_up_to(tiles.starts[row + 1] as usize);
    }
    carries[tile * width + side] = sum_up_to(end);
}

/// Each group takes one tile. Its items read neighbouring entries, and then each adds up a row.
#[kernel(group = GROUP)]
fn multiply_vector<T: Scalar>(
    tiles: Tiles<'_>,
    columns: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
    carries: &mut [T],
) {
    let (products, blocks) = (local::<[T; LONG]>(), local::<[T; LONG / BLOCK]>());
    let (tile, item) = (group_id(0), local_id(0));
    let ((first_row, first), (end_row, end)) = (tiles.corner(tile), tiles.corner(tile + 1));

    // All of an item's loads are in flight before it needs any.
    let end = end.min(columns.len()).min(values.len());
    let entries: [(u32, T); LONG / GROUP] = std::array::from_fn(|turn| {
        let k = first + item + turn * GROUP;
        if k < end { (columns[k], values[k]) } else { (u32::MAX, T::ZERO) }
    });
    let factors = entries.map(|(column, _)| x.get(column as usize).copied().unwrap_or(T::ZERO));
    #[unroll]
    for turn in 0..LONG / GROUP {
        products[item + turn * GROUP] = entries[turn].1 * factors[turn];
    }
    barrier();
    if item < LONG / BLOCK {
        let mut sum = T::ZERO;
        #[unroll]
        for k in 0..BLOCK {
            // Neighbours start in different banks.
            sum += products[item * BLOCK + (k + item / 2) % BLOCK];
        }
        blocks[item] = sum;
    }
    barrier();

    for row in (first_row + item..end_row + 1).step_by(GROUP) {
        let mut k = tiles.starts[row].saturating_sub(first as u32);
        let stop = if row < end_row { tiles.starts[row + 1] } else { end as u32 } - first as u32;
        let mut sum = T::ZERO;
        while k < stop {
            let is_block = k.is_multiple_of(BLOCK as u32) & (k + BLOCK as u32 <= stop);
            let at = k as usize % LONG;
            sum += if is_block { blocks[at / BLOCK] } else { products[at] };
            k += if is_block { BLOCK as u32 } else { 1 };
        }
        if row < end_row { y[row] = sum } else { carries[tile] = sum }
    }
}

/// The tile in which a row ends adds what the earlier tiles carried for it.
#[kernel]
fn add_carries<T: Scalar>(tiles: Tiles<'_>, carries: &View<T, 2>, y: &mut View<T, 2>) {
    let (tile, side) = (global_id(0), global_id(1));
    let row = tiles.corner(tile).0;
    if row < tiles.corner(tile + 1).0 {
        let mut sum = y[[row, side]];
        for earlier in (tiles.starts[row] as usize + row) / tiles.steps..tile {
            sum += carries[[earlier, side]];
        }
        y[[row, side]] = sum;
    }
}
