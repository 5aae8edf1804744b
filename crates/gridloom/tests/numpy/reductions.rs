//! Reductions over all, one or several axes.

use gridloom::prelude::*;

use crate::harness::{Check, SHAPES, Value, Values, for_types, numpy};

/// Some of each shape's axes: none, all, and every other one from the first and from the second.
fn shapes_and_axis_sets() -> Vec<(&'static [usize], Vec<usize>)> {
    let sets = |&shape: &&'static [usize]| {
        let axes = |first, step| (first..shape.len()).step_by(step).rev().collect();
        [vec![], axes(0, 1), axes(0, 2), axes(1, 2)].map(|set| (shape, set))
    };
    let mut all: Vec<_> = SHAPES.iter().flat_map(sets).collect();
    all.dedup();
    all
}

/// Runs the three forms of a reduction against an expression of `a` and `axis`.
macro_rules! forms {
    ($T:ty: $expression:literal $(.$setup:ident($with:expr))*, $all:ident $one:ident $($several:ident)? $(, $extra:expr)?) => {{
        let set_up = |expression, run: &dyn Fn(Check<'_>)| run(numpy(expression).one_of_many()$(.$setup($with))*);
        forms!(@run $T, $expression, set_up, [$all $one $($several)?] [$($extra)?]);
    }};
    (@run $T:ty, $expression:literal, $set_up:ident, [$all:ident $one:ident $($several:ident)?] $extra:tt) => {
        $set_up(concat!("(lambda axis: ", $expression, ")(None)"), &|check| {
            check.unary(|a: &Expr<$T>| forms!(@call a.$all() $extra));
        });
        $set_up($expression, &|check| {
            check.each_axis(|a: &Expr<$T>, axis| forms!(@call a.$one(axis,) $extra));
        });
        $($set_up(concat!("(lambda axis: ", $expression, ")(tuple(axes))"), &|check| {
            each_axis_set(check, |a: &Expr<$T>, axes| forms!(@call a.$several(axes,) $extra));
        });)?
    };
    (@call $a:ident.$method:ident($($axes:tt)*) [$($extra:expr)?]) => { $a.$method($($axes)* $($extra)?) };
}

fn each_axis_set<T: Value, U: Value>(check: Check, reduce: impl Fn(&Expr<T>, &[usize]) -> Expr<U>) {
    check.cases(&shapes_and_axis_sets(), |case, (shape, axes)| {
        reduce(&case.input("a", shape), case.set("axes", axes))
    });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn sums_and_products() {
    for_types!(T: bool, i8, u64 => {
        forms!(T: "a.sum(axis)", sum sum_axis sum_axes);
        forms!(T: "a.prod(axis)", product product_axis product_axes);
    });
    for_types!(T: f16, bf16 => {
        forms!(T: "wide(a).sum(axis)".values(Values::Moderate).within_largest(1.0), sum sum_axis);
    });
    for_types!(T: f32, f64, Complex<f32> => {
        forms!(T: "wide(a).sum(axis)".values(Values::Between(0.0, 1.0)).within(16.0), sum sum_axis sum_axes);
    });
    for_types!(T: f16, f32 => {
        forms!(T: "wide(a).prod(axis)".values(Values::Between(0.9, 1.1)).within(32.0), product product_axis);
    });
    // These have a magnitude near one, so that a thousand of them do not overflow.
    const FACTORS: Values = Values::Between(0.69, 0.72);
    forms!(Complex<f32>: "wide(a).prod(axis)".values(FACTORS).within(256.0), product product_axis product_axes);
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn sums_keep_nan_and_infinity() {
    let rows =
        [[1.0, f32::NAN], [f32::INFINITY, 1.0], [f32::INFINITY, f32::NEG_INFINITY], [1.0, 2.0]];
    numpy("np.stack([a.sum(1), a.prod(1), a.mean(1), a.var(1), np.linalg.norm(a, axis=1)])").cases(
        &[()],
        |case, ()| {
            let a = case.given("a", &[4, 2], rows.as_flattened());
            let all = [
                a.sum_axis(1),
                a.product_axis(1),
                a.mean_axis(1),
                a.var_axis(1, 0),
                a.norm_axis(1),
            ];
            Expr::stack(0, all)
        },
    );
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn extremes() {
    for_types!(T: i16, f16, f32 => {
        forms!(T: "a.min(axis)", min min_axis min_axes);
        forms!(T: "a.max(axis)", max max_axis);
        forms!(T: "a.argmin(axis)", argmin argmin_axis);
        forms!(T: "a.argmax(axis)", argmax argmax_axis);
    });
    forms!(u64: "a.max(axis)", max max_axis max_axes);
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn scans() {
    for_types!(T: bool, i8, u64 => numpy("a.cumsum(axis)").each_axis(Expr::<T>::cumsum));
    numpy("a.cumsum(axis) - a").each_axis(Expr::<i32>::cumsum_exclusive);
    numpy("a.cumprod(axis)").each_axis(Expr::<i32>::cumprod);
    let near_one = |expression| numpy(expression).values(Values::Between(0.9, 1.1));
    for_types!(T: f32, Complex<f32> => {
        near_one("wide(a).cumsum(axis)").within(16.0).each_axis(Expr::<T>::cumsum);
    });
    near_one("wide(a).cumsum(axis)").within(1.0).each_axis(Expr::<f16>::cumsum);
    near_one("wide(a).cumprod(axis)").within(1.0).each_axis(Expr::<f16>::cumprod);
    near_one("wide(a).cumprod(axis) / a").within(64.0).each_axis(Expr::<f32>::cumprod_exclusive);
    for_types!(T: f16, f32 => {
        numpy("np.minimum.accumulate(a, axis)").each_axis(Expr::<T>::cummin);
        numpy("np.maximum.accumulate(a, axis)").each_axis(Expr::<T>::cummax);
    });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn counts() {
    forms!(bool: "a.any(axis)", any any_axis any_axes);
    forms!(bool: "a.all(axis)", all all_axis all_axes);
    for_types!(T: bool, f32 => forms!(T: "(a != 0).sum(axis)", count count_axis count_axes));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn statistics() {
    const VALUES: Values = Values::Between(0.0, 8.0);
    for_types!(T: f16, f32, Complex<f64> => {
        const BOUND: f64 = if size_of::<T>() > 2 { 16.0 } else { 1.0 };
        forms!(T: "wide(a).mean(axis)".values(VALUES).within(BOUND), mean mean_axis mean_axes);
        forms!(T: "wide(a).var(axis)".values(VALUES).within_largest(BOUND), var var_axis var_axes, 0);
        forms!(T: "wide(a).std(axis, ddof=1)".values(VALUES).within_largest(BOUND), std std_axis std_axes, 1);
        forms!(T: "np.sqrt((abs(wide(a)) ** 2).sum(axis))".values(VALUES).within(BOUND), norm norm_axis norm_axes);
    });
    // A sum of plain squares would have no correct digit here.
    let far_from_zero = numpy("wide(a).var()").values(Values::Between(10_000.0, 10_010.0));
    far_from_zero.within(64.0).shapes(&[&[1031]]).unary(|a: &Expr<f32>| a.var(0));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn dot_products() {
    let vectors: &[&[usize]] = &[&[0], &[1], &[7], &[1031]];
    numpy("a.astype(int) @ b").shapes(vectors).binary(|a: &Expr<i8>, b| a.dot(b));
    for_types!(T: f16, f32, Complex<f32> => {
        let check = numpy("wide(a) @ b").values(Values::Between(0.0, 4.0)).within(16.0);
        check.shapes(vectors).binary(|a: &Expr<T>, b| a.dot(b));
    });
    let matrices: &[&[usize]] = &[&[13, 67], &[3, 19, 5]];
    numpy("(a * b).sum(1)").shapes(matrices).binary(|a: &Expr<i64>, b| a.dot_axis(1, b));
    numpy("(a * b).sum((0, 1))").shapes(matrices).binary(|a: &Expr<i64>, b| a.dot_axes([0, 1], b));
    numpy("a @ b").cases(&[()], |case, ()| case.input::<i32>("a", &[3]).dot(case.input("b", &[1])));
}

#[test]
#[ignore = "needs NumPy"]
#[cfg(feature = "npy")]
fn single_precision_is_at_least_as_accurate_as_numpys() {
    crate::common::each_device(|device| {
        let folder = tempfile::tempdir()?;
        let x = (Generator::seeded(9).uniform::<f32>(device, [200, 20_000]) + 30.0).eval()?;
        x.save_npy(folder.path().join("x.npy"))?;
        for axis in [0, 1] {
            let results = [
                x.sum_axis(axis),
                x.mean_axis(axis),
                x.std_axis(axis, 0),
                x.norm_axis(axis),
                x.cumsum(axis),
            ];
            for (name, result) in ["sum", "mean", "std", "norm", "cumsum"].iter().zip(results) {
                result.save_npy(folder.path().join(format!("{name}{axis}.npy")))?;
            }
        }
        let script = "
x = np.load(f'{folder}/x.npy')
for name in ['sum', 'mean', 'std', 'norm', 'cumsum']:
    for axis in [0, 1]:
        function = np.linalg.norm if name == 'norm' else getattr(np, name)
        exact = function(x.astype('f8'), axis=axis)
        ours = np.abs(np.load(f'{folder}/{name}{axis}.npy') / exact - 1).mean() * 2**23
        theirs = np.abs(function(x, axis=axis) / exact - 1).mean() * 2**23
        assert ours <= theirs + 0.1, f'{name} along {axis}: {ours} epsilons against {theirs}'
";
        crate::harness::python::run_in(folder.path(), script);
        Ok(())
    });
}
