//! Each device's fused kernels, by key.

use std::panic::Location;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::KernelKey;
use super::extract::extract_key;
use crate::Result;
use crate::device::Device;
use crate::fuse::codegen::generate;
use crate::fuse::layout::lay_out;
use crate::fuse::layout::tuning::Tuning;
use crate::fuse::lower::ScalarSource;
use crate::fuse::memo::Memo;
use crate::fuse::schedule::budget::Budget;
use crate::fuse::schedule::index::Vars;
use crate::fuse::schedule::kernel::FusedKernel;
use crate::launch::{Binding, Grid, LaunchPlan, TracedKernel};

struct Fused {
    traced: TracedKernel,
    /// The largest group that it can take, which only compiling it tells.
    max_group: OnceLock<usize>,
}

/// A kernel with all that its launch needs but buffers and scalars.
pub(crate) struct FusedLaunch {
    fused: Arc<Fused>,
    /// The scalars that follow the buffers.
    pub(crate) scalars: SmallVec<[ScalarSource; 4]>,
    /// Sizes, strides and offsets, of [`index_size`](Self::index_size) bytes each.
    pub(crate) index_params: Vec<u8>,
    pub(crate) index_size: usize,
    /// Whether those go in a buffer, for lack of room among the parameters.
    pub(crate) spilled: bool,
    grid: Grid,
    group: usize,
    /// The plan of its first launch, which serves the rest.
    plan: OnceLock<Box<LaunchPlan>>,
}

/// When to compile a new kernel.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compile {
    Now,
    /// In [`compile_together`], trusting until then that it can take its group.
    Later,
}

pub(crate) fn prepare(
    device: &Device,
    kernel: &FusedKernel<'_>,
    vars: &Vars,
    compile: Compile,
) -> Result<FusedLaunch> {
    let mut tuning = Tuning::of(device);
    loop {
        let layout = lay_out(kernel, vars, tuning);
        let (key, values) = extract_key(kernel, vars, &layout, Budget::whole(device));
        if !tuning.is_general && should_be_general(device, kernel, vars, &key) {
            tuning.is_general = true;
            continue;
        }
        let (index_params, index_size) = match key.wide {
            true => (values.index_params.iter().flat_map(|it| it.to_ne_bytes()).collect(), 8),
            false => {
                (values.index_params.iter().flat_map(|&it| (it as u32).to_ne_bytes()).collect(), 4)
            }
        };
        let launch = FusedLaunch {
            scalars: values.scalars,
            index_params,
            index_size,
            spilled: key.spilled,
            grid: layout.grid,
            group: layout.group,
            plan: OnceLock::new(),
            fused: find_or_generate(device, key)?,
        };
        if compile == Compile::Now {
            launch.compile(device)?;
        }
        match launch.exceeded_limit() {
            Some(max_group) => tuning = tuning.at_most(max_group),
            None => return Ok(launch),
        }
    }
}

/// Whether to pass over `key` for a kernel that suits all sizes. A loop over shrinking slices would
/// otherwise spend its time compiling.
fn should_be_general(
    device: &Device,
    kernel: &FusedKernel<'_>,
    vars: &Vars,
    key: &KernelKey,
) -> bool {
    // A larger kernel loses more in a general layout than compiling it costs.
    let largest = if device.backend_info().compiles_slowly { 1 << 20 } else { 1 << 15 };
    let loops = kernel.expansion.loops.iter().map(|it| vars.volume(&it.axes)).max();
    let work = vars
        .volume(&kernel.axes)
        .saturating_mul(loops.filter(|_| !kernel.expansion.writes_rows).unwrap_or(1));
    if work > largest || kernel.is_scan() {
        return false;
    }
    // The layout sets the order of a sum, which must not depend on what has run before.
    if kernel.rounds_a_reduction() {
        kernel.reduces_a_slice(vars)
    } else {
        has_enough_variants(device, key)
    }
}

/// Whether `key` is new, and its formula has been specialised to several sizes already.
fn has_enough_variants(device: &Device, key: &KernelKey) -> bool {
    const MOST_VARIANTS: usize = 2;
    if device.extension::<Memo<KernelKey, Fused>>().get(key).is_some() {
        return false;
    }
    let (variants, formula) = (device.extension::<Memo<u64, AtomicUsize>>(), key.formula());
    let count =
        variants.get(&formula).unwrap_or_else(|| variants.keep(device, formula, 0.into(), 1));
    count.fetch_add(1, Relaxed) >= MOST_VARIANTS
}

/// Compiles whichever of these kernels are new, and says whether all can take their groups.
pub(crate) fn compile_together(device: &Device, kernels: &[&FusedLaunch]) -> Result<bool> {
    let mut new = kernels.to_vec();
    let mut seen = FxHashSet::default();
    new.retain(|it| it.fused.max_group.get().is_none() && seen.insert(it.kernel_id()));
    device.compile_each(&new, |kernel| kernel.compile(device))?;
    Ok(kernels.iter().all(|kernel| kernel.exceeded_limit().is_none()))
}

fn find_or_generate(device: &Device, key: KernelKey) -> Result<Arc<Fused>> {
    let known = device.extension::<Memo<KernelKey, Fused>>();
    if let Some(fused) = known.get(&key) {
        return Ok(fused);
    }
    let traced = TracedKernel::new(generate(&key)?)?;
    Ok(known.keep(device, key, Fused { traced, max_group: OnceLock::new() }, 1))
}

impl FusedLaunch {
    /// The same for launches of one kernel.
    pub(crate) fn kernel_id(&self) -> usize {
        Arc::as_ptr(&self.fused).addr()
    }

    fn compile(&self, device: &Device) -> Result<()> {
        let Fused { traced, max_group } = &*self.fused;
        if max_group.get().is_none() {
            let limit = traced.max_group(device, &self.grid)?;
            max_group.get_or_init(|| limit.max(1));
        }
        Ok(())
    }

    /// The kernel's limit on a group, if that is known to be too low.
    fn exceeded_limit(&self) -> Option<usize> {
        self.fused.max_group.get().copied().filter(|&limit| self.group > limit)
    }

    pub(crate) fn run(
        &self,
        device: &Device,
        bindings: &[Binding<'_>],
        at: &'static Location<'static>,
    ) -> Result<()> {
        let plan = match self.plan.get() {
            Some(plan) => plan,
            None => {
                let plan = self.fused.traced.prepare(device, bindings, &self.grid);
                let plan = plan.map_err(|error| error.launched_at(at))?;
                self.plan.get_or_init(|| Box::new(plan))
            }
        };
        plan.run(device, bindings, at).map_err(|error| error.launched_at(at))
    }
}
