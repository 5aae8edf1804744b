//! Half-precision and complex numbers in kernels, against the crates that define them.

use gridloom::prelude::*;

use crate::common::each_device;
use crate::runs_f64;

/// Bits, with every NaN alike.
fn bits<T: Float>(values: impl IntoIterator<Item = T>) -> Vec<T::Bits> {
    values.into_iter().map(|value| if value.is_nan() { T::NAN } else { value }.to_bits()).collect()
}

#[test]
fn thorough_every_half_widens_exactly_and_every_tie_narrows_to_even() {
    macro_rules! check {
        ($device:expr, $Half:ident) => {
            let halves: Vec<$Half> = (0..=u16::MAX).map($Half::from_bits).collect();
            let widened = Array::from_slice($device, &halves)?.cast::<f32>().to_vec()?;
            assert!(bits(widened.clone()) == bits(halves.iter().map(|half| half.to_f32())));
            // Half way between each two neighbours, and the floats on both sides of that.
            let ties = widened.windows(2).map(|pair| pair[0].midpoint(pair[1])).chain([65520.0]);
            let singles: Vec<f32> =
                ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up()]).collect();
            let narrowed = Array::from_slice($device, &singles)?.cast::<$Half>().to_vec()?;
            assert!(bits(narrowed) == bits(singles.into_iter().map($Half::from_f32)));
        };
    }
    each_device(|device| {
        check!(device, f16);
        check!(device, bf16);
        Ok(())
    });
}

#[test]
fn a_half_is_rounded_only_once() {
    each_device(|device| {
        // Each is just past a tie, by less than an `f32` can tell.
        let past = (1i64 << 40) + (1 << 32) + 1;
        let narrowed = Array::from_slice(device, &[past, -past])?.cast::<bf16>().to_vec()?;
        assert_eq!(narrowed, [bf16::of(past), bf16::of(-past)]);
        assert_eq!(i64::of(narrowed[0]), (1 << 40) + (1 << 33));
        if runs_f64(device) {
            let past = Array::from_slice(device, &[1.0 + 2f64.powi(-11) + 2f64.powi(-40)])?;
            assert_eq!(past.cast::<f16>().item()?, f16::ONE + f16::EPSILON);
        }
        let factor = Array::from_slice(device, &[f16::of(683)])?;
        let fused = factor.mul_add(f16::of(3), f16::MIN_POSITIVE_SUBNORMAL);
        assert_eq!(fused.item()?, f16::of(2050));
        Ok(())
    });
}

#[device_fn]
fn polynomial<T: Number>(x: T) -> T {
    let mut y = x * x - T::of(0.5);
    y /= x + T::of(9);
    y *= x;
    if y == T::ZERO { T::ONE } else { y }
}

#[device_fn]
fn twist(mut z: Complex<f32>) -> Complex<f32> {
    z += Complex::i() * z.norm_sqr();
    z *= 0.5;
    2.0 / (1.0 - z.conj().inv()) + Complex::new(-z.im, f16::from_f32(z.re).to_f32())
}

#[kernel]
fn share_of_total<T: Number>(values: &mut [T]) {
    let i = global_id(0);
    values[i] = polynomial(values[i]) - group_sum(values[i]);
}

#[test]
fn generic_kernels_take_every_kind_of_number() {
    fn check<T: Number>(device: &Device, values: [T; 4]) -> gridloom::Result<()> {
        let mut array = Array::from_slice(device, &values)?;
        share_of_total(&mut array).launch(Grid::new(4).group(4))?;
        let total = values.into_iter().fold(T::ZERO, |total, value| total + value);
        assert_eq!(array.to_vec()?, values.map(|value| polynomial(value) - total));
        Ok(())
    }
    each_device(|device| {
        let reals = [0.0f32, 1.5, -2.25, 7.0];
        let numbers = reals.map(|re| Complex::new(re, 1.0 - re));
        check(device, reals.map(f16::of))?;
        check(device, reals.map(bf16::of))?;
        check(device, numbers)?;
        let twisted = twist::map(Array::from_slice(device, &numbers)?);
        assert_eq!(twisted.to_vec()?, numbers.map(twist));
        Ok(())
    });
}

#[test]
fn halves_are_summed_in_single_precision() {
    each_device(|device| {
        let thousands = Array::from_slice(device, &[f16::of(1000); 100])?;
        assert_eq!(thousands.mean().item()?, f16::of(1000));
        assert_eq!(thousands.norm().item()?, f16::of(10_000));
        Ok(())
    });
}
