//! Times dense factorisations and sparse products in `f32`, and prints JSON for `benchmarks/linalg.py`.
//!
//! A workload is `FUNCTION/COUNT/ORDER`, `laplacian/SIDE` or `power_law/ROWS`.

#[path = "../../../benchmarks/harness.rs"]
mod harness;

use gridloom::Result;
use gridloom::prelude::*;
use gridloom_linalg::prelude::*;

use self::harness::{Workload, hashes, noise, timed};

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
        "solve" => timed(move || a.solve(&b).eval()),
        "inv" => timed(move || a.inv().eval()),
        "cholesky" => timed(move || a.cholesky().eval()),
        "qr" => timed(move || Ok(eval(a.qr())?.1)),
        "eigh" => timed(move || Ok(eval(a.eigh())?.0)),
        "svd" => timed(move || Ok(eval(a.svd())?.1)),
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

fn workload(device: &Device, kind: &str, sizes: &[usize]) -> Result<Workload> {
    let a = match (kind, sizes) {
        (function, &[count, order]) => return dense(device, function, count, order),
        ("laplacian", &[side]) => laplacian(device, side)?,
        ("power_law", &[rows]) => power_law(device, rows)?,
        _ => panic!("no workload is named {kind}"),
    };
    let x = noise(device, &a.shape()[1..]).eval()?;
    Ok(timed(move || a.matmul(&x).eval()))
}

fn main() -> Result<()> {
    harness::main(&["solve/1/1024", "svd/65536/3", "laplacian/1024"], workload)
}
