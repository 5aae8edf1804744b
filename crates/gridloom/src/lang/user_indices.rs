//! Checks of the indices that a user gives to gridloom's own kernels. Their faults name no line but
//! the launch's, which is the user's.

use gridloom_ir::{Builder, CompareOp, Scalar, Site, SiteKind, Stmt, Value};
use gridloom_macros::device_fn;

use super::trace::num::Num;
use super::trace::tracer;
use super::{Integer, MAP_CALLER, Number};

/// An index as a `usize`. If that is not below `extent`, it is a fault that names the index as given.
#[device_fn]
#[traced(check_scatter_index)]
pub(crate) fn scatter_index<I: Integer>(index: I, _extent: usize) -> usize {
    usize::of(index)
}

/// Whether `start..end` lies in `0..len`. It is a fault if not.
#[device_fn]
#[traced(check_segment)]
pub(crate) fn is_valid_segment(start: usize, end: usize, len: usize) -> bool {
    start <= end && end <= len
}

/// Faults unless an integer `given` to `operation` is in `0..length`. Gives it as a `u64`, and
/// whether it is.
pub(crate) fn check_index(
    builder: &mut Builder,
    operation: &str,
    [given, length]: [Value; 2],
) -> [Value; 2] {
    let index = builder.cast(given, Scalar::U64);
    let check = |builder: &mut Builder, holds, kind| {
        let site = builder.site(Site { kind, at: MAP_CALLER });
        builder.push(Stmt::Check { holds, site, details: [index, length].into() });
    };
    if builder.type_of(given).is_signed() {
        let zero = builder.constant_like(given, 0);
        let not_negative = builder.compare(CompareOp::Le, zero, given);
        check(builder, not_negative, SiteKind::NegativeIndex(operation.into()));
    }
    let inside = builder.compare(CompareOp::Lt, index, length);
    check(builder, inside, SiteKind::Index(operation.into()));
    [index, inside]
}

fn check_scatter_index(given: Num, extent: Num) -> Num {
    Num::values([given, extent]).map_or(Num::Never, |values| {
        Num::Value(tracer::build(|builder| check_index(builder, "scatter", values))[0])
    })
}

fn check_segment(start: Num, end: Num, len: Num) -> Num {
    let is_valid = start.le(end) & end.le(len);
    let kind =
        SiteKind::Assertion("the starts of segments must be in order, and within the axis".into());
    is_valid.check(tracer::build(|builder| builder.site(Site { kind, at: MAP_CALLER })), &[]);
    is_valid
}
