//! The kernels that are exported, which between them have every kind of argument.

use gridloom::Result;
use gridloom::export::{Export, Language};
use gridloom::prelude::*;

use crate::support::Step;

/// Rust may lay these fields out in any order.
#[derive(Clone, Copy, Element)]
pub struct Brush {
    pub flipped: bool,
    pub weights: [u32; 2],
    pub seed: u16,
}

/// Its items do not cooperate. It faults if `picks` has an index that `brushes` lacks.
#[kernel]
pub fn paint(
    step: Step,
    _unused: u8,
    brushes: &[Brush],
    picks: &View<u32, 2>,
    rng: &mut Rng,
    canvas: &mut View<u32, 2>,
) {
    let (row, column) = (global_id(0), global_id(1));
    let brush = brushes[picks[[row, column]] as usize];
    let weight = if brush.flipped { brush.weights[1] } else { brush.weights[0] };
    let level = ((weight << step.shift) as f32 * step.scale) as i32 + step.bias;
    canvas[[row, column]] = (level as u32 + brush.seed as u32) ^ rng.bits::<u32>();
}

/// Its items cooperate, through declared, passed and hidden local memory.
#[kernel(group = 8)]
pub fn spread<T: Integer>(values: &mut [T], tile: &mut Local<[T]>, _unused: &[T]) {
    let (lane, mirror) = (local_id(0), local::<[u8; 9]>());
    tile[lane] = if in_range() { values[global_id(0)] } else { T::ZERO };
    mirror[lane] = 7 - lane as u8;
    barrier();
    let total = group_sum(tile[lane]);
    if in_range() {
        values[global_id(0)] = total + tile[mirror[(lane + 1) % 8] as usize];
    }
}

pub fn export_paint(language: Language) -> Result<Export> {
    let (cpu, step) = (Device::cpu(), Step { shift: 0, scale: 0.0, bias: 0 });
    let (brushes, picks) = (Array::zeros(&cpu, [0])?, Array::zeros(&cpu, [0])?);
    paint(step, 0, &brushes, &picks, &mut Generator::seeded(0), &mut picks.clone())
        .export("paint", 2, language)
}

pub fn export_spread(language: Language) -> Result<Export> {
    let none = Array::<u64>::zeros(&Device::cpu(), [0])?;
    spread(&mut none.clone(), Local::elements(0), &none).export("spread_u64", 1, language)
}

pub const STEP: Step = Step { shift: 2, scale: 1.5, bias: -3 };
pub const BRUSHES: [Brush; 2] = [
    Brush { flipped: false, weights: [10, 20], seed: 1000 },
    Brush { flipped: true, weights: [30, 40], seed: 2000 },
];
/// Three rows of five. The 7, in row 2 and column 1, faults.
pub const PICKS: [u32; 15] = [0, 1, 1, 0, 1, 1, 0, 0, 0, 1, 1, 7, 0, 1, 0];
/// The seed and the first stream.
pub const STREAMS: [u64; 2] = [42, 100];

/// What gridloom's own launch of `paint` leaves, fault and all.
pub fn painted() -> Result<Vec<u32>> {
    let (cpu, mut rng) = (Device::cpu(), Generator::restored(STREAMS[0], STREAMS[1]));
    let (brushes, picks) =
        (Array::from_slice(&cpu, &BRUSHES)?, Array::from_shape(&cpu, [3, 5], &PICKS)?);
    let mut canvas = Array::zeros(&cpu, [3, 5])?;
    paint(STEP, 0, &brushes, &picks, &mut rng, &mut canvas).launch([3, 5])?;
    assert!(canvas.take_fault().is_some());
    canvas.to_vec()
}

/// What `spread` makes of the numbers from 1 to 11.
pub const SPREAD: [u64; 11] = [43, 42, 41, 40, 39, 38, 37, 44, 30, 30, 30];
