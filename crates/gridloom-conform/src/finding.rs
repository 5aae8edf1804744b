//! How a check ends, and the comparisons that end it.

use std::fmt::{Debug, Display};

use cl3::error_codes::error_text;
use gridloom_backends::opencl::api::Failure;
use serde::{Deserialize, Serialize};

/// A check, or a step of one, goes on while this is `Ok`.
pub type Finding<T = ()> = Result<T, Stop>;

pub enum Stop {
    /// The rule does not apply, for this reason.
    Skip(String),
    /// A call gave an error code.
    Refusal(Failure),
    Mismatch {
        expected: String,
        seen: String,
    },
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Refusal(failure)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail { expected: String, seen: String },
    Skip { reason: String },
    Crash { reason: String },
    Timeout { reason: String },
}

impl Verdict {
    pub const OUTCOMES: [&str; 5] = ["pass", "fail", "skip", "crash", "timeout"];

    pub fn outcome(&self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail { .. } => "fail",
            Self::Skip { .. } => "skip",
            Self::Crash { .. } => "crash",
            Self::Timeout { .. } => "timeout",
        }
    }

    pub fn is_bad(&self) -> bool {
        !matches!(self, Self::Pass | Self::Skip { .. })
    }
}

impl From<Finding> for Verdict {
    fn from(finding: Finding) -> Self {
        match finding {
            Ok(()) => Self::Pass,
            Err(Stop::Skip(reason)) => Self::Skip { reason },
            Err(Stop::Mismatch { expected, seen }) => Self::Fail { expected, seen },
            Err(Stop::Refusal(failure)) => {
                Self::Fail { expected: "CL_SUCCESS".into(), seen: failure.to_string() }
            }
        }
    }
}

pub fn skip<T>(reason: impl Display) -> Finding<T> {
    Err(Stop::Skip(reason.to_string()))
}

/// Skips the check unless its rule applies.
pub fn need(applies: bool, otherwise: impl Display) -> Finding {
    if applies { Ok(()) } else { skip(otherwise) }
}

pub fn mismatch<T>(expected: impl Display, seen: impl Display) -> Finding<T> {
    Err(Stop::Mismatch { expected: expected.to_string(), seen: seen.to_string() })
}

pub fn expect(holds: bool, expected: impl Display, seen: impl Display) -> Finding {
    if holds { Ok(()) } else { mismatch(expected, seen) }
}

pub fn same<T: PartialEq + Debug>(what: &str, expected: T, seen: T) -> Finding {
    expect(expected == seen, format!("{what} = {expected:?}"), format!("{seen:?}"))
}

pub fn at_least<T: PartialOrd + Display>(what: &str, least: T, seen: T) -> Finding {
    expect(seen >= least, format!("{what} >= {least}"), seen)
}

pub fn same_data<T: PartialEq + Debug>(expected: &[T], seen: &[T]) -> Finding {
    alike_data(expected, seen, T::eq)
}

/// Compares two arrays of one length, and reports the first difference.
pub fn alike_data<T: Debug>(expected: &[T], seen: &[T], alike: impl Fn(&T, &T) -> bool) -> Finding {
    let mut wrong = (0..expected.len()).filter(|&index| !alike(&expected[index], &seen[index]));
    let Some(first) = wrong.next() else { return Ok(()) };
    mismatch(
        format!("element {first} = {:?}", expected[first]),
        format!("{:?} ({} of {} are wrong)", seen[first], wrong.count() + 1, expected.len()),
    )
}

/// Expects a call to fail with `code`.
pub fn refused<T>(code: i32, call: Finding<T>) -> Finding {
    refused_with_any(&[code], call)
}

/// For a call that breaks several rules at once: the driver may report whichever it likes.
pub fn refused_with_any<T>(codes: &[i32], call: Finding<T>) -> Finding {
    let expected = codes.iter().map(|&code| error_text(code)).collect::<Vec<_>>().join(" or ");
    match call {
        Ok(_) => mismatch(expected, "CL_SUCCESS"),
        Err(Stop::Refusal(failure)) => expect(codes.contains(&failure.code), expected, failure),
        Err(other) => Err(other),
    }
}
