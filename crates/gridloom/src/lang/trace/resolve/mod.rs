//! Checks that a twin reaches the same function, method and field as its original.
//!
//! A twin finds them by other names, so the two could part ways. Where they might, the kernel is
//! refused: by rustc if types can tell, or else at its first launch.

pub(super) mod coerce;
mod identity;
pub(in crate::lang) mod method;

pub(in crate::lang) use identity::identity;
