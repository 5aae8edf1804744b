//! The plans of a thread's recent launches, so that repeating one plans nothing and takes no lock.

use std::any::TypeId;
use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::argument::Binding;
use super::dispatch::Ready;
use super::grid::Grid;
use super::local::LocalSize;
use super::routine::{DeviceId, Routine};
use crate::Result;
use crate::device::Device;

/// A launch has one place, by its hash, and displaces whatever was there.
const PLACES: usize = 256;

/// A plan, and all that it depends on.
pub(super) struct Planned {
    kernel: TypeId,
    device: DeviceId,
    grid: Grid,
    local_sizes: SmallVec<[LocalSize; 2]>,
    routine: Arc<Routine>,
    pub ready: Ready,
}

thread_local! {
    static RECENT: RefCell<[Option<Rc<Planned>>; PLACES]> =
        const { RefCell::new([const { None }; PLACES]) };
}

/// The plan of a launch whose arguments suit its kernel.
pub(super) fn plan(
    kernel: TypeId,
    find_routine: impl FnOnce() -> Result<Arc<Routine>>,
    device: &Device,
    bindings: &[Binding<'_>],
    grid: &Grid,
) -> Result<Rc<Planned>> {
    let (id, local_sizes) = (DeviceId::of(device), bindings.iter().filter_map(Binding::local_size));
    let items = grid.range.iter().fold(0usize, |hash, &extent| hash.rotate_left(21) ^ extent);
    let place = FxBuildHasher.hash_one((kernel, id, items)) as usize % PLACES;
    // The table is gone while a thread's destructors run; planning again is merely slower.
    if let Ok(Some(known)) = RECENT.try_with(|recent| recent.borrow()[place].clone())
        && (known.kernel, known.device, &known.grid) == (kernel, id, grid)
        && known.local_sizes.iter().copied().eq(local_sizes.clone())
    {
        known.routine.check_arguments(device, bindings)?;
        return Ok(known);
    }
    let (routine, local_sizes) = (find_routine()?, local_sizes.collect());
    let ready = routine.prepare(device, bindings, grid)?;
    let planned = Rc::new(Planned { kernel, device: id, grid: *grid, local_sizes, routine, ready });
    RECENT.try_with(|recent| recent.borrow_mut()[place].replace(planned.clone())).ok();
    Ok(planned)
}
