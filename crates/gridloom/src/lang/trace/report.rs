//! `assert!` and `print!`.

use gridloom_ir::{Piece, Stmt};

use super::tracer::{self, locate};
use super::val::{Id, Val, unit};

/// Faults with `message` unless `condition` holds.
#[track_caller]
pub fn assert(condition: Val<bool>, message: &str) -> Val<()> {
    locate();
    condition.0.num().assert(message);
    unit()
}

/// Prints each value after its text, and then `last`. A value has its decimals, if they are given,
/// and whether it is shown by `{:?}`.
#[track_caller]
pub fn print(values: &[(&str, Id, Option<u8>, bool)], last: &str) -> Val<()> {
    locate();
    let text = |text: &str| (!text.is_empty()).then(|| Piece::Text(text.to_owned()));
    let mut pieces = Vec::new();
    for &(before, value, decimals, debug) in values {
        let num = value.num();
        pieces.extend(text(before));
        pieces.extend(num.value().map(
            |value| match decimals.filter(|_| !num.scalar().is_integer()) {
                None if debug => Piece::Debug(value),
                decimals => Piece::Value(value, decimals),
            },
        ));
    }
    pieces.extend(text(last));
    tracer::push(Stmt::Print(pieces));
    unit()
}
