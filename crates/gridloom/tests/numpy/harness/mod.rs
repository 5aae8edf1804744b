//! Runs an operation beside the NumPy expression that it should equal.
//!
//! ```text
//! numpy("np.exp(wide(a))").within(4.0).unary(Expr::<f32>::exp);
//! for_types!(T: u8, f32 => numpy("np.max(a, axis)").each_axis(Expr::<T>::max_axis));
//! numpy("np.tile(a, k)").cases(&[0, 3], |case, &k| {
//!     case.input::<i32>("a", &[5]).tile([case.set("k", k)])
//! });
//! ```
//!
//! The expression has `np`, `scipy`, `wide`, which converts floats to double precision, and whatever
//! the suite's `REFERENCES` define. It also has gridloom's result as `ours`, for settling ties. Where
//! NumPy raises `ValueError` or `IndexError`, gridloom must give an error too.
//!
//! The CPU device runs every case. Drivers build kernels slowly, so each runs at most one case
//! of each check, or `GRIDLOOM_TEST_SAMPLE` of them.

mod case;
pub mod python;
mod values;

use std::hash::{DefaultHasher, Hash, Hasher};

pub use case::Case;
use case::Outcome;
use gridloom::{Api, Device, ErrorKind, Expr};
use serde_json::json;
pub use values::{Value, Values};

use crate::common::each_device;

/// Ranks 0 to 5, with empty axes, axes of one element, and prime lengths.
pub const SHAPES: &[&[usize]] = &[
    &[],
    &[0],
    &[1],
    &[7],
    &[1031],
    &[0, 3],
    &[5, 1],
    &[13, 67],
    &[2, 0, 3],
    &[3, 19, 5],
    &[2, 1, 7, 3],
    &[2, 3, 1, 5, 2],
];

/// Repeats `$check` with `$T` as each of the types.
macro_rules! for_types {
    ($T:ident: $($type:ty),+ => $check:expr) => {{
        $({
            type $T = $type;
            $check;
        })+
    }};
}

pub(crate) use for_types;

/// Starts a check that a result is exactly `expression`, for [`Values::Any`] in each of [`SHAPES`].
pub fn numpy(expression: &str) -> Check<'_> {
    let (values, shapes) = (Values::Any, SHAPES);
    Check { expression, epsilons: 0.0, of_largest: false, values, shapes, one_in: 1 }
}

#[derive(Clone, Copy)]
#[must_use]
pub struct Check<'a> {
    expression: &'a str,
    epsilons: f64,
    of_largest: bool,
    values: Values,
    shapes: &'a [&'a [usize]],
    one_in: u64,
}

impl<'a> Check<'a> {
    /// Allows each float an error of this many epsilons of its own size.
    pub fn within(self, epsilons: f64) -> Self {
        Self { epsilons, ..self }
    }

    /// Allows this many epsilons of the largest input or result, for sums that may cancel.
    pub fn within_largest(self, epsilons: f64) -> Self {
        Self { epsilons, of_largest: true, ..self }
    }

    pub fn values(self, values: Values) -> Self {
        Self { values, ..self }
    }

    pub fn shapes(self, shapes: &'a [&'a [usize]]) -> Self {
        Self { shapes, ..self }
    }

    /// Marks one of many similar checks, of which drivers run only a quarter by default.
    pub fn one_of_many(self) -> Self {
        Self { one_in: 4, ..self }
    }

    /// Python gets `a`.
    #[track_caller]
    pub fn unary<T: Value, U: Value>(self, operation: impl Fn(&Expr<T>) -> Expr<U>) {
        self.cases(self.shapes, |case, shape| operation(&case.input("a", shape)));
    }

    /// Python gets `a` and `b`, which broadcast together.
    #[track_caller]
    pub fn binary<T: Value, U: Value>(self, operation: impl Fn(&Expr<T>, &Expr<T>) -> Expr<U>) {
        self.cases(self.shapes, |case, shape| {
            let mut other = shape.to_vec();
            if other.len() > 1 {
                other.remove(0);
                other[case.rng.usize(..shape.len() - 1)] = 1;
            }
            operation(&case.input("a", shape), &case.input("b", &other))
        });
    }

    /// Python gets `a`, and each of its axes as `axis`.
    #[track_caller]
    pub fn each_axis<T: Value, U: Value>(self, operation: impl Fn(&Expr<T>, usize) -> Expr<U>) {
        self.cases(&shapes_and_axes(self.shapes), |case, &(shape, axis)| {
            operation(&case.input("a", shape), case.set("axis", axis))
        });
    }

    /// Has `build` make the inputs and the result for each of `parameters`.
    #[track_caller]
    pub fn cases<P, U: Value>(self, parameters: &[P], build: impl Fn(&mut Case, &P) -> Expr<U>) {
        self.run(parameters.len(), U::DTYPE, &|case, n| Box::new(build(case, &parameters[n])));
    }

    #[track_caller]
    fn run(self, count: usize, dtype: &str, build: &dyn Fn(&mut Case, usize) -> Box<dyn Outcome>) {
        assert!(count > 0, "`{}` has no cases", self.expression);
        // A driver may sample none of this check's cases.
        python::expect_numpy();
        let mut hasher = DefaultHasher::new();
        (self.expression, dtype).hash(&mut hasher);
        let (seed, at) = (hasher.finish(), std::panic::Location::caller());
        let by_default = usize::from(seed.is_multiple_of(self.one_in));
        each_device(|device| {
            let prepare = |n| {
                let mut case = Case::new(device, seed ^ n as u64, self.values);
                (build(&mut case, n), case)
            };
            let mut cases: Vec<_> = (0..count).map(prepare).collect();
            fastrand::Rng::with_seed(seed).shuffle(&mut cases);
            // A sample should not be spent on inputs that are all but empty.
            cases.sort_by_key(|(_, case)| case.longest < 8);
            for (outcome, case) in cases.into_iter().take(sample_size(device, by_default)) {
                if let Err(wrong) = self.compare(&*outcome, case) {
                    panic!("{at}: `{}` as {dtype} on {device}\n{wrong}", self.expression);
                }
            }
            Ok(())
        });
    }

    fn compare(self, outcome: &dyn Outcome, mut case: Case) -> Result<(), String> {
        let Self { expression, epsilons, of_largest, .. } = self;
        let inputs = json!({ "arrays": case.arrays, "variables": case.variables });
        let mut request = inputs.clone();
        request["expression"] = expression.into();
        (request["epsilons"], request["of_largest"]) = (epsilons.into(), of_largest.into());
        match outcome.send(&mut case.bytes).map_err(|error| (error.kind(), error.to_string())) {
            Ok(result) => request["result"] = result,
            Err((ErrorKind::Unsupported, message))
                if message.contains("f64") && !case.device.limits().has_f64() =>
            {
                return Ok(());
            }
            Err((ErrorKind::Shape | ErrorKind::InvalidInput | ErrorKind::Fault, message)) => {
                request["error"] = message.into();
            }
            Err((_, message)) => return Err(format!("{message}\ngiven {inputs}")),
        }
        python::ask(&request, &case.bytes).map_or(Ok(()), |it| Err(format!("{it}\ngiven {inputs}")))
    }
}

/// Each of `shapes` with each of its axes.
pub fn shapes_and_axes<'a>(shapes: &[&'a [usize]]) -> Vec<(&'a [usize], usize)> {
    shapes.iter().flat_map(|&shape| (0..shape.len()).map(move |axis| (shape, axis))).collect()
}

fn sample_size(device: &Device, by_default: usize) -> usize {
    match std::env::var("GRIDLOOM_TEST_SAMPLE") {
        _ if device.info().api() == Api::Cpu => usize::MAX,
        Ok(count) => count.parse().expect("GRIDLOOM_TEST_SAMPLE is a number"),
        Err(_) => by_default,
    }
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn a_wrong_answer_fails_its_check() {
    let fails = |expression| {
        let check = numpy(expression).within(4.0).values(Values::Between(1.0, 2.0));
        std::panic::catch_unwind(|| check.shapes(&[&[9]]).unary(Expr::<f32>::clone)).is_err()
    };
    python::expect_numpy();
    let wrong = ["a * 1.00001", "a * np.nan", "a * np.inf", "a[None]", "a[9]", "typo"];
    assert!(wrong.into_iter().all(fails) && !fails("a"));
}
