//! Rodinia's Needleman-Wunsch: scores the alignments of two sequences. A score needs those above it
//! and to its left, so each launch fills one diagonal of tiles, and each tile goes by diagonals too.

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::Twins;

const TILE: usize = 16;
const GAP_PENALTY: i32 = 2;

#[device_fn]
fn best_score(diagonal: i32, up: i32, left: i32, a: u8, b: u8) -> i32 {
    (diagonal + if a == b { 2 } else { -1 }).max(up.max(left) - GAP_PENALTY)
}

/// Fills the tiles whose row and column add up to `diagonal`, from `first_row` down.
#[kernel(group = TILE)]
fn wavefront(scores: &mut View<i32, 2>, a: &[u8], b: &[u8], diagonal: usize, first_row: usize) {
    let tile = local::<[[i32; TILE + 1]; TILE + 1]>();
    let (x, top) = (local_id(0), (first_row + group_id(0)) * TILE);
    let left = diagonal * TILE - top;
    if x == 0 {
        tile[0][0] = scores[[top, left]];
    }
    tile[0][x + 1] = scores[[top, left + x + 1]];
    tile[x + 1][0] = scores[[top + x + 1, left]];
    barrier();
    for step in 0..2 * TILE - 1 {
        if x <= step && step - x < TILE {
            let y = step - x;
            tile[y + 1][x + 1] =
                best_score(tile[y][x], tile[y][x + 1], tile[y + 1][x], a[top + y], b[left + x]);
        }
        barrier();
    }
    for y in 0..TILE {
        scores[[top + y + 1, left + x + 1]] = tile[y + 1][x + 1];
    }
}

fn with_kernels(scores: &mut Array<i32>, a: &Array<u8>, b: &Array<u8>) -> Result<()> {
    let last = a.len() / TILE - 1;
    (0..=2 * last).try_for_each(|diagonal| {
        let (first_row, last_row) = (diagonal.saturating_sub(last), diagonal.min(last));
        wavefront(scores, a, b, diagonal, first_row).launch((last_row - first_row + 1) * TILE)
    })
}

fn plain(scores: &mut [i32], a: &[u8], b: &[u8]) {
    let side = a.len() + 1;
    for row in 1..side {
        for column in 1..side {
            scores[row * side + column] = best_score(
                scores[(row - 1) * side + column - 1],
                scores[(row - 1) * side + column],
                scores[row * side + column - 1],
                a[row - 1],
                b[column - 1],
            );
        }
    }
}

pub fn twins(device: &Device, scale: Scale) -> Result<Twins<i32>> {
    let (len, mut rng) = (scale.choose(48, 1024, 8192), fastrand::Rng::with_seed(4));
    let [a, b] = [(); 2].map(|()| (0..len).map(|_| rng.u8(..4)).collect::<Vec<_>>());
    let side = len + 1;
    let mut borders = vec![0; side * side];
    for gaps in 0..side {
        let score = -GAP_PENALTY * gaps as i32;
        (borders[gaps], borders[gaps * side]) = (score, score);
    }
    let inputs = (Array::from_slice(device, &a)?, Array::from_slice(device, &b)?);
    Ok(Twins::new(
        2 * len,
        Array::from_shape(device, [side, side], &borders)?,
        move |scores| with_kernels(scores, &inputs.0, &inputs.1),
        move |scores| plain(scores, &a, &b),
    ))
}
