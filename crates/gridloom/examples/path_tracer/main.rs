//! Traces paths of light among spheres: `cargo run --release --example path_tracer`.
//!
//! `tracer.rs` is the kernel, in ordinary Rust: enums, `Option`, iterators and a struct of slices.
//! This file builds the scene, and writes the picture to `path_tracer.png`. The side of the picture
//! and the number of paths for each pixel may be given as arguments.

mod scene;
mod tracer;
mod vector;

use std::error::Error;

use gridloom::prelude::*;

use tracer::{SceneArgs, render};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let side = arguments.next().map_or(Ok(512), |side| side.parse())?;
    let samples = arguments.next().map_or(Ok(64), |samples| samples.parse())?;

    let device = Device::best()?;
    let mut rng = fastrand::Rng::with_seed(1);
    let spheres = scene::spheres((0..200).map(|_| std::array::from_fn(|_| rng.f32())));
    let nodes = Array::from_slice(&device, &scene::tree(&spheres))?;
    let spheres = Array::from_slice(&device, &spheres)?;

    let mut light = Array::zeros(&device, [side, side])?;
    let scene = SceneArgs { nodes: &nodes, spheres: &spheres };
    let ((), profile) =
        device.profile(|| render(scene, samples, &mut light).launch([side, side]))?;
    println!("{profile}");

    let pixels = (light.to_scalars::<f32>()?.sqrt() * 255.0).cast::<u8>().to_vec()?;
    image::save_buffer(
        "path_tracer.png",
        &pixels,
        side as u32,
        side as u32,
        image::ColorType::Rgb8,
    )?;
    println!("Wrote path_tracer.png, with {samples} paths a pixel on {device}");
    Ok(())
}
