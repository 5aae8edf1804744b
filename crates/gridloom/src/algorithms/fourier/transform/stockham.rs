//! Stockham's transform, for lengths whose prime factors are small.
//!
//! Each pass merges transforms of length `span` into ones that are `RADIX` times as long, and puts
//! them in order as it goes, so that nothing is left to unscramble. Lines that fit in local memory
//! go through all their passes in one kernel. Longer ones take a kernel for each pass.

use std::mem;

use super::roots::root_of_unity;
use gridloom::lang::*;
use gridloom::{Array, ErrorKind, Expr, Grid, Result};

const RADICES: [usize; 6] = [8, 4, 2, 3, 5, 7];

/// The slots of a tile in local memory. A larger one would leave room for too few other groups.
const SMALL_TILE: usize = 2048;
const LARGE_TILE: usize = 4096;

/// The complex numbers that local memory serves at once.
const BANKS: usize = 16;

/// The loads that an item has in flight.
const BATCH: usize = 8;

/// The radix of each pass, if there are passes that make up `len`.
pub(super) fn radices(mut len: usize) -> Option<Vec<usize>> {
    let mut passes = Vec::new();
    while len > 1 {
        let radix = RADICES.into_iter().find(|&radix| len.is_multiple_of(radix))?;
        passes.push(radix);
        len /= radix;
    }
    Some(passes)
}

/// Transforms the middle one of three axes.
pub(super) fn transform<T: ComplexPart>(
    input: &Array<Complex<T>>,
    radices: &[usize],
    inverse: bool,
) -> Result<Array<Complex<T>>> {
    let (device, shape) = (input.device(), input.shape());
    let len = shape[1];
    let roots = root_of_unity::map::<T>(Expr::<usize>::arange(device, len), len, inverse).eval()?;

    if 2 * len <= LARGE_TILE {
        let in_tile = match (2 * len <= SMALL_TILE, len.is_power_of_two()) {
            (true, true) => in_local_memory::<T, SMALL_TILE, false>,
            (true, false) => in_local_memory::<T, SMALL_TILE, true>,
            (false, true) => in_local_memory::<T, LARGE_TILE, false>,
            (false, false) => in_local_memory::<T, LARGE_TILE, true>,
        };
        match in_tile(input, radices, &roots) {
            Err(refusal) if refusal.kind() == ErrorKind::Limit => {}
            outcome => return outcome,
        }
    }

    // The passes write to the two arrays in turn.
    let spare_shape = if radices.len() > 1 { shape } else { &[0] };
    let (mut next, mut last) = (Array::uninit(device, shape)?, Array::uninit(device, spare_shape)?);
    let mut span = 1;
    for &radix in radices {
        let (from, to) = (if span == 1 { input } else { &last }, &mut next);
        let stride = len / (span * radix);
        let pass = match radix {
            2 => fft_pass::<T, 2>(from, to, &roots, span, stride),
            3 => fft_pass::<T, 3>(from, to, &roots, span, stride),
            4 => fft_pass::<T, 4>(from, to, &roots, span, stride),
            5 => fft_pass::<T, 5>(from, to, &roots, span, stride),
            7 => fft_pass::<T, 7>(from, to, &roots, span, stride),
            _ => fft_pass::<T, 8>(from, to, &roots, span, stride),
        };
        pass.launch([shape[0], len / radix, shape[2]])?;
        mem::swap(&mut next, &mut last);
        span *= radix;
    }
    Ok(last)
}

/// Each group takes as many neighbouring lines as fill half of its `SLOTS`.
fn in_local_memory<T: ComplexPart, const SLOTS: usize, const HAS_ODD_RADIX: bool>(
    input: &Array<Complex<T>>,
    radices: &[usize],
    roots: &Array<Complex<T>>,
) -> Result<Array<Complex<T>>> {
    let (device, len) = (input.device(), roots.len());
    let lines = (SLOTS / 2).min(input.len()) / len;
    let items = device.limits().group_size().min(SLOTS / 2 / BATCH);
    let packed = radices.iter().rev().fold(0, |packed, &radix| packed << 4 | radix as u64);
    let grid = Grid::new(input.len().div_ceil(lines * len) * items).group(items);
    let (inner, mut output) = (input.shape()[2], Array::uninit(device, input.shape())?);
    fft_lines::<T, SLOTS, HAS_ODD_RADIX>(
        packed,
        radices.len(),
        lines as u32,
        inner,
        input,
        &mut output,
        roots,
    )
    .launch(grid)?;
    Ok(output)
}

/// `radices` has four bits for each of the `passes`, which go from one half of a tile to the other.
#[kernel]
fn fft_lines<T: ComplexPart, const SLOTS: usize, const HAS_ODD_RADIX: bool>(
    radices: u64,
    passes: usize,
    lines: u32,
    inner: usize,
    input: &[Complex<T>],
    output: &mut [Complex<T>],
    roots: &[Complex<T>],
) {
    let tile = local::<[Complex<T>; SLOTS]>();
    let (item, items) = (local_id(0) as u32, local_size(0));
    let (len, half) = (roots.len() as u32, lines * roots.len() as u32);
    for first in (item..half).step_by(BATCH * items) {
        let mut loaded = [Complex::new(T::ZERO, T::ZERO); BATCH];
        #[unroll]
        for k in 0..BATCH {
            let i = (first + (k * items) as u32).min(half - 1);
            let position = tile_place(i, lines, len, inner).1;
            if position < input.len() {
                loaded[k] = input[position];
            }
        }
        #[unroll]
        for k in 0..BATCH {
            let i = first + (k * items) as u32;
            if i < half {
                tile[banked::<SLOTS>(tile_place(i, lines, len, inner).0)] = loaded[k];
            }
        }
    }
    let (mut from, mut span) = (0, 1);
    for pass in 0..passes {
        barrier();
        let (radix, halves) = ((radices >> (4 * pass) & 15) as u32, [from, half - from]);
        for butterfly in (item..half / radix.max(1)).step_by(items) {
            match radix {
                2 => merge_in_tile::<T, 2, SLOTS>(tile, halves, roots, span, butterfly),
                3 if HAS_ODD_RADIX => {
                    merge_in_tile::<T, 3, SLOTS>(tile, halves, roots, span, butterfly)
                }
                4 => merge_in_tile::<T, 4, SLOTS>(tile, halves, roots, span, butterfly),
                5 if HAS_ODD_RADIX => {
                    merge_in_tile::<T, 5, SLOTS>(tile, halves, roots, span, butterfly)
                }
                7 if HAS_ODD_RADIX => {
                    merge_in_tile::<T, 7, SLOTS>(tile, halves, roots, span, butterfly)
                }
                _ => merge_in_tile::<T, 8, SLOTS>(tile, halves, roots, span, butterfly),
            }
        }
        from = halves[1];
        span *= radix;
    }
    barrier();
    for i in (item..half).step_by(items) {
        let (slot, position) = tile_place(i, lines, len, inner);
        if position < output.len() {
            output[position] = tile[banked::<SLOTS>(from + slot)];
        }
    }
}

/// Where the `i`th element that a group moves lies in its tile, and in the array. Neighbouring items
/// move elements that are neighbours in the array.
#[device_fn]
fn tile_place(i: u32, lines: u32, len: u32, inner: usize) -> (u32, usize) {
    if inner <= 1 {
        return (i, group_id(0) * (lines * len) as usize + i as usize);
    }
    let (step, own) = (i / lines.max(1), i % lines.max(1));
    let line = group_id(0) * lines as usize + own as usize;
    (own * len + step, (line / inner * len as usize + step as usize) * inner + line % inner)
}

/// Shuffles the slots within each `BANKS` of them, so that the early passes, whose items write
/// eight slots apart, do not all meet in one bank of local memory.
#[device_fn]
fn banked<const SLOTS: usize>(slot: u32) -> usize {
    (slot ^ (slot / 8 % BANKS as u32)) as usize % SLOTS
}

/// `butterfly` counts through those of all the tile's lines.
#[device_fn]
fn merge_in_tile<T: ComplexPart, const RADIX: usize, const SLOTS: usize>(
    tile: &mut [Complex<T>; SLOTS],
    [from, to]: [u32; 2],
    roots: &[Complex<T>],
    span: u32,
    butterfly: u32,
) {
    let (butterflies, span) = ((roots.len() as u32 / RADIX as u32).max(1), span.max(1));
    let (own, frequency) = (butterfly % butterflies, butterfly % span);
    let first = from + (butterfly - own) * RADIX as u32 + own;
    let mut terms = [tile[banked::<SLOTS>(first)]; RADIX];
    #[unroll]
    for i in 1..RADIX {
        terms[i] = tile[banked::<SLOTS>(first + i as u32 * butterflies)];
    }
    let sums = merged::<T, RADIX>(terms, roots, (frequency * (butterflies / span)) as usize);
    #[unroll]
    for k in 0..RADIX {
        tile[banked::<SLOTS>(
            to + (butterfly - frequency) * RADIX as u32 + frequency + k as u32 * span,
        )] = sums[k];
    }
}

/// Every `stride`th of the `roots` belongs to the transforms that this pass makes.
#[kernel]
fn fft_pass<T: ComplexPart, const RADIX: usize>(
    from: &View<Complex<T>, 3>,
    to: &mut View<Complex<T>, 3>,
    roots: &[Complex<T>],
    span: usize,
    stride: usize,
) {
    let (outer, butterfly, inner) = (global_id(0), global_id(1), global_id(2));
    let (butterflies, frequency) = (global_size(1), butterfly % span);
    let mut terms = [from[[outer, butterfly, inner]]; RADIX];
    #[unroll]
    for i in 1..RADIX {
        terms[i] = from[[outer, butterfly + i * butterflies, inner]];
    }
    let sums = merged::<T, RADIX>(terms, roots, frequency * stride);
    #[unroll]
    for k in 0..RADIX {
        to[[outer, (butterfly - frequency) * RADIX + frequency + k * span, inner]] = sums[k];
    }
}

/// The transform of the `terms`, once each is turned `twiddle` roots further than the one before it.
#[device_fn]
fn merged<T: ComplexPart, const RADIX: usize>(
    mut terms: [Complex<T>; RADIX],
    roots: &[Complex<T>],
    twiddle: usize,
) -> [Complex<T>; RADIX] {
    let mut turns = [Complex::new(T::ONE, T::ZERO); RADIX];
    #[unroll]
    for i in 1..RADIX {
        terms[i] *= root(roots, i * twiddle);
        turns[i] = root(roots, i * (roots.len() / RADIX));
    }
    let mut sums = terms;
    #[unroll]
    for k in 0..RADIX {
        #[unroll]
        for i in 0..const { if RADIX.is_multiple_of(2) { RADIX / 2 } else { RADIX } } {
            // Of an even number of terms, opposite ones are turned alike but for their sign.
            let opposite = terms[(i + RADIX / 2) % RADIX];
            let term = match (RADIX % 2, k % 2) {
                (0, 0) => terms[i] + opposite,
                (0, _) => terms[i] - opposite,
                _ => terms[i],
            };
            let turn = i * k % RADIX;
            if i == 0 {
                sums[k] = term;
            } else if turn == 0 {
                sums[k] += term;
            } else if 2 * turn == RADIX {
                sums[k] -= term;
            } else {
                sums[k] += term * turns[turn];
            }
        }
    }
    sums
}

/// The test always holds, and spares the kernel the code that reports a fault.
#[device_fn]
fn root<T: ComplexPart>(roots: &[Complex<T>], i: usize) -> Complex<T> {
    if i < roots.len() { roots[i] } else { Complex::new(T::ONE, T::ZERO) }
}
