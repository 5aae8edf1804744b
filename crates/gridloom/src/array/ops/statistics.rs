//! Reductions that are made of sums: means, spreads, norms and dot products.

use super::reductions::{Accumulator, Over, reductions};
use crate::array::expr::Expr;
use crate::array::operand::Operand;
use crate::lang::{Complex, ComplexPart, Element, Float, Number};
use crate::node::shape::shape_error;

/// The same methods for real and complex floats, which differ in three private ones.
macro_rules! statistics {
    (impl<$T:ident: $Bound:ident> $Of:ty, computed as $Wide:ty, with squares of $Square:ty) => {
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

            #[track_caller]
            fn mean_over(&self, over: Over<'_>) -> Self {
                self.wide_mean(over).cast()
            }

            #[track_caller]
            fn var_over(&self, over: Over<'_>, ddof: usize) -> Expr<$T> {
                self.wide_variance(over, ddof).cast()
            }

            #[track_caller]
            fn std_over(&self, over: Over<'_>, ddof: usize) -> Expr<$T> {
                self.wide_variance(over, ddof).sqrt().cast()
            }

            #[track_caller]
            fn norm_over(&self, over: Over<'_>) -> Expr<$T> {
                self.cast::<$Wide>().squared_magnitude().sum_over(over).sqrt().cast()
            }

            #[track_caller]
            fn wide_mean(&self, over: Over<'_>) -> Expr<$Wide> {
                self.cast::<$Wide>().sum_over(over).shared_among(self.run_length(over))
            }

            /// Takes the mean first: a sum of plain squares would cancel badly.
            #[track_caller]
            fn wide_variance(&self, over: Over<'_>, ddof: usize) -> Expr<$Square> {
                let centred = self.cast::<$Wide>() - self.wide_mean(over).with_axes_of(self, over);
                let freedom = self.run_length(over).saturating_sub(ddof);
                centred.squared_magnitude().sum_over(over).shared_among(freedom)
            }
        }
    };
}

statistics!(impl<T: Float> T, computed as T::Accumulator, with squares of T::Accumulator);
statistics!(impl<T: ComplexPart> Complex<T>, computed as Complex<T>, with squares of T);

impl<T: Float> Expr<T> {
    #[track_caller]
    fn squared_magnitude(&self) -> Self {
        self.square()
    }

    #[track_caller]
    fn shared_among(&self, count: usize) -> Self {
        self / T::of(count)
    }
}

impl<T: ComplexPart> Expr<Complex<T>> {
    #[track_caller]
    fn squared_magnitude(&self) -> Expr<T> {
        self.norm_sqr()
    }

    #[track_caller]
    fn shared_among(&self, count: usize) -> Self {
        self.unscale(T::of(count))
    }
}

impl<T: Element> Expr<T> {
    /// Puts back, with one element each, the axes that a reduction of `input` removed.
    #[track_caller]
    fn with_axes_of<U: Element>(&self, input: &Expr<U>, over: Over<'_>) -> Self {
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
                    "`dot` needs two vectors of one length, not shapes {ours:?} and {theirs:?}"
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
