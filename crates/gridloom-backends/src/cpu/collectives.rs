//! Steps in which the items of a group, which are all the lanes of the block, exchange values.

use gridloom_ir::{BinaryOp, Collective, Scalar, Scope};

use super::form::{Form, Shape};
use super::functions;
use super::machine::{Machine, Slot, Step};
use super::mask::Span;
use super::registers::Register;
use super::simd::{CHUNK, Function, Operand};

/// The items in a sub-group, as on the commonest GPUs.
pub const SUBGROUP_WIDTH: usize = CHUNK;

pub fn collective(
    scope: Scope,
    collective: Collective,
    scalar: Scalar,
    out: Slot,
    value: Slot,
) -> Step {
    match collective {
        Collective::Reduce(op) if scope == Scope::Column => reduce_columns(op, scalar, out, value),
        Collective::Reduce(op) => reduce(scope, op, scalar, out, value),
        Collective::InclusiveScan(op) => scan(op, None, scalar, out, value),
        Collective::ExclusiveScan(op) => {
            scan(op, Some(op.identity(scalar).bits()), scalar, out, value)
        }
    }
}

/// It is exclusive if it is given the bits of the `first` result.
fn scan(op: BinaryOp, first: Option<u64>, scalar: Scalar, out: Slot, value: Slot) -> Step {
    let (fold, size) = (functions::of_fold(op, scalar), scalar.size());
    Box::new(move |machine| {
        let (value, span, register) =
            (machine.get(value), machine.active.span(), machine.registers.take());
        machine.spell_out(&value, size, span, register);
        // SAFETY: the register is free, and the whole group's lanes have just been written to it.
        unsafe { fold.scan(register.bytes().as_mut_ptr(), span.end) };
        if let Some(first) = first {
            // SAFETY: the register is free.
            let bytes = unsafe { register.bytes() };
            bytes.copy_within(..(span.end - 1) * size, size);
            bytes[..size].copy_from_slice(&first.to_le_bytes()[..size]);
        }
        machine.define(out, register.form());
    })
}

fn reduce_columns(op: BinaryOp, scalar: Scalar, out: Slot, value: Slot) -> Step {
    let tree = Tree { function: functions::of_binary(op, scalar), size: scalar.size() };
    Box::new(move |machine| {
        let value = machine.get(value);
        let mut pair = [machine.registers.take(), machine.registers.take()];
        machine.spell_out(&value, tree.size, machine.active.span(), pair[0]);
        let result = tree.reduce_columns(machine, &mut pair);
        machine.define(out, result);
        pair.iter().for_each(|register| machine.registers.discard(&register.form()));
    })
}

/// Over the whole group, or over each of its rows.
fn reduce(scope: Scope, op: BinaryOp, scalar: Scalar, out: Slot, value: Slot) -> Step {
    let (fold, size) = (functions::of_fold(op, scalar), scalar.size());
    Box::new(move |machine| {
        let (lanes, count) = (machine.origin(value, size, 0), machine.active.span().end);
        let (isa, width) =
            (machine.isa, if scope == Scope::Row { machine.shape.width } else { count });
        let total = |start: usize| {
            // SAFETY: the whole group is active, and a form can be read in its active lanes.
            Form::Uniform(unsafe { fold.total(isa, lanes.add(start * size), width) })
        };
        if width == count {
            return machine.define(out, total(0));
        }
        let register = machine.registers.take();
        for start in (0..count).step_by(width) {
            machine.spell_out(&total(start), size, Span { start, end: start + width }, register);
        }
        machine.define(out, register.form());
    })
}

/// Combines lanes level by level. Each level reads the first of a pair of free registers and
/// writes the second, and then they change places.
struct Tree {
    function: Box<dyn Function>,
    size: usize,
}

impl Tree {
    fn reduce_columns(&self, machine: &Machine, pair: &mut [Register; 2]) -> Form {
        let Shape { width, rows } = machine.shape;
        let mut left = rows;
        while left > 1 {
            let (middle, end) = (left / 2 * width, left.div_ceil(2) * width);
            self.combine(machine, pair, end, Span { start: 0, end: middle });
            self.copy(pair, Span { start: middle, end }, middle);
            pair.swap(0, 1);
            left = left.div_ceil(2);
        }
        (0..rows).for_each(|row| self.copy(pair, Span { start: 0, end: width }, row * width));
        pair[1].form()
    }

    /// Combines lanes 0, 1, .. with those `distance` further on, into `span` and a little beyond.
    fn combine(&self, machine: &Machine, [from, to]: &[Register; 2], distance: usize, span: Span) {
        let lanes = |first: usize| Operand::lanes(from.origin().wrapping_add(first * self.size));
        let span = Span { end: span.start + span.len().next_multiple_of(CHUNK), ..span };
        // SAFETY: the registers are free and distinct, and have room for a chunk beyond the block.
        unsafe {
            let out = &mut to.bytes()[span.bytes(self.size)];
            self.function.many(machine.isa, out, &[lanes(0), lanes(distance)].into());
        }
    }

    /// Copies the lanes of `span` to those from `first` on.
    fn copy(&self, [from, to]: &[Register; 2], span: Span, first: usize) {
        // SAFETY: the registers are free and distinct.
        let (from, to) = unsafe { (&from.bytes()[span.bytes(self.size)], to.bytes()) };
        to[first * self.size..][..from.len()].copy_from_slice(from);
    }
}

pub fn broadcast(size: usize, out: Slot, value: Slot, position: Slot) -> Step {
    Box::new(move |machine| {
        let span = machine.active.span();
        let position = machine.lane(machine.get(position), size_of::<u64>(), span.start);
        let lane = span.start + (position % span.len() as u64) as usize;
        machine.define(out, Form::Uniform(machine.lane(machine.get(value), size, lane)));
    })
}

pub fn shuffle(out: Slot, value: Slot, source: Slot) -> Step {
    Box::new(move |machine| {
        let values = machine.operand(value, size_of::<u32>(), 0, 0);
        let sources = machine.operand(source, size_of::<u32>(), 1, 0);
        let register = machine.registers.take();
        // SAFETY: the register is free, and a sub-group is a chunk that has an active lane.
        unsafe {
            let shuffled = register.lanes::<u32>();
            for lane in machine.active.span().lanes() {
                let source = sources.get::<u32>(lane) as usize % SUBGROUP_WIDTH;
                shuffled[lane] = values.get(lane - lane % SUBGROUP_WIDTH + source);
            }
        }
        machine.define(out, register.form());
    })
}

pub fn ballot(out: Slot, condition: Slot) -> Step {
    Box::new(move |machine| {
        let votes = machine.lanes_where(condition);
        let (register, span) = (machine.registers.take(), machine.active.span().chunks());
        // SAFETY: the register is free.
        let ballots = &mut unsafe { register.lanes::<u64>() }[span.lanes()];
        for (chunk, ballots) in (span.start / CHUNK..).zip(ballots.chunks_mut(SUBGROUP_WIDTH)) {
            ballots.fill(votes.chunk(chunk).into());
        }
        machine.define(out, register.form());
    })
}
