//! Running totals along an axis.

use gridloom_ir::BinaryOp;
use smallvec::smallvec;

use super::Accumulator;
use crate::array::expr::Expr;
use crate::array::ops::construct::filled;
use crate::lang::{Element, Number, Real, Working};
use crate::node::shape::check_axis;
use crate::node::{Kind, Node, Reducer, Running};

impl<T: Number> Expr<T> {
    /// The sum of each element and those before it along `axis`, 64 bits wide for integers.
    ///
    /// Floats are added in a tree, so a total can differ from a loop's in its low bits. As in a
    /// loop, the totals of numbers that are not negative never fall, and a zero leaves them alone.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let counts = Array::from_slice(&Device::cpu(), &[200u8, 100, 7])?;
    /// assert_eq!(counts.cumsum(0).to_vec()?, [200, 300, 307]);
    /// assert_eq!(counts.cumsum_exclusive(0).to_vec()?, [0, 200, 300]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn cumsum(&self, axis: usize) -> Expr<T::Sum> {
        self.cast::<Accumulator<T>>().scan(Reducer::Fold(BinaryOp::Add), axis, None).cast()
    }

    /// The sum of the elements before each one along `axis`, which starts at zero.
    #[track_caller]
    pub fn cumsum_exclusive(&self, axis: usize) -> Expr<T::Sum> {
        self.cast::<Accumulator<T>>()
            .scan(Reducer::Fold(BinaryOp::Add), axis, Some(Number::ZERO))
            .cast()
    }
}

impl<T: Real> Expr<T> {
    /// The least element so far along `axis`, or NaN from the first NaN on.
    #[track_caller]
    pub fn cummin(&self, axis: usize) -> Self {
        self.cast::<Working<T>>().scan(Reducer::Fold(BinaryOp::Minimum), axis, None).cast()
    }

    /// The greatest element so far along `axis`, or NaN from the first NaN on.
    #[track_caller]
    pub fn cummax(&self, axis: usize) -> Self {
        self.cast::<Working<T>>().scan(Reducer::Fold(BinaryOp::Maximum), axis, None).cast()
    }

    /// The least of the elements before each one along `axis`. It starts at infinity, or at the
    /// greatest integer.
    #[track_caller]
    pub fn cummin_exclusive(&self, axis: usize) -> Self {
        let start = Some(Number::of(f32::INFINITY));
        self.cast::<Working<T>>().scan(Reducer::Fold(BinaryOp::Minimum), axis, start).cast()
    }

    /// The greatest of the elements before each one along `axis`. It starts at minus infinity, or at
    /// the least integer.
    #[track_caller]
    pub fn cummax_exclusive(&self, axis: usize) -> Self {
        let start = Some(Number::of(f32::NEG_INFINITY));
        self.cast::<Working<T>>().scan(Reducer::Fold(BinaryOp::Maximum), axis, start).cast()
    }
}

impl Expr<bool> {
    /// How many of each element and those before it along `axis` are true.
    #[track_caller]
    pub fn cumsum(&self, axis: usize) -> Expr<u64> {
        self.cast::<u64>().cumsum(axis)
    }

    /// How many of the elements before each one along `axis` are true.
    #[track_caller]
    pub fn cumsum_exclusive(&self, axis: usize) -> Expr<u64> {
        self.cast::<u64>().cumsum_exclusive(axis)
    }
}

impl<T: Element> Expr<T> {
    /// The scan is exclusive if it is given the value to start from.
    #[track_caller]
    pub(crate) fn scan(&self, reducer: Reducer, axis: usize, exclusive_from: Option<T>) -> Self {
        self.then(|node| {
            check_axis(axis, &node.shape)?;
            match (node.shape[axis], exclusive_from) {
                (0 | 1, None) => Ok(node.clone()),
                (0 | 1, Some(identity)) => filled(node.device.as_ref(), &node.shape, identity),
                _ => {
                    let running = Running { reducer, exclusive: exclusive_from.is_some() };
                    let inputs = smallvec![node.clone()];
                    Node::new(Kind::Scan { running, axis }, inputs, node.element, &node.shape)
                }
            }
        })
    }
}
