//! The pull of every body on every other. A body is a row of three coordinates and a mass.

use gridloom::Result;
use gridloom::prelude::*;
use rayon::prelude::*;

use super::{Algorithm, GROUP, Problem, input};
use crate::bench::inputs::Sizes;

/// The square of the distance within which gravity stops growing.
const SOFTENING: f32 = 0.01;

#[device_fn]
fn add_pull(sum: [f32; 3], at: [f32; 3], other: [f32; 4]) -> [f32; 3] {
    let to = [other[0] - at[0], other[1] - at[1], other[2] - at[2]];
    let square = to[0] * to[0] + to[1] * to[1] + to[2] * to[2] + SOFTENING;
    let strength = other[3] / (square * square.sqrt());
    [sum[0] + to[0] * strength, sum[1] + to[1] * strength, sum[2] + to[2] * strength]
}

#[kernel]
fn nbody(bodies: &View<f32, 2>, pulls: &mut View<f32, 2>) {
    let (i, count) = (global_id(0), bodies.dim(0));
    let (at, mut sum) = ([bodies[[i, 0]], bodies[[i, 1]], bodies[[i, 2]]], [0.0; 3]);
    for j in 0..count {
        sum = add_pull(sum, at, [bodies[[j, 0]], bodies[[j, 1]], bodies[[j, 2]], bodies[[j, 3]]]);
    }
    #[unroll]
    for axis in 0..3 {
        pulls[[i, axis]] = sum[axis] / count as f32;
    }
}

pub struct Nbody;

impl Algorithm for Nbody {
    type Output = f32;

    const NAME: &str = "nbody";
    const C: &str = "
__kernel void nbody(__global const float *restrict bodies, __global float *restrict pulls, int size) {
    int i = get_global_id(0);
    if (i >= size) return;
    float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
    float sum_x = 0.0f, sum_y = 0.0f, sum_z = 0.0f;
    for (int j = 0; j < size; j++) {
        float dx = bodies[4 * j] - x, dy = bodies[4 * j + 1] - y, dz = bodies[4 * j + 2] - z;
        float square = dx * dx + dy * dy + dz * dz + 0.01f;
        float strength = bodies[4 * j + 3] / (square * sqrt(square));
        sum_x += dx * strength;
        sum_y += dy * strength;
        sum_z += dz * strength;
    }
    pulls[3 * i] = sum_x / size;
    pulls[3 * i + 1] = sum_y / size;
    pulls[3 * i + 2] = sum_z / size;
}";

    fn problem(sizes: &Sizes) -> Problem {
        let size = sizes.points / 16;
        let grid = Grid::new(size).group(GROUP.min(size));
        Problem { size, inputs: vec![vec![size, 4]], output: vec![size, 3], grid }
    }

    fn launch(inputs: &[Array<f32>], output: &mut Array<f32>, grid: Grid) -> Result<()> {
        nbody(&inputs[0], output).launch(grid)
    }

    fn with_rayon(size: usize, inputs: &[Vec<f32>], output: &mut [f32]) {
        let (bodies, pulls) = (inputs[0].as_chunks().0, output.as_chunks_mut().0);
        pulls.par_iter_mut().zip(bodies).for_each(|(pull, &[x, y, z, _])| {
            let sum = bodies.iter().fold([0.0; 3], |sum, other| add_pull(sum, [x, y, z], *other));
            *pull = sum.map(|sum| sum / size as f32);
        });
    }

    fn reference(size: usize) -> impl Fn(usize) -> f64 {
        let body = |index: usize| [0, 1, 2, 3].map(|part| input(0).at(4 * index + part));
        move |position| {
            let (at, axis) = (body(position / 3), position % 3);
            let pull = |other: [f64; 4]| {
                let square: f64 = (0..3).map(|axis| (other[axis] - at[axis]).powi(2)).sum();
                (other[axis] - at[axis]) * other[3] / (square + f64::from(SOFTENING)).powf(1.5)
            };
            (0..size).map(body).map(pull).sum::<f64>() / size as f64
        }
    }
}
