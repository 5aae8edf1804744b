//! The cube root and the hypotenuse.

use super::arithmetic::{exact_product, polynomial, rounder};
use super::logarithm::decompose;
use crate::math::float::Float;

/// The cube root to about 9 bits, from `1 / √8` to `√8`.
const ESTIMATE: &[f64] = &[0.00962598, -0.0916158, 0.350249, -0.71389, 1.02579, 0.420266];

pub fn cbrt(x: Float<'_>) -> Float<'_> {
    // The size is `8ⁿ reduced`, and `exponent` is `n` in the bits of an exponent.
    let size = x.abs();
    let exponent = decompose(size).0.mul_add(1.0 / 3.0, rounder(x)).to_bits() << x.fraction_bits();
    let reduced = (size.to_bits() - exponent - (exponent + exponent)).to_float();
    // Each step of Halley's method triples the digits.
    let mut root = polynomial(reduced, [ESTIMATE; 2]);
    for _ in 0..x.by_type(1, 2) {
        let (square, square_rest) = exact_product(root, root);
        let residual = (-root).mul_add(square_rest, (-root).mul_add(square, reduced));
        root = root.mul_add(residual / square.mul_add(root + root, reduced), root);
    }
    let root = (root.to_bits() + exponent).to_float().copysign(x);
    x.only_if(x.equals(0.0)).unless(size.is_positive_normal(), root)
}

pub fn hypot<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    let square = x.mul_add(x, y * y);
    let at_origin = x.like(0.0).only_if((x.abs() + y.abs()).equals(0.0));
    at_origin.unless(square.is_positive_normal(), square.sqrt())
}
