//! Algorithms that are each written three ways: as a `#[kernel]` with its checks on, by hand in C,
//! and in plain Rust with rayon.

mod by_hand;
mod group_sum;
mod histogram;
mod jobs;
mod mandelbrot;
mod nbody;
mod saxpy;
mod tiled_matmul;
mod transpose;

use gridloom::Result;
use gridloom::prelude::*;

use super::inputs::{Noise, Sizes};
use super::workload::Workload;

/// The items in every group.
const GROUP: usize = TILE * TILE;
/// The side of a square group.
const TILE: usize = 16;

pub fn workloads() -> Vec<Workload> {
    let rows = [
        jobs::rows::<saxpy::Saxpy>(),
        jobs::rows::<transpose::Transpose>(),
        jobs::rows::<group_sum::GroupSum>(),
        jobs::rows::<histogram::Histogram>(),
        jobs::rows::<mandelbrot::Mandelbrot>(),
        jobs::rows::<nbody::Nbody>(),
        jobs::rows::<tiled_matmul::TiledMatmul>(),
    ];
    rows.into_iter().flatten().collect()
}

/// The extents of an algorithm's work.
struct Problem {
    /// The one number that the others follow from.
    size: usize,
    /// The shape of each input.
    inputs: Vec<Vec<usize>>,
    output: Vec<usize>,
    grid: Grid,
}

impl Problem {
    /// One item for each element of a square output, with inputs of the same shape.
    fn square(size: usize, inputs: usize) -> Self {
        let grid = Grid::new([size, size]).group([TILE, TILE]);
        Self { size, inputs: vec![vec![size, size]; inputs], output: vec![size, size], grid }
    }
}

trait Algorithm: 'static {
    type Output: Real;

    /// Of the workload, and of the kernel in [`C`](Self::C).
    const NAME: &str;
    /// A kernel in OpenCL C that takes the inputs, the output, and the size as an `int`. On the
    /// problem's grid it stays inside them, and writes only the output.
    const C: &str;
    /// Whether a call adds to the output.
    const ACCUMULATES: bool = false;

    fn problem(sizes: &Sizes) -> Problem;

    fn launch(inputs: &[Array<f32>], output: &mut Array<Self::Output>, grid: Grid) -> Result<()>;

    fn with_rayon(size: usize, inputs: &[Vec<f32>], output: &mut [Self::Output]);

    /// What one call gives at each position of an output that was zero.
    fn reference(size: usize) -> impl Fn(usize) -> f64;
}

/// The values of an algorithm's first input, or its second.
fn input(which: usize) -> Noise {
    Noise::below_one(which as u64 + 1)
}
