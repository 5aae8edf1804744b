//! The IR's own float functions, in both types, whether or not a driver here needs them.

use gridloom_backends::cpu;
use gridloom_ir::{Access, Builder, NativeQuery, Scalar, Value, math};

use crate::harness::{Device, buffer, id};

/// A function's name, its IR, its reference, and its bound in ULP.
type Function = (&'static str, fn(&mut Builder, Value) -> Value, fn(f64) -> f64, f64);

const FUNCTIONS: [Function; 4] = [
    ("cbrt", math::cbrt, libm::cbrt, 2.0),
    ("erfc", math::erfc, libm::erfc, 16.0),
    ("gamma", math::gamma, libm::tgamma, 16.0),
    ("ln_gamma", math::ln_gamma, ln_gamma, 16.0),
];

/// libm's own loses digits next to the poles.
fn ln_gamma(x: f64) -> f64 {
    let is_cancelled = (-30.0..-1.0).contains(&x) && x.fract() != 0.0;
    if is_cancelled { libm::tgamma(x).abs().ln() } else { libm::lgamma(x) }
}

const GROUP: usize = 64;

/// Special values, the neighbours of the poles, and random numbers of every size.
fn arguments(epsilon: f64) -> Vec<f64> {
    let mut sizes = vec![0.0, 1e-44, 1e-320, 3e38, f64::MAX, f64::INFINITY, f64::NAN];
    let around = |n: f64| [n, n * (1.0 - epsilon), n * (1.0 + epsilon), n - 0.5];
    sizes.extend((1..200).map(f64::from).flat_map(around));
    let mut random = fastrand::Rng::with_seed(1);
    sizes.resize_with(100 * GROUP, || {
        match random.choice([0.0, 1.0, 12.0, 45.0, 200.0]).unwrap() {
            0.0 => (random.f64() * 240.0 - 120.0).exp2(),
            scale => random.f64() * scale,
        }
    });
    sizes.into_iter().flat_map(|size| [size, -size]).collect()
}

fn check(scalar: Scalar, round: fn(f64) -> f64, epsilon: f64, least_normal: f64) {
    let device = Device((cpu::candidate(false).open)().unwrap());
    let arguments: Vec<f64> = arguments(epsilon).into_iter().map(round).collect();
    for (name, function, reference, bound) in FUNCTIONS {
        let mut b = Builder::new(name);
        let (x, item) =
            (buffer(&mut b, Scalar::F64, Access::Disjoint), id(&mut b, NativeQuery::GlobalId));
        let argument = b.load(Scalar::F64, x, item);
        let argument = b.cast(argument, scalar);
        let result = function(&mut b, argument);
        let result = b.cast(result, Scalar::F64);
        b.store(x, item, result);
        let results = device.run(&b.finish(), vec![], [arguments.len() / GROUP, GROUP], &arguments);

        let least = if name == "ln_gamma" { 1.0 } else { least_normal };
        for (&x, seen) in arguments.iter().zip(results) {
            let expected = reference(x);
            let unit = libm::scalbn(epsilon, libm::ilogb(expected.abs().max(least)));
            let is_right = match round(expected) {
                nan if nan.is_nan() => seen.is_nan(),
                infinite if infinite.is_infinite() => seen == infinite,
                _ if expected == 0.0 => seen.to_bits() == expected.to_bits(),
                _ => (seen - expected).abs() <= bound * unit,
            };
            assert!(is_right, "{name}({x:e}) is {seen:e}, not {expected:e}");
        }
    }
}

#[test]
fn our_own_functions_are_within_their_bounds_in_f32() {
    check(Scalar::F32, |x| (x as f32).into(), f32::EPSILON.into(), f32::MIN_POSITIVE.into());
}

#[test]
fn our_own_functions_are_within_their_bounds_in_f64() {
    check(Scalar::F64, |x| x, f64::EPSILON, f64::MIN_POSITIVE);
}
