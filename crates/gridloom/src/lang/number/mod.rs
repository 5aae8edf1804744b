//! The traits that generic device code is written against.
//!
//! A `#[traced]` method is built by the tracer for scalars. Any other type gets its own twins from
//! a `#[device_fn] impl`, and its operators from `#[device_fn] impl`s of the standard traits.

mod cast;
pub(super) mod concrete;
mod float;
mod integer;
mod real;
#[cfg(test)]
mod tests;

pub use cast::Cast;
pub use float::Float;
pub use integer::Integer;
pub use real::{Number, Ordered, Real};

/// Implements methods by calling the inherent ones of the same names.
macro_rules! forward {
    ($($($name:ident),+: $parameters:tt -> $result:ty;)*) => {
        $($(forward!(@one $name $parameters $result);)+)*
    };
    (@one $name:ident ($($parameter:ident: $ty:ty),*) $result:ty) => {
        #[inline]
        fn $name(self $(, $parameter: $ty)*) -> $result {
            Self::$name(self $(, $parameter)*)
        }
    };
}

use forward;
