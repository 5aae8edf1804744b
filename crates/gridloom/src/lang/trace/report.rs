//! `assert!` and `print!`.

use gridloom_ir::{FaultRecord, Piece, Scalar, SiteKind, Stmt, Value};

use super::num::Num;
use super::term::Term;
use super::tracer::{self, locate};
use super::val::{Id, Val, unit};

/// A value to show: the text before it, its decimals if they are given, and whether by `{:?}`.
type Shown<'a> = (&'a str, Id, Option<u8>, bool);

/// Faults with `message` unless `condition` holds.
#[track_caller]
pub fn assert(condition: Val<bool>, message: &str) -> Val<()> {
    locate();
    condition.0.num().assert(message);
    unit()
}

/// Faults with a message that shows each value, and then `last`.
#[track_caller]
pub fn fail(values: &[Shown<'_>], last: &str) -> Val<()> {
    locate();
    if values.len() > FaultRecord::MAX_DETAILS {
        let most = FaultRecord::MAX_DETAILS;
        tracer::refuse(format_args!("a fault's message can show at most {most} values"));
        return unit();
    }
    let (mut details, mut scalars) = (Vec::new(), Vec::new());
    let pieces = pieces(values, last, |num| {
        let scalar = num.scalar();
        let bits = if scalar.is_float() { num.bitcast(scalar.unsigned()) } else { num };
        details.push(bits.cast(scalar.unsigned()).cast(Scalar::U64));
        scalars.push(scalar);
        Some(Value(scalars.len() as u32 - 1))
    });
    Num::from(false).check(tracer::site(SiteKind::Formatted(pieces, scalars)), &details);
    unit()
}

/// Prints each value, and then `last`.
#[track_caller]
pub fn print(values: &[Shown<'_>], last: &str) -> Val<()> {
    locate();
    tracer::push(Stmt::Print(pieces(values, last, Num::value)));
    unit()
}

fn pieces(
    values: &[Shown<'_>],
    last: &str,
    mut name: impl FnMut(Num) -> Option<Value>,
) -> Vec<Piece> {
    let text = |text: &str| (!text.is_empty()).then(|| Piece::Text(text.to_owned()));
    let mut pieces = Vec::new();
    for &(before, value, decimals, debug) in values {
        let num = match value.term().target().read() {
            Term::Scalar(num) => num,
            _ => Term::refused("a device can show only integers, floats and `bool`s").into(),
        };
        pieces.extend(text(before));
        pieces.extend(name(num).map(
            |value| match decimals.filter(|_| !num.scalar().is_integer()) {
                None if debug => Piece::Debug(value),
                decimals => Piece::Value(value, decimals),
            },
        ));
    }
    pieces.extend(text(last));
    pieces
}
