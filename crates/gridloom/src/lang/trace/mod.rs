//! The tracer: what the macros' generated code calls to build IR.
//!
//! A macro sees no types, so beside each function it writes a *twin*, which has a [`Val`] for each
//! of the original's values and runs once to append the function to a thread-local kernel. The twin
//! hardly needs types, which keeps what users compile small. It gets them from *witnesses*, which
//! never run. A witness repeats the user's own expression, so rustc infers, coerces and reports
//! exactly as it does in the original. `a * b + 1` becomes:
//!
//! ```text
//! let __0 = binary(a, op::Mul, b);
//! let __1 = constant(1);
//! let __2 = binary(__0, op::Add, __1);
//! if false { loop {}  **__0.1 = **a.1 * **b.1;  **__2.1 = **__0.1 + **__1.1; }
//! ```

mod call;
pub(super) mod closure;
mod expression;
pub(super) mod flow;
mod growth;
mod literal;
pub(super) mod operator;
mod order;
mod pattern;
pub(super) mod record;
mod report;
pub(super) mod resolve;
mod reuse;
pub(super) mod tracer;
mod val;
mod value;

pub use call::{Body, Frame, Twin, call_function, call_method};
pub use closure::{Declared, NoTwin, passed};
pub use expression::*;
pub use flow::{Exit, When, when};
pub use literal::{OtherStruct, Unit, constant, err, none, ok, some, some_function, text};
pub use operator::{Operator, READ, WRITE, is_the_standard_trait, op};
pub use order::{now, reorder};
pub use record::{TakesElement, configure, function};
pub use report::{assert, fail, print};
pub use resolve::coerce::{Fields, check_fields};
pub use resolve::method::{Absent, ByMut, ByRef, ByValue, Certain, DeviceFn, Earlier, Uncertain};
pub(super) use val::depth_of;
pub use val::{Id, TypeOf, Val, array, never, repeat, structure, tuple, typed, unit, witness};
pub(super) use value::{enums, layout, num, place, pointer, storage, term};
