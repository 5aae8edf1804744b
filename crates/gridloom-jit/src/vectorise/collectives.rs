//! What a group exchanges at a barrier, over the array in which its items have left their operands.
//!
//! The order of operations depends on the group's size alone, so every target gives the same bits.

use gridloom_ir::{BinaryOp, Collective, Constant, Memory};

use super::Output;
use crate::machine::{Builder, Pointer, Reg, Ty};
use crate::tree::{Exchange, ExchangeKind};

pub(super) fn exchange(
    out: &mut Output,
    Exchange { kind, scalar, operand, result }: Exchange<Memory>,
    items: usize,
) {
    let (from, to, lane) = (out.start_of(operand), out.start_of(result), scalar.stored());
    let collective = match kind {
        ExchangeKind::Collective(collective) => collective,
        ExchangeKind::Broadcast(position) => {
            let (position, b) = (out.start_of(position), &mut out.b);
            let position = b.load(Ty::U64, position);
            let position = b.binary_with(BinaryOp::Rem, Ty::U64, position, items);
            let from = b.indexed(from, position, lane.size());
            let value = b.load(Ty::scalar(lane), from);
            return b.store(Ty::scalar(lane), to, value);
        }
    };
    let (ty, op, lanes) = (Ty::vector(lane), collective.operator(), out.b.lanes_of(lane));
    let mut group = Group { b: &mut out.b, ty, op, from, items, lanes };
    let (totals, shift) = match collective {
        Collective::Reduce(_) => (vec![group.reduced(0, 1)], 0),
        Collective::InclusiveScan(_) => (group.scanned(), 0),
        Collective::ExclusiveScan(_) => {
            let identity =
                group.b.constant(false, Constant::from_bits(lane, op.identity(scalar).bits()));
            group.b.store(Ty::scalar(lane), to, identity);
            (group.scanned(), 1)
        }
    };
    for (part, total) in totals.into_iter().enumerate() {
        out.b.store(ty, to.plus(((part * lanes + shift) * lane.size()) as i64), total);
    }
}

struct Group<'a> {
    b: &'a mut Builder,
    ty: Ty,
    op: BinaryOp,
    from: Pointer,
    items: usize,
    /// In one vector.
    lanes: usize,
}

impl Group<'_> {
    fn load(&mut self, first: usize) -> Reg {
        self.b.load(self.ty, self.from.plus((first * self.ty.lane.size()) as i64))
    }

    /// A tree reduction, for the vector of items that starts at `first`. Item `i` gets the total of
    /// items `i`, `i + half`, `i + 2 * half` and so on, so `reduced(0, 1)` totals all in lane 0.
    fn reduced(&mut self, first: usize, half: usize) -> Reg {
        if half >= self.items {
            return self.load(first);
        }
        let own = self.reduced(first, 2 * half);
        let other = match half < self.lanes {
            true => self.b.permute(self.ty.lane, own, |lane| lane + half),
            false if first + half < self.items => self.reduced(first + half, 2 * half),
            false => return own,
        };
        // What the lanes from `half` on hold no longer matters.
        let exists = self
            .b
            .mask_table(self.ty.lane, |lane| first + lane + half < self.items || lane >= half);
        let both = self.b.binary(self.op, self.ty, own, other);
        self.b.select(self.ty, exists, both, own)
    }

    /// Sklansky's scan: the upper half of each block takes the lower half's last total.
    fn scanned(&mut self) -> Vec<Reg> {
        let (ty, mut totals) = (self.ty, Vec::new());
        for first in (0..self.items).step_by(self.lanes) {
            let mut own = self.load(first);
            for half in
                (0..self.lanes.ilog2()).map(|step| 1 << step).filter(|&half| half < self.items)
            {
                let before =
                    self.b.permute(ty.lane, own, |lane| (lane & !(half - 1)).saturating_sub(1));
                let (both, is_upper) = (
                    self.b.binary(self.op, ty, before, own),
                    self.b.mask_table(ty.lane, |lane| lane & half != 0),
                );
                own = self.b.select(ty, is_upper, both, own);
            }
            totals.push(own);
        }
        for half in (0..usize::BITS)
            .map(|step| 1 << step)
            .take_while(|&half| half * self.lanes < self.items)
        {
            for part in (0..totals.len()).filter(|part| part & half != 0) {
                let before =
                    self.b.permute(ty.lane, totals[(part & !(half - 1)) - 1], |_| self.lanes - 1);
                totals[part] = self.b.binary(self.op, ty, before, totals[part]);
            }
        }
        totals
    }
}
