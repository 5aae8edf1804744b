//! Roots of unity that are as accurate for a long transform as for a short one.

use gridloom::lang::{Complex, ComplexPart, device_fn};

/// `exp(-2πi k / n)` for `k < n`, or its conjugate if `inverse`.
///
/// Whole quarter turns are taken off in integers, so the angle that is rounded is at most π/4.
#[device_fn]
pub fn root_of_unity<T: ComplexPart>(k: usize, n: usize, inverse: bool) -> Complex<T> {
    let quarters = (4 * k + n / 2) / n.max(1);
    let rest = (4 * k) as i64 - (quarters * n) as i64;
    let (sin, cos) = (T::of(rest) / T::of(n) * (T::PI / T::of(2))).sin_cos();
    let (re, im) = if quarters % 2 == 1 { (-sin, cos) } else { (cos, sin) };
    let (re, im) = if quarters % 4 >= 2 { (-re, -im) } else { (re, im) };
    Complex::new(re, if inverse { im } else { -im })
}
