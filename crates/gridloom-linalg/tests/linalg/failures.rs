//! What cannot be computed is an error that says why, and never a hang or a quiet wrong answer.

use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};
use gridloom_linalg::prelude::*;

use crate::common::each_device;
use crate::each_handle;

/// An item, a group and a library or blocks each take one of these counts and orders.
const BATCHES: [(usize, usize); 3] = [(300, 3), (20, 20), (2, 140)];

/// Positive definite matrices, of which the last but one is `spoiled`.
fn batch(
    device: &Device,
    (count, order): (usize, usize),
    spoiled: Expr<f32>,
) -> Result<Array<f32>> {
    let mut a = (Expr::eye(device, order) + 0.5).broadcast([count, order, order]).eval()?;
    a.assign_slice(s![count - 2], spoiled).map(|()| a)
}

#[track_caller]
fn assert_fault<T: Element>(result: &Expr<T>, matrix: usize, why: &str) {
    assert_error(
        result.to_vec().err(),
        ErrorKind::Fault,
        &format!("matrix {matrix} of the batch {why}"),
    );
}

#[track_caller]
pub fn assert_error(error: Option<Error>, kind: ErrorKind, part: &str) {
    let error = error.unwrap_or_else(|| panic!("there is no error about `{part}`"));
    assert!(error.kind() == kind && error.to_string().contains(part), "{error}");
}

#[test]
fn a_singular_matrix_is_named_and_has_a_determinant_of_zero() {
    each_handle(|device| {
        for sizes @ (count, order) in BATCHES {
            let no_middle = Expr::<f32>::arange(device, order).ne((order / 2) as f32).cast::<f32>();
            let lacks_a_column = (Expr::eye(device, order) + 0.5) * no_middle;
            let b = Expr::ones(device, [order]);
            let a = batch(device, sizes, lacks_a_column.clone())?;
            for x in [a.solve_triangular(Triangle::Upper, &b), a.cholesky_solve(&b)] {
                assert_fault(&x, count - 2, "is singular");
            }
            for spoiled in [lacks_a_column, Expr::ones(device, []), Expr::zeros(device, [])] {
                let a = batch(device, sizes, spoiled)?;
                for x in [a.solve(&b), a.inv(), a.lu().solve(&b)] {
                    assert_fault(&x, count - 2, "is singular");
                }
                let (sign, logarithm) = a.slogdet();
                let last_two = |all: Expr<f32>| all.slice(s![-2..]).to_vec();
                assert_eq!(last_two(sign)?, [0.0, 1.0]);
                assert_eq!(last_two(logarithm)?[0], f32::NEG_INFINITY);
                let determinants = last_two(a.det())?;
                assert_eq!(determinants[0], 0.0);
                assert!((determinants[1] / (1.0 + order as f32 / 2.0) - 1.0).abs() < 1e-3);
            }
        }
        Ok(())
    });
}

#[test]
fn a_matrix_that_is_not_positive_definite_is_named() {
    each_handle(|device| {
        for sizes @ (count, order) in BATCHES {
            for last in [-1.0, 0.0, f32::NAN, f32::INFINITY] {
                let is_last = Expr::<u32>::arange(device, order).eq(order as u32 - 1);
                let is_corner = is_last.insert_axis(1) & is_last;
                let a = batch(device, sizes, is_corner.select(last, Expr::eye(device, order)))?;
                assert_fault(&a.cholesky(), count - 2, "is not positive definite");
            }
        }
        Ok(())
    });
}

#[test]
fn nan_and_infinity_spread_or_are_named_and_never_hang() {
    each_handle(|device| {
        for sizes @ (count, order) in BATCHES {
            for bad in [f32::NAN, f32::INFINITY] {
                let one_bad = (Expr::eye(device, order) + 0.5).scatter(2 * order as u32 + 1, bad);
                let a = batch(device, sizes, one_bad)?;
                let why = "has a NaN or an infinity";
                let ((values, vectors), (u, singular, vh)) = (a.eigh(), a.svd());
                for result in [values, vectors, u, singular, vh, a.eigvalsh(), a.pinv()] {
                    assert_fault(&result, count - 2, why);
                }
                assert_fault(&a.matrix_rank(), count - 2, why);

                let solved = a.solve(Expr::ones(device, [order])).sum_axis(1);
                let spread = [a.det(), a.qr().1.sum_axes([1, 2]), solved];
                for (k, result) in spread.iter().enumerate().take(if bad.is_nan() { 3 } else { 2 })
                {
                    println!("result {k} of order {order}, with {bad}");
                    assert_eq!((!result.is_finite()).nonzero()?.to_vec()?, [count as u64 - 2]);
                }
            }
        }
        Ok(())
    });
}

#[test]
fn a_fault_in_the_operand_reaches_every_result() {
    each_handle(|device| {
        for order in [3, 50] {
            let quotient = (1 / Array::<i32>::zeros(device, [1])?).cast::<f32>();
            let a = (Expr::eye(device, order) + quotient).eval()?;
            for result in [a.inv(), a.det(), a.cholesky(), a.qr().0, a.eigh().1, a.svd().0] {
                assert_error(result.to_vec().err(), ErrorKind::Fault, "by zero");
            }
        }
        Ok(())
    });
}

#[test]
fn a_mistake_names_its_cause_and_its_line() {
    each_device(|device| {
        let ones = |shape: &[usize]| Expr::<f32>::ones(device, shape);
        let (wide, vector, square) = (ones(&[2, 3]), ones(&[3]), ones(&[3, 3]));
        let first = line!() + 2;
        let mistakes = [
            (wide.inv(), "`inv` needs a square matrix, but the shape is [2, 3]"),
            (wide.det(), "`det` needs a square matrix"),
            (wide.slogdet().1, "`slogdet` needs a square matrix"),
            (wide.cholesky(), "`cholesky` needs a square matrix"),
            (wide.eigh().0, "`eigh` needs a square matrix"),
            (wide.lu().solve(ones(&[2])), "`solve` needs a square matrix"),
            (vector.svd().1, "`svd` needs a matrix, but the shape is [3]"),
            (vector.pinv(), "`pinv` needs a matrix"),
            (vector.matrix_norm(MatrixNorm::One), "`matrix_norm` needs a matrix"),
            (wide.lstsq(&vector), "the matrix has 2 rows, but the right-hand side has 3"),
            (square.solve(1.0), "a scalar is not a right-hand side"),
            (ones(&[2, 3, 3]).solve(ones(&[4, 3, 1])), "do not broadcast together"),
            (square.pinv_with_cutoff(-1.0), "must be zero or more"),
            (square.vector_norm(f64::NAN), "cannot be NaN"),
            (square.vector_norm_axis(2, 3.0), "axis 2"),
            (ones(&[1 << 20, 1 << 20]).qr().0, "elements a matrix"),
            (square.inv(), "is singular"),
        ];
        for ((result, cause), line) in mistakes.into_iter().zip(first..) {
            let message = result.to_vec().unwrap_err().to_string();
            assert!(
                message.contains(cause) && message.contains(&format!("failures.rs:{line}:")),
                "{message}"
            );
        }
        Ok(())
    });
}
