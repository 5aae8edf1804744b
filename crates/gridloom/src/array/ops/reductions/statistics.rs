//! Reductions that are made of sums: means, spreads, norms and dot products.
//!
//! A sum can leave the range of its type although the result lies well inside it. So each sum that
//! could is also taken at another scale, in the same pass, and the one that stayed in range is used.

use gridloom_ir::BinaryOp;

use super::{Accumulator, Over, reductions};
use crate::array::expr::Expr;
use crate::array::operand::Operand;
use crate::array::ops::scaling::Scales;
use crate::lang::{Complex, ComplexPart, Element, Float, Number, device_fn};
use crate::node::Reducer;
use crate::node::shape::shape_error;

/// The same methods for real and complex floats.
macro_rules! statistics {
    (impl<$T:ident: $Bound:ident> $Of:ty) => {
        impl<$T: $Bound> Expr<$Of> {
            reductions! {
                /// The sum divided by the number of elements: NaN if there are none.
                mean, mean_axis, mean_axes = mean_over -> $Of;
                /// The variance: the sum of squared distances from the mean, over `n - ddof`.
                ///
                /// A `ddof` of 0 gives NumPy's default, and 1 gives the unbiased estimate.
                var, var_axis, var_axes = var_over(ddof: usize) -> $T;
                /// The standard deviation: the square root of [`var`](Self::var).
                std, std_axis, std_axes = std_over(ddof: usize) -> $T;
                /// The Euclidean norm: the square root of the sum of the squared magnitudes.
                norm, norm_axis, norm_axes = norm_over -> $T;
            }
        }
    };
}

statistics!(impl<T: Float> T);
statistics!(impl<T: ComplexPart> Complex<T>);

impl<T: Float> Expr<T> {
    #[track_caller]
    fn mean_over(&self, over: Over<'_>) -> Self {
        self.cast::<T::Accumulator>().wide_mean(over).cast()
    }

    #[track_caller]
    fn var_over(&self, over: Over<'_>, ddof: usize) -> Self {
        variance::map(self.cast::<T::Accumulator>().mean_square(over, ddof)).cast()
    }

    #[track_caller]
    fn std_over(&self, over: Over<'_>, ddof: usize) -> Self {
        root::map(self.cast::<T::Accumulator>().mean_square(over, ddof)).cast()
    }

    #[track_caller]
    fn norm_over(&self, over: Over<'_>) -> Self {
        let sums = squares::map(self.cast::<T::Accumulator>()).totals(over, Squares::ZERO);
        root::map(in_range::map(sums)).cast()
    }

    #[track_caller]
    fn wide_mean(&self, over: Over<'_>) -> Self {
        let count = self.run_length(over);
        let scale = T::of((count as f64).log2().ceil().exp2().recip());
        let sums = mean_terms::map(self, scale).totals(over, [T::ZERO; 2]);
        mean::map(sums, T::of(count), scale)
    }

    /// Takes the mean first: a sum of plain squares would cancel badly.
    #[track_caller]
    fn mean_square(&self, over: Over<'_>, ddof: usize) -> Expr<ScaledSquare<T>> {
        let (mean, count) = (self.wide_mean(over).with_axes_of(self, over), self.run_length(over));
        let nothing = Deviations { sum: T::ZERO, squares: Squares::ZERO };
        let sums = deviations::map(self, mean).totals(over, nothing);
        mean_square::map(sums, T::of(count), T::of(count.saturating_sub(ddof)))
    }
}

impl<T: ComplexPart> Expr<Complex<T>> {
    #[track_caller]
    fn mean_over(&self, over: Over<'_>) -> Self {
        Self::complex(self.re().mean_over(over), self.im().mean_over(over))
    }

    #[track_caller]
    fn var_over(&self, over: Over<'_>, ddof: usize) -> Expr<T> {
        self.re().var_over(over, ddof) + self.im().var_over(over, ddof)
    }

    #[track_caller]
    fn std_over(&self, over: Over<'_>, ddof: usize) -> Expr<T> {
        both_parts::map(self.re().std_over(over, ddof), self.im().std_over(over, ddof))
    }

    #[track_caller]
    fn norm_over(&self, over: Over<'_>) -> Expr<T> {
        both_parts::map(self.re().norm_over(over), self.im().norm_over(over))
    }
}

/// Unlike `hypot`, it keeps a NaN that meets an infinity.
#[device_fn]
fn both_parts<T: Float>(re: T, im: T) -> T {
    if re.is_nan() || im.is_nan() { T::NAN } else { re.hypot(im) }
}

/// With a `scale` of at most one over the count, the second sum cannot overflow.
#[device_fn]
fn mean_terms<T: Float>(x: T, scale: T) -> [T; 2] {
    [x, x * scale]
}

#[device_fn]
fn mean<T: Float>([plain, scaled]: [T; 2], count: T, scale: T) -> T {
    let (sum, count) = if plain.is_finite() { (plain, count) } else { (scaled, count * scale) };
    sum / count
}

/// A square or a sum of squares, at three scales (after Blue's algorithm).
#[derive(Clone, Copy, Element)]
struct Squares<T> {
    plain: T,
    scaled_down: T,
    scaled_up: T,
}

impl<T: Float> Squares<T> {
    const ZERO: Self = Self { plain: T::ZERO, scaled_down: T::ZERO, scaled_up: T::ZERO };
}

/// The number `square * unit²`.
#[derive(Clone, Copy, Element)]
struct ScaledSquare<T> {
    square: T,
    unit: T,
}

#[device_fn]
fn squares<T: Float>(x: T) -> Squares<T> {
    // The lower bound avoids subnormal squares, which are slow on a CPU. Its error is negligible,
    // since `scaled_down` is used only when the plain sum has overflowed.
    let down = x.abs().max(T::of(Scales::<T>::LEAST_SCALED_DOWN)) * T::of(Scales::<T>::DOWN);
    let up = x * T::of(Scales::<T>::UP);
    Squares { plain: x * x, scaled_down: down * down, scaled_up: up * up }
}

#[device_fn]
fn in_range<T: Float>(sums: Squares<T>) -> ScaledSquare<T> {
    if sums.plain == T::INFINITY {
        ScaledSquare { square: sums.scaled_down, unit: T::of(Scales::<T>::UP) }
    } else if sums.plain < T::of(Scales::<T>::SMALL) {
        ScaledSquare { square: sums.scaled_up, unit: T::of(Scales::<T>::DOWN) }
    } else {
        ScaledSquare { square: sums.plain, unit: T::ONE }
    }
}

#[device_fn]
fn root<T: Float>(x: ScaledSquare<T>) -> T {
    x.square.sqrt() * x.unit
}

#[device_fn]
fn variance<T: Float>(x: ScaledSquare<T>) -> T {
    x.square * x.unit * x.unit
}

/// Half the distances from the mean, which unlike whole ones cannot overflow.
#[derive(Clone, Copy, Element)]
struct Deviations<T> {
    sum: T,
    squares: Squares<T>,
}

#[device_fn]
fn deviations<T: Float>(x: T, mean: T) -> Deviations<T> {
    let half = (mean * T::of(-0.5)).add_product(x, T::of(0.5));
    Deviations { sum: half, squares: squares(half) }
}

/// The distances would add up to zero but for the rounding of the mean, so their sum corrects it.
#[device_fn]
fn mean_square<T: Float>(sums: Deviations<T>, count: T, freedom: T) -> ScaledSquare<T> {
    let ScaledSquare { square, unit } = in_range(sums.squares);
    let drift = sums.sum / unit;
    let excess = drift / count * drift;
    let corrected = if excess.is_finite() { (square - excess).maximum(T::ZERO) } else { square };
    ScaledSquare { square: corrected / freedom, unit: unit + unit }
}

impl<T: Element> Expr<T> {
    /// The sum of each scalar of the element.
    #[track_caller]
    fn totals(&self, over: Over<'_>, of_nothing: T) -> Self {
        self.reduce(Reducer::Fold(BinaryOp::Add), over, Some(of_nothing))
    }

    /// Puts back, with one element each, the axes that a reduction of `input` removed.
    #[track_caller]
    pub(super) fn with_axes_of<U: Element>(&self, input: &Expr<U>, over: Over<'_>) -> Self {
        let kept = input.shape().and_then(|shape| {
            let axes = over.of(shape)?;
            let kept = |(axis, &extent)| if axes.contains(axis) { 1 } else { extent };
            Ok(shape.iter().enumerate().map(kept).collect::<Vec<_>>())
        });
        // The reduction already carries any mistake.
        self.reshape(kept.unwrap_or_default())
    }
}

impl<T: Number> Expr<T> {
    /// The sum of the products of two vectors of one length. Neither is conjugated.
    ///
    /// Integers are multiplied and added in 64 bits, and half types in `f32`.
    #[track_caller]
    pub fn dot(&self, other: impl Operand<T>) -> Expr<T::Sum> {
        let other = other.into_expr();
        match (self.shape(), other.shape()) {
            (Ok(ours), Ok(theirs)) if ours.len() != 1 || ours != theirs => {
                Expr::built(Err(shape_error(format!(
                    "`dot` needs two vectors of one length, not shapes {ours:?} and {theirs:?}; \
                     `matmul` multiplies matrices"
                ))))
            }
            _ => self.dot_axis(0, other),
        }
    }

    /// As [`dot`](Self::dot), along one axis of the shape that both broadcast to.
    #[track_caller]
    pub fn dot_axis(&self, axis: usize, other: impl Operand<T>) -> Expr<T::Sum> {
        self.dot_axes([axis], other)
    }

    /// As [`dot`](Self::dot), along some axes of the shape that both broadcast to.
    #[track_caller]
    pub fn dot_axes(&self, axes: impl AsRef<[usize]>, other: impl Operand<T>) -> Expr<T::Sum> {
        (self.cast::<Accumulator<T>>() * other.into_expr().cast()).sum_axes(axes).cast()
    }
}
