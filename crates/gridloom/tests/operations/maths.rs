//! The other float functions stay within the bounds that `docs/accuracy.md` gives.

use gridloom::prelude::*;
use gridloom::{Api, Departure, Result};

use crate::common::each_device;
use crate::edges;
use crate::harness::{all_pairs, if_supported, map_pairs, supports};

mod reference {
    pub use libm::*;

    /// libm's gives numbers for some negative arguments.
    pub fn acosh(a: f64) -> f64 {
        if a < 1.0 { f64::NAN } else { libm::acosh(a) }
    }
}

struct Function {
    name: &'static str,
    reference: fn(f64, f64) -> f64,
    /// In ULP: on the CPU device, and through a driver.
    bounds: [f64; 2],
}

macro_rules! functions {
    ($($name:ident($($b:ident)?) like $libm:ident within $bounds:expr;)*) => {
        const FUNCTIONS: &[Function] = &[$(Function {
            name: stringify!($name),
            reference: |a, _b| { $(let $b = _b;)? reference::$libm(a $(, $b)?) },
            bounds: $bounds,
        }),*];

        #[device_fn]
        fn row<T: Float>(a: T, second: T) -> [T; FUNCTIONS.len()] {
            [$({ $(let $b = second;)? a.$name($($b)?) }),*]
        }
    };
}

functions! {
    exp() like exp within [2.0, 3.0];
    exp2() like exp2 within [2.0, 3.0];
    exp_m1() like expm1 within [3.0, 3.0];
    ln() like log within [2.0, 3.0];
    ln_1p() like log1p within [2.0, 2.0];
    log2() like log2 within [2.0, 3.0];
    log10() like log10 within [3.0, 3.0];
    powf(b) like pow within [2.0, 16.0];
    cbrt() like cbrt within [2.0, 2.0];
    hypot(b) like hypot within [2.0, 4.0];
    sin() like sin within [2.0, 4.0];
    cos() like cos within [2.0, 4.0];
    tan() like tan within [4.0, 5.0];
    asin() like asin within [2.0, 4.0];
    acos() like acos within [2.0, 4.0];
    atan() like atan within [2.0, 5.0];
    atan2(b) like atan2 within [2.0, 6.0];
    sinh() like sinh within [3.0, 4.0];
    cosh() like cosh within [2.0, 4.0];
    tanh() like tanh within [4.0, 5.0];
    asinh() like asinh within [2.0, 4.0];
    acosh() like acosh within [3.0, 4.0];
    atanh() like atanh within [2.0, 5.0];
    erf() like erf within [2.0, 16.0];
    erfc() like erfc within [4.0, 16.0];
    gamma() like tgamma within [16.0, 16.0];
    ln_gamma() like lgamma within [16.0, 16.0];
}

/// How far a result is from the reference, in units of the last place of its type.
fn error<T: Float>(name: &str, seen: T, reference: f64) -> f64 {
    let rounded = T::of(reference);
    if seen.to_bits() == rounded.to_bits() || (seen.is_nan() && rounded.is_nan()) {
        return 0.0;
    }
    // Near its zeros, no library keeps the relative error of `ln_gamma` small.
    let least = if name == "ln_gamma" { 1.0 } else { T::MIN_POSITIVE.to_f64() };
    let is_wrong_zero = reference == 0.0 && seen == T::ZERO && name != "ln_gamma";
    if seen.is_nan() || !rounded.is_finite() || is_wrong_zero {
        return f64::INFINITY;
    }
    let unit = libm::scalbn(T::EPSILON.to_f64(), libm::ilogb(reference.abs().max(least)));
    // An infinity is the number after the greatest.
    let finite = seen.clamp(T::MIN, T::MAX);
    (finite.to_f64() - reference).abs() / unit + f64::from(finite != seen)
}

fn check<T: Float>(device: &Device, samples: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut draw = || {
        // Half lie where functions do the most, and half anywhere among the normal numbers.
        let anywhere = T::from_bits(Number::of(random.u64(..)));
        if random.bool() && anywhere.is_normal() {
            return anywhere;
        }
        let scale = random.choice([1e-3, 1.0, 1.0, 3.0, 10.0, 30.0, 100.0, 750.0]).unwrap();
        T::of((2.0 * random.f64() - 1.0) * scale)
    };
    let mut pairs: Vec<_> = (0..samples).map(|_| (draw(), draw())).collect();
    pairs.extend(all_pairs(&edges::floats::<T>(device)));
    let rows = map_pairs(device, &pairs, |a, b| row::map(a, b));
    let Some(rows) = if_supported(supports::<T>(device), rows)? else { return Ok(()) };

    let about = device.info();
    let flushes = about.departures().contains(&Departure::FlushesDenormals);
    let (mut failures, mut measured) = (Vec::new(), Vec::new());
    for (column, Function { name, reference, bounds }) in FUNCTIONS.iter().enumerate() {
        let errors = rows.iter().map(|&((a, b), row)| {
            let expected = reference(a.to_f64(), b.to_f64());
            (error(name, row[column], expected), a, b, row[column], expected)
        });
        let errors = errors.filter(|&(.., expected)| !(flushes && T::of(expected).is_subnormal()));
        let (error, a, b, seen, expected) = errors.max_by(|x, y| x.0.total_cmp(&y.0)).unwrap();
        measured.push(format!("{name} {error:.1}"));
        if error > bounds[usize::from(about.api() != Api::Cpu)] {
            failures
                .push(format!("{name}({a:?}, {b:?}) is {seen:?}, {error} ULP from {expected:?}"));
        }
    }
    println!("ULP in {} on {device}: {}", std::any::type_name::<T>(), measured.join(", "));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

#[test]
fn single_precision_thorough() {
    each_device(|device| check::<f32>(device, 40_000));
}

#[test]
fn double_precision_thorough() {
    each_device(|device| check::<f64>(device, 40_000));
}

/// Fewer arguments, for slow drivers. These are the functions that some drivers get wrong.
#[test]
fn special_functions_are_within_their_bounds() {
    each_device(|device| {
        check_special::<f32>(device)?;
        if device.limits().has_f64() { check_special::<f64>(device) } else { Ok(()) }
    });
}

#[device_fn]
fn special<T: Float>(a: T, _: T) -> [T; 4] {
    [a.cbrt(), a.erfc(), a.gamma(), a.ln_gamma()]
}

fn check_special<T: Float>(device: &Device) -> Result<()> {
    let sweep = (-1500..1500).map(|step| f64::from(step) * 0.031).chain([-34.5, -190.5, -191.5]);
    let arguments = sweep.map(T::of).chain(edges::floats::<T>(device));
    let pairs: Vec<_> = arguments.map(|a| (a, a)).collect();
    let flushes = edges::departs(device, Departure::FlushesDenormals);
    for ((a, _), row) in map_pairs(device, &pairs, |a, b| special::map(a, b))? {
        for (name, seen) in ["cbrt", "erfc", "gamma", "ln_gamma"].into_iter().zip(row) {
            let function = FUNCTIONS.iter().find(|it| it.name == name).unwrap();
            let expected = (function.reference)(a.to_f64(), 0.0);
            let is_within = error(name, seen, expected) <= function.bounds[1];
            let is_flushed = flushes && T::of(expected).is_subnormal();
            assert!(is_within || is_flushed, "{name}({a:?}) is {seen:?}, not {expected:?}");
        }
    }
    Ok(())
}

#[test]
fn a_hypotenuse_does_not_overflow_beside_a_short_side() {
    each_device(|device| {
        if device.limits().has_f64() {
            let sides = Array::from_slice(device, &[0.0, 1.0, -3.5, 1e200])?;
            assert_eq!(sides.hypot(f64::MAX).to_vec()?, [f64::MAX; 4]);
        }
        Ok(())
    });
}
