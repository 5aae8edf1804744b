//! What the tracer keeps for each value and place of the user's code.
//!
//! The IR has only scalars. Structs, enums, references, closures and iterators exist here alone, as
//! a [`Term`](term::Term) with scalars at its leaves.

pub mod enums;
pub mod layout;
pub mod num;
pub mod place;
pub mod pointer;
pub mod reference;
pub mod storage;
pub mod term;
