//! Linear filters, rank filters and morphology.

use gridloom::prelude::*;
use gridloom_image::prelude::*;

use crate::harness::{Case, Value, Values, for_types, numpy};
use crate::subjects::Subject::{Noise, Real};
use crate::subjects::{ANY, GREY, Subject, cases, for_each_axis, padding};

/// Odd and even windows, one that leaves axes alone, and one that is wider than most pictures.
const SIZES: &[[usize; 3]] = &[[3, 3, 3], [5, 5, 1], [2, 4, 1], [1, 7, 2], [8, 37, 1]];

/// Compares a filter that takes a size for each axis.
#[track_caller]
fn with_sizes<T: Pixel + Value>(
    reference: &str,
    epsilons: f64,
    filter: impl Fn(&Expr<T>, Vec<usize>, Padding<T>) -> Expr<T>,
) {
    numpy(reference).within(epsilons).cases(
        &cases(ANY, SIZES),
        |case, &(subject, sizes, border)| {
            let picture = subject.given::<T>(case);
            filter(&picture, for_each_axis(case, "sizes", &picture, sizes), padding(case, border))
        },
    );
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn blurs() {
    let sigmas = [[1.0, 1.0, 0.0], [0.0, 2.3, 0.6], [9.0, 0.1, 0.0]];
    for_types!(T: u8, u16, f16, f32, f64 => {
        let reference = "rounded(ndimage.gaussian_filter(floats(a), sigmas, **options(border)), ours)";
        numpy(reference).within(16.0).cases(&cases(ANY, &sigmas), |case, &(subject, sigmas, border)| {
            let picture = subject.given::<T>(case);
            picture.gaussian_filter(for_each_axis(case, "sigmas", &picture, sigmas), padding(case, border))
        });
    });
    let mean = "rounded(over_windows(lambda w: floats(w).mean(-1), a, sizes, border), ours)";
    for_types!(T: u8, f32 => with_sizes::<T>(mean, 8.0, Expr::uniform_filter));
    numpy("ndimage.uniform_filter(floats(a), (300, 16), mode='reflect')")
        .within(8.0)
        .cases(&[Real("camera")], |case, subject| {
            subject.given::<f32>(case).uniform_filter([300, 16], Padding::Symmetric)
        });
    numpy("skimage.filters.difference_of_gaussians(floats(a), 1, 2.5, **options(border))")
        .within_largest(4.0)
        .cases(&cases(GREY, &[()]), |case, &(subject, (), border)| {
            subject.given::<f32>(case).difference_of_gaussians(
                [1.0; 2],
                [2.5; 2],
                padding(case, border),
            )
        });
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn correlations_and_derivatives() {
    let near =
        |expression| numpy(expression).values(Values::Between(-1.0, 2.0)).within_largest(8.0);
    near("over_windows(lambda x: x @ wide(w).ravel(), a, sizes, border)").cases(
        &cases(ANY, SIZES),
        |case, &(subject, sizes, border)| {
            let picture = subject.given::<u8>(case);
            let sizes = for_each_axis(case, "sizes", &picture, sizes);
            picture.correlate(case.input::<f32>("w", &sizes), padding(case, border))
        },
    );
    near("ndimage.correlate(floats(a), np.outer([1, -2], [3, 1, 5]), mode='wrap')").cases(
        GREY,
        |case, subject| {
            subject
                .given::<f32>(case)
                .correlate_separable(&[&[1.0, -2.0], &[3.0, 1.0, 5.0]], Padding::Wrap)
        },
    );
    for_types!(T: u8, u16 => numpy("sobel(a, axis, border)").cases(&cases(ANY, &[0, 1]), |case, &(subject, axis, border)| {
        let picture = subject.given::<T>(case);
        let rank = picture.shape().unwrap().len();
        let axis = case.set("axis", axis % rank);
        picture.sobel(axis, Vec::from_iter((0..rank).filter(|&other| other != axis)), padding(case, border))
    }));
    numpy("np.gradient(floats(a), axis=axis)")
        .values(Values::Moderate)
        .within_largest(1.0)
        .each_axis(Expr::<f32>::gradient);
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn medians() {
    let median = "ranked(ndimage.median_filter, lambda w: np.sort(w)[..., w.shape[-1] // 2], a, sizes, border)";
    for_types!(T: u8, f32 => with_sizes::<T>(median, 0.0, Expr::median_filter));
    // Every rank, of values with both signs, infinities and NaNs, by sorting and by counting.
    let ranks: Vec<_> =
        (0..12).map(|rank| (rank, [3, 4])).chain([0, 30, 63].map(|rank| (rank, [8, 8]))).collect();
    for_types!(T: i16, u32, f16, f64 => {
        numpy("over_windows(lambda w: np.sort(w)[..., rank], a, sizes, ('wrap', 0))").cases(&ranks, |case, &(rank, sizes)| {
            case.input::<T>("a", &[9, 10]).rank_filter(case.set("rank", rank), case.set("sizes", sizes), Padding::Wrap)
        });
    });
    numpy("ndimage.median_filter(a, 3, mode='nearest')")
        .shapes(&[&[13, 67]])
        .unary(|a: &Expr<bool>| a.median_filter([3, 3], Padding::Edge));
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn extremes() {
    let least = "ranked(ndimage.minimum_filter, lambda w: w.min(-1), a, sizes, border)";
    let greatest = "ranked(ndimage.maximum_filter, lambda w: w.max(-1), a, sizes, border)";
    with_sizes::<u16>(least, 0.0, Expr::minimum_filter);
    with_sizes::<f32>(greatest, 0.0, Expr::maximum_filter);
    numpy("ndimage.maximum_filter1d(a, size, mode='nearest')")
        .values(Values::Between(0.0, 1.0))
        .cases(&[31, 32, 47, 511, 512, 9000], |case, &size| {
            case.input::<f32>("a", &[20_000])
                .maximum_filter([case.set("size", size)], Padding::Edge)
        });
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn morphology() {
    fn apply<T: Pixel + Value>(
        case: &mut Case,
        (subject, (name, shape), border): (Subject, (&str, [usize; 2]), usize),
    ) -> Expr<T> {
        let members =
            Vec::from_iter((0..shape[0] * shape[1]).map(|i| i == 1 || case.rng.u8(..4) > 0));
        let _ = case.given("footprint", &shape, &members);
        let (picture, footprint) =
            (subject.given::<T>(case), Footprint::new(shape, &members).unwrap());
        let filter = match case.set("name", name) {
            "erosion" => Expr::erode,
            "dilation" => Expr::dilate,
            "opening" => Expr::opening,
            _ => Expr::closing,
        };
        filter(&picture, &footprint, padding(case, border))
    }
    let settings = [
        ("erosion", [4, 5]),
        ("dilation", [4, 5]),
        ("dilation", [1, 2]),
        ("opening", [3, 2]),
        ("closing", [9, 3]),
    ];
    let all = cases(&[Real("coins"), Noise(&[1, 1]), Noise(&[0, 2]), Noise(&[5, 13])], &settings);
    for_types!(T: u8, f32 => numpy("morphology(name, a, footprint, border)").cases(&all, |case, &it| apply::<T>(case, it)));

    numpy("ndimage.binary_opening(a > 110, skimage.morphology.disk(r))").cases(
        &[0, 1, 5, 13],
        |case, &r| {
            let disc = Footprint::ball([case.set("r", r); 2]).unwrap();
            Real("coins").given::<u8>(case).gt(110).opening(&disc, Padding::Constant(false))
        },
    );
    numpy("ndimage.grey_dilation(a, (6, 40), mode='wrap')").cases(
        &[Real("coins")],
        |case, subject| {
            subject.given::<u8>(case).dilate(&Footprint::rectangle([6, 40]).unwrap(), Padding::Wrap)
        },
    );
    numpy("ndimage.binary_dilation(a > 250, skimage.morphology.ball(2))").cases(
        &[Noise(&[9, 8, 11])],
        |case, subject| {
            subject
                .given::<u8>(case)
                .gt(250)
                .dilate(&Footprint::ball([2; 3]).unwrap(), Padding::Constant(false))
        },
    );
}
