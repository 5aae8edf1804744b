//! Counts the steps in which each point of a picture of the Mandelbrot set escapes.

use gridloom::Result;
use gridloom::prelude::*;
use rayon::prelude::*;

use super::{Algorithm, Problem};
use crate::bench::inputs::Sizes;

const MOST_STEPS: u32 = 256;

#[device_fn]
fn steps_to_escape(row: u32, column: u32, size: u32) -> u32 {
    let pixel = 2.5 / size as f32;
    let (cx, cy) = (column as f32 * pixel - 2.0, row as f32 * pixel - 1.25);
    let (mut x, mut y, mut steps) = (0.0f32, 0.0f32, 0);
    while steps < MOST_STEPS && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
        steps += 1;
    }
    steps
}

#[kernel]
fn mandelbrot(picture: &mut View<u32, 2>) {
    let (row, column) = (global_id(0), global_id(1));
    picture[[row, column]] = steps_to_escape(row as u32, column as u32, picture.dim(0) as u32);
}

pub struct Mandelbrot;

impl Algorithm for Mandelbrot {
    type Output = u32;

    const NAME: &str = "mandelbrot";
    const C: &str = "
__kernel void mandelbrot(__global unsigned *picture, int size) {
    int row = get_global_id(1), column = get_global_id(0);
    float pixel = 2.5f / size, cx = column * pixel - 2.0f, cy = row * pixel - 1.25f;
    float x = 0.0f, y = 0.0f;
    unsigned steps = 0;
    while (steps < 256 && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        steps++;
    }
    picture[row * size + column] = steps;
}";

    fn problem(sizes: &Sizes) -> Problem {
        Problem::square(sizes.side / 4, 0)
    }

    fn launch(_: &[Array<f32>], output: &mut Array<u32>, grid: Grid) -> Result<()> {
        mandelbrot(output).launch(grid)
    }

    fn with_rayon(size: usize, _: &[Vec<f32>], output: &mut [u32]) {
        output.par_chunks_mut(size).enumerate().for_each(|(row, pixels)| {
            for (column, pixel) in (0..).zip(pixels) {
                *pixel = steps_to_escape(row as u32, column, size as u32);
            }
        });
    }

    /// In `f32`, since near the set any other rounding gives another count.
    fn reference(size: usize) -> impl Fn(usize) -> f64 {
        move |at| steps_to_escape((at / size) as u32, (at % size) as u32, size as u32).into()
    }
}
