//! Everyday array programs, written as a NumPy user would.
//!
//! `benchmarks/everyday.py` has their twins. A result is checked by its checksum, which
//! `benchmarks/compare.py` compares with each peer's.

mod held_out;
mod programs;

use std::any::Any;

use gridloom::Result;
use gridloom::prelude::*;

use super::inputs::Noise;
use super::measure::{Fallible, Job, Trial};
use super::workload::Workload;

type Program = (&'static str, fn(&Inputs<'_>) -> Result<Trial>);

macro_rules! programs {
    ($module:ident: $($name:ident)*) => {
        &[$((stringify!($name), $module::$name)),*]
    };
}

pub fn workloads() -> Vec<Workload> {
    workloads_of(programs!(programs: heat_3d flux_limiter life sobel lattice layer_norm
        cross_entropy max_pool grey channels_last embedding distances normal_equations covariance
        small_matmuls mlp attention blur_5x5 spectrogram histogram scatter_add add_at top_k median
        argsort extract integral_image shortest_paths jacobi_steps))
}

pub fn held_out_workloads() -> Vec<Workload> {
    workloads_of(programs!(held_out: wave biharmonic spin_energy box_mean rotary dense_block
        rms_norm log_softmax average_pool unit_vectors manhattan min_plus gram vector_matrix fir
        sharpen band_pass power_spectrum fine_histogram byte_counts scatter_rows scatter_few top_100
        row_medians nonzero extract_sparse logistic_map power_iteration))
}

fn workloads_of(programs: &'static [Program]) -> Vec<Workload> {
    let workload = |&(name, prepare): &'static Program| {
        Workload::new(name, move |device, sizes| prepare(&Inputs { device, shrink: sizes.shrink }))
    };
    programs.iter().map(workload).collect()
}

/// Makes a program's inputs.
struct Inputs<'a> {
    device: &'a Device,
    shrink: usize,
}

impl Inputs<'_> {
    /// An extent that is meant for a GPU, at the scale of this run.
    fn scaled(&self, extent: usize) -> usize {
        extent / self.shrink
    }

    /// Numbers in `0..1`.
    fn noise(&self, seed: u64, shape: &[usize]) -> Expr<f32> {
        Noise::below_one(seed).expression(self.device, shape)
    }

    fn array(&self, seed: u64, shape: &[usize]) -> Result<Array<f32>> {
        self.noise(seed, shape).eval()
    }

    fn doubles(&self, seed: u64, shape: &[usize]) -> Result<Array<f64>> {
        self.noise(seed, shape).cast().eval()
    }

    /// Integers in `0..end`.
    fn integers<I: Integer>(&self, seed: u64, shape: &[usize], end: usize) -> Result<Array<I>> {
        (self.noise(seed, shape) * end as f32).cast().eval()
    }
}

fn timed<T: Real>(call: impl Fn() -> Result<Array<T>> + 'static) -> Result<Trial> {
    Ok(Trial::of(0, Calls(Box::new(call))))
}

struct Calls<T>(Box<dyn Fn() -> Result<Array<T>>>);

impl<T: Real> Job for Calls<T> {
    fn call(&mut self) -> Fallible<()> {
        self.0()?;
        Ok(())
    }

    fn results(&mut self) -> Fallible<Box<dyn Any>> {
        Ok(Box::new(self.0()?))
    }

    fn check(&mut self) -> Fallible<()> {
        Ok(())
    }

    /// The sum of the magnitudes, weighted so that their order matters.
    fn checksum(&mut self) -> Fallible<Option<f64>> {
        let result = self.0()?;
        let weights = (Expr::<u32>::arange(result.device(), result.len()) % 7 + 1).cast::<f64>();
        Ok(Some((result.flatten().cast::<f64>().abs() * weights).sum().item()?))
    }
}

fn softmax(x: Expr<f32>, axis: usize) -> Expr<f32> {
    let weights = (&x - x.max_axis(axis).insert_axis(axis)).exp();
    &weights / weights.sum_axis(axis).insert_axis(axis)
}
