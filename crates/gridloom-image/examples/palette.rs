//! Reduces a picture to 16 colours by k-means: `cargo run --release --example palette [PHOTO]`.
//!
//! Expressions choose the colours from a sample of the pixels, and a kernel repaints them all.
//! Without a photo, another kernel draws a picture first.

use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use gridloom::prelude::*;
use gridloom_image::prelude::*;
use indicatif::ProgressBar;

const COLOURS: usize = 16;
const ROUNDS: u64 = 40;
/// More pixels than this would hardly change the colours.
const SAMPLE: usize = 1 << 17;

fn main() -> ExitCode {
    match run(std::env::args_os().nth(1).map(PathBuf::from)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(photo: Option<PathBuf>) -> Result<(), Box<dyn Error>> {
    let device = Device::best()?;
    let mut picture = match &photo {
        Some(path) => load_image(&device, path)?.with_channels(4).eval()?,
        None => draw(&device, 900, 1200)?,
    };
    let (height, width) = (picture.shape()[0], picture.shape()[1]);

    let start = Instant::now();
    let palette = choose_colours(&device, &picture)?;
    repaint(&palette, &mut picture).launch([height, width])?;
    device.sync()?;
    let time = start.elapsed();

    let name = photo.as_deref().and_then(Path::file_stem).unwrap_or("julia".as_ref());
    let output = format!("{}-{COLOURS}-colours.png", name.display());
    picture.save_image(&output)?;
    let summary =
        format!("{width} x {height} pixels to {COLOURS} colours on {device} in {time:.2?}");
    match writeln!(io::stdout(), "Reduced {summary}.\nWrote {output}") {
        // A reader such as `head` may stop early.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Lloyd's algorithm. No table of distances or memberships is ever stored: they fuse away.
fn choose_colours(device: &Device, picture: &Array<u8>) -> gridloom::Result<Array<f32>> {
    let pixels = picture.reshape([picture.len() / 4, 4]);
    // What cannot be seen has no say, unless nothing can.
    let visible = pixels.compress(0, pixels.slice(s![.., 3]).gt(0))?;
    let pixels = if visible.is_empty() { pixels } else { visible.into() };
    // An odd step keeps the sample from falling into a few columns.
    let step = (pixels.shape()?[0] / SAMPLE) | 1;
    let sample = pixels.slice(s![..;step, ..3]).t().cast::<f32>().eval()?;
    let count = sample.shape()[1];

    let clusters = Expr::<u64>::arange(device, COLOURS);
    let mut colours =
        sample.t().take_axis(0, &(&clusters * count as u64 / COLOURS as u64)).eval()?;
    let progress = ProgressBar::new(ROUNDS);
    for _ in 0..ROUNDS {
        let distances = (&sample - colours.insert_axis(2)).square().sum_axis(1);
        let (nearest, misfit) = eval((distances.argmin_axis(0), distances.min_axis(0)))?;
        drop(distances);

        let members = nearest.eq(clusters.reshape([COLOURS, 1, 1])).cast::<f32>();
        let sizes = members.sum_axis(2);
        let means = (members * &sample).sum_axis(2) / &sizes;
        // A colour that no pixel chose moves to the pixel that is worst off.
        colours.assign(sizes.gt(0.0).select(means, sample.take_axis(1, misfit.argmax())))?;
        device.sync()?;
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(colours)
}

/// Gives each pixel the nearest colour of the palette, and leaves its opacity alone.
#[kernel]
fn repaint(palette: &View<f32, 2>, picture: &mut View<u8, 3>) {
    let (y, x) = (global_id(0), global_id(1));
    let pixel = [picture[[y, x, 0]] as f32, picture[[y, x, 1]] as f32, picture[[y, x, 2]] as f32];
    let (mut nearest, mut least) = (0, f32::INFINITY);
    for colour in 0..COLOURS {
        let red = pixel[0] - palette[[colour, 0]];
        let green = pixel[1] - palette[[colour, 1]];
        let blue = pixel[2] - palette[[colour, 2]];
        let distance = red * red + green * green + blue * blue;
        if distance < least {
            nearest = colour;
            least = distance;
        }
    }
    for channel in 0..3 {
        picture[[y, x, channel]] = palette[[nearest, channel]].round() as u8;
    }
}

fn draw(device: &Device, height: usize, width: usize) -> gridloom::Result<Array<u8>> {
    let mut picture = Array::zeros(device, [height, width, 4])?;
    julia(&mut picture).launch([height, width])?;
    Ok(picture)
}

/// A Julia set, shaded smoothly so that it has thousands of colours.
#[kernel]
fn julia(picture: &mut View<u8, 3>) {
    let (row, column) = (global_id(0), global_id(1));
    let scale = 3.2 / picture.dim(1) as f32;
    let mut x = (column as f32 - picture.dim(1) as f32 / 2.0) * scale;
    let mut y = (row as f32 - picture.dim(0) as f32 / 2.0) * scale;
    let mut steps = 0;
    while steps < 300 && x * x + y * y < 256.0 {
        let next_x = x * x - y * y - 0.8;
        y = 2.0 * x * y + 0.156;
        x = next_x;
        steps += 1;
    }
    let escape = steps as f32 + 3.0 - (x * x + y * y).max(256.0).log2().log2();
    for channel in 0..3 {
        let phase = 0.55 * escape.sqrt() + 2.6 + 0.6 * channel as f32;
        picture[[row, column, channel]] = (127.5 + 127.5 * phase.cos()) as u8;
    }
    picture[[row, column, 3]] = 255;
}
