//! A plain interpreter of lowered kernels. It serves checked mode and processors without generated
//! code, and tests compare generated code with it.
//!
//! The items of a tile run in lock step, each in a *lane*. Every value and variable is a row with a
//! bit pattern for each lane. A statement picks its operation once, and applies it to the lanes
//! that are active. Lanes that diverge run one side after the other, so at a barrier they have all
//! arrived.

mod access;
mod arithmetic;
mod checked;
mod collectives;
mod lanes;
mod machine;
mod shadow;

use std::cell::Cell;

use gridloom_ir::Kernel;

pub use self::collectives::SUBGROUP_WIDTH;
use self::lanes::Lanes;
pub use self::machine::Machine;
use self::shadow::Shadow;
use super::allocation::Area;
use crate::{Dispatch, Error, Result};

/// A kernel that is ready to be interpreted.
pub struct Interpreter {
    kernel: Kernel,
    checked: bool,
}

/// What a thread keeps between dispatches, so that a dispatch allocates nothing.
#[derive(Default)]
pub struct State {
    rows: Vec<Cell<u64>>,
    waiting: Vec<Lanes>,
}

impl Interpreter {
    /// The items that make a good tile: enough to pay for picking an operation, and few enough for
    /// the rows to stay in the cache.
    pub const TILE_ITEMS: usize = 256;

    pub fn new(kernel: &Kernel, checked: bool) -> Self {
        Self { kernel: kernel.clone(), checked }
    }

    /// Readies a thread to run tiles of at most `lanes` items.
    ///
    /// # Safety
    /// The dispatch is of this kernel and is fit for [`Backend::submit`](crate::Backend::submit).
    /// `areas` has the memory of each parameter and then of each region, where a private region has
    /// room for `lanes` copies. That memory outlives the machine.
    pub unsafe fn start<'a>(
        &'a self,
        state: &'a mut State,
        areas: &'a [Area],
        dispatch: &'a Dispatch,
        lanes: usize,
    ) -> Result<Machine<'a>> {
        let (kernel, State { rows, waiting }) = (&self.kernel, state);
        let cells = (kernel.values.len() + kernel.variables.len()) * lanes;
        if let Some(more) = cells.checked_sub(rows.len()) {
            rows.try_reserve_exact(more).map_err(|_| Error::OutOfMemory)?;
            rows.resize(cells, Cell::new(0));
        }
        waiting.clear();
        waiting.resize(kernel.labels as usize, Lanes::NONE);
        let (rows, shadow) = (&rows[..cells], self.checked.then(Shadow::default));
        let tile = Default::default();
        Ok(Machine { kernel, dispatch, areas, rows, lanes, waiting, shadow, tile })
    }
}
