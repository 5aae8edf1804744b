//! Polynomials, rounding to integers, and sums and products that keep their rounding errors.

use crate::math::float::Float;

/// A polynomial for `f32` and one for `f64`, each with the highest power's coefficient first.
///
/// Each is a near-minimax fit, weighted by its effect on the final result, and was refitted after
/// the rounding of its leading terms.
pub type Coefficients = [&'static [f64]; 2];

/// With more coefficients than this, Horner's rule is bound by latency even in a wide strip.
const LONGEST_CHAIN: usize = 11;

pub fn polynomial<'a>(x: Float<'a>, [single, double]: Coefficients) -> Float<'a> {
    let coefficients = x.by_type(single, double);
    let horner = |sum: Float<'a>, &coefficient: &f64| sum.mul_add(x, coefficient);
    if coefficients.len() <= LONGEST_CHAIN {
        return coefficients[1..].iter().fold(x.like(coefficients[0]), horner);
    }
    // The higher terms, whose rounding hardly matters, go two at a time.
    let (high, low) = coefficients.split_at((coefficients.len() - 4) & !1);
    let square = x * x;
    let pairs = high.as_chunks().0.iter().map(|&[odd, even]| x.mul_add(odd, even));
    let high = pairs.reduce(|sum, pair| sum.mul_add(square, pair));
    low.iter().fold(high.expect("a long polynomial has higher terms"), horner)
}

/// Adding this to a number of the type of `x` rounds it to an integer, which lies in the low bits.
pub fn rounder(x: Float<'_>) -> f64 {
    (3u64 << (x.fraction_bits() - 1)) as f64
}

/// A sum and what its rounding lost. `large` is zero or is at least as large as `small`.
pub fn exact_sum<'a>(large: Float<'a>, small: Float<'a>) -> (Float<'a>, Float<'a>) {
    let sum = large + small;
    (sum, small - (sum - large))
}

/// A product and what its rounding lost.
pub fn exact_product<'a>(a: Float<'a>, b: Float<'a>) -> (Float<'a>, Float<'a>) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}
