//! Untyped memory on a device.
//!
//! A `Tensor` is a shape and an offset in a `Storage`. Clones and windows of an array are tensors
//! that share one storage. The storage borrows a back end's `Buffer` from the `Pool`, counts its
//! bytes against the handle's limit, and carries the data's fault state.

pub(super) mod pool;
pub(super) mod storage;
pub(super) mod tensor;
