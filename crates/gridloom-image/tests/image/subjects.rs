//! The pictures that comparisons are made on, real and awkward.

use std::sync::LazyLock;

use gridloom::prelude::*;
use gridloom_image::prelude::*;
use tempfile::TempDir;

use crate::harness::{Case, Value, Values, python};

#[derive(Clone, Copy)]
pub enum Subject {
    /// One that `save_pictures` writes. A grey one has no axis of channels.
    Real(&'static str),
    Noise(&'static [usize]),
    /// Noise with a few NaNs, if its type has them.
    Spoilt(&'static [usize]),
}

use Subject::{Noise, Real, Spoilt};

/// Pictures of two axes.
pub const GREY: &[Subject] =
    &[Real("camera"), Noise(&[1, 1]), Noise(&[2, 7]), Noise(&[0, 5]), Spoilt(&[23, 67])];

/// Pictures of one to three axes, batches and channels.
pub const ANY: &[Subject] = &[
    Real("coins"),
    Real("astronaut"),
    Noise(&[1, 1]),
    Noise(&[2, 3]),
    Noise(&[0, 5]),
    Noise(&[41]),
    Noise(&[5, 9, 6]),
    Spoilt(&[23, 67]),
];

pub fn real(name: &str) -> Array<u8> {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap();
        python::run_in(folder.path(), "save_pictures(folder)");
        folder
    });
    load_image(&Device::cpu(), FOLDER.path().join(format!("{name}.png"))).unwrap()
}

impl Subject {
    /// Python gets it as `a`. It may be any kind of view, and its values lie between 0 and white.
    pub fn given<T: Pixel + Value>(self, case: &mut Case) -> Expr<T> {
        match self {
            Real(name) => {
                let picture = real(name);
                let shape = picture.shape().strip_suffix(&[1]).unwrap_or(picture.shape());
                case.given("a", shape, &picture.rescaled::<T>().to_vec().unwrap())
            }
            Noise(shape) => case.input_of("a", shape, Values::Between(0.0, T::WHITE)),
            Spoilt(shape) => {
                let mut pixels = Vec::from_iter(
                    (0..shape.iter().product()).map(|_| T::of(case.rng.f64() * T::WHITE)),
                );
                pixels.iter_mut().step_by(701).for_each(|pixel| *pixel = T::of(f32::NAN));
                case.given("a", shape, &pixels)
            }
        }
    }
}

/// The `number`th kind of padding. Python gets SciPy's options for it as `border`.
pub fn padding<T: Pixel>(case: &mut Case, number: usize) -> Padding<T> {
    let constant = T::of(T::WHITE / 4.0);
    let (padding, mode) = [
        (Padding::Constant(constant), "constant"),
        (Padding::Edge, "nearest"),
        (Padding::Wrap, "wrap"),
        (Padding::Reflect, "mirror"),
        (Padding::Symmetric, "reflect"),
    ][number];
    case.set("border", (mode, f64::of(constant)));
    padding
}

/// Each subject with each of `settings`, and with the number of a padding: all of them, or for a real
/// picture the next in turn.
pub fn cases<S: Copy>(subjects: &[Subject], settings: &[S]) -> Vec<(Subject, S, usize)> {
    let mut all = Vec::new();
    for &subject in subjects {
        for (turn, &setting) in (1..).zip(settings) {
            let paddings = if let Real(_) = subject { turn % 5..turn % 5 + 1 } else { 0..5 };
            all.extend(paddings.map(|padding| (subject, setting, padding)));
        }
    }
    all
}

/// Each subject with each of `settings`.
pub fn pairs<S: Copy>(subjects: &[Subject], settings: &[S]) -> Vec<(Subject, S)> {
    subjects
        .iter()
        .flat_map(|&subject| settings.iter().map(move |&setting| (subject, setting)))
        .collect()
}

/// As many of `values` as `picture` has axes. Python gets them as `name`.
pub fn for_each_axis<T: Element, V: Copy + std::fmt::Debug>(
    case: &mut Case,
    name: &str,
    picture: &Expr<T>,
    values: [V; 3],
) -> Vec<V> {
    case.set(name, values[..picture.shape().unwrap().len()].to_vec())
}
