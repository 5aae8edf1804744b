//! Atomic operations, which lanes make one after another.
//!
//! A group runs on one thread, so those on local memory are plain loads and stores.

use gridloom_ir::{Address, AtomicOp, BinaryOp, CompareOp, Op as KernelOp, UnaryOp, Value};

use super::Strip;
use crate::machine::{Builder, Kind, Op, Parts, Pointer, Reg, Ty};
use crate::tree::{Area, Form};

/// One atomic operation of a kernel.
#[derive(Clone, Copy)]
struct Update {
    /// None for a compare-exchange.
    op: Option<AtomicOp>,
    ty: Ty,
    is_contended: bool,
}

impl Strip<'_> {
    pub(super) fn atomic(&mut self, value: Value, op: KernelOp, address: Address) {
        let (kind, operands) = match op {
            KernelOp::Atomic(kind, _, operand) => (Some(kind), vec![operand]),
            KernelOp::CompareExchange(_, expected, new) => (None, vec![expected, new]),
            _ => unreachable!("{op:?} is not atomic"),
        };
        let (ty, is_contended) =
            (self.scalar_type(value), self.context.memories.area(address.memory) == Area::Global);
        let update = Update { op: kind, ty, is_contended };
        let found = if self.lanes == 1 {
            let found = self.guarded(address, Some(ty), |this| {
                let (at, operands) = (
                    this.pointer(address, ty.lane),
                    Vec::from_iter(operands.iter().map(|&it| this.first(it))),
                );
                Some(update.once(&mut this.out.b, at, &operands))
            });
            found.into_iter().collect()
        } else if self.form(address.index) == Form::Uniform && self.guard(address).is_none() {
            self.at_one_place(update, address, &operands, self.forms.is_used(value))
        } else {
            self.at_each_place(update, address, &operands, self.forms.is_used(value))
        };
        // Speculation merges the result of every access, so even an unused one needs registers.
        let unused =
            Parts::from_elem(self.out.b.number(Ty::vector(ty.lane), 0), self.parts_of(ty.lane));
        self.set(value, if found.is_empty() { &unused } else { &found });
    }

    /// All the lanes take their turns within one atomic operation.
    fn at_one_place(
        &mut self,
        update: Update,
        address: Address,
        operands: &[Value],
        is_used: bool,
    ) -> Parts {
        let (ty, at, mask) = (update.ty, self.pointer(address, update.ty.lane), self.mask());
        if update.adds() && !is_used && self.form(operands[0]) == Form::Uniform {
            let (operand, b) = (self.first(operands[0]), &mut self.out.b);
            let bits = b.mask_bits(&mask);
            let count = b.unary(UnaryOp::CountOnes, Ty::U64, bits);
            let total = b.binary(BinaryOp::Mul, ty, operand, count);
            update.once(b, at, &[total]);
            return Parts::new();
        }
        let operands: Vec<_> = operands.iter().map(|&operand| self.lanes(operand)).collect();
        let vectors: Vec<_> = operands.iter().map(|lanes| (ty.lane, &lanes[..])).collect();
        self.out.b.collect_lanes(Some(&mask), &vectors, ty.lane, |b, bits, read, write| {
            update.replace(b, at, |b, held| {
                let turn = |b: &mut Builder, lane, held: &[Reg]| {
                    let operands = read(b, lane);
                    write(b, lane, held[0]);
                    vec![update.combine(b, held[0], &operands)]
                };
                b.each_lane(bits, &[held], turn)[0]
            });
        })
    }

    fn at_each_place(
        &mut self,
        update: Update,
        address: Address,
        operands: &[Value],
        is_used: bool,
    ) -> Parts {
        let (start, mask, lane) =
            (self.out.start_of(address.memory), self.mask_for(address), update.ty.lane);
        let mut lanes = vec![self.indices(address.index)];
        lanes.extend(operands.iter().map(|&operand| (lane, self.lanes(operand))));
        let vectors: Vec<_> = lanes.iter().map(|(lane, parts)| (*lane, &parts[..])).collect();
        let once = |b: &mut Builder, scalars: &[Reg]| {
            let at = b.indexed(start, scalars[0], lane.size());
            update.once(b, at, &scalars[1..])
        };
        if is_used {
            return self.out.b.map_lanes(mask.as_deref(), &vectors, lane, once);
        }
        self.out.b.for_lanes(mask.as_deref(), &vectors, |b, scalars| _ = once(b, scalars));
        Parts::new()
    }
}

impl Update {
    fn adds(self) -> bool {
        matches!(self.op, Some(AtomicOp::Add | AtomicOp::Sub)) && self.ty.lane.is_integer()
    }

    /// What memory should hold next.
    fn combine(self, b: &mut Builder, held: Reg, operands: &[Reg]) -> Reg {
        let op = match self.op {
            None => {
                let [found, expected] =
                    [held, operands[0]].map(|it| b.bitcast(self.ty, self.ty.lane.unsigned(), it));
                let is_expected = b.compare(CompareOp::Eq, self.ty.unsigned(), found, expected);
                return b.select(self.ty, is_expected, operands[1], held);
            }
            Some(AtomicOp::Load) => return held,
            Some(AtomicOp::Swap) => return operands[0],
            Some(AtomicOp::Add) => BinaryOp::Add,
            Some(AtomicOp::Sub) => BinaryOp::Sub,
            Some(AtomicOp::Min) => BinaryOp::Min,
            Some(AtomicOp::Max) => BinaryOp::Max,
            Some(AtomicOp::And) => BinaryOp::And,
            Some(AtomicOp::Or) => BinaryOp::Or,
            Some(AtomicOp::Xor) => BinaryOp::Xor,
        };
        b.binary(op, self.ty, held, operands[0])
    }

    /// For one item. Gives what memory held.
    fn once(self, b: &mut Builder, at: Pointer, operands: &[Reg]) -> Reg {
        if !(self.is_contended && self.adds()) {
            return self.replace(b, at, |b, held| self.combine(b, held, operands));
        }
        let (zero, address) = (b.number(self.ty, 0), b.address_of(at));
        let addend = self.combine(b, zero, operands);
        b.ordered(Kind::Integer, Op::FetchAdd, self.ty, &[addend, address])
    }

    /// Replaces what memory holds with a function of it, and gives what it held.
    fn replace(
        self,
        b: &mut Builder,
        at: Pointer,
        change: impl FnOnce(&mut Builder, Reg) -> Reg,
    ) -> Reg {
        let (ty, bits) = (self.ty, self.ty.unsigned());
        if !self.is_contended {
            let held = b.load(ty, at);
            let new = change(b, held);
            b.store(ty, at, new);
            return held;
        }
        let (first, address, done) = (b.load(bits, at), b.address_of(at), b.label());
        let (again, carried) = b.begin_loop(&[], &[(Kind::Integer, first)]);
        let (old, held) = (carried[0], b.bitcast(bits, ty.lane, carried[0]));
        let new = change(b, held);
        let new = b.bitcast(ty, bits.lane, new);
        // With relaxed ordering, writing back what is there is the same as reading it.
        let differs = b.compare(CompareOp::Ne, bits, new, old);
        b.jump_unless(differs, done);
        let found = b.ordered(Kind::Integer, Op::CompareExchange, bits, &[old, new, address]);
        let was_changed = b.compare(CompareOp::Ne, bits, found, old);
        b.jump_unless(was_changed, done);
        b.jump(again, &[found]);
        b.end_loop();
        b.place(done);
        held
    }
}
