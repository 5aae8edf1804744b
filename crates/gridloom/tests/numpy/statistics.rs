//! Covariances, weighted and NaN-skipping statistics, and reductions of runs and of ragged lines.

use gridloom::prelude::*;

use crate::harness::{Case, SHAPES, Values, for_types, numpy, shapes_and_axes};

#[test]
#[ignore = "needs NumPy and SciPy"]
fn covariances() {
    let shapes: &[&[usize]] = &[&[7], &[2, 0], &[3, 1], &[2, 2], &[13, 67], &[3, 19, 5]];
    let near = |expression| numpy(expression).shapes(shapes).values(Values::Moderate);
    for_types!(T: f16, f32, f64 => {
        near("each_matrix(np.cov, wide(a))").within_largest(4.0).unary(|a: &Expr<T>| a.cov(1));
    });
    near("each_matrix(np.corrcoef, wide(a))").within_largest(4.0).unary(Expr::<f32>::corrcoef);
    // Neither a large mean nor a large scale costs the correlation its digits.
    near("each_matrix(np.corrcoef, wide((a + 1000) * np.float32(1e25)))")
        .within_largest(8.0)
        .unary(|a: &Expr<f32>| ((a + 1000.0) * 1e25).corrcoef());
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn weighted_statistics() {
    let filled: Vec<_> = SHAPES.iter().copied().filter(|it| !it.contains(&0)).collect();
    let near = |expression| numpy(expression).values(Values::Between(0.5, 4.0)).within_largest(8.0);
    let both = |case: &mut Case, shape: &[usize], weights: &[usize]| {
        (case.input::<f32>("a", shape), case.input::<f32>("w", weights))
    };
    near("np.average(wide(a), weights=w)").cases(&filled, |case, shape| {
        let (a, w) = both(case, shape, shape);
        a.average(w)
    });
    near("np.cov(a.ravel(), aweights=w.ravel(), ddof=0)").cases(&filled, |case, shape| {
        let (a, w) = both(case, shape, shape);
        a.weighted_var(w)
    });
    near("np.average(wide(a), axis, w)").cases(
        &shapes_and_axes(&filled),
        |case, &(shape, axis)| {
            let (a, w) = both(case, shape, &shape[axis..=axis]);
            a.average_axis(case.set("axis", axis), w)
        },
    );
    near("np.average((a - np.average(wide(a), axis, w, keepdims=True)) ** 2, axis, w)").cases(
        &shapes_and_axes(&filled),
        |case, &(shape, axis)| {
            let (a, w) = both(case, shape, shape);
            a.weighted_var_axis(case.set("axis", axis), w)
        },
    );
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn statistics_that_skip_nans() {
    let check = |name: &str, extra: &str, reduce: &dyn Fn(&Expr<f32>, usize) -> Expr<f32>| {
        numpy(&format!("np.{name}(np.where(a < 1.0, np.nan, wide(a)), axis{extra})"))
            .values(Values::Between(0.95, 1.05))
            .within_largest(64.0)
            .each_axis(|a: &Expr<f32>, axis| reduce(&a.lt(1.0).select(f32::NAN, a), axis));
    };
    check("nansum", "", &Expr::nansum_axis);
    check("nanprod", "", &Expr::nanprod_axis);
    check("nanmean", "", &Expr::nanmean_axis);
    check("nanvar", "", &|a, axis| a.nanvar_axis(axis, 0));
    check("nanstd", ", ddof=1", &|a, axis| a.nanstd_axis(axis, 1));
    check("nanmin", "", &Expr::nanmin_axis);
    numpy("np.nanmax(a)").unary(Expr::<f16>::nanmax);
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn scans_and_reductions_by_key() {
    let keys = |case: &mut Case, shape: &[usize]| {
        case.input_of::<u8>("k", shape, Values::Between(0.0, 1.3))
    };
    let lines = shapes_and_axes(SHAPES);
    numpy("scan_by_key(np.add, a.astype('int64'), k, axis)").cases(
        &lines,
        |case, &(shape, axis)| {
            case.input::<i8>("a", shape).cumsum_by_key(case.set("axis", axis), keys(case, shape))
        },
    );
    numpy("scan_by_key(np.maximum, a, k, axis)").cases(&lines, |case, &(shape, axis)| {
        let (a, keys) = (case.input::<f32>("a", shape), keys(case, shape));
        a.scan_by_key_with(case.set("axis", axis), keys, |a, b| a.maximum(b))
    });
    let mask = |case: &mut Case, len: usize| (case.input::<bool>("a", &[len]), keys(case, &[len]));
    numpy("np.add.reduceat(a.astype(int), run_starts(k))").cases(&[1, 1031], |case, &len| {
        let (a, keys) = mask(case, len);
        a.count_by_key(keys).unwrap().1.into()
    });
    numpy("np.logical_or.reduceat(a, run_starts(k))").cases(&[1031], |case, &len| {
        let (a, keys) = mask(case, len);
        a.any_by_key(keys).unwrap().1.into()
    });
    numpy("np.logical_and.reduceat(a, run_starts(k))").cases(&[1031], |case, &len| {
        let (a, keys) = mask(case, len);
        a.all_by_key(keys).unwrap().1.into()
    });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn exclusive_and_ragged_extremes() {
    numpy("np.minimum.accumulate(np.insert(a, 0, np.inf, axis), axis).take(range(a.shape[axis]), axis)")
        .each_axis(Expr::<f32>::cummin_exclusive);
    numpy(
        "np.maximum.accumulate(np.insert(a, 0, -128, axis), axis).take(range(a.shape[axis]), axis)",
    )
    .each_axis(Expr::<i8>::cummax_exclusive);
    let ragged = |case: &mut Case| {
        let lengths = case.input_of::<i32>("n", &[67], Values::Between(-1.0, 15.0));
        case.input::<f32>("a", &[13, 67]).max_ragged(0, lengths)
    };
    numpy("np.where(np.arange(13)[:, None] < n, a, -np.inf).max(0)")
        .cases(&[()], |case, ()| ragged(case).0);
    numpy("np.where(np.arange(13)[:, None] < n, a, -np.inf).argmax(0)")
        .cases(&[()], |case, ()| ragged(case).1);
}
