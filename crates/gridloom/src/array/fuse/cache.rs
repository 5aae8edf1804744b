//! Each device's fused kernels, by recipe.

use std::sync::Arc;

use super::budget::Budget;
use super::distil::{Values, distil};
use super::draft::Draft;
use super::generate::generate;
use super::index::Vars;
use super::layout::lay_out;
use super::memo::Memo;
use super::recipe::Recipe;
use super::strategy::Tuning;
use crate::Result;
use crate::device::Device;
use crate::launch::{Grid, Routine};

pub(super) struct Fused {
    pub(super) routine: Routine,
    max_group: usize,
    pub(super) wide: bool,
    pub(super) spilled: bool,
}

/// A compiled kernel with all that its launch needs but buffers.
pub(super) struct Prepared {
    pub(super) fused: Arc<Fused>,
    pub(super) values: Values,
    pub(super) grid: Grid,
}

pub(super) fn prepare(device: &Device, draft: &Draft<'_>, vars: &Vars) -> Result<Prepared> {
    let mut tuning = Tuning::of(device);
    loop {
        let layout = lay_out(draft, vars, tuning);
        let (recipe, values) = distil(draft, vars, &layout, Budget::whole(device));
        let fused = find_or_compile(device, recipe, &layout.grid)?;
        // Only the compiled kernel tells how large a group it can take.
        if layout.group <= fused.max_group.max(1) {
            return Ok(Prepared { fused, values, grid: layout.grid });
        }
        tuning = tuning.at_most(fused.max_group);
    }
}

fn find_or_compile(device: &Device, recipe: Recipe, grid: &Grid) -> Result<Arc<Fused>> {
    device.extension::<Memo<Recipe, Fused>>().get_or_make(recipe, |recipe| {
        let routine = Routine::new(generate(recipe)?)?;
        let max_group = routine.max_group(device, grid)?;
        Ok(Fused { routine, max_group, wide: recipe.wide, spilled: recipe.spilled })
    })
}
