//! The plans of a thread's recent launches, so that repeating one plans nothing and takes no lock.

use std::any::TypeId;
use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::argument::{Binding, StridedView};
use super::dispatch::LaunchPlan;
use super::grid::Grid;
use super::local::LocalSize;
use super::traced_kernel::TracedKernel;
use crate::Result;
use crate::device::{Device, HandleId};

/// The table is direct-mapped: a launch has one slot, by its hash, and evicts the plan that was
/// there. Under callgrind, that saves 146 instructions on a hit and 1,122 on a miss over an
/// `FxHashMap` that is cleared when full.
const SLOTS: usize = 256;

/// A plan, with everything that it depends on.
pub(super) struct CachedPlan {
    kernel: TypeId,
    strided: Vec<StridedView>,
    device: HandleId,
    grid: Grid,
    local_sizes: SmallVec<[LocalSize; 2]>,
    traced: Arc<TracedKernel>,
    pub plan: LaunchPlan,
}

thread_local! {
    static RECENT: RefCell<[Option<Rc<CachedPlan>>; SLOTS]> =
        const { RefCell::new([const { None }; SLOTS]) };
}

/// Checks a launch's arguments against its kernel, and finds or makes its plan.
pub(super) fn plan(
    (kernel, strided): (TypeId, &[StridedView]),
    find_kernel: impl FnOnce() -> Result<Arc<TracedKernel>>,
    device: &Device,
    bindings: &[Binding<'_>],
    grid: &Grid,
) -> Result<Rc<CachedPlan>> {
    let (id, local_sizes) = (device.handle_id(), bindings.iter().filter_map(Binding::local_size));
    let items = grid.range.iter().fold(0usize, |hash, &extent| hash.rotate_left(21) ^ extent);
    let slot = FxBuildHasher.hash_one((kernel, id, items)) as usize % SLOTS;
    // The table is gone while a thread's destructors run; planning again is merely slower.
    if let Ok(Some(known)) = RECENT.try_with(|recent| recent.borrow()[slot].clone())
        && (known.kernel, known.device, &known.grid) == (kernel, id, grid)
        && known.strided == strided
        && known.local_sizes.iter().copied().eq(local_sizes.clone())
    {
        known.traced.check_arguments(device, bindings)?;
        return Ok(known);
    }
    let (traced, local_sizes) = (find_kernel()?, local_sizes.collect());
    let plan = traced.prepare(device, bindings, grid)?;
    let (strided, grid) = (strided.to_vec(), *grid);
    let cached =
        Rc::new(CachedPlan { kernel, strided, device: id, grid, local_sizes, traced, plan });
    RECENT.try_with(|recent| recent.borrow_mut()[slot].replace(cached.clone())).ok();
    Ok(cached)
}
