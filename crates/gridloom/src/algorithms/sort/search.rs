//! Binary search in sorted data, as a chain of gathers that fuses with the work around it.

use std::any::TypeId;

use gridloom_ir::{Builder, Value};

use super::order::{Order, with_bits};
use crate::algorithms::numbering::check_numbered;
use crate::array::ops::construct::filled;
use crate::array::plumbing::{map, operand};
use crate::extend::build;
use crate::lang::*;
use crate::node::shape::shape_error;
use crate::{Device, Expr, Operand, Result};

/// Searching one axis that is in the order of [`sort`](Self::sort). If it is not, the positions are
/// unspecified, but never beyond its length.
impl<T: Real> Expr<T> {
    /// For each of `values`, how many elements are less: the first place that it could go.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let device = Device::cpu();
    /// let sorted = Array::from_slice(&device, &[10, 20, 20, 30])?;
    /// let values = Array::from_slice(&device, &[20, 5, 35])?;
    /// assert_eq!(sorted.searchsorted(&values).to_vec()?, [1, 0, 4]);
    /// assert_eq!(sorted.searchsorted_right(&values).to_vec()?, [3, 0, 4]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    pub fn searchsorted(&self, values: impl Operand<T>) -> Expr<u64> {
        self.count_before(&values.into_expr(), false).cast()
    }

    /// For each of `values`, how many elements are not greater: the last place that it could go.
    #[track_caller]
    pub fn searchsorted_right(&self, values: impl Operand<T>) -> Expr<u64> {
        self.count_before(&values.into_expr(), true).cast()
    }

    #[track_caller]
    pub(crate) fn count_before(&self, values: &Self, with_ties: bool) -> Expr<u32> {
        build(|| {
            let (shape, device) = (self.shape()?, self.device()?.or(values.device()?));
            let &[len] = shape else {
                return Err(shape_error(format!("a search needs one axis, not shape {shape:?}")));
            };
            check_numbered(len, "elements to search")?;
            let (mut count, mut unknown) =
                (Expr::of(filled(device, values.shape()?, 0u32)?), len as u32);
            with_bits!(T, B => {
                let (order, sorted) = (Order::<B>::of::<T>().into_expr(), self.bits::<B>(device));
                let (wanted, with_ties) = (key::map(&order, values.bits(device)), with_ties.into_expr());
                while unknown > 0 {
                    let probe = &count + (unknown - unknown / 2 - 1);
                    let found = key::map(&order, sorted.at_positions(&probe));
                    count = is_before::map(found, &wanted, &with_ties).select(after::map(probe), count);
                    unknown /= 2;
                }
            });
            Ok(count)
        })
    }

    /// Unsigned integers that are in the same order as the elements.
    #[track_caller]
    pub(super) fn sort_keys<B: Integer>(&self, device: Option<&Device>) -> Expr<B> {
        key::map(Order::<B>::of::<T>(), self.bits(device))
    }

    #[track_caller]
    fn bits<B: Integer>(&self, device: Option<&Device>) -> Expr<B> {
        fn inline(builder: &mut Builder, leaves: &[Value]) -> Result<Vec<Value>> {
            Ok(vec![builder.bitcast(leaves[0], builder.type_of(leaves[0]).unsigned())])
        }
        // A kernel for a device without `f64` cannot so much as load one.
        if !device.is_none_or(|it| it.limits().has_f64())
            && TypeId::of::<T>() == TypeId::of::<f64>()
        {
            return self.stored_as();
        }
        map(
            Function { id: TypeId::of::<(T, Order<B>)>(), name: "to_bits", inline },
            [operand(self)],
        )
    }
}

#[device_fn]
fn key<B: Integer>(order: Order<B>, bits: B) -> B {
    order.key(bits)
}

#[device_fn]
fn is_before<B: Integer>(key: B, wanted: B, with_ties: bool) -> bool {
    (key < wanted) | (with_ties & (key == wanted))
}

/// Unlike `+ 1` on an expression, this takes no kernel parameter at each step of the search.
#[device_fn]
fn after(position: u32) -> u32 {
    position + 1
}
