//! `linspace`, and the edges of histograms.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::each_device;
use crate::in_both_precisions;

#[test]
fn single_precision_steps_are_the_exact_values_rounded() {
    each_device(|device| {
        for (start, end, len) in [
            (0.0f32, 1.0, 11),
            (-1.0, 1.0, 201),
            (0.3, -77.0, 998),
            (f32::MIN, f32::MAX, 7),
            (1e-35, 3e-35, 12),
        ] {
            let last = (len - 1) as f64;
            for (i, got) in
                Expr::linspace(device, start, end, len).to_vec()?.into_iter().enumerate()
            {
                let exact = ((f64::from(start) * (last - i as f64) + f64::from(end) * i as f64)
                    / last) as f32;
                assert_eq!(got, exact, "at {i} of {len}");
            }
        }
        Ok(())
    });
}

fn ends<T: Float>(device: &Device) -> Result<()> {
    let (two, infinity) = (T::of(2), T::INFINITY);
    assert_eq!(
        Expr::linspace(device, two, infinity, 4).to_vec()?,
        [two, infinity, infinity, infinity]
    );
    assert_eq!(Expr::linspace(device, -infinity, two, 3).to_vec()?, [-infinity, -infinity, two]);
    assert_eq!(Expr::linspace(device, T::MIN, T::MAX, 3).to_vec()?, [T::MIN, T::ZERO, T::MAX]);

    let edges = Expr::linspace(device, T::ZERO, T::ONE, 11);
    assert_eq!(edges.histogram(10, T::ZERO..=T::ONE).to_vec()?, [1, 1, 1, 1, 1, 1, 1, 1, 1, 2]);
    Ok(())
}

#[test]
fn linspace_reaches_any_ends_and_gives_a_histograms_edges() {
    in_both_precisions!(ends);
}

#[test]
fn integer_edges_are_exact() {
    each_device(|device| {
        let low = 1_700_000_000_000_000_000i64;
        let timestamps = Expr::<i64>::arange(device, 1000) + low;
        assert_eq!(timestamps.histogram(10, low..=low + 1000).to_vec()?, [100; 10]);
        let third = u64::MAX / 3;
        let around = Array::from_slice(device, &[third - 1, third, 2 * third - 1, u64::MAX])?;
        assert_eq!(around.histogram(3, 0..=u64::MAX).to_vec()?, [1, 2, 1]);
        let bytes = Expr::<i8>::arange(device, 256);
        assert_eq!(bytes.histogram(2, i8::MIN..=i8::MAX).to_vec()?, [128, 128]);
        Ok(())
    });
}

#[test]
fn edges_that_fall_are_a_fault() {
    each_device(|device| {
        let x = Array::from_slice(device, &[0.5f32, 1.5])?;
        for edges in [[2.0, 1.0, 0.0], [0.0, f32::NAN, 2.0]] {
            let error =
                x.histogram_with_edges(Array::from_slice(device, &edges)?).to_vec().unwrap_err();
            assert!(
                error.kind() == ErrorKind::Fault && error.to_string().contains("spacing.rs"),
                "{error}"
            );
        }
        assert_eq!(
            x.histogram_with_edges(Array::from_slice(device, &[0.0, 0.0, 2.0])?).to_vec()?,
            [0, 2]
        );
        Ok(())
    });
}
