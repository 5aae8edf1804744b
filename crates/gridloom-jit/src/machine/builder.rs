//! Appends blocks and instructions, and keeps them in SSA form.
//!
//! A pure instruction is computed only once, and outside every loop that it does not depend on.

use std::mem;

use gridloom_ir::{BinaryOp, CompareOp, Scalar};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Block, Edge, Exit, Function, Inst, Kind, Op, Reg, Source, Ty};
use crate::target::Target;

/// The most `&`s and `|`s of one condition that become branches. A term that is used twice is tested
/// twice, so there can be exponentially many.
const MOST_SPLITS: usize = 64;

/// A block that may be jumped to before it is [placed](Builder::place).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(usize);

/// A register that can be assigned again. Variables end in the opposite order to their start, and
/// one that starts after a label is made has ended where that is placed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Variable(usize);

/// A pure instruction without its result.
type Computation = (Op, Ty, SmallVec<[Reg; 4]>);

struct LabelState {
    /// The variables whose values the edges to it pass, before their own arguments.
    variables: Vec<usize>,
    /// The edges that wait for it: each one's block, and its position there.
    waiting: Vec<(usize, usize)>,
    /// The block of a loop's head, which is placed before the edges to it.
    head: Option<usize>,
    /// The first block to start after the label was made.
    first_block: usize,
}

pub struct Builder {
    pub target: &'static dyn Target,
    pub(super) function: Function,
    /// The block that is being appended to, unless this point cannot be reached.
    current: Option<usize>,
    is_cold: bool,
    labels: Vec<LabelState>,
    variables: Vec<Reg>,
    /// The heads of the open loops. The block before a head leads to it.
    loops: Vec<usize>,
    /// The head of the latest loop to start, or 0.
    last_loop: usize,
    /// For each block, one that dominates it.
    dominators: Vec<usize>,
    /// For each block, whether it is known to dominate the latest.
    dominates: Vec<bool>,
    /// For each register, the block that defines it.
    homes: Vec<usize>,
    definitions: Vec<Option<Computation>>,
    computed: FxHashMap<Computation, Reg>,
    sourced: FxHashMap<(Kind, Source), Reg>,
    /// For a narrow integer, a register with the same low bytes, and how many those are.
    pub(super) unwrapped: FxHashMap<Reg, (Reg, usize)>,
    /// The bytes of the frame's arrays that are in use.
    pub(super) array_top: usize,
}

impl Builder {
    pub fn new(target: &'static dyn Target) -> Self {
        Self {
            target,
            function: Function { blocks: vec![Block::default()], ..Function::default() },
            current: Some(0),
            is_cold: false,
            labels: Vec::new(),
            variables: Vec::new(),
            loops: Vec::new(),
            last_loop: 0,
            dominators: vec![0],
            dominates: vec![true],
            homes: Vec::new(),
            definitions: Vec::new(),
            computed: FxHashMap::default(),
            sourced: FxHashMap::default(),
            unwrapped: FxHashMap::default(),
            array_top: 0,
        }
    }

    /// Gives the function, whose open block returns.
    pub fn finish(self) -> Function {
        self.function
    }

    pub fn kind(&self, reg: Reg) -> Kind {
        self.function.kind(reg)
    }

    /// The kind of register that holds a type.
    pub fn kind_for(&self, ty: Ty) -> Kind {
        match ty {
            Ty::MASK if self.target.has_mask_registers() => Kind::Mask,
            _ if ty.is_vector => Kind::Vector,
            _ if ty.lane.is_float() => Kind::Float,
            _ => Kind::Integer,
        }
    }

    fn register(&mut self, kind: Kind, source: Source, block: usize) -> Reg {
        self.function.kinds.push(kind);
        self.function.sources.push(source);
        self.homes.push(block);
        self.definitions.push(None);
        Reg(self.homes.len() as u32 - 1)
    }

    /// The register of a value that no instruction computes.
    pub fn sourced(&mut self, kind: Kind, source: Source) -> Reg {
        let key = (kind, source);
        if let Some(&reg) = self.sourced.get(&key) {
            return reg;
        }
        if let Source::Input(word) = key.1 {
            self.function.inputs = self.function.inputs.max(word + 1);
        }
        let reg = self.register(kind, key.1.clone(), 0);
        self.sourced.insert(key, reg);
        reg
    }

    /// The pure instruction that gave a register.
    pub(super) fn definition(&self, reg: Reg) -> Option<(Op, Ty, &[Reg])> {
        self.definitions[reg.0 as usize].as_ref().map(|(op, ty, args)| (*op, *ty, &args[..]))
    }

    /// Whether a register is defined on every way to this point.
    pub fn is_available(&self, reg: Reg) -> bool {
        self.dominates.get(self.homes[reg.0 as usize]) == Some(&true)
    }

    /// How many of the open loops a register is defined in.
    pub(super) fn depth(&self, reg: Reg) -> usize {
        self.loops.partition_point(|&head| head <= self.homes[reg.0 as usize])
    }

    /// Whether a register stays the same throughout the innermost loop.
    pub(super) fn is_invariant(&self, reg: Reg) -> bool {
        self.depth(reg) < self.loops.len()
    }

    /// An instruction that depends on its operands alone, and gives a register of this `kind`.
    pub(super) fn pure_as(&mut self, kind: Kind, op: Op, ty: Ty, args: &[Reg]) -> Reg {
        let key = (op, ty, SmallVec::from_slice(args));
        if let Some(&reg) = self.computed.get(&key)
            && self.is_available(reg)
        {
            return reg;
        }
        let depth = args.iter().map(|&arg| self.depth(arg)).max().unwrap_or(0);
        let block = match self.loops.get(depth) {
            Some(head) if !self.is_cold => self.current.map(|_| head - 1),
            _ => self.current,
        };
        let out = self.register(kind, Source::Computed, block.unwrap_or(usize::MAX));
        if let Some(block) = block {
            let inst = Inst { op, ty, out: Some(out), args: key.2.clone() };
            self.function.blocks[block].insts.push(inst);
            self.definitions[out.0 as usize] = Some(key.clone());
            self.computed.insert(key, out);
        }
        out
    }

    /// As [`pure_as`](Self::pure_as), with a result of the instruction's own type.
    pub(super) fn pure(&mut self, op: Op, ty: Ty, args: &[Reg]) -> Reg {
        self.pure_as(self.kind_for(ty), op, ty, args)
    }

    /// An instruction that stays where it is put, and gives a register of this `kind`.
    pub fn ordered(&mut self, kind: Kind, op: Op, ty: Ty, args: &[Reg]) -> Reg {
        let out = self.register(kind, Source::Computed, self.current.unwrap_or(usize::MAX));
        self.push(Inst { op, ty, out: Some(out), args: args.into() });
        out
    }

    /// An instruction with no result.
    pub fn effect(&mut self, op: Op, ty: Ty, args: &[Reg]) {
        self.push(Inst { op, ty, out: None, args: args.into() });
    }

    fn push(&mut self, inst: Inst) {
        if let Some(block) = self.current {
            self.function.blocks[block].insts.push(inst);
        }
    }

    pub fn variable(&mut self, initial: Reg) -> Variable {
        self.variables.push(initial);
        Variable(self.variables.len() - 1)
    }

    pub fn get(&self, variable: Variable) -> Reg {
        self.variables[variable.0]
    }

    pub fn set(&mut self, variable: Variable, reg: Reg) {
        self.variables[variable.0] = reg;
    }

    /// Ends a variable, and all that started after it.
    pub fn end_variable(&mut self, variable: Variable) {
        self.variables.truncate(variable.0);
    }

    pub fn is_reachable(&self) -> bool {
        self.current.is_some()
    }

    /// Marks the code from here on as cold, if it `is_seldom`. Gives the argument for `end_cold`.
    pub fn start_cold(&mut self, is_seldom: bool) -> bool {
        let was_cold = self.is_cold;
        if is_seldom && !was_cold {
            self.is_cold = true;
            let start = self.label();
            self.place(start);
        }
        was_cold
    }

    pub fn end_cold(&mut self, was_cold: bool) {
        self.is_cold = was_cold;
    }

    pub fn is_undefined(&self, reg: Reg) -> bool {
        *self.function.source(reg) == Source::Undefined
    }

    pub fn label(&mut self) -> Label {
        let variables = (0..self.variables.len()).collect();
        self.labels.push(LabelState {
            variables,
            waiting: Vec::new(),
            head: None,
            first_block: self.dominators.len(),
        });
        Label(self.labels.len() - 1)
    }

    fn leave(&mut self, test: Option<Inst>, edges: &[(Label, &[Reg])]) {
        let Some(block) = self.current.take() else { return };
        let edges = edges.iter().enumerate().map(|(position, &(label, args))| {
            let label = &mut self.labels[label.0];
            label.waiting.push((block, position));
            let variables = label.variables.iter().map(|&variable| self.variables[variable]);
            let args = variables.chain(args.iter().copied()).collect();
            Edge { to: label.head.unwrap_or(usize::MAX), args }
        });
        self.function.blocks[block].exit = Exit { test, edges: edges.collect() };
    }

    pub fn jump(&mut self, label: Label, args: &[Reg]) {
        self.leave(None, &[(label, args)]);
    }

    /// Jumps by a scalar `bool`. Its parts are tested one by one, so it is seldom computed whole.
    pub fn branch(&mut self, condition: Reg, yes: Label, no: Label) {
        self.short_circuit(condition, yes, no, &mut 0);
    }

    fn short_circuit(&mut self, condition: Reg, yes: Label, no: Label, splits: &mut usize) {
        if let Some(holds) = self.truth(condition) {
            return self.jump(if holds { yes } else { no }, &[]);
        }
        let (op, ty, args) = match self.definition(condition) {
            _ if self.is_invariant(condition) => self.is_not_zero(condition),
            Some((Op::Binary(BinaryOp::Xor), Ty::BOOL, &[a, b])) if self.truth(b).is_some() => {
                return self.short_circuit(a, no, yes, splits);
            }
            Some((Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), Ty::BOOL, &[a, b]))
                if *splits < MOST_SPLITS =>
            {
                *splits += 1;
                let undecided = self.label();
                match op {
                    BinaryOp::And => self.short_circuit(a, undecided, no, splits),
                    _ => self.short_circuit(a, yes, undecided, splits),
                }
                self.place(undecided);
                return self.short_circuit(b, yes, no, splits);
            }
            Some((op @ Op::Compare(_), ty, args)) => (op, ty, args.into()),
            _ => self.is_not_zero(condition),
        };
        self.leave(Some(Inst { op, ty, out: None, args }), &[(yes, &[]), (no, &[])]);
    }

    fn is_not_zero(&mut self, condition: Reg) -> Computation {
        (Op::Compare(CompareOp::Ne), Ty::U32, smallvec![condition, self.number(Ty::U32, 0)])
    }

    /// Goes on only if a scalar `bool` holds.
    pub fn jump_unless(&mut self, condition: Reg, label: Label) {
        if self.truth(condition) != Some(true) {
            let next = self.label();
            self.branch(condition, next, label);
            self.place(next);
        }
    }

    /// Goes on at a label, falling into it too. Gives the arguments of the jumps to it.
    pub fn place(&mut self, label: Label) -> Vec<Reg> {
        self.jump(label, &[]);
        let waiting = mem::take(&mut self.labels[label.0].waiting);
        if waiting.is_empty() {
            return Vec::new();
        }
        let block = self.start_block(waiting.iter().map(|&(from, _)| from));
        let passed: Vec<Vec<Reg>> = (waiting.iter())
            .map(|&(from, position)| {
                let edge = &mut self.function.blocks[from].exit.edges[position];
                edge.to = block;
                mem::take(&mut edge.args)
            })
            .collect();
        let (mut merged, first_block) = (passed[0].clone(), self.labels[label.0].first_block);
        for (which, merged) in merged.iter_mut().enumerate() {
            // Loop-closed SSA: otherwise the value's live interval would cover the whole loop.
            let leaves_loop =
                self.last_loop >= first_block && self.homes[merged.0 as usize] >= first_block;
            if leaves_loop || passed.iter().any(|args| args[which] != *merged) {
                let is_float = passed.iter().any(|args| self.kind(args[which]) == Kind::Float);
                *merged = self.parameter(if is_float { Kind::Float } else { self.kind(*merged) });
                for (&(from, position), args) in waiting.iter().zip(&passed) {
                    self.function.blocks[from].exit.edges[position].args.push(args[which]);
                }
            }
        }
        let args = merged.split_off(self.labels[label.0].variables.len());
        self.variables = merged;
        args
    }

    fn start_block(&mut self, predecessors: impl Iterator<Item = usize>) -> usize {
        let on_the_way = |mut block: usize| {
            while !self.dominates[block] {
                block = self.dominators[block];
            }
            block
        };
        let dominator = predecessors.map(on_the_way).min().unwrap_or(0);
        let block = self.dominators.len();
        let mut passed = block - 1;
        while passed != dominator {
            self.dominates[passed] = false;
            passed = self.dominators[passed];
        }
        self.dominators.push(dominator);
        self.dominates.push(true);
        self.function.blocks.push(Block { is_cold: self.is_cold, ..Block::default() });
        *self.current.insert(block)
    }

    fn parameter(&mut self, kind: Kind) -> Reg {
        let block = self.dominators.len() - 1;
        let reg = self.register(kind, Source::Computed, block);
        self.function.blocks[block].params.push(reg);
        reg
    }

    /// Starts a loop that sets the `changed` variables, and carries other values from their
    /// `initial` ones. Gives those, and the label that a jump with the next ones goes to.
    pub fn begin_loop(
        &mut self,
        changed: &[Variable],
        initial: &[(Kind, Reg)],
    ) -> (Label, Vec<Reg>) {
        // A block of its own before the head takes the instructions that are hoisted.
        let before = self.label();
        self.place(before);
        let (is_reachable, head) = (self.is_reachable(), self.dominators.len());
        let variables = changed.iter().map(|variable| variable.0).collect();
        self.labels.push(LabelState {
            variables,
            waiting: Vec::new(),
            head: Some(head),
            first_block: head,
        });
        let label = Label(self.labels.len() - 1);
        let args: Vec<_> = initial.iter().map(|&(_, reg)| reg).collect();
        self.jump(label, &args);
        self.loops.push(head);
        if !is_reachable {
            return (label, args);
        }
        self.last_loop = self.start_block([head - 1].into_iter());
        for &variable in changed {
            self.variables[variable.0] = self.parameter(self.kind(self.get(variable)));
        }
        (label, initial.iter().map(|&(kind, _)| self.parameter(kind)).collect())
    }

    /// Ends the innermost loop, which nothing falls out of.
    pub fn end_loop(&mut self) {
        let (head, last) = (self.loops.pop().expect("a loop is open"), self.dominators.len() - 1);
        if let Some(head) = self.function.blocks.get_mut(head) {
            head.loop_end = Some(last);
        }
    }

    /// Starts a loop whose `u64` counter runs from `start`, and gives that. It runs at least once.
    pub fn begin_count(&mut self, start: Reg) -> (Label, Reg) {
        let (label, counter) = self.begin_loop(&[], &[(Kind::Integer, start)]);
        (label, counter[0])
    }

    /// Ends such a loop, once a `step` takes its counter to the `end`.
    pub fn end_count(&mut self, (head, counter): (Label, Reg), step: usize, end: Reg) {
        let (next, done) = (self.binary_with(BinaryOp::Add, Ty::U64, counter, step), self.label());
        let goes_on = self.compare(CompareOp::Lt, Ty::scalar(Scalar::U64), next, end);
        self.jump_unless(goes_on, done);
        self.jump(head, &[next]);
        self.end_loop();
        self.place(done);
    }
}
