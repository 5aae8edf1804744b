//! The portable matrix product.
//!
//! A group of `SIDE` by `SIDE` items computes a square tile of the result, and each item keeps
//! `BLOCK` by `BLOCK` of its sums in registers. The group walks the shared axis `SIDE` steps at a
//! time, through a panel of each operand in local memory, and fetches the next panels while it
//! multiplies these. A *line* is a row of the left operand or a column of the right.

use gridloom_backends::Matmul;

use crate::lang::{Element, Number, barrier, device_fn, group_id, kernel, local, local_id};
use crate::{Array, DeviceKind, ErrorKind, Grid, Result};

/// An item's lines come in runs of this many neighbours, which a GPU reads as one vector.
const RUN: usize = 4;

/// Uses the largest tiles that the product fills and the device has room for. `T` is not a
/// half type.
pub(super) fn multiply<T: Number>(
    products: &Matmul,
    left: &Array<T>,
    right: &Array<T>,
    output: &mut Array<T>,
) -> Result<()> {
    let Matmul { batch, rows, columns, .. } = *products;
    let device = left.device();
    let large_tiles = batch * rows.div_ceil(128) * columns.div_ceil(128);
    let suits_large = device.info().kind() == DeviceKind::Gpu
        && size_of::<T>() <= 8
        && rows.min(columns) > 64
        && 2 * large_tiles > device.backend_info().compute_units;

    // Each row of a panel has `RUN` spare elements, so that its columns span the memory's banks.
    let tilings = [
        launch::<T, 16, 8, 132>,
        launch::<T, 8, 4, 36>,
        launch::<T, 3, 4, 12>,
        launch::<T, 1, 4, 4>,
    ];
    let mut outcome = Ok(());
    for tiling in &tilings[usize::from(!suits_large)..] {
        outcome = tiling(products, left, right, output);
        if !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit) {
            break;
        }
    }
    outcome
}

fn launch<T: Number, const SIDE: usize, const BLOCK: usize, const PITCH: usize>(
    &Matmul { batch, rows, depth, columns, left: a, right: b }: &Matmul,
    left: &Array<T>,
    right: &Array<T>,
    output: &mut Array<T>,
) -> Result<()> {
    let a = Lines { count: rows, batch: a.batch, line: a.row, step: a.column };
    let b = Lines { count: columns, batch: b.batch, line: b.column, step: b.row };
    let items = |lines: usize| lines.div_ceil(SIDE * BLOCK) * SIDE;
    let grid = Grid::new([batch, items(rows), items(columns)]).item_work(depth * BLOCK * BLOCK);
    matmul::<T, SIDE, BLOCK, PITCH>(left, right, output, a, b, depth).launch(grid)
}

/// The number of an operand's lines, and the strides of its matrices, lines and steps.
#[derive(Clone, Copy, Element)]
struct Lines {
    count: usize,
    batch: usize,
    line: usize,
    step: usize,
}

/// One item's share in copying an operand's panels: one step of every `SIDE`th line.
#[derive(Clone, Copy, Element)]
struct Share {
    step: u32,
    line: u32,
    /// Where its first element lies in the first panel.
    start: usize,
}

#[device_fn]
fn share<const SIDE: usize, const BLOCK: usize>(lines: Lines, tile: usize) -> Share {
    // Neighbouring items take neighbouring elements, whichever way the matrix lies.
    let (y, x) = (local_id(1) as u32, local_id(2) as u32);
    let step = if lines.step == 1 { x } else { y };
    let line = if lines.step == 1 { y } else { x };
    let first = tile * SIDE * BLOCK + line as usize;
    let start = group_id(0) * lines.batch + first * lines.line + step as usize * lines.step;
    Share { step, line, start }
}

/// An item's share of the panel that begins `done` steps in. It is zero past the last step. Past
/// the last line it is anything, since no result that is kept depends on it.
#[device_fn]
fn fetch<T: Number, const SIDE: usize, const BLOCK: usize>(
    matrices: &[T],
    lines: Lines,
    share: Share,
    done: usize,
    depth: usize,
) -> [T; BLOCK] {
    let mut values = [T::ZERO; BLOCK];
    let (first, has_step) = (share.start + done * lines.step, done + (share.step as usize) < depth);
    #[unroll]
    for i in 0..BLOCK {
        let index = first + i * SIDE * lines.line;
        if has_step && index < matrices.len() {
            values[i] = matrices[index];
        }
    }
    values
}

/// Which of a tile's lines is the `i`th of the items at `position` in their group.
#[device_fn]
fn line_of<const SIDE: usize>(position: usize, i: usize) -> usize {
    (i / RUN * SIDE + position) * RUN + i % RUN
}

#[kernel(group = [1, SIDE, SIDE])]
fn matmul<T: Number, const SIDE: usize, const BLOCK: usize, const PITCH: usize>(
    left: &[T],
    right: &[T],
    output: &mut [T],
    rows: Lines,
    columns: Lines,
    depth: usize,
) {
    let left_panel = local::<[[T; PITCH]; SIDE]>();
    let right_panel = local::<[[T; PITCH]; SIDE]>();
    let (y, x) = (local_id(1), local_id(2));
    let left_share = share::<SIDE, BLOCK>(rows, group_id(1));
    let right_share = share::<SIDE, BLOCK>(columns, group_id(2));

    let mut sums = [[T::ZERO; BLOCK]; BLOCK];
    let mut next_left = fetch::<T, SIDE, BLOCK>(left, rows, left_share, 0, depth);
    let mut next_right = fetch::<T, SIDE, BLOCK>(right, columns, right_share, 0, depth);
    for panel in 0..depth.div_ceil(SIDE) {
        #[unroll]
        for i in 0..BLOCK {
            left_panel[left_share.step as usize][left_share.line as usize + i * SIDE] =
                next_left[i];
            right_panel[right_share.step as usize][right_share.line as usize + i * SIDE] =
                next_right[i];
        }
        barrier();
        let done = (panel + 1) * SIDE;
        next_left = fetch::<T, SIDE, BLOCK>(left, rows, left_share, done, depth);
        next_right = fetch::<T, SIDE, BLOCK>(right, columns, right_share, done, depth);
        #[unroll]
        for step in 0..SIDE {
            let mut across = [T::ZERO; BLOCK];
            #[unroll]
            for j in 0..BLOCK {
                across[j] = right_panel[step][line_of::<SIDE>(x, j)];
            }
            #[unroll]
            for i in 0..BLOCK {
                let down = left_panel[step][line_of::<SIDE>(y, i)];
                #[unroll]
                for j in 0..BLOCK {
                    sums[i][j] = sums[i][j].add_product(down, across[j]);
                }
            }
        }
        barrier();
    }

    #[unroll]
    for i in 0..BLOCK {
        let row = group_id(1) * SIDE * BLOCK + line_of::<SIDE>(y, i);
        #[unroll]
        for j in 0..BLOCK {
            let column = group_id(2) * SIDE * BLOCK + line_of::<SIDE>(x, j);
            let index = (group_id(0) * rows.count + row) * columns.count + column;
            // The last test always holds, and spares the kernel the code that reports a fault.
            if row < rows.count && column < columns.count && index < output.len() {
                output[index] = sums[i][j];
            }
        }
    }
}
