//! Sums of scattered floats that are the same in any order, with no sort.
//!
//! Atomic additions of integers commute. So each place first learns its greatest exponent, which
//! fixes a scale at which all its values fit in 64 bits together. Each value is then cut into
//! digits at that scale, and each digit is added to a word of its own. Most `f32`s have one digit.

use super::targets::{Extents, Targets};
use crate::array::ops::scaling::{Scaled, scaled, unscaled};
use crate::lang::*;
use crate::{Array, Result, s};

/// Makes the exponent of every finite number positive, so that zero can stand for no value.
const BIAS: i64 = 2048;

/// The marks of a place that has met an infinity of either sign, or both. NaN counts as both.
const POSITIVE: u32 = 1;
const NEGATIVE: u32 = 2;

pub(super) fn add<T: Number, F: Float, I: Integer>(
    array: &mut Array<T>,
    Targets { indices, extents }: &Targets<I>,
    values: &Array<F>,
) -> Result<()> {
    let (device, shape) = (array.device(), array.shape());
    // The digits have room for the carries of `count` terms. What lies below the last of them adds
    // up to less than a rounding of the greatest term.
    let carry = extents.count.next_power_of_two().ilog2();
    let (bits, digits) =
        (62 - carry, (F::MANTISSA_DIGITS + carry + 1).div_ceil(62 - carry) as usize);
    let (mut exponents, mut marks) = (Array::zeros(device, shape)?, Array::zeros(device, shape)?);
    let mut words = Array::zeros(device, [digits, array.len()])?;
    find_scales(*extents, indices, values, &mut exponents, &mut marks).launch(values.len())?;
    add_digits(*extents, bits, indices, values, &exponents, &mut words).launch(values.len())?;

    let word = |digit: usize| words.slice(s![digit]).reshape(shape).cast::<F>();
    let unit = F::of(0.5f64.powi(bits as i32));
    let sums =
        (0..digits - 1).rev().fold(word(digits - 1), |lower, digit| word(digit) + lower * unit);
    let totals = finish::map(array.cast::<F>(), sums, exponents, marks, bits);
    array.assign(totals.cast())
}

#[kernel]
fn find_scales<F: Float, I: Integer>(
    extents: Extents,
    indices: &[I],
    values: &[F],
    exponents: &[Atomic<u32>],
    marks: &[Atomic<u32>],
) {
    let (value, (_, position)) = (values[global_id(0)], extents.locate(indices, global_id(0)));
    if position >= exponents.len() {
        return;
    }
    if value.is_finite() {
        // Few values raise the exponent, and a load costs less than an update.
        let exponent = (scaled(value).exponent + BIAS) as u32;
        if exponents[position].load() < exponent {
            exponents[position].fetch_max(exponent);
        }
    } else {
        let mark = if value > F::ZERO { POSITIVE } else { NEGATIVE };
        marks[position].fetch_or(if value.is_nan() { POSITIVE | NEGATIVE } else { mark });
    }
}

#[kernel]
fn add_digits<F: Float, I: Integer>(
    extents: Extents,
    bits: u32,
    indices: &[I],
    values: &[F],
    exponents: &[u32],
    words: &View<Atomic<i64>, 2>,
) {
    let (value, (_, position)) = (values[global_id(0)], extents.locate(indices, global_id(0)));
    if position >= exponents.len() || !value.is_finite() {
        return;
    }
    let Scaled { significand, exponent } = scaled(value);
    let mut rest =
        unscaled(Scaled { significand, exponent: exponent - unit_of(exponents[position], bits) });
    for digit in 0..words.dim(0).min(MOST_DIGITS) {
        let whole = rest.trunc();
        if whole != F::ZERO {
            words[[digit, position]].fetch_add(i64::of(whole));
        }
        rest = (rest - whole) * F::of(1u64 << bits);
    }
}

/// An `f64` among 2³¹ terms needs this many.
const MOST_DIGITS: usize = 3;

/// The exponent of a one in the first digit.
#[device_fn]
fn unit_of(greatest_exponent: u32, bits: u32) -> i64 {
    i64::from(greatest_exponent) - BIAS + 1 - i64::from(bits)
}

#[device_fn]
fn finish<F: Float>(start: F, sum: F, exponent: u32, marks: u32, bits: u32) -> F {
    let sum = scaled(sum);
    let finite = unscaled(Scaled {
        significand: sum.significand,
        exponent: sum.exponent + unit_of(exponent, bits),
    });
    match marks {
        0 if exponent == 0 => start,
        0 => start + finite,
        POSITIVE => start + F::INFINITY,
        NEGATIVE => start - F::INFINITY,
        _ => F::NAN,
    }
}
