//! Lets a formula work on the bits of a float.

use std::ops::{Add, BitAnd, BitXor, Shl, Shr, Sub};

use super::float::Float;
use crate::{BinaryOp, CompareOp, Scalar, Value};

/// The bits of a [`Float`], as an unsigned integer of the same size.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    /// Gives the builder and the float type.
    origin: Float<'a>,
    value: Value,
}

impl<'a> Float<'a> {
    pub fn to_bits(self) -> Bits<'a> {
        let word = self.by_type(Scalar::U32, Scalar::U64);
        Bits { origin: self, value: self.build(|b| b.bitcast(self.value(), word)) }
    }

    /// The bits that a literal has in this type.
    pub fn bits_of(self, number: f64) -> u64 {
        self.by_type((number as f32).to_bits().into(), number.to_bits())
    }

    /// How many bits lie below the exponent.
    pub fn fraction_bits(self) -> u64 {
        u64::from(self.by_type(f32::MANTISSA_DIGITS, f64::MANTISSA_DIGITS)) - 1
    }

    /// The number with its sign flipped if that of `sign` is set.
    pub fn flip(self, sign: Self) -> Self {
        (self.to_bits() ^ (sign.to_bits() & self.bits_of(-0.0))).to_float()
    }
}

impl<'a> Bits<'a> {
    pub fn to_float(self) -> Float<'a> {
        let float = self.origin.by_type(Scalar::F32, Scalar::F64);
        self.origin.then(|b| b.bitcast(self.value, float))
    }

    pub fn is_zero(self) -> Value {
        self.origin.build(|b| b.compare_with(CompareOp::Eq, self.value, 0))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl $name for Bits<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                let value = self.origin.build(|b| b.binary(BinaryOp::$op, self.value, other.value));
                Self { value, ..self }
            }
        }

        impl $name<u64> for Bits<'_> {
            type Output = Self;

            fn $method(self, number: u64) -> Self {
                let value = self.origin.build(|b| b.constant_like(self.value, number.into()));
                self.$method(Self { value, ..self })
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, BitAnd bitand And, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr);
