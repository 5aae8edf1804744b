//! Borders around an array.

use super::construct::filled;
use super::index_maps::counting_to;
use crate::Result;
use crate::array::expr::Expr;
use crate::device::Shape;
use crate::lang::{Element, Integer, device_fn};
use crate::node::Coverage;
use crate::node::shape::{checked_len, shape_error};

/// What [`Expr::pad`] puts in the border. Each example pads `1 2 3` by two on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding<T> {
    /// One value: `0 0 1 2 3 0 0`.
    Constant(T),
    /// The nearest element: `1 1 1 2 3 3 3`.
    Edge,
    /// The array again: `2 3 1 2 3 1 2`.
    Wrap,
    /// Its mirror image, without repeating the edge: `3 2 1 2 3 2 1`.
    Reflect,
}

/// An axis that grows from `extent` to `total` elements.
#[derive(Clone, Copy)]
struct Border {
    axis: usize,
    rank: usize,
    before: usize,
    extent: usize,
    total: usize,
}

impl<T: Element> Expr<T> {
    /// Adds a border. `widths` has a `(before, after)` for each axis, which may exceed its extent.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let a = Array::from_slice(&Device::cpu(), &[1, 2, 3])?;
    /// assert_eq!(a.pad([(2, 1)], Padding::Reflect).to_vec()?, [3, 2, 1, 2, 3, 2]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn pad(&self, widths: impl AsRef<[(usize, usize)]>, padding: Padding<T>) -> Self {
        self.then(|node| {
            let (shape, borders) = borders(&node.shape, widths.as_ref())?;
            let unfillable = borders.iter().find(|border| border.extent == 0);
            match (padding, unfillable) {
                _ if borders.is_empty() => Ok(node.clone()),
                (Padding::Constant(value), Some(_)) => filled(node.device.as_ref(), &shape, value),
                (_, Some(Border { axis, .. })) => Err(shape_error(format!(
                    "axis {axis} of shape {:?} is empty, so only a constant can pad it",
                    node.shape
                ))),
                (Padding::Wrap, None) => borders.iter().fold(self.clone(), wrapped).node,
                _ => {
                    let most = borders.iter().fold(node.len, |most, it| most.max(2 * it.total));
                    counting_to!(most, P => self.bordered::<P>(&borders, padding).node)
                }
            }
        })
    }

    fn bordered<P: Integer>(&self, borders: &[Border], padding: Padding<T>) -> Self {
        let source = |border: &Border| match padding {
            Padding::Reflect if border.extent > 1 => (border.axis, border.reflected::<P>()),
            _ => (border.axis, border.coordinates().nearest_in(border.before, border.extent)),
        };
        let extended =
            self.gathered(&borders.iter().map(source).collect::<Vec<_>>(), Coverage::All);
        let Padding::Constant(value) = padding else { return extended };
        borders.iter().fold(extended, |padded, border| {
            // A coordinate before the array wraps around, and so is too large as well.
            let within = border.coordinates::<P>() - P::of(border.before);
            within.lt(P::of(border.extent)).choose(padded, value, Coverage::All)
        })
    }
}

fn wrapped<T: Element>(inner: Expr<T>, border: &Border) -> Expr<T> {
    inner.cycled(border.axis, |_| Ok((-(border.before as i128), border.total)))
}

impl Border {
    fn coordinates<P: Integer>(&self) -> Expr<P> {
        Expr::coordinates(self.axis, self.total, self.rank)
    }

    fn reflected<P: Integer>(&self) -> Expr<P> {
        let period = 2 * (self.extent - 1);
        reflect::map(wrapped(Expr::coordinates(self.axis, period, self.rank), self), P::of(period))
    }
}

#[device_fn]
fn reflect<P: Integer>(phase: P, period: P) -> P {
    phase.minimum(period - phase)
}

/// The padded shape, and the axes that grow.
fn borders(shape: &[usize], widths: &[(usize, usize)]) -> Result<(Shape, Vec<Border>)> {
    let rank = shape.len();
    if widths.len() != rank {
        let message = format!("shape {shape:?} needs {rank} pairs of widths, not {widths:?}");
        return Err(shape_error(message));
    }
    let border = |(axis, (&extent, &(before, after))): (usize, (&usize, &(usize, usize)))| {
        let total = extent.saturating_add(before).saturating_add(after);
        Border { axis, rank, before, extent, total }
    };
    let mut borders: Vec<Border> = shape.iter().zip(widths).enumerate().map(border).collect();
    let padded: Shape = borders.iter().map(|border| border.total).collect();
    checked_len(&padded)?;
    borders.retain(|border| border.total > border.extent);
    Ok((padded, borders))
}
