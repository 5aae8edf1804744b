//! Builds group collectives from shuffles, scratch memory and barriers, for groups of any size.
//!
//! No barrier here is in a loop or under a condition, which some drivers compile badly. Each
//! collective ends with one, so that the next finds the scratch memory free.

use super::Target;
use super::hidden::declare;
use super::subgroups::{ItemPosition, divide_up};
use crate::rewrite::{Edit, rewrite};
use crate::{
    Address, AtomicOp, BinaryOp, Builder, Collective, CompareOp, Hidden, Kernel, Memory, Op,
    ParamKind, Scalar, Scope, Stmt, Type, Value, walk,
};

/// Without sub-groups, this many items each combine one run of the group's values.
const RUNS: usize = 16;

/// The local memory that a kernel's collectives and votes share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scratch {
    /// A `u32`, or a `u64` if any value is that wide.
    pub element: Type,
    /// One element for each item. Votes and broadcasts need only one in all.
    pub per_item: bool,
}

pub(super) fn run(kernel: &mut Kernel, target: Target) -> Option<Scratch> {
    let scratch = measure(kernel)?;
    let kind = ParamKind::Local { element: scratch.element.clone() };
    let memory = Memory::Param(declare(kernel, Hidden::Scratch, kind));
    let width = target.subgroup_width;
    rewrite(kernel, |b, statement| {
        let Some((op, ty)) = group_collective(b.kernel(), statement) else { return Edit::Keep };
        if target.native_collectives {
            return Edit::Keep;
        }
        let group = Group { memory, ty, place: ItemPosition::find(b, width) };
        let result = match op {
            Op::Broadcast(own, from) => group.broadcast(b, own, from),
            Op::Collective(_, Collective::Reduce(op), own) if is_vote(op, ty) => {
                group.vote(b, op, own)
            }
            Op::Collective(_, collective, own) if width == 1 => group.by_runs(b, collective, own),
            Op::Collective(_, collective, own) => group.by_subgroups(b, collective, own),
            _ => return Edit::Keep,
        };
        b.push(Stmt::Barrier);
        Edit::Replace(result)
    });
    Some(scratch)
}

fn group_collective(kernel: &Kernel, statement: &Stmt) -> Option<(Op, Scalar)> {
    match *statement {
        Stmt::Let(value, op @ (Op::Collective(Scope::Group, ..) | Op::Broadcast(..))) => {
            Some((op, kernel.type_of(value)))
        }
        _ => None,
    }
}

fn is_vote(op: BinaryOp, ty: Scalar) -> bool {
    ty == Scalar::Bool && matches!(op, BinaryOp::And | BinaryOp::Or)
}

fn measure(kernel: &Kernel) -> Option<Scratch> {
    let mut scratch = None;
    walk(&kernel.body, &mut |statement| {
        let Some((op, ty)) = group_collective(kernel, statement) else { return };
        let scratch =
            scratch.get_or_insert(Scratch { element: Scalar::U32.into(), per_item: false });
        if ty.size() == 8 {
            scratch.element = Scalar::U64.into();
        }
        scratch.per_item |= match op {
            Op::Collective(_, Collective::Reduce(op), _) => !is_vote(op, ty),
            op => matches!(op, Op::Collective(..)),
        };
    });
    scratch
}

/// One collective on values of type `ty`.
#[derive(Clone, Copy)]
struct Group {
    memory: Memory,
    ty: Scalar,
    place: ItemPosition,
}

impl Group {
    fn load(self, b: &mut Builder, slot: Value) -> Value {
        b.load(self.ty, self.memory, slot)
    }

    /// Stores a value from the items in which two numbers are `equal`, and waits for it.
    fn publish(self, b: &mut Builder, equal: [Value; 2], slot: Value, value: Value) {
        let chosen = b.compare(CompareOp::Eq, equal[0], equal[1]);
        b.when(chosen, |b| b.store(self.memory, slot, value));
        b.push(Stmt::Barrier);
    }

    fn broadcast(self, b: &mut Builder, own: Value, from: Value) -> Value {
        let items = b.cast(self.place.items, Scalar::U64);
        let from = b.binary(BinaryOp::Rem, from, items);
        let (from, slot) = (b.cast(from, Scalar::U32), b.constant(0u32));
        self.publish(b, [self.place.item, from], slot, own);
        self.load(b, slot)
    }

    /// `any` or `all`: the items that would decide the outcome raise a flag.
    fn vote(self, b: &mut Builder, op: BinaryOp, own: Value) -> Value {
        let (zero, one) = (b.constant(0u32), b.constant(1u32));
        self.publish(b, [self.place.item, zero], zero, zero);
        let all = b.constant(op == BinaryOp::And);
        let decides = b.binary(BinaryOp::Xor, own, all);
        let flag = Address { memory: self.memory, index: zero, guard: None, site: None };
        b.when(decides, |b| _ = b.define(Scalar::U32, Op::Atomic(AtomicOp::Or, flag, one)));
        b.push(Stmt::Barrier);
        let raised = b.define(Scalar::U32, Op::Load(flag));
        let raised = b.cast(raised, Scalar::Bool);
        b.binary(BinaryOp::Xor, raised, all)
    }

    /// Each sub-group combines its own values, and shares its total through one slot.
    fn by_subgroups(self, b: &mut Builder, collective: Collective, own: Value) -> Value {
        let ItemPosition { subgroup, subgroups, lane, lanes, .. } = self.place;
        let (zero, one) = (b.constant(0u32), b.constant(1u32));
        let op = collective.operator();
        if let Collective::Reduce(_) = collective {
            let total = self.place.reduce_to_first(b, op, own);
            self.publish(b, [lane, zero], subgroup, total);
            let is_first = b.compare(CompareOp::Eq, subgroup, zero);
            let are_several = b.compare(CompareOp::Lt, one, subgroups);
            let combines = b.binary(BinaryOp::And, is_first, are_several);
            b.when(combines, |b| self.reduce_totals(b, op, subgroups));
            b.push(Stmt::Barrier);
            return self.load(b, zero);
        }
        let mut within = self.place.scan(b, op, own);
        let last = b.binary(BinaryOp::Sub, lanes, one);
        self.publish(b, [lane, last], subgroup, within);
        if let Collective::ExclusiveScan(_) = collective {
            within = self.place.exclude(b, op, within);
        }
        let result = b.variable_holding(within);
        let follows = b.compare(CompareOp::Lt, zero, subgroup);
        b.when(follows, |b| {
            let before = self.combine(b, op, [zero, subgroup, one], false);
            let total = b.binary(op, before, within);
            b.set(result, total);
        });
        b.get(result)
    }

    /// Has one sub-group combine the first `count` slots into the first.
    fn reduce_totals(self, b: &mut Builder, op: BinaryOp, count: Value) {
        let ItemPosition { lane, lanes, .. } = self.place;
        let placeholder = b.constant(op.identity(self.ty));
        let own = b.variable_holding(placeholder);
        let has_slots = b.compare(CompareOp::Lt, lane, count);
        b.when(has_slots, |b| {
            let total = self.combine(b, op, [lane, count, lanes], false);
            b.set(own, total);
        });
        let (own, mut holders) = (b.get(own), self.place);
        holders.lanes = b.binary(BinaryOp::Min, lanes, count);
        let total = holders.reduce_to_first(b, op, own);
        let is_first = b.compare_with(CompareOp::Eq, lane, 0);
        b.when(is_first, |b| b.store(self.memory, lane, total));
    }

    /// A few items each combine a run of slots, and then one combines the runs' totals.
    fn by_runs(self, b: &mut Builder, collective: Collective, own: Value) -> Value {
        let ItemPosition { item, items, .. } = self.place;
        let (zero, one) = (b.constant(0u32), b.constant(1u32));
        let (op, scans) = (collective.operator(), !matches!(collective, Collective::Reduce(_)));
        b.store(self.memory, item, own);
        b.push(Stmt::Barrier);

        let run = divide_up(b, items, RUNS);
        let start = b.binary(BinaryOp::Mul, item, run);
        let has_run = b.compare(CompareOp::Lt, start, items);
        b.when(has_run, |b| {
            let end = b.binary(BinaryOp::Add, start, run);
            let end = b.binary(BinaryOp::Min, end, items);
            let total = self.combine(b, op, [start, end, one], scans);
            if !scans {
                b.store(self.memory, start, total);
            }
        });
        b.push(Stmt::Barrier);

        // A scan has left each full run's total at its end, and a reduction at its start.
        let last_of_run = b.binary(BinaryOp::Sub, run, one);
        let is_first = b.compare(CompareOp::Eq, item, zero);
        b.when(is_first, |b| {
            let total =
                self.combine(b, op, [if scans { last_of_run } else { zero }, items, run], scans);
            if !scans {
                b.store(self.memory, zero, total);
            }
        });
        b.push(Stmt::Barrier);

        match collective {
            Collective::Reduce(_) => self.load(b, zero),
            Collective::InclusiveScan(_) => self.prefix(b, op, item, run),
            Collective::ExclusiveScan(_) => {
                let previous = b.binary(BinaryOp::Sub, item, one);
                let previous = b.select(is_first, zero, previous);
                let (total, nothing) =
                    (self.prefix(b, op, previous, run), b.constant(op.identity(self.ty)));
                b.select(is_first, nothing, total)
            }
        }
    }

    /// The total up to and including a slot, once the runs and then their ends have been scanned.
    fn prefix(self, b: &mut Builder, op: BinaryOp, slot: Value, run: Value) -> Value {
        let count = b.binary_with(BinaryOp::Add, slot, 1);
        let beyond_full_runs = b.binary(BinaryOp::Rem, count, run);
        let own = self.load(b, slot);
        let result = b.variable_holding(own);
        let is_partial = b.compare_with(CompareOp::Ne, beyond_full_runs, 0);
        let follows = b.compare(CompareOp::Lt, run, count);
        let incomplete = b.binary(BinaryOp::And, is_partial, follows);
        b.when(incomplete, |b| {
            let previous_end = b.binary(BinaryOp::Sub, slot, beyond_full_runs);
            let before = self.load(b, previous_end);
            let total = b.binary(op, before, own);
            b.set(result, total);
        });
        b.get(result)
    }

    /// Combines the slots from `first`, which exists, up to `end`, `step` apart. If it `scans`, it
    /// leaves the running total in each.
    fn combine(
        self,
        b: &mut Builder,
        op: BinaryOp,
        [first, end, step]: [Value; 3],
        scans: bool,
    ) -> Value {
        let total = self.load(b, first);
        let total = b.variable_holding(total);
        let start = b.binary(BinaryOp::Add, first, step);
        let (label, counter) = (b.fresh_label(), b.fresh_value(Scalar::U32));
        let body = b.block(|b| {
            let (so_far, next) = (b.get(total), self.load(b, counter));
            let so_far = b.binary(op, so_far, next);
            b.set(total, so_far);
            if scans {
                b.store(self.memory, counter, so_far);
            }
        });
        b.push(Stmt::For { label, counter, start, end, step, unroll: false, body });
        b.get(total)
    }
}
