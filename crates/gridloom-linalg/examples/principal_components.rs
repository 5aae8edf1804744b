//! Cleans noisy pictures of faces: `cargo run --release --example principal_components`.
//!
//! The faces differ in only a few ways, and the noise in every way, so the first principal
//! components hold the faces. The rows of `faces.png` show some noisy faces, those components, and
//! the same faces rebuilt from them.

use std::error::Error;

use gridloom::prelude::*;
use gridloom_linalg::prelude::*;

const FACES: usize = 600;
const SIDE: usize = 32;
const COMPONENTS: usize = 10;
const ZOOM: usize = 3;

/// The coordinates and each trait go from -1 to 1.
#[device_fn]
fn face(y: f32, x: f32, width: f32, smile: f32, eyes: f32) -> f32 {
    let inside = |distance: f32| 0.5 - (distance * 14.0).tanh() / 2.0;
    let head = inside((x / (0.8 + 0.12 * width)).hypot(y) - 0.9);
    let eye = inside((x.abs() - 0.3).hypot(y + 0.25) - 0.13 - 0.07 * eyes);
    let mouth = inside((y - 0.4 + smile * (x * x - 0.08)).abs() - 0.08) * inside(x.abs() - 0.45);
    0.15 + 0.7 * head * (1.0 - eye) * (1.0 - mouth)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (device, mut random) = (Device::best()?, Generator::seeded(1));
    let x = Expr::linspace(&device, -1.0, 1.0, SIDE);
    let [width, smile, eyes] =
        [(); 3].map(|()| random.uniform::<f32>(&device, [FACES, 1, 1]) * 2.0 - 1.0);
    let clean = face::map(x.insert_axis(1), &x, width, smile, eyes).reshape([FACES, SIDE * SIDE]);
    let noisy = (&clean + 0.1 * random.normal::<f32>(&device, [FACES, SIDE * SIDE])).eval()?;

    let mean = noisy.mean_axis(0).eval()?;
    let components = (&noisy - &mean).svd().2.slice(s![..COMPONENTS]).eval()?;
    let rebuilt = ((&noisy - &mean).matmul(components.t()).matmul(&components) + mean).eval()?;

    let error = |faces: &Array<f32>| (faces - &clean).square().mean().sqrt().item();
    println!("Error with noise: {:.4}", error(&noisy)?);
    println!("Error from {COMPONENTS} components on {device}: {:.4}", error(&rebuilt)?);

    let first = |faces: &Array<f32>| faces.slice(s![..COMPONENTS]);
    let rows = Expr::stack(0, [first(&noisy), components * 4.0 + 0.5, first(&rebuilt)]);
    let sheet = rows.reshape([3, COMPONENTS, SIDE, 1, SIDE, 1]).permuted_axes([0, 2, 3, 1, 4, 5]);
    let pixels = (sheet.broadcast([3, SIDE, ZOOM, COMPONENTS, SIDE, ZOOM]) * 255.0).cast::<u8>();
    let [width, height] = [COMPONENTS, 3].map(|faces| (faces * SIDE * ZOOM) as u32);
    image::save_buffer("faces.png", &pixels.to_vec()?, width, height, image::ColorType::L8)?;
    println!("Wrote faces.png");
    Ok(())
}
