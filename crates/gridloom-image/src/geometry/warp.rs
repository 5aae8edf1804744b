//! The one kernel behind every warp.

use std::array::from_fn;

use gridloom::extend::Operation;
use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};
use gridloom_signal::{Interpolation, Sampler};

use crate::axes::Pictures;
use crate::errors::{invalid, shape_error};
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
            for each in [inputs[0], &shape].map(|it| &it[pictures.first..]) {
                if each.iter().map(|&len| len as f64).product::<f64>() > u32::MAX.into() {
                    let message = format!(
                        "a picture of {each:?} has too many elements to warp: the most is 2³² - 1"
                    );
                    return Err(Error::new(ErrorKind::Limit, message));
                }
            }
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
        let [depth, height, width] =
            from_fn(|i| (i + N).checked_sub(3).map_or(1, |axis| self.extents[axis]));
        let layout = Layout {
            from: from_fn(|axis| extents[axis] as u32),
            to: [depth, height, width].map(|len| len as u32),
            channels: channels as u32,
            len: source.len() / batch,
        };
        let mut warped =
            Array::uninit(source.device(), [batch * depth * height * width * channels])?;
        let kernel = match self.sampler.interpolation() {
            Interpolation::Nearest => warp::<T, F, N, 0>,
            Interpolation::Linear => warp::<T, F, N, 1>,
            _ => warp::<T, F, N, 2>,
        };
        kernel(self.mapping.cast(), self.sampler, layout, source, &mut warped).launch([
            batch * depth,
            height.div_ceil(ROWS),
            width,
        ])?;
        Ok(warped)
    }
}

/// One picture's extents, in 32 bits because GPUs index much faster in those.
#[derive(Clone, Copy, Element)]
struct Layout<const N: usize> {
    from: [u32; N],
    /// A depth, a height and a width, of which only the last `N` may be above 1.
    to: [u32; 3],
    channels: u32,
    /// The elements in a picture of the source.
    len: usize,
}

/// An item takes this many rows, over which it spreads the cost of starting.
const ROWS: usize = 4;

const INTERPOLATIONS: [Interpolation; 3] =
    [Interpolation::Nearest, Interpolation::Linear, Interpolation::Cubic];

/// A kernel for each of the `INTERPOLATIONS` needs fewer registers than one for all.
#[kernel]
fn warp<T: Pixel, F: Float, const N: usize, const I: usize>(
    mapping: Mapping<F, N>,
    sampler: Sampler<T>,
    layout: Layout<N>,
    source: &[T],
    warped: &mut [T],
) {
    let sampler = sampler.with_interpolation(const { INTERPOLATIONS[I] });
    let Layout { from, to: [depth, height, width], channels, len } = layout;
    let (slice, x) = (global_id(0), global_id(2) as u32);
    let (picture, z) =
        if N == 3 { (slice / depth as usize, slice % depth as usize) } else { (slice, 0) };
    let slice_start = slice * (height * width * channels) as usize;
    for channel in 0..channels {
        for y in (0..ROWS).map(|row| (global_id(1) * ROWS + row) as u32).filter(|&y| y < height) {
            let at = mapping.apply(from_fn(|axis| F::of([z as u32, y, x][axis + 3 - N])));
            let value: F = sampler.sample(from.map(|it| it as usize), at, |index| {
                let pixel =
                    index.iter().zip(from).fold(0, |outer, (&i, len)| outer * len + i as u32);
                source[picture * len + (pixel * channels + channel) as usize]
            });
            warped[slice_start + ((y * width + x) * channels + channel) as usize] = rounded(value);
        }
    }
}
