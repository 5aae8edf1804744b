//! The one kernel behind every warp.

use std::array::from_fn;

use gridloom::Result;
use gridloom::extend::Operation;
use gridloom::prelude::*;
use gridloom_signal::Sampler;

use crate::axes::Pictures;
use crate::errors::{invalid, shape_error};
use crate::pixel::{Pixel, rounded};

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
        self.sampler.check_extents(&pictures.extents)?;
        if N > 3 {
            return Err(shape_error(format!("a warp takes 1 to 3 axes, not {N}")));
        }
        let Mapping { matrix, offset, .. } = &self.mapping;
        if let Some(wrong) = matrix.iter().flatten().chain(offset).find(|it| !it.is_finite()) {
            return Err(invalid(format!("a warp cannot be made from {wrong}")));
        }
        let mut shape = inputs[0].to_vec();
        shape[pictures.first..][..N].copy_from_slice(&self.extents);
        Ok(vec![shape])
    }

    fn run(&self, source: Array<T>) -> Result<Array<T>> {
        let Pictures { batch, extents, channels, .. } = Pictures::of(source.shape(), &self.axes)?;
        let [depth, height, width] =
            from_fn(|i| (i + N).checked_sub(3).map_or(1, |axis| self.extents[axis]));
        let mut warped = Array::uninit(source.device(), [batch * depth, height, width * channels])?;
        let layout = Layout { extents: from_fn(|axis| extents[axis]), depth, channels };
        warp(self.mapping.cast::<T::Float>(), self.sampler, layout, &source, &mut warped)
            .launch([batch * depth, height, width])?;
        Ok(warped)
    }
}

#[derive(Clone, Copy, Element)]
struct Layout<const N: usize> {
    /// Those of the source.
    extents: [usize; N],
    /// The slices of each warped picture: 1, unless it has three axes.
    depth: usize,
    channels: usize,
}

#[kernel]
fn warp<T: Pixel, F: Float, const N: usize>(
    mapping: Mapping<F, N>,
    sampler: Sampler<T>,
    layout: Layout<N>,
    source: &[T],
    warped: &mut View<T, 3>,
) {
    let Layout { extents, depth, channels } = layout;
    let (slice, y, x) = (global_id(0), global_id(1), global_id(2));
    let (picture, z) = if N == 3 { (slice / depth, slice % depth) } else { (slice, 0) };
    let from = mapping.apply(from_fn(|axis| F::of([z, y, x][axis + 3 - N])));
    for channel in 0..channels {
        let value: F = sampler.sample(extents, from, |index| {
            let pixel = index.iter().zip(extents).fold(picture, |outer, (i, len)| outer * len + i);
            source[pixel * channels + channel]
        });
        warped[[slice, y, x * channels + channel]] = rounded(value);
    }
}
