//! Second-order sections, in a form that keeps its accuracy in `f32`.
//!
//! The usual direct form holds two delayed sums, which are nearly equal at low frequencies, and
//! finds the filter's state in their small difference. The coupled form here has a state for each
//! pole, and holds each pole as its distance from 1.

use gridloom::prelude::*;

use super::chunks::{STATES, State, System};
use super::factor::{Quadratic, l1_norm};

const SECTIONS: usize = STATES / 2;

/// A section as it is given, with `a[0]` made 1.
#[derive(Clone, Copy)]
pub struct Biquad {
    b: [f64; 3],
    a: [f64; 3],
}

impl Biquad {
    pub fn new(b: [f64; 3], a: [f64; 3]) -> Self {
        Self { b: b.map(|it| it / a[0]), a: a.map(|it| it / a[0]) }
    }

    fn coupled(self) -> Section<f64> {
        let (Self { b, a }, [p, q]) = (self, Quadratic(self.a).roots());
        let first = b[1] - b[0] * a[1];
        Section {
            poles_less_one: [p.re - 1.0, q.re - 1.0],
            coupling: p.im * q.im,
            input_gain: b[0],
            state_gains: [first, b[2] - b[0] * a[2] + first * q.re],
        }
    }
}

#[derive(Clone, Copy, Element)]
struct Section<T> {
    /// The real parts of the poles, less one.
    poles_less_one: [T; 2],
    /// The product of their imaginary parts.
    coupling: T,
    input_gain: T,
    state_gains: [T; 2],
}

/// The sections that one pass over the signal applies.
#[derive(Clone, Copy, Element)]
pub struct Cascade<T>([Section<T>; SECTIONS]);

impl Cascade<f64> {
    pub fn cast<T: Float>(self) -> Cascade<T> {
        Cascade(self.0.map(|section| Section {
            poles_less_one: section.poles_less_one.map(T::of),
            coupling: T::of(section.coupling),
            input_gain: T::of(section.input_gain),
            state_gains: section.state_gains.map(T::of),
        }))
    }
}

#[device_fn]
impl<T: Float, I: Float> System<T, I> for Cascade<T> {
    fn step(&self, state: &mut State<T>, input: I) -> I {
        let mut x = T::of(input);
        #[unroll]
        for k in 0..SECTIONS {
            let Section { poles_less_one: [p, q], coupling, input_gain, state_gains } = self.0[k];
            let (first, second) = (state[2 * k], state[2 * k + 1]);
            state[2 * k] = p.mul_add(first, first) + coupling.mul_add(second, x);
            state[2 * k + 1] = q.mul_add(second, second) + first;
            x = input_gain.mul_add(x, state_gains[0].mul_add(first, state_gains[1] * second));
        }
        I::of(x)
    }
}

/// The passes that apply `biquads` in turn. Sections that change nothing fill the last one.
pub fn cascades(mut biquads: Vec<Biquad>) -> Vec<Cascade<f64>> {
    share_gain(&mut biquads);
    let unchanged = Biquad::new(Quadratic::ONE.0, Quadratic::ONE.0);
    let cascade = |some: &[Biquad]| {
        Cascade(std::array::from_fn(|k| some.get(k).unwrap_or(&unchanged).coupled()))
    };
    biquads.chunks(SECTIONS).map(cascade).collect()
}

/// Whether a chirp, which passes every frequency, comes out right to three digits.
pub fn are_accurate_in_f32(cascades: &[Cascade<f64>]) -> bool {
    fn response<T: Float>(cascades: &[Cascade<f64>]) -> Vec<f64> {
        let mut systems =
            Vec::from_iter(cascades.iter().map(|it| (it.cast::<T>(), [T::ZERO; STATES])));
        let chirp = (0..1 << 13).map(|n| T::of((f64::from(n * n) / 2000.0).cos()));
        chirp
            .map(|x| f64::of(systems.iter_mut().fold(x, |x, (it, state)| it.step(state, x))))
            .collect()
    }
    let (narrow, wide) = (response::<f32>(cascades), response::<f64>(cascades));
    let largest = wide.iter().fold(1.0, |most, it| it.abs().max(most));
    !narrow.iter().zip(wide).any(|(a, b)| a.is_finite() && (a - b).abs() > 1e-3 * largest)
}

/// Designs put a filter's whole gain in its first section, where it can be too small for an `f32`.
/// This shares it out, in powers of two.
fn share_gain(biquads: &mut [Biquad]) {
    let exponent = |biquad: &Biquad| l1_norm(&biquad.b).max(f64::MIN_POSITIVE).log2().round();
    let mut unshared: f64 = biquads.iter().map(exponent).sum();
    for (left, biquad) in (1..=biquads.len()).rev().zip(biquads) {
        let share = (unshared / left as f64).round();
        let scale = (share - exponent(biquad)).exp2();
        biquad.b = biquad.b.map(|it| it * scale);
        unshared -= share;
    }
}
