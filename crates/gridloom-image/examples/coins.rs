//! Counts coins: `cargo run --release --example coins [PHOTO]`.
//!
//! Edges outline the coins, whatever the light. Filling the outlines gives their discs, and wearing
//! those down parts any that touch. `coins-counted.png` shows the photo, its edges and each coin.
//! Without a photo, it draws one.

use gridloom::Result;
use gridloom::prelude::*;
use gridloom_image::prelude::*;

/// The height that a photo is brought to, which the sizes below suit.
const HEIGHT: usize = 300;
/// A coin's radius is more than this.
const LEAST_RADIUS: usize = 13;

fn main() -> Result<()> {
    let device = Device::best()?;
    let photo = match std::env::args_os().nth(1) {
        Some(path) => load_image_as::<f32>(&device, path)?.rgb_to_grey(),
        None => draw(&device)?.into(),
    };
    let width = (photo.len_of(1)? * HEIGHT).div_ceil(photo.len_of(0)?);
    let photo = photo.resize([HEIGHT, width], Interpolation::Linear).eval()?;

    let outside = Padding::Constant(false);
    let edges = photo.canny(2.0, 0.08, 0.2).eval()?;
    let discs = edges.closing(&Footprint::ball([2, 2])?, outside).fill_holes([0, 1]);
    let middle = Footprint::ball([LEAST_RADIUS; 2])?;
    let (middles, count) = discs.erode(&middle, outside).label(Connectivity::Corners)?;
    println!("Coins found on {device}: {count}");

    // Each coin grows back from its middle, and gets a hue far from those of the coins before it.
    let coins = middles.dilate(&middle, Padding::Constant(0));
    let hue = (coins.cast::<f32>() * 0.382).fract();
    let tinted = Expr::<f32>::stack(2, [hue, coins.gt(0).select(0.6, 0.0), photo.clone().into()]);
    let panels = [photo.grey_to_rgb(), edges.cast::<f32>().grey_to_rgb(), tinted.hsv_to_rgb()];
    Expr::concatenate(1, panels).rescaled::<u8>().save_image("coins-counted.png")?;
    println!("Wrote coins-counted.png");
    Ok(())
}

/// Coins on a table that is lit from one side, so that no one threshold would find them.
fn draw(device: &Device) -> Result<Array<f32>> {
    let coins: [[f32; 3]; 14] = [
        [48.0, 52.0, 27.0],
        [42.0, 135.0, 20.0],
        [62.0, 214.0, 31.0],
        [86.0, 262.0, 23.0],
        [45.0, 345.0, 25.0],
        [140.0, 42.0, 21.0],
        [136.0, 126.0, 33.0],
        [168.0, 226.0, 24.0],
        [146.0, 338.0, 30.0],
        [238.0, 62.0, 32.0],
        [226.0, 148.0, 19.0],
        [254.0, 180.0, 24.0],
        [244.0, 272.0, 28.0],
        [250.0, 356.0, 20.0],
    ];
    let mut picture = Array::zeros(device, [HEIGHT, 400])?;
    paint(&Array::from_slice(device, &coins)?, &mut picture, &mut Generator::seeded(1))
        .launch([HEIGHT, 400])?;
    Ok(picture)
}

/// Each coin is a row, a column and a radius.
#[kernel]
fn paint(coins: &[[f32; 3]], picture: &mut View<f32, 2>, rng: &mut Rng) {
    let (y, x) = (global_id(0) as f32, global_id(1) as f32);
    let mut shade = 0.4;
    for &[row, column, radius] in coins {
        let from_middle = (y - row).hypot(x - column);
        let relief = 0.85 + 0.06 * (14.0 * from_middle / radius).cos();
        shade += (relief - shade) * (radius - from_middle).clamp(0.0, 1.0);
    }
    let light = 1.05 - 0.6 * x / picture.dim(1) as f32;
    picture[[global_id(0), global_id(1)]] = shade * light + 0.03 * rng.normal::<f32>();
}
