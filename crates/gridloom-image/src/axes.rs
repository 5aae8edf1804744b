//! Which axes of an array are a picture's own.

use gridloom::Result;
use gridloom::prelude::*;

use crate::errors::shape_error;

/// A shape as a batch of pictures with channels.
#[derive(Clone)]
pub struct Pictures {
    /// The first of the picture's axes.
    pub first: usize,
    pub batch: usize,
    pub extents: Vec<usize>,
    pub channels: usize,
}

impl Pictures {
    /// The axes before `axes` are the batch, and those after them the channels.
    pub fn of(shape: &[usize], axes: &[usize]) -> Result<Self> {
        let first = axes.first().copied().unwrap_or(usize::MAX);
        let end = first.saturating_add(axes.len());
        if end > shape.len() || !axes.iter().copied().eq(first..end) {
            return Err(shape_error(format!(
                "{axes:?} are not consecutive axes of shape {shape:?}"
            )));
        }
        let (batch, channels) = (shape[..first].iter().product(), shape[end..].iter().product());
        Ok(Self { first, batch, extents: shape[first..end].to_vec(), channels })
    }

    /// The same elements as `[channels, batch, ..extents]`.
    pub fn as_planes<T: Element>(&self, pictures: &Expr<T>) -> Expr<T> {
        let shape = [&[self.batch], &self.extents[..], &[self.channels]].concat();
        pictures.reshape(&shape).move_axis(shape.len() - 1, 0)
    }

    pub fn pixels(&self) -> usize {
        self.extents.iter().product()
    }
}

/// The last `count` axes, for an operation whose leading axes are a batch.
pub fn last_axes(shape: &[usize], count: usize) -> Result<std::ops::Range<usize>> {
    match shape.len().checked_sub(count) {
        Some(first) if count > 0 => Ok(first..shape.len()),
        _ => Err(shape_error(format!(
            "shape {shape:?} is not a batch of pictures with {count} axes"
        ))),
    }
}

/// A value for each axis: `own` for the last two, and `other` for the batch.
pub fn on_last_two<V: Copy>(shape: &[usize], own: V, other: V) -> Vec<V> {
    (0..shape.len()).map(|axis| if axis + 2 < shape.len() { other } else { own }).collect()
}

/// How far apart neighbours along each axis lie, in row-major order.
pub fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}

pub fn position(index: &[usize], strides: &[usize]) -> usize {
    index.iter().zip(strides).map(|(i, stride)| i * stride).sum()
}

/// Each index of `shape`, in row-major order.
pub fn each_index(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    let strides = strides(shape);
    let index =
        move |place| strides.iter().zip(shape).map(|(stride, len)| place / stride % len).collect();
    (0..shape.iter().product()).map(index)
}

/// Evaluates `$body` with the constant `$C` as a number of channels, so that a kernel can keep a
/// colour in registers.
macro_rules! with_channel_count {
    ($count:expr, $C:ident => $body:expr) => {
        with_channel_count!($count, $C => $body; 1 2 3 4)
    };
    ($count:expr, $C:ident => $body:expr; $($each:literal)*) => {
        // An empty picture launches nothing.
        match $count.max(1) {
            $($each => {
                const $C: usize = $each;
                $body
            })*
            count => return Err($crate::errors::shape_error(format!("a colour has up to 4 channels, not {count}"))),
        }
    };
}

pub(crate) use with_channel_count;

/// Checks that a window of `sizes` has an element, and fits in the last axes of `shape`.
pub fn check_fits(sizes: &[usize], shape: &[usize], name: &str) -> Result<()> {
    if sizes.iter().rev().zip(shape.iter().rev()).all(|(size, &len)| (1..=len).contains(size)) {
        return Ok(());
    }
    Err(shape_error(format!("a {name} of {sizes:?} does not fit in shape {shape:?}")))
}

/// Flips every axis, which turns the weights of a correlation into those of a convolution.
pub fn reversed<T: Element>(weights: &Expr<T>) -> Result<Expr<T>> {
    Ok((0..weights.shape()?.len()).fold(weights.clone(), |it, axis| it.flip(axis)))
}
