//! Operations on one register of any type, as [`gridloom_ir`] defines them. Those on integers that
//! the target lacks are composed here.

use gridloom_ir::BinaryOp::{self, *};
use gridloom_ir::{CompareOp, Constant, Op as KernelOp, Scalar, UnaryOp, Value};

use super::{Builder, Op, Reg, Ty};

impl Builder {
    pub fn unary(&mut self, op: UnaryOp, ty: Ty, a: Reg) -> Reg {
        if let Some(known) = self.fold(ty.lane, KernelOp::Unary(op, Value(0)), ty, &[a]) {
            return known;
        }
        match op {
            _ if ty.lane.is_float() => self.float_unary(op, ty, a),
            UnaryOp::Not if ty.lane == Scalar::Bool => self.not(ty, a),
            UnaryOp::Not => self.binary_with(Xor, ty, a, -1),
            UnaryOp::Neg => {
                let zero = self.number(ty, 0);
                self.binary(Sub, ty, zero, a)
            }
            UnaryOp::Abs => {
                let negated = self.unary(UnaryOp::Neg, ty, a);
                self.binary(Max, ty, a, negated)
            }
            UnaryOp::HalfToSingle | UnaryOp::SingleToHalf => self.pure(Op::Unary(op), ty, &[a]),
            _ => self.count_bits(op, ty, a),
        }
    }

    fn count_bits(&mut self, op: UnaryOp, ty: Ty, a: Reg) -> Reg {
        let (word, bits) = (ty.word().unsigned(), ty.lane.bits());
        let mut a = self.wrap(ty.unsigned(), a);
        match op {
            UnaryOp::TrailingZeros if bits < 32 || !self.target.has(Op::Unary(op), word) => {
                let (below, others) =
                    (self.binary_with(Sub, ty.unsigned(), a, 1), self.unary(UnaryOp::Not, word, a));
                let zeros = self.binary(And, word, below, others);
                self.count_bits(UnaryOp::CountOnes, word, zeros)
            }
            _ if self.target.has(Op::Unary(op), word) => {
                let count = self.pure(Op::Unary(op), word, &[a]);
                let extra = if op == UnaryOp::LeadingZeros { word.lane.bits() - bits } else { 0 };
                self.binary_with(Sub, word, count, extra)
            }
            UnaryOp::LeadingZeros => {
                for step in 0..bits.ilog2() {
                    let shifted = self.binary_with(Shr, word, a, 1 << step);
                    a = self.binary(Or, word, a, shifted);
                }
                let (width, ones) =
                    (self.number(word, bits), self.count_bits(UnaryOp::CountOnes, word, a));
                self.binary(Sub, word, width, ones)
            }
            _ => {
                // Neighbouring fields are added, and their width doubles at each step.
                for field in (0..bits.ilog2()).map(|step| 1u32 << step) {
                    let every_other = u64::MAX / ((1 << field) + 1);
                    let upper = self.binary_with(Shr, word, a, field);
                    let [upper, lower] =
                        [upper, a].map(|it| self.binary_with(And, word, it, every_other));
                    a = self.binary(Add, word, upper, lower);
                }
                a
            }
        }
    }

    pub fn binary(&mut self, op: BinaryOp, ty: Ty, a: Reg, b: Reg) -> Reg {
        match op {
            Xor if ty.lane == Scalar::Bool => return self.logic(op, ty, a, b),
            And | Min if ty.lane == Scalar::Bool => return self.and(ty, a, b),
            _ if ty.lane == Scalar::Bool => return self.or(ty, a, b),
            _ if ty.lane.is_float() => return self.float_binary(op, ty, a, b),
            _ => {}
        }
        if let Some(known) =
            self.fold(ty.lane, KernelOp::Binary(op, Value(0), Value(1)), ty, &[a, b])
        {
            return known;
        }
        match op {
            Div | Rem => self.divide(op, ty, a, b),
            _ if ty != ty.word() => self.narrow_binary(op, ty, a, b),
            _ if Op::Binary(op).commutes() && self.known(ty.lane, a).is_some() => {
                self.word_binary(op, ty, b, a)
            }
            _ => self.word_binary(op, ty, a, b),
        }
    }

    pub fn binary_with(&mut self, op: BinaryOp, ty: Ty, a: Reg, number: impl TryInto<i128>) -> Reg {
        let b = self.number(ty, number);
        self.binary(op, ty, a, b)
    }

    fn narrow_binary(&mut self, op: BinaryOp, ty: Ty, a: Reg, mut b: Reg) -> Reg {
        if matches!(op, Shl | Shr) {
            b = self.binary_with(And, ty.word(), b, ty.lane.bits() - 1);
        }
        if !matches!(op, Add | Sub | Mul | Shl) {
            return self.binary(op, ty.word(), a, b);
        }
        let result = self.binary(op, ty.word(), self.low_bytes(ty, a), self.low_bytes(ty, b));
        self.wrap(ty, result)
    }

    /// Extends the low bytes of a 32-bit integer, as a register holds the type `ty`.
    pub(super) fn wrap(&mut self, ty: Ty, word: Reg) -> Reg {
        if ty == ty.word() {
            return word;
        }
        let (word, spare) = (self.low_bytes(ty, word), 32 - ty.lane.bits());
        let wrapped = if ty.lane.is_signed() {
            let raised = self.binary_with(Shl, ty.word(), word, spare);
            self.binary_with(Shr, ty.word(), raised, spare)
        } else {
            self.binary_with(And, ty.word(), word, u32::MAX >> spare)
        };
        if self.known(ty.lane, wrapped).is_none() {
            self.unwrapped.insert(wrapped, (word, ty.lane.size()));
        }
        wrapped
    }

    /// A register with the same low bytes, which may spare computing this one.
    pub(super) fn low_bytes(&self, ty: Ty, reg: Reg) -> Reg {
        match self.unwrapped.get(&reg) {
            Some(&(word, bytes)) if bytes >= ty.lane.size() => word,
            _ => reg,
        }
    }

    fn word_binary(&mut self, op: BinaryOp, ty: Ty, a: Reg, mut b: Reg) -> Reg {
        let ty = if matches!(op, Shr | Min | Max) { ty } else { ty.unsigned() };
        if op == Shr && !self.target.has(Op::Binary(Shr), ty) {
            // Biased by the sign bit, the value shifts as an unsigned one.
            let sign = self.constant(ty.is_vector, Constant::lowest(ty.lane));
            let biased = self.binary(Xor, ty, a, sign);
            let [shifted, bias] = [biased, sign].map(|it| self.binary(Shr, ty.unsigned(), it, b));
            return self.binary(Sub, ty, shifted, bias);
        }
        if let Some(simpler) = self.known(ty.lane, b).and_then(|b| self.identity(op, ty, a, b)) {
            return simpler;
        }
        if op == Or
            && let Some(rotated) = self.rotation(ty, a, b).or_else(|| self.rotation(ty, b, a))
        {
            return rotated;
        }
        if matches!(op, Shl | Shr) && ty.is_vector {
            b = self.binary_with(And, ty, b, ty.lane.bits() - 1);
        }
        match op {
            _ if self.target.has(Op::Binary(op), ty) => self.pure(Op::Binary(op), ty, &[a, b]),
            Min | Max => {
                let is_less = self.compare(CompareOp::Lt, ty, a, b);
                if op == Min {
                    self.select(ty, is_less, a, b)
                } else {
                    self.select(ty, is_less, b, a)
                }
            }
            MulHigh if ty == Ty::U32 => {
                let product = self.binary(Mul, Ty::U64, a, b);
                self.binary_with(Shr, Ty::U64, product, 32)
            }
            _ => self.multiply_halves(op, ty, a, b),
        }
    }

    /// `left | right` as one instruction, if they are the two shifts of a rotation.
    fn rotation(&mut self, ty: Ty, left: Reg, right: Reg) -> Option<Reg> {
        let (Op::ShiftLeft(up), of, &[a]) = self.definition(left)? else { return None };
        let down = Op::ShiftRight((ty.lane.bits() as u8).wrapping_sub(up));
        let rotates = of == ty && self.definition(right)? == (down, ty, &[a][..]);
        (rotates && self.target.has(Op::RotateLeft(up), ty))
            .then(|| self.pure(Op::RotateLeft(up), ty, &[a]))
    }

    /// The 64-bit products of the lower halves of 64-bit lanes.
    pub fn mul_low_halves(&mut self, a: Reg, b: Reg) -> Reg {
        self.pure(Op::MulLowHalves, Ty::vector(Scalar::U64), &[a, b])
    }

    /// `Mul` or `MulHigh` on vectors, from products of 32 bits by 32.
    fn multiply_halves(&mut self, op: BinaryOp, ty: Ty, a: Reg, b: Reg) -> Reg {
        let wide = Ty::vector(Scalar::U64);
        let upper = |this: &mut Self, reg| this.binary_with(Shr, wide, reg, 32);
        let (a_upper, b_upper, lowest) =
            (upper(self, a), upper(self, b), self.mul_low_halves(a, b));
        if !ty.is_wide() {
            let (even, odd) = (upper(self, lowest), self.mul_low_halves(a_upper, b_upper));
            let is_odd = self.mask_table(ty.lane, |lane| lane % 2 == 1);
            return self.select(ty, is_odd, odd, even);
        }
        let (first, second) = (self.mul_low_halves(a_upper, b), self.mul_low_halves(a, b_upper));
        if op == Mul {
            let middle = self.binary(Add, wide, first, second);
            let middle = self.binary_with(Shl, wide, middle, 32);
            return self.binary(Add, wide, lowest, middle);
        }
        let carried = upper(self, lowest);
        let first = self.binary(Add, wide, first, carried);
        let carried = self.binary_with(And, wide, first, u32::MAX);
        let second = self.binary(Add, wide, second, carried);
        let terms = [upper(self, first), upper(self, second)];
        let highest = self.mul_low_halves(a_upper, b_upper);
        terms.into_iter().fold(highest, |sum, term| self.binary(Add, wide, sum, term))
    }
}
