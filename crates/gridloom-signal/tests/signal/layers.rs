//! Convolution layers and their gradients.

use gridloom_signal::prelude::*;

use crate::harness::{Case, Values, numpy};

/// For each axis: the input's extent, the taps, the stride, the padding and the dilation.
type Axes<const N: usize> = [[usize; 5]; N];

fn compare<const N: usize>(layers: &[Axes<N>]) {
    let operands = |case: &mut Case, axes: &Axes<N>| {
        let [extents, taps, stride, padding, dilation] =
            [0, 1, 2, 3, 4].map(|i| axes.map(|axis| axis[i]));
        case.set("settings", (stride, padding, dilation));
        let layer = ConvLayer::new().stride(stride).padding(padding).dilation(dilation);
        let x = case.input::<f32>("x", &[&[2, 2], &extents[..]].concat());
        let w = case.input::<f32>("w", &[&[3, 2], &taps[..]].concat());
        let dy = case.input::<f32>("dy", layer.forward(&x, &w).shape().unwrap());
        (layer, [x, w, dy], extents, taps)
    };
    let near = |expression| numpy(expression).values(Values::Moderate).within_largest(8.0);
    near("layer(wide(x), w, *settings)").cases(layers, |case, axes| {
        let (layer, [x, w, _], ..) = operands(case, axes);
        layer.forward(x, w)
    });
    near("gradient(lambda w: (layer(x, w, *settings) * dy).sum(), w.shape)").cases(
        layers,
        |case, axes| {
            let (layer, [x, _, dy], _, taps) = operands(case, axes);
            layer.weight_gradient(x, dy, taps)
        },
    );
    near("gradient(lambda x: (layer(x, w, *settings) * dy).sum(), x.shape)").cases(
        layers,
        |case, axes| {
            let (layer, [_, w, dy], extents, _) = operands(case, axes);
            layer.input_gradient(w, dy, extents)
        },
    );
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn layers_of_one_to_three_axes() {
    compare(&[[[1, 1, 1, 0, 1]], [[11, 4, 3, 0, 2]], [[2, 5, 1, 6, 1]], [[9, 2, 5, 1, 1]]]);
    compare(&[[[6, 3, 1, 1, 1]; 2], [[7, 2, 2, 0, 3], [5, 3, 3, 2, 1]]]);
    compare(&[[[4, 2, 1, 0, 2], [3, 3, 2, 1, 1], [4, 1, 3, 0, 1]]]);
}
