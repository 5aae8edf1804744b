//! Each mistake is an error that names its cause and its line.

#[path = "../../../gridloom/tests/common/refusals.rs"]
mod refusals;

use gridloom::ErrorKind::{Fault, InvalidInput, Limit, Shape};
use gridloom::prelude::*;
use gridloom_signal::prelude::*;

use self::refusals::refused;

#[test]
fn filters_and_spectra() {
    let device = Device::cpu();
    let (x, w) = (Expr::<f32>::ones(&device, [2, 40]), Window::Hann.periodic::<f32>(&device, 8));
    refused(x.lfilter(2, &[1.0], &[1.0]), Shape, "axis 2");
    refused(x.lfilter(0, &[1.0], &[0.0, 1.0]), InvalidInput, "a[0]");
    refused(x.lfilter(0, &[], &[1.0]), InvalidInput, "b[0]");
    refused(x.sosfilt(1, &[[f64::NAN; 6]]), InvalidInput, "NaN");
    refused(x.fft_convolve(1.0, ConvolveMode::Same), Shape, "needs an axis");
    refused(x.stft(1, &w, 0), InvalidInput, "hop");
    refused(x.stft(1, &x, 1), Shape, "a window");
    refused(x.stft(1, &w, 8).istft(1, &w, 8), Fault, "shorter hop");
    refused(x.stft(1, &w, 2).istft(0, &w, 2), Shape, "5 frequencies");
    refused(x.spectrogram(0, &w, 1, 1.0), Shape, "no windows of 8");
    refused(x.spectrogram(1, &w, 1, 0.0), InvalidInput, "rate");
    refused(x.overlap_add(1, 1), Shape, "no frames");
    refused(x.overlap_add(0, usize::MAX), Limit, "");
    refused(Window::Kaiser(-1.0).symmetric::<f32>(&device, 3), InvalidInput, "Kaiser");
    refused(Window::Hann.symmetric::<f32>(&device, usize::MAX), Limit, "");
}

#[test]
fn interpolation_and_layers() {
    let device = Device::cpu();
    let ones = |shape: &[usize]| Expr::<f32>::ones(&device, shape);
    let (knots, edge) =
        (Expr::<f32>::arange(&device, 3), Sampler::new(Interpolation::Linear, Padding::Edge));
    refused(knots.interp(knots.flip(0), &knots), Fault, "below the one before");
    refused(knots.interp(&knots, ones(&[2])), Shape, "3 knots");
    refused(knots.interp(ones(&[0]), ones(&[0])), Shape, "the knots");
    refused(knots.map_coordinates(ones(&[2, 5]), edge), Shape, "coordinates");
    refused(ones(&[0]).map_coordinates(ones(&[1, 5]), edge), Shape, "nothing to sample");
    refused(ones(&[1 << 31]).map_coordinates(ones(&[1, 5]), edge), Limit, "along an axis");

    let (layer, x, w) = (ConvLayer::new(), ones(&[1, 2, 5]), ones(&[3, 2, 4]));
    refused(layer.forward(&x, ones(&[3, 1, 4])), Shape, "[3, 2, 4]");
    refused(layer.forward(&knots, &w), Shape, "needs 3 axes");
    refused(layer.stride([0]).forward(&x, &w), Shape, "cannot fit");
    refused(layer.dilation([2]).forward(&x, &w), Shape, "cannot fit");
    refused(layer.padding([usize::MAX]).forward(&x, &w), Shape, "cannot fit");
    refused(layer.input_gradient(&w, &x, [5]), Shape, "[1, 3, 2]");
    refused(layer.weight_gradient(&x, &x, [4]), Shape, "gradient");
}

#[test]
fn a_kernel_that_samples_an_empty_axis_faults() -> gridloom::Result<()> {
    #[kernel]
    fn first(sampler: Sampler<f32>, x: &[f32], value: &mut [f32]) {
        value[0] = sampler.sample([x.len()], [0.0], |[i]| x[i]);
    }
    let device = Device::cpu();
    let (empty, mut value) = (Array::zeros(&device, [0])?, Array::zeros(&device, [1])?);
    first(Sampler::new(Interpolation::Linear, Padding::Edge), &empty, &mut value).launch(1)?;
    assert!(value.item().unwrap_err().to_string().contains("nothing to sample"));
    Ok(())
}
