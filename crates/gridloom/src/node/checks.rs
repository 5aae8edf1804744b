//! What becomes of the checks in an element-wise operation.
//!
//! A failed check is normally a fault at once. It can instead become data, a [`Failure`], which a
//! later operation turns into the very same fault.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::mem;
use std::panic::Location;
use std::sync::{Mutex, PoisonError};

use gridloom_ir::{
    BinaryOp, Block, Builder, CompareOp, Scalar, Site, SiteId, Stmt, Value, Variable,
};

use crate::Result;
use crate::lang::{Element, Function};

/// A check that failed, or all zeros.
#[derive(Clone, Copy, Default, Element)]
pub(crate) struct Failure {
    /// The check's number, above the length that the index exceeded.
    pub(crate) what: u64,
    index: u64,
}

/// Longer lengths are reported as the longest that fits.
const LENGTH_BITS: i128 = 40;
const LONGEST: i128 = (1 << LENGTH_BITS) - 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Checks {
    /// They fault.
    Kept,
    /// They do not, and the operation gives what it would give after the fault.
    Dropped,
    /// The operation gives its first [`Failure`] in place of its result.
    Recorded(&'static Origin),
    /// The operation takes a value and a [`Failure`], and gives the value. If the failure has this
    /// origin, it faults.
    Replayed(&'static Origin),
}

/// The checks of one function, as called from one line.
pub(crate) struct Origin {
    key: OriginKey,
    /// The number of the first. No other origin's checks have the same numbers, and none has zero.
    first: usize,
    pub(crate) sites: Vec<Site>,
}

type OriginKey = (TypeId, Option<&'static Location<'static>>);

impl Origin {
    /// They last for good, and there are no more of them than the program's text has calls.
    pub(crate) fn of(
        key: OriginKey,
        find_sites: impl FnOnce() -> Result<Vec<Site>>,
    ) -> Result<&'static Self> {
        static KNOWN: Mutex<Vec<&'static Origin>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(origin) = known.iter().find(|origin| origin.key == key) {
            return Ok(origin);
        }
        let first = known.last().map_or(1, |last| last.first + last.sites.len());
        Ok(known.push_mut(Box::leak(Box::new(Self { key, first, sites: find_sites()? }))))
    }

    fn number_of(&self, site: &Site) -> usize {
        let place = self.sites.iter().position(|own| own == site);
        self.first + place.expect("a function has the same checks wherever it is inlined")
    }

    fn replay(&self, b: &mut Builder, what: Value, index: Value) {
        let failed = b.binary_with(BinaryOp::Shr, what, LENGTH_BITS);
        let details = Some([index, b.binary_with(BinaryOp::And, what, LONGEST)]);
        for (number, site) in (self.first..).zip(&self.sites) {
            let holds = b.compare_with(CompareOp::Ne, failed, number as i128);
            let site = b.site(site.clone());
            b.push(Stmt::Check { holds, site, details });
        }
    }
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        self.first == other.first
    }
}

impl Eq for Origin {}

impl Hash for Origin {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.first.hash(state);
    }
}

impl Checks {
    /// Appends a call of `function`, with its checks treated this way.
    pub(crate) fn inline(
        self,
        function: Function,
        b: &mut Builder,
        leaves: &[Value],
    ) -> Result<Vec<Value>> {
        match self {
            Self::Kept => (function.inline)(b, leaves),
            Self::Dropped => Recorder::new(b, None).call(b, function, leaves),
            Self::Recorded(origin) => {
                let recorder = Recorder::new(b, Some(origin));
                recorder.call(b, function, leaves)?;
                Ok(vec![b.get(recorder.what), b.get(recorder.index)])
            }
            Self::Replayed(origin) => {
                let (value, &[what, index]) = leaves.split_last_chunk().expect("a failure is last");
                origin.replay(b, what, index);
                Ok(value.to_vec())
            }
        }
    }
}

/// Holds the first [`Failure`] of one call.
#[derive(Clone, Copy)]
struct Recorder {
    what: Variable,
    index: Variable,
    /// Without one, it notes only that something failed.
    origin: Option<&'static Origin>,
}

impl Recorder {
    fn new(b: &mut Builder, origin: Option<&'static Origin>) -> Self {
        let zero = b.constant(0u64);
        Self { what: b.variable_holding(zero), index: b.variable_holding(zero), origin }
    }

    fn call(self, b: &mut Builder, function: Function, leaves: &[Value]) -> Result<Vec<Value>> {
        b.open_block();
        let result = (function.inline)(b, leaves)?;
        let body = b.close_block();
        self.rewrite(b, body);
        Ok(result)
    }

    fn rewrite(self, b: &mut Builder, block: Block) {
        for mut statement in block {
            let repeats = match statement {
                Stmt::Check { holds, site, details } => {
                    self.record(b, holds, site, details);
                    continue;
                }
                Stmt::Loop { label, .. } | Stmt::For { label, .. } => Some(label),
                _ => None,
            };
            for inner in statement.blocks_mut() {
                *inner = b.block(|b| {
                    // As after a fault, since a zero in place of a quotient could keep a loop going.
                    if let Some(label) = repeats {
                        let has_failed = self.has_failed(b);
                        b.break_if(has_failed, label);
                    }
                    self.rewrite(b, mem::take(inner));
                });
            }
            b.push(statement);
        }
    }

    fn has_failed(self, b: &mut Builder) -> Value {
        let what = b.get(self.what);
        b.cast(what, Scalar::Bool)
    }

    fn record(self, b: &mut Builder, holds: Value, site: SiteId, details: Option<[Value; 2]>) {
        let number = self.origin.map_or(1, |origin| origin.number_of(b.kernel().site(site)));
        let [index, length] = details.unwrap_or([b.constant(0u64); 2]);
        let length = b.binary_with(BinaryOp::Min, length, LONGEST);
        let what = b.binary_with(BinaryOp::Or, length, (number as i128) << LENGTH_BITS);
        let has_failed = self.has_failed(b);
        let stays = b.binary(BinaryOp::Or, holds, has_failed);
        for (variable, value) in [(self.what, what), (self.index, index)] {
            let held = b.get(variable);
            let value = b.select(stays, held, value);
            b.set(variable, value);
        }
    }
}
