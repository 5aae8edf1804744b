//! Compiles a lowered kernel to steps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gridloom_ir::{
    Access, Address, AtomicOp, BinaryOp, CompareOp, Kernel, Label, Memory, NativeQuery, Op,
    ParamId, ParamKind, Scalar, Space, Stmt, Value, Variable,
};

use super::access::{self, Place, Sharing};
use super::form::Form;
use super::joined::{Joined, join};
use super::liveness::Liveness;
use super::machine::{Slot, Step};
use super::prepare::is_arithmetic;
use super::shadow::Touch;
use super::simd::{Lane, by_size};
use super::{arithmetic, atomics, checked, collectives, control, functions, print};

/// The steps of a kernel.
pub struct Code {
    /// Computes what is the same throughout a dispatch. Each thread runs it once.
    pub prologue: Vec<Step>,
    /// Runs a block.
    pub body: Vec<Step>,
    pub slots: usize,
}

/// Compiles a kernel that has been through [`prepare`](super::prepare::prepare).
pub fn compile(kernel: &Kernel, checked: bool) -> Code {
    let mut compiler = Compiler {
        kernel,
        checked,
        liveness: Liveness::of(kernel),
        position: 0,
        values: vec![Slot::ZERO; kernel.values.len()],
        invariant: vec![false; kernel.values.len()],
        variables: vec![None; kernel.variables.len()],
        slots: Slots { count: Slot::RESERVED, taken: BinaryHeap::new(), free: Vec::new() },
        prologue: Vec::new(),
    };
    let mut body = Vec::new();
    for variable in (0..kernel.variables.len() as u32).map(Variable) {
        if compiler.liveness.needs_zeroing(variable) {
            body.push(control::replace(variable, compiler.variable(variable), Slot::ZERO));
        }
    }
    body.extend(compiler.block(&kernel.body));
    Code { prologue: compiler.prologue, body, slots: compiler.slots.count as usize }
}

/// Hands out slots, reusing the most recently freed so that few registers stay occupied.
struct Slots {
    count: u32,
    /// Each with the position of its last use.
    taken: BinaryHeap<Reverse<(u32, Slot)>>,
    free: Vec<Slot>,
}

impl Slots {
    fn permanent(&mut self) -> Slot {
        self.count += 1;
        Slot(self.count - 1)
    }

    /// A slot for the statement at `position` to write, perhaps one that it is the last to read.
    fn take(&mut self, position: u32, last_use: u32) -> Slot {
        while let Some(&Reverse((expiry, slot))) = self.taken.peek()
            && expiry <= position
        {
            self.taken.pop();
            self.free.push(slot);
        }
        let slot = self.free.pop().unwrap_or_else(|| self.permanent());
        self.taken.push(Reverse((last_use, slot)));
        slot
    }
}

struct Compiler<'a> {
    kernel: &'a Kernel,
    checked: bool,
    liveness: Liveness,
    /// Counted as [`Liveness`] counts.
    position: u32,
    values: Vec<Slot>,
    /// Which values the prologue computes.
    invariant: Vec<bool>,
    variables: Vec<Option<Slot>>,
    slots: Slots,
    prologue: Vec<Step>,
}

impl Compiler<'_> {
    fn slot(&self, value: Value) -> Slot {
        self.values[value.0 as usize]
    }

    fn allocate(&mut self, value: Value) -> Slot {
        let slot = self.slots.take(self.position, self.liveness.last_use(value));
        self.values[value.0 as usize] = slot;
        slot
    }

    fn variable(&mut self, variable: Variable) -> Slot {
        *self.variables[variable.0 as usize].get_or_insert_with(|| {
            self.slots.take(self.position, self.liveness.last_access(variable))
        })
    }

    fn block(&mut self, mut block: &[Stmt]) -> Vec<Step> {
        let mut steps = Vec::new();
        while let [statement, ..] = block {
            self.position += 1;
            let compiled = match *statement {
                Stmt::Let(value, op) => self.define(value, op, block, &mut steps),
                _ => {
                    let step = self.statement(statement, &mut steps);
                    steps.extend(step);
                    1
                }
            };
            block = &block[compiled..];
        }
        steps
    }

    /// The last step of a statement. Any before it go to `steps`.
    fn statement(&mut self, statement: &Stmt, steps: &mut Vec<Step>) -> Option<Step> {
        Some(match *statement {
            Stmt::Set(variable, value) => {
                let (from, slot) = (self.slot(value), self.variable(variable));
                if self.liveness.is_set_for_all(variable, self.position) {
                    control::replace(variable, slot, from)
                } else {
                    control::assign(variable, slot, from, self.kernel.type_of(value).size())
                }
            }
            Stmt::Store(address, value) => {
                let place = self.access(address, self.kernel.type_of(value), Touch::Write, steps);
                access::store(place, self.slot(value))
            }
            Stmt::If { condition, ref then, ref otherwise } => {
                control::branch(self.slot(condition), self.block(then), self.block(otherwise))
            }
            Stmt::Scope { label, ref body } => control::scope(label, self.block(body)),
            Stmt::Loop { label, ref body } => control::repeat(label, self.loop_body(body)),
            Stmt::For { label, counter, start, end, step, ref body, .. } => {
                steps.push(control::copy(self.allocate(counter), self.slot(start)));
                self.counted_loop(label, counter, [end, step], body)
            }
            Stmt::Break(label) => control::leave(label),
            // Lanes move in step, so they have all arrived.
            Stmt::Barrier => return self.checked.then(checked::barrier),
            Stmt::Print(ref pieces) => print::print(self.kernel, pieces, |value| self.slot(value)),
            _ => unreachable!("{statement:?} is not in a prepared kernel"),
        })
    }

    fn loop_body(&mut self, body: &[Stmt]) -> Vec<Step> {
        let steps = self.block(body);
        self.position += 1;
        steps
    }

    fn counted_loop(
        &mut self,
        label: Label,
        counter: Value,
        [end, step]: [Value; 2],
        body: &[Stmt],
    ) -> Step {
        let scalar = self.kernel.type_of(counter);
        let [counter, end, step] = [counter, end, step].map(|value| self.slot(value));
        let test = vec![
            arithmetic::compare(CompareOp::Le, scalar, Slot::TEMPORARY, end, counter),
            control::branch(Slot::TEMPORARY, vec![control::leave(label)], Vec::new()),
        ];
        let advance = vec![arithmetic::binary(BinaryOp::Add, scalar, counter, counter, step)];
        control::count(label, scalar, [counter, end, step], [test, self.loop_body(body), advance])
    }

    /// Compiles the first statement of `block`, and any that join it. Gives their number.
    fn define(&mut self, value: Value, op: Op, block: &[Stmt], steps: &mut Vec<Step>) -> usize {
        let (id, scalar) = (value.0 as usize, self.kernel.type_of(value));
        let is_invariant = |operand: &Value| self.invariant[operand.0 as usize];
        self.invariant[id] = match op {
            Op::Native(query, _) => query != NativeQuery::GlobalId,
            Op::Constant(_) | Op::Param(..) => true,
            _ => is_arithmetic(&op) && op.operands().iter().all(is_invariant),
        };
        if let Some(slot) = self.existing_slot(value, op) {
            self.values[id] = slot;
        } else if self.invariant[id] {
            self.values[id] = self.slots.permanent();
            let step = self.operation(op, scalar, self.values[id], steps);
            self.prologue.push(step);
        } else if let Some(Joined { statements, function, operands }) =
            join(block, scalar, |value| self.liveness.uses(value) == 1)
        {
            self.position += statements as u32 - 1;
            let out = self.output(&block[statements - 1..], steps);
            let slot = |value| self.slot(value);
            steps.push(match operands[..] {
                [a, b, c, d] => arithmetic::plain(function, scalar, out, [a, b, c, d].map(slot)),
                _ => {
                    arithmetic::plain(function, scalar, out, [0, 1, 2].map(|at| slot(operands[at])))
                }
            });
            return statements;
        } else {
            let out = self.output(block, steps);
            let step = self.operation(op, scalar, out, steps);
            steps.push(step);
        }
        1
    }

    /// The slot of the value that `block` starts by defining. It may be aimed at a store's place.
    fn output(&mut self, block: &[Stmt], steps: &mut Vec<Step>) -> Slot {
        let Stmt::Let(value, op) = block[0] else { unreachable!("it defines a value") };
        steps.extend(self.direct_store(value, op, block.get(1)).map(access::aim));
        self.allocate(value)
    }

    /// The slot that already holds a value, if one does for all of its life.
    fn existing_slot(&mut self, value: Value, op: Op) -> Option<Slot> {
        match op {
            Op::Native(NativeQuery::LocalSize, dimension) => Some(Slot::local_size(dimension)),
            Op::Native(NativeQuery::GroupCount, dimension) => Some(Slot::group_count(dimension)),
            _ => self.liveness.alias(value).map(|variable| self.variable(variable)),
        }
    }

    /// Where the next statement stores a value, if the value may be computed right there.
    fn direct_store(&self, value: Value, op: Op, next: Option<&Stmt>) -> Option<Place> {
        let Some(&Stmt::Store(address, stored)) = next else { return None };
        // Any other use reads the value from where it was stored.
        let lasts = self.liveness.uses(value) == 1 || self.liveness.is_written_once(address.memory);
        if stored != value || !lasts || address.index == value || address.guard == Some(value) {
            return None;
        }
        let place = self.place(address, self.kernel.type_of(value));
        (is_arithmetic(&op) && place.sharing == Sharing::Disjoint).then_some(place)
    }

    /// The last step of an operation. Any before it go to `steps`.
    fn operation(&mut self, op: Op, scalar: Scalar, out: Slot, steps: &mut Vec<Step>) -> Step {
        let kernel = self.kernel;
        let slot = |value| self.slot(value);
        match op {
            Op::Constant(constant) => {
                Box::new(move |machine| machine.define(out, Form::Uniform(constant.bits())))
            }
            Op::Param(param, offset) => parameter(param, offset, scalar, out),
            Op::Native(_, dimension) => arithmetic::global_id(dimension.into(), out),
            Op::Get(variable) => control::copy(out, self.variable(variable)),
            Op::Unary(op, a) => arithmetic::unary(op, scalar, out, slot(a)),
            Op::Binary(op, a, b) => arithmetic::binary(op, scalar, out, slot(a), slot(b)),
            Op::Compare(op, a, b) => {
                arithmetic::compare(op, kernel.type_of(a), out, slot(a), slot(b))
            }
            Op::MulAdd(a, b, c) => {
                arithmetic::plain(functions::mul_add(scalar), scalar, out, [a, b, c].map(slot))
            }
            Op::Select(holds, a, b) => {
                arithmetic::select(scalar, out, slot(holds), slot(a), slot(b))
            }
            Op::Cast(a) => match kernel.type_of(a) {
                from if from.size() == scalar.size() && from.is_float() == scalar.is_float() => {
                    arithmetic::reinterpret(scalar, out, slot(a))
                }
                from => arithmetic::cast(from, scalar, out, slot(a)),
            },
            Op::Bitcast(a) => arithmetic::reinterpret(scalar, out, slot(a)),
            Op::Load(address) => {
                access::load(self.access(address, scalar, Touch::Read, steps), out)
            }
            Op::Atomic(op, address, operand) => {
                let touch = if op == AtomicOp::Swap { Touch::AtomicWrite } else { Touch::Atomic };
                let place = self.access(address, scalar, touch, steps);
                atomics::atomic(op, scalar, place, out, slot(operand))
            }
            Op::CompareExchange(address, expected, new) => {
                let place = self.access(address, scalar, Touch::Atomic, steps);
                atomics::compare_exchange(place, out, slot(expected), slot(new))
            }
            Op::Collective(scope, collective, a) => {
                collectives::collective(scope, collective, scalar, out, slot(a))
            }
            Op::Broadcast(a, position) => {
                collectives::broadcast(scalar.size(), out, slot(a), slot(position))
            }
            Op::Shuffle(a, lane) => collectives::shuffle(out, slot(a), slot(lane)),
            Op::Ballot(holds) => collectives::ballot(out, slot(holds)),
            _ => unreachable!("{op:?} is not in a lowered kernel"),
        }
    }

    fn place(&self, address: Address, scalar: Scalar) -> Place {
        let (area, sharing) = match address.memory {
            Memory::Param(id) => match self.kernel.param(id).kind {
                ParamKind::Buffer { access: Access::Read, .. } => (id.0, Sharing::ReadOnly),
                ParamKind::Buffer { access: Access::Disjoint, .. } => (id.0, Sharing::Disjoint),
                ParamKind::Buffer { .. } => (id.0, Sharing::Contended),
                _ => (id.0, Sharing::Owned),
            },
            Memory::Region(id) => {
                let constant = matches!(self.kernel.region(id).space, Space::Constant(_));
                let sharing = if constant { Sharing::ReadOnly } else { Sharing::Owned };
                (self.kernel.params.len() as u32 + id.0, sharing)
            }
        };
        Place {
            area: area as usize,
            id: self.position as usize,
            sharing,
            index: self.slot(address.index),
            index_type: self.kernel.type_of(address.index),
            guard: address.guard.map(|guard| self.slot(guard)),
            size: scalar.size(),
        }
    }

    /// The place of an access, after the steps that must come before it.
    fn access(
        &self,
        address: Address,
        scalar: Scalar,
        touch: Touch,
        steps: &mut Vec<Step>,
    ) -> Place {
        let place = self.place(address, scalar);
        if let Memory::Region(id) = address.memory
            && self.kernel.region(id).space == Space::Private
        {
            // The lanes' copies of a scalar lie side by side, so a uniform index is contiguous.
            let (wide, index) = (Scalar::U64, Slot::TEMPORARY);
            steps.extend([
                match place.index_type {
                    Scalar::U64 => control::copy(index, place.index),
                    narrow => arithmetic::cast(narrow, wide, index, place.index),
                },
                arithmetic::binary(BinaryOp::Mul, wide, index, index, Slot::LANES),
                arithmetic::binary(BinaryOp::Add, wide, index, index, Slot::LANE),
            ]);
            return Place { index, index_type: wide, ..place };
        }
        if self.checked {
            steps.push(checked::confine(self.kernel, address, place, touch));
        }
        if self.checked && place.sharing != Sharing::ReadOnly {
            steps.extend(checked::watch(self.kernel, address, place, touch));
        }
        place
    }
}

fn parameter(param: ParamId, offset: usize, scalar: Scalar, out: Slot) -> Step {
    Box::new(move |machine| {
        let at = machine.areas[param.0 as usize].start.wrapping_add(offset);
        // SAFETY: the argument has the parameter's type, which has this scalar at this offset.
        let bits = by_size!(scalar.size(), T => unsafe { at.cast::<T>().read_unaligned() }.bits());
        machine.define(out, Form::Uniform(bits));
    })
}
