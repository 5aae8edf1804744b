//! Solves for the heat in a plate: `cargo run --release --example conjugate_gradient`.
//!
//! The program is generic, and runs in `f64` too where the device has it.

use gridloom::Result;
use gridloom::prelude::*;
use gridloom_linalg::prelude::*;

const SIDE: usize = 32;
const CELLS: usize = SIDE * SIDE;

/// How much warmer each cell is than its four neighbours, with the plate's edges held at zero.
fn conduction<T: Scalar>(device: &Device) -> Result<Csr<T>> {
    let cells = Expr::<u32>::arange(device, CELLS).reshape([SIDE, SIDE]);
    let link = |from: Expr<u32>, to: Expr<u32>, weight: i32| {
        Csr::from_triplets([CELLS; 2], from.flatten(), to.flatten(), T::of(weight))
    };
    let across = link(cells.slice(s![.., 1..]), cells.slice(s![.., ..-1]), -1)?;
    let lower = across.add(&link(cells.slice(s![1..]), cells.slice(s![..-1]), -1)?)?;
    link(cells.clone(), cells, 4)?.add(&lower)?.add(&lower.transpose()?)
}

/// Heats the plate at two spots, and gives its temperatures as fractions of the highest.
fn heat_plate<T: Scalar + Float>(device: &Device) -> Result<Vec<f32>> {
    let mut heat = vec![T::ZERO; CELLS];
    (heat[9 * SIDE + 8], heat[21 * SIDE + 22]) = (T::of(0.7), T::ONE);
    let (a, b) = (conduction(device)?, Array::from_slice(device, &heat)?);
    let solution = Cg::new().tolerance(20.0 * T::EPSILON.to_f64()).solve(&a, &b)?;

    let (name, steps) = (std::any::type_name::<T>(), solution.iterations());
    println!("{name}: {steps} steps, residual {:.1e}", solution.residual());
    (solution.x() / solution.x().max()).cast().to_vec()
}

fn main() -> Result<()> {
    let device = Device::best()?;
    println!("A plate of {SIDE} x {SIDE} cells on {device}");
    let plate = heat_plate::<f32>(&device)?;
    if device.limits().has_f64() {
        heat_plate::<f64>(&device)?;
    }
    for row in plate.chunks(SIDE) {
        let shade = |warmth: &f32| [b" .:-=+*#%@"[(warmth.sqrt() * 9.9) as usize] as char; 2];
        println!("{}", row.iter().flat_map(shade).collect::<String>());
    }
    Ok(())
}
