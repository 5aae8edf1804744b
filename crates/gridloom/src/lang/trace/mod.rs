//! The tracer: what the macros' generated code calls to build IR.
//!
//! A macro sees no types, so beside each function it writes a *twin*, which has a [`Val`] for each
//! of the original's values and runs once to append the function to a thread-local kernel. Each
//! operation in a twin has the form `if false { witness } else { traced }`. The witness repeats the
//! user's own expression, so rustc infers, coerces and reports exactly as it does in the original.
//! The other branch hardly needs types, which keeps what users compile small.

mod call;
mod flow;
pub(super) mod num;
pub(super) mod operator;
mod order;
mod pattern;
pub(super) mod place;
pub(super) mod pointer;
mod range;
pub(super) mod record;
mod report;
pub(super) mod resolve;
pub(super) mod term;
pub(super) mod tracer;
mod val;

pub use call::{Body, Frame, Twin};
pub use flow::{Exit, when};
pub use operator::{Operator, contains, is_the_standard_trait, op};
pub use order::{now, reorder};
pub use range::range;
pub use record::{configure, function};
pub use report::{assert, print};
pub use resolve::coerce::Field;
pub use resolve::method::{Absent, ByMut, ByRef, ByValue, Certain, Uncertain};
pub use val::{
    Id, Val, array, constant, never, repeat, structure, swap, tuple, typed, typed_only,
    typed_place, unit, unset, witness,
};
