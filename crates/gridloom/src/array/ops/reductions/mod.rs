//! Sums, extremes and their kin, over all axes, one or several.

mod products;
mod scans;
mod statistics;
mod weighted;

use std::sync::Arc;

use gridloom_ir::BinaryOp;
use smallvec::smallvec;

use super::construct::filled;
use super::index_maps::counting_to;
use super::views::reshape;
use crate::Result;
use crate::array::expr::{Expr, build};
use crate::array::operand::Operand;
use crate::lang::{Element, Integer, Number, Real, Working, device_fn};
use crate::node::element_type::ElementType;
use crate::node::shape::{AxisSet, shape_error};
use crate::node::{Bits, Extreme, Kind, Node, Reducer};

/// The axes that a reduction runs over.
#[derive(Clone, Copy)]
pub(crate) enum Over<'a> {
    All,
    Axes(&'a [usize]),
}

impl Over<'_> {
    pub(crate) fn of(self, shape: &[usize]) -> Result<AxisSet> {
        match self {
            Self::All => Ok(AxisSet::all(shape.len())),
            Self::Axes(axes) => AxisSet::of(axes, shape),
        }
    }
}

/// What sums and products of `T` are computed in: 64 bits for integers, and `f32` for half types.
pub type Accumulator<T> = <Working<T> as Number>::Sum;

/// Defines the public forms of each reduction from a private method that takes [`Over`].
macro_rules! reductions {
    ($(
        $(#[doc = $doc:literal])*
        $all:ident, $one:ident $(, $several:ident)? = $inner:ident $(($extra:ident: $Extra:ty))? -> $Out:ty;
    )*) => {$(
        reductions!(@forms [$($doc)*] $all $one [$($several)?] $inner [$($extra: $Extra)?] $Out);
    )*};
    (@forms [$($doc:literal)*] $all:ident $one:ident [$($several:ident)?] $inner:ident $extra:tt $Out:ty) => {
        reductions!(@form [$($doc)*] $all() Over::All, $inner $extra $Out);
        reductions!(
            @form [concat!("As [`", stringify!($all), "`](Self::", stringify!($all), "), along one axis, which is removed.")]
            $one(axis: usize) Over::Axes(&[axis]), $inner $extra $Out
        );
        $(reductions!(
            @form [concat!("As [`", stringify!($all), "`](Self::", stringify!($all), "), along some axes, which are removed.")]
            $several(axes: impl AsRef<[usize]>) Over::Axes(axes.as_ref()), $inner $extra $Out
        );)?
    };
    (@form [$($doc:expr)*] $name:ident($($axes:ident: $Axes:ty)?) $over:expr, $inner:ident [$($extra:ident: $Extra:ty)?] $Out:ty) => {
        $(#[doc = $doc])*
        #[track_caller]
        pub fn $name(&self $(, $axes: $Axes)? $(, $extra: $Extra)?) -> Expr<$Out> {
            self.$inner($over $(, $extra)?)
        }
    };
}

pub(crate) use reductions;

impl<T: Number> Expr<T> {
    reductions! {
        /// The sum of the elements: zero if there are none, and 64 bits wide for integers.
        ///
        /// Floats are added in a tree that is the same from run to run, but may differ with the
        /// device and with what the sum is fused with. Half types are added as `f32`.
        sum, sum_axis, sum_axes = sum_over -> T::Sum;
        /// The number of elements that are not zero.
        count, count_axis, count_axes = nonzero_over -> u64;
    }

    #[track_caller]
    pub(crate) fn sum_over(&self, over: Over<'_>) -> Expr<T::Sum> {
        let terms = self.cast::<Accumulator<T>>();
        terms.reduce(Reducer::Fold(BinaryOp::Add), over, Some(Number::ZERO)).cast()
    }

    #[track_caller]
    fn nonzero_over(&self, over: Over<'_>) -> Expr<u64> {
        self.ne(T::ZERO).count_over(over)
    }
}

impl<T: Real> Expr<T> {
    reductions! {
        /// The least element, or NaN if any is. Having no elements is a `Shape` error.
        /// [`minimum`](Self::minimum) compares two operands element by element.
        min, min_axis, min_axes = min_over -> T;
        /// The greatest element, or NaN if any is. Having no elements is a `Shape` error.
        /// [`maximum`](Self::maximum) compares two operands element by element.
        max, max_axis, max_axes = max_over -> T;
        /// The row-major position of the first NaN, or else of the first least element.
        argmin, argmin_axis = argmin_over -> u64;
        /// The row-major position of the first NaN, or else of the first greatest element.
        argmax, argmax_axis = argmax_over -> u64;
    }

    /// The greatest of the first few elements of each line along `axis`, and its position.
    ///
    /// `lengths` says how many, and broadcasts to the shape without that axis. A line of none gives
    /// the least value that the type has, at position 0. The axis itself must not be empty.
    #[track_caller]
    pub fn max_ragged<I: Integer>(
        &self,
        axis: usize,
        lengths: impl Operand<I>,
    ) -> (Self, Expr<u64>) {
        let lengths = lengths.into_expr();
        let used = build(|| {
            let shape = self.shape()?;
            let lines = AxisSet::of(&[axis], shape)?.partition(shape).1;
            let ends = lengths.maximum(I::ZERO).cast::<u64>().broadcast(lines).insert_axis(axis);
            let is_used = Expr::<u64>::coordinates(axis, shape[axis], shape.len()).lt(ends);
            Ok(is_used.select(self, T::of(f32::NEG_INFINITY)))
        });
        (used.max_axis(axis), used.argmax_axis(axis))
    }

    #[track_caller]
    fn min_over(&self, over: Over<'_>) -> Self {
        self.cast::<Working<T>>().reduce(Reducer::Fold(BinaryOp::Minimum), over, None).cast()
    }

    #[track_caller]
    fn max_over(&self, over: Over<'_>) -> Self {
        self.cast::<Working<T>>().reduce(Reducer::Fold(BinaryOp::Maximum), over, None).cast()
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
        counting_to!(self.run_length(over), P => self.position_as::<P>(extreme, over).cast())
    }

    #[track_caller]
    fn position_as<P: Integer>(&self, extreme: Extreme, over: Over<'_>) -> Expr<P> {
        let positions: Expr<P> = self.then(|node| {
            let axes = over.of(&node.shape)?;
            let along = |(axis, &extent)| if axes.contains(axis) { extent } else { 1 };
            let shape: Vec<usize> = node.shape.iter().enumerate().map(along).collect();
            Node::position(Bits::All, None, &shape, ElementType::of::<P>())
        });
        let pairs = ranked::map(self.cast::<Working<T>>(), positions);
        position::map(pairs.reduce(Reducer::First(extreme), over, None))
    }
}

impl Expr<bool> {
    reductions! {
        /// The number of elements that are true.
        count, count_axis, count_axes = count_over -> u64;
        /// The same as [`count`](Self::count).
        sum, sum_axis, sum_axes = count_over -> u64;
        /// One if every element is true, and otherwise zero.
        product, product_axis, product_axes = product_over -> u64;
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
    fn product_over(&self, over: Over<'_>) -> Expr<u64> {
        self.all_over(over).cast()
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
    pub(crate) fn reduce(&self, reducer: Reducer, over: Over<'_>, of_nothing: Option<T>) -> Self {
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
                _ => Node::new(
                    Kind::Reduce(reducer, axes),
                    smallvec![node.clone()],
                    node.element,
                    &kept,
                ),
            }
        })
    }

    /// How many elements go into each result. A mistake shows when the reduction is built.
    pub(crate) fn run_length(&self, over: Over<'_>) -> usize {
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
fn ranked<T: Number, P: Integer>(value: T, position: P) -> Ranked<T, P> {
    Ranked { value, position }
}

#[device_fn]
fn position<T: Number, P: Integer>(ranked: Ranked<T, P>) -> P {
    ranked.position
}
