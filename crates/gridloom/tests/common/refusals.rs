//! Checks the mistake that an expression carries.

use gridloom::ErrorKind;
use gridloom::prelude::*;

/// Reading `result` must give an error of this `kind` that names the `cause` and the caller's line.
#[track_caller]
pub fn refused<T: Element>(result: Expr<T>, kind: ErrorKind, cause: &str) {
    let error = result.to_vec().err().expect("it is refused");
    let (message, line) = (error.to_string(), std::panic::Location::caller().line());
    assert_eq!(error.kind(), kind, "{message}");
    assert!(
        message.contains(cause) && message.contains(&format!("mistakes.rs:{line}:")),
        "{message}"
    );
}
