//! Multiplies square matrices through tiles of local memory.

use gridloom::Result;
use gridloom::prelude::*;
use rayon::prelude::*;

use super::{Algorithm, Problem, TILE, input};
use crate::bench::inputs::Sizes;

#[kernel(group = [TILE, TILE])]
fn tiled_matmul(a: &View<f32, 2>, b: &View<f32, 2>, product: &mut View<f32, 2>) {
    let (a_tile, b_tile) = (local::<[[f32; TILE]; TILE]>(), local::<[[f32; TILE]; TILE]>());
    let (row, column) = (global_id(0), global_id(1));
    let (r, c) = (local_id(0), local_id(1));
    let mut sum = 0.0;
    for start in (0..a.dim(1)).step_by(TILE) {
        a_tile[r][c] = a[[row, start + c]];
        b_tile[r][c] = b[[start + r, column]];
        barrier();
        for k in 0..TILE {
            sum += a_tile[r][k] * b_tile[k][c];
        }
        barrier();
    }
    product[[row, column]] = sum;
}

pub struct TiledMatmul;

impl Algorithm for TiledMatmul {
    type Output = f32;

    const NAME: &str = "tiled_matmul";
    const C: &str = "
__kernel void tiled_matmul(
    __global const float *restrict a, __global const float *restrict b,
    __global float *restrict product, int size
) {
    __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int row = get_global_id(1), column = get_global_id(0);
    int r = get_local_id(1), c = get_local_id(0);
    float sum = 0.0f;
    for (int start = 0; start < size; start += TILE) {
        a_tile[r][c] = a[row * size + start + c];
        b_tile[r][c] = b[(start + r) * size + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += a_tile[r][k] * b_tile[k][c];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    product[row * size + column] = sum;
}";

    fn problem(sizes: &Sizes) -> Problem {
        Problem::square((sizes.matrix / 2).next_multiple_of(TILE), 2)
    }

    fn launch(inputs: &[Array<f32>], output: &mut Array<f32>, grid: Grid) -> Result<()> {
        tiled_matmul(&inputs[0], &inputs[1], output).launch(grid)
    }

    fn with_rayon(size: usize, inputs: &[Vec<f32>], output: &mut [f32]) {
        output.par_chunks_mut(size).zip(inputs[0].par_chunks(size)).for_each(|(sums, a_row)| {
            sums.fill(0.0);
            for (a, b_row) in a_row.iter().zip(inputs[1].chunks(size)) {
                sums.iter_mut().zip(b_row).for_each(|(sum, b)| *sum += a * b);
            }
        });
    }

    fn reference(size: usize) -> impl Fn(usize) -> f64 {
        move |position| {
            let (row, column) = (position / size, position % size);
            (0..size).map(|k| input(0).at(row * size + k) * input(1).at(k * size + column)).sum()
        }
    }
}
