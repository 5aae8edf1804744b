//! Times dense factorisations and sparse products in `f32`, and prints JSON for `benchmarks/linalg.py`.
//!
//! A time is the wall time of a call in a synchronised batch: the median of five batches.

use std::time::Instant;

use clap::Parser;
use gridloom::Result;
use gridloom::prelude::*;
use gridloom_linalg::prelude::*;

#[derive(Parser)]
struct Options {
    /// `FUNCTION/COUNT/ORDER`, `laplacian/SIDE` or `power_law/ROWS`.
    #[arg(default_values = ["solve/1/1024", "svd/65536/3", "laplacian/1024"])]
    workloads: Vec<String>,
    /// Prints each workload's profile to standard error.
    #[arg(long)]
    profile: bool,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// Runs once, and gives the output whose mean magnitude is the checksum.
type Workload = Box<dyn Fn() -> Result<Array<f32>>>;

/// Well-mixed bits that a peer can compute too.
fn hashes(device: &Device, len: usize) -> Expr<u32> {
    let bits = (Expr::<u32>::arange(device, len) + 1) * 0x9E37_79B1;
    let bits = (&bits ^ (&bits >> 15)) * 0x85EB_CA6B;
    &bits ^ (&bits >> 13)
}

fn noise(device: &Device, shape: &[usize]) -> Expr<f32> {
    (hashes(device, shape.iter().product()).cast::<f32>() / 2f32.powi(32) - 0.5).reshape(shape)
}

fn dense(device: &Device, function: &str, count: usize, order: usize) -> Result<Workload> {
    let random = noise(device, &[count, order, order]);
    let heavy = Expr::eye(device, order) * (order as f32).sqrt();
    let a = match function {
        "cholesky" => &random + random.matrix_transpose() + heavy * 2.0,
        "eigh" => &random + random.matrix_transpose(),
        "solve" | "inv" => random + heavy.flip(0),
        _ => random,
    };
    let (a, b) = eval((a, noise(device, &[count, order, 1])))?;
    Ok(match function {
        "solve" => Box::new(move || a.solve(&b).eval()),
        "inv" => Box::new(move || a.inv().eval()),
        "cholesky" => Box::new(move || a.cholesky().eval()),
        "qr" => Box::new(move || Ok(eval(a.qr())?.1)),
        "eigh" => Box::new(move || Ok(eval(a.eigh())?.0)),
        "svd" => Box::new(move || Ok(eval(a.svd())?.1)),
        _ => panic!("no function is named {function}"),
    })
}

/// The five-point stencil of a square grid.
fn laplacian(device: &Device, side: usize) -> Result<Csr<f32>> {
    let (cells, side) = (Expr::<i32>::arange(device, side * side).insert_axis(1), side as i32);
    let offsets = Array::from_slice(device, &[-side, -1, 0, 1, side])?;
    let (others, len) = (&cells + &offsets, cells.len()?);
    let is_in_line = (&others / side).eq(&cells / side) | offsets.abs().eq(side);
    let kept = others.ge(0) & others.lt(side * side) & is_in_line;
    let values = offsets.eq(0).select(4.0, -1.0).broadcast([len, 5]).extract(&kept)?;
    let rows = cells.broadcast([len, 5]).extract(&kept)?;
    Csr::from_triplets([len, len], rows, others.extract(&kept)?, values)
}

/// Sixteen entries for each row, shared out so that the `k`th longest row has about `k^-0.75` as
/// many as the longest.
fn power_law(device: &Device, len: usize) -> Result<Csr<f32>> {
    let bits = hashes(device, 32 * len).reshape([2, 16 * len]).cast::<u64>();
    let squared = bits.slice(s![0]).square() >> 32;
    let rank = ((squared.square() >> 32) * len as u64) >> 32;
    let (rows, columns) = (rank * 7919 % len as u64, bits.slice(s![1]) % len as u64);
    Csr::from_triplets([len, len], rows, columns, noise(device, &[16 * len]))
}

fn workload(device: &Device, name: &str) -> Result<Workload> {
    let (kind, sizes) = name.split_once('/').expect("a workload has sizes");
    let sizes: Vec<usize> = sizes.split('/').map(|it| it.parse().expect("a size")).collect();
    let a = match (kind, &sizes[..]) {
        (function, &[count, order]) => return dense(device, function, count, order),
        ("laplacian", &[side]) => laplacian(device, side)?,
        ("power_law", &[rows]) => power_law(device, rows)?,
        _ => panic!("no workload is named {name}"),
    };
    let x = noise(device, &a.shape()[1..]).eval()?;
    Ok(Box::new(move || a.matmul(&x).eval()))
}

fn seconds(device: &Device, work: &Workload) -> Result<f64> {
    let batch = |calls: usize| -> Result<f64> {
        let start = Instant::now();
        (0..calls).try_for_each(|_| work().map(drop))?;
        device.sync().map(|()| start.elapsed().as_secs_f64() / calls as f64)
    };
    let calls = ((0.05 / batch(1)?) as usize).clamp(1, 50);
    let mut times = (0..5).map(|_| batch(calls)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[2])
}

fn main() -> Result<()> {
    let (options, device) = (Options::parse(), Device::best()?);
    let mut report = serde_json::Map::new();
    for name in options.workloads {
        let work = workload(&device, &name)?;
        let checksum = work()?.abs().mean().item()?;
        let microseconds = seconds(&device, &work)? * 1e6;
        if options.profile {
            eprintln!("{name}: {microseconds:.0} µs\n{}", device.profile(&work)?.1);
        }
        report.insert(
            name,
            serde_json::json!({ "microseconds": microseconds, "checksum": checksum }),
        );
    }
    println!("{}", serde_json::Value::Object(report));
    Ok(())
}
