//! Every operator and numeric method, compared with std's on the host.

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::support::{assert_matches_host, integer_pairs, output, pairs, with_f64};

/// Arguments that would panic on the host are moved out of the way.
#[device_fn]
fn arithmetic<T: Integer>(a: T, b: T) -> [T; 32] {
    let by = u32::of(b);
    let nonzero = if b == T::ZERO { T::ONE } else { b };
    let divisor = if a == T::MIN && b == T::of(-1) { T::ONE } else { nonzero };
    let (small, tiny) = (a % T::of(11), b % T::of(3));
    let mut updated = small + T::of(3);
    updated *= tiny;
    updated += T::of(9);
    updated -= tiny;
    updated /= T::of(2);
    updated %= T::of(7);
    updated |= a;
    updated ^= b;
    updated <<= 2;
    updated &= !a;
    updated >>= 1;
    [
        a.wrapping_add(b),
        a.wrapping_sub(b),
        a.wrapping_mul(b),
        a.wrapping_neg(),
        a.wrapping_div(nonzero),
        a.wrapping_rem(nonzero),
        a.wrapping_shl(by),
        a.wrapping_shr(by),
        a.wrapping_pow(by),
        a.wrapping_pow(5),
        small.pow(2),
        a / divisor,
        a % divisor,
        a.div_euclid(divisor),
        a.rem_euclid(divisor),
        a.saturating_add(b),
        a.saturating_sub(b),
        a.saturating_mul(b),
        a.rotate_left(by),
        a.rotate_right(by),
        a.swap_bytes(),
        a.reverse_bits(),
        a.max(T::ZERO).isqrt(),
        a.minimum(b),
        a.maximum(b),
        a.clamp(b.min(T::of(3)), T::of(100)),
        a.abs(),
        a.signum(),
        a.midpoint(b),
        (a << (by % T::BITS)) | (a & b),
        a >> (by % T::BITS),
        updated,
    ]
}

#[device_fn]
fn measures<T: Integer>(a: T, b: T) -> [u64; 27] {
    let positive = a.max(T::ONE);
    let ((sum, carry), (difference, borrow)) = (a.overflowing_add(b), a.overflowing_sub(b));
    let (product, overflow) = a.overflowing_mul(b);
    [
        a.count_ones().into(),
        a.count_zeros().into(),
        a.leading_zeros().into(),
        a.leading_ones().into(),
        a.trailing_zeros().into(),
        a.trailing_ones().into(),
        positive.ilog2().into(),
        positive.ilog10().into(),
        u64::of(sum),
        u64::of(difference),
        u64::of(product),
        carry.into(),
        borrow.into(),
        overflow.into(),
        (a == b).into(),
        (a != b).into(),
        (a < b).into(),
        (a <= b).into(),
        (a > b).into(),
        (a >= b).into(),
        a.is_nan().into(),
        u64::of(i8::of(a)),
        u16::of(a).into(),
        u64::of(i32::of(a)),
        u64::of(a),
        f32::of(a).to_bits().into(),
        u64::of(T::of(f32::of(a) * -1.5)),
    ]
}

fn check_generic<T: Integer>(device: &Device) -> Result<()> {
    let inputs = integer_pairs::<T>();
    assert_matches_host(device, &inputs, arithmetic, arithmetic::map, PartialEq::eq)?;
    assert_matches_host(device, &inputs, measures, measures::map, PartialEq::eq)
}

macro_rules! integer_tests {
    ($($name:ident: $signed:ident, $unsigned:ident;)*) => {$(
        #[test]
        fn $name() {
            #[device_fn]
            fn concrete(a: $unsigned, b: $unsigned) -> [$unsigned; 19] {
                let (x, y) = (a.cast_signed(), b.cast_signed());
                [
                    a.abs_diff(b), a.div_ceil(b.max(1)), (a / 2).next_multiple_of((b / 2).max(1)),
                    a.is_multiple_of(b).into(), a.is_power_of_two().into(), (a / 2).next_power_of_two(),
                    a.wrapping_add_signed(y), a.saturating_add_signed(y), x.abs_diff(y), x.unsigned_abs(),
                    x.wrapping_abs().cast_unsigned(), x.saturating_abs() as $unsigned,
                    x.saturating_neg() as $unsigned, x.is_negative().into(), x.is_positive().into(),
                    x.wrapping_add_unsigned(b) as $unsigned, -(x / 2) as $unsigned,
                    $unsigned::min(a, b), (a << (b % 8) as i8) >> 1u64,
                ]
            }
            each_device(|device| {
                check_generic::<$signed>(device)?;
                check_generic::<$unsigned>(device)?;
                assert_matches_host(device, &integer_pairs(), concrete, concrete::map, PartialEq::eq)
            });
        }
    )*};
}

integer_tests! {
    thorough_8_bit_methods_agree_with_the_host: i8, u8;
    thorough_16_bit_methods_agree_with_the_host: i16, u16;
    thorough_32_bit_methods_agree_with_the_host: i32, u32;
    thorough_64_bit_methods_agree_with_the_host: i64, u64;
    thorough_pointer_sized_methods_agree_with_the_host: isize, usize;
}

#[test]
fn operators_wrap_and_mask_as_in_release_builds() {
    #[kernel]
    fn overflow(a: i32, by: u32, out: &mut [[i32; 5]]) {
        out[0] = [a + 1, -(a + 1), a * 2, 1 << by, (a as f32 * 4.0) as i32];
    }
    each_device(|device| {
        let out = output(device, 1, 1, |out| overflow(i32::MAX, 33, out))?;
        assert_eq!(out, [[i32::MIN, i32::MIN, -2, 2, i32::MAX]]);
        Ok(())
    });
}

/// `min` and `max` may give either zero, so theirs is added to one.
#[device_fn]
fn exact<T: Float>(a: T, b: T) -> [T; 37] {
    [
        a + b,
        a - b,
        a * b,
        a / b,
        a % b,
        -a,
        a.abs(),
        a.sqrt(),
        a.floor(),
        a.ceil(),
        a.trunc(),
        a.round(),
        a.round_ties_even(),
        a.fract(),
        a.recip(),
        a.signum(),
        a.copysign(b.max(-T::ONE) + T::of(0.1)),
        a.min(b) + T::ZERO,
        a.max(b) + T::ZERO,
        a.minimum(b) + T::ZERO,
        a.maximum(b) + T::ZERO,
        a.clamp(-T::ONE, T::PI),
        a.midpoint(b),
        a.div_euclid(b),
        a.rem_euclid(b),
        a.mul_add(b, a),
        a.to_degrees(),
        a.to_radians(),
        T::from_bits(a.to_bits()),
        T::of(a.is_nan()),
        T::of(a.is_finite()) + T::of(2) * T::of(a.is_infinite()),
        T::of(a.is_normal()) + T::of(2) * T::of(a.is_subnormal()),
        T::of(a.is_sign_negative()) + T::of(2) * T::of(a.is_sign_positive()),
        T::of(a < b) + T::of(2) * T::of(a >= b) + T::of(4) * T::of(a != b),
        T::of(u8::of(a)),
        T::of(i64::of(a)),
        T::of(f32::of(a)),
    ]
}

#[device_fn]
fn approximate<T: Float>(a: T, b: T) -> [T; 31] {
    let (sin, cos) = a.sin_cos();
    let (size, unit) = (a.abs(), a / T::of(11));
    [
        a.cbrt(),
        a.exp(),
        a.exp2(),
        a.exp_m1(),
        size.ln(),
        size.ln_1p(),
        size.log2(),
        size.log10(),
        size.log(T::of(3)),
        a.sin(),
        a.cos(),
        a.tan(),
        sin,
        cos,
        unit.asin(),
        unit.acos(),
        a.atan(),
        a.atan2(b),
        a.sinh(),
        a.cosh(),
        a.tanh(),
        a.asinh(),
        (size + T::of(2)).acosh(),
        unit.atanh(),
        a.hypot(b),
        size.powf(b),
        a.powi(-3) + a.powi(i32::of(b)).abs().copysign(a),
        a.erf(),
        a.erfc(),
        size.gamma(),
        (size + T::of(3)).ln_gamma(),
    ]
}

fn check_floats<T: Float>(device: &Device) -> Result<()> {
    let ordinary = |rng: &mut Rng| (rng.uniform::<T>() - T::of(0.5)) * T::of(20);
    let small = [0.0, -0.0, 0.5, -0.5, 1.0, 2.5, -3.5, 300.0].map(T::of);
    let extreme = [T::INFINITY, T::NEG_INFINITY, T::NAN, T::MAX, T::MIN, T::EPSILON];
    let inputs = pairs(&[&small[..], &extreme].concat(), ordinary);
    let same = |a: &T, b: &T| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    assert_matches_host(device, &inputs, exact, exact::map, |a, b| {
        a.iter().zip(b).all(|(a, b)| same(a, b))
    })?;

    let ulp = |b: &T| b.abs().max(T::MIN_POSITIVE) * T::EPSILON;
    let close = |a: &T, b: &T| same(a, b) || (*a - *b).abs() <= ulp(b) * T::of(64);
    assert_matches_host(device, &pairs(&[], ordinary), approximate, approximate::map, |a, b| {
        a.iter().zip(b).all(|(a, b)| close(a, b))
    })
}

#[test]
fn thorough_f32_methods_agree_with_the_host() {
    each_device(check_floats::<f32>);
}

#[test]
fn thorough_f64_methods_agree_with_the_host() {
    each_device(|device| with_f64(device, || check_floats::<f64>(device)));
}

#[test]
fn generic_constants_do_not_make_a_kernel_need_f64() {
    #[kernel]
    fn halve<T: Float>(x: T, out: &mut [T]) {
        out[0] = x * T::of(0.5) + Real::maximum(x, T::of(1.0 / 4.0));
    }
    each_device(|device| {
        let small = device.limited_to(&device.limits().clone().with_f64(false));
        assert_eq!(output(&small, 1, 1, |out| halve(3f32, out))?, [4.5]);
        Ok(())
    });
}
