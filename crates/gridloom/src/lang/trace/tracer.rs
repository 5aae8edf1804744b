//! The kernel that this thread is building, and where in the user's source it has got to.

use std::any::TypeId;
use std::cell::RefCell;
use std::fmt::Display;
use std::mem::{self, ManuallyDrop};
use std::panic::Location;

use gridloom_ir::{
    Block, Builder, Label, Site, SiteId, SiteKind, SourceLine, Stmt, Type, Value, Variable,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Branch;
use super::growth::Repetition;
use super::reuse::Suspect;
use super::term::{Binding, Term};
use crate::lang::MAP_CALLER;
use crate::launch::StridedView;
use crate::{Error, ErrorKind};

thread_local! {
    /// It has no destructor, so that other thread-locals can trace in theirs. Between traces it
    /// owns no memory.
    static TRACER: RefCell<ManuallyDrop<Tracer>> = RefCell::new(ManuallyDrop::new(Tracer::idle()));
}

/// The state of one trace.
pub struct Tracer {
    pub builder: Builder,
    /// The first mistake. Tracing goes on after one, since a twin cannot stop halfway.
    pub error: Option<Error>,
    /// False within an array expression, which has no grid.
    pub has_grid: bool,
    /// Whether indices and divisions are checked.
    pub checked: bool,
    /// Whether a `#[track_caller]` function is holding `here` at its call.
    pub pinned: bool,
    /// Whether a constant condition rules out the arm being traced.
    pub dead: bool,
    /// Lengths and group sizes, which are known to be below 2⁶³.
    pub sizes: FxHashSet<Value>,
    pub here: SourceLine,
    /// What each [`Id`](super::Id) stands for.
    pub terms: Vec<Term>,
    pub learned: Learned,
    /// The kernel's views that are not whole arrays.
    pub strided: Vec<StridedView>,
    /// For a closure's copy of a variable, the variable that is assigned along with it.
    pub originals: FxHashMap<Variable, Variable>,
    /// The structs, enums and arrays that have been assigned whole, in order.
    pub overwritten: Vec<Term>,
    /// What the closures being called may have taken before it was assigned again.
    pub suspects: Vec<Suspect>,
    /// The spilled bindings that stay in variables, since their arrays had no layout when bound.
    pub unspillable: FxHashSet<Binding>,
    /// The functions being traced, outermost first: the type of each one's body, and its name.
    pub calls: Vec<(TypeId, &'static str)>,
    /// The open `if`s, outermost first.
    pub branches: Vec<Branch>,
    /// The open loops, outermost first.
    pub loops: Vec<Repetition>,
    /// How many times loop bodies have been started, which orders other events against them.
    pub clock: u64,
    /// While a variable gains parts, the time at which it was declared.
    pub growing: Option<u64>,
    /// How many copies of the current code the enclosing unrolled loops make.
    pub copies: usize,
    /// The open exits that have been jumped to, with the variables that carry their values.
    pub jumps: FxHashMap<Label, Term>,
    sites: FxHashMap<Site, SiteId>,
}

/// What a trace finds out too late to use, and so starts again with.
#[derive(Default)]
pub struct Learned {
    /// The bindings whose arrays lie in memory.
    pub spilled: FxHashSet<Binding>,
    /// The layout of `T` in each `Option<T>`, by the type name of `T`.
    pub payloads: FxHashMap<&'static str, Type>,
    /// The `Option`s that would have lain in memory, had their payloads been known.
    missed: FxHashSet<&'static str>,
}

impl Learned {
    pub fn payload_of(&mut self, option: &'static str) -> Option<Type> {
        let known = self.payloads.get(option).cloned();
        if known.is_none() {
            self.missed.insert(option);
        }
        known
    }

    /// A number that grows whenever another trace would come out differently.
    pub fn progress(&self) -> usize {
        let found = self.missed.iter().filter(|name| self.payloads.contains_key(*name));
        self.spilled.len() + found.count()
    }
}

impl Tracer {
    pub fn new(builder: Builder, has_grid: bool, learned: Learned) -> Self {
        Self {
            builder,
            error: None,
            has_grid,
            checked: true,
            pinned: false,
            dead: false,
            sizes: FxHashSet::default(),
            here: MAP_CALLER,
            terms: Vec::new(),
            learned,
            strided: Vec::new(),
            originals: FxHashMap::default(),
            overwritten: Vec::new(),
            suspects: Vec::new(),
            unspillable: FxHashSet::default(),
            calls: Vec::new(),
            branches: Vec::new(),
            loops: Vec::new(),
            clock: 0,
            growing: None,
            copies: 1,
            jumps: FxHashMap::default(),
            sites: FxHashMap::default(),
        }
    }

    fn idle() -> Self {
        Self::new(Builder::default(), false, Learned::default())
    }

    /// Makes this the thread's tracer while `trace` runs, and gives it back.
    pub fn run<R>(self, trace: impl FnOnce() -> R) -> (R, Self) {
        with(|tracer| *tracer = self);
        (trace(), with(|tracer| mem::replace(tracer, Self::idle())))
    }
}

/// Lends the tracer to a closure, which must not ask for it again.
pub fn with<R>(work: impl FnOnce(&mut Tracer) -> R) -> R {
    TRACER.with_borrow_mut(|tracer| work(tracer))
}

/// Lends the builder to a closure.
pub fn build<R>(work: impl FnOnce(&mut Builder) -> R) -> R {
    with(|tracer| work(&mut tracer.builder))
}

pub fn push(statement: Stmt) {
    build(|builder| builder.push(statement));
}

/// Appends the statements of a block that turned out to need no block of their own.
pub fn splice(block: Block) {
    build(|builder| block.into_iter().for_each(|statement| builder.push(statement)));
}

/// Attributes what follows to the caller, which is generated code with the user's spans.
#[track_caller]
pub fn locate() {
    let caller = Location::caller();
    with(|tracer| {
        if !tracer.pinned {
            tracer.here = caller.into();
        }
    });
}

pub fn here() -> SourceLine {
    with(|tracer| tracer.here)
}

/// Registers the current position.
pub fn site(kind: SiteKind) -> SiteId {
    with(|Tracer { builder, here, sites, .. }| {
        *sites.entry(Site { kind, at: *here }).or_insert_with_key(|site| builder.site(site.clone()))
    })
}

/// Records that the code being traced cannot run on a device.
#[cold]
pub fn refuse(message: impl Display) {
    if is_discarding() {
        return;
    }
    with(|tracer| {
        let at = tracer.here;
        tracer.error.get_or_insert_with(|| {
            Error::new(ErrorKind::Compile, message.to_string()).with_note(format_args!("at {at}"))
        });
    });
}

/// Whether what is traced now will be thrown away, and so should have no other effect.
pub fn is_discarding() -> bool {
    with(|tracer| tracer.dead || tracer.error.is_some())
}

pub fn is_checked() -> bool {
    with(|tracer| tracer.checked)
}
