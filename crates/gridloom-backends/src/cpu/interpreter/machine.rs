//! Runs statements on the lanes of a tile.

use std::cell::Cell;
use std::io::{self, Write as _};
use std::mem;

use gridloom_ir::{
    BinaryOp, CompareOp, Constant, Kernel, Label, NativeQuery, Op, Piece, Stmt, Value, Variable,
    evaluate,
};

use super::arithmetic::{self, Function, once};
use super::collectives;
use super::lanes::Lanes;
use super::shadow::Shadow;
use super::tiling::Tile;
use crate::cpu::allocation::Area;
use crate::{Dispatch, Error, Result};

/// The bits of a value or a variable in each lane, extended with zeros.
pub type Row = [Cell<u64>];

/// A thread that is ready to run tiles of a dispatch.
pub struct Machine<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) dispatch: &'a Dispatch,
    pub(super) areas: &'a [Area],
    /// The row of each value and then of each variable, `lanes` apart.
    pub(super) rows: &'a [Cell<u64>],
    pub(super) lanes: usize,
    /// For each label, the lanes that have left by it and wait for the others.
    pub(super) waiting: &'a mut [Lanes],
    /// Present in checked mode.
    pub(super) shadow: Option<Shadow>,
    pub(super) tile: Tile,
}

impl<'a> Machine<'a> {
    /// Runs a tile that no other thread runs. If the kernel's items cooperate, it is one group.
    pub fn run(&mut self, tile: Tile) {
        self.tile = tile;
        let variables = &self.rows[self.kernel.values.len() * self.lanes..];
        variables.iter().for_each(|cell| cell.set(0));
        self.block(&self.kernel.body, &mut Lanes::first(tile.len()));
    }

    /// Fails with the first thing that checked mode found.
    pub fn finish(self) -> Result<()> {
        let report = self.shadow.and_then(|shadow| shadow.report);
        report.map_or(Ok(()), |report| Err(Error::Checked(report)))
    }

    pub(super) fn row(&self, value: Value) -> &'a Row {
        &self.rows[value.0 as usize * self.lanes..][..self.tile.len()]
    }

    fn variable(&self, variable: Variable) -> &'a Row {
        self.row(Value(self.kernel.values.len() as u32 + variable.0))
    }

    /// Those of the `active` lanes in which a `bool` is true.
    pub(super) fn lanes_where(&self, condition: Value, active: &Lanes) -> Lanes {
        let condition = self.row(condition);
        active.filter(|lane| condition[lane].get() != 0)
    }

    fn constant(&self, value: Value, lane: usize) -> Constant {
        Constant::from_bits(self.kernel.type_of(value), self.row(value)[lane].get())
    }

    /// Leaves in `active` the lanes that reach the block's end.
    fn block(&mut self, block: &[Stmt], active: &mut Lanes) {
        for statement in block {
            if active.is_empty() {
                return;
            }
            self.statement(statement, active);
        }
    }

    fn statement(&mut self, statement: &Stmt, active: &mut Lanes) {
        match *statement {
            Stmt::Let(value, op) => self.define(value, op, active),
            Stmt::Set(variable, value) => copy(self.variable(variable), self.row(value), active),
            Stmt::Store(address, value) => self.store(address, &[value], active),
            Stmt::LoadVector(ref values, address) => self.load(address, values, active),
            Stmt::StoreVector(address, ref values) => self.store(address, values, active),
            Stmt::If { condition, ref then, ref otherwise } => {
                let mut taken = self.lanes_where(condition, active);
                let mut others = active.without(&taken);
                self.block(then, &mut taken);
                self.block(otherwise, &mut others);
                *active = taken.with(&others);
            }
            Stmt::Scope { label, ref body } => {
                self.block(body, active);
                self.rejoin(label, active);
            }
            Stmt::Loop { label, ref body } => {
                while !active.is_empty() {
                    self.block(body, active);
                }
                self.rejoin(label, active);
            }
            Stmt::For { label, counter, start, end, step, ref body, .. } => {
                let scalar = self.kernel.type_of(counter);
                let is_below = arithmetic::compare(CompareOp::Lt, scalar);
                let add = arithmetic::exact(BinaryOp::Add, scalar);
                let (counts, ends) = (self.row(counter), self.row(end));
                copy(counts, self.row(start), active);
                while !active.is_empty() {
                    let going =
                        active.filter(|at| once(is_below, counts[at].get(), ends[at].get()) != 0);
                    self.wait(label, &mem::replace(active, going).without(&going));
                    self.block(body, active);
                    self.apply(add, counter, [counter, step], active);
                }
                self.rejoin(label, active);
            }
            Stmt::Break(label) => self.wait(label, &mem::replace(active, Lanes::NONE)),
            Stmt::Barrier => {
                if let Some(shadow) = &mut self.shadow {
                    shadow.phase = shadow.phase.wrapping_add(1);
                }
            }
            Stmt::Print(ref pieces) => self.print(pieces, active),
            Stmt::Mark(_) | Stmt::Check { .. } => {
                unreachable!("{statement:?} is not in a lowered kernel")
            }
        }
    }

    fn wait(&mut self, label: Label, lanes: &Lanes) {
        let waiting = &mut self.waiting[label.0 as usize];
        *waiting = waiting.with(lanes);
    }

    fn rejoin(&mut self, label: Label, active: &mut Lanes) {
        *active = active.with(&mem::replace(&mut self.waiting[label.0 as usize], Lanes::NONE));
    }

    fn define(&mut self, value: Value, op: Op, active: &mut Lanes) {
        let (out, scalar) = (self.row(value), self.kernel.type_of(value));
        match op {
            Op::Constant(constant) => fill(out, active, |_| constant.bits()),
            Op::Param(param, offset) => {
                let bits = self.parameter(param, offset, scalar);
                fill(out, active, |_| bits);
            }
            Op::Native(query, dimension) => self.native(query, dimension.into(), out),
            Op::Get(variable) => copy(out, self.variable(variable), active),
            Op::Unary(op, a) if let Some(function) = arithmetic::unary(op, scalar) => {
                self.apply(function, value, [a], active);
            }
            Op::Binary(op, a, b) if let Some(function) = arithmetic::binary(op, scalar) => {
                self.apply(function, value, [a, b], active);
            }
            Op::Unary(..) | Op::Binary(..) => fill(out, active, |lane| {
                let result = evaluate(scalar, op, |operand| Some(self.constant(operand, lane)));
                result.expect("the operation takes this type").bits()
            }),
            Op::Compare(op, a, b) => {
                self.apply(arithmetic::compare(op, self.kernel.type_of(a)), value, [a, b], active)
            }
            Op::MulAdd(a, b, c) => {
                self.apply(arithmetic::mul_add(scalar), value, [a, b, c], active)
            }
            Op::Select(holds, a, b) => {
                self.apply(arithmetic::select(), value, [holds, a, b], active)
            }
            Op::Cast(a) => {
                self.apply(arithmetic::cast(self.kernel.type_of(a), scalar), value, [a], active)
            }
            Op::Bitcast(a) => copy(out, self.row(a), active),
            Op::Load(address) => self.load(address, &[value], active),
            Op::Atomic(op, address, operand) => self.atomic(value, op, address, operand, active),
            Op::CompareExchange(address, expected, new) => {
                self.compare_exchange(value, address, [expected, new], active);
            }
            Op::Collective(_, collective, a) => {
                copy(out, self.row(a), active);
                collectives::combine(collective, scalar, out);
            }
            Op::Broadcast(a, position) => {
                let (a, position) = (self.row(a), self.row(position));
                fill(out, active, |lane| a[(position[lane].get() % a.len() as u64) as usize].get());
            }
            Op::Shuffle(a, from) => collectives::shuffle(out, self.row(a), self.row(from), active),
            Op::Ballot(holds) => collectives::ballot(out, &self.lanes_where(holds, active)),
            _ => unreachable!("{op:?} is not in a lowered kernel"),
        }
    }

    fn apply<const N: usize>(
        &self,
        function: Function<N>,
        out: Value,
        operands: [Value; N],
        active: &Lanes,
    ) {
        let (out, operands) = (self.row(out), operands.map(|operand| self.row(operand)));
        active.each_run(|run| function(&out[run.clone()], operands.map(|row| &row[run.clone()])));
    }

    /// Answers a query in every lane, active or not.
    fn native(&self, query: NativeQuery, dimension: usize, out: &Row) {
        let (size, count) = (self.dispatch.group[dimension], self.dispatch.groups[dimension]);
        let Tile { origin, extent } = self.tile;
        let ids = (origin[dimension]..origin[dimension] + extent[dimension]).cycle();
        for (lanes, id) in out.chunks(extent[..dimension].iter().product()).zip(ids) {
            let answer = match query {
                NativeQuery::GlobalId => id,
                NativeQuery::LocalId => id % size,
                NativeQuery::GroupId => id / size,
                NativeQuery::LocalSize => size,
                NativeQuery::GroupCount => count,
            };
            lanes.iter().for_each(|cell| cell.set(answer as u64));
        }
    }

    fn print(&self, pieces: &[Piece], active: &Lanes) {
        let mut output = String::new();
        for lane in active.iter() {
            for piece in pieces {
                piece.show(&mut output, |value| self.constant(value, lane));
            }
        }
        // As on a GPU, a closed output is not the kernel's failure.
        let _ = io::stdout().write_all(output.as_bytes());
    }
}

/// Sets the `active` lanes of a row, in increasing order.
pub fn fill(out: &Row, active: &Lanes, bits: impl Fn(usize) -> u64) {
    active.each_run(|run| run.for_each(|lane| out[lane].set(bits(lane))));
}

fn copy(out: &Row, from: &Row, active: &Lanes) {
    fill(out, active, |lane| from[lane].get());
}
