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
mod memory;
mod shadow;
mod tiling;

use std::cell::Cell;

use gridloom_ir::analysis::cooperates;
use gridloom_ir::{Kernel, math};

use self::lanes::Lanes;
pub use self::machine::Machine;
use self::memory::Backing;
use self::shadow::Shadow;
pub use self::tiling::Tiling;
use super::allocation::{Area, Scratch};
use crate::{Dispatch, Error, Result};

/// A kernel that is ready to be interpreted.
pub struct Interpreter {
    kernel: Kernel,
    regions: Vec<Backing>,
    cooperates: bool,
    checked: bool,
}

/// What a thread keeps between dispatches, so that a dispatch allocates nothing.
#[derive(Default)]
pub struct State {
    rows: Vec<Cell<u64>>,
    waiting: Vec<Lanes>,
    areas: Vec<Area>,
}

impl Interpreter {
    pub fn new(mut kernel: Kernel, checked: bool) -> Result<Self> {
        // Generated code has the same formulas, and so the same bits.
        math::inline(&mut kernel);
        let regions = kernel.regions.iter().map(Backing::of).collect::<Result<_>>()?;
        Ok(Self { cooperates: cooperates(&kernel), kernel, regions, checked })
    }

    pub fn tiling(&self, dispatch: &Dispatch) -> Tiling {
        Tiling::new(dispatch.groups, dispatch.group, self.cooperates, self.kernel.private_bytes())
    }

    /// Readies a thread to run tiles of at most `lanes` items.
    ///
    /// # Safety
    /// The dispatch is of this kernel and is fit for [`Backend::submit`](crate::Backend::submit).
    pub unsafe fn start<'a>(
        &'a self,
        state: &'a mut State,
        scratch: &'a mut Scratch,
        dispatch: &'a Dispatch,
        lanes: usize,
    ) -> Result<Machine<'a>> {
        let (kernel, State { rows, waiting, areas }) = (&self.kernel, state);
        memory::bind(areas, scratch, dispatch, &self.regions, lanes)?;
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
