//! A hundred small kernels, launched one by one and as a graph.

use std::cell::{Cell, RefCell};

use gridloom::Result;
use gridloom::prelude::*;

use super::Workload;
use super::measure::Trial;

pub fn workloads() -> Vec<Workload> {
    vec![
        Workload::new("100_launches", |device, _| chain(device, None)),
        Workload::new("100_in_a_graph", |device, _| chain(device, Some(Graph::new(device)))),
    ]
}

pub const KERNELS: usize = 100;
pub const ITEMS: usize = 1024;
/// A batch, in the first of which a graph settles on its route to the device.
const CALLS: u32 = 100;

#[kernel]
pub fn blend(keep: f32, add: f32, x: &mut [f32]) {
    let i = global_id(0);
    x[i] = keep * x[i] + add;
}

/// Sets each element to `start`, and then takes it towards two.
pub fn blend_many(start: f32, x: &mut Array<f32>) -> Result<()> {
    blend(0.0, start, x).launch(ITEMS)?;
    (1..KERNELS).try_for_each(|_| blend(0.5, 1.0, x).launch(ITEMS))
}

/// The first kernel's scalar changes on every call, so a graph is patched each time.
fn chain(device: &Device, graph: Option<Graph>) -> Result<Trial> {
    let (x, calls) = (RefCell::new(Array::<f32>::zeros(device, [ITEMS])?), Cell::new(0.0));
    let call = move || {
        let x = &mut *x.borrow_mut();
        let start = calls.replace(calls.get() + 1.0);
        match &graph {
            Some(graph) => graph.run(|| blend_many(start, x))?,
            None => blend_many(start, x)?,
        }
        Ok([x.clone()])
    };
    // Halving and adding one converges on two, wherever it starts.
    Ok(Trial::new(2 * KERNELS * ITEMS * size_of::<f32>(), call, |_| [2.0]).in_batches_of(CALLS))
}
