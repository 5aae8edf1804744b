//! Each device's fused kernels, by recipe.

use std::panic::Location;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Recipe;
use super::extract::distil;
use crate::Result;
use crate::device::Device;
use crate::fuse::codegen::generate;
use crate::fuse::layout::lay_out;
use crate::fuse::layout::tuning::Tuning;
use crate::fuse::lower::ScalarSource;
use crate::fuse::memo::Memo;
use crate::fuse::schedule::budget::Budget;
use crate::fuse::schedule::index::Vars;
use crate::fuse::schedule::kernel::Draft;
use crate::launch::{Binding, Grid, Ready, Routine};

struct Fused {
    routine: Routine,
    /// The largest group that it can take, which only compiling it tells.
    max_group: OnceLock<usize>,
}

/// A kernel with all that its launch needs but buffers and scalars.
pub(crate) struct Prepared {
    fused: Arc<Fused>,
    /// The scalars that follow the buffers.
    pub(crate) scalars: SmallVec<[ScalarSource; 4]>,
    /// Sizes, strides and offsets, of [`number_size`](Self::number_size) bytes each.
    pub(crate) numbers: Vec<u8>,
    pub(crate) number_size: usize,
    /// Whether the numbers go in a buffer, for lack of room among the parameters.
    pub(crate) spilled: bool,
    grid: Grid,
    group: usize,
    /// The plan of its first launch, which serves the rest.
    ready: OnceLock<Box<Ready>>,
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
    draft: &Draft<'_>,
    vars: &Vars,
    compile: Compile,
) -> Result<Prepared> {
    let mut tuning = Tuning::of(device);
    loop {
        let layout = lay_out(draft, vars, tuning);
        let (recipe, values) = distil(draft, vars, &layout, Budget::whole(device));
        let (numbers, number_size) = match recipe.wide {
            true => (values.numbers.iter().flat_map(|it| it.to_ne_bytes()).collect(), 8),
            false => (values.numbers.iter().flat_map(|&it| (it as u32).to_ne_bytes()).collect(), 4),
        };
        let prepared = Prepared {
            scalars: values.scalars,
            numbers,
            number_size,
            spilled: recipe.spilled,
            grid: layout.grid,
            group: layout.group,
            ready: OnceLock::new(),
            fused: find_or_generate(device, recipe)?,
        };
        if compile == Compile::Now {
            prepared.compile(device)?;
        }
        match prepared.exceeded_limit() {
            Some(max_group) => tuning = tuning.at_most(max_group),
            None => return Ok(prepared),
        }
    }
}

/// Compiles whichever of these kernels are new, and says whether all can take their groups.
pub(crate) fn compile_together(device: &Device, kernels: &[&Prepared]) -> Result<bool> {
    let mut new = kernels.to_vec();
    let mut seen = FxHashSet::default();
    new.retain(|it| it.fused.max_group.get().is_none() && seen.insert(Arc::as_ptr(&it.fused)));
    device.compile_each(&new, |kernel| kernel.compile(device))?;
    Ok(kernels.iter().all(|kernel| kernel.exceeded_limit().is_none()))
}

fn find_or_generate(device: &Device, recipe: Recipe) -> Result<Arc<Fused>> {
    let known = device.extension::<Memo<Recipe, Fused>>();
    if let Some(fused) = known.get(&recipe) {
        return Ok(fused);
    }
    let routine = Routine::new(generate(&recipe)?)?;
    Ok(known.keep(recipe, Fused { routine, max_group: OnceLock::new() }, 1))
}

impl Prepared {
    fn compile(&self, device: &Device) -> Result<()> {
        let Fused { routine, max_group } = &*self.fused;
        if max_group.get().is_none() {
            let limit = routine.max_group(device, &self.grid)?;
            max_group.get_or_init(|| limit.max(1));
        }
        Ok(())
    }

    /// The kernel's limit on a group, if that is known to be too low.
    fn exceeded_limit(&self) -> Option<usize> {
        self.fused.max_group.get().copied().filter(|&limit| self.group > limit)
    }

    pub(crate) fn launch(
        &self,
        device: &Device,
        bindings: &[Binding<'_>],
        at: &'static Location<'static>,
    ) -> Result<()> {
        let ready = match self.ready.get() {
            Some(ready) => ready,
            None => {
                let ready = self.fused.routine.prepare(device, bindings, &self.grid);
                let ready = ready.map_err(|error| error.launched_at(at))?;
                self.ready.get_or_init(|| Box::new(ready))
            }
        };
        ready.run(device, bindings, at).map_err(|error| error.launched_at(at))
    }
}
