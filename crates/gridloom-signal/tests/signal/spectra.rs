//! Convolution by transforms, windows, and short-time spectra.

use gridloom::prelude::*;
use gridloom_signal::prelude::*;

use crate::harness::{Case, Values, for_types, numpy, shapes_and_axes};
use crate::pairs;

#[test]
#[ignore = "needs NumPy and SciPy"]
fn convolutions() {
    let shapes: [(&[usize], &[usize]); 7] = [
        (&[1], &[1]),
        (&[1031], &[400]),
        (&[6], &[31]),
        (&[3, 67], &[8]),
        (&[13, 67], &[4, 5]),
        (&[13, 3], &[4, 5]),
        (&[2, 5, 9, 6], &[3, 1, 4]),
    ];
    let modes = [
        (ConvolveMode::Full, "full"),
        (ConvolveMode::Same, "same"),
        (ConvolveMode::Valid, "valid"),
    ];
    let reference =
        "batched(lambda x: signal.convolve(x, wide(f), mode, 'direct'), wide(x), f.ndim)";
    let check = numpy(reference).values(Values::Moderate).within_largest(16.0);
    for_types!(T: f32, f64 => check.cases(&pairs(&shapes, &modes), |case, &((x, f), (mode, name))| {
        case.set("mode", name);
        case.input::<T>("x", x).fft_convolve(case.input::<T>("f", f), mode)
    }));
    check.cases(&pairs(&shapes, &modes), |case, &((x, f), (mode, name))| {
        case.set("mode", name);
        case.input::<f32>("x", x).convolve_auto(case.input::<f32>("f", f), mode)
    });
}

#[test]
fn only_a_long_filter_is_worth_transforming() -> gridloom::Result<()> {
    let device = Device::cpu();
    // A NaN tells the two ways apart, since a transform spreads it everywhere.
    let signal = Expr::<u32>::arange(&device, 4000).eq(0).select(f32::NAN, 1.0);
    let spoilt = |taps| {
        signal
            .convolve_auto(Expr::ones(&device, [taps]), ConvolveMode::Full)
            .is_nan()
            .count()
            .item()
    };
    assert_eq!((spoilt(9)?, spoilt(1001)?), (9, 5000));
    Ok(())
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn windows() {
    let windows = [
        (Window::Boxcar, "'boxcar'"),
        (Window::Bartlett, "'bartlett'"),
        (Window::Hann, "'hann'"),
        (Window::Hamming, "'hamming'"),
        (Window::Blackman, "'blackman'"),
        (Window::Tukey(0.0), "('tukey', 0)"),
        (Window::Tukey(0.3), "('tukey', 0.3)"),
        (Window::Tukey(2.0), "('tukey', 2)"),
        (Window::Gaussian(2.5), "('gaussian', 2.5)"),
        (Window::Kaiser(14.0), "('kaiser', 14)"),
    ];
    for (window, name) in windows {
        let reference = format!("signal.get_window({name}, n, is_periodic == 1)");
        numpy(&reference).within_largest(1.0).cases(
            &pairs(&[1, 2, 7, 64], &[0, 1]),
            |case, &(n, is_periodic)| match case.set("is_periodic", is_periodic) {
                0 => window.symmetric::<f32>(case.device, case.set("n", n)),
                _ => window.periodic(case.device, case.set("n", n)),
            },
        );
    }
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn short_time_spectra() {
    let signals: [(&[usize], usize); 4] =
        [(&[1031], 0), (&[16], 0), (&[3, 67], 1), (&[2, 50, 3], 1)];
    let cases = pairs(&signals, &[(16, 4), (15, 7), (8, 8), (2, 1)]);
    let operands =
        |case: &mut Case, &((shape, axis), (len, hop)): &((&[usize], usize), (usize, usize))| {
            let window = case.input_of::<f32>("w", &[len], Values::Between(0.5, 1.0));
            (case.input::<f32>("x", shape), case.set("axis", axis), window, case.set("hop", hop))
        };
    let near = |expression| numpy(expression).values(Values::Moderate).within_largest(16.0);
    near("signal.stft(wide(x), 1, wide(w), len(w), len(w) - hop, axis=axis)[2]").cases(
        &cases,
        |case, it| {
            let (x, axis, window, hop) = operands(case, it);
            x.stft(axis, window, hop)
        },
    );
    near("signal.spectrogram(wide(x), 0.25, wide(w), len(w), len(w) - hop, axis=axis)[2]").cases(
        &cases,
        |case, it| {
            let (x, axis, window, hop) = operands(case, it);
            x.spectrogram(axis, window, hop, 0.25)
        },
    );
    near("np.moveaxis(signal.istft(np.moveaxis(wide(z), axis, -2), 1, wide(w), len(w), len(w) - hop)[1], -1, axis)").cases(
        &cases,
        |case, it| {
            let (x, axis, window, hop) = operands(case, it);
            let spectra = case.input::<Complex<f32>>("z", x.stft(axis, &window, hop).shape().unwrap());
            spectra.istft(axis, window, hop)
        },
    );
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn frames_are_added_where_they_overlap() {
    let mut frames = shapes_and_axes(&[&[1, 1], &[13, 8], &[3, 19, 5]]);
    frames.retain(|(shape, axis)| axis + 1 < shape.len());
    numpy("overlap_add(wide(a), axis, step)").values(Values::Moderate).within_largest(4.0).cases(
        &pairs(&frames, &[1, 3, 8, 11]),
        |case, &((shape, axis), step)| {
            case.input::<f32>("a", shape)
                .overlap_add(case.set("axis", axis), case.set("step", step))
        },
    );
}
