//! Turns the tree of a region into machine code for one strip: consecutive items of a row, which
//! are the lanes of one or more vectors. A strip of one item is plain scalar code.
//!
//! Code that touches memory or loops runs only while at least one lane is active, so a uniform
//! access needs no mask.

mod access;
mod atomics;
mod collectives;
mod control;
mod grid;
mod likely;
mod loops;
mod prefetch;
mod speculate;
mod strided;
mod values;

use gridloom_ir::{AtomicOp, Label, Memory, Op, Scalar, Value};
use rustc_hash::FxHashMap;

use self::control::Destination;
pub use self::grid::{Plan, generate};
use self::loops::Loop;
pub use self::strided::MAX_VECTOR_STRIDE;
use crate::Context;
use crate::machine::{self, Builder, Kind, Parts, Pointer, Reg, Source, Ty};
use crate::routine::{Input, Interface};
use crate::runtime::Task;
use crate::tree::{Form, Forms, Node, Tree};

/// What is built for a whole kernel.
struct Output {
    b: Builder,
    interface: Interface,
    /// The word of each input.
    words: FxHashMap<Input, u32>,
    /// For each region of memory that lies in the frame.
    arrays: Vec<Option<Pointer>>,
}

impl Output {
    fn input(&mut self, input: Input) -> Reg {
        let word = *self.words.entry(input).or_insert_with(|| {
            self.interface.inputs.push(input);
            self.interface.inputs.len() as u32 - 1
        });
        let is_float = matches!(input, Input::Argument(.., scalar) if scalar.is_float());
        self.b.sourced(if is_float { Kind::Float } else { Kind::Integer }, Source::Input(word))
    }

    fn start_of(&mut self, memory: Memory) -> Pointer {
        let array = if let Memory::Region(id) = memory { self.arrays[id.0 as usize] } else { None };
        array.unwrap_or_else(|| Pointer::new(self.input(Input::Address(memory))))
    }

    fn task(&mut self, task: Task) -> Reg {
        let task = Box::new(task);
        let address = self.b.number(Ty::U64, (&raw const *task).expose_provenance());
        self.interface.tasks.push(task);
        address
    }
}

/// The registers of a value. Those of its lanes are made only when something needs them.
#[derive(Clone, Default)]
struct Known {
    /// Unless the value is varying, its first lane. For a likely `bool`, whether it is true in all.
    first: Option<Reg>,
    /// For a likely integer, whether it is linear in this strip. For a likely `bool`, whether it is false
    /// in all lanes.
    test: Option<Reg>,
    /// Its lanes, if they were made where it is defined.
    lanes: Option<Parts>,
    /// Its lanes as they were last made on demand, perhaps in a block that does not dominate this.
    cached_lanes: Option<Parts>,
    /// Likewise, the lower halves of 64-bit lanes.
    low: Option<Parts>,
    /// The longest chain of operations that making its lanes would take.
    lazy_depth: u32,
}

struct Strip<'a> {
    context: &'a Context<'a>,
    out: &'a mut Output,
    tree: &'a Tree,
    forms: &'a Forms,
    lanes: usize,
    /// By `NativeQuery` and dimension, for the first lane.
    ids: [[Reg; 3]; 5],
    known: Vec<Known>,
    /// The lanes that are running, unless all are.
    active: Option<Parts>,
    /// Where to jump once no lane is active.
    when_mask_is_empty: machine::Label,
    /// For each open label.
    destinations: Vec<Option<Destination<'a>>>,
    /// The open labels that lanes reach apart.
    divergent: Vec<Label>,
    /// The counters of the innermost loop, each with its step.
    counters: Vec<(Value, Reg)>,
    /// How many enclosing branches and loops have a copy without masks.
    versioning_depth: usize,
    /// False inside both copies of a run of checks and accesses.
    may_speculate: bool,
    /// Whether guards and checks are known to hold, and likely indices to keep their step.
    is_speculating: bool,
}

impl<'a> Strip<'a> {
    fn form(&self, value: Value) -> Form {
        self.forms.form(value)
    }

    fn scalar_type(&self, value: Value) -> Ty {
        Ty::scalar(self.tree.type_of(value))
    }

    fn vector_type(&self, value: Value) -> Ty {
        Ty::vector(self.tree.type_of(value))
    }

    /// The registers that hold all the lanes of a type.
    fn parts_of(&self, lane: Scalar) -> usize {
        self.lanes / self.out.b.lanes_of(lane)
    }

    /// The mask of the active lanes.
    fn mask(&mut self) -> Parts {
        let all = Parts::from_elem(self.out.b.number(Ty::MASK, 1), self.parts_of(Scalar::Bool));
        self.active.clone().unwrap_or(all)
    }

    fn node(&mut self, node: &'a Node) {
        match *node {
            Node::Let(value, Op::Load(address) | Op::Atomic(AtomicOp::Load, address, _)) => {
                self.load(value, address)
            }
            Node::Let(
                value,
                op @ (Op::Atomic(_, address, _) | Op::CompareExchange(address, ..)),
            ) => self.atomic(value, op, address),
            Node::Let(value, op) => self.define(value, op),
            Node::Store(address, value) => self.store(address, value),
            Node::Print(ref pieces) => self.print(pieces),
            Node::If { condition, ref then, ref otherwise, usual } => {
                self.branch(condition, [then, otherwise], usual)
            }
            Node::Scope { label, ref results, ref body } => self.scope(label, results, body),
            Node::Loop { label, ref carried, ref initial, ref body, .. } => {
                self.repeat(Loop { label, carried, body }, initial)
            }
            Node::Jump(label, ref passed) => self.jump(label, passed),
            Node::Barrier(..) => unreachable!("a region has no barriers"),
        }
    }
}
