//! Checks of the indices that a user gives to gridloom's own kernels. Their faults name no line but
//! the launch's, which is the user's.

use gridloom_ir::{Scalar, Site, SiteKind};
use gridloom_macros::device_fn;

use super::trace::num::Num;
use super::trace::tracer;
use super::{Integer, MAP_CALLER, Number};

/// An index as a `usize`. If that is not below `extent`, it is a fault that names the index as given.
#[device_fn]
#[traced(check_index)]
pub(crate) fn scatter_index<I: Integer>(index: I, _extent: usize) -> usize {
    usize::of(index)
}

/// Whether `start..end` lies in `0..len`. It is a fault if not.
#[device_fn]
#[traced(check_segment)]
pub(crate) fn is_valid_segment(start: usize, end: usize, len: usize) -> bool {
    start <= end && end <= len
}

fn check_index(given: Num, extent: Num) -> Num {
    let index = given.cast(Scalar::U64);
    if given.scalar().is_signed() {
        check(
            given.like(0).le(given),
            SiteKind::NegativeIndex("scatter".into()),
            Some([index, extent]),
        );
    }
    check(index.lt(extent), SiteKind::Index("scatter".into()), Some([index, extent]));
    index
}

fn check_segment(start: Num, end: Num, len: Num) -> Num {
    let (is_valid, rule) = (
        start.le(end) & end.le(len),
        "the starts of segments must be in order, and within the axis",
    );
    check(is_valid, SiteKind::Assertion(rule.into()), None);
    is_valid
}

fn check(holds: Num, kind: SiteKind, details: Option<[Num; 2]>) {
    holds.check(tracer::build(|builder| builder.site(Site { kind, at: MAP_CALLER })), details);
}
