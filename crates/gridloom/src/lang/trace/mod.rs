//! The tracer: what the macros' generated code calls to build IR.
//!
//! A macro sees no types, so beside each function it writes a *twin*, which has a [`Val`] for each
//! of the original's values and runs once to append the function to a thread-local kernel. Each
//! operation in a twin has the form `if false { witness } else { traced }`. The witness repeats the
//! user's own expression, so rustc infers, coerces and reports exactly as it does in the original.
//! The other branch hardly needs types, which keeps what users compile small.

mod call;
pub(super) mod closure;
pub(super) mod flow;
mod literal;
pub(super) mod operator;
mod order;
mod pattern;
pub(super) mod record;
mod report;
pub(super) mod resolve;
pub(super) mod tracer;
mod val;
mod value;

pub use call::{Body, Frame, Twin};
pub use closure::{Declared, NoTwin, passed};
pub use flow::{Exit, When, when};
pub use literal::{OtherStruct, Unit, constant, err, none, ok, some, some_function, text};
pub use operator::{Operator, READ, WRITE, is_the_standard_trait, op};
pub use order::{now, reorder};
pub use record::{TakesElement, configure, function};
pub use report::{assert, fail, print};
pub use resolve::coerce::Field;
pub use resolve::method::{Absent, ByMut, ByRef, ByValue, Certain, Uncertain};
pub(super) use val::depth_of;
pub use val::{
    Id, Reference, TypeOf, Val, array, never, repeat, structure, tuple, typed, typed_only,
    typed_place, unit, unset, witness,
};
pub(super) use value::{enums, layout, num, place, pointer, storage, term};
