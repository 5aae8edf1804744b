//! Smoothing that keeps edges, and deconvolution.

use gridloom::prelude::*;
use gridloom_image::prelude::*;

use crate::harness::{Case, Values, for_types, numpy};
use crate::subjects::Subject::{Noise, Real, Spoilt};
use crate::subjects::{ANY, cases, padding, pairs};

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn bilateral_filters() {
    let coloured = [
        Real("astronaut"),
        Noise(&[1, 1, 4]),
        Noise(&[9, 2]),
        Noise(&[4, 5, 6, 1]),
        Spoilt(&[23, 31, 1]),
    ];
    for_types!(T: u8, f32 => {
        let reference = "rounded(bilateral(a, 0.9, 0.2 * white(a), border), ours)";
        numpy(reference).within_largest(8.0).cases(&cases(&coloured, &[()]), |case, &(subject, (), border)| {
            let picture = subject.given::<T>(case);
            let axes = Vec::from_iter(0..picture.shape().unwrap().len() - 1);
            picture.bilateral_filter(axes, 0.9, 0.2 * T::WHITE, padding(case, border))
        });
    });
    numpy("but_for_a_few(cv2.bilateralFilter(a, 13, 30, 2), ours, 0, 1)").cases(
        &[Real("camera")],
        |case, subject| {
            subject.given::<u8>(case).bilateral_filter([0, 1], 2.0, 30.0, Padding::Reflect)
        },
    );
    numpy("[bilateral(x[..., None], 1, 0.3, ('wrap', 0))[..., 0] for x in a] if a.size else a")
        .within_largest(8.0)
        .cases(&[Noise(&[3, 7, 9]), Noise(&[2, 0, 9])], |case, subject| {
            subject.given::<f32>(case).bilateral_filter([1, 2], 1.0, 0.3, Padding::Wrap)
        });
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn mean_shifts() {
    let subjects = [Noise(&[1, 1, 3]), Noise(&[0, 4, 3]), Noise(&[9, 14, 3]), Spoilt(&[12, 7, 1])];
    numpy("mean_shift(a, radius, 0.4, 4)").within_largest(8.0).cases(
        &pairs(&subjects, &[0, 2, 40]),
        |case, &(subject, radius)| {
            subject.given::<f32>(case).mean_shift([0, 1], case.set("radius", radius), 0.4, 4)
        },
    );
    // OpenCV stops as soon as the place stays, so only the first step is the same.
    numpy("but_for_a_few(cv2.pyrMeanShiftFiltering(a, 4, 25, maxLevel=0, termcrit=(1, 1, 0)), ours, 0, 1)")
        .cases(&[Real("astronaut")], |case, subject| subject.given::<u8>(case).mean_shift([0, 1], 4, 25.0, 1));
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn diffusion() {
    let axes = |case: &mut Case, rank: usize| case.set("axes", Vec::from_iter(0..rank.min(2)));
    let filled: Vec<_> = ANY.iter().filter(|it| !matches!(it, Noise([0, _]))).collect();
    numpy("diffuse(a, axes, lambda d: np.exp(-(d / 0.2) ** 2), 0.2, 5)")
        .within_largest(16.0)
        .cases(&filled, |case, subject| {
            let picture = subject.given::<f32>(case);
            picture.diffuse(
                axes(case, picture.shape().unwrap().len()),
                Conduction::Exponential(0.2),
                0.2,
                5,
            )
        });
    numpy("rounded(diffuse(a, axes, lambda d: 1 / (1 + (d / 30) ** 2), 0.25, 3), ours)").cases(
        &filled,
        |case, subject| {
            let picture = subject.given::<u8>(case);
            picture.diffuse(
                axes(case, picture.shape().unwrap().len()),
                Conduction::Quadratic(30.0),
                0.25,
                3,
            )
        },
    );
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn deconvolution() {
    let psf = |case: &mut Case, shape: [usize; 2]| {
        let greatest = 2.0 / (shape[0] * shape[1]) as f64;
        case.input_of::<f32>("psf", &shape, Values::Between(greatest / 4.0, greatest))
    };
    let near = |expression| numpy(expression).within_largest(64.0);
    let odd = pairs(&[Real("camera"), Noise(&[1, 1]), Noise(&[2, 9, 7])], &[[5, 3], [21, 21]]);
    near("batched(lambda x: skimage.restoration.richardson_lucy(x, wide(psf), 6, False), wide(a))")
        .cases(&odd, |case, &(subject, shape)| {
            subject.given::<f32>(case).richardson_lucy(psf(case, shape), 6)
        });
    near("landweber(a, wide(psf), 0.8, 5)")
        .cases(&pairs(&[Noise(&[7, 9])], &[[3, 3], [2, 4], [8, 5]]), |case, &(subject, shape)| {
            subject.given::<u8>(case).landweber(psf(case, shape), 0.8, 5)
        });

    let fitting = pairs(&[Real("camera"), Noise(&[2, 9, 6])], &[[5, 5], [2, 4]]);
    near("batched(lambda x: skimage.restoration.wiener(x, wide(psf), 0.1, clip=False), wide(a))")
        .cases(&fitting, |case, &(subject, shape)| {
            subject.given::<f32>(case).wiener(psf(case, shape), 0.1)
        });
    near("batched(lambda x: skimage.restoration.wiener(x, wide(psf), 0.1, np.ones((1, 1)), clip=False), wide(a))")
        .cases(&fitting, |case, &(subject, shape)| subject.given::<f32>(case).tikhonov(psf(case, shape), 0.1));
}

#[test]
fn richardson_lucy_keeps_a_dark_sky_dark_and_the_light_whole() -> gridloom::Result<()> {
    let device = Device::cpu();
    let mut stars = Array::<f32>::zeros(&device, [96, 96])?;
    stars.assign_slice(s![40, 50], 1000.0)?;
    // The smaller blur is done by direct sums, and the larger by transforms.
    for side in [4, 25] {
        let psf = Expr::full(&device, [side, side], 1.0 / (side * side) as f32);
        let sharp =
            stars.convolve(&psf, gridloom::ConvolveMode::Same).richardson_lucy(&psf, 30).eval()?;
        assert_eq!(sharp.argmax().item()?, 40 * 96 + 50);
        assert!(sharp.min().item()? >= 0.0 && (sharp.sum().item()? - 1000.0).abs() < 1.0);
    }
    Ok(())
}

#[test]
fn a_flat_picture_stays_flat_at_any_contrast() -> gridloom::Result<()> {
    let flat = Expr::<f32>::ones(&Device::cpu(), [2, 2]);
    assert_eq!(flat.diffuse([0, 1], Conduction::Quadratic(1e-40), 0.2, 1).to_vec()?, [1.0; 4]);
    Ok(())
}
