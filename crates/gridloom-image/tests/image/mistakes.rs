//! Each mistake is an error that names its cause and its line.

#[path = "../../../gridloom/tests/common/refusals.rs"]
mod refusals;

use gridloom::ErrorKind::{InvalidInput, Limit, Shape};
use gridloom::prelude::*;
use gridloom_image::nearest_neighbours;
use gridloom_image::prelude::*;

use self::refusals::refused;

const EDGE: Padding<f32> = Padding::Edge;
const HUGE: usize = usize::MAX;

fn ones(shape: &[usize]) -> Expr<f32> {
    Expr::ones(&Device::cpu(), shape)
}

#[test]
fn filters() {
    let a = ones(&[4, 6]);
    refused(a.gaussian_filter([1.0], EDGE), Shape, "a sigma for each");
    refused(a.gaussian_filter([1.0, -1.0], EDGE), InvalidInput, "-1");
    refused(a.gaussian_filter([1.0, f64::INFINITY], EDGE), Limit, "window");
    refused(a.uniform_filter([3, 0], EDGE), InvalidInput, "empty");
    refused(a.uniform_filter([HUGE, HUGE], EDGE), Limit, "");
    refused(a.correlate(ones(&[3]), EDGE), Shape, "a size for each");
    refused(a.sobel(1, [1], EDGE), Shape, "twice");
    refused(a.sobel(2, [0], EDGE), Shape, "axis 2");
    refused(ones(&[1, 5]).gradient(0), Shape, "too short");
    refused(a.median_filter([HUGE, 3], EDGE), Limit, "window");
    refused(a.rank_filter(9, [3, 3], EDGE), InvalidInput, "no rank 9");
    refused(a.erode(&Footprint::ball([1]).unwrap(), EDGE), Shape, "each");
    refused(a.bilateral_filter([0], 1.0, 1.0, EDGE), Shape, "4 channels");
    refused(a.bilateral_filter([0, 1], 1e30, 1.0, EDGE), Limit, "window");
    refused(a.mean_shift([1, 0], 1, 1.0, 1), Shape, "consecutive");
    refused(a.diffuse([0, 1], Conduction::Quadratic(1.0), 0.3, 1), InvalidInput, "0.25");
    refused(a.wiener(ones(&[5, 5]), 1.0), Shape, "does not fit");
    refused(a.richardson_lucy(ones(&[0, 1]), 1), Shape, "empty");
    assert_eq!(Footprint::new([2, 2], &[true]).unwrap_err().kind(), Shape);
    assert_eq!(Footprint::new([1], &[false]).unwrap_err().kind(), InvalidInput);
    assert_eq!(Footprint::ball([HUGE, 1]).unwrap_err().kind(), Limit);
}

#[test]
fn colours_and_geometry() {
    let (a, linear) = (ones(&[4, 6]), Interpolation::Linear);
    let sampler = Sampler::new(linear, EDGE);
    refused(a.rgb_to_grey(), Shape, "1 to 4 channels");
    refused(ones(&[3]).with_channels(5), Shape, "not 5");
    refused(a.equalise([]), Shape, "consecutive");
    refused(a.resize([3], linear), Shape, "new extent");
    refused(a.resize([HUGE, 1], linear), Limit, "too long");
    refused(ones(&[0, 2]).resize([1, 2], linear), Shape, "nothing to resize");
    refused(a.rotate([0, 2], 1.0, sampler), Shape, "consecutive");
    refused(a.rotate([0, 1], f64::NAN, sampler), InvalidInput, "NaN");
    refused(ones(&[1; 4]).shift([0, 1, 2, 3], [0.0; 4], sampler), Shape, "1 to 3 axes");
    assert_eq!(Homography::new([[1.0; 3]; 3]).unwrap_err().kind(), InvalidInput);
}

#[test]
fn regions_and_features() {
    let (a, faces) = (ones(&[4, 6]), Connectivity::Faces);
    refused(a.flood([4, 0], 0.0, faces), Shape, "no pixel");
    refused(a.flood([0, 0], -1.0, faces), InvalidInput, "tolerance");
    refused(a.gt(0.0).fill_holes([2]), Shape, "axis 2");
    refused(a.gt(0.0).distance_transform([1.0, -2.0]), InvalidInput, "-2");
    refused(a.moments([0, 1], HUGE), Limit, "");
    refused(ones(&[9]).canny(1.0, 1.0, 2.0), Shape, "2 axes");
    refused(a.canny(1.0, 2.0, 1.0), InvalidInput, "thresholds");
    refused(a.fast(8), InvalidInput, "9 to 16");
    refused(a.match_template(ones(&[5, 1]), Score::Correlation), Shape, "does not fit");
    refused(nearest_neighbours(&a, a.t(), 1).1, Shape, "one length");
    assert_eq!(ones(&[1 << 16; 2]).gt(0.0).label(faces).unwrap_err().kind(), Limit);
    assert_eq!(ones(&[2; 20]).gt(0.0).label(Connectivity::Corners).unwrap_err().kind(), Limit);
    assert_eq!(Orb::new().detect(ones(&[9, 9, 3])).unwrap_err().kind(), Shape);
    assert_eq!(Orb::new().scale(1.0).detect(&a).unwrap_err().kind(), InvalidInput);
    assert_eq!(Homography::ransac(ones(&[3, 2]), ones(&[3, 2]), 1.0).unwrap_err().kind(), Shape);
}
