//! Solves for the heat in a plate: `cargo run --release --example conjugate_gradient`.
//!
//! A kernel multiplies by a sparse matrix, and expressions do the rest. The solver is generic, and
//! runs in `f64` too where the device has it.

use gridloom::Result;
use gridloom::prelude::*;

const SIDE: usize = 32;

/// A sparse matrix in compressed rows: row `i` is entries `starts[i]..starts[i + 1]`.
struct Csr<T> {
    starts: Array<u32>,
    columns: Array<u32>,
    values: Array<T>,
}

#[kernel]
fn multiply<T: Float>(starts: &[u32], columns: &[u32], values: &[T], x: &[T], y: &mut [T]) {
    let row = global_id(0);
    let mut sum = T::ZERO;
    for entry in starts[row] as usize..starts[row + 1] as usize {
        sum += values[entry] * x[columns[entry] as usize];
    }
    y[row] = sum;
}

/// The `x` for which `a x = b`, if `a` is symmetric and positive definite, and the steps taken.
fn solve<T: Float>(a: &Csr<T>, b: &Array<T>) -> Result<(Array<T>, usize)> {
    let mut x = Array::zeros(b.device(), b.shape())?;
    let (mut residual, mut direction, mut image) = (b.clone(), b.clone(), x.clone());
    let mut error = b.square().sum().eval()?;
    let tolerance = error.item()? * T::EPSILON * T::EPSILON;
    let mut steps = 0usize;
    // The scalars stay on the device, and the host looks at one only every ten steps.
    while steps < b.len() && (!steps.is_multiple_of(10) || error.item()? > tolerance) {
        multiply(&a.starts, &a.columns, &a.values, &direction, &mut image).launch(b.len())?;
        let stride = (&error / direction.matmul(&image)).eval()?;
        (x, residual) = eval((&x + &stride * &direction, &residual - &stride * &image))?;
        let next_error = residual.square().sum().eval()?;
        direction.assign(&residual + &next_error / &error * &direction)?;
        error = next_error;
        steps += 1;
    }
    Ok((x, steps))
}

/// How much warmer each cell is than its four neighbours, with the plate's edges held at zero.
fn conduction<T: Float>(device: &Device) -> Result<Csr<T>> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for cell in 0..SIDE * SIDE {
        let (y, x) = (cell / SIDE, cell % SIDE);
        let stencil =
            [(y.wrapping_sub(1), x), (y, x.wrapping_sub(1)), (y, x), (y, x + 1), (y + 1, x)];
        for other in stencil.into_iter().filter(|&(y, x)| y < SIDE && x < SIDE) {
            columns.push((other.0 * SIDE + other.1) as u32);
            values.push(T::of(if other == (y, x) { 4 } else { -1 }));
        }
        starts.push(columns.len() as u32);
    }
    Ok(Csr {
        starts: Array::from_slice(device, &starts)?,
        columns: Array::from_slice(device, &columns)?,
        values: Array::from_slice(device, &values)?,
    })
}

/// Heats the plate at two spots, and gives its temperatures as fractions of the highest.
fn heat_plate<T: Float>(device: &Device) -> Result<Vec<f32>> {
    let mut heat = vec![T::ZERO; SIDE * SIDE];
    (heat[9 * SIDE + 8], heat[21 * SIDE + 22]) = (T::of(0.7), T::ONE);
    let (a, b) = (conduction(device)?, Array::from_slice(device, &heat)?);
    let (x, steps) = solve(&a, &b)?;

    let mut image = Array::zeros(device, b.shape())?;
    multiply(&a.starts, &a.columns, &a.values, &x, &mut image).launch(b.len())?;
    let worst = (image - b).abs().max().item()?.to_f64();
    println!("{}: {steps} steps, largest residual {worst:.1e}", std::any::type_name::<T>());
    (&x / x.max()).cast().to_vec()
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
