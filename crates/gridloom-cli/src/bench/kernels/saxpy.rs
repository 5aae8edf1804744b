//! Adds a multiple of one vector to another.

use gridloom::Result;
use gridloom::prelude::*;
use rayon::prelude::*;

use super::{Algorithm, GROUP, Problem, input};
use crate::bench::inputs::Sizes;

const FACTOR: f32 = 3.0;

#[kernel]
fn saxpy(x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] += FACTOR * x[i];
}

pub struct Saxpy;

impl Algorithm for Saxpy {
    type Output = f32;

    const NAME: &str = "saxpy";
    const ACCUMULATES: bool = true;
    const C: &str = "
__kernel void saxpy(__global const float *restrict x, __global float *restrict y, int size) {
    int i = get_global_id(0);
    if (i < size) y[i] += 3.0f * x[i];
}";

    fn problem(&Sizes { vector: size, .. }: &Sizes) -> Problem {
        let grid = Grid::new(size).group(GROUP);
        Problem { size, inputs: vec![vec![size]], output: vec![size], grid }
    }

    fn launch(inputs: &[Array<f32>], output: &mut Array<f32>, grid: Grid) -> Result<()> {
        saxpy(&inputs[0], output).launch(grid)
    }

    fn with_rayon(_: usize, inputs: &[Vec<f32>], output: &mut [f32]) {
        output.par_iter_mut().zip(&inputs[0]).for_each(|(y, x)| *y += FACTOR * x);
    }

    fn reference(_: usize) -> impl Fn(usize) -> f64 {
        |position| f64::from(FACTOR) * input(0).at(position)
    }
}
