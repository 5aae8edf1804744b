//! The operations on pictures, under absurd input, a lack of memory and a soak.

use gridloom::prelude::*;
use gridloom_image::nearest_neighbours;
use gridloom_image::prelude::*;

use crate::stress::{Operation, operations, stress_tests};

const EDGE: Padding<f32> = Padding::Edge;
const FACES: Connectivity = Connectivity::Faces;

fn linear() -> Sampler<f32> {
    Sampler::new(Interpolation::Linear, EDGE)
}

fn corner(x: &Expr<f32>) -> Expr<f32> {
    x.slice(s![..2, ..2])
}

const OPERATIONS: &[Operation] = operations! { |device, x, n|
    x.gaussian_filter([n as f64, 0.5], EDGE);
    x.uniform_filter([n, 1], Padding::Wrap);
    x.correlate(corner(x), EDGE);
    x.sobel(0, [1], EDGE);
    x.median_filter([3, n], EDGE);
    x.median_filter([9, 9], Padding::Reflect);
    x.maximum_filter([n, n], EDGE);
    x.opening(&Footprint::ball([n, 1])?, EDGE);
    x.bilateral_filter([0, 1], n as f64 / 4.0, 1.0, EDGE);
    x.mean_shift([0, 1], n, 1.0, 2);
    x.diffuse([0, 1], Conduction::Quadratic(1.0), 0.2, 2);
    x.richardson_lucy(corner(x), 2);
    x.wiener(corner(x), 1.0);
    x.resize([n, 2], Interpolation::Linear);
    x.resize([2, 2], Interpolation::Cubic);
    x.rotate([0, 1], n as f64, linear());
    x.shift([0], [n as f64], linear());
    x.warp_perspective([0, 1], &Homography::translation([0.5, 1.0])?, [n, 2], linear());
    x.insert_axis(2).with_channels(n).rgb_to_hsv();
    x.equalise([0, 1]);
    x.gt(0.05).label(Connectivity::Corners)?.0.cast::<f32>();
    x.gt(0.05).fill_holes([0, 1]).cast::<f32>();
    x.gt(0.05).distance_transform([1.0, n as f64]);
    x.flood_fill([n, 0], 9.0, 0.05, FACES);
    x.confidence_connected(x.gt(9.0), n, 1.0, 1).cast::<f32>();
    x.central_moments([0, 1], n);
    x.canny(1.0, 0.1, 0.2).cast::<f32>();
    x.harris(1.0, 0.04, EDGE).peaks(n, 0.0)?.cast::<f32>();
    x.fast(9);
    x.match_template(corner(x), Score::Correlation);
    nearest_neighbours(x, x, n).0;
    Orb::new().features(n).levels(n).detect(x)?.points();
};

stress_tests!(OPERATIONS);
