//! The kernel language: the types and functions that kernels use.
//!
//! Each function here also runs on the host, as the only item of a grid of one. So a
//! `#[device_fn]` that uses them can still be called, and tested, as ordinary Rust.

mod atomic;
mod builtin;
pub(crate) mod bytes;
mod collective;
mod element;
mod function;
mod grid;
mod local_memory;
mod number;
mod parameter;
pub(crate) mod random;
mod slice;
mod trace;
mod view;

pub use atomic::{Atomic, AtomicValue};
pub use collective::*;
pub use element::Element;
pub(crate) use function::Function;
pub use grid::*;
pub use gridloom_macros::{Element, device_fn, kernel};
pub use half::{bf16, f16};
pub use local_memory::{Local, local};
pub use num_complex::Complex;
pub use number::{Cast, ComplexPart, Float, Integer, Number, Real};
pub(crate) use number::{ComplexMethods, Working};
pub use random::{Generator, Rng};
pub use view::View;

/// What the macros' generated code calls.
pub(crate) mod generated {
    /// The tracer, and the plumbing of kernels and derived elements.
    pub mod twin {
        pub use gridloom_ir::Type;

        pub use crate::lang::element::{Data, is_plain, struct_layout};
        pub use crate::lang::parameter::*;
        pub use crate::lang::trace::*;

        /// The traits that hold the twins of built-in methods.
        pub mod methods {
            pub use crate::lang::number::concrete::{Convert as _, Signed as _, Unsigned as _};
            pub use crate::lang::number::{
                ComplexMethods as _, Float as _, HalfMethods as _, Integer as _, Number as _,
                Ordered as _, Real as _,
            };
            pub use crate::lang::slice::Slice as _;
        }
    }
}
