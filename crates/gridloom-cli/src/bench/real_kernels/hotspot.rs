//! Rodinia's Hotspot: a five-point stencil that steps the temperature of a chip through time.

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::{Twins, is_close, randoms};

const STEPS: usize = 10;
/// The side of a group of the tiled kernel.
const TILE: usize = 16;
const STEPS_IN_TILE: usize = 2;
/// The side of the part of a tile that is still right after those steps.
const INTERIOR: usize = TILE - 2 * STEPS_IN_TILE;

#[device_fn]
fn heat(here: f32, power: f32, north: f32, south: f32, west: f32, east: f32) -> f32 {
    let (vertical, horizontal) = (south + north - 2.0 * here, east + west - 2.0 * here);
    here + 0.3 * (power + vertical * 0.1 + horizontal * 0.1 + (80.0 - here) * 0.01)
}

#[kernel]
fn hotspot(power: &View<f32, 2>, old: &View<f32, 2>, new: &mut View<f32, 2>) {
    let [rows, columns] = old.shape();
    let (r, c) = (global_id(0), global_id(1));
    let (north, south) = (old[[r.saturating_sub(1), c]], old[[(r + 1).min(rows - 1), c]]);
    let (west, east) = (old[[r, c.saturating_sub(1)]], old[[r, (c + 1).min(columns - 1)]]);
    new[[r, c]] = heat(old[[r, c]], power[[r, c]], north, south, west, east);
}

/// Takes several steps in local memory. Each step spoils one more ring, so the tiles overlap.
#[kernel(group = [TILE, TILE])]
fn hotspot_tiled(power: &View<f32, 2>, old: &View<f32, 2>, new: &mut View<f32, 2>) {
    let tile = local::<[[f32; TILE]; TILE]>();
    let (y, x) = (local_id(0), local_id(1));
    let r = (group_id(0) * INTERIOR + y).wrapping_sub(STEPS_IN_TILE);
    let c = (group_id(1) * INTERIOR + x).wrapping_sub(STEPS_IN_TILE);
    let is_inside = r < old.dim(0) && c < old.dim(1);
    let (mut here, own_power) = if is_inside { (old[[r, c]], power[[r, c]]) } else { (0.0, 0.0) };
    let mut is_live = false;
    for step in 1..=STEPS_IN_TILE {
        tile[y][x] = here;
        barrier();
        is_live = is_inside && (step..TILE - step).contains(&y) && (step..TILE - step).contains(&x);
        if is_live {
            let (up, down) = (y - usize::from(r > 0), y + usize::from(r + 1 < old.dim(0)));
            let (left, right) = (x - usize::from(c > 0), x + usize::from(c + 1 < old.dim(1)));
            here = heat(here, own_power, tile[up][x], tile[down][x], tile[y][left], tile[y][right]);
        }
        barrier();
    }
    if is_live {
        new[[r, c]] = here;
    }
}

fn plain(side: usize, power: &[f32], start: &[f32]) -> Vec<f32> {
    let (mut old, mut new) = (start.to_vec(), start.to_vec());
    for _ in 0..STEPS {
        for r in 0..side {
            for c in 0..side {
                let at = |r: usize, c: usize| old[r * side + c];
                new[r * side + c] = heat(
                    at(r, c),
                    power[r * side + c],
                    at(r.saturating_sub(1), c),
                    at((r + 1).min(side - 1), c),
                    at(r, c.saturating_sub(1)),
                    at(r, (c + 1).min(side - 1)),
                );
            }
        }
        std::mem::swap(&mut old, &mut new);
    }
    old
}

pub fn untiled(device: &Device, scale: Scale) -> Result<Twins<f32>> {
    twins(device, scale, STEPS, |side, power, old, new| hotspot(power, old, new).launch([side; 2]))
}

pub fn tiled(device: &Device, scale: Scale) -> Result<Twins<f32>> {
    twins(device, scale, STEPS / STEPS_IN_TILE, |side, power, old, new| {
        hotspot_tiled(power, old, new).launch([side.div_ceil(INTERIOR) * TILE; 2])
    })
}

type Launch = fn(usize, &Array<f32>, &Array<f32>, &mut Array<f32>) -> Result<()>;

fn twins(device: &Device, scale: Scale, launches: usize, launch: Launch) -> Result<Twins<f32>> {
    let side = scale.choose(32, 512, 4096);
    let (power, start) = (randoms(side * side, 1), randoms(side * side, 2));
    let upload = |values: &[f32]| Array::from_shape(device, [side, side], values);
    let inputs = (upload(&power)?, upload(&start)?);
    let twins = Twins::new(
        size_of_val(&*power) + size_of_val(&*start),
        Array::zeros(device, [side, side])?,
        move |temperatures| {
            let (power, start) = &inputs;
            *temperatures = start.clone();
            let mut new = Array::zeros(start.device(), [side, side])?;
            for _ in 0..launches {
                launch(side, power, temperatures, &mut new)?;
                std::mem::swap(temperatures, &mut new);
            }
            Ok(())
        },
        move |temperatures| *temperatures = plain(side, &power, &start),
    );
    Ok(twins.roughly_if_inexact(is_close, 0))
}
