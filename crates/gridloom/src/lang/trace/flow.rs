//! Branches and jumps. A twin runs every arm once, each into a block of its own.

use std::marker::PhantomData;

use gridloom_ir::{Builder, Label, Stmt};

use super::num::Num;
use super::term::Term;
use super::tracer::{self, build, locate};
use super::val::{Id, Val, never, unit};

/// An `if` whose first arm comes next.
#[derive(Clone, Copy)]
pub struct When {
    test: Num,
    /// Whether the whole `if` is in an arm that is ruled out.
    dead: bool,
}

/// An `if` whose second arm comes next.
pub struct Then<T>(When, Val<T>);

/// Begins `if condition`.
pub fn when(condition: Val<bool>) -> When {
    let when = When { test: condition.0.num(), dead: tracer::with(|tracer| tracer.dead) };
    when.open_arm(true);
    when
}

impl When {
    /// Ends the first arm with its value.
    pub fn then<T>(self, value: Val<T>) -> Then<T> {
        self.switch_arms();
        Then(self, value)
    }

    fn open_arm(self, taken_if: bool) {
        tracer::with(|tracer| tracer.dead = self.dead || self.test == (!taken_if).into());
        build(Builder::open_block);
    }

    fn switch_arms(self) {
        tracer::with(|tracer| tracer.first_arms.push(tracer.builder.close_block()));
        self.open_arm(false);
    }
}

impl<T> Then<T> {
    /// Ends the second arm with its value, and gives that of the whole `if`.
    #[track_caller]
    pub fn otherwise(self, value: Val<T>) -> Val<T> {
        locate();
        join(self.0, self.1.0, value.0).val()
    }
}

fn join(When { test, dead }: When, first: Id, second: Id) -> Id {
    let otherwise = build(Builder::close_block);
    let then = tracer::with(|tracer| tracer.first_arms.pop()).unwrap_or_default();
    tracer::with(|tracer| tracer.dead = dead);
    let Num::Value(condition) = test else {
        let (block, value) = if test == true.into() { (then, first) } else { (otherwise, second) };
        tracer::splice(block);
        return value;
    };
    let (first, second) = (first.term(), second.term());
    if let (Term::Scalar(a), Term::Scalar(b)) = (&first, &second)
        && then.is_empty()
        && otherwise.is_empty()
        && !(first.is_never() || second.is_never())
    {
        return Id::of(test.select(*a, *b));
    }
    let mut result = Term::NEVER;
    let [then, otherwise] = [(then, first), (otherwise, second)].map(|(block, value)| {
        build(Builder::open_block);
        tracer::splice(block);
        deliver(&mut result, &value);
        build(Builder::close_block)
    });
    tracer::push(Stmt::If { condition, then, otherwise });
    Id::of(result.read())
}

/// Puts `value` in the variables where paths meet, making them if this path is the first.
fn deliver(meeting: &mut Term, value: &Term) {
    if meeting.is_never() {
        *meeting = value.map(&mut |leaf| match leaf {
            Term::Scalar(Num::Never) => Term::NEVER,
            Term::Scalar(num) => {
                let scalar = num.scalar();
                Term::Variable(build(|builder| builder.variable(scalar)))
            }
            _ => {
                Term::refused("a device cannot choose between references: choose an index instead")
            }
        });
    }
    meeting.assign(value);
}

/// The end of a function, a loop, a loop's body or a labelled block, whose value is a `T`.
pub struct Exit<T>(pub(super) Label, PhantomData<*const T>);

impl<T> Clone for Exit<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Exit<T> {}

impl<T> Exit<T> {
    /// Begins the code that may jump here.
    pub fn open() -> Self {
        Self(open(), PhantomData)
    }

    /// `break`, `continue` or `return`.
    #[track_caller]
    pub fn leave<U>(self, value: Val<T>) -> Val<U> {
        locate();
        leave(self.0, value.0);
        never()
    }

    /// Ends code that runs once, with the value that it has if it does not jump.
    pub fn close(self, value: Val<T>) -> Val<T> {
        close(self.0, value.0).val()
    }

    /// Ends code that repeats until it jumps here.
    pub fn close_loop(self) -> Val<T> {
        close_loop(self.0).val()
    }
}

impl Exit<()> {
    /// The test of a `while`.
    pub fn leave_unless(self, condition: Val<bool>) {
        when(condition).then(unit()).otherwise(self.leave(unit()));
    }
}

fn open() -> Label {
    build(Builder::open_block);
    build(Builder::fresh_label)
}

/// Forgets the jumps to `label`, and gives the variables that they set, if there were any.
pub(super) fn take_jumps(label: Label) -> Option<Term> {
    tracer::with(|tracer| tracer.jumps.remove(&label))
}

fn leave(label: Label, value: Id) {
    if tracer::is_discarding() {
        return;
    }
    let mut variables = take_jumps(label).unwrap_or(Term::NEVER);
    deliver(&mut variables, &value.term());
    tracer::with(|tracer| tracer.jumps.insert(label, variables));
    tracer::push(Stmt::Break(label));
}

fn close(label: Label, value: Id) -> Id {
    let Some(mut result) = take_jumps(label) else {
        tracer::splice(build(Builder::close_block));
        return value;
    };
    deliver(&mut result, &value.term());
    tracer::push(Stmt::Scope { label, body: build(Builder::close_block) });
    Id::of(result.read())
}

fn close_loop(label: Label) -> Id {
    tracer::push(Stmt::Loop { label, body: build(Builder::close_block) });
    Id::of(take_jumps(label).unwrap_or(Term::NEVER).read())
}
