//! Stitches two overlapping views: `cargo run --release --example panorama [FIRST SECOND]`.
//!
//! Features that both views have give the homography between them. Both are then warped onto one
//! canvas, where each fades out towards its own edges. Without photos, it draws two views of a town.

use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};
use gridloom_image::prelude::*;

/// Features are looked for in a copy with at most this many pixels along each axis.
const LONGEST_SEARCHED: usize = 1000;

fn main() -> Result<()> {
    let device = Device::best()?;
    let load = |path| load_image(&device, path)?.with_channels(3).eval();
    let views = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => draw(&device)?,
        [first, second] => [load(first)?, load(second)?],
        _ => return Err(Error::new(ErrorKind::InvalidInput, "give two photos, or none")),
    };
    let second_to_first = align(&views[1], &views[0])?;

    // The canvas is the first view's plane. A view that is far aslant would fill all of it.
    let reach = views[0].shape()[0].max(views[0].shape()[1]) as f64;
    let second = corners(&views[1])
        .map(|it| second_to_first.apply(it).map(|x| x.clamp(-2.0 * reach, 3.0 * reach)));
    let all = [corners(&views[0]), second].concat();
    let bounds = |axis: usize| {
        all.iter().fold((0.0f64, 0.0f64), |(low, high), it| (low.min(it[axis]), high.max(it[axis])))
    };
    let [(top, bottom), (left, right)] = [0, 1].map(bounds);
    let canvas = [bottom - top, right - left].map(|len| len.ceil() as usize + 1);
    let to_first = Homography::translation([top.floor(), left.floor()])?;

    let (first, first_weight) = warped(&views[0], &to_first, canvas)?;
    let (second, second_weight) =
        warped(&views[1], &to_first.then(&second_to_first.inverse()), canvas)?;
    let overlap = (first_weight.gt(0.0) & second_weight.gt(0.0)).cast::<f32>();
    println!(
        "Difference where they overlap, out of 255: {:.1}",
        (&first - &second).abs().average(overlap).item()?
    );

    let blend = (first * &first_weight + second * &second_weight) / (first_weight + second_weight);
    blend.rounded::<u8>().save_image("panorama.png")?;
    println!("Wrote panorama.png");
    Ok(())
}

/// The homography from the points of one view to those of the other.
fn align(from: &Array<u8>, to: &Array<u8>) -> Result<Homography> {
    let step = from
        .shape()
        .iter()
        .chain(to.shape())
        .fold(1, |most, len| len.div_ceil(LONGEST_SEARCHED).max(most));
    let features = |view: &Array<u8>| {
        let [height, width] = [0, 1].map(|axis| view.shape()[axis] / step);
        let whole_steps = view.slice(s![..height * step, ..width * step]).rgb_to_grey();
        Orb::new().features(1500).detect(whole_steps.resize([height, width], Interpolation::Linear))
    };
    let (points, twins) = features(from)?.matches(&features(to)?, 0.8)?;
    let enlarged = |points: &Array<f32>| (points + 0.5) * step as f32 - 0.5;
    let (homography, inliers) =
        Homography::ransac(enlarged(&points), enlarged(&twins), 2.0 * step as f64)?;
    println!(
        "{} of {} matches agree, on {}",
        inliers.count().item()?,
        inliers.len(),
        from.device()
    );
    Ok(homography)
}

fn corners(view: &Array<u8>) -> [[f64; 2]; 4] {
    let [bottom, right] = [0, 1].map(|axis| view.shape()[axis] as f64 - 1.0);
    [[0.0, 0.0], [0.0, right], [bottom, 0.0], [bottom, right]]
}

/// A view on the canvas, and its weight there: the distance to its nearest edge.
fn warped(
    view: &Array<u8>,
    to_view: &Homography,
    canvas: [usize; 2],
) -> Result<(Array<f32>, Array<f32>)> {
    let inwards = |axis: usize| {
        let place =
            Expr::<f32>::indices(view.device(), [view.shape()[0], view.shape()[1], 1], axis);
        place.minimum(place.flip(axis)) + 1.0
    };
    let warp = |x: Expr<f32>, padding| {
        x.warp_perspective([0, 1], to_view, canvas, Sampler::new(Interpolation::Linear, padding))
    };
    eval((
        warp(view.cast(), Padding::Edge),
        warp(inwards(0).minimum(inwards(1)), Padding::Constant(0.0)),
    ))
}

/// The left of a scene, and its right as a camera that has turned would see it.
fn draw(device: &Device) -> Result<[Array<u8>; 2]> {
    let [y, x] = [0, 1].map(|axis| Expr::<u32>::indices(device, [1000, 2000], axis));
    let fine = Array::to_scalars::<f32>(&town::map(y, x).eval()?)?;
    let scene = fine.hsv_to_rgb().resize([500, 1000, 3], Interpolation::Linear).rescaled::<u8>();
    let turned = Homography::new([[0.93, -0.12, 88.0], [0.05, 0.72, 345.0], [0.0, -3e-4, 1.0]])?;
    let sampler = Sampler::new(Interpolation::Cubic, Padding::Edge);
    let views = eval((
        scene.slice(s![70..430, 40..560]),
        scene.warp_perspective([0, 1], &turned, [360, 520], sampler),
    ))?;
    Ok(views.into())
}

/// A number from 0 to 1 that looks random.
#[device_fn]
fn chance(a: u32, b: u32) -> f32 {
    let bits =
        (a.wrapping_mul(0x9E37_79B1) ^ b.wrapping_mul(0x85EB_CA6B)).wrapping_mul(0xC2B2_AE35);
    ((bits ^ (bits >> 15)).wrapping_mul(0x2C1B_3C6D) >> 8) as f32 / (1 << 24) as f32
}

/// Three rows of houses at dusk, as hue, saturation and value.
#[device_fn]
fn town(y: u32, x: u32) -> [f32; 3] {
    let down = y as f32 / 1000.0;
    let mut colour = [0.62 + 0.65 * down, 0.55 - 0.3 * down, 0.55 + 0.7 * down];
    for row in 0..3 {
        let (width, pitch) = (96 + 32 * row, 16 + 8 * row);
        let house = x / width + 100 * row;
        let roof = 220 + 190 * row + (260.0 * chance(house, 1)) as u32;
        if y >= roof && x % width < width - 6 {
            let is_window = x % width % pitch > pitch / 3 && (y - roof) % (pitch + 8) > pitch / 2;
            colour = match is_window && chance(x / pitch + house, (y - roof) / (pitch + 8)) < 0.35 {
                true => [0.12, 0.5, 1.0],
                false => [
                    0.55 + 0.2 * chance(house, 2),
                    0.35,
                    0.45 - 0.13 * row as f32 + 0.1 * chance(house, 3),
                ],
            };
        }
    }
    colour
}
