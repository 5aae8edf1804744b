//! Reading an array between its elements, and beyond its edges.

use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};

use crate::errors::shape_error;

/// Twice this, and a few more, still fit in an `i32`.
const LONGEST_AXIS: usize = 1_000_000_000;

/// How a value between elements comes from its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Element)]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest element. Half way between two, the later one.
    Nearest,
    /// Straight lines between the two nearest along each axis.
    Linear,
    /// The Catmull-Rom spline through the four nearest along each axis. It can overshoot them.
    Cubic,
}

#[device_fn]
impl Interpolation {
    /// The weights of the elements at -1, 0, 1 and 2, for a value at a `fraction` from 0 to 1.
    pub fn weights<F: Float>(self, fraction: F) -> [F; 4] {
        let (t, rest, half) = (fraction, F::ONE - fraction, F::of(0.5));
        match self {
            Self::Nearest => [F::ZERO, F::of(t < half), F::of(t >= half), F::ZERO],
            Self::Linear => [F::ZERO, rest, t, F::ZERO],
            Self::Cubic => {
                let near = |t: F| F::ONE + t * t * (F::of(1.5) * t - F::of(2.5));
                [-half * t * rest * rest, near(t), near(rest), -half * t * t * rest]
            }
        }
    }
}

/// A [`Padding`] without its constant, as an element.
#[derive(Clone, Copy, Debug, Element)]
enum Border {
    Constant,
    Edge,
    Wrap,
    Reflect,
    Symmetric,
}

/// An [`Interpolation`], and a [`Padding`] for what lies beyond the edges.
///
/// It is an element, so a kernel can take one and [`sample`](Self::sample) anything with it.
///
/// ```
/// use gridloom::prelude::*;
/// use gridloom_signal::prelude::*;
///
/// #[kernel]
/// fn advect(sampler: Sampler<f32>, wind: [f32; 2], old: &View<f32, 2>, new: &mut View<f32, 2>) {
///     let (y, x) = (global_id(0), global_id(1));
///     let from = [y as f32 - wind[0], x as f32 - wind[1]];
///     new[[y, x]] = sampler.sample(old.shape(), from, |index| old[index]);
/// }
///
/// let old = Array::from_shape(&Device::cpu(), [1, 3], &[8.0, 0.0, 0.0])?;
/// let mut new = old.clone();
/// let sampler = Sampler::new(Interpolation::Linear, Padding::Wrap);
/// advect(sampler, [0.0, -0.25], &old, &mut new).launch([1, 3])?;
/// assert_eq!(new.to_vec()?, [6.0, 0.0, 2.0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Element)]
pub struct Sampler<T> {
    interpolation: Interpolation,
    border: Border,
    constant: T,
}

impl<T: Real> Sampler<T> {
    /// A sampler of elements of type `T`.
    pub fn new(interpolation: Interpolation, padding: Padding<T>) -> Self {
        let (border, constant) = match padding {
            Padding::Constant(value) => (Border::Constant, value),
            Padding::Edge => (Border::Edge, T::ZERO),
            Padding::Wrap => (Border::Wrap, T::ZERO),
            Padding::Reflect => (Border::Reflect, T::ZERO),
            Padding::Symmetric => (Border::Symmetric, T::ZERO),
            _ => {
                unreachable!("this crate is released with gridloom, and knows each of its paddings")
            }
        };
        Self { interpolation, border, constant }
    }

    /// Whether an array with these extents can be sampled. If not, sampling it is a fault.
    ///
    /// # Errors
    /// `Shape` if an axis is empty and the padding is not a constant, and `Limit` if one has over
    /// 10⁹ elements.
    pub fn check_extents(&self, extents: &[usize]) -> Result<()> {
        if extents.contains(&0) && !matches!(self.border, Border::Constant) {
            return Err(shape_error(format!("a grid of {extents:?} has nothing to sample")));
        }
        if extents.iter().any(|&len| len > LONGEST_AXIS) {
            let message =
                format!("a grid of {extents:?} has over {LONGEST_AXIS} elements along an axis");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(())
    }
}

/// Some neighbouring elements along one axis.
#[derive(Clone, Copy)]
struct Taps<F, const K: usize> {
    first: i32,
    weights: [F; K],
}

#[device_fn]
impl<T: Real> Sampler<T> {
    /// How it interpolates.
    pub fn interpolation(self) -> Interpolation {
        self.interpolation
    }

    /// The same border with another `interpolation`. If that is a constant in a kernel, the kernel
    /// has no code for the others.
    #[must_use]
    pub fn with_interpolation(self, interpolation: Interpolation) -> Self {
        Self { interpolation, ..self }
    }

    /// The value `at` some coordinates in an array of these `extents`, whose elements `read` gives.
    ///
    /// Elements lie at whole coordinates. `read` is only asked for ones that exist. A coordinate
    /// that is NaN gives NaN, but an element that has no weight never does.
    #[track_caller]
    pub fn sample<F: Float, const N: usize>(
        self,
        extents: [usize; N],
        at: [F; N],
        read: impl Fn([usize; N]) -> T,
    ) -> F {
        assert!(extents.iter().all(|&len| len <= LONGEST_AXIS), "an axis is too long to sample");
        let has_values =
            matches!(self.border, Border::Constant) || extents.iter().all(|&len| len > 0);
        assert!(has_values, "an empty axis has nothing to sample");
        let (extents, parts) = (extents.map(|len| len as i32), at.map(whole_and_fraction));
        match self.interpolation {
            Interpolation::Nearest => self.blend(extents, parts.map(nearest_taps), read),
            Interpolation::Linear => self.blend(extents, parts.map(linear_taps), read),
            Interpolation::Cubic => self.blend(extents, parts.map(cubic_taps), read),
        }
    }

    /// The weighted sum of the elements at each combination of taps.
    fn blend<F: Float, const N: usize, const K: usize>(
        self,
        extents: [i32; N],
        taps: [Taps<F, K>; N],
        read: impl Fn([usize; N]) -> T,
    ) -> F {
        let mut places: [[i32; K]; N] = taps.map(|it| std::array::from_fn(|k| it.first + k as i32));
        let mut is_inside = true;
        #[unroll]
        for axis in 0..N {
            is_inside &= (places[axis][0] >= 0) & (places[axis][K - 1] < extents[axis]);
        }
        if !is_inside && !matches!(self.border, Border::Constant) {
            places =
                std::array::from_fn(|axis| places[axis].map(|i| self.folded(i, extents[axis])));
        }

        let mut sum = F::ZERO;
        #[unroll]
        for combination in 0..const { K.pow(N as u32) } {
            let (mut index, mut weight, mut exists, mut rest) = ([0; N], F::ONE, true, combination);
            #[unroll]
            for axis in 0..N {
                let place = places[axis][rest % K] as u32;
                exists &= place < extents[axis] as u32;
                index[axis] = place as usize;
                weight *= taps[axis].weights[rest % K];
                rest /= K;
            }
            let value = if exists { F::of(read(index)) } else { F::of(self.constant) };
            sum = weight.mul_add(if weight == F::ZERO { F::ZERO } else { value }, sum);
        }
        sum
    }

    /// The element that the border shows at `place`.
    fn folded(self, place: i32, len: i32) -> i32 {
        let (period, mirror) = match self.border {
            Border::Reflect => ((2 * len - 2).max(1), 2 * len - 2),
            Border::Symmetric => (2 * len, 2 * len - 1),
            Border::Wrap => (len, 0),
            Border::Edge | Border::Constant => return place.min(len - 1).max(0),
        };
        let phase = place.rem_euclid(period);
        if phase < len { phase } else { mirror - phase }
    }
}

#[device_fn]
fn whole_and_fraction<F: Float>(x: F) -> (i32, F) {
    let far = F::of(2 * LONGEST_AXIS);
    let x = x.maximum(-far).minimum(far);
    (i32::of(x.floor()), x - x.floor())
}

#[device_fn]
fn nearest_taps<F: Float>((whole, fraction): (i32, F)) -> Taps<F, 1> {
    let weight = if fraction.is_nan() { fraction } else { F::ONE };
    Taps { first: whole + i32::from(fraction >= F::of(0.5)), weights: [weight] }
}

#[device_fn]
fn linear_taps<F: Float>((whole, fraction): (i32, F)) -> Taps<F, 2> {
    Taps { first: whole, weights: [F::ONE - fraction, fraction] }
}

#[device_fn]
fn cubic_taps<F: Float>((whole, fraction): (i32, F)) -> Taps<F, 4> {
    Taps { first: whole - 1, weights: Interpolation::Cubic.weights(fraction) }
}
