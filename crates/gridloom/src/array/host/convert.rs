//! The same data in another form: a caller's slice, an ndarray, or structs as their scalars.

use gridloom_ir::Type;

use crate::array::array::Array;
use crate::array::expr::{Expr, blame};
use crate::lang::{Element, bytes};
use crate::node::shape::{checked_len, shape_error};
use crate::user_line::user_line;
use crate::{Error, ErrorKind, Result};

impl<T: Element> Expr<T> {
    /// Computes the elements and copies them into `slice`, in row-major order.
    ///
    /// # Errors
    /// `Shape` if the lengths differ; otherwise as [`to_vec`](Self::to_vec). After a fault, `slice`
    /// holds unspecified values.
    #[track_caller]
    pub fn copy_to_slice(&self, slice: &mut [T]) -> Result<()> {
        expect_len(self.shape()?, slice.len())?;
        self.download(|tensor, at| bytes::overwrite(slice, |into| tensor.read(into, at)))
    }
}

impl<T: Element> Array<T> {
    /// Replaces the elements with those of `slice`, in row-major order.
    ///
    /// # Errors
    /// `Shape` if the lengths differ; `OutOfMemory` if the storage is shared and there is no room.
    #[track_caller]
    pub fn copy_from_slice(&mut self, slice: &[T]) -> Result<()> {
        expect_len(self.shape(), slice.len())?;
        self.copy_from_bytes(&bytes::of_slice(slice)?)
    }

    /// The scalars of each element, along a new last axis, without a copy.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// #[derive(Clone, Copy, Element)]
    /// #[repr(C)]
    /// struct Point {
    ///     x: f32,
    ///     y: f32,
    /// }
    ///
    /// let points = [Point { x: 1.0, y: 2.0 }, Point { x: 3.0, y: 6.0 }];
    /// let scalars = Array::from_slice(&Device::cpu(), &points)?.to_scalars::<f32>()?;
    /// assert_eq!(scalars.mean_axis(0).to_vec()?, [2.0, 4.0]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` unless `T` is nothing but `S`s, in the order declared and with no padding.
    #[track_caller]
    pub fn to_scalars<S: Element>(&self) -> Result<Array<S>> {
        let shape = [self.shape(), &[scalars_in::<T, S>()?]].concat();
        checked_len(&shape)?;
        self.stored()?.regrouped(&shape, S::device_size()).map(Array::new)
    }

    /// Undoes [`to_scalars`](Self::to_scalars). It copies only a window that starts mid-element.
    ///
    /// # Errors
    /// As `to_scalars`; `Shape` unless the last axis of `scalars` is as long as one element.
    #[track_caller]
    pub fn from_scalars<S: Element>(scalars: &Array<S>) -> Result<Self> {
        let (count, whole) = (scalars_in::<T, S>()?, scalars.shape());
        let Some(shape) = whole.strip_suffix(&[count]) else {
            let message = format!("{} needs a last axis of {count}, not {whole:?}", T::layout());
            return Err(blame(user_line())(shape_error(message)));
        };
        scalars.stored()?.regrouped(shape, T::device_size()).map(Self::new)
    }
}

#[track_caller]
fn expect_len(shape: &[usize], given: usize) -> Result<()> {
    let len: usize = shape.iter().product();
    if len == given {
        return Ok(());
    }
    let message = format!("shape {shape:?} has {len} elements, but the slice has {given}");
    Err(blame(user_line())(shape_error(message)))
}

#[track_caller]
fn scalars_in<T: Element, S: Element>() -> Result<usize> {
    let (whole, scalar) = (T::layout(), S::layout());
    if T::device_size() > 0 && is_run_of(&whole, &scalar) {
        return Ok(T::device_size() / S::device_size());
    }
    let message = format!("`{whole}` is not just `{scalar}`s, in order and without padding");
    Err(blame(user_line())(Error::new(ErrorKind::InvalidInput, message)))
}

fn is_run_of(whole: &Type, scalar: &Type) -> bool {
    match whole {
        _ if whole == scalar => true,
        Type::Scalar(_) => false,
        Type::Array(element, _) => is_run_of(element, scalar),
        Type::Struct { fields, size, .. } => {
            let end = fields.iter().try_fold(0, |end, field| {
                (field.offset == end && is_run_of(&field.ty, scalar)).then(|| end + field.ty.size())
            });
            end == Some(*size)
        }
    }
}

#[cfg(feature = "ndarray")]
impl<T: Element> Array<T> {
    /// Copies an ndarray, or a view of one in any layout, to `device`. Needs the `ndarray` feature.
    ///
    /// # Errors
    /// `Limit` or `OutOfMemory` if the device, or the host for a copy, has no room.
    #[track_caller]
    pub fn from_ndarray<D: ndarray::Dimension>(
        device: &crate::Device,
        array: &ndarray::ArrayRef<T, D>,
    ) -> Result<Self> {
        if let Some(dense) = array.as_slice() {
            return Self::from_shape(device, array.shape(), dense);
        }
        let mut dense = Vec::new();
        dense.try_reserve_exact(array.len()).map_err(|_| bytes::no_room::<T>(array.len()))?;
        array.iter().for_each(|&element| dense.push(element));
        Self::from_shape(device, array.shape(), &dense)
    }
}

#[cfg(feature = "ndarray")]
impl<T: Element> Expr<T> {
    /// Computes the elements and copies them to the host. Needs the `ndarray` feature.
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec).
    #[track_caller]
    pub fn to_ndarray(&self) -> Result<ndarray::ArrayD<T>> {
        ndarray::ArrayD::from_shape_vec(self.shape()?, self.to_vec()?)
            .map_err(|error| shape_error(error.to_string()))
    }
}
