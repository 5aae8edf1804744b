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
pub(crate) mod number;
mod parameter;
pub(crate) mod random;
mod standard;
mod trace;
mod user_indices;
mod view;

pub use atomic::{Atomic, AtomicValue};
pub use collective::{
    Numbers, Reals, ballot, barrier, group_all, group_any, group_broadcast, group_exclusive_sum,
    group_inclusive_max, group_inclusive_min, group_inclusive_product, group_inclusive_sum,
    group_max, group_min, group_product, group_sum, shuffle, subgroup_all, subgroup_any,
    subgroup_exclusive_sum, subgroup_inclusive_max, subgroup_inclusive_min,
    subgroup_inclusive_product, subgroup_inclusive_sum, subgroup_max, subgroup_min,
    subgroup_product, subgroup_sum,
};
pub use element::Element;
pub(crate) use function::{Function, MAP_CALLER};
pub use grid::*;
/// ```
/// use gridloom::prelude::*;
///
/// #[device_fn]
/// fn leaky(x: f32, slope: f32) -> f32 {
///     if x < 0.0 { x * slope } else { x }
/// }
///
/// let x = Array::from_slice(&Device::cpu(), &[-4.0, 3.0])?;
/// assert_eq!(leaky::map(&x, 0.5).to_vec()?, [leaky(-4.0, 0.5), 3.0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
pub use gridloom_macros::device_fn;
/// ```
/// use gridloom::prelude::*;
///
/// #[kernel(group = 4)]
/// fn reverse_each_group(x: &mut [u32]) {
///     let tile = local::<[u32; 4]>();
///     tile[local_id(0)] = x[global_id(0)];
///     barrier();
///     x[global_id(0)] = tile[3 - local_id(0)];
/// }
///
/// let mut x = Expr::arange(&Device::cpu(), 8).eval()?;
/// reverse_each_group(&mut x).launch(8)?;
/// assert_eq!(x.to_vec()?, [3, 2, 1, 0, 7, 6, 5, 4]);
/// # Ok::<(), gridloom::Error>(())
/// ```
pub use gridloom_macros::kernel;
pub use gridloom_macros::{Element, KernelArgs};
#[doc(no_inline)]
pub use half::{bf16, f16};
pub use local_memory::{Local, local};
#[doc(no_inline)]
pub use num_complex::Complex;
pub(crate) use number::ComplexMethods;
pub(crate) use number::Working;
pub use number::{Cast, ComplexPart, Float, Integer, Number, Real};
pub use parameter::KernelArgs;
pub use random::{Generator, Rng};
pub(crate) use user_indices::{check_index, is_valid_segment, scatter_index};
pub use view::View;

/// What the macros' generated code calls.
pub(crate) mod generated {
    /// The tracer, and the plumbing of kernels and derived elements.
    pub mod twin {
        pub use gridloom_ir::Type;

        pub use crate::lang::bytes::{Decoder, Encoder};
        pub use crate::lang::element::{CastTarget, Data, enum_layout, is_plain, struct_layout};
        pub use crate::lang::local_memory::{HostLocal, OtherLocal};
        pub use crate::lang::number::Ordered;
        pub use crate::lang::parameter::*;
        pub use crate::lang::standard::{
            Defaulted, compare, for_each, functions, propagate, range,
        };
        pub use crate::lang::trace::*;

        /// The traits that hold the twins of built-in methods.
        pub mod methods {
            pub use crate::lang::number::concrete::{
                Ascii as _, Checked as _, Signed as _, Unsigned as _,
            };
            pub use crate::lang::number::{
                ComplexMethods as _, Float as _, HalfMethods as _, Integer as _, Number as _,
                Real as _,
            };
            pub use crate::lang::standard::methods::*;
            pub use crate::lang::trace::resolve::method::Unsized as _;
        }
    }
}
