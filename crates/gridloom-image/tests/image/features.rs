//! Edges, corners, templates and matching.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};
use gridloom_image::prelude::*;
use gridloom_image::{match_descriptors, nearest_neighbours};

use crate::common::each_device;
use crate::harness::{Case, Values, numpy};
use crate::subjects::Subject::{Noise, Real, Spoilt};
use crate::subjects::{GREY, pairs, real};

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn edges() {
    let subjects =
        [Real("camera"), Real("coins"), Noise(&[1, 1]), Noise(&[0, 4]), Noise(&[2, 19, 23])];
    let reference = "np.array(batched(lambda x: skimage.feature.canny(x, sigma, 25, 60) if x.size else x > 0, floats(a)))";
    numpy(reference).cases(&pairs(&subjects, &[1.0, 2.5]), |case, &(subject, sigma)| {
        subject.given::<u8>(case).cast::<f64>().canny(case.set("sigma", sigma), 25.0, 60.0)
    });
    // In `f32`, a ridge that is level with its neighbour may fall the other way.
    numpy(&format!("but_for_a_few({reference}, ours, 2e-4)")).cases(
        &pairs(&subjects, &[1.0]),
        |case, &(subject, sigma)| {
            subject.given::<u8>(case).canny(case.set("sigma", sigma), 25.0, 60.0)
        },
    );
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn corners() {
    numpy("batched(lambda x: skimage.feature.corner_harris(x, k=0.05, sigma=1.5), wide(a))")
        .within_largest(32.0)
        .cases(
            &[Real("camera"), Noise(&[2, 7]), Noise(&[2, 9, 8]), Spoilt(&[23, 67])],
            |case, subject| subject.given::<f32>(case).harris(1.5, 0.05, Padding::Constant(0.0)),
        );
    // Unlike scikit-image's zeros, an edge that repeats makes no corners of its own.
    numpy("np.zeros(a.shape)").cases(&[Noise(&[6, 7])], |case, subject| {
        (subject.given::<u8>(case) | 255).harris(1.0, 0.05, Padding::Edge)
    });
    numpy("fast_corners(a, t) if a.size else a > 0").cases(
        &pairs(GREY, &[5, 40]),
        |case, &(subject, threshold)| {
            subject.given::<u8>(case).fast(9).gt(case.set("t", threshold) as f32)
        },
    );
    numpy("skimage.feature.corner_fast(floats(a), arc, 20.5) > 0")
        .cases(&[9, 12, 16], |case, &arc| {
            Real("coins").given::<u8>(case).fast(case.set("arc", arc)).gt(20.5)
        });
    numpy("skimage.feature.peak_local_max(a, d, 0.5, exclude_border=False)").cases(
        &pairs(&[Noise(&[40, 50]), Noise(&[90]), Noise(&[6, 7, 8])], &[1, 3]),
        |case, &(subject, distance)| {
            subject.given::<f32>(case).peaks(case.set("d", distance), 0.5).unwrap().into()
        },
    );
}

#[test]
fn a_plateau_has_one_peak() -> Result<()> {
    let heights = Array::from_shape(
        &Device::cpu(),
        [2, 6],
        &[0.0, 3.0, 3.0, 0.0, f32::NAN, 5.0, 3.0, 3.0, 0.0, 0.0, 0.0, 0.0],
    )?;
    assert_eq!(heights.peaks(1, 0.0)?.to_vec()?, [0, 5, 0, 1]);
    assert_eq!(heights.peaks(1, 5.0)?.shape(), [0, 2]);
    Ok(())
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn templates() {
    let all = pairs(
        &[Real("coins"), Noise(&[24, 30]), Noise(&[2, 25, 31]), Spoilt(&[30, 41])],
        &[[1, 2], [4, 5], [24, 30]],
    );
    let template = |case: &mut Case, shape: [usize; 2]| {
        case.input_of::<u8>("t", &shape, Values::Between(0.0, 255.0))
    };
    for (score, term) in [
        (Score::SquaredDifference, "np.square"),
        (Score::AbsoluteDifference, "abs"),
        (Score::Mismatches, "lambda d: d != 0"),
    ] {
        numpy(&format!("template_sums({term}, a, t)")).cases(&all, |case, &(subject, shape)| {
            subject.given::<u8>(case).match_template(template(case, shape), score)
        });
    }
    numpy("batched(lambda x: skimage.feature.match_template(x, floats(t)), floats(a))")
        .within_largest(256.0)
        .cases(&all, |case, &(subject, shape)| {
            subject.given::<u8>(case).match_template(template(case, shape), Score::Correlation)
        });
}

#[test]
fn flat_and_spoilt_parts_give_no_false_match() -> Result<()> {
    let device = Device::cpu();
    let mut picture = Expr::full(&device, [90, 120], 1000.3f32).eval()?;
    let template = Generator::seeded(3).uniform::<f32>(&device, [25, 25]).eval()?;
    picture.assign_slice(s![50..75, 80..105], &template * 3.0 + 999.0)?;
    picture.assign_slice(s![0, 0], f32::NAN)?;

    let scores = picture.match_template(&template, Score::Correlation).eval()?;
    assert_eq!(scores.is_nan().nonzero()?.to_vec()?, [0]);
    assert_eq!(scores.peaks(3, 0.5)?.to_vec()?, [50, 80]);
    assert_eq!(scores.slice(s![1..25]).count().item()?, 0);
    for missing in [-9999e3, f32::MIN] {
        picture.assign_slice(s![0, 0], missing)?;
        let beside_it = picture.match_template(&template, Score::Correlation);
        assert!((beside_it - &scores).slice(s![1..]).abs().max().item()? < 1e-4);
    }
    assert_eq!(
        picture
            .slice(s![1..])
            .match_template(Expr::full(&device, [3, 3], 0.1), Score::Correlation)
            .count()
            .item()?,
        0
    );
    Ok(())
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn descriptors() {
    let bytes = |case: &mut Case, name, rows| {
        case.input_of::<u8>(name, &[rows, 4], Values::Between(0.0, 256.0))
    };
    let floats = |case: &mut Case, name, rows| {
        case.input_of::<f32>(name, &[rows, 5], Values::Between(0.0, 1.0))
    };
    numpy("matches(a, b, 0.875)").cases(&[()], |case, ()| {
        match_descriptors(bytes(case, "a", 70), bytes(case, "b", 50), 0.875).unwrap().into()
    });
    numpy("matches(a, b, 0.875)").cases(&[()], |case, ()| {
        match_descriptors(floats(case, "a", 70), floats(case, "b", 50), 0.875).unwrap().into()
    });
    numpy("np.argsort(scipy.spatial.distance.cdist(a, b))[:, :3]")
        .cases(&[3, 900], |case, &rows| {
            nearest_neighbours(floats(case, "a", 20), floats(case, "b", rows), 3).1
        });
    numpy("np.sort(np.bitwise_count(a[:, None] ^ b).sum(2))[:, :2]").cases(&[()], |case, ()| {
        nearest_neighbours(bytes(case, "a", 20), bytes(case, "b", 300), 2).0
    });
}

/// Turns by about 25 degrees, shrinks by a fifth, and tilts.
fn known_warp() -> Result<Homography> {
    Homography::new([[1.13, -0.53, 60.0], [0.53, 1.13, -150.0], [2e-4, 1e-4, 1.0]])
}

/// How far apart two transforms put the corners of the middle of a square picture.
fn largest_gap(a: &Homography, b: &Homography, side: f64) -> f64 {
    let corners = [[0.25, 0.25], [0.25, 0.75], [0.75, 0.25], [0.75, 0.75]]
        .map(|it| it.map(|part| part * side));
    let gap = |point| {
        (a.apply(point)[0] - b.apply(point)[0]).hypot(a.apply(point)[1] - b.apply(point)[1])
    };
    corners.map(gap).into_iter().fold(0.0, f64::max)
}

fn recovers_the_warp(picture: &Expr<u8>, orb: Orb) -> Result<()> {
    let (warp, side) = (known_warp()?, picture.len_of(0)?);
    let sampler = Sampler::new(Interpolation::Linear, Padding::Constant(0));
    let dimmer = picture.warp_perspective([0, 1], &warp, [side; 2], sampler) / 2 + 30;
    let (from, to) = orb.contrast(0.04).detect(dimmer)?.matches(&orb.detect(picture)?, 0.8)?;
    let (found, inliers) = Homography::ransac(&from, &to, 3.0)?;
    let (gap, agreeing) = (largest_gap(&found, &warp, side as f64), inliers.count().item()?);
    assert!(
        gap < 2.0 && agreeing * 3 > inliers.len() as u64 * 2,
        "{gap} apart, with {agreeing} of {}",
        inliers.len()
    );
    Ok(())
}

#[test]
fn thorough_features_recover_a_known_warp() {
    each_device(|device| {
        let blocks = Generator::seeded(5).bits::<u8>(device, [45, 45]);
        let scene = blocks
            .resize([450, 450], Interpolation::Nearest)
            .gaussian_filter([1.0; 2], Padding::Edge);
        recovers_the_warp(&scene.eval()?.into(), Orb::new().levels(3))
    });
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn features_of_photographs_recover_a_known_warp() {
    each_device(|device| {
        let [camera, astronaut] =
            ["whole_camera", "whole_astronaut"].map(|name| real(name).rgb_to_grey().to_vec());
        let [camera, astronaut] =
            [camera?, astronaut?].map(|pixels| Array::from_shape(device, [512, 512], &pixels));
        let (camera, astronaut, orb) = (camera?, astronaut?, Orb::new());
        recovers_the_warp(&camera, orb)?;
        recovers_the_warp(&astronaut, orb)?;

        let (from, to) = orb.detect(camera)?.matches(&orb.detect(astronaut)?, 0.9)?;
        assert_eq!(Homography::ransac(from, to, 3.0).unwrap_err().kind(), ErrorKind::Convergence);
        Ok(())
    });
}

#[test]
fn ransac_finds_the_true_third_of_the_pairs() -> Result<()> {
    let (device, warp, mut generator) = (Device::cpu(), known_warp()?, Generator::seeded(2));
    let mut anywhere = || (generator.uniform::<f32>(&device, [300, 2]) * 500.0).eval();
    let (from, is_true) = (anywhere()?, (Expr::<u32>::arange(&device, 300) % 3).eq(0));
    let to = is_true
        .insert_axis(1)
        .select(warp.apply_to(&from) + anywhere()? / 500.0 - 0.5, anywhere()?);
    let (found, inliers) = Homography::ransac(&from, &to, 2.0)?;
    assert!(largest_gap(&found, &warp, 500.0) < 0.2);
    assert_eq!(inliers.to_vec()?, is_true.to_vec()?);

    let four = from.slice(s![..4]);
    assert!(
        largest_gap(&Homography::ransac(&four, warp.apply_to(&four), 1.0)?.0, &warp, 500.0) < 0.01
    );
    let mut crowd = || generator.uniform::<f32>(&device, [2000, 2]) * 300.0;
    assert_eq!(
        Homography::ransac(crowd(), crowd(), 3.0).unwrap_err().kind(),
        ErrorKind::Convergence
    );
    let on_a_line = Expr::<f32>::indices(&device, [20, 2], 0);
    assert_eq!(
        Homography::ransac(&on_a_line, &on_a_line, 1.0).unwrap_err().kind(),
        ErrorKind::Convergence
    );
    Ok(())
}

#[test]
fn a_picture_without_corners_has_no_features() -> Result<()> {
    for shape in [[0, 9], [1, 1], [50, 60]] {
        let features = Orb::new().levels(3).detect(Expr::<u8>::ones(&Device::cpu(), shape))?;
        assert_eq!(features.descriptors().shape(), [0, 8]);
        assert_eq!(features.matches(&features, 0.8)?.0.shape(), [0, 2]);
    }
    Ok(())
}
