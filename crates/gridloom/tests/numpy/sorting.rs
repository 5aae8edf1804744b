//! Sorting, searching, counting, selecting and scattering.

use gridloom::prelude::*;

use crate::harness::{Case, SHAPES, Value, Values, for_types, numpy, shapes_and_axes};

/// Indices below `bound`, which Python knows as `i`.
fn indices(case: &mut Case, shape: &[usize], bound: usize) -> Expr<i32> {
    case.input_of("i", shape, Values::Between(0.0, bound as f64))
}

#[test]
#[ignore = "needs NumPy and SciPy"]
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
#[ignore = "needs NumPy and SciPy"]
fn sorts_from_the_other_end() {
    numpy("np.flip(np.sort(a, axis), axis)").each_axis(Expr::<f32>::sort_descending);
    numpy("np.argsort(~a, axis, 'stable')").each_axis(Expr::<i8>::argsort_descending);
    for_types!(T: i8, f32, f64 => {
        numpy("np.take(np.argsort(a, axis, 'stable'), [0, 1], axis)")
            .shapes(&[&[1], &[7], &[1031], &[3, 19, 5]])
            .each_axis(|a: &Expr<T>, axis| a.bottom_k(axis, 2).1);
    });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn sets() {
    for_types!(T: i8, f32 => numpy("np.isin(a, b)").binary(|a: &Expr<T>, b| a.isin(b)));
    numpy("a == 2").unary(|a: &Expr<u8>| a.isin(2));
    numpy("np.union1d(a, b)").binary(|a: &Expr<f32>, b| a.union1d(b).unwrap().into());
    numpy("np.intersect1d(a, b)").binary(|a: &Expr<f32>, b| a.intersect1d(b).unwrap().into());
}

#[test]
#[ignore = "needs NumPy and SciPy"]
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
#[ignore = "needs NumPy and SciPy"]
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
#[ignore = "needs NumPy and SciPy"]
fn selections() {
    numpy("np.flatnonzero(a)").unary(|a: &Expr<f32>| a.nonzero().unwrap().into());
    numpy("np.extract(a > 1, a)").unary(|a: &Expr<f32>| a.extract(a.gt(1.0)).unwrap().into());
    numpy("np.unique(a)").unary(|a: &Expr<i8>| a.unique().unwrap().into());
    numpy("np.unique(a, return_counts=True)[1]")
        .unary(|a: &Expr<f32>| a.unique_counts().unwrap().1.into());
}

#[test]
#[ignore = "needs NumPy and SciPy"]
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

#[test]
#[ignore = "needs NumPy and SciPy"]
fn updates_in_place() {
    type Update<T> = fn(&mut Array<T>, usize, Expr<i32>, Expr<T>) -> gridloom::Result<()>;
    fn check<T: Value>(function: &str, update: Update<T>) {
        let expression = format!("(c := a.copy(), {function}(c, (slice(None), i), v))[0]");
        numpy(&expression).cases(&[0, 11, 90], |case, &n| {
            let (at, values) = (indices(case, &[n], 70), case.input("v", &[2, n, 3]));
            let mut a = case.input("a", &[2, 70, 3]).eval().unwrap();
            update(&mut a, 1, at, values).map(|()| a.into()).unwrap()
        });
    }
    check::<Complex<f32>>("np.ndarray.__setitem__", Array::assign_at_axis);
    for_types!(T: u8, i64 => check::<T>("np.add.at", Array::add_at_axis));
    for_types!(T: i8, u32, f16, f64 => {
        check::<T>("np.minimum.at", Array::min_at_axis);
        check::<T>("np.maximum.at", Array::max_at_axis);
    });
    numpy("(c := a.copy(), np.minimum.at(c.reshape(-1), i, v))[0]").cases(SHAPES, |case, shape| {
        let (at, values) = (indices(case, shape, 20), case.input::<f32>("v", shape));
        case.input("a", &[4, 5]).scatter_min(&at, values)
    });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn segments_and_scans() {
    let sums = "np.stack([a[..., b:e].sum(-1) for b, e in zip(np.sort(i), np.sort(i)[1:])], -1)";
    numpy(sums).cases(&[1, 131, 2100], |case, &len| {
        let starts = indices(case, &[9], len + 1).sort(0);
        case.input::<i16>("a", &[2, len]).sum_segments(starts)
    });
    numpy("np.bitwise_xor.accumulate(a, axis)")
        .each_axis(|a: &Expr<u8>, axis| a.scan_with(axis, |a, b| a ^ b));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn along_one_axis() {
    const SHAPE: &[usize] = &[5, 7, 3];
    numpy("np.quantile(wide(a), 0.6, axis)")
        .shapes(&[SHAPE])
        .values(Values::Moderate)
        .within_largest(2.0)
        .each_axis(|a: &Expr<f32>, axis| a.quantile_axis(axis, 0.6));
    numpy("np.compress(i > 0, a, axis)").cases(&[0, 1, 2], |case, &axis| {
        let mask = indices(case, &[SHAPE[axis]], 3).gt(0);
        case.input::<f32>("a", SHAPE).compress(case.set("axis", axis), &mask).unwrap().into()
    });
    numpy("(c := a.copy(), c.__setitem__((slice(None), i), v))[0]").cases(&[0, 11], |case, &n| {
        let (at, values) = (indices(case, &[n], 7), case.input::<f32>("v", &[5, n, 3]));
        case.input("a", SHAPE).scatter_axis(1, &at, values)
    });
    numpy("(c := a.copy(), np.add.at(c, (slice(None), i), v))[0]").cases(&[0, 11], |case, &n| {
        let (at, values) = (indices(case, &[n], 7), case.input::<i8>("v", &[5, n, 3]));
        case.input("a", SHAPE).scatter_add_axis(1, &at, values)
    });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn histogram_with_uneven_edges() {
    numpy("np.histogram(a, [-9, -1, 0, 5])[0]").cases(SHAPES, |case, shape| {
        let edges = Array::from_slice(case.device, &[-9, -1, 0, 5]).unwrap();
        case.input::<i8>("a", shape).histogram_with_edges(&edges)
    });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn reductions_by_key() {
    type ByKey = fn(&Expr<i64>, Expr<i32>) -> gridloom::Result<(Array<i32>, Array<i64>)>;
    let reductions: [(&str, ByKey); 4] = [
        ("add", Expr::sum_by_key),
        ("multiply", Expr::product_by_key),
        ("minimum", Expr::min_by_key),
        ("maximum", Expr::max_by_key),
    ];
    for (name, reduce) in reductions {
        let expression = format!("np.{name}.reduceat(a, np.flatnonzero(np.diff(i, prepend=-1)))");
        numpy(&expression).cases(&[1, 131], |case, &len| {
            let keys = indices(case, &[len], 2);
            reduce(&case.input("a", &[len]), keys).unwrap().1.into()
        });
    }
}
