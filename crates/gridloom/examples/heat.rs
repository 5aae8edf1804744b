//! Heat spreading from a ring of heaters across a plate with slots cut in it, stepped through a graph.
//!
//! `cargo run --release --example heat [PICTURE] [SIDE]` writes the plate's temperatures as a PNG,
//! and prints where the time of one round goes.

use std::error::Error;
use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use gridloom::prelude::*;

const AIR: u8 = 0;
const METAL: u8 = 1;
const HEATER: u8 = 2;

/// Even, so that each round ends with the two arrays where it found them.
const STEPS_PER_ROUND: usize = 50;

/// A round plate, with heaters on its left half and a wall of slots down its middle.
#[kernel]
fn draw_plate(plate: &mut View<u8, 2>) {
    let (row, column) = (global_id(0), global_id(1));
    let y = 2.0 * row as f32 / plate.dim(0) as f32 - 1.0;
    let x = 2.0 * column as f32 / plate.dim(1) as f32 - 1.0;
    let from_heaters = (distance(x + 0.35, y) - 0.25).abs();
    let in_slot = (x - 0.05).abs() < 0.02 && (y * 12.0).cos() < 0.5;
    plate[[row, column]] = if distance(x, y) > 0.95 || in_slot {
        AIR
    } else if from_heaters < 0.02 {
        HEATER
    } else {
        METAL
    };
}

#[device_fn]
fn distance(x: f32, y: f32) -> f32 {
    (x * x + y * y).sqrt()
}

/// The heat that flows into a cell from one neighbour. Air carries none.
#[device_fn]
fn inflow(material: u8, theirs: f32, ours: f32) -> f32 {
    if material == AIR { 0.0 } else { 0.24 * (theirs - ours) }
}

/// One step in time, for the cells that have four neighbours.
#[kernel]
fn diffuse(plate: &View<u8, 2>, now: &View<f32, 2>, next: &mut View<f32, 2>) {
    let (r, c) = (global_id(0) + 1, global_id(1) + 1);
    let here = now[[r, c]];
    let gain = inflow(plate[[r - 1, c]], now[[r - 1, c]], here)
        + inflow(plate[[r + 1, c]], now[[r + 1, c]], here)
        + inflow(plate[[r, c - 1]], now[[r, c - 1]], here)
        + inflow(plate[[r, c + 1]], now[[r, c + 1]], here);
    next[[r, c]] = match plate[[r, c]] {
        HEATER => 1.0,
        METAL => here + gain,
        _ => 0.0,
    };
}

/// Red, green and blue bytes: from dark blue through red and yellow to white, and black for air.
#[device_fn]
fn glow(material: u8, temperature: f32) -> [u8; 3] {
    let heat = 3.0 * temperature.sqrt();
    let blue = (heat - 2.0).max(0.3 - 0.3 * heat);
    let scale = if material == AIR { 0.0 } else { 255.0 };
    [(scale * heat) as u8, (scale * (heat - 1.0)) as u8, (scale * blue) as u8]
}

fn simulate(path: &str, side: usize) -> Result<(), Box<dyn Error>> {
    let (device, mut out) = (Device::best()?, std::io::stdout());
    let mut plate = Array::zeros(&device, [side, side])?;
    draw_plate(&mut plate).launch([side, side])?;
    let mut now = Array::zeros(&device, [side, side])?;
    let mut next = Array::zeros(&device, [side, side])?;

    let graph = Graph::new(&device);
    let mut round = || {
        graph.run(|| {
            for _ in 0..STEPS_PER_ROUND {
                diffuse(&plate, &now, &mut next).launch([side - 2, side - 2])?;
                std::mem::swap(&mut now, &mut next);
            }
            Ok(())
        })
    };

    // The time that heat takes to cross the plate grows with the square of its side.
    let rounds = (side * side / 16).div_ceil(STEPS_PER_ROUND);
    let start = Instant::now();
    (0..rounds).try_for_each(|_| round())?;
    device.sync()?;
    let (steps, time) = (rounds * STEPS_PER_ROUND, start.elapsed());
    writeln!(out, "{steps} steps of {side} x {side} cells on {device} in {time:.2?}")?;
    writeln!(out, "{:?}\n", graph.stats())?;

    let ((), profile) = device.profile(round)?;
    writeln!(out, "{profile}\n")?;

    let pixels = glow::map(&plate, &now).to_vec()?;
    let (bytes, side) = (pixels.as_flattened(), u32::try_from(side)?);
    image::save_buffer(path, bytes, side, side, image::ColorType::Rgb8)
        .map_err(|error| format!("cannot write {path}: {error}"))?;
    writeln!(out, "wrote {path}")?;
    Ok(())
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().unwrap_or_else(|| "heat.png".into());
    let outcome = match arguments.next().map_or(Ok(256), |side| side.parse()) {
        Ok(side @ 3..) => simulate(&path, side),
        _ => Err("the side must be a whole number of cells, 3 or more".into()),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
