//! Untyped memory on a device.

pub(super) mod pool;
mod storage;
pub(super) mod tensor;
