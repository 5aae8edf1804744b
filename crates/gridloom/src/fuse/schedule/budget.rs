//! The room that a device leaves for a fused kernel's parameters.

use crate::device::Device;
use crate::launch::{HIDDEN_RESERVE, POINTER_BYTES};

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub(crate) bytes: usize,
    pub(crate) count: usize,
}

impl Budget {
    /// For all the parameters that the kernel declares.
    pub(crate) fn whole(device: &Device) -> Self {
        let limits = &device.backend_info().limits;
        Self { bytes: limits.parameter_bytes, count: limits.parameter_count }
            .less(HIDDEN_RESERVE.bytes, HIDDEN_RESERVE.count)
    }

    /// For buffers and scalars. It leaves room for a few extents and strides, or else for the
    /// table that holds them all.
    pub(crate) fn for_data(device: &Device) -> Self {
        Self::whole(device).less(2 * POINTER_BYTES, 4)
    }

    /// The most outputs, or parts of a join, that one kernel takes on. Each needs room for its own
    /// inputs.
    pub(crate) fn most_operands(self) -> usize {
        (self.bytes / POINTER_BYTES).min(self.count) / 4
    }

    fn less(self, bytes: usize, count: usize) -> Self {
        Self { bytes: self.bytes.saturating_sub(bytes), count: self.count.saturating_sub(count) }
    }
}

/// The room that a value takes among parameters that each fill a multiple of four bytes, with
/// the padding that may come before one that is aligned to eight.
pub(crate) fn scalar_bytes(size: usize) -> usize {
    size.next_multiple_of(4) + if size.is_multiple_of(8) { 4 } else { 0 }
}
