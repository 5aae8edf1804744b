//! The limit on what kernels count in 32 bits.

use crate::{Error, ErrorKind, Result};

/// The most elements that kernels number with a `u32`. It leaves room to add two such numbers.
const MOST_NUMBERED: usize = 1 << 31;

/// Refuses over [`MOST_NUMBERED`] of `what`.
pub(super) fn check_numbered(count: usize, what: &str) -> Result<()> {
    if count <= MOST_NUMBERED {
        return Ok(());
    }
    let message = format!("there are {count} {what}, and the most is {MOST_NUMBERED}");
    Err(Error::new(ErrorKind::Limit, message))
}
