//! The one kernel behind every warp.

use std::array::from_fn;

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;
use gridloom_signal::{Interpolation, Sampler};

use crate::axes::Pictures;
use crate::errors::{device_of, invalid, shape_error};
use crate::pixel::{Pixel, rounded};

/// Along an axis of this length, an `f32` holds a coordinate to 1/512 of a pixel.
const LONGEST_IN_F32: usize = 1 << 16;

/// Takes a point `p` to `matrix * p + offset`.
#[derive(Clone, Copy, Element)]
pub struct Mapping<F, const N: usize> {
    pub matrix: [[F; N]; N],
    pub offset: [F; N],
    /// One more row and offset, whose result divides the others.
    pub perspective: Option<([F; N], F)>,
}

#[device_fn]
impl<F: Float, const N: usize> Mapping<F, N> {
    pub fn apply(&self, point: [F; N]) -> [F; N] {
        let dot = |row: [F; N], offset: F| {
            row.iter().zip(point).fold(offset, |sum, (a, b)| a.mul_add(b, sum))
        };
        let mapped: [F; N] = from_fn(|axis| dot(self.matrix[axis], self.offset[axis]));
        match self.perspective {
            Some((row, offset)) => mapped.map(|it| it / dot(row, offset)),
            None => mapped,
        }
    }
}

impl<const N: usize> Mapping<f64, N> {
    pub fn cast<F: Float>(self) -> Mapping<F, N> {
        Mapping {
            matrix: self.matrix.map(|row| row.map(F::of)),
            offset: self.offset.map(F::of),
            perspective: self.perspective.map(|(row, offset)| (row.map(F::of), F::of(offset))),
        }
    }
}

pub struct Warp<T, const N: usize> {
    pub axes: [usize; N],
    pub mapping: Mapping<f64, N>,
    pub extents: [usize; N],
    pub sampler: Sampler<T>,
}

impl<T: Pixel, const N: usize> Operation for Warp<T, N> {
    const NAME: &str = "warp";
    type Inputs = Array<T>;
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        let pictures = Pictures::of(inputs[0], &self.axes)?;
        if N > 3 {
            return Err(shape_error(format!("a warp takes 1 to 3 axes, not {N}")));
        }
        let Mapping { matrix, offset, .. } = &self.mapping;
        if let Some(wrong) = matrix.iter().flatten().chain(offset).find(|it| !it.is_finite()) {
            return Err(invalid(format!("a warp cannot be made from {wrong}")));
        }
        let mut shape = inputs[0].to_vec();
        shape[pictures.first..][..N].copy_from_slice(&self.extents);
        if !shape.contains(&0) {
            self.sampler.check_extents(&pictures.extents)?;
            self.sampler.check_extents(&self.extents)?;
        }
        Ok(vec![shape])
    }

    fn run(&self, source: Array<T>) -> Result<Array<T>> {
        let own = self.axes.map(|axis| source.shape()[axis]);
        match own.iter().chain(&self.extents).any(|&len| len > LONGEST_IN_F32) {
            true => self.run_in::<f64>(&source),
            false => self.run_in::<T::Float>(&source),
        }
    }
}

impl<T: Pixel, const N: usize> Warp<T, N> {
    fn run_in<F: Float>(&self, source: &Array<T>) -> Result<Array<T>> {
        let Pictures { batch, extents, channels, .. } = Pictures::of(source.shape(), &self.axes)?;
        let as_volumes =
            |extents: &[usize]| [&[batch], &[1; 3][N..], extents, &[channels]].concat();
        let (source, shape) = (source.reshape(as_volumes(&extents)), as_volumes(&self.extents));
        let mut warped = Array::uninit(device_of(&source)?, &shape)?;
        let grid = [batch * shape[1], shape[2], shape[3]];
        let kernel = match self.sampler.interpolation() {
            Interpolation::Nearest => warp::<T, F, N, 0>,
            Interpolation::Linear => warp::<T, F, N, 1>,
            _ => warp::<T, F, N, 2>,
        };
        kernel(self.mapping.cast(), self.sampler, &source, &mut warped).launch(grid)?;
        Ok(warped)
    }
}

const INTERPOLATIONS: [Interpolation; 3] =
    [Interpolation::Nearest, Interpolation::Linear, Interpolation::Cubic];

/// Both views are `[batch, depth, height, width, channels]`, and the last `N` extents between are
/// sampled. A kernel for each of the `INTERPOLATIONS` needs fewer registers than one for all.
#[kernel]
fn warp<T: Pixel, F: Float, const N: usize, const I: usize>(
    mapping: Mapping<F, N>,
    sampler: Sampler<T>,
    source: &View<T, 5>,
    warped: &mut View<T, 5>,
) {
    let sampler = sampler.with_interpolation(const { INTERPOLATIONS[I] });
    let (slice, y, x, depth) = (global_id(0), global_id(1), global_id(2), warped.dim(1));
    let (picture, z) = if N == 3 { (slice / depth, slice % depth) } else { (slice, 0) };
    let from = mapping.apply(from_fn(|axis| F::of([z, y, x][axis + 3 - N] as u32)));
    for channel in 0..source.dim(4) {
        let value: F = sampler.sample(from_fn(|axis| source.dim(axis + 4 - N)), from, |index| {
            let [z, y, x] = from_fn(|axis| (axis + N).checked_sub(3).map_or(0, |own| index[own]));
            source[[picture, z, y, x, channel]]
        });
        warped[[picture, z, y, x, channel]] = rounded(value);
    }
}
