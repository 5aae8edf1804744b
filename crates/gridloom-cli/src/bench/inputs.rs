//! Inputs that the device and the host can each compute, so that checking needs no download.

use gridloom::prelude::*;

/// The extents of the workloads.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub vector: usize,
    pub side: usize,
    pub rows: usize,
    pub columns: usize,
    pub points: usize,
    pub wide: usize,
    pub sorted: usize,
    pub matrix: usize,
    /// Calls between two synchronisations.
    pub batch: u32,
    /// How many times smaller the everyday programs are than on a GPU.
    pub shrink: usize,
    /// For workloads with extents of their own.
    pub scale: Scale,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Scale {
    /// Enough to check the results, and too small to time
    Tiny,
    /// Up to 128 MiB an array
    Cpu,
    /// Up to 1 GiB an array
    Gpu,
}

impl Scale {
    pub fn sizes(self) -> Sizes {
        let (vector, side, rows, columns, points, wide, sorted, matrix, batch) = match self {
            Self::Tiny => (1 << 12, 64, 32, 64, 1 << 8, 1 << 6, 1 << 13, 48, 1),
            Self::Cpu => (1 << 25, 4096, 8192, 2048, 1 << 16, 1 << 15, 1 << 22, 1024, 2),
            Self::Gpu => (1 << 28, 16384, 32768, 4096, 1 << 21, 1 << 18, 1 << 26, 8192, 20),
        };
        let (shrink, scale) = (self.choose(64, 16, 1), self);
        Sizes { vector, side, rows, columns, points, wide, sorted, matrix, batch, shrink, scale }
    }

    /// The extent that is meant for this scale.
    pub fn choose(self, tiny: usize, cpu: usize, gpu: usize) -> usize {
        match self {
            Self::Tiny => tiny,
            Self::Cpu => cpu,
            Self::Gpu => gpu,
        }
    }
}

/// A random array with elements in `least..least + 1`.
#[derive(Clone, Copy)]
pub struct Noise {
    seed: u64,
    least: f32,
}

impl Noise {
    pub fn around_one(seed: u64) -> Self {
        Self { seed, least: 0.5 }
    }

    pub fn below_one(seed: u64) -> Self {
        Self { seed, least: 0.0 }
    }

    pub fn on(self, device: &Device, shape: &[usize]) -> gridloom::Result<Array<f32>> {
        self.expression(device, shape).eval()
    }

    pub fn expression(self, device: &Device, shape: &[usize]) -> Expr<f32> {
        let positions = Expr::arange(device, shape.iter().product()).reshape(shape);
        noise::map(positions, self.seed, self.least)
    }

    pub fn at(self, position: usize) -> f64 {
        noise(position as u64, self.seed, self.least).into()
    }
}

#[device_fn]
fn noise(position: u64, seed: u64, least: f32) -> f32 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let mut bits = (position + (seed << 40)).wrapping_mul(ODD);
    bits = (bits ^ (bits >> 29)).wrapping_mul(ODD);
    bits = (bits ^ (bits >> 32)).wrapping_mul(ODD);
    least + (bits >> 40) as f32 / 16_777_216.0
}
