//! The functions, types and constants of CUDA that gridloom uses, under the names in NVIDIA's
//! headers.
//!
//! Each library is loaded at run time into a table of function pointers. A function that the
//! installed version lacks fails when it is called, so an older library still does what it can.
//! Results are integers, because every release adds codes. Enums are only passed in.

#![allow(non_camel_case_types, non_snake_case, clippy::too_many_arguments)]

pub mod cublas;
pub mod driver;
mod failure;
mod load;
pub mod nvrtc;

pub use failure::{Failure, Outcome};
