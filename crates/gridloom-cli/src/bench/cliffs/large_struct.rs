//! Loads and stores a struct of 64 bytes whole, to change 12 of them.

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::Twins;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
    rest: [f32; 10],
}

#[device_fn]
fn drift(mut particle: Particle) -> Particle {
    for axis in 0..3 {
        particle.position[axis] += 0.5 * particle.velocity[axis];
    }
    particle
}

#[kernel]
fn drift_all(particles: &mut [Particle]) {
    particles[global_id(0)] = drift(particles[global_id(0)]);
}

pub fn twins(device: &Device, scale: Scale) -> Result<Twins<Particle>> {
    let len = scale.choose(100, 100_000, 6_400_000);
    let particle = Particle { position: [0.0; 3], velocity: [1.0; 3], rest: [2.0; 10] };
    Ok(Twins::new(
        len * size_of::<Particle>(),
        Array::from_slice(device, &vec![particle; len])?,
        move |particles| drift_all(particles).launch(len),
        |particles| particles.iter_mut().for_each(|particle| *particle = drift(*particle)),
    ))
}
