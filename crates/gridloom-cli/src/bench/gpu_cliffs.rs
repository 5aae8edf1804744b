//! Kernels that are slow on a GPU without the right instruction, each beside a twin that needs none.

use gridloom::prelude::*;
use gridloom::{Call, Result};

use super::inputs::Sizes;
use super::measure::Trial;
use super::workload::Workload;

const BINS: usize = 256;
const DEGREE: i32 = 16;

pub fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("atomic_add/f32", atomic_add::<f32>),
        Workload::new("atomic_add/u32", atomic_add::<u32>),
        Workload::new("load/atomic", |device, sizes| load(device, sizes, peek)),
        Workload::new("load/plain", |device, sizes| {
            load(device, sizes, |at, from, to| read(at, from, to))
        }),
        Workload::new("polynomial/f16", polynomial::<f16>),
        Workload::new("polynomial/f32", polynomial::<f32>),
        Workload::new("copy/structs", copies::<4>),
        Workload::new("copy/scalars", copies::<1>),
    ]
}

/// Each bin equally often, in a scattered order.
#[device_fn]
fn bin_of(item: u32) -> u32 {
    item.wrapping_mul(157) % BINS as u32
}

fn bins(device: &Device, sizes: &Sizes) -> Result<Array<u32>> {
    bin_of::map(Expr::arange(device, sizes.vector / 4)).eval()
}

#[kernel]
fn deposit<T: AtomicValue>(bins: &[u32], totals: &[Atomic<T>]) {
    totals[bins[global_id(0)] as usize].fetch_add(T::ONE);
}

fn atomic_add<T: AtomicValue>(device: &Device, sizes: &Sizes) -> Result<Trial> {
    let bins = bins(device, sizes)?;
    let len = bins.len();
    let call = move || {
        let mut totals = Array::zeros(bins.device(), [BINS])?;
        deposit::<T>(&bins, &mut totals).launch(len).map(|()| [totals])
    };
    Ok(Trial::new(4 * len, call, move |_| [(len / BINS) as f64]).in_batches_of(2))
}

#[kernel]
fn peek(bins: &[u32], table: &[Atomic<u32>], seen: &mut [u32]) {
    seen[global_id(0)] = table[bins[global_id(0)] as usize].load();
}

#[kernel]
fn read(bins: &[u32], table: &[u32], seen: &mut [u32]) {
    seen[global_id(0)] = table[bins[global_id(0)] as usize];
}

type Lookup = for<'a> fn(&'a Array<u32>, &'a mut Array<u32>, &'a mut Array<u32>) -> Call<'a>;

fn load(device: &Device, sizes: &Sizes, lookup: Lookup) -> Result<Trial> {
    let bins = bins(device, sizes)?;
    let len = bins.len();
    let call = move || {
        let mut table = Expr::arange(bins.device(), BINS).eval()?;
        let mut seen = Array::uninit(bins.device(), [len])?;
        lookup(&bins, &mut table, &mut seen).launch(len).map(|()| [seen])
    };
    Ok(Trial::new(8 * len, call, |item| [bin_of(item as u32).into()]))
}

#[kernel]
fn horner<T: Float>(x: &[T], y: &mut [T]) {
    let (i, mut sum) = (global_id(0), T::ZERO);
    for _ in 0..DEGREE {
        sum = sum * x[i] + T::ONE;
    }
    y[i] = sum;
}

fn polynomial<T: Float>(device: &Device, sizes: &Sizes) -> Result<Trial> {
    let len = sizes.vector / 4;
    let x = Expr::full(device, [len], T::of(0.5)).eval()?;
    let call = move || {
        let mut y = Array::uninit(x.device(), [len])?;
        horner(&x, &mut y).launch(len).map(|()| [y])
    };
    Ok(Trial::new(2 * len * size_of::<T>(), call, |_| [2.0 - 0.5f64.powi(DEGREE - 1)]))
}

#[kernel]
fn copy<T: Element>(from: &[T], to: &mut [T]) {
    to[global_id(0)] = from[global_id(0)];
}

fn copies<const N: usize>(device: &Device, sizes: &Sizes) -> Result<Trial> {
    let len = sizes.vector / N;
    let from = Array::<[f32; N]>::from_scalars(
        &Expr::<f32>::arange(device, N * len).reshape([len, N]).eval()?,
    )?;
    let call = move || {
        let mut to = Array::uninit(from.device(), [len])?;
        copy(&from, &mut to).launch(len)?;
        Ok([to.to_scalars::<f32>()?])
    };
    Ok(Trial::new(8 * N * len, call, |position| [position as f64]))
}
