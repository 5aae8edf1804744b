//! Closures, and functions that are passed as values. Every call of one is inlined.
//!
//! A closure's twin is a Rust closure that holds the [`Val`]s of the locals that it uses. A call
//! points those at what the closure captured, and traces the body.

use std::any::TypeId;
use std::cell::OnceCell;
use std::marker::PhantomData;
use std::mem;
use std::rc::Rc;

use super::call::{Body, Frame, Twin};
use super::flow::Exit;
use super::literal::Literal;
use super::resolve::identity;
use super::reuse::Captured;
use super::storage;
use super::term::{Kind, Term};
use super::tracer::{self, build, locate};
use super::val::{Id, Val, witness};

pub(super) type Trace<'a> = Box<dyn Fn(&[Id]) -> Id + 'a>;

/// What all the copies of a closure have in common.
#[derive(Default)]
pub struct Closure {
    trace: OnceCell<Trace<'static>>,
    /// The locals that it only borrows or never changes, with their places.
    shared: Vec<(Id, Term)>,
    /// The mutable locals that were moved into it. Each copy has their values as its fields.
    owned: Vec<Id>,
    captured: Captured,
}

impl PartialEq for Closure {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

pub fn has_captures(term: &Term) -> bool {
    matches!(term.kind(), Some(Kind::Closure(it)) if it.shared.len() + it.owned.len() > 0)
}

fn capture(locals: &[Id], is_move: bool) -> Id {
    let (mut closure, mut values) = (Closure::default(), Vec::new());
    for (position, &local) in locals.iter().enumerate() {
        match local.term() {
            _ if locals[..position].contains(&local) => {}
            place if is_move && place.is_mutable() => {
                values.push((position.to_string(), place.read()));
                closure.owned.push(local);
            }
            place @ Term::Variable(_) => closure.shared.push((local, place)),
            place => {
                let stand_in = stand_in(&place);
                if place.is_mutable() {
                    closure.captured.add(&place, &stand_in);
                }
                closure.shared.push((local, stand_in));
            }
        }
    }
    Id::of(Term::structure(Kind::Closure(Rc::new(closure)), values))
}

/// A copy of `place` that passes on whatever it is assigned.
///
/// Without `move`, a closure may borrow a local, take it, or borrow only what it refers to. In the
/// last two cases the local can be assigned while the closure lives, and a twin cannot tell which
/// case it has. So it reads a copy and writes both. Enums and arrays are not copied.
/// [`reuse`](super::reuse) refuses the rare closure for which that is wrong.
fn stand_in(place: &Term) -> Term {
    match place {
        Term::Variable(original) => {
            let value = build(|builder| builder.get(*original));
            let copy = build(|builder| builder.variable_holding(value));
            tracer::with(|tracer| tracer.originals.insert(copy, *original));
            Term::Variable(copy)
        }
        Term::ReferenceVariable(original) => original.stand_in(),
        Term::Struct(..) => place.map_parts(&mut stand_in).unwrap_or(Term::NEVER),
        _ => place.clone(),
    }
}

/// Calls the closure at `place`, or behind the references there.
pub fn call(place: &Term, arguments: impl IntoIterator<Item = Term>) -> Term {
    let arguments: Vec<Id> = arguments.into_iter().map(Id::of).collect();
    place.target().in_each_case(&|place| {
        let Term::Struct(Kind::Closure(closure), fields) = place else {
            return if place.is_never() { Term::NEVER } else { not_a_closure() };
        };
        let owned = closure.owned.iter().zip(fields.iter());
        let owned = owned.map(|(&local, field)| (local, storage::writable(&field.1)));
        let mut places: Vec<_> = closure.shared.iter().cloned().chain(owned).collect();
        let mut exchange = || places.iter_mut().for_each(|(local, place)| local.exchange(place));
        exchange();
        let body = || closure.trace.get().map_or(Term::NEVER, |trace| trace(&arguments).term());
        let result = closure.captured.guard(body);
        exchange();
        result
    })
}

fn not_a_closure() -> Term {
    Term::refused("a device can call only closures and `#[device_fn]`s")
}

impl Id {
    /// `self(arguments)`.
    #[track_caller]
    pub fn call(self, arguments: &[Self]) -> Self {
        locate();
        Self::of(call(&self.term(), arguments.iter().map(|argument| argument.term().read())))
    }

    fn define(self, trace: Trace<'static>) {
        if let Some(Kind::Closure(closure)) = self.term().kind() {
            closure.trace.get_or_init(|| trace);
        }
    }
}

/// A closure whose body comes later. It takes the tuple `P` and gives an `R`.
///
/// The body must be type-checked after the call that the closure is passed to, as in the original,
/// since that is what gives the parameters their types.
pub struct Declared<P, R>(pub Id, PhantomData<*const (P, R)>);

impl<P, R> Clone for Declared<P, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, R> Copy for Declared<P, R> {}

impl<P, R> Declared<P, R> {
    /// Captures these locals.
    pub fn new(locals: &[Id], is_move: bool) -> Self {
        Self(capture(locals, is_move), PhantomData)
    }

    /// The body of the closure in a witness.
    pub fn applied(self, _: P) -> R {
        witness()
    }

    /// Gives the closure its body.
    ///
    /// # Safety
    ///
    /// `body` must hold nothing but handles, which borrow nothing whatever their types say.
    pub unsafe fn define<B: Fn(Val<P>, Exit<R>) -> Val<R> + Copy>(self, body: B) {
        let typed = move |arguments: Id| {
            let exit = Exit::open();
            exit.close(body(arguments.val(), exit)).0
        };
        let trace = in_frame(Box::new(typed), identity::<B>());
        // SAFETY: the caller promises that no lifetime in the body's type stands for a borrow.
        self.0.define(unsafe { mem::transmute::<Trace<'_>, Trace<'static>>(trace) });
    }
}

fn in_frame<'a>(body: Box<dyn Fn(Id) -> Id + 'a>, identity: TypeId) -> Trace<'a> {
    Box::new(move |arguments| {
        let trace = |frame: &mut Frame| {
            frame.introduce("a closure", false);
            body(super::val::tuple(arguments))
        };
        Frame::new(&[], None, None).run(&trace, identity)
    })
}

/// What a path in lower case means as a value. `Self` is its twin, and `O` the original.
#[diagnostic::on_unimplemented(
    message = "a device cannot be passed `{O}`",
    note = "a function that is passed by its name needs `#[device_fn]`"
)]
pub trait Passed<O, Signature> {
    /// Its value.
    fn pass(original: O) -> Id;
}

/// Stands for the twin of something that has none.
pub struct NoTwin;

impl NoTwin {
    /// What a path to the twin finds.
    #[allow(non_upper_case_globals)]
    pub const on_device: Self = Self;
}

#[diagnostic::do_not_recommend]
impl<O: Literal> Passed<O, NoTwin> for NoTwin {
    fn pass(constant: O) -> Id {
        constant.trace()
    }
}

macro_rules! functions {
    ($(($($parameter:ident $position:tt),*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<W, O, R, T: Body, M, $($parameter),*> Passed<O, (($($parameter,)*), R, T, M)> for W
        where
            W: Fn($($parameter),*) -> Twin<R, T, M>,
            O: Fn($($parameter),*) -> R,
        {
            fn pass(original: O) -> Id {
                without_captures(Twin::<R, T, M>::INFERRED.boxed(&original))
            }
        }
    )*};
}

crate::lang::element::for_tuples!(functions);

/// A closure that captures nothing.
pub fn without_captures(trace: Trace<'static>) -> Id {
    let closure = capture(&[], false);
    closure.define(trace);
    closure
}

/// The value of a path in lower case.
pub fn passed<W: Passed<O, S>, O, S>(original: O, _twin: W) -> Val<O> {
    W::pass(original).val()
}
