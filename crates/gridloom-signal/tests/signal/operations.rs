//! The operations on signals, under absurd input, a lack of memory and a soak.

use gridloom::prelude::*;
use gridloom_signal::prelude::*;

use crate::stress::{Operation, operations, stress_tests};

fn hamming(device: &Device, len: usize) -> Expr<f32> {
    Window::Hamming.periodic(device, len)
}

fn cubic() -> Sampler<f32> {
    Sampler::new(Interpolation::Cubic, Padding::Wrap)
}

fn as_batch(x: &Expr<f32>) -> Expr<f32> {
    x.insert_axis(0)
}

const OPERATIONS: &[Operation] = operations! { |device, x, n|
    x.lfilter(0, &[1.0, 0.5], &[1.0, -0.5]);
    x.sosfilt(1, &[[0.2, 0.4, 0.2, 1.0, -0.4, 0.2]]);
    x.lfilter(0, &[1.0], &[&[1.0], &[0.0; 38][..], &[0.5]].concat());
    x.fft_convolve(x, ConvolveMode::Full);
    x.convolve_auto(hamming(device, n), ConvolveMode::Same);
    Window::Kaiser(n as f64).symmetric::<f32>(device, n);
    x.stft(0, hamming(device, n), 1).abs();
    x.stft(1, hamming(device, 4), n).istft(1, hamming(device, 4), n);
    x.spectrogram(1, hamming(device, 2), n, 1.0);
    x.overlap_add(0, n);
    x.interp(Expr::arange(device, n), hamming(device, n));
    x.map_coordinates(Expr::ones(device, [2, n]), cubic());
    ConvLayer::new().stride([n]).forward(as_batch(x), as_batch(x));
    ConvLayer::new().padding([n]).forward(as_batch(x), as_batch(x));
    ConvLayer::new().dilation([n]).forward(as_batch(x), as_batch(x).slice(s![.., .., ..2]));
    ConvLayer::new()
        .input_gradient(as_batch(x).slice(s![.., .., ..1]), Expr::ones(device, [1, 1, n]), [n]);
    ConvLayer::new().weight_gradient(as_batch(x), as_batch(x), [1]);
};

stress_tests!(OPERATIONS);
