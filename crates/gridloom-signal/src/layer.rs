//! The convolution layers of neural networks, as matrix products.

use gridloom::extend::build;
use gridloom::prelude::*;
use gridloom::{Operand, Result, Slice};

use crate::errors::shape_error;
use crate::short_time::overlap_add;

/// The stride, padding and dilation of a convolution layer over `N` axes, as in PyTorch's `Conv2d`.
///
/// | Operand | Shape |
/// |---|---|
/// | Input | `[batch, input channels, ..extents]` |
/// | Weights | `[output channels, input channels, ..taps]` |
/// | Output | `[batch, output channels, ..fewer extents]` |
///
/// As in other networks' libraries, the weights are not reversed. Each method stores its input's
/// patches, which take as much memory as the input for each tap.
///
/// ```
/// use gridloom::prelude::*;
/// use gridloom_signal::ConvLayer;
///
/// let device = Device::cpu();
/// let layer = ConvLayer::new().stride([2, 2]).padding([1, 1]);
/// let (input, weights) = (Expr::<f32>::ones(&device, [8, 3, 32, 32]), Expr::ones(&device, [16, 3, 3, 3]));
/// let output = layer.forward(&input, &weights);
/// assert_eq!((output.shape()?, output.max().item()?), (&[8, 16, 16, 16][..], 27.0));
/// assert_eq!(layer.weight_gradient(&input, &output, [3, 3]).shape()?, weights.shape()?);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ConvLayer<const N: usize> {
    stride: [usize; N],
    padding: [usize; N],
    dilation: [usize; N],
}

impl<const N: usize> Default for ConvLayer<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize> ConvLayer<N> {
    /// A stride and a dilation of 1, and no padding.
    pub fn new() -> Self {
        Self { stride: [1; N], padding: [0; N], dilation: [1; N] }
    }

    /// How far the weights move from one output to the next.
    pub fn stride(self, stride: [usize; N]) -> Self {
        Self { stride, ..self }
    }

    /// How many zeros lie beyond each end of each axis.
    pub fn padding(self, padding: [usize; N]) -> Self {
        Self { padding, ..self }
    }

    /// How far apart neighbouring taps read the input.
    pub fn dilation(self, dilation: [usize; N]) -> Self {
        Self { dilation, ..self }
    }

    /// The layer's output. Add a bias or an activation to it as to any expression.
    #[track_caller]
    pub fn forward<T: ComplexPart>(
        &self,
        input: impl Operand<T>,
        weights: impl Operand<T>,
    ) -> Expr<T> {
        let (input, weights) = (input.into_expr(), weights.into_expr());
        build(|| {
            let (batch, channels, extents) = split::<N>(input.shape()?, "input")?;
            let (filters, _, taps) = split(weights.shape()?, "weights")?;
            expect_shape(&weights, &[&[filters, channels], &taps], "weights")?;
            let outputs = self.output_extents(extents, taps)?;
            let patches = self.patches(&input, taps, outputs)?;
            let products = weights.reshape([filters, patches.len_of(1)?]).matmul(patches);
            Ok(products.reshape([&[batch, filters], &outputs[..]].concat()))
        })
    }

    /// The gradient of a loss with respect to weights of some `taps`, given that of the output.
    #[track_caller]
    pub fn weight_gradient<T: ComplexPart>(
        &self,
        input: impl Operand<T>,
        output_gradient: impl Operand<T>,
        taps: [usize; N],
    ) -> Expr<T> {
        let (input, gradient) = (input.into_expr(), output_gradient.into_expr());
        build(|| {
            let (batch, channels, extents) = split::<N>(input.shape()?, "input")?;
            let (filters, outputs) = (gradient.len_of(1)?, self.output_extents(extents, taps)?);
            expect_shape(&gradient, &[&[batch, filters], &outputs], "output's gradient")?;
            let patches = self.patches(&input, taps, outputs)?.move_axis(1, 0);
            let (rows, places) = (patches.len_of(0)?, batch * patches.len_of(2)?);
            let by_filter = gradient.move_axis(1, 0).reshape([filters, places]);
            let products = by_filter.matmul(patches.reshape([rows, places]).t());
            Ok(products.reshape([&[filters, channels], &taps[..]].concat()))
        })
    }

    /// The gradient of a loss with respect to an input of some `extents`, given that of the output.
    /// This is also the transposed convolution.
    #[track_caller]
    pub fn input_gradient<T: ComplexPart>(
        &self,
        weights: impl Operand<T>,
        output_gradient: impl Operand<T>,
        extents: [usize; N],
    ) -> Expr<T> {
        let (weights, gradient) = (weights.into_expr(), output_gradient.into_expr());
        build(|| {
            let (filters, channels, taps) = split(weights.shape()?, "weights")?;
            let (batch, outputs) = (gradient.len_of(0)?, self.output_extents(extents, taps)?);
            expect_shape(&gradient, &[&[batch, filters], &outputs], "output's gradient")?;
            let rows = weights.reshape([filters, channels * taps.iter().product::<usize>()]).t();
            let patches = rows.matmul(gradient.reshape([batch, filters, outputs.iter().product()]));

            let mut spread = patches.reshape([&[batch, channels], &taps[..], &outputs].concat());
            for (axis, (len, padding)) in extents.into_iter().zip(self.padding).enumerate() {
                // The taps of the axes that are still to do lie before all the outputs.
                let (last, place) = (2 * N + 1 - axis, N + 1);
                let frames = dilated(&spread.move_axis(2, last), last, self.dilation[axis])?;
                spread = overlap_add(&frames, place, self.stride[axis])?
                    .pad_axis(place, (0, padding + len), Padding::Constant(T::ZERO))
                    .slice_axis(place, padding..padding + len);
            }
            Ok(spread)
        })
    }

    /// From the first of `taps` to the last, in elements of the input.
    fn span(&self, axis: usize, taps: usize) -> Option<usize> {
        taps.checked_sub(1)?.checked_mul(self.dilation[axis])?.checked_add(1)
    }

    fn output_extents(&self, extents: [usize; N], taps: [usize; N]) -> Result<[usize; N]> {
        let along = |axis: usize| {
            let padded = self.padding[axis].checked_mul(2)?.checked_add(extents[axis])?;
            let moves =
                padded.checked_sub(self.span(axis, taps[axis])?)?.checked_div(self.stride[axis])?;
            (self.dilation[axis] > 0).then_some(moves + 1)
        };
        let outputs: Vec<usize> = (0..N).map_while(along).collect();
        let refusal = |_| {
            shape_error(format!("{self:?} cannot fit {taps:?} taps in an input of {extents:?}"))
        };
        outputs.try_into().map_err(refusal)
    }

    /// What each output reads, as `[batch, channels * taps, outputs]`.
    fn patches<T: ComplexPart>(
        &self,
        input: &Expr<T>,
        taps: [usize; N],
        outputs: [usize; N],
    ) -> Result<Expr<T>> {
        let widths: Vec<_> = [0, 0].iter().chain(&self.padding).map(|&it| (it, it)).collect();
        let mut patches = input.pad(widths, Padding::Constant(T::ZERO));
        for (axis, taps) in taps.into_iter().enumerate() {
            let (span, last) = (self.span(axis, taps).unwrap_or(0), N + 2 + axis);
            let every_tap = Slice::from(..).step_by(self.dilation[axis].min(span) as isize);
            let windows = patches.windows(2 + 2 * axis, span, self.stride[axis]);
            patches = windows.slice_axis(last, every_tap).move_axis(last, 2 + axis);
        }
        let (batch, rows) = (patches.len_of(0)?, patches.shape()?[1..N + 2].iter().product());
        Ok(patches.reshape([batch, rows, outputs.iter().product()]))
    }
}

/// Puts `dilation - 1` zeros between neighbours along the `last` axis.
fn dilated<T: Number>(x: &Expr<T>, last: usize, dilation: usize) -> Result<Expr<T>> {
    let (mut shape, zeros) = (x.shape()?.to_vec(), Padding::Constant(T::ZERO));
    shape[last] = shape[last].saturating_mul(dilation);
    let spaced = x.insert_axis(last + 1).pad_axis(last + 1, (0, dilation - 1), zeros);
    Ok(spaced.reshape(&shape).slice_axis(last, ..shape[last] - (dilation - 1)))
}

/// The two leading extents of an operand, and the `N` others.
fn split<const N: usize>(shape: &[usize], name: &str) -> Result<(usize, usize, [usize; N])> {
    match shape.split_last_chunk() {
        Some((&[first, second], &extents)) => Ok((first, second, extents)),
        _ => Err(shape_error(format!(
            "the layer's {name} needs {} axes, not shape {shape:?}",
            N + 2
        ))),
    }
}

fn expect_shape<T: Element>(operand: &Expr<T>, parts: &[&[usize]], name: &str) -> Result<()> {
    let (shape, expected) = (operand.shape()?, parts.concat());
    if shape != expected {
        return Err(shape_error(format!(
            "the layer's {name} needs shape {expected:?}, not {shape:?}"
        )));
    }
    Ok(())
}
