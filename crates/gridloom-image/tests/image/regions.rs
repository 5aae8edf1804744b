//! Labels, floods, moments and distances.

use gridloom::prelude::*;
use gridloom_image::prelude::*;

use crate::common::each_device;
use crate::harness::{for_types, numpy};
use crate::subjects::Subject::{Noise, Real, Spoilt};
use crate::subjects::{ANY, GREY, for_each_axis, pairs};

const CONNECTIVITIES: [(Connectivity, usize); 3] =
    [(Connectivity::Faces, 1), (Connectivity::Edges, 2), (Connectivity::Corners, 9)];

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn labels() {
    let subjects = [ANY, &[Noise(&[300, 400]), Noise(&[70, 1]), Noise(&[3, 4, 1, 5, 4])]].concat();
    for threshold in [0, 104, 200] {
        numpy("ndimage.label(a > t, structure(a.ndim, range(a.ndim), most))[0]").cases(
            &pairs(&subjects, &CONNECTIVITIES),
            |case, &(subject, (connectivity, most))| {
                case.set("most", most);
                let (labels, count) = subject
                    .given::<u8>(case)
                    .gt(case.set("t", threshold))
                    .label(connectivity)
                    .unwrap();
                assert_eq!(count, labels.to_vec().unwrap().into_iter().max().unwrap_or(0) as usize);
                labels.into()
            },
        );
    }
    let axes: [&[usize]; 4] = [&[], &[1, 2], &[0, 1], &[2, 0]];
    numpy("ndimage.label(a > 150, structure(3, axes, 9))[0]").cases(&axes, |case, axes| {
        Noise(&[6, 9, 7])
            .given::<u8>(case)
            .gt(150)
            .label_axes(case.set("axes", axes), Connectivity::Corners)
            .unwrap()
            .0
            .into()
    });
}

/// Long paths and many items on one root are where a parallel union-find goes wrong.
#[test]
fn a_winding_path_is_one_region_and_a_chessboard_many() {
    each_device(|device| {
        let [y, x] = [0, 1].map(|axis| Expr::<u32>::indices(device, [400, 401], axis));
        let path = (&x % 2).eq(0) | (&x % 4).eq(1).select(399, 0).eq(&y);
        assert_eq!(path.label(Connectivity::Faces)?.1, 1);
        let board = ((x + y) % 2).eq(0);
        assert_eq!(board.label(Connectivity::Faces)?.1, 200 * 401);
        assert_eq!(board.label(Connectivity::Corners)?.1, 1);
        Ok(())
    });
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn floods_and_holes() {
    let subjects =
        [Real("camera"), Real("astronaut"), Noise(&[1, 1]), Noise(&[41]), Spoilt(&[23, 67])];
    let reference =
        "skimage.segmentation.flood_fill(a, tuple(seed), 7, connectivity=most, tolerance=70)";
    numpy(reference).cases(
        &pairs(&subjects, &CONNECTIVITIES),
        |case, &(subject, (connectivity, most))| {
            let picture = subject.given::<u8>(case);
            let shape = picture.shape().unwrap();
            case.set("most", most.min(shape.len()));
            picture.flood_fill(
                case.set("seed", Vec::from_iter(shape.iter().map(|len| len / 2))),
                7,
                70.0,
                connectivity,
            )
        },
    );
    numpy("np.isnan(a) & (np.arange(67) == 0)").cases(&subjects[4..], |case, subject| {
        subject.given::<f32>(case).flood([0, 0], 0.0, Connectivity::Faces)
    });
    numpy("ndimage.binary_fill_holes(a > 100)")
        .cases(GREY, |case, subject| subject.given::<u8>(case).gt(100).fill_holes([0, 1]));
    numpy("[ndimage.binary_propagation(x > 250, mask=x > 90) for x in a]").cases(
        &[Noise(&[3, 19, 22])],
        |case, subject| {
            let batch = subject.given::<u8>(case);
            batch.gt(90).connected_to([1, 2], batch.gt(250), Connectivity::Faces)
        },
    );
    numpy("confidence_connected(a, seed, 2, 2.5, 3)").cases(
        &[[22, 77], [0, 0], [100, 100]],
        |case, &seed| {
            let picture = Real("coins").given::<u8>(case);
            let [y, x] = [0, 1].map(|axis| {
                Expr::<u32>::indices(case.device, picture.shape().unwrap(), axis).eq(seed[axis])
            });
            case.set("seed", seed);
            picture.confidence_connected(y & x, 2, 2.5, 3)
        },
    );
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn moments() {
    for_types!(T: u8, f64 => numpy("skimage.measure.moments(floats(a), 3)").within(64.0).cases(ANY, |case, subject| {
        let picture = subject.given::<T>(case);
        picture.moments(Vec::from_iter(0..picture.shape().unwrap().len()), 3)
    }));
    numpy("skimage.measure.moments_central(wide(a), order=2)[[0, 2], [2, 0]]")
        .within(64.0)
        .cases(&[Real("coins"), Noise(&[9, 4])], |case, it| {
            it.given::<f32>(case).central_moments([0, 1], 2).flatten().slice(s![2..7;4])
        });
    numpy("[skimage.measure.moments(x, 1) for x in floats(a)]")
        .within(8.0)
        .cases(&[Noise(&[3, 5, 9])], |case, it| it.given::<f32>(case).moments([1, 2], 1));
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn distances() {
    let subjects = [
        Real("coins"),
        Noise(&[1, 1]),
        Noise(&[2, 7]),
        Noise(&[0, 5]),
        Noise(&[900, 300]),
        Noise(&[130, 9, 70]),
    ];
    // From dense false pixels, which are found nearby, to a few or none.
    for threshold in [30_000, 300, 3] {
        for (spacings, epsilons) in
            [([1.0; 3], 0.0), ([0.3, 2.0, 1.1], 4.0), ([0.0, 1.0, 1.0], 0.0)]
        {
            numpy("distances(a > t, spacings)").within(epsilons).cases(
                &subjects,
                |case, subject| {
                    let mask = subject.given::<u16>(case).gt(case.set("t", threshold));
                    mask.distance_transform(for_each_axis(case, "spacings", &mask, spacings))
                },
            );
        }
    }
}
