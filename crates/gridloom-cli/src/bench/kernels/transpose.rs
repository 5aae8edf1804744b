//! Transposes a square matrix through tiles of local memory.

use gridloom::Result;
use gridloom::prelude::*;
use rayon::prelude::*;

use super::{Algorithm, Problem, TILE, input};
use crate::bench::inputs::Sizes;

#[kernel(group = [TILE, TILE])]
fn transpose(from: &View<f32, 2>, to: &mut View<f32, 2>) {
    let tile = local::<[[f32; TILE + 1]; TILE]>();
    let (row, column) = (local_id(0), local_id(1));
    tile[row][column] = from[[global_id(0), global_id(1)]];
    barrier();
    to[[group_id(1) * TILE + row, group_id(0) * TILE + column]] = tile[column][row];
}

pub struct Transpose;

impl Algorithm for Transpose {
    type Output = f32;

    const NAME: &str = "transpose";
    const C: &str = "
__kernel void transpose(__global const float *restrict from, __global float *restrict to, int size) {
    __local float tile[TILE][TILE + 1];
    int row = get_local_id(1), column = get_local_id(0);
    int top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;
    tile[row][column] = from[(top + row) * size + left + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    to[(left + row) * size + top + column] = tile[column][row];
}";

    fn problem(&Sizes { side: size, .. }: &Sizes) -> Problem {
        Problem::square(size, 1)
    }

    fn launch(inputs: &[Array<f32>], output: &mut Array<f32>, grid: Grid) -> Result<()> {
        transpose(&inputs[0], output).launch(grid)
    }

    fn with_rayon(size: usize, inputs: &[Vec<f32>], output: &mut [f32]) {
        output.par_chunks_mut(TILE * size).enumerate().for_each(|(band, to)| {
            for (column, from) in inputs[0].chunks(size).enumerate() {
                for (row, value) in from[band * TILE..][..TILE].iter().enumerate() {
                    to[row * size + column] = *value;
                }
            }
        });
    }

    fn reference(size: usize) -> impl Fn(usize) -> f64 {
        move |position| input(0).at(position % size * size + position / size)
    }
}
