//! Krylov methods, which need nothing of a matrix but its products with vectors.
//!
//! Every number that a step needs stays on the device, so the host only queues steps. It looks at
//! their progress now and then, and steps that it has queued past the goal change nothing.

mod basis;
mod bicgstab;
mod cg;
mod gmres;
mod lanczos;
mod operator;
mod solver;

use gridloom::prelude::*;

pub use self::bicgstab::BiCgStab;
pub use self::cg::Cg;
pub use self::gmres::Gmres;
pub use self::lanczos::{Eigenpairs, Lanczos, Which};
pub use self::operator::Operator;
pub use self::solver::Solution;
use crate::Scalar;
use crate::failure::invalid;
use crate::scalar::{conjugated, quotient};

/// The steps to take before the host next looks, after `taken`. At most a fifth of all are wasted.
fn steps_before_a_look(taken: usize) -> usize {
    (taken / 4).clamp(2, 64)
}

fn inner_product<T: Scalar>(a: &Expr<T>, b: &Expr<T>) -> Expr<T> {
    (conjugated(a) * b).sum()
}

/// `a / b` while a method `is_active` and has not broken down, and otherwise zero.
#[device_fn]
fn ratio<T: Scalar>(is_active: bool, a: T, b: T) -> T {
    if is_active & (b != T::ZERO) { quotient(a, b) } else { T::ZERO }
}

fn check_tolerance(tolerance: f64) -> gridloom::Result<()> {
    match tolerance >= 0.0 {
        true => Ok(()),
        false => Err(invalid(format!("a tolerance must be zero or more, not {tolerance}"))),
    }
}
