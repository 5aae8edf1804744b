//! The density at each particle of a fluid, from its neighbours. The particles are sorted into cells
//! as wide as their reach, so each looks through the 27 cells around it.

use gridloom::Result;
use gridloom::prelude::*;

use super::vector::{Vec3, vec3};
use crate::bench::inputs::Scale;
use crate::bench::twins::{Twins, is_close, randoms};

const PARTICLES_PER_CELL: usize = 4;

/// The cell's place in a cube of `side` cells along each axis, or -1 outside it.
#[device_fn]
fn cell_index(x: i32, y: i32, z: i32, side: i32) -> i32 {
    let is_inside = (0..side).contains(&x) && (0..side).contains(&y) && (0..side).contains(&z);
    if is_inside { (z * side + y) * side + x } else { -1 }
}

#[device_fn]
fn density_at(at: Vec3, positions: &[Vec3], cell_starts: &[u32], side: i32) -> f32 {
    let mut density = 0.0;
    for dz in -1..=1 {
        for dy in -1..=1 {
            for dx in -1..=1 {
                let cell = cell_index(at.x as i32 + dx, at.y as i32 + dy, at.z as i32 + dz, side);
                if cell < 0 {
                    continue;
                }
                for other in cell_starts[cell as usize]..cell_starts[cell as usize + 1] {
                    let offset = positions[other as usize] - at;
                    let closeness = 1.0 - offset.dot(offset);
                    if closeness > 0.0 {
                        density += closeness * closeness * closeness;
                    }
                }
            }
        }
    }
    density
}

#[kernel]
fn neighbours(positions: &[Vec3], cell_starts: &[u32], side: i32, densities: &mut [f32]) {
    let particle = global_id(0);
    densities[particle] = density_at(positions[particle], positions, cell_starts, side);
}

pub fn twins(device: &Device, scale: Scale) -> Result<Twins<f32>> {
    let side = scale.choose(4, 16, 64) as i32;
    let len = PARTICLES_PER_CELL * side.pow(3) as usize;
    let place = |&[x, y, z]: &[f32; 3]| side as f32 * vec3(x, y, z);
    let mut positions: Vec<_> = randoms(3 * len, 5).as_chunks().0.iter().map(place).collect();
    let cell_of = |at: &Vec3| cell_index(at.x as i32, at.y as i32, at.z as i32, side);
    positions.sort_by_key(cell_of);
    let start_of = |cell| positions.partition_point(|at| cell_of(at) < cell) as u32;
    let starts: Vec<_> = (0..=side.pow(3)).map(start_of).collect();
    let inputs = (Array::from_slice(device, &positions)?, Array::from_slice(device, &starts)?);
    let twins = Twins::new(
        size_of_val(&*positions) + size_of_val(&*starts),
        Array::zeros(device, [len])?,
        move |densities| neighbours(&inputs.0, &inputs.1, side, densities).launch(len),
        move |densities| {
            let density = |at: &Vec3| density_at(*at, &positions, &starts, side);
            *densities = positions.iter().map(density).collect();
        },
    );
    Ok(twins.roughly_if_inexact(is_close, 0))
}
