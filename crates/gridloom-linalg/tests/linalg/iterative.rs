//! The Krylov methods.

use gridloom::ErrorKind::{Convergence, InvalidInput, Shape};
use gridloom::prelude::*;
use gridloom::{CommandKind, Result};
use gridloom_linalg::Solution;
use gridloom_linalg::prelude::*;

use crate::common::each_device;
use crate::failures::assert_error;
use crate::host::{C, Matrix, epsilon, narrow};
use crate::matrices::Maker;
use crate::{each_handle, each_type};

/// The five-point Laplacian of a square grid. A `wind` makes it unsymmetric, and in a complex type
/// the couplings have a phase.
pub fn plate<T: Scalar>(device: &Device, side: usize, wind: f64) -> Result<Csr<T>> {
    let coupling = if T::IS_COMPLEX { -C::cis(0.3) } else { -C::ONE };
    let element = |at: usize| {
        let (i, j) = (at / (side * side), at % (side * side));
        narrow(match (i / side).abs_diff(j / side) + (i % side).abs_diff(j % side) {
            0 => 4.0.into(),
            1 if i < j => coupling + wind,
            1 => coupling.conj() - wind,
            _ => C::ZERO,
        })
    };
    let dense: Vec<T> = (0..side.pow(4)).map(element).collect();
    Csr::from_dense(Array::from_shape(device, [side * side; 2], &dense)?)
}

pub fn side<T: Scalar>(device: &Device, len: usize) -> Result<Array<T>> {
    Matrix::upload::<T>(device, &[Maker::new::<T>(4).random(len, 1)])?.flatten().eval()
}

/// What each of the three solvers makes of the same arguments.
macro_rules! all_solvers {
    ($($call:tt)*) => {
        [Cg::new()$($call)*, BiCgStab::new()$($call)*, Gmres::new()$($call)*]
    };
}

#[track_caller]
fn assert_solves<T: Scalar>(
    a: &Expr<T>,
    b: &Array<T>,
    solution: &Solution<T>,
    tolerance: f64,
) -> Result<()> {
    let length = |x: &Expr<T>| x.vector_norm(2.0).item().map(Real::to_f64);
    let residual = length(&(a.matmul(solution.x()) - b))? / length(b)?;
    assert!(residual <= tolerance + 100.0 * epsilon::<T>(), "{residual}");
    assert!((solution.residual() - residual).abs() <= 100.0 * epsilon::<T>());
    Ok(())
}

fn converge<T: Scalar>(device: &Device) -> Result<()> {
    let (b, tolerance) = (side::<T>(device, 100)?, epsilon::<T>().powf(0.7));
    let a = plate::<T>(device, 10, 0.0)?;
    for solution in all_solvers!(.tolerance(tolerance).solve(&a, &b)) {
        assert_solves(&a.to_dense(), &b, &solution?, tolerance)?;
    }
    let windy = plate::<T>(device, 10, 0.4)?.to_dense().eval()?;
    assert_solves(&windy, &b, &BiCgStab::new().tolerance(tolerance).solve(&windy, &b)?, tolerance)?;
    assert_solves(
        &windy,
        &b,
        &Gmres::new().tolerance(tolerance).restart(7).solve(&windy, &b)?,
        tolerance,
    )
}

#[test]
fn solvers_meet_their_tolerance() {
    each_device(converge::<Complex<f32>>);
}

#[test]
fn thorough_solvers_meet_their_tolerance_in_every_type() {
    each_handle(|device| each_type!(converge(device)));
}

#[test]
fn thorough_a_preconditioner_or_a_guess_saves_steps() {
    each_device(|device| {
        let weights = Expr::<f32>::linspace(device, 1.0, 6.0, 64);
        let a = (plate::<f32>(device, 8, 0.0)?.to_dense() * &weights * weights.insert_axis(1))
            .eval()?;
        let (b, diagonal) = (side::<f32>(device, 64)?, a.diagonal(0).eval()?);
        let jacobi = |r: &Array<f32>| r / &diagonal;
        let exact = a.inv();
        let runs = [
            all_solvers!(.solve(&a, &b)),
            all_solvers!(.preconditioner(jacobi).solve(&a, &b)),
            all_solvers!(.preconditioner(&exact).solve(&a, &b)),
            all_solvers!(.guess(a.solve(&b)).solve(&a, &b)),
        ];
        for method in 0..3 {
            let solutions = runs.each_ref().map(|run| run[method].clone().unwrap());
            solutions.iter().try_for_each(|solution| assert_solves(&a, &b, solution, 1e-5))?;
            let [plain, scaled, inverted, guessed] = solutions.map(|it| it.iterations());
            assert!(
                scaled < plain && inverted == 1 && guessed == 0,
                "{plain} {scaled} {inverted} {guessed}"
            );
        }
        Ok(())
    });
}

#[test]
fn sides_of_any_size_and_shape_are_solved() {
    each_device(|device| {
        let double = |x: &Array<f32>| x * 2.0;
        for (shape, value) in
            [(&[3, 4][..], 1e30), (&[5], 1e-30), (&[5], 0.0), (&[], 1.0), (&[0], 1.0)]
        {
            let b = Expr::full(device, shape, value);
            for solution in all_solvers!(.solve(double, &b)) {
                let x = solution?.x().clone();
                assert_eq!(x.shape(), shape);
                assert!(x.to_vec()?.iter().all(|x| (x * 2.0 - value).abs() <= value * 1e-5));
            }
        }
        Ok(())
    });
}

#[test]
fn thorough_a_tolerance_beyond_the_precision_ends_at_the_rounding_errors() {
    each_device(|device| {
        let (a, b) = (plate::<f32>(device, 12, 0.0)?, Expr::ones(device, [144]));
        for solution in all_solvers!(.tolerance(0.0).solve(&a, &b)) {
            let solution = solution?;
            assert!(solution.residual() < 1e-5 && solution.iterations() < 400, "{solution:?}");
        }
        Ok(())
    });
}

#[test]
fn not_converging_is_an_error() {
    each_device(|device| {
        let (a, b) = (plate::<f32>(device, 6, 0.0)?, side::<f32>(device, 36)?);
        let singular = |x: &Array<f32>| x * Expr::<f32>::arange(device, 36).minimum(1.0);
        let failures = [
            (
                all_solvers!(.max_iterations(3).solve(&a, &b)),
                Convergence,
                "has not converged after 3 iterations",
            ),
            (all_solvers!(.solve(singular, &b)), Convergence, "where 1.0e-5 is wanted"),
            (
                all_solvers!(.solve(|x: &Array<f32>| x * 0.0, &b)),
                Convergence,
                "makes no more progress",
            ),
            (all_solvers!(.solve(&a, &b * f32::NAN)), Convergence, "met a NaN"),
            (
                all_solvers!(.preconditioner(|x: &Array<f32>| x * f32::NAN).solve(&a, &b)),
                Convergence,
                "met a NaN",
            ),
            (all_solvers!(.solve(|x: &Array<f32>| x.sum(), &b)), Shape, "must keep the shape"),
            (all_solvers!(.guess(0.0).solve(&a, &b)), Shape, "the guess has shape []"),
            (all_solvers!(.tolerance(f64::NAN).solve(&a, &b)), InvalidInput, "tolerance"),
        ];
        for solution in all_solvers!(.max_iterations(3).accept_unconverged().solve(&a, &b)) {
            let solution = solution?;
            assert!(solution.iterations() == 3 && solution.residual() > 1e-3);
            assert_solves(&a.to_dense(), &b, &solution, 0.5)?;
        }
        for (results, kind, part) in failures {
            for result in results {
                assert_error(result.clone().err(), kind, part);
                assert_error(result.err(), kind, "iterative.rs:");
            }
        }
        Ok(())
    });
}

#[test]
fn thorough_the_host_does_not_wait_at_each_step() {
    each_device(|device| {
        let a = |x: &Array<f32>| x * Expr::linspace(device, 1.0, 3000.0, 3000);
        let b = side::<f32>(device, 3000)?;
        let solvers: [&dyn Fn() -> Result<usize>; 4] = [
            &|| Ok(Cg::new().solve(a, &b)?.iterations()),
            &|| Ok(BiCgStab::new().solve(a, &b)?.iterations()),
            &|| Ok(Gmres::new().restart(150).solve(a, &b)?.iterations()),
            &|| Ok(Lanczos::new(1, Which::Largest).basis(60).solve(a, device, 3000)?.iterations()),
        ];
        for solver in solvers {
            let (steps, profile) = device.profile(solver)?;
            let reads =
                profile.commands().iter().filter(|it| it.kind() == CommandKind::Download).count();
            assert!(4 * reads < steps, "{reads} reads in {steps} steps");
        }
        Ok(())
    });
}

/// Compares with the eigenvalues of the dense matrix, which are at `expected` in ascending order.
fn assert_finds<T: Scalar>(
    a: impl Operator<T>,
    dense: &Expr<T>,
    which: Which,
    expected: &[u32],
) -> Result<()> {
    let (device, len) = (dense.device()?.unwrap(), dense.shape()?[0]);
    let pairs = Lanczos::new(expected.len(), which).solve(a, device, len)?;
    let (values, vectors) = (pairs.values(), pairs.vectors());
    assert_eq!(vectors.shape(), [len, expected.len()]);
    let bound =
        30.0 * len as f64 * epsilon::<T>() * dense.matrix_norm(MatrixNorm::Two).item()?.to_f64();
    let expected = dense.eigvalsh().take(Array::from_slice(device, expected)?);
    for error in [(values - expected).cast(), dense.matmul(vectors) - vectors * values.cast::<T>()]
    {
        assert!(
            error.vector_norm(f64::INFINITY).item()?.to_f64() <= bound,
            "{which:?}: {values:?}"
        );
    }
    Matrix::read(vectors)?[0].assert_orthonormal::<T>("the eigenvectors");
    Ok(())
}

fn lanczos<T: Scalar>(device: &Device) -> Result<()> {
    // The second and third values from each end are equal.
    let a = plate::<T>(device, 8, 0.0)?;
    assert_finds(&a, &a.to_dense(), Which::Smallest, &[0, 1, 2, 3])?;
    assert_finds(&a, &a.to_dense(), Which::Largest, &[61, 62, 63])?;
    let shifted = a.to_dense() - Expr::eye(device, 64) * T::of(4.1);
    assert_finds(&shifted, &shifted, Which::LargestMagnitude, &[0, 63])
}

#[test]
fn lanczos_finds_either_end_with_its_repeats() {
    each_device(lanczos::<Complex<f32>>);
}

#[test]
fn thorough_lanczos_works_in_every_type() {
    each_handle(|device| each_type!(lanczos(device)));
}

#[test]
fn thorough_lanczos_takes_degenerate_operators() {
    each_device(|device| {
        let diagonal =
            |values: Expr<f32>| Ok::<_, gridloom::Error>(Expr::eye(device, values.len()?) * values);
        let steps = Expr::<f32>::arange(device, 80);
        for (dense, expected) in [
            (diagonal(&steps * 0.0)?, &[78, 79][..]),
            (diagonal(&steps * 0.0 + 1.0)?, &[77, 78, 79]),
            (diagonal(steps.minimum(76.0))?, &[75, 76, 77, 78, 79]),
            (diagonal(&steps * 1e30)?, &[79]),
            (diagonal(&steps * 1e-30)?, &[79]),
            (diagonal(steps.eq(0.0).select(2.0, 1.0 - (&steps / 1e3).powi(2)))?, &[79]),
            (diagonal(Expr::arange(device, 200) % 2.0)?, &Vec::from_iter(170..200)),
            (Expr::ones(device, [80, 80]), &[78, 79]),
            (diagonal(steps.slice(s![..3]))?, &[0, 1, 2]),
            (diagonal(steps.slice(s![..1]))?, &[0]),
            (diagonal(steps.clone())?, &[]),
            (diagonal(steps.slice(s![..0]))?, &[]),
        ] {
            assert_finds(&dense, &dense, Which::Largest, expected)?;
        }
        Ok(())
    });
}

#[test]
fn lanczos_says_why_it_fails() {
    each_device(|device| {
        let a = plate::<f32>(device, 10, 0.0)?;
        let few = Lanczos::new(2, Which::Smallest);
        assert_error(
            few.clone().max_iterations(5).solve(&a, device, 100).err(),
            Convergence,
            "0 of 2",
        );
        assert_error(few.solve(|x: &Array<f32>| x / 0.0, device, 100).err(), Convergence, "NaN");
        assert_error(few.solve(&a, device, 1).err(), InvalidInput, "do not have 2 eigenvalues");
        assert_error(few.solve(&a, device, 99).err(), Shape, "100 columns");
        Ok(())
    });
}
