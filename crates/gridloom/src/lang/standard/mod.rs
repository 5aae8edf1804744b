//! Twins of the parts of the standard library that a device has, other than numbers' methods.
//!
//! Each twin has the signature of std's function, and is traced by plain Rust on
//! [`Term`](super::trace::term::Term)s.

pub mod compare;
mod convert;
pub mod functions;
mod iterator;
mod option;
mod ordering;
pub mod range;
mod slice;
mod unavailable;

pub use convert::Defaulted;
pub use iterator::{Adaptor, Items, for_each};
pub use option::propagate;
pub use ordering::Compare;

use super::trace::term::Term;
use super::trace::{Id, Operator, op};

/// The traits that hold the twins of methods.
pub mod methods {
    pub use super::convert::{Bytes as _, Convert as _, Defaulted as _};
    pub use super::iterator::{IntoIteration as _, Iteration as _, SizedIteration as _};
    pub use super::option::{BoolMethods as _, OptionMethods as _, ResultMethods as _};
    pub use super::ordering::{
        Compare as _, OrderingMethods as _, ReferenceOrder as _, TotalOrder as _,
    };
    pub use super::range::RangeMethods as _;
    pub use super::slice::{ArrayMethods as _, SliceMethods as _};
    pub use super::unavailable::{OtherIteration as _, SliceReads as _, SliceWrites as _};
}

/// The twin of an operator of some type.
type Trace = fn(&[Id]) -> Id;

fn apply(operator: Trace, operands: &[&Term]) -> Term {
    let operands: Vec<Id> = operands.iter().map(|&operand| Id::of(operand.clone())).collect();
    operator(&operands).term()
}

/// The twin of `a < b`.
fn less<T: Operator<op::Lt>>() -> Trace {
    T::trace
}

/// The twin of `T::default()`.
fn default<T: Operator<op::Default>>() -> Trace {
    T::trace
}
