//! Takes stripes out of a picture: `cargo run --release --example spectrum`.
//!
//! A pattern that covers a whole picture is only a few bright points in its Fourier transform.
//! `spectrum.png` shows the striped picture, its spectrum, and what is left without those points.

use std::f32::consts::TAU;

use gridloom::prelude::*;
use gridloom_image::prelude::*;

const HEIGHT: usize = 256;
const WIDTH: usize = 320;

/// A soft step from 0 to 1.
#[device_fn]
fn beyond(edge: f32) -> f32 {
    (edge * 150.0).tanh() / 2.0 + 0.5
}

/// A sun behind hills. Both coordinates are in picture heights.
#[device_fn]
fn landscape(y: f32, x: f32) -> f32 {
    let mut shade = 0.45 + 0.3 * y + 0.25 * beyond(0.13 - (y - 0.36).hypot(x - 0.8));
    for hill in 1..4 {
        let near = hill as f32;
        let ridge = 0.4 + 0.12 * near + 0.07 * ((8.0 - near) * x + 2.0 * near).sin();
        shade += (0.55 - 0.12 * near - shade) * beyond(y - ridge);
    }
    shade
}

fn main() -> gridloom::Result<()> {
    let device = Device::best()?;
    let y = Expr::<f32>::arange(&device, HEIGHT).insert_axis(1) / HEIGHT as f32;
    let x = Expr::<f32>::arange(&device, WIDTH) / WIDTH as f32;
    let clean = landscape::map(&y, &x * (WIDTH as f32 / HEIGHT as f32)).eval()?;
    let stripes = |down: f32, across: f32| 0.15 * (TAU * (down * &y + across * &x)).sin();
    let striped = (&clean + stripes(21.0, 34.0) + stripes(-40.0, 17.0)).eval()?;

    // In a natural picture, strength falls as frequency rises. Drop whatever defies that.
    let spectrum = striped.cast::<Complex<f32>>().fftn([0, 1]).eval()?;
    let strength = spectrum.abs() / striped.len() as f32;
    let down = Expr::<f32>::fftfreq(&device, HEIGHT).insert_axis(1);
    let frequency = down.hypot(Expr::fftfreq(&device, WIDTH));
    let kept = (&strength * frequency).lt(0.003).select(&spectrum, Complex::ZERO);
    let restored = kept.ifftn([0, 1]).re().eval()?;

    let error = |picture: &Array<f32>| (picture - &clean).square().mean().sqrt().item();
    println!("Error with stripes: {:.4}", error(&striped)?);
    println!("Error after filtering on {device}: {:.4}", error(&restored)?);

    let centred = 1.2 + strength.fftshift([0, 1]).log10() / 5.0;
    let panels = Expr::<f32>::concatenate(1, [striped.into(), centred, restored.into()]);
    panels.rescaled::<u8>().save_image("spectrum.png")?;
    println!("Wrote spectrum.png");
    Ok(())
}
