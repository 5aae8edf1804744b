//! The errors that several operations give.

use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};

pub fn shape_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Shape, message)
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

/// The length of an operand that must have one axis, and an element.
pub fn vector_len<T: Element>(vector: &Expr<T>, name: &str) -> Result<usize> {
    match *vector.shape()? {
        [len] if len > 0 => Ok(len),
        ref shape => Err(shape_error(format!(
            "{name} must be a vector with an element, not of shape {shape:?}"
        ))),
    }
}
