//! Products, and running products.
//!
//! A tree multiplies factors that a loop never would, so that `[0, 50, 50, ..]` could give zero
//! times infinity. Floats therefore carry their exponents apart, where they cannot overflow.

use gridloom_ir::BinaryOp;

use super::{Accumulator, Over, reductions};
use crate::array::expr::Expr;
use crate::array::ops::is_float;
use crate::array::ops::scaling::{Scaled, scaled, unscaled};
use crate::lang::{Element, Float, Number, Real};
use crate::node::Reducer;

#[derive(Clone, Copy)]
enum Product<'a> {
    Over(Over<'a>),
    Running { axis: usize, exclusive: bool },
}

impl<T: Real> Expr<T> {
    reductions! {
        /// The product of the elements: one if there are none, and 64 bits wide for integers.
        ///
        /// A product of floats overflows or underflows only if its exact value does.
        product, product_axis, product_axes = product_over -> T::Sum;
    }

    /// The [`product`](Self::product) of each element and those before it along `axis`.
    #[track_caller]
    pub fn cumprod(&self, axis: usize) -> Expr<T::Sum> {
        self.multiplied(Product::Running { axis, exclusive: false })
    }

    /// The product of the elements before each one along `axis`, which starts at one.
    #[track_caller]
    pub fn cumprod_exclusive(&self, axis: usize) -> Expr<T::Sum> {
        self.multiplied(Product::Running { axis, exclusive: true })
    }

    #[track_caller]
    pub(super) fn product_over(&self, over: Over<'_>) -> Expr<T::Sum> {
        self.multiplied(Product::Over(over))
    }

    #[track_caller]
    fn multiplied(&self, product: Product<'_>) -> Expr<T::Sum> {
        if !is_float::<T>() {
            let factors = self.cast::<Accumulator<T>>();
            product.of(&factors, Reducer::Fold(BinaryOp::Mul), Number::ONE).cast()
        } else if size_of::<T>() == size_of::<f64>() {
            product.of_floats::<f64>(self.cast()).cast()
        } else {
            product.of_floats::<f32>(self.cast()).cast()
        }
    }
}

impl Product<'_> {
    #[track_caller]
    fn of<T: Element>(self, factors: &Expr<T>, reducer: Reducer, one: T) -> Expr<T> {
        match self {
            Self::Over(over) => factors.reduce(reducer, over, Some(one)),
            Self::Running { axis, exclusive } => {
                factors.scan(reducer, axis, exclusive.then_some(one))
            }
        }
    }

    #[track_caller]
    fn of_floats<T: Float>(self, factors: Expr<T>) -> Expr<T> {
        unscaled::map(self.of(&scaled::map(factors), Reducer::ScaledProduct, Scaled::ONE))
    }
}
