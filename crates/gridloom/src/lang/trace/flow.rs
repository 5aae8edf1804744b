//! Branches, loops and jumps. A twin runs every arm once, each into a block of its own.

use std::marker::PhantomData;
use std::mem;

use gridloom_ir::{BinaryOp, Block, Builder, Label, Op, Stmt, Value, walk};

use super::closure;
use super::growth::loop_body;
use super::num::Num;
use super::storage;
use super::term::Term;
use super::tracer::{self, build, locate, splice};
use super::val::{Id, Val, never, unit};

/// The most operations of a second condition that are computed needlessly to save a branch.
const MAX_SPECULATED: usize = 8;

/// An `if` that is being traced. It may have several conditions, as `if let .. && ..` has, and each
/// is traced only where those before it hold.
pub struct Branch {
    /// Each condition, with the code that runs once it holds. The last has the first arm.
    levels: Vec<(Num, Block)>,
    /// Whether the whole `if` is in an arm that is ruled out.
    is_dead: bool,
    first_value: Term,
}

fn begin(condition: Num) {
    tracer::with(|tracer| {
        let (levels, is_dead) = (Vec::new(), tracer.dead);
        tracer.branches.push(Branch { levels, is_dead, first_value: Term::NEVER });
    });
    require(condition);
}

fn require(condition: Num) {
    let condition = if condition == Num::Never { false.into() } else { condition };
    tracer::with(|tracer| {
        tracer.dead |= condition == false.into();
        tracer.builder.open_block();
        tracer.branches.last_mut().map(|branch| branch.levels.push((condition, Block::new())))
    });
}

fn switch_arms(value: Term) {
    tracer::with(|tracer| {
        let Some(branch) = tracer.branches.last_mut() else { return };
        branch.levels.iter_mut().rev().for_each(|level| level.1 = tracer.builder.close_block());
        branch.first_value = value;
        tracer.dead = branch.is_dead || branch.levels.iter().all(|level| level.0 == true.into());
        tracer.builder.open_block();
    });
}

fn join(second: Term) -> Term {
    let otherwise = build(Builder::close_block);
    let Some(branch) = tracer::with(|tracer| tracer.branches.pop()) else { return Term::NEVER };
    tracer::with(|tracer| tracer.dead = branch.is_dead);
    let (mut levels, is_reachable) = without_constants(branch.levels);
    let first = branch.first_value;
    if !is_reachable {
        splice(nest(levels));
        splice(otherwise);
        return second;
    }
    speculate(&mut levels);
    if let (Term::Scalar(a), Term::Scalar(b), [(condition, then)]) = (&first, &second, &levels[..])
        && then.is_empty()
        && otherwise.is_empty()
        && !(first.is_never() || second.is_never())
    {
        return Num::Value(*condition).select(*a, *b).into();
    }
    let mut result = Term::NEVER;
    let Some((condition, then)) = levels.pop() else { return first };
    let then = extended(then, || deliver(&mut result, &first));
    let otherwise = extended(otherwise, || deliver(&mut result, &second));
    if levels.is_empty() {
        tracer::push(Stmt::If { condition, then, otherwise });
    } else {
        // The IR cannot share one `else` among several conditions, so a flag stands for them all.
        let is_pending = storage::variable(&Num::from(true).into());
        let marked = extended(Block::new(), || is_pending.assign(&Num::from(false).into()));
        levels.push((condition, [marked, then].concat()));
        splice(nest(levels));
        splice(nest(Num::from(is_pending).value().map(|it| (it, otherwise)).into_iter().collect()));
    }
    result.read()
}

/// The levels that need a test at run time, and whether the first arm can be reached at all.
fn without_constants(all: Vec<(Num, Block)>) -> (Vec<(Value, Block)>, bool) {
    let mut levels: Vec<(Value, Block)> = Vec::new();
    for (condition, block) in all {
        match (condition, levels.last_mut()) {
            (Num::Value(condition), _) => levels.push((condition, block)),
            _ if condition != true.into() => return (levels, false),
            (_, Some((_, outer))) => *outer = extended(mem::take(outer), || splice(block)),
            (_, None) => splice(block),
        }
    }
    (levels, true)
}

/// Joins the first two conditions with `&`, for as long as the second is cheap and harmless.
fn speculate(levels: &mut Vec<(Value, Block)>) {
    let cost = |statement: &Stmt| match statement {
        Stmt::Let(_, Op::Constant(_) | Op::Get(_)) => Some(0),
        Stmt::Let(_, Op::Unary(..) | Op::Binary(..) | Op::Compare(..))
        | Stmt::Let(_, Op::Select(..) | Op::Cast(_) | Op::Bitcast(_)) => Some(1),
        _ => None,
    };
    while let [(_, between), _, ..] = &levels[..]
        && between.iter().map(cost).sum::<Option<usize>>().is_some_and(|it| it <= MAX_SPECULATED)
    {
        let (first, between) = levels.remove(0);
        splice(between);
        levels[0].0 = build(|builder| builder.binary(BinaryOp::And, first, levels[0].0));
    }
}

/// Puts each level under its condition, within the one before.
fn nest(levels: Vec<(Value, Block)>) -> Block {
    levels.into_iter().rfold(Block::new(), |inner, (condition, block)| {
        let then = extended(block, || splice(inner));
        vec![Stmt::If { condition, then, otherwise: Block::new() }]
    })
}

/// `block`, and then what `trace` appends.
pub(super) fn extended(block: Block, trace: impl FnOnce()) -> Block {
    build(Builder::open_block);
    splice(block);
    trace();
    build(Builder::close_block)
}

/// Puts `value` in the variables where paths meet, making them if this path is the first.
fn deliver(meeting: &mut Term, value: &Term) {
    if value.has(&closure::has_captures) {
        tracer::refuse("a device cannot choose between closures that capture: branch inside one");
    } else if meeting.is_never() {
        *meeting = storage::variable(value);
    } else {
        meeting.assign(value);
    }
}

/// `if condition { then() } else { otherwise() }`. An arm that a constant rules out does not run.
pub fn branch<A: Into<Term>, B: Into<Term>>(
    condition: Num,
    then: impl FnOnce() -> A,
    otherwise: impl FnOnce() -> B,
) -> Term {
    match condition {
        Num::Value(_) => {
            begin(condition);
            switch_arms(then().into());
            join(otherwise().into())
        }
        _ if condition == true.into() => then().into(),
        _ => otherwise().into(),
    }
}

/// `if condition { then() }`.
pub fn only_if(condition: Num, then: impl FnOnce()) {
    branch(condition, then, || ());
}

/// An `if` whose first arm, or another condition, comes next.
#[derive(Clone, Copy)]
pub struct When;

/// An `if` whose second arm comes next.
pub struct Then<T>(PhantomData<*const T>);

/// Begins `if condition`.
pub fn when(condition: Val<bool>) -> When {
    begin(condition.0.num());
    When
}

impl When {
    /// Goes on with `&& condition`.
    pub fn and(self, condition: Val<bool>) {
        require(condition.0.num());
    }

    /// Ends the first arm with its value.
    pub fn then<T>(self, value: Val<T>) -> Then<T> {
        end_first_arm(value.0);
        Then(PhantomData)
    }
}

fn end_first_arm(value: Id) {
    switch_arms(value.term());
}

impl<T> Then<T> {
    /// Ends the second arm with its value, and gives that of the whole `if`.
    #[track_caller]
    pub fn otherwise(self, value: Val<T>) -> Val<T> {
        end_second_arm(value.0).val()
    }
}

#[track_caller]
fn end_second_arm(value: Id) -> Id {
    locate();
    Id::of(join(value.term()))
}

/// The end of some code, which may be jumped to with a value.
#[derive(Clone, Copy)]
pub struct Jump(Label);

impl Jump {
    fn open() -> Self {
        build(Builder::open_block);
        Self(build(Builder::fresh_label))
    }

    /// Forgets the jumps to here, and gives the variables that they set, if there were any.
    fn take_jumps(self) -> Option<Term> {
        tracer::with(|tracer| tracer.jumps.remove(&self.0))
    }

    pub fn leave(self, value: impl Into<Term>) {
        if tracer::is_discarding() {
            return;
        }
        let mut variables = self.take_jumps().unwrap_or(Term::NEVER);
        deliver(&mut variables, &value.into());
        tracer::with(|tracer| tracer.jumps.insert(self.0, variables));
        tracer::push(Stmt::Break(self.0));
    }

    pub fn leave_if(self, condition: Num) {
        only_if(condition, || self.leave(()));
    }

    fn close(self, value: Term) -> Term {
        let Some(mut result) = self.take_jumps() else {
            splice(build(Builder::close_block));
            return value;
        };
        deliver(&mut result, &value);
        tracer::push(Stmt::Scope { label: self.0, body: build(Builder::close_block) });
        result.read()
    }

    /// Ends code that has no value. If that is just a counted loop, the loop takes the label.
    fn close_around_loop(self) {
        let mut body = build(Builder::close_block);
        if let Some((Stmt::For { label, body: inside, .. }, before)) = body.split_last_mut()
            && !leaves(before, self.0)
            && !leaves(inside, *label)
        {
            *label = self.0;
            self.take_jumps();
        }
        build(Builder::open_block);
        splice(body);
        self.close(().into());
    }

    fn close_loop(self, body: &mut dyn FnMut()) -> Term {
        build(Builder::close_block);
        tracer::push(Stmt::Loop { label: self.0, body: loop_body(body) });
        self.take_jumps().unwrap_or(Term::NEVER).read()
    }
}

fn leaves(block: &[Stmt], label: Label) -> bool {
    let mut found = false;
    walk(block, &mut |statement| found |= *statement == Stmt::Break(label));
    found
}

/// Code that runs once. Its value is what it leaves with, or else what it ends with.
pub fn scope(body: impl FnOnce(Jump) -> Term) -> Term {
    let exit = Jump::open();
    exit.close(body(exit))
}

/// [`scope`] for code that has no value, and ends with a loop.
pub fn loop_scope(body: impl FnOnce(Jump)) {
    let exit = Jump::open();
    body(exit);
    exit.close_around_loop();
}

/// Code that repeats until it leaves.
pub fn repeat(body: &mut dyn FnMut(Jump)) {
    let exit = Jump::open();
    exit.close_loop(&mut || body(exit));
}

/// Runs `body` for each count from a start up to an end, by a step, as [`Stmt::For`] does.
pub fn count(bounds: [Num; 3], unroll: bool, body: &mut dyn FnMut(Num)) {
    let Some([start, end, step]) = Num::values(bounds) else { return };
    let (label, counter) = build(|b| (b.fresh_label(), b.fresh_value(b.type_of(start))));
    let mut body = loop_body(&mut || body(Num::Value(counter)));
    if !matches!(body.last(), Some(Stmt::Break(_))) {
        return tracer::push(Stmt::For { label, counter, start, end, step, unroll, body });
    }
    // The body always leaves, as when `next` takes one item, so an `if` replaces the loop.
    // `min(start, start)` copies `start` into the counter that the body already uses.
    body.insert(0, Stmt::Let(counter, Op::Binary(BinaryOp::Min, start, start)));
    if let Some(condition) = Num::Value(start).lt(Num::Value(end)).value() {
        tracer::push(Stmt::If { condition, then: body, otherwise: Block::new() });
    }
}

/// The end of a function, a loop, a loop's body or a labelled block, whose value is a `T`.
pub struct Exit<T>(Jump, PhantomData<*const T>);

impl<T> Clone for Exit<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Exit<T> {}

impl<T> Exit<T> {
    /// Begins the code that may jump here.
    pub fn open() -> Self {
        Self(Jump::open(), PhantomData)
    }

    /// `break`, `continue` or `return`.
    #[track_caller]
    pub fn leave<U>(self, value: Val<T>) -> Val<U> {
        leave(self.0, value.0);
        never()
    }

    /// Ends code that runs once, with the value that it has if it does not jump.
    pub fn close(self, value: Val<T>) -> Val<T> {
        close(self.0, value.0).val()
    }

    /// Traces code that repeats until it jumps here.
    pub fn repeat(self, body: &mut dyn FnMut()) -> Val<T> {
        close_loop(self.0, body).val()
    }

    pub(in crate::lang) fn jump(self) -> Jump {
        self.0
    }
}

impl Exit<()> {
    /// The test of a `while`.
    pub fn leave_unless(self, condition: Val<bool>) {
        branch(condition.0.num(), || (), || self.0.leave(()));
    }

    /// Ends the code around a `for` loop.
    pub(in crate::lang) fn close_for(self) -> Val<()> {
        self.0.close_around_loop();
        unit()
    }
}

#[track_caller]
fn leave(exit: Jump, value: Id) {
    locate();
    exit.leave(value.term());
}

fn close(exit: Jump, value: Id) -> Id {
    Id::of(exit.close(value.term()))
}

fn close_loop(exit: Jump, body: &mut dyn FnMut()) -> Id {
    Id::of(exit.close_loop(body))
}
