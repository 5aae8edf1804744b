//! The storage that the passes of a sort move rows between.

use std::mem;

use super::order::Order;
use crate::lang::Integer;
use crate::{Array, Device, Result};

/// One sort of every row of `input`, along its last axis.
pub(super) struct Job<B> {
    pub order: Order<B>,
    pub input: Array<B>,
    /// Whether each value's position in its row is wanted.
    pub gives_positions: bool,
}

/// Rows between two passes.
pub(super) struct Rows<B> {
    pub values: Array<B>,
    /// Where in its row each value started. Empty if nobody asks, and before the first pass.
    pub positions: Array<u32>,
}

impl<B: Integer> Job<B> {
    pub(super) fn device(&self) -> &Device {
        self.input.device()
    }

    pub(super) fn row_len(&self) -> usize {
        self.input.shape().last().copied().unwrap_or(1)
    }

    pub(super) fn row_count(&self) -> usize {
        self.input.len() / self.row_len()
    }

    /// Calls `pass` with its number, what it reads and what it writes. Gives what the last wrote.
    pub(super) fn in_passes(
        &self,
        count: u32,
        mut pass: impl FnMut(u32, &Rows<B>, &mut Rows<B>) -> Result<()>,
    ) -> Result<Rows<B>> {
        let (device, len) = (self.device(), self.input.len());
        let spare = |len| -> Result<Rows<B>> {
            let positions = Array::uninit(device, [if self.gives_positions { len } else { 0 }])?;
            Ok(Rows { values: Array::uninit(device, [len])?, positions })
        };
        let (mut to, mut from) = (spare(len)?, spare(if count > 1 { len } else { 0 })?);
        pass(0, &Rows { values: self.input.clone(), ..spare(0)? }, &mut to)?;
        for number in 1..count {
            mem::swap(&mut from, &mut to);
            pass(number, &from, &mut to)?;
        }
        Ok(to)
    }
}
