//! An array as bytes, on its way to another device or another process.

use crate::Result;
use crate::array::array::Array;
use crate::array::expr::Expr;
use crate::device::{Device, Tensor};
use crate::lang::{Element, bytes};

impl<T: Element> Array<T> {
    /// The same elements on `device`.
    ///
    /// It waits for this array and copies it through the host. If the array is on `device`
    /// already, it is only cloned.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let here = Array::from_slice(&Device::cpu(), &[1u32, 2, 3])?;
    /// let there = here.to_device(&Device::best()?)?;
    /// assert_eq!(there.sum().item()?, 6);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// Any fault that has reached the data to copy; `Limit` or `OutOfMemory` if there is no room.
    #[track_caller]
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        if self.device() == device {
            return Ok(self.clone());
        }
        let mut copy = Self::uninit(device, self.shape())?;
        copy.copy_from_bytes(&self.to_bytes()?)?;
        Ok(copy)
    }

    /// Replaces the elements with the [bytes](Expr::to_bytes) of as many of the same type.
    ///
    /// # Errors
    /// `Shape` if there are too many or too few; `OutOfMemory` if the storage is shared and there
    /// is no room.
    #[track_caller]
    pub fn copy_from_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        if self.is_exclusive() {
            return self.tensor().write(bytes);
        }
        *self = Self::new(Tensor::upload(self.device(), self.shape(), T::device_size(), bytes)?);
        Ok(())
    }
}

impl<T: Element> Expr<T> {
    /// Computes the elements and copies them to the host as they lie in memory, in row-major order.
    /// A struct's padding holds unspecified bytes, and an enum has its [device's layout](Element#enums).
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec).
    #[track_caller]
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.download(|tensor, at| bytes::collect(tensor.bytes(), |into| tensor.read(into, at)))
    }
}
