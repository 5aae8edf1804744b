//! Sorting, searching, counting, selecting and scattering.

use gridloom::prelude::*;

use crate::harness::{Case, SHAPES, Values, for_types, numpy, shapes_and_axes};

/// Indices below `bound`, which Python knows as `i`.
fn indices(case: &mut Case, shape: &[usize], bound: usize) -> Expr<i32> {
    case.input_of("i", shape, Values::Between(0.0, bound as f64))
}

#[test]
fn sorts() {
    let (sort, argsort) = ("np.sort(a, axis, 'stable')", "np.argsort(a, axis, 'stable')");
    for_types!(T: i8, u32, bf16, f32, f64 => numpy(sort).each_axis(Expr::<T>::sort));
    numpy(argsort).each_axis(Expr::<f32>::argsort);
    numpy("np.take_along_axis(a, np.argsort(k, axis, 'stable'), axis)").cases(
        &shapes_and_axes(SHAPES),
        |case, &(shape, axis)| {
            let keys = case.input::<f32>("k", shape);
            case.input::<Complex<f32>>("a", shape).sort_by_key(case.set("axis", axis), &keys)
        },
    );
    numpy("np.take(np.sort(a, axis, 'stable'), [-1, -2], axis)")
        .shapes(&[&[1], &[7], &[3, 19, 5]])
        .each_axis(|a: &Expr<u32>, axis| a.top_k(axis, 2).0);
}

#[test]
fn quantiles() {
    let shapes: &[&[usize]] = &[&[1], &[8], &[1031], &[13, 66], &[3, 19, 5]];
    let near =
        |expression| numpy(expression).shapes(shapes).values(Values::Moderate).within_largest(2.0);
    near("np.median(wide(a), axis)").each_axis(Expr::<f32>::median_axis);
    near("np.quantile(wide(a), 0.3)").unary(|a: &Expr<f32>| a.quantile(0.3));
    near("np.quantile(wide(a), [0.9, 0.1], axis)")
        .each_axis(|a: &Expr<f16>, axis| a.quantiles_axis(axis, [0.9, 0.1]));
}

#[test]
fn searches_and_counts() {
    numpy("np.searchsorted(np.sort(a, None), b)")
        .binary(|a: &Expr<f32>, b| a.flatten().sort(0).searchsorted(b));
    numpy("np.searchsorted(np.sort(a, None), b, 'right')")
        .binary(|a: &Expr<i8>, b| a.flatten().sort(0).searchsorted_right(b));
    numpy("np.histogram(a, 12, (-3, 3))[0]").unary(|a: &Expr<f32>| a.histogram(12, -3.0..=3.0));
    numpy("np.histogram(a, 5, (-7, 6))[0]").unary(|a: &Expr<i8>| a.histogram(5, -7..=6));
    numpy("np.bincount(i.ravel(), minlength=9)")
        .cases(SHAPES, |case, shape| indices(case, shape, 9).bincount(9));
}

#[test]
fn selections() {
    numpy("np.flatnonzero(a)").unary(|a: &Expr<f32>| a.nonzero().unwrap().into());
    numpy("np.extract(a > 1, a)").unary(|a: &Expr<f32>| a.extract(&a.gt(1.0)).unwrap().into());
    numpy("np.unique(a)").unary(|a: &Expr<i8>| a.unique().unwrap().into());
    numpy("np.unique(a, return_counts=True)[1]")
        .unary(|a: &Expr<f32>| a.unique_counts().unwrap().1.into());
}

#[test]
fn scatters() {
    numpy("(c := a.copy(), np.put(c, i, v))[0]").cases(SHAPES, |case, shape| {
        let (at, values) = (indices(case, shape, 20), case.input::<f32>("v", shape));
        case.input("a", &[4, 5]).scatter(&at, values)
    });
    let add = numpy("(c := wide(a).copy(), np.add.at(c, i, v))[0]").values(Values::Moderate);
    for_types!(T: i8, f16, Complex<f32> => add.within_largest(8.0).cases(SHAPES, |case, shape| {
        let (at, values) = (indices(case, shape, 20), case.input::<T>("v", shape));
        case.input("a", &[20]).scatter_add(&at, values)
    }));
}
