//! The traits that generic kernels are written against.

use super::Element;
use std::fmt::{Debug, Display};
use std::ops::*;

/// A number.
pub trait Number:
    Element
    + Debug
    + Display
    + Default
    + PartialEq
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// The type of a sum or product of many: 64 bits wide for integers.
    type Sum: Number;
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
}
/// An ordered number.
pub trait Real: Number + PartialOrd {}
/// An integer.
pub trait Integer: Real {}
/// A floating-point number.
pub trait Float: Real<Sum = Self> {}

macro_rules! numbers {
    ($kind:ident: $($rust:ty => $sum:ty),*) => {$(
        impl Number for $rust {
            type Sum = $sum;
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
        }
        impl Real for $rust {}
        impl $kind for $rust {}
    )*};
}
numbers!(Integer: i8 => i64, i16 => i64, i32 => i64, i64 => i64, isize => i64, u8 => u64, u16 => u64, u32 => u64, u64 => u64, usize => u64);
numbers!(Float: f32 => f32, f64 => f64);
