//! Errors. A matrix that cannot be factorised is a fault, so that no operation need wait.

use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};

pub fn shape_error(message: String) -> Error {
    Error::new(ErrorKind::Shape, message)
}

pub fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

pub fn not_converged(message: String) -> Error {
    Error::new(ErrorKind::Convergence, message)
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
pub enum Failure {
    Singular,
    NotPositiveDefinite,
    NotFinite,
    NotConverged,
}

#[device_fn]
pub fn report(failure: Option<Failure>, matrix: usize) {
    match failure {
        None => {}
        Some(Failure::Singular) => panic!("matrix {matrix} of the batch is singular"),
        Some(Failure::NotPositiveDefinite) => {
            panic!("matrix {matrix} of the batch is not positive definite")
        }
        Some(Failure::NotFinite) => panic!("matrix {matrix} of the batch has a NaN or an infinity"),
        Some(Failure::NotConverged) => panic!("matrix {matrix} of the batch did not converge"),
    }
}

/// Gives `result` a fault if any matrix has `failed`.
pub fn fail_where<T: Element>(
    failed: &Expr<bool>,
    failure: Failure,
    result: &mut Array<T>,
) -> Result<()> {
    check_matrices(&failed.eval()?, failure, result).launch(failed.len()?)
}

/// `_result` is never written. A fault marks every array that its launch takes mutably.
#[kernel]
fn check_matrices<T: Element>(failed: &[bool], failure: Failure, _result: &mut [T]) {
    let matrix = global_id(0);
    report(failed[matrix].then_some(failure), matrix);
}
