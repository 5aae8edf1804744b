//! Resizing and warps.

use gridloom::prelude::*;
use gridloom_image::prelude::*;

use crate::harness::{Case, Values, for_types, numpy};
use crate::subjects::Subject::{Noise, Real, Spoilt};
use crate::subjects::{Subject, cases, for_each_axis, padding, pairs};

const ORDERS: [(Interpolation, usize); 2] =
    [(Interpolation::Nearest, 0), (Interpolation::Linear, 1)];
const PLANES: &[Subject] =
    &[Real("coins"), Real("astronaut"), Noise(&[1, 1]), Noise(&[6, 9]), Spoilt(&[23, 31])];

/// A coordinate of a few hundred has that many epsilons of error in an `f32`.
const EPSILONS: f64 = 512.0;

fn sampler<T: Pixel>(
    case: &mut Case,
    (interpolation, order): (Interpolation, usize),
    border: usize,
) -> Sampler<T> {
    case.set("order", order);
    Sampler::new(interpolation, padding(case, border))
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn resizing() {
    let subjects =
        [Real("coins"), Real("astronaut"), Noise(&[1, 1]), Noise(&[41]), Noise(&[5, 9, 7])];
    let all = pairs(&subjects, &[[203, 11, 3], [1, 97, 3], [37, 53, 5]]);
    let resized = "resize(floats(a), shape, order, blurs == 1)";
    for ((interpolation, order), blurs) in [(ORDERS[0], 0), (ORDERS[1], 0), (ORDERS[1], 1)] {
        for_types!(T: u8, f32 => numpy(&format!("rounded({resized}, ours)")).within_largest(8.0).cases(&all, |case, &(subject, shape)| {
            let picture = subject.given::<T>(case);
            let shape = for_each_axis(case, "shape", &picture, shape);
            case.set("order", order);
            if case.set("blurs", blurs) == order { picture.resize(shape, interpolation) } else { picture.resample(shape, interpolation) }
        }));
    }
    numpy("but_for_a_few(cv2.resize(a, (77, 300)), ours, 0, 1)")
        .cases(&[Real("coins")], |case, subject| {
            subject.given::<u8>(case).resample([300, 77], Interpolation::Linear)
        });
    // Pillow leaves out the taps beyond an edge.
    numpy("np.array(Image.fromarray(a).resize((400, 333), Image.BICUBIC))[4:-4, 4:-4]")
        .within_largest(8.0)
        .cases(&[Real("camera")], |case, subject| {
            subject
                .given::<f32>(case)
                .resize([333, 400], Interpolation::Cubic)
                .slice(s![4..-4, 4..-4])
        });
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn rotations_and_shifts() {
    let rotated = "ndimage.rotate(floats(a), 23, reshape=False, order=order, **sampling(border))";
    numpy(&format!("but_for_a_few({rotated}, ours, 1e-3 * (order == 0), 5e-5)")).cases(
        &cases(PLANES, &ORDERS),
        |case, &(subject, order, border)| {
            subject.given::<f32>(case).rotate([0, 1], 23.0, sampler(case, order, border))
        },
    );
    numpy("np.rot90(a, turns, (1, 2))").cases(&[-1, 2, 5], |case, &turns| {
        let cubic = Sampler::new(Interpolation::Cubic, Padding::Edge);
        Noise(&[3, 8, 8, 2]).given::<u16>(case).rotate(
            [1, 2],
            90.0 * f64::from(case.set("turns", turns)),
            cubic,
        )
    });
    for_types!(T: u8, u16 => {
        let shifted = "rounded(each_channel(lambda x: ndimage.shift(x, (2.25, -7.75), order=order, **sampling(border)), floats(a)), ours)";
        numpy(shifted).cases(&cases(PLANES, &ORDERS), |case, &(subject, order, border)| {
            subject.given::<T>(case).shift([0, 1], [2.25, -7.75], sampler(case, order, border))
        });
    });
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn affine_transforms_of_lines_and_volumes() {
    let near = |expression| numpy(expression).within_largest(32.0);
    let reference = "[ndimage.affine_transform(x, matrix, offset, shape, order=order, **sampling(border)) for x in floats(a)]";
    near(reference).cases(&cases(&[Noise(&[2, 9])], &ORDERS), |case, &(subject, order, border)| {
        let (matrix, offset, shape) =
            (case.set("matrix", [[0.375]]), case.set("offset", [-2.0625]), case.set("shape", [40]));
        subject.given::<f32>(case).affine_transform(
            [1],
            matrix,
            offset,
            shape,
            sampler(case, order, border),
        )
    });
    near(reference).cases(
        &cases(&[Noise(&[2, 5, 6, 7])], &ORDERS),
        |case, &(subject, order, border)| {
            let matrix =
                case.set("matrix", [[0.75, 0.25, 0.0], [-0.5, 1.0, 0.125], [0.0, 0.375, -1.25]]);
            let (offset, shape) =
                (case.set("offset", [-1.0625, 0.5625, 6.0625]), case.set("shape", [4, 9, 5]));
            subject.given::<f32>(case).affine_transform(
                [1, 2, 3],
                matrix,
                offset,
                shape,
                sampler(case, order, border),
            )
        },
    );
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn perspective() {
    let tilt = |case: &mut Case| {
        let [[a, b, y], [c, d, x], [p, q, w]] =
            [[0.9, 0.2, -11.0], [-0.1, 1.1, 4.0], [1e-3, -5e-4, 1.0]];
        case.set("theirs", [[d, c, x], [b, a, y], [q, p, w]]);
        Homography::new([[a, b, y], [c, d, x], [p, q, w]]).unwrap()
    };
    let warped = "skimage.transform.warp(floats(a), np.array(theirs), output_shape=(90, 210), order=order, mode='symmetric', clip=False)";
    let orders = [(Interpolation::Linear, 1), (Interpolation::Cubic, 3)];
    numpy(warped).within_largest(EPSILONS).cases(
        &pairs(&PLANES[..4], &orders),
        |case, &(subject, order)| {
            subject.given::<f32>(case).warp_perspective(
                [0, 1],
                &tilt(case),
                [90, 210],
                sampler(case, order, 4),
            )
        },
    );
    numpy("cv2.perspectiveTransform(wide(p)[..., ::-1], np.array(theirs))[..., ::-1]")
        .values(Values::Between(0.0, 300.0))
        .within_largest(4.0)
        .cases(&[()], |case, ()| tilt(case).apply_to(case.input::<f32>("p", &[3, 17, 2])));
}

#[test]
fn a_long_axis_keeps_fractions_of_a_pixel() -> gridloom::Result<()> {
    let stripes = (Expr::<u32>::arange(&Device::cpu(), 5_000_000) % 2).cast::<f32>();
    let moved = stripes.shift([0], [0.2], Sampler::new(Interpolation::Linear, Padding::Edge));
    assert_eq!(moved.slice(s![-2..]).to_vec()?, [0.2, 0.8]);
    Ok(())
}

#[test]
fn an_empty_picture_gives_an_empty_one_or_its_constant() -> gridloom::Result<()> {
    let empty = Expr::<u8>::zeros(&Device::cpu(), [0, 3]);
    let sampler = Sampler::new(Interpolation::Linear, Padding::Edge);
    assert_eq!(empty.rotate([0, 1], 10.0, sampler).eval()?.shape(), [0, 3]);
    assert_eq!(empty.resize([0, 7], Interpolation::Cubic).eval()?.shape(), [0, 7]);
    let sevens = Sampler::new(Interpolation::Cubic, Padding::Constant(7));
    assert_eq!(
        empty
            .warp_perspective([0, 1], &Homography::translation([0.5, 0.5])?, [1, 2], sevens)
            .to_vec()?,
        [7, 7]
    );
    Ok(())
}
