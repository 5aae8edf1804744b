//! The room that a device leaves for a fused kernel's parameters.

use crate::device::Device;
use crate::launch::HIDDEN_RESERVE;

pub(super) const POINTER_BYTES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) bytes: usize,
    pub(super) count: usize,
}

impl Budget {
    /// For all the parameters that the kernel declares.
    pub(super) fn whole(device: &Device) -> Self {
        let limits = &device.backend_info().limits;
        Self { bytes: limits.parameter_bytes, count: limits.parameter_count }
            .less(HIDDEN_RESERVE.bytes, HIDDEN_RESERVE.count)
    }

    /// For buffers and scalars. It leaves room for a few extents and strides, or else for the
    /// table that holds them all.
    pub(super) fn for_data(device: &Device) -> Self {
        Self::whole(device).less(2 * POINTER_BYTES, 4)
    }

    fn less(self, bytes: usize, count: usize) -> Self {
        Self { bytes: self.bytes.saturating_sub(bytes), count: self.count.saturating_sub(count) }
    }
}

/// The room that a value takes among parameters that each fill a multiple of four bytes, with
/// the padding that may come before one that is aligned to eight.
pub(super) fn scalar_bytes(size: usize) -> usize {
    size.next_multiple_of(4) + if size.is_multiple_of(8) { 4 } else { 0 }
}
