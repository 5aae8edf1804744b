//! Taking an array through the host, to another device or another process.

use std::panic::Location;

use crate::Result;
use crate::array::array::Array;
use crate::array::expr::Expr;
use crate::device::Device;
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
        upload(&mut copy, &download(self)?)?;
        Ok(copy)
    }
}

/// Computes `expr`, and copies its bytes to the host.
#[doc(hidden)]
#[track_caller]
pub fn download<T: Element>(expr: &Expr<T>) -> Result<Vec<u8>> {
    let (tensor, at) = (expr.stored()?, Location::caller());
    bytes::collect(tensor.len() * size_of::<T>(), |into| tensor.read(into, at))
}

/// Makes every allocation that an [`upload`] to `array` needs, and returns the host's buffer.
#[doc(hidden)]
#[track_caller]
pub fn prepare_upload<T: Element>(array: &mut Array<T>) -> Result<Vec<u8>> {
    array.unshare()?;
    bytes::collect(array.len() * size_of::<T>(), |_| Ok(()))
}

/// Replaces the elements of `array` with bytes from a [`download`] of the same type.
#[doc(hidden)]
#[track_caller]
pub fn upload<T: Element>(array: &mut Array<T>, bytes: &[u8]) -> Result<()> {
    array.unshare()?;
    array.tensor().write(bytes)
}
