//! The checks and errors that several operations share.

use gridloom::{Error, ErrorKind, Result};

pub fn shape_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Shape, message)
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

pub fn check_positive(value: f64, name: &str) -> Result<()> {
    if value > 0.0 && value.is_finite() {
        return Ok(());
    }
    Err(invalid(format!("{name} must be above zero and finite, not {value}")))
}

/// Checks that there is one of `values` for each axis.
pub fn check_one_for_each_axis<V: std::fmt::Debug>(
    shape: &[usize],
    values: &[V],
    name: &str,
) -> Result<()> {
    if values.len() == shape.len() {
        return Ok(());
    }
    Err(shape_error(format!(
        "shape {shape:?} needs a {name} for each of its {} axes, not {values:?}",
        shape.len()
    )))
}
