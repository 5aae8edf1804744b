//! Constructors, views and other rearrangements.

use gridloom::prelude::*;

use crate::harness::{Case, SHAPES, Values, for_types, numpy, shapes_and_axes};

/// Every pair of one from each.
fn pairs<A: Copy, B: Copy>(first: &[A], second: &[B]) -> Vec<(A, B)> {
    first.iter().flat_map(|&a| second.iter().map(move |&b| (a, b))).collect()
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn constructors() {
    let lengths = [0, 1, 2, 7, 67];
    for_types!(T: u8, f16, Complex<f32> => {
        numpy("np.arange(n)").cases(&lengths, |case, &n| Expr::<T>::arange(case.device, case.set("n", n)));
        numpy("np.eye(n)").cases(&lengths, |case, &n| Expr::<T>::eye(case.device, case.set("n", n)));
    });
    numpy("np.ones(shape)")
        .cases(SHAPES, |case, shape| Expr::<i16>::ones(case.device, case.set("shape", shape)));
    numpy("np.zeros(shape)")
        .cases(SHAPES, |case, shape| Expr::<f32>::zeros(case.device, case.set("shape", shape)));
    numpy("np.full(shape, 7)")
        .cases(SHAPES, |case, shape| Expr::full(case.device, case.set("shape", shape), 7));
    for_types!(T: f16, f32, f64 => {
        let spaced = |case: &mut Case, &n: &usize| {
            Expr::linspace(case.device, T::of(-1.5), T::of(0.3125), case.set("n", n))
        };
        numpy("np.linspace(-1.5, 0.3125, n)").within_largest(2.0).cases(&lengths, spaced);
    });
    numpy("np.linspace(-3e38, 3e38, 3)")
        .cases(&[()], |case, ()| Expr::linspace(case.device, -3e38f32, 3e38, 3));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn indices_diagonals_and_centred_spectra() {
    numpy("np.indices(shape)[axis]").cases(&shapes_and_axes(SHAPES), |case, &(shape, axis)| {
        Expr::<i32>::indices(case.device, case.set("shape", shape), case.set("axis", axis))
    });
    numpy("np.diag(a, k)").cases(&pairs(&[0, 1, 7], &[-2, 0, 3]), |case, &(len, k)| {
        case.input::<f32>("a", &[len]).diag(case.set("k", k))
    });
    numpy("[np.diag(row, -1) for row in a]").shapes(&[&[3, 5]]).unary(|a: &Expr<i8>| a.diag(-1));
    numpy("np.fft.fftshift(a, axis)").each_axis(|a: &Expr<f32>, axis| a.fftshift([axis]));
    numpy("np.fft.ifftshift(a)").shapes(&[&[13, 66]]).unary(|a: &Expr<u8>| a.ifftshift([1, 0]));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn views() {
    numpy("a.T.flatten()").unary(|a: &Expr<u8>| a.t().flatten());
    numpy("np.moveaxis(a, axis, 0)").each_axis(|a: &Expr<u8>, axis| a.move_axis(axis, 0));
    numpy(
        "np.concatenate([a, a.take([-1, -1], axis)], axis).take(range(1, a.shape[axis] + 2), axis)",
    )
    .shapes(&[&[1], &[3, 19, 5]])
    .each_axis(|a: &Expr<u8>, axis| a.pad_axis(axis, (0, 2), Padding::Edge).slice_axis(axis, 1..));
    numpy("np.flip(a, axis)").each_axis(Expr::<f16>::flip);
    numpy("np.expand_dims(a, axis)").each_axis(Expr::<bool>::insert_axis);
    numpy("np.squeeze(a, axis)").each_axis(Expr::<i32>::remove_axis);
    numpy("a[1:, ::-2]")
        .shapes(&[&[7], &[5, 1], &[3, 19, 5]])
        .unary(|a: &Expr<i32>| a.slice(s![1.., ..;-2]));
    numpy("a.transpose(1, 2, 0)").unary(|a: &Expr<i32>| a.permuted_axes([1, 2, 0]));
    numpy("a.reshape(15, 19)").unary(|a: &Expr<i32>| a.reshape([15, 19]));
    numpy("np.broadcast_to(a, (2, 5, 7))").unary(|a: &Expr<i32>| a.broadcast([2, 5, 7]));
    for_types!(T: u8, f32 => numpy("np.diff(a, axis=axis)").each_axis(Expr::<T>::diff));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn rolls_and_tiles() {
    let cases = pairs(&shapes_and_axes(SHAPES), &[0, 2, -9, isize::MIN + 1]);
    numpy("np.roll(a, shift, axis)").cases(&cases, |case, &((shape, axis), shift)| {
        case.input::<i16>("a", shape).roll(case.set("axis", axis), case.set("shift", shift))
    });
    let repeats: [&[usize]; 5] = [&[], &[0], &[3], &[2, 1], &[2, 1, 3]];
    numpy("np.tile(a, repeats)").cases(&pairs(SHAPES, &repeats), |case, &(shape, repeats)| {
        case.input::<Complex<f32>>("a", shape).tile(case.set("repeats", repeats))
    });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn parts_of_matrices() {
    let cases = pairs(SHAPES, &[0, 1, -2, 70, -70]);
    numpy("np.diagonal(a, k, -2, -1)").cases(&cases, |case, &(shape, k)| {
        case.input::<i32>("a", shape).diagonal(case.set("k", k))
    });
    let matrices: Vec<_> = cases.into_iter().filter(|(shape, _)| shape.len() > 1).collect();
    numpy("np.triu(a, k)")
        .cases(&matrices, |case, &(shape, k)| case.input::<f32>("a", shape).triu(case.set("k", k)));
    numpy("np.tril(a, k)")
        .cases(&matrices, |case, &(shape, k)| case.input::<f32>("a", shape).tril(case.set("k", k)));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn pads() {
    let modes = [
        ("np.pad(a, widths, constant_values=9)", Padding::Constant(9)),
        ("np.pad(a, widths, 'edge')", Padding::Edge),
        ("np.pad(a, widths, 'wrap')", Padding::Wrap),
        ("np.pad(a, widths, 'reflect')", Padding::Reflect),
        ("np.pad(a, widths, 'symmetric')", Padding::Symmetric),
    ];
    for (expression, padding) in modes {
        numpy(expression).cases(&pairs(&SHAPES[1..], &[1, 3, 20]), |case, &(shape, most)| {
            let most = if shape.len() > 2 { most.min(3) } else { most };
            let mut width = || if case.rng.bool() { case.rng.usize(..=most) } else { 0 };
            let widths: Vec<_> = shape.iter().map(|_| (width(), width())).collect();
            case.input::<i32>("a", shape).pad(case.set("widths", widths), padding)
        });
    }
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn windows() {
    let cases = pairs(&shapes_and_axes(SHAPES), &[(0, 1), (1, 1), (3, 1), (3, 2), (2, 5)]);
    let all = "np.lib.stride_tricks.sliding_window_view(a, n, axis)";
    numpy(&format!("{all}[(slice(None),) * axis + (slice(None, None, step),)]")).cases(
        &cases,
        |case, &((shape, axis), (n, step))| {
            case.input::<i16>("a", shape).windows(
                case.set("axis", axis),
                case.set("n", n),
                case.set("step", step),
            )
        },
    );
}

/// `count` inputs, which Python finds with `parts(count)`.
fn parts(
    case: &mut Case,
    count: usize,
    mut shape: impl FnMut(&mut Case) -> Vec<usize>,
) -> Vec<Expr<i16>> {
    let part = |number| {
        let shape = shape(case);
        case.input(&format!("a{number}"), &shape)
    };
    let parts = (0..count).map(part).collect();
    case.set("count", count);
    parts
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn joins() {
    const PARTS: &str = "[globals()[f'a{i}'] for i in range(count)]";
    let cases = pairs(&shapes_and_axes(SHAPES), &[1, 2, 4, 9]);
    numpy(&format!("np.concatenate({PARTS}, axis)")).cases(
        &cases,
        |case, &((shape, axis), count)| {
            let varied = |case: &mut Case| {
                let mut shape = shape.to_vec();
                shape[axis] = case.rng.choice([0, 1, 3, shape[axis]]).unwrap();
                shape
            };
            Expr::concatenate(case.set("axis", axis), parts(case, count, varied))
        },
    );
    let cases = pairs(&pairs(SHAPES, &[0, 1, 2]), &[0, 1, 3, 6]);
    numpy(&format!("np.stack({PARTS}, axis)")).cases(&cases, |case, &((shape, axis), count)| {
        Expr::stack(case.set("axis", axis), parts(case, count, |_| shape.to_vec()))
    });
    numpy("np.concatenate([a, b])").binary(|a: &Expr<f32>, b| Expr::concatenate(0, [a, b]));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn takes() {
    let below = |extent: usize| Values::Between(0.0, extent as f64);
    numpy("np.take(a, i)").cases(&SHAPES[2..], |case, shape| {
        let indices = case.input_of::<u16>("i", &[3, 5], below(shape.iter().product()));
        case.input::<f32>("a", shape).take(&indices)
    });
    let picks: [&[usize]; 4] = [&[], &[0], &[11], &[2, 3]];
    // NumPy checks no index that takes nothing.
    let mut lines = shapes_and_axes(SHAPES);
    lines.retain(|&(shape, axis)| shape[axis] > 0);
    numpy("np.take(a, i, axis)").cases(&pairs(&lines, &picks), |case, &((shape, axis), picks)| {
        let indices = case.input_of::<i64>("i", picks, below(shape[axis]));
        case.input::<u8>("a", shape).take_axis(case.set("axis", axis), &indices)
    });
    let cases = pairs(&shapes_and_axes(SHAPES), &[0, 1, 4]);
    numpy("np.take_along_axis(a, i, axis)").cases(&cases, |case, &((shape, axis), count)| {
        let mut picks = shape.to_vec();
        picks[case.rng.usize(..shape.len())] = 1;
        picks[axis] = count;
        let indices = case.input_of::<i32>("i", &picks, below(shape[axis]));
        case.input::<f32>("a", shape).take_along_axis(case.set("axis", axis), &indices)
    });
}
