//! Comparisons, selections, and operations on `bool`s and masks.

use gridloom_ir::{BinaryOp, CompareOp, Constant, Op as KernelOp, Scalar, Value};

use super::{Builder, Kind, Op, Reg, Ty};

/// The most `&`s that are taken apart to reorder their terms. One that is used twice is taken apart
/// twice, so there can be exponentially many.
const MOST_SPLITS: usize = 256;

impl Builder {
    /// `And`, `Or` or `Xor`, on `bool`s or masks.
    pub(super) fn logic(&mut self, op: BinaryOp, ty: Ty, a: Reg, b: Reg) -> Reg {
        use BinaryOp::{And, Or, Xor};
        match (op, self.truth(a), self.truth(b)) {
            (_, Some(_), None) => self.logic(op, ty, b, a),
            (Xor, Some(a), Some(b)) => self.number(ty, a != b),
            (And, _, Some(true)) | (Or | Xor, _, Some(false)) => a,
            (And, _, Some(false)) | (Or, _, Some(true)) => b,
            (And | Or, ..) if a == b => a,
            (Xor, _, Some(true)) if let Some(opposite) = self.opposite(a) => opposite,
            (And, ..) if self.is_within(b, a) => b,
            (And, ..)
                if ty.is_vector
                    && let Some(b) = self.opposite(b) =>
            {
                self.without(a, b)
            }
            _ => self.pure_as(self.kind_for(ty), Op::Binary(op), self.logic_type(ty), &[a, b]),
        }
    }

    /// Masks that are vectors take the instructions for integers.
    fn logic_type(&self, ty: Ty) -> Ty {
        if self.kind_for(ty) == Kind::Vector { ty.of(Scalar::U32) } else { ty }
    }

    /// What a `bool` or a mask is the negation of.
    fn opposite(&self, reg: Reg) -> Option<Reg> {
        match self.definition(reg)? {
            (Op::Binary(BinaryOp::Xor), _, &[a, b]) if self.truth(b) == Some(true) => Some(a),
            _ => None,
        }
    }

    /// Whether a mask was made by taking lanes from another.
    fn is_within(&self, part: Reg, whole: Reg) -> bool {
        matches!(
            self.definition(part),
            Some((Op::Binary(BinaryOp::And), _, &[it, _]) | (Op::AndNot, _, &[_, it])) if it == whole
        )
    }

    /// The lanes of a mask that are not in another.
    pub fn without(&mut self, mask: Reg, others: Reg) -> Reg {
        match (self.truth(mask), self.definition(others)) {
            _ if mask == others || self.truth(others) == Some(true) => self.number(Ty::MASK, 0),
            _ if let Some(kept) = self.opposite(others) => self.and(Ty::MASK, mask, kept),
            (Some(true), _) => self.not(Ty::MASK, others),
            (_, Some((Op::AndNot, _, &[kept, it]))) if it == mask => self.and(Ty::MASK, mask, kept),
            (_, Some((Op::Binary(BinaryOp::And), _, &[it, taken]))) if it == mask => {
                self.without(mask, taken)
            }
            _ => self.pure_as(
                self.kind_for(Ty::MASK),
                Op::AndNot,
                self.logic_type(Ty::MASK),
                &[others, mask],
            ),
        }
    }

    pub fn and(&mut self, ty: Ty, a: Reg, b: Reg) -> Reg {
        self.logic(BinaryOp::And, ty, a, b)
    }

    pub fn or(&mut self, ty: Ty, a: Reg, b: Reg) -> Reg {
        self.logic(BinaryOp::Or, ty, a, b)
    }

    pub fn not(&mut self, ty: Ty, a: Reg) -> Reg {
        let yes = self.number(ty, 1);
        self.logic(BinaryOp::Xor, ty, a, yes)
    }

    /// The conjunction of scalar `bool`s. Loop-invariant ones are joined first, to be hoisted.
    pub fn all_of(&mut self, conditions: impl IntoIterator<Item = Reg>) -> Reg {
        let (mut pending, mut terms) = (Vec::from_iter(conditions), Vec::new());
        let mut splits = 0;
        while let Some(condition) = pending.pop() {
            match self.definition(condition) {
                _ if terms.contains(&condition) => {}
                Some((Op::Binary(BinaryOp::And), Ty::BOOL, both))
                    if !self.is_invariant(condition)
                        && terms.len() + pending.len() < 32
                        && splits < MOST_SPLITS =>
                {
                    splits += 1;
                    pending.extend(both);
                }
                _ => terms.push(condition),
            }
        }
        terms.sort_by_key(|&term| (self.depth(term), term));
        let yes = self.number(Ty::BOOL, 1);
        terms.into_iter().fold(yes, |all, term| self.and(Ty::BOOL, all, term))
    }

    /// Gives a scalar `bool`, or a mask of lanes as wide as the operands'.
    pub fn compare(&mut self, op: CompareOp, ty: Ty, a: Reg, b: Reg) -> Reg {
        use CompareOp::{Eq, Le, Lt, Ne};
        let (ty, truth) = (ty.word(), ty.of(Scalar::Bool));
        let on_values = KernelOp::Compare(op, Value(0), Value(1));
        if let Some(known) = self.fold(Scalar::Bool, on_values, ty, &[a, b]) {
            return known;
        }
        match op {
            Ne if ty == truth => self.logic(BinaryOp::Xor, ty, a, b),
            Lt if ty == truth => {
                let not_a = self.not(ty, a);
                self.and(ty, b, not_a)
            }
            _ if ty != truth && !ty.is_vector => {
                self.pure_as(Kind::Integer, Op::Compare(op), ty, &[a, b])
            }
            _ if ty != truth && self.target.has(Op::Mask(op), ty) => {
                self.pure_as(self.kind_for(Ty::MASK), Op::Mask(op), ty, &[a, b])
            }
            Lt => {
                let sign = self.constant(true, Constant::lowest(ty.signed().lane));
                let [a, b] = [a, b].map(|it| self.binary(BinaryOp::Xor, ty, it, sign));
                self.compare(Lt, ty.signed(), a, b)
            }
            Eq | Ne | Le => {
                let opposite = self.compare(
                    match op {
                        Eq => Ne,
                        Ne => Eq,
                        _ => Lt,
                    },
                    ty,
                    b,
                    a,
                );
                self.not(truth, opposite)
            }
        }
    }

    pub fn compare_with(
        &mut self,
        op: CompareOp,
        ty: Ty,
        a: Reg,
        number: impl TryInto<i128>,
    ) -> Reg {
        let b = self.number(ty, number);
        self.compare(op, ty, a, b)
    }

    /// `if condition { a } else { b }`, with a condition as [`compare`](Self::compare) gives it.
    pub fn select(&mut self, ty: Ty, condition: Reg, a: Reg, b: Reg) -> Reg {
        if let Some(holds) = self.truth(condition).or((a == b).then_some(true)) {
            return if holds { a } else { b };
        }
        if let Some(opposite) = self.opposite(condition) {
            return self.select(ty, opposite, b, a);
        }
        let comparison = match self.definition(condition) {
            Some((Op::Compare(op) | Op::Mask(op), of, &[x, y])) => Some((op, of, [x, y])),
            _ => None,
        };
        match (ty, comparison) {
            (Ty::MASK, _) => {
                let (a, b) = (self.and(ty, condition, a), self.without(b, condition));
                self.or(ty, a, b)
            }
            (_, Some((CompareOp::Lt, of, pair)))
                if of == ty
                    && (pair == [a, b] || pair == [b, a])
                    && self.target.has(Op::Lesser, ty) =>
            {
                self.pure(if pair == [a, b] { Op::Lesser } else { Op::Greater }, ty, &[a, b])
            }
            _ if ty.is_vector => self.pure(Op::Blend, ty.word(), &[condition, a, b]),
            (_, Some((op, of, pair))) if of == ty && ty.lane.is_float() => {
                let mask = self.pure_as(self.kind_for(Ty::MASK), Op::Mask(op), ty, &pair);
                self.pure(Op::Blend, ty, &[mask, a, b])
            }
            _ if ty.lane.is_float() => {
                let [a, b] = [a, b].map(|it| self.bitcast(ty, ty.unsigned().lane, it));
                let chosen = self.select(ty.unsigned(), condition, a, b);
                self.bitcast(ty.unsigned(), ty.lane, chosen)
            }
            (_, Some((op, of, [x, y]))) if !of.lane.is_float() => {
                self.pure(Op::Choose(op), of, &[x, y, a, b])
            }
            _ => {
                let zero = self.number(Ty::U32, 0);
                self.pure(Op::Choose(CompareOp::Ne), Ty::U32, &[condition, zero, a, b])
            }
        }
    }

    /// A `u64` with a bit for each 32-bit lane of some masks.
    pub fn mask_bits(&mut self, parts: &[Reg]) -> Reg {
        let (lanes, mut all) = (Ty::vector(Scalar::U32), self.number(Ty::U64, 0));
        for (position, &mask) in parts.iter().enumerate() {
            let bits = match self.truth(mask) {
                Some(holds) => self.number(Ty::U64, u64::from(holds) * ((1 << self.width()) - 1)),
                None if self.target.has(Op::MaskBits, Ty::MASK) => {
                    self.pure_as(Kind::Integer, Op::MaskBits, Ty::MASK, &[mask])
                }
                None => {
                    let weights = self.table(Scalar::U32, |lane| 1 << lane);
                    let weights = self.binary(BinaryOp::And, lanes, mask, weights);
                    self.pure_as(Kind::Integer, Op::SumLanes, lanes, &[weights])
                }
            };
            let bits = self.binary_with(BinaryOp::Shl, Ty::U64, bits, position * self.width());
            all = self.binary(BinaryOp::Or, Ty::U64, all, bits);
        }
        all
    }

    /// Whether any lane of some masks is true, as a scalar `bool`.
    pub fn any_lane(&mut self, parts: &[Reg]) -> Reg {
        let union = parts[1..].iter().fold(parts[0], |union, &mask| self.or(Ty::MASK, union, mask));
        let bits = self.mask_bits(&[union]);
        self.compare_with(CompareOp::Ne, Ty::U32, bits, 0)
    }

    /// Whether every lane of some masks is true, as a scalar `bool`.
    pub fn every_lane(&mut self, parts: &[Reg]) -> Reg {
        let common = parts[1..].iter().fold(parts[0], |all, &mask| self.and(Ty::MASK, all, mask));
        let bits = self.mask_bits(&[common]);
        self.compare_with(CompareOp::Eq, Ty::U32, bits, (1u32 << self.width()) - 1)
    }
}
