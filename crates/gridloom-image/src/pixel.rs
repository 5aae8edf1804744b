//! The types that pictures are made of.

use gridloom::prelude::*;

/// A type of pixel: `u8`, `u16`, `i16`, `u32`, `i32`, `f16`, `f32` or `f64`. This trait is sealed.
///
/// Arithmetic is done in [`Float`](Self::Float). An integer result is rounded once, to the nearest,
/// and held within its type's range.
pub trait Pixel: Real + Ranked {
    /// What is computed in: `f64` for itself and the 32-bit integers, and otherwise `f32`.
    type Float: ComplexPart + Pixel<Float = Self::Float>;

    /// Full brightness: an integer's greatest value, or 1.
    const WHITE: f64;
    /// Whether it has only whole values.
    const IS_INTEGER: bool = Self::WHITE > 1.0;
}

/// What has an order: pixels, and the `bool`s of masks.
pub trait Ranked: Element {
    /// Integers in the same order, in which NaN is the greatest.
    type Key: Integer;

    fn keys(values: &Expr<Self>) -> Expr<Self::Key>;

    fn from_keys(keys: &Expr<Self::Key>) -> Expr<Self>;

    fn least(a: Expr<Self>, b: Expr<Self>) -> Expr<Self>;

    fn greatest(a: Expr<Self>, b: Expr<Self>) -> Expr<Self>;
}

macro_rules! pixels {
    ($($T:ty: $Float:ty, $white:expr, $Key:ty, $keys:expr, $from_keys:expr;)*) => {$(
        impl Pixel for $T {
            type Float = $Float;

            const WHITE: f64 = $white as f64;
        }

        impl Ranked for $T {
            type Key = $Key;

            fn keys(values: &Expr<Self>) -> Expr<$Key> {
                $keys(values)
            }

            fn from_keys(keys: &Expr<$Key>) -> Expr<Self> {
                $from_keys(keys)
            }

            fn least(a: Expr<Self>, b: Expr<Self>) -> Expr<Self> {
                a.minimum(b)
            }

            fn greatest(a: Expr<Self>, b: Expr<Self>) -> Expr<Self> {
                a.maximum(b)
            }
        }
    )*};
}

pixels! {
    u8: f32, u8::MAX, u8, Expr::clone, Expr::clone;
    u16: f32, u16::MAX, u16, Expr::clone, Expr::clone;
    i16: f32, i16::MAX, i16, Expr::clone, Expr::clone;
    u32: f64, u32::MAX, u32, Expr::clone, Expr::clone;
    i32: f64, i32::MAX, i32, Expr::clone, Expr::clone;
    f16: f32, 1, i16, key_of::map::<f16, i16>, float_of::map::<f16, i16>;
    f32: f32, 1, i32, key_of::map::<f32, i32>, float_of::map::<f32, i32>;
    f64: f64, 1, i64, key_of::map::<f64, i64>, float_of::map::<f64, i64>;
}

impl Ranked for bool {
    type Key = u8;

    fn keys(values: &Expr<Self>) -> Expr<u8> {
        values.cast()
    }

    fn from_keys(keys: &Expr<u8>) -> Expr<Self> {
        keys.ne(0)
    }

    fn least(a: Expr<Self>, b: Expr<Self>) -> Expr<Self> {
        a & b
    }

    fn greatest(a: Expr<Self>, b: Expr<Self>) -> Expr<Self> {
        a | b
    }
}

/// A negative float's bits grow as it falls, so all but its sign are flipped. This undoes itself.
#[device_fn]
fn in_order<K: Integer>(bits: K) -> K {
    bits ^ ((bits >> (K::BITS - 1)) & K::MAX)
}

#[device_fn]
fn key_of<F: Float, K: Integer>(x: F) -> K {
    if x.is_nan() { K::MAX } else { in_order(K::of(x.to_bits())) }
}

#[device_fn]
fn float_of<F: Float, K: Integer>(key: K) -> F {
    F::from_bits(F::Bits::of(in_order(key)))
}

#[device_fn]
pub(crate) fn rounded<T: Pixel, F: Float>(x: F) -> T {
    T::of(if T::IS_INTEGER { x.round_ties_even() } else { x })
}
