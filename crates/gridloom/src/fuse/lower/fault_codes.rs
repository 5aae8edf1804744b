//! Turns the checks of an element-wise function into data, and back into faults.
//!
//! A failed check is normally a fault at once. It can instead give a [`FaultCode`], which a later
//! map turns into the very same fault.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::mem;
use std::panic::Location;
use std::sync::{Mutex, PoisonError};

use gridloom_ir::{
    BinaryOp, Block, Builder, CompareOp, Scalar, Site, SiteId, SiteKind, Stmt, Value, Variable,
};

use crate::Result;
use crate::lang::{Element, Function};

/// A check that failed, or all zeros.
#[derive(Clone, Copy, Default, Element)]
pub(super) struct FaultCode {
    /// The check's id in the top 24 bits, and the array's length in the rest.
    check: u64,
    index: u64,
}

/// Longer lengths are reported as the longest that fits.
const LENGTH_BITS: i128 = 40;
const LONGEST: i128 = (1 << LENGTH_BITS) - 1;

/// What a map does with the checks in its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Checks {
    /// They fault.
    Kept,
    /// They do not, and the map gives what it would give after the fault.
    Dropped,
    /// The map gives the [`FaultCode`] of the first that fails, in place of its result.
    Recorded(&'static CheckSet),
    /// The map takes a value and a [`FaultCode`], and gives the value. It faults if the code is of
    /// this set.
    Reraised(&'static CheckSet),
}

/// The checks of one function, as called from one line.
pub(crate) struct CheckSet {
    key: CheckSetKey,
    /// The id of its first check. No two checks have the same id, and none has zero.
    first: usize,
    sites: Vec<Site>,
}

type CheckSetKey = (TypeId, Option<&'static Location<'static>>);

impl CheckSet {
    /// Sets last for good, and there are no more of them than the program's text has calls.
    pub(super) fn of(
        function: TypeId,
        caller: Option<&'static Location<'static>>,
        find_sites: impl FnOnce() -> Result<Vec<Site>>,
    ) -> Result<&'static Self> {
        static KNOWN: Mutex<Vec<&'static CheckSet>> = Mutex::new(Vec::new());
        let key = (function, caller);
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(set) = known.iter().find(|set| set.key == key) {
            return Ok(set);
        }
        let first = known.last().map_or(1, |last| last.first + last.sites.len());
        Ok(known.push_mut(Box::leak(Box::new(Self { key, first, sites: find_sites()? }))))
    }

    pub(super) fn len(&self) -> usize {
        self.sites.len()
    }

    fn id_of(&self, site: &Site) -> usize {
        let place = self.sites.iter().position(|own| own == site);
        self.first + place.expect("a function has the same checks wherever it is inlined")
    }

    fn reraise(&self, b: &mut Builder, check: Value, index: Value) {
        let failed = b.binary_with(BinaryOp::Shr, check, LENGTH_BITS);
        let details = [index, b.binary_with(BinaryOp::And, check, LONGEST)];
        for (id, site) in (self.first..).zip(&self.sites) {
            let holds = b.compare_with(CompareOp::Ne, failed, id as i128);
            let site = b.site(as_reraised(site));
            b.push(Stmt::Check { holds, site, details: details.into() });
        }
    }
}

/// A code has room for the first value of a message, and for a second of up to 32 bits.
fn as_reraised(site: &Site) -> Site {
    let SiteKind::Formatted(_, scalars) = &site.kind else { return site.clone() };
    let second_fits = scalars.get(1).is_some_and(|it| i128::from(it.bits()) <= LENGTH_BITS);
    Site { kind: site.kind.with_details(1 + usize::from(second_fits)), at: site.at }
}

impl PartialEq for CheckSet {
    fn eq(&self, other: &Self) -> bool {
        self.first == other.first
    }
}

impl Eq for CheckSet {}

impl Hash for CheckSet {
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
            Self::Recorded(set) => {
                let recorder = Recorder::new(b, Some(set));
                recorder.call(b, function, leaves)?;
                Ok(vec![b.get(recorder.check), b.get(recorder.index)])
            }
            Self::Reraised(set) => {
                let (value, &[check, index]) = leaves.split_last_chunk().expect("a code is last");
                set.reraise(b, check, index);
                Ok(value.to_vec())
            }
        }
    }
}

/// Holds the first [`FaultCode`] of one call.
#[derive(Clone, Copy)]
struct Recorder {
    check: Variable,
    index: Variable,
    /// Gives each check its id. With `None`, the code says only that some check failed.
    set: Option<&'static CheckSet>,
}

impl Recorder {
    fn new(b: &mut Builder, set: Option<&'static CheckSet>) -> Self {
        let zero = b.constant(0u64);
        Self { check: b.variable_holding(zero), index: b.variable_holding(zero), set }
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
                Stmt::Check { holds, site, ref details } => {
                    self.record(b, holds, site, details);
                    continue;
                }
                Stmt::Loop { label, .. } | Stmt::For { label, .. } => Some(label),
                _ => None,
            };
            for inner in statement.blocks_mut() {
                *inner = b.block(|b| {
                    // Leave the loop as a fault would: a failed division's zero may never end it.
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
        let check = b.get(self.check);
        b.cast(check, Scalar::Bool)
    }

    fn record(self, b: &mut Builder, holds: Value, site: SiteId, details: &[Value]) {
        let id = self.set.map_or(1, |set| set.id_of(b.kernel().site(site)));
        let zero = b.constant(0u64);
        let [index, length] = [0, 1].map(|position| *details.get(position).unwrap_or(&zero));
        let length = b.binary_with(BinaryOp::Min, length, LONGEST);
        let check = b.binary_with(BinaryOp::Or, length, (id as i128) << LENGTH_BITS);
        let has_failed = self.has_failed(b);
        let stays = b.binary(BinaryOp::Or, holds, has_failed);
        for (variable, value) in [(self.check, check), (self.index, index)] {
            let held = b.get(variable);
            let value = b.select(stays, held, value);
            b.set(variable, value);
        }
    }
}
