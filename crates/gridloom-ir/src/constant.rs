//! Scalars known when a kernel is built.

use std::fmt;

use crate::Scalar;

/// A typed bit pattern. Equality is by bits, so NaN equals itself and `0.0` differs from `-0.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    scalar: Scalar,
    bits: u64,
}

impl Constant {
    /// Keeps as many low bits as `scalar` has; a `bool` keeps one.
    pub const fn from_bits(scalar: Scalar, bits: u64) -> Self {
        let width = if matches!(scalar, Scalar::Bool) { 1 } else { scalar.bits() };
        Self { scalar, bits: bits & (u64::MAX >> (64 - width)) }
    }

    /// `value as scalar`.
    pub fn of(scalar: Scalar, value: i128) -> Self {
        match scalar {
            Scalar::F32 => (value as f32).into(),
            Scalar::F64 => (value as f64).into(),
            _ => Self::from_bits(scalar, value as u64),
        }
    }

    /// The least value of a type: negative infinity for floats.
    pub fn lowest(scalar: Scalar) -> Self {
        match scalar {
            Scalar::F32 => f32::NEG_INFINITY.into(),
            Scalar::F64 => f64::NEG_INFINITY.into(),
            _ => Self::from_bits(scalar, u64::from(scalar.is_signed()) << (scalar.bits() - 1)),
        }
    }

    /// The greatest value of a type: infinity for floats.
    pub fn highest(scalar: Scalar) -> Self {
        match scalar {
            Scalar::F32 => f32::INFINITY.into(),
            Scalar::F64 => f64::INFINITY.into(),
            _ => Self::from_bits(scalar, !Self::lowest(scalar).bits),
        }
    }

    /// The type.
    pub const fn scalar(self) -> Scalar {
        self.scalar
    }

    /// The bit pattern, extended with zeros.
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// The bit pattern, extended with copies of its top bit.
    pub const fn signed_bits(self) -> i64 {
        let spare = 64 - self.scalar.bits();
        (self.bits as i64) << spare >> spare
    }

    /// The value of an integer or a `bool`.
    pub fn as_integer(self) -> Option<i128> {
        let unused = 64 - self.scalar.bits();
        match self.scalar {
            Scalar::F32 | Scalar::F64 => None,
            scalar if scalar.is_signed() => Some(((self.bits << unused) as i64 >> unused).into()),
            _ => Some(self.bits.into()),
        }
    }

    /// The value of a float.
    pub fn as_float(self) -> Option<f64> {
        match self.scalar {
            Scalar::F32 => Some(f32::from_bits(self.bits as u32).into()),
            Scalar::F64 => Some(f64::from_bits(self.bits)),
            _ => None,
        }
    }
}

macro_rules! constant_from {
    ($($rust:ty => $scalar:ident $(.$to_bits:ident())?),*) => {$(
        impl From<$rust> for Constant {
            fn from(value: $rust) -> Self {
                Self::from_bits(Scalar::$scalar, value$(.$to_bits())? as u64)
            }
        }
    )*};
}

constant_from!(
    bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64, isize => I64,
    u8 => U8, u16 => U16, u32 => U32, u64 => U64, usize => U64,
    f32 => F32.to_bits(), f64 => F64.to_bits()
);

impl fmt::Display for Constant {
    /// Prints as Rust prints the value, without a type suffix.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.scalar, self.as_integer()) {
            (Scalar::Bool, _) => (self.bits != 0).fmt(f),
            (_, Some(integer)) => integer.fmt(f),
            (Scalar::F32, _) => f32::from_bits(self.bits as u32).fmt(f),
            _ => f64::from_bits(self.bits).fmt(f),
        }
    }
}
