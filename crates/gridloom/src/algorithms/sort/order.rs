//! The order of every real type, as arithmetic on its bits.
//!
//! So one kernel serves all the types of a size, needs no float hardware, and moves each value
//! without changing a bit of it.

use crate::array::ops::is_float;
use crate::lang::{Element, Integer, Real, bytes, device_fn};

/// Evaluates `$body` with `$B` as the unsigned integer that has the size of `$T`.
macro_rules! with_bits {
    ($T:ty, $B:ident => $body:expr) => {
        with_bits!($T, $B => $body; u8, u16, u32)
    };
    ($T:ty, $B:ident => $body:expr; $($narrow:ty),*) => {
        // Constant conditions, so that only one arm is compiled for each type.
        $(if const { size_of::<$T>() == size_of::<$narrow>() } {
            type $B = $narrow;
            $body
        } else)* {
            type $B = u64;
            $body
        }
    };
}

pub(super) use with_bits;

/// Turns the bits of a number into an unsigned key that sorts as the number does.
#[derive(Clone, Copy, Element)]
pub(super) struct Order<B> {
    /// The sign bit, if there is one.
    pub sign: B,
    /// The sign bit of a float, whose other bits grow as it falls. Zero for an integer.
    pub float_sign: B,
    /// The other bits of a float. Zero for an integer.
    pub magnitude: B,
    /// The greatest magnitude that is not a NaN.
    pub infinity: B,
}

impl<B: Integer> Order<B> {
    /// The order of `T`, which has the size of `B`.
    pub(super) fn of<T: Real>() -> Self {
        let sign = B::ONE << (B::BITS - 1);
        if !is_float::<T>() {
            return Self {
                sign: if T::MIN < T::ZERO { sign } else { B::ZERO },
                ..Self::unsigned()
            };
        }
        let infinity = bytes::of_value(&T::of(f32::INFINITY));
        let infinity =
            with_bits!(T, Bits => B::of(bytemuck::pod_read_unaligned::<Bits>(&infinity)));
        Self { sign, float_sign: sign, magnitude: !sign, infinity }
    }
}

#[device_fn]
impl<B: Integer> Order<B> {
    /// The order in which bits are their own key.
    pub(super) fn unsigned() -> Self {
        Self { sign: B::ZERO, float_sign: B::ZERO, magnitude: B::ZERO, infinity: B::ZERO }
    }

    /// Both zeros of a float have one key, and every NaN has the greatest.
    pub(super) fn key(self, bits: B) -> B {
        let is_negative = bits & self.float_sign != B::ZERO;
        let key = if is_negative { bits.wrapping_neg() } else { bits ^ self.sign };
        if bits & self.magnitude > self.infinity { B::MAX } else { key }
    }

    /// The bits of a float that has this key.
    pub(super) fn float_of(self, key: B) -> B {
        if key & self.sign == B::ZERO { key.wrapping_neg() } else { key ^ self.sign }
    }

    /// Bits that have the greatest key.
    pub(super) fn last(self) -> B {
        !self.sign
    }
}
