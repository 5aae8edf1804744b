//! The storage that the passes of a sort move rows between.

use std::mem;

use crate::algorithms::opaque::Caller;
use crate::algorithms::order::Order;
use crate::device::Tensor;
use crate::lang::Integer;
use crate::{Array, Device, Result};

/// One sort of every row of `input`, along its last axis.
pub(super) struct Job<'a, B> {
    pub order: Order<B>,
    pub input: &'a Tensor,
    pub output: &'a Tensor,
    /// Whether the output is each value's `u32` position in its row, rather than the value.
    pub gives_positions: bool,
    pub at: Caller,
}

/// Rows between two passes.
pub(super) struct Rows<B> {
    pub values: Array<B>,
    /// Where in its row each value started. Empty if nobody asks, and before the first pass.
    pub positions: Array<u32>,
}

impl<B: Integer> Job<'_, B> {
    pub(super) fn device(&self) -> &Device {
        self.input.device()
    }

    pub(super) fn row_len(&self) -> usize {
        self.input.shape().last().copied().unwrap_or(1)
    }

    pub(super) fn row_count(&self) -> usize {
        self.input.len() / self.row_len()
    }

    /// Calls `pass` with its number, what it reads and what it writes. The last fills the output.
    pub(super) fn in_passes(
        &self,
        count: u32,
        mut pass: impl FnMut(u32, &Rows<B>, &mut Rows<B>) -> Result<()>,
    ) -> Result<()> {
        let (device, len) = (self.device(), self.input.len());
        let spare = |len| -> Result<Rows<B>> {
            let positions = Array::uninit(device, &[if self.gives_positions { len } else { 0 }])?;
            Ok(Rows { values: Array::uninit(device, &[len])?, positions })
        };
        let mut to = match self.gives_positions {
            true => Rows {
                values: Array::uninit(device, &[len])?,
                positions: Array::writing_to(self.output),
            },
            false => Rows { values: Array::writing_to(self.output), ..spare(0)? },
        };
        let mut from = spare(if count > 1 { len } else { 0 })?;
        if count.is_multiple_of(2) {
            mem::swap(&mut from, &mut to);
        }
        pass(0, &Rows { values: Array::new(self.input.clone()), ..spare(0)? }, &mut to)?;
        for number in 1..count {
            mem::swap(&mut from, &mut to);
            pass(number, &from, &mut to)?;
        }
        Ok(())
    }
}
