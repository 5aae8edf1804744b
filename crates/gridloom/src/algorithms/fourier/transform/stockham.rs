//! Stockham's transform, for lengths whose prime factors are small.
//!
//! Each pass merges transforms of length `span` into ones that are `RADIX` times as long, and puts
//! them in order as it goes, so that nothing is left to unscramble.

use std::mem;

use super::roots::root_of_unity;
use gridloom::lang::{Complex, ComplexPart, View, global_id, global_size, kernel};
use gridloom::{Array, Expr, Result};

const RADICES: [usize; 6] = [8, 4, 2, 3, 5, 7];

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
    let mut turns = [Complex::new(T::ONE, T::ZERO); RADIX];
    #[unroll]
    for i in 1..RADIX {
        terms[i] =
            from[[outer, butterfly + i * butterflies, inner]] * roots[i * frequency * stride];
        turns[i] = roots[i * butterflies];
    }
    #[unroll]
    for k in 0..RADIX {
        let mut sum = terms[0];
        #[unroll]
        for i in 1..RADIX {
            let turn = i * k % RADIX;
            if turn == 0 {
                sum += terms[i];
            } else if 2 * turn == RADIX {
                sum -= terms[i];
            } else {
                sum += terms[i] * turns[turn];
            }
        }
        to[[outer, (butterfly - frequency) * RADIX + frequency + k * span, inner]] = sum;
    }
}
