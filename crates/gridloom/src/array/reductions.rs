//! Sums, extremes and their kin, over all axes, one or several.

use std::sync::Arc;

use gridloom_ir::BinaryOp;

use super::construct::filled;
use super::element_type::ElementType;
use super::expr::Expr;
use super::fuse::reduce_in_stages;
use super::node::{Extreme, Node, Reducer};
use super::shape::{AxisSet, shape_error};
use super::views::reshape;
use crate::Result;
use crate::lang::{Element, device_fn};
use crate::lang::{Float, Integer, Number, Real};

/// The axes that a reduction runs over.
#[derive(Clone, Copy)]
pub(super) enum Over<'a> {
    All,
    Axes(&'a [usize]),
}

impl Over<'_> {
    fn of(self, shape: &[usize]) -> Result<AxisSet> {
        match self {
            Self::All => Ok(AxisSet::all(shape.len())),
            Self::Axes(axes) => AxisSet::of(axes, shape),
        }
    }
}

/// Defines the three public forms of each reduction from a private method that takes [`Over`].
macro_rules! reductions {
    ($($(#[doc = $doc:literal])* $all:ident, $one:ident $(, $several:ident)? = $inner:ident -> $Out:ty;)*) => {$(
        $(#[doc = $doc])*
        #[track_caller]
        pub fn $all(&self) -> Expr<$Out> {
            self.$inner(Over::All)
        }

        #[doc = concat!("As [`", stringify!($all), "`](Self::", stringify!($all), "), along one axis, which is removed.")]
        #[track_caller]
        pub fn $one(&self, axis: usize) -> Expr<$Out> {
            self.$inner(Over::Axes(&[axis]))
        }

        $(
            #[doc = concat!("As [`", stringify!($all), "`](Self::", stringify!($all), "), along some axes, which are removed.")]
            #[track_caller]
            pub fn $several(&self, axes: impl AsRef<[usize]>) -> Expr<$Out> {
                self.$inner(Over::Axes(axes.as_ref()))
            }
        )?
    )*};
}

impl<T: Real> Expr<T> {
    reductions! {
        /// The sum of the elements: zero if there are none, and 64 bits wide for integers.
        ///
        /// Floats are added in a tree that is the same from run to run, but may differ with the
        /// device and with what the sum is fused with.
        sum, sum_axis, sum_axes = sum_over -> T::Sum;
        /// The product of the elements: one if there are none, and 64 bits wide for integers.
        product, product_axis, product_axes = product_over -> T::Sum;
        /// The least element, or NaN if any is. Having no elements is a `Shape` error.
        min, min_axis, min_axes = min_over -> T;
        /// The greatest element, or NaN if any is. Having no elements is a `Shape` error.
        max, max_axis, max_axes = max_over -> T;
        /// The row-major position of the first NaN, or else of the first least element.
        argmin, argmin_axis = argmin_over -> u64;
        /// The row-major position of the first NaN, or else of the first greatest element.
        argmax, argmax_axis = argmax_over -> u64;
    }

    #[track_caller]
    fn sum_over(&self, over: Over<'_>) -> Expr<T::Sum> {
        self.cast::<T::Sum>().reduce(Reducer::Fold(BinaryOp::Add), over, Some(Number::ZERO))
    }

    #[track_caller]
    fn product_over(&self, over: Over<'_>) -> Expr<T::Sum> {
        self.cast::<T::Sum>().reduce(Reducer::Fold(BinaryOp::Mul), over, Some(Number::ONE))
    }

    #[track_caller]
    fn min_over(&self, over: Over<'_>) -> Self {
        self.reduce(Reducer::Fold(BinaryOp::Minimum), over, None)
    }

    #[track_caller]
    fn max_over(&self, over: Over<'_>) -> Self {
        self.reduce(Reducer::Fold(BinaryOp::Maximum), over, None)
    }

    #[track_caller]
    fn argmin_over(&self, over: Over<'_>) -> Expr<u64> {
        self.position_of(Extreme::Least, over)
    }

    #[track_caller]
    fn argmax_over(&self, over: Over<'_>) -> Expr<u64> {
        self.position_of(Extreme::Greatest, over)
    }

    #[track_caller]
    fn position_of(&self, extreme: Extreme, over: Over<'_>) -> Expr<u64> {
        match u32::try_from(self.run_length(over)) {
            Ok(_) => self.position_as::<u32>(extreme, over).cast(),
            Err(_) => self.position_as::<u64>(extreme, over),
        }
    }

    #[track_caller]
    fn position_as<P: Integer>(&self, extreme: Extreme, over: Over<'_>) -> Expr<P> {
        let positions: Expr<P> = self.then(|node| {
            let axes = over.of(&node.shape)?;
            let along = |(axis, &extent)| if axes.contains(axis) { extent } else { 1 };
            let shape: Vec<usize> = node.shape.iter().enumerate().map(along).collect();
            Node::position(None, &shape, ElementType::of::<P>())
        });
        position::map(ranked::map(self, positions).reduce(Reducer::First(extreme), over, None))
    }
}

impl<T: Float> Expr<T> {
    reductions! {
        /// The sum divided by the number of elements: NaN if there are none.
        mean, mean_axis, mean_axes = mean_over -> T;
    }

    #[track_caller]
    fn mean_over(&self, over: Over<'_>) -> Self {
        self.sum_over(over) / T::of(self.run_length(over))
    }
}

impl Expr<bool> {
    reductions! {
        /// The number of elements that are true.
        sum, sum_axis, sum_axes = count_over -> u64;
        /// Whether any element is true.
        any, any_axis, any_axes = any_over -> bool;
        /// Whether every element is true, as it is if there are none.
        all, all_axis, all_axes = all_over -> bool;
    }

    #[track_caller]
    fn count_over(&self, over: Over<'_>) -> Expr<u64> {
        // A narrow count is twice as fast, wherever it cannot overflow.
        match u32::try_from(self.run_length(over)) {
            Ok(_) => self.cast::<u32>().reduce(Reducer::Fold(BinaryOp::Add), over, Some(0)).cast(),
            Err(_) => self.cast::<u64>().sum_over(over),
        }
    }

    #[track_caller]
    fn any_over(&self, over: Over<'_>) -> Self {
        self.reduce(Reducer::Fold(BinaryOp::Or), over, Some(false))
    }

    #[track_caller]
    fn all_over(&self, over: Over<'_>) -> Self {
        self.reduce(Reducer::Fold(BinaryOp::And), over, Some(true))
    }
}

impl<T: Element> Expr<T> {
    /// `of_nothing` is the result over an empty axis, if there is one.
    #[track_caller]
    pub(super) fn reduce(&self, reducer: Reducer, over: Over<'_>, of_nothing: Option<T>) -> Self {
        self.then(|node: &Arc<Node>| {
            let axes = over.of(&node.shape)?;
            let (reduced, kept) = axes.partition(&node.shape);
            match (reduced.iter().product::<usize>(), of_nothing) {
                (0, Some(value)) => filled(node.device.as_ref(), &kept, value),
                (0, None) => Err(shape_error(format!(
                    "there is no least or greatest of nothing, and shape {:?} has an empty axis",
                    node.shape
                ))),
                (1, _) => reshape(node, &kept),
                _ => reduce_in_stages(node.clone(), reducer, axes),
            }
        })
    }

    /// How many elements go into each result. A mistake shows when the reduction is built.
    pub(super) fn run_length(&self, over: Over<'_>) -> usize {
        let reduced = self.shape().and_then(|shape| Ok(over.of(shape)?.partition(shape).0));
        reduced.map_or(0, |extents| extents.iter().product())
    }
}

#[derive(Clone, Copy, Element)]
struct Ranked<T, P> {
    value: T,
    position: P,
}

#[device_fn]
fn ranked<T: Real, P: Integer>(value: T, position: P) -> Ranked<T, P> {
    Ranked { value, position }
}

#[device_fn]
fn position<T: Real, P: Integer>(ranked: Ranked<T, P>) -> P {
    ranked.position
}
