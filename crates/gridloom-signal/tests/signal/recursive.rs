//! `lfilter` and `sosfilt`.

use gridloom::prelude::*;
use gridloom_signal::prelude::*;

use crate::common::{devices, each_device};
use crate::harness::{Case, SHAPES, Value, Values, numpy, python, shapes_and_axes};

/// The coefficients of each filter that `save_designs` writes in one file.
fn designs(file: &str) -> Vec<Vec<f64>> {
    let folder = tempfile::tempdir().unwrap();
    python::run_in(folder.path(), "save_designs(folder)");
    let text = std::fs::read_to_string(folder.path().join(file)).unwrap();
    text.lines()
        .map(|line| line.split(' ').skip(1).map(|it| it.parse().unwrap()).collect())
        .collect()
}

/// A state in `f64` leaves only the result's own rounding.
fn f32_epsilons() -> f64 {
    if devices().iter().all(|device| device.limits().has_f64()) { 2.0 } else { 400.0 }
}

/// Long enough for three levels of chunks, and with a mean.
fn long_signal<T: Value>(case: &mut Case) -> Expr<T> {
    case.input_of("x", &[90_001], Values::Between(-1.0, 2.0))
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn sections_stay_accurate_however_narrow_the_filter() {
    fn filtered<T: Value + ComplexPart>(case: &mut Case, design: &[f64]) -> Expr<T> {
        long_signal(case).sosfilt(0, case.set("sos", design.as_chunks().0))
    }
    let (designs, reference) = (designs("sections"), "signal.sosfilt(sos, wide(x))");
    numpy(reference)
        .within_largest(f32_epsilons())
        .cases(&designs, |case, it| filtered::<f32>(case, it));
    // This is SciPy's own error, in the direct form.
    numpy(reference).within_largest(1e6).cases(&designs, |case, it| filtered::<f64>(case, it));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn polynomials_of_high_order_are_factored() {
    fn filtered<T: Value + ComplexPart>(case: &mut Case, design: &[f64]) -> Expr<T> {
        let (b, a) = design.split_at(design.len() / 2);
        long_signal(case).lfilter(0, case.set("b", b), case.set("a", a))
    }
    let (designs, reference) = (designs("polynomials"), "signal.lfilter(b, a, wide(x))");
    numpy(reference)
        .within_largest(f32_epsilons())
        .cases(&designs, |case, it| filtered::<f32>(case, it));
    numpy(reference).within_largest(1e6).cases(&designs, |case, it| filtered::<f64>(case, it));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn any_axis_is_filtered_and_a_nan_reaches_only_what_follows_it() {
    let shapes = [SHAPES, &[&[2, 600, 3], &[272], &[273]]].concat();
    let lines: Vec<_> =
        shapes_and_axes(&shapes).into_iter().filter(|it| !it.0.contains(&0)).collect();
    let filters: [(&[f64], &[f64]); 4] = [
        (&[0.5, 0.25], &[2.0, -1.0, 0.5]),
        (&[1.0, -2.0, 0.5, 0.25, 3.0], &[4.0]),
        (&[0.2, 0.1, 0.0, 0.3, 0.1, 0.2], &[1.0, 0.5]),
        (&[0.0], &[1.0, 0.5]),
    ];
    for (b, a) in filters {
        let reference =
            format!("signal.lfilter({b:?}, {a:?}, np.where(x > 7.99, np.nan, wide(x)), axis)");
        numpy(&reference).values(Values::Moderate).within_largest(8.0).cases(
            &lines,
            |case, &(shape, axis)| {
                let x = case.input::<f32>("x", shape);
                x.gt(7.99).select(f32::NAN, x).lfilter(case.set("axis", axis), b, a)
            },
        );
    }
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn an_echo_may_be_long() {
    let echoes: [(&[f64], usize); 4] =
        [(&[1.0], 32), (&[0.5, 0.5], 201), (&[1.0], 11_025), (&[2.0], 20_000)];
    numpy("signal.lfilter(b, np.r_[1, np.zeros(delay - 1), -0.49, -0.49], wide(x), 1)")
        .values(Values::Moderate)
        .within_largest(8.0)
        .cases(&echoes, |case, &(b, delay)| {
            let a = [&[1.0], &vec![0.0; case.set("delay", delay) - 1][..], &[-0.49; 2]].concat();
            case.input::<f32>("x", &[1, 12_000, 2]).lfilter(1, case.set("b", b), &a)
        });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn a_longer_numerator_or_a_damped_loop_costs_no_digits() {
    let rumble =
        designs("polynomials").into_iter().find(|it| it.len() == 10 && it[0] > 0.9).unwrap();
    let delayed = ([&[0.0; 7], &rumble[..5]].concat(), rumble[5..].to_vec());
    let reverberant = (
        [&[0.0; 300][..], &[1.0, -0.2]].concat(),
        [&[1.0, -0.2], &[0.0; 298][..], &[-0.67]].concat(),
    );
    numpy("signal.lfilter(b, a, wide(x))")
        .within_largest(16.0)
        .cases(&[delayed, reverberant], |case, (b, a)| {
            long_signal::<f32>(case).lfilter(0, case.set("b", b), case.set("a", a))
        });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn without_f64_a_filter_is_nearly_as_good_or_is_refused() -> gridloom::Result<()> {
    let narrow = Device::cpu().limited_to(&Device::cpu().limits().with_f64(false));
    let filtered = |device: &Device, design: &[f64]| {
        let signal = Generator::seeded(1).uniform::<f32>(device, [90_001]) * 3.0 - 1.0;
        signal.sosfilt(0, design.as_chunks().0).to_vec()
    };
    for design in designs("sections") {
        let (got, wanted) = (filtered(&narrow, &design)?, filtered(&Device::cpu(), &design)?);
        assert!(got.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 200.0 * f32::EPSILON));
    }
    let wide_stop = &designs("delicate")[0];
    assert_eq!(filtered(&narrow, wide_stop).unwrap_err().kind(), gridloom::ErrorKind::Unsupported);
    assert!(filtered(&Device::cpu(), wide_stop)?.iter().all(|it| it.abs() < 3.0));
    Ok(())
}

#[test]
fn filters_at_and_beyond_the_edge_of_stability_are_right() {
    each_device(|device| {
        let place = Expr::<f32>::arange(device, 100_000);
        let counted = Expr::<f32>::ones(device, [100_000]).lfilter(0, &[0.0, 1.0], &[1.0, -1.0]);
        assert!(counted.eq(&place).all().item()?);

        // Four integrators, alone and under the zeros that cancel them.
        let ones = Expr::<f32>::ones(device, [100_000]);
        let integrators = [1.0, -4.0, 6.0, -4.0, 1.0];
        let summed = ones.lfilter(0, &[1.0], &integrators).slice(s![-1]).item()?;
        assert!((summed / 4.166_917e18 - 1.0).abs() < 1e-4, "{summed}");
        let combs =
            Vec::from_iter((0..=64).map(|i| if i % 16 == 0 { integrators[i / 16] } else { 0.0 }));
        assert_eq!(ones.lfilter(0, &combs, &integrators).slice(s![-1]).item()?, 65_536.0);

        // What a chunk would do to a state overflows long before the impulse comes.
        let late = place.eq(99_997.0).cast::<f32>().lfilter(0, &[1.0], &[1.0, -2.0]);
        assert_eq!(late.slice(s![-4..]).to_vec()?, [0.0, 1.0, 2.0, 4.0]);
        assert_eq!(late.count().item()?, 3);
        Ok(())
    });
}

#[test]
fn nothing_to_filter_or_to_filter_with_changes_nothing() -> gridloom::Result<()> {
    let (empty, ones) =
        (Expr::<f32>::ones(&Device::cpu(), [3, 0]), Expr::<f32>::ones(&Device::cpu(), [2]));
    assert_eq!(empty.lfilter(0, &[1.0, 2.0], &[1.0]).eval()?.shape(), [3, 0]);
    assert_eq!(empty.sosfilt(1, &[[1.0, 0.0, 0.0, 1.0, 0.5, 0.0]]).eval()?.shape(), [3, 0]);
    assert_eq!(ones.sosfilt(0, &[]).to_vec()?, [1.0, 1.0]);
    Ok(())
}

#[test]
fn taps_beyond_the_signal_do_not_matter() -> gridloom::Result<()> {
    let x = Expr::<f32>::ones(&Device::cpu(), [4]);
    assert_eq!(x.lfilter(0, &[1.0; 2000], &[1.0, -2.0]).round().to_vec()?, [1.0, 4.0, 11.0, 26.0]);
    Ok(())
}
