//! Matrix products, Fourier transforms and convolution.

use gridloom::ConvolveMode;
use gridloom::prelude::*;

use crate::harness::{Values, for_types, numpy};

type Shapes = [&'static [usize]; 2];

const PRODUCTS: &[Shapes] = &[
    [&[], &[3]],
    [&[7], &[7]],
    [&[7], &[2, 7, 3]],
    [&[13, 7], &[7]],
    [&[13, 7], &[6, 13]],
    [&[13, 0], &[0, 11]],
    [&[0, 5], &[5, 11]],
    [&[37, 19], &[19, 11]],
    [&[3, 13, 5], &[5, 7]],
    [&[2, 1, 13, 5], &[3, 5, 7]],
    [&[2, 3, 1, 2, 2], &[1, 5, 2, 2]],
];

const CONVOLUTIONS: &[Shapes] = &[
    [&[1], &[1]],
    [&[31], &[4]],
    [&[4], &[31]],
    [&[13, 17], &[3, 4]],
    [&[2, 5], &[13, 6]],
    [&[13, 2], &[3, 5]],
    [&[100], &[70]],
    [&[5, 6, 7], &[2, 3, 2]],
    [&[7, 6, 9], &[5, 4, 4]],
];

#[test]
#[ignore = "needs NumPy and SciPy"]
fn matmul() {
    for_types!(T: i8, u64 => numpy("a @ b").cases(PRODUCTS, |case, [a, b]| {
        case.input::<T>("a", a).matmul(case.input::<T>("b", b))
    }));
    let rounded = numpy("wide(a) @ wide(b)").values(Values::Moderate).within_largest(16.0);
    for_types!(T: f16, f64, Complex<f32> => rounded.cases(PRODUCTS, |case, [a, b]| {
        case.input::<T>("a", a).matmul(case.input::<T>("b", b))
    }));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn fourier_transforms() {
    let check = |expression| numpy(expression).values(Values::Moderate).within_largest(16.0);
    type Z = Expr<Complex<f32>>;
    check("np.fft.fft(wide(a))").unary(Z::fft);
    check("np.fft.ifft(wide(a), axis=axis)").each_axis(|a: &Z, axis| a.ifftn([axis]));
    check("np.fft.rfft(wide(a))").unary(Expr::<f32>::rfft);
    check("np.fft.rfft(wide(a), axis=1)")
        .shapes(&[&[3, 2, 5], &[2, 20, 3]])
        .unary(|a: &Expr<f32>| a.rfftn([1]));
    check("np.fft.irfft(wide(a), 12, 0)").shapes(&[&[7, 3]]).unary(|a: &Z| a.irfftn([0], 12));
    check("np.fft.fftn(wide(a), axes=(2, 0))").shapes(&[&[3, 5, 6]]).unary(|a: &Z| a.fftn([2, 0]));
    check("np.fft.irfft(wide(a), 9)").shapes(&[&[3, 5]]).unary(|a: &Z| a.irfft(9));
    check("np.fft.rfftn(wide(a), axes=(2, 0, 1))")
        .shapes(&[&[3, 19, 6]])
        .unary(|a: &Expr<f32>| a.rfftn([2, 0, 1]));
    check("np.fft.irfftn(wide(a), (3, n), (0, 1))").cases(&[1, 6, 7, 8, 9, 13], |case, &n| {
        case.input::<Complex<f32>>("a", &[3, 5]).irfftn([0, 1], case.set("n", n))
    });
    check("np.fft.fftfreq(n)")
        .cases(&[1, 8, 9], |case, &n| Expr::<f32>::fftfreq(case.device, case.set("n", n)));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn convolve() {
    for (name, mode) in
        [("full", ConvolveMode::Full), ("same", ConvolveMode::Same), ("valid", ConvolveMode::Valid)]
    {
        let expression = format!("scipy.signal.convolve(wide(a), wide(b), '{name}', 'direct')");
        numpy(&expression)
            .values(Values::Moderate)
            .within_largest(16.0)
            .cases(CONVOLUTIONS, |case, [a, b]| {
                case.input::<f32>("a", a).convolve(case.input::<f32>("b", b), mode)
            });
        let each_row =
            format!("np.apply_along_axis(scipy.signal.convolve, -1, a, b, '{name}', 'direct')");
        numpy(&each_row).cases(&[[31, 4], [4, 31], [80, 70], [70, 80]], |case, &[n, k]| {
            case.input::<i32>("a", &[2, 3, n]).convolve(case.input::<i32>("b", &[k]), mode)
        });
    }
}
