//! Elementary functions without branches or table look-ups, so that they vectorise.
//!
//! Each handles ordinary arguments, and gives NaN for those that it leaves to libm. They rely on
//! `mul_add` rounding once.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E, LOG10_2, LOG10_E};
use std::hint::select_unpredictable as select;

use super::tables::Tables;

/// A processor waits on a chain of more products than this, however many lanes it has to work on.
const LONGEST_CHAIN: usize = 11;

#[inline(always)]
fn polynomial<T: Tables>(x: T, coefficients: &[T]) -> T {
    let horner = |sum: T, coefficient: &T| sum.mul_add(x, *coefficient);
    if coefficients.len() <= LONGEST_CHAIN {
        let (&last, rest) = coefficients.split_last().expect("a polynomial has a term");
        return rest.iter().rfold(last, horner);
    }
    // The higher terms, whose rounding hardly matters, go two at a time.
    let (low, high) = coefficients.split_at(4 + coefficients.len() % 2);
    let pairs = high.as_chunks().0.iter().map(|[even, odd]| odd.mul_add(x, *even));
    let high = pairs.rev().reduce(|sum, pair| sum.mul_add(x * x, pair));
    low.iter().rfold(high.expect("a long polynomial has higher terms"), horner)
}

#[inline(always)]
fn only_if<T: Tables>(handled: bool, result: T) -> T {
    select(handled, result, T::of(f64::NAN))
}

/// The lesser of the two, or `x` if it is NaN.
#[inline(always)]
fn at_most<T: Tables>(x: T, limit: T) -> T {
    select(x > limit, limit, x)
}

/// `x` with its sign flipped if that of `sign` is set.
#[inline(always)]
fn flip<T: Tables>(x: T, sign: T) -> T {
    x.xor_bits(sign.and_bits(T::of(-0.0)))
}

/// Adding this rounds a number to an integer, which then lies in the low bits.
#[inline(always)]
fn rounder<T: Tables>() -> T {
    T::of((3u64 << (T::FRACTION_BITS - 1)) as f64)
}

/// The number `2ⁿ (1 + fraction)`.
struct Power<T> {
    /// `n`, in the bits of an exponent.
    exponent: T,
    fraction: T,
}

impl<T: Tables> Power<T> {
    /// `2ⁿ eʳ`, where `rounded` is `n` plus the [`rounder`].
    #[inline(always)]
    fn new(rounded: T, r: T) -> Self {
        let fraction = (r * r).mul_add(polynomial(r, T::EXP), r);
        Self { exponent: rounded.shl_bits(T::FRACTION_BITS), fraction }
    }

    /// `e` to the power of `x + tail`, where `tail` is tiny.
    #[inline(always)]
    fn of_e(x: T, tail: Option<T>) -> Self {
        let rounded = x.mul_add(T::of(LOG2_E), rounder());
        let n = rounded - rounder();
        let r = n.mul_add(-T::LN_2_REST, n.mul_add(T::of(-LN_2), x));
        Self::new(rounded, tail.map_or(r, |tail| r + tail))
    }

    #[inline(always)]
    fn value(self) -> T {
        (T::of(1.0) + self.fraction).add_bits(self.exponent)
    }

    /// The value, given roughly its logarithm, by which it may be out of range.
    #[inline(always)]
    fn checked(self, logarithm: T) -> T {
        let otherwise = only_if(logarithm < T::EXP_VANISHES, T::of(0.0));
        select(logarithm.abs() < T::EXP_LIMIT, self.value(), otherwise)
    }

    #[inline(always)]
    fn minus_one(self) -> T {
        let scale = T::of(1.0).add_bits(self.exponent);
        scale.mul_add(self.fraction, scale - T::of(1.0))
    }
}

#[inline(always)]
pub fn exp<T: Tables>(x: T) -> T {
    Power::of_e(x, None).checked(x)
}

#[inline(always)]
pub fn exp2<T: Tables>(x: T) -> T {
    let rounded = x + rounder();
    let r = (x - (rounded - rounder())) * T::of(LN_2);
    Power::new(rounded, r).checked(x * T::of(LN_2))
}

#[inline(always)]
pub fn exp_m1<T: Tables>(x: T) -> T {
    let bounded = -at_most(-x, T::EXP_LIMIT);
    only_if(x < T::EXP_LIMIT, Power::of_e(bounded, None).minus_one().copysign(x))
}

#[inline(always)]
pub fn sinh<T: Tables>(x: T) -> T {
    let grown = exp_m1(x.abs());
    flip(T::of(0.5) * (grown + grown / (grown + T::of(1.0))), x)
}

#[inline(always)]
pub fn cosh<T: Tables>(x: T) -> T {
    let power = exp(x.abs());
    power.mul_add(T::of(0.5), T::of(0.5) / power)
}

#[inline(always)]
pub fn tanh<T: Tables>(x: T) -> T {
    let grown = Power::of_e(at_most(x.abs() + x.abs(), T::of(40.0)), None).minus_one();
    flip(grown / (grown + T::of(2.0)), x)
}

/// Gives `(n, f)` such that a positive normal `x` is `2ⁿ (1 + f)`, with `1 + f` within √2 of 1.
#[inline(always)]
fn decompose<T: Tables>(x: T) -> (T, T) {
    let (one, least) = (T::of(1.0), T::of(FRAC_1_SQRT_2));
    let shifted = x.add_bits(one.sub_bits(least));
    let as_number = |x: T| x.shr_bits(T::FRACTION_BITS).add_bits(rounder());
    let fraction = shifted.and_bits(T::of_bits((1 << T::FRACTION_BITS) - 1));
    (as_number(shifted) - as_number(one), fraction.add_bits(least) - one)
}

#[inline(always)]
fn is_positive_normal<T: Tables>(x: T) -> bool {
    (x >= T::MIN_POSITIVE) & (x < T::of(f64::INFINITY))
}

/// A logarithm of `2ⁿ m`, which `combine` makes of `n` and `ln(m)`.
#[inline(always)]
fn logarithm<T: Tables>(x: T, combine: impl Fn(T, T) -> T) -> T {
    // ln(1 + f) is 2 atanh(s), and its first term 2s is f - sf, which hides the rounding of s.
    let (n, f) = decompose(x);
    let s = f / (f + T::of(2.0));
    let square = s * s;
    let ln = s.mul_add(square.mul_add(polynomial(square, T::LN), -f), f);
    only_if(is_positive_normal(x), combine(n, ln))
}

#[inline(always)]
pub fn ln<T: Tables>(x: T) -> T {
    logarithm(x, |n, ln| n.mul_add(T::of(LN_2), n.mul_add(T::LN_2_REST, ln)))
}

#[inline(always)]
pub fn log2<T: Tables>(x: T) -> T {
    logarithm(x, |n, ln| ln.mul_add(T::of(LOG2_E), n))
}

#[inline(always)]
pub fn log10<T: Tables>(x: T) -> T {
    logarithm(x, |n, ln| n.mul_add(T::of(LOG10_2), ln * T::of(LOG10_E)))
}

#[inline(always)]
pub fn ln_1p<T: Tables>(x: T) -> T {
    let sum = x + T::of(1.0);
    let lost = x - (sum - T::of(1.0));
    (ln(sum) + lost / sum).copysign(x)
}

/// A sum and what its rounding lost. `large` is zero or is at least as large as `small`.
#[inline(always)]
fn exact_sum<T: Tables>(large: T, small: T) -> (T, T) {
    let sum = large + small;
    (sum, small - (sum - large))
}

/// A product and what its rounding lost.
#[inline(always)]
fn exact_product<T: Tables>(a: T, b: T) -> (T, T) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

/// `ln(x)` as a sum of two numbers, since `pow` magnifies its error up to a thousand times.
#[inline(always)]
fn precise_ln<T: Tables>(x: T) -> (T, T) {
    let (n, f) = decompose(x);
    let (two, three) = (T::of(2.0), T::of(3.0));
    let (divisor, divisor_rest) = exact_sum(two, f);
    let inverse = T::of(1.0) / divisor;
    let s = f * inverse;
    let s_rest = (-s).mul_add(divisor_rest, (-s).mul_add(divisor, f)) * inverse;

    let (square, square_rest) = exact_product(s, s);
    let (cube, cube_rest) = exact_product(s, square);
    let two_thirds = two / three;
    let (cubic, cubic_rest) = exact_product(cube, two_thirds);
    let cubic_rest = s.mul_add(square_rest, cube_rest).mul_add(two_thirds, cubic_rest);
    let two_thirds_rest = two_thirds.mul_add(-three, two) / three;
    let tail =
        cube.mul_add(square.mul_add(polynomial(square, T::LN_TAIL), two_thirds_rest), cubic_rest);

    let (whole, whole_rest) = exact_product(n, T::of(LN_2));
    let (sum, linear_rest) = exact_sum(whole, s + s);
    let (sum, sum_rest) = exact_sum(sum, cubic);
    let rest = n.mul_add(T::LN_2_REST, whole_rest) + (linear_rest + sum_rest);
    let slope = square.mul_add(square.mul_add(two, two), two);
    exact_sum(sum, s_rest.mul_add(slope, rest) + tail)
}

#[inline(always)]
pub fn pow<T: Tables>(x: T, y: T) -> T {
    let (ln, ln_rest) = precise_ln(x.abs());
    let (product, rest) = exact_product(y, ln);
    let magnitude = Power::of_e(product, Some(y.mul_add(ln_rest, rest))).checked(product);
    let half = y * T::of(0.5);
    let (is_integer, is_even) = (y.trunc() == y, half.trunc() == half);
    let handled = is_positive_normal(select(is_integer, x.abs(), x));
    only_if(handled, select(is_even, magnitude, flip(magnitude, x)))
}

/// The magnitude of an angle, as quarter turns and a remainder.
struct Angle<T> {
    /// In the low bits.
    quarters: T,
    /// Of the remainder.
    sin: T,
    cos: T,
}

impl<T: Tables> Angle<T> {
    #[inline(always)]
    fn of(x: T) -> Self {
        let x = only_if(x.abs() < T::ANGLE_LIMIT, x.abs());
        let quarters = x.mul_add(T::of(FRAC_2_PI), rounder());
        let (n, [second, third]) = (rounder::<T>() - quarters, T::HALF_PI_REST);
        let r = n.mul_add(third, n.mul_add(second, n.mul_add(T::of(FRAC_PI_2), x)));
        let square = r * r;
        Self {
            quarters,
            sin: (square * r).mul_add(polynomial(square, T::SIN), r),
            cos: square.mul_add(polynomial(square, T::COS), T::of(1.0)),
        }
    }

    /// The sine, after more quarter turns.
    #[inline(always)]
    fn sine(self, more: u64) -> T {
        let quarters = self.quarters.add_bits(T::of_bits(more));
        flip(select(quarters.is_odd_bits(), self.cos, self.sin), quarters.shl_bits(T::BITS - 2))
    }
}

#[inline(always)]
pub fn sin<T: Tables>(x: T) -> T {
    flip(Angle::of(x).sine(0), x)
}

#[inline(always)]
pub fn cos<T: Tables>(x: T) -> T {
    Angle::of(x).sine(1)
}

#[inline(always)]
pub fn tan<T: Tables>(x: T) -> T {
    let Angle { quarters, sin, cos } = Angle::of(x);
    let is_odd = quarters.is_odd_bits();
    flip(select(is_odd, -cos, sin) / select(is_odd, sin, cos), x)
}

#[inline(always)]
pub fn erf<T: Tables>(x: T) -> T {
    let (one, size) = (T::of(1.0), at_most(x.abs(), T::ERF_SATURATES));
    let near = size.mul_add(polynomial(size * size, T::ERF), size);
    let far = one - Power::of_e(polynomial(size - one, T::LN_ERFC), None).value();
    flip(select(size >= one, far, near), x)
}
