//! From a position to bits, and from bits to numbers. Kernels and expressions share all of it.

use gridloom_ir::BinaryOp;
use gridloom_macros::device_fn;

use crate::lang::builtin::binary;
use crate::lang::number::{Float, Integer, Number};

const ROUNDS: u32 = 10;
const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_INCREMENTS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

/// Holds the functions, so that they need no `map` and this module no arrays.
pub(crate) struct Mapping;

#[device_fn]
impl Mapping {
    /// One block of Philox4x32-10.
    pub(crate) fn block(seed: u64, stream: u64, block: u64) -> [u32; 4] {
        let [mut k0, mut k1] = Self::split(seed);
        let [mut c0, mut c1] = Self::split(stream);
        let [mut c2, mut c3] = Self::split(block);
        let [m0, m1] = MULTIPLIERS;
        #[unroll]
        for _ in 0..ROUNDS {
            [c0, c1, c2, c3] = [
                Self::mul_high(m1, c2) ^ c1 ^ k0,
                m1.wrapping_mul(c2),
                Self::mul_high(m0, c0) ^ c3 ^ k1,
                m0.wrapping_mul(c0),
            ];
            k0 = k0.wrapping_add(KEY_INCREMENTS[0]);
            k1 = k1.wrapping_add(KEY_INCREMENTS[1]);
        }
        [c0, c1, c2, c3]
    }

    fn split(wide: u64) -> [u32; 2] {
        [wide as u32, (wide >> 32) as u32]
    }

    pub(crate) fn join(low: u32, high: u32) -> u64 {
        u64::from(low) | (u64::from(high) << 32)
    }

    /// The upper half of the product of two `u32`s or two `u64`s.
    #[traced(binary(BinaryOp::MulHigh))]
    fn mul_high<W: Integer>(a: W, b: W) -> W {
        let [a, b] = [a, b].map(|factor| u128::from(u64::of(factor)));
        W::of(((a * b) >> W::BITS) as u64)
    }

    /// Scales a `u32` or `u64` of random bits to `low..high`, and says whether to accept it.
    /// Rejecting just these draws leaves every result equally likely (Lemire's method).
    pub(crate) fn in_range<T: Integer, W: Integer>(bits: W, low: T, high: T) -> (T, bool) {
        let span = W::of(high).wrapping_sub(W::of(low));
        let fraction = bits.wrapping_mul(span);
        let fair = fraction >= span || fraction >= span.wrapping_neg() % span;
        (low.wrapping_add(T::of(Self::mul_high(bits, span))), fair)
    }

    /// As many of the top bits as `T` holds exactly, as a fraction in `[0, 1)`.
    pub(crate) fn uniform<T: Float>(bits: T::Bits) -> T {
        T::of(bits >> (<T::Bits>::BITS - T::MANTISSA_DIGITS)) * (T::EPSILON / T::of(2))
    }

    pub(crate) fn exponential<T: Float>(bits: T::Bits) -> T {
        T::ZERO - (T::ONE - Self::uniform::<T>(bits)).ln()
    }

    /// The Box–Muller transform.
    pub(crate) fn normals<T: Float>(radius: T::Bits, angle: T::Bits) -> (T, T) {
        let radius = (T::of(2) * Self::exponential::<T>(radius)).sqrt();
        let (sin, cos) = (T::TAU * Self::uniform::<T>(angle)).sin_cos();
        (radius * cos, radius * sin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_extreme_bits<T: Float>() {
        let (none, all) = (<T::Bits>::ZERO, !<T::Bits>::ZERO);
        assert_eq!(Mapping::uniform::<T>(none), T::ZERO);
        assert_eq!(Mapping::uniform::<T>(all), T::ONE - T::EPSILON / T::of(2));
        assert!(Mapping::exponential::<T>(none).is_sign_positive());
        for (radius, angle) in [(none, none), (none, all), (all, none), (all, all)] {
            let (x, y) = Mapping::normals::<T>(radius, angle);
            assert!(x.is_finite() && y.is_finite());
        }
    }

    #[test]
    fn extreme_bits_give_uniforms_below_one_and_finite_normals() {
        check_extreme_bits::<f32>();
        check_extreme_bits::<f64>();
    }

    #[test]
    fn accepted_draws_hit_each_value_equally_often() {
        // With 16-bit draws, all of them can be tried.
        for span in [1u8, 3, 7, 100, 255] {
            let mut hits = vec![0; span.into()];
            for bits in 0..=u16::MAX {
                let (value, fair) = Mapping::in_range(bits, 0, span);
                hits[usize::from(value)] += u32::from(fair);
            }
            assert_eq!(hits, vec![65536 / u32::from(span); span.into()]);
        }
    }
}
