//! Reads that do not block.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::Result;
use crate::device::PendingBytes;
use crate::lang::{Element, bytes};

/// Elements on their way to the host, from [`Expr::read_later`](crate::array::Expr::read_later).
///
/// Await it on any executor, or [`wait`](Self::wait) for it. Dropping it early is harmless.
#[must_use = "the elements come from awaiting this or calling `wait`"]
pub struct PendingRead<T> {
    bytes: PendingBytes,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Element> PendingRead<T> {
    pub(crate) fn new(bytes: PendingBytes, len: usize) -> Self {
        Self { bytes, len, element: PhantomData }
    }

    /// Whether the elements have arrived.
    pub fn is_ready(&self) -> bool {
        self.bytes.is_ready()
    }

    /// Blocks until the elements arrive.
    ///
    /// # Errors
    /// Any fault that had reached the data when the read was queued.
    pub fn wait(self) -> Result<Vec<T>> {
        decode(self.len, &self.bytes.wait()?)
    }
}

fn decode<T: Element>(len: usize, arrived: &[u8]) -> Result<Vec<T>> {
    bytes::collect(len, |into| {
        into.copy_from_slice(arrived);
        Ok(())
    })
}

impl<T: Element> Future for PendingRead<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.bytes.poll(cx).map(|arrived| decode(self.len, &arrived?))
    }
}

impl<T: Element> fmt::Debug for PendingRead<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingRead")
            .field("len", &self.len)
            .field("ready", &self.is_ready())
            .finish()
    }
}
