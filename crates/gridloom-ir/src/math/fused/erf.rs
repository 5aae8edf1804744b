//! The error function and its complement.

use super::arithmetic::{Coefficients, exact_product, exact_sum, polynomial};
use super::exponential::Power;
use crate::math::erfc::{DOUBLE, SINGLE};
use crate::math::float::Float;

/// `erf(x) / x - 1` in `x²`, for `|x| <= 1`.
#[rustfmt::skip]
const ERF: Coefficients = [
    &[7.9241305e-05, -0.0008031836, 0.0051908446, -0.026855174, 0.11283619, -0.3761263, 0.12837917],
    &[
        -7.786953463549156e-10, 1.3714790306478237e-08, -1.6207129122294372e-07,
        1.644722593592404e-06, -1.4924718549143219e-05, 0.00012055293796136333,
        -0.0008548325931349044, 0.005223977605988267, -0.026866170643060284, 0.11283791670943444,
        -0.37612638903183476, 0.12837916709551256,
    ],
];

/// `ln(erfc(x))` in `x - 1`, from 1 to where `erf` rounds to 1.
#[rustfmt::skip]
const LN_ERFC: Coefficients = [
    &[0.0001766256, -0.0017886298, 0.009833814, -0.041461684, -0.84313035, -2.6389654, -1.8496056],
    &[
        1.061198332027846e-12, -2.934932815273484e-11, 3.7408063380150484e-10,
        -2.9022401707814183e-09, 1.507893785631472e-08, -5.2557951276623445e-08,
        9.872750944629944e-08, 1.4088453248453784e-07, -2.057255932479456e-06,
        9.606517239677449e-06, -2.715743133077019e-05, 2.6277003646093575e-05,
        0.0002373228066563876, -0.0019779026525825936, 0.010033825389098942, -0.04156109804339257,
        -0.843107256358582, -2.638967514234791, -1.8496055099332482,
    ],
];

fn erf_of_small(x: Float<'_>) -> Float<'_> {
    x.mul_add(polynomial(x * x, ERF), x)
}

pub fn erf(x: Float<'_>) -> Float<'_> {
    let size = x.abs().at_most(x.by_type(4.0, 6.0));
    let far = x.like(1.0) - Power::of_e(polynomial(size - 1.0, LN_ERFC), None).value();
    erf_of_small(size).unless(size.is_at_least(1.0), far).flip(x)
}

/// Uses the polynomial that `math/erfc.rs` describes.
pub fn erfc(x: Float<'_>) -> Float<'_> {
    let size = x.abs().at_most(x.by_type(11.0, 28.0));
    let flat = polynomial((size - 3.0) / (size + 3.0), [SINGLE, DOUBLE]);
    let (divisor, divisor_rest) = exact_sum(size + size, x.like(1.0));
    let factor = flat / divisor;
    let residual = (-factor).mul_add(divisor_rest, (-factor).mul_add(divisor, flat));
    // The factor's relative error, `residual / flat`, joins the exponent. `1 / flat` is near 0.8.
    let (square, square_rest) = exact_product(-size, size);
    let power = Power::of_e(square, Some(residual.mul_add(0.8, square_rest)));
    // The power of two may be too small for the type, so it is applied in two steps.
    let headroom = x.by_type(1u128 << 100, 1 << 127) as f64;
    let scale = (power.exponent + x.bits_of(headroom)).to_float();
    let tail = factor.mul_add(power.fraction, factor) * scale * headroom.recip();
    tail.unless(x.is_below(0.0), x.like(2.0) - tail)
        .unless(size.is_below(0.5), x.like(1.0) - erf_of_small(x))
}
