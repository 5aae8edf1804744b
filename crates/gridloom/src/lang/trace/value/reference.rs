//! References that are chosen at run time.
//!
//! A reference is usually just the place that it refers to. A variable that holds one keeps a list
//! of the *referents* that it has been given, and the number of the current one. All the places of
//! one type in one buffer count as one referent, whose position is in variables. So walking along a
//! slice costs an index, and only a choice between buffers or locals costs a branch at each use.

use std::cell::RefCell;
use std::rc::Rc;

use gridloom_ir::{Scalar, Variable};

use super::num::Num;
use super::pointer::PointerVariables;
use super::storage::{self, bind};
use super::term::{Binding, Term};
use crate::lang::trace::flow;
use crate::lang::trace::growth::Growth;
use crate::lang::trace::tracer::build;

/// A place that holds a reference.
pub struct ReferenceVariable {
    /// The position of the current referent.
    selector: Variable,
    referents: RefCell<Vec<Referent>>,
    binding: Binding,
    growth: Growth,
    /// If this is a closure's copy, the variable that is assigned along with it.
    original: Option<Rc<Self>>,
}

#[derive(Clone)]
enum Referent {
    InMemory(Rc<PointerVariables>),
    /// A mutable local, or a part of one.
    Local(Term),
    /// Variables with a copy of something that cannot change.
    Copied(Term),
}

impl PartialEq for ReferenceVariable {
    fn eq(&self, other: &Self) -> bool {
        self.selector == other.selector
    }
}

impl ReferenceVariable {
    /// A variable that refers to `target`.
    pub fn holding(target: &Term, binding: Binding) -> Term {
        Self::declare(target, binding, None)
    }

    /// A variable with the same reference, which passes on whatever it is assigned.
    pub fn stand_in(self: &Rc<Self>) -> Term {
        Self::declare(&self.referent(), self.binding, Some(self.clone()))
    }

    fn declare(target: &Term, binding: Binding, original: Option<Rc<Self>>) -> Term {
        let selector = build(|builder| builder.variable(Scalar::U32));
        let (referents, growth) = (RefCell::default(), Growth::new());
        let this = Self { selector, referents, binding, growth, original };
        this.select(target);
        let is_set = !this.referents.borrow().is_empty();
        if is_set { Term::ReferenceVariable(Rc::new(this)) } else { Term::NEVER }
    }

    /// Assigns a reference to `target`.
    pub fn point(&self, target: &Term) {
        self.select(target);
        if let Some(original) = &self.original {
            original.point(target);
        }
    }

    fn select(&self, target: &Term) {
        target.in_each_case(&|place| {
            // In memory, the elements and slices of an array are all one referent.
            let place = storage::in_memory(place);
            if !place.is_never() {
                storage::set(self.selector, (self.remember(&place) as u32).into());
            }
            ().into()
        });
    }

    /// Makes one of the referents stand for `place`, and gives its position.
    fn remember(&self, place: &Term) -> usize {
        // A struct whose fields are all spilled arrays has no variables, yet can be written.
        let is_local = place
            .has(&|it| matches!(it, Term::Variable(_) | Term::ReferenceVariable(_)))
            || (place.is_mutable() && !storage::has_values(place));
        let referents = self.referents.borrow().clone();
        let known = referents.iter().position(|referent| match (referent, place) {
            (Referent::InMemory(variables), Term::Memory(pointer)) => variables.try_set(pointer),
            (Referent::Local(local), _) => local == place,
            (Referent::Copied(copy), _) if !is_local && is_alike(copy, place) => {
                copy.assign(&place.read());
                true
            }
            _ => false,
        });
        known.unwrap_or_else(|| {
            let referent = self.growth.declare_parts(|| match place {
                Term::Memory(pointer) => Referent::InMemory(PointerVariables::new(pointer).into()),
                _ if is_local => Referent::Local(place.clone()),
                _ => Referent::Copied(bind(&place.read(), self.binding, true)),
            });
            self.referents.borrow_mut().push(referent);
            self.growth.note_grown();
            referents.len()
        })
    }

    /// The place that it refers to now.
    pub fn referent(&self) -> Term {
        self.growth.note_read();
        let place = |referent: &Referent| match referent {
            Referent::InMemory(variables) => variables.get().into(),
            Referent::Local(local) => local.clone(),
            Referent::Copied(copy) => copy.read(),
        };
        let referents = self.referents.borrow().clone();
        if let [only] = &referents[..] {
            return place(only);
        }
        let (selector, last) = (storage::get(self.selector), referents.len() as i128 - 1);
        let case = |(number, referent)| {
            (if number == last { true.into() } else { selector.equals(number) }, place(referent))
        };
        Term::Choice((0..).zip(&referents).map(case).collect())
    }

    fn depth(&self) -> usize {
        let depth = |referent: &Referent| match referent {
            Referent::InMemory(_) => 0,
            Referent::Local(place) | Referent::Copied(place) => place.depth(),
        };
        1 + self.referents.borrow().iter().map(depth).max().unwrap_or(0)
    }
}

/// Whether the variables `copy` can hold the value at `place`. Both have one type, but for the
/// length of a slice and for coercions, which are not traced.
fn is_alike(copy: &Term, place: &Term) -> bool {
    match (copy, place) {
        (_, Term::Memory(_)) => false,
        (Term::Array(a, _), Term::Array(b, _)) => a.len() == b.len(),
        _ => (copy.depth() > 0) == (place.depth() > 0),
    }
}

impl Term {
    /// How many references lead to something that is not one.
    pub fn depth(&self) -> usize {
        match self {
            Self::Reference(target) => 1 + target.depth(),
            Self::ReferenceVariable(variable) => variable.depth(),
            Self::Choice(cases) => cases.iter().map(|case| case.1.depth()).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// The place that following references leads to, when at most `depth` of them are left.
    pub fn follow(&self, depth: usize) -> Self {
        match self {
            _ if self.depth() <= depth => self.clone(),
            Self::Reference(target) => target.follow(depth),
            Self::ReferenceVariable(variable) => variable.referent().follow(depth),
            _ => self.place_in_each_case(&|place| place.follow(depth)),
        }
    }

    /// What lies behind one reference, if this is one.
    pub fn dereference(&self) -> Self {
        self.follow(self.depth().saturating_sub(1))
    }

    /// The place to take a shared borrow of. A reference cannot change while it is borrowed, but may
    /// once the borrow has been coerced to one of its target, so it is read now.
    pub fn snapshot_if_reference(&self) -> Self {
        if self.depth() > 0 { self.read() } else { self.clone() }
    }

    /// What lies behind any number of references.
    pub fn target(&self) -> Self {
        self.follow(0)
    }

    /// The value that `work` gives for this place. For a choice, it runs under a branch for each case.
    pub fn in_each_case(&self, work: &dyn Fn(&Self) -> Self) -> Self {
        fn first_that_holds(cases: &[(Num, Term)], work: &dyn Fn(&Term) -> Term) -> Term {
            let Some(((holds, place), others)) = cases.split_first() else { return Term::NEVER };
            flow::branch(*holds, || place.in_each_case(work), || first_that_holds(others, work))
        }
        if let Self::Choice(cases) = self { first_that_holds(cases, work) } else { work(self) }
    }

    /// [`in_each_case`](Self::in_each_case) for work that finds a place.
    pub fn place_in_each_case(&self, find: &dyn Fn(&Self) -> Self) -> Self {
        let Self::Choice(_) = self else { return find(self) };
        match self.in_each_case(&|place| find(place).reference()) {
            Self::Reference(found) => Rc::unwrap_or_clone(found),
            never => never,
        }
    }

    /// The same, with no branch, for a `find` that has no effect.
    pub fn map_cases(&self, find: &dyn Fn(&Self) -> Self) -> Self {
        let Self::Choice(cases) = self else { return find(self) };
        Self::Choice(cases.iter().map(|(holds, place)| (*holds, place.map_cases(find))).collect())
    }
}
