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

/// A group that takes more leaves room for too few others.
const MOST_LOCAL_BYTES: usize = 32 << 10;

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

    let room = device.limits().local_bytes().min(MOST_LOCAL_BYTES) / 2 / size_of::<Complex<T>>();
    if len <= room {
        match in_local_memory(input, radices, &roots, room / len) {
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

/// Each group takes up to `most_lines` neighbouring lines.
fn in_local_memory<T: ComplexPart>(
    input: &Array<Complex<T>>,
    radices: &[usize],
    roots: &Array<Complex<T>>,
    most_lines: usize,
) -> Result<Array<Complex<T>>> {
    let (device, len) = (input.device(), roots.len());
    let (lines, items) = (most_lines.min(input.len() / len), device.limits().group_size().min(256));
    let packed = radices.iter().rev().fold(0, |packed, &radix| packed << 4 | radix as u64);
    let grid = Grid::new(input.len().div_ceil(lines * len) * items).group(items);
    let mut output = Array::uninit(device, input.shape())?;
    let (inner, halves) = (input.shape()[2], Local::elements(2 * lines * len));
    fft_lines(packed, radices.len(), inner, input, &mut output, roots, halves).launch(grid)?;
    Ok(output)
}

/// `radices` has four bits for each of the `passes`, which go from one half of `tile` to the other.
#[kernel]
fn fft_lines<T: ComplexPart>(
    radices: u64,
    passes: usize,
    inner: usize,
    input: &[Complex<T>],
    output: &mut [Complex<T>],
    roots: &[Complex<T>],
    tile: &mut Local<[Complex<T>]>,
) {
    let (item, items) = (local_id(0) as u32, local_size(0));
    let (len, half) = (roots.len() as u32, tile.len() as u32 / 2);
    for i in (item..half).step_by(items) {
        let (slot, position) = tile_place(i, half, len, inner);
        tile[slot as usize] =
            if position < input.len() { input[position] } else { Complex::new(T::ZERO, T::ZERO) };
    }
    let (mut from, mut span) = (0, 1);
    for pass in 0..passes {
        barrier();
        let (radix, halves) = ((radices >> (4 * pass) & 15) as u32, [from, half - from]);
        for butterfly in (item..half / radix.max(1)).step_by(items) {
            match radix {
                2 => merge_in_tile::<T, 2>(tile, halves, roots, span, butterfly),
                3 => merge_in_tile::<T, 3>(tile, halves, roots, span, butterfly),
                4 => merge_in_tile::<T, 4>(tile, halves, roots, span, butterfly),
                5 => merge_in_tile::<T, 5>(tile, halves, roots, span, butterfly),
                7 => merge_in_tile::<T, 7>(tile, halves, roots, span, butterfly),
                _ => merge_in_tile::<T, 8>(tile, halves, roots, span, butterfly),
            }
        }
        from = halves[1];
        span *= radix;
    }
    barrier();
    for i in (item..half).step_by(items) {
        let (slot, position) = tile_place(i, half, len, inner);
        if position < output.len() {
            output[position] = tile[(from + slot) as usize];
        }
    }
}

/// Where the `i`th element that a group moves lies in its tile, and in the array. Neighbouring items
/// move elements that are neighbours in the array.
#[device_fn]
fn tile_place(i: u32, tile_len: u32, len: u32, inner: usize) -> (u32, usize) {
    if inner <= 1 {
        return (i, group_id(0) * tile_len as usize + i as usize);
    }
    let lines = (tile_len / len.max(1)).max(1);
    let (step, own) = (i / lines, i % lines);
    let line = group_id(0) * lines as usize + own as usize;
    (own * len + step, (line / inner * len as usize + step as usize) * inner + line % inner)
}

/// `butterfly` counts through those of all the tile's lines.
#[device_fn]
fn merge_in_tile<T: ComplexPart, const RADIX: usize>(
    tile: &mut [Complex<T>],
    [from, to]: [u32; 2],
    roots: &[Complex<T>],
    span: u32,
    butterfly: u32,
) {
    let (butterflies, span) = ((roots.len() as u32 / RADIX as u32).max(1), span.max(1));
    let (own, frequency) = (butterfly % butterflies, butterfly % span);
    let first = from + (butterfly - own) * RADIX as u32 + own;
    let mut terms = [tile[first as usize]; RADIX];
    #[unroll]
    for i in 1..RADIX {
        terms[i] = tile[(first + i as u32 * butterflies) as usize];
    }
    let sums = merged::<T, RADIX>(terms, roots, (frequency * (butterflies / span)) as usize);
    #[unroll]
    for k in 0..RADIX {
        tile[(to + (butterfly - frequency) * RADIX as u32 + frequency + k as u32 * span)
            as usize] = sums[k];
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
        terms[i] *= roots[i * twiddle];
        turns[i] = roots[i * (roots.len() / RADIX)];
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
