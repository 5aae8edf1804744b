//! Each device's fused kernels, by recipe.

use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::distil::{Values, distil};
use super::draft::Draft;
use super::generate::generate;
use super::index::Vars;
use super::layout::lay_out;
use super::recipe::Recipe;
use super::schedule::parameter_space;
use super::strategy::Tuning;
use crate::Result;
use crate::device::Device;
use crate::launch::{Grid, Routine};

/// A program that meets more structures than this starts afresh, so that memory stays bounded.
const MOST_KERNELS: usize = 4096;

#[derive(Default)]
struct Cache(RwLock<FxHashMap<Recipe, Arc<Fused>>>);

pub(super) struct Fused {
    pub(super) routine: Routine,
    max_group: usize,
    pub(super) wide: bool,
    pub(super) spilled: bool,
}

/// A compiled kernel with all that its launch needs but buffers.
pub(super) struct Prepared<'a> {
    pub(super) fused: Arc<Fused>,
    pub(super) values: Values<'a>,
    pub(super) grid: Grid,
}

pub(super) fn prepare<'a>(device: &Device, draft: &Draft<'a>, vars: &Vars) -> Result<Prepared<'a>> {
    let mut tuning = Tuning::of(device);
    loop {
        let layout = lay_out(draft, vars, tuning);
        let (recipe, values) = distil(draft, vars, &layout, parameter_space(device));
        let fused = find_or_compile(device, recipe, &layout.grid)?;
        // Only the compiled kernel tells how large a group it can take.
        if layout.group <= fused.max_group.max(1) {
            return Ok(Prepared { fused, values, grid: layout.grid });
        }
        tuning = tuning.at_most(fused.max_group);
    }
}

fn find_or_compile(device: &Device, recipe: Recipe, grid: &Grid) -> Result<Arc<Fused>> {
    let Cache(cache) = device.extension();
    if let Some(known) = cache.read().unwrap_or_else(PoisonError::into_inner).get(&recipe) {
        return Ok(known.clone());
    }
    let routine = Routine::new(generate(&recipe)?)?;
    let max_group = routine.max_group(device, grid)?;
    let fused = Arc::new(Fused { routine, max_group, wide: recipe.wide, spilled: recipe.spilled });

    let mut cache = cache.write().unwrap_or_else(PoisonError::into_inner);
    if cache.len() >= MOST_KERNELS {
        cache.clear();
    }
    Ok(cache.entry(recipe).or_insert(fused).clone())
}
