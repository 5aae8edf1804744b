//! Factoring a real polynomial into quadratics, on the host.
//!
//! A filter's roots come in tight clusters, where none can be found to many digits. Dividing each
//! one out before looking for the next makes their errors cancel, so that the product is right.

use gridloom::num_complex::Complex64;

/// Successive searches start this far apart on the unit circle, so that no arc of it is emptied
/// first. That would let the quotients, and the signal between sections, grow hugely.
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
/// More sections than this lose too many digits between them.
const HIGHEST_ORDER: usize = 32;
const STARTS: usize = 50;
const STEPS: usize = 200;
/// How far the product of the factors may be from the polynomial, for each of its coefficients.
const TOLERANCE: f64 = 1e-12;

/// `c[0] z² + c[1] z + c[2]`.
#[derive(Clone, Copy)]
pub struct Quadratic(pub [f64; 3]);

impl Quadratic {
    pub const ONE: Self = Self([1.0, 0.0, 0.0]);

    /// The larger root first. `c[0]` must not be zero.
    pub fn roots(self) -> [Complex64; 2] {
        let (middle, product) = (-0.5 * self.0[1] / self.0[0], self.0[2] / self.0[0]);
        let discriminant = middle.mul_add(middle, -product);
        let spread = discriminant.abs().sqrt();
        if discriminant <= 0.0 {
            return [Complex64::new(middle, spread), Complex64::new(middle, -spread)];
        }
        let larger = middle + spread.copysign(middle);
        [larger.into(), (product / larger).into()]
    }

    pub fn relative_size_at(self, z: Complex64) -> f64 {
        value_and_slope(&self.0, z).0.norm() / l1_norm(&self.0)
    }
}

/// What a polynomial's roots are to its filter.
#[derive(Clone, Copy, PartialEq)]
pub enum Roots {
    Zeros,
    Poles,
}

/// Quadratics whose product has these coefficients, perhaps with trailing zeros. `None` if the
/// order is too high, or no accurate factors are found.
pub fn factors(coefficients: &[f64], roots: Roots) -> Option<Vec<Quadratic>> {
    if coefficients.len() > HIGHEST_ORDER + 1 {
        return None;
    }
    let mut starts = (1..).map(|turn| Complex64::cis(GOLDEN_ANGLE * f64::from(turn)));
    let (mut rest, mut quadratics, mut linears) = (coefficients.to_vec(), Vec::new(), Vec::new());
    while rest.len() > 3 {
        let search = || starts.by_ref().take(STARTS).find_map(|start| divide_once(&rest, start));
        let (factor, quotient) = divide_at_one(&rest, roots).or_else(search)?;
        if factor.len() == 2 { &mut linears } else { &mut quadratics }.push(factor);
        if linears.len() == 2 {
            quadratics.push(product(&std::mem::take(&mut linears)));
        }
        rest = quotient;
    }
    if rest.len() < 3 { &mut linears } else { &mut quadratics }.push(rest);
    quadratics.extend((!linears.is_empty()).then(|| product(&linears)));

    let errors: Vec<f64> =
        product(&quadratics).iter().zip(coefficients).map(|(a, b)| a - b).collect();
    let is_close =
        l1_norm(&errors) <= TOLERANCE * l1_norm(coefficients) * coefficients.len() as f64;
    let padded =
        |factor: &Vec<f64>| Quadratic([0, 1, 2].map(|i| factor.get(i).copied().unwrap_or(0.0)));
    is_close.then(|| quadratics.iter().map(padded).collect())
}

/// Divides out a root at exactly 1 or -1. Integrators and most designs have several there, which a
/// search would scatter. A zero within rounding of 1 or -1 is snapped to it. A pole is not, since a
/// stable filter's pole may really be that close.
fn divide_at_one(coefficients: &[f64], roots: Roots) -> Option<(Vec<f64>, Vec<f64>)> {
    let allowed = if roots == Roots::Zeros { rounding(coefficients) } else { 0.0 };
    [vec![1.0, -1.0], vec![1.0, 1.0]].into_iter().find_map(|factor| {
        let (quotient, remainder) = divided(coefficients, &factor);
        (l1_norm(&remainder) <= allowed).then_some((factor, quotient))
    })
}

/// About the error of a remainder.
fn rounding(coefficients: &[f64]) -> f64 {
    2.0 * f64::EPSILON * l1_norm(coefficients) * (coefficients.len() as f64).sqrt()
}

/// A real factor of degree 1 or 2, and the quotient, if Newton's method finds a root from `z`.
///
/// Dividing by a root is stable inside the unit circle. One outside it is the inverse of a root of
/// the reversed polynomial, which is used instead.
fn divide_once(coefficients: &[f64], mut z: Complex64) -> Option<(Vec<f64>, Vec<f64>)> {
    if coefficients[0] == 0.0 {
        return Some((vec![0.0, 1.0], coefficients[1..].to_vec()));
    }
    let (mut polynomial, mut is_reversed) = (coefficients.to_vec(), false);
    let degree = polynomial.len() as f64 - 1.0;
    for _ in 0..STEPS {
        if z.norm() > 1.0 {
            polynomial.reverse();
            (z, is_reversed) = (z.inv(), !is_reversed);
        }
        // The root is real, or one of a pair, if dividing by that leaves only rounding errors.
        for mut factor in [vec![1.0, -z.re], vec![1.0, -2.0 * z.re, z.norm_sqr()]] {
            let (mut quotient, remainder) = divided(&polynomial, &factor);
            if l1_norm(&remainder) <= rounding(coefficients) {
                if is_reversed {
                    factor.reverse();
                    quotient.reverse();
                }
                return Some((factor, quotient));
            }
        }
        let (value, slope) = value_and_slope(&polynomial, z);
        // Some root is this near. From the middle of a ring of roots, a whole step would fly far off.
        let reach = (value.norm() / polynomial[0].abs()).powf(degree.recip());
        let step = value.fdiv(slope);
        z -= if step.norm() <= reach { step } else { Complex64::from_polar(reach, step.arg()) };
    }
    None
}

fn value_and_slope(coefficients: &[f64], z: Complex64) -> (Complex64, Complex64) {
    let horner = |(value, slope), coefficient| (value * z + coefficient, slope * z + value);
    coefficients.iter().fold((Complex64::ZERO, Complex64::ZERO), horner)
}

/// The quotient and the remainder, for a `factor` that starts with 1.
pub fn divided(polynomial: &[f64], factor: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (mut polynomial, len) = (polynomial.to_vec(), polynomial.len() + 1 - factor.len());
    for i in 0..len {
        for (k, coefficient) in factor.iter().enumerate().skip(1) {
            polynomial[i + k] -= polynomial[i] * coefficient;
        }
    }
    let remainder = polynomial.split_off(len);
    (polynomial, remainder)
}

fn product(factors: &[Vec<f64>]) -> Vec<f64> {
    factors.iter().fold(vec![1.0], |so_far, factor| {
        let mut result = vec![0.0; so_far.len() + factor.len() - 1];
        for (k, coefficient) in factor.iter().enumerate() {
            result[k..].iter_mut().zip(&so_far).for_each(|(sum, it)| *sum += it * coefficient);
        }
        result
    })
}

pub fn l1_norm(coefficients: &[f64]) -> f64 {
    coefficients.iter().map(|it| it.abs()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clustered_repeated_and_scattered_roots_are_found() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (centre, spread) = (
                Complex64::from_polar(1.5 * rng.f64(), 4.0 * rng.f64().powi(4)),
                0.1f64.powi(rng.i32(0..20)),
            );
            let mut factor = |_| {
                let root = centre + Complex64::from_polar(spread, 7.0 * rng.f64());
                if rng.u8(..4) == 0 {
                    vec![1.0, -root.re]
                } else {
                    vec![1.0, -2.0 * root.re, root.norm_sqr()]
                }
            };
            let all: Vec<_> = (0..9).map(&mut factor).collect();
            let polynomial = product(&all[rng.usize(..8)..]);
            assert!(factors(&polynomial, Roots::Poles).is_some(), "{polynomial:?}");
        }
        for order in 1..=HIGHEST_ORDER {
            let spread_out = Vec::from_iter((0..=order).map(|_| rng.f64() - 0.5));
            assert!(factors(&spread_out, Roots::Zeros).is_some(), "{spread_out:?}");
        }
    }
}
