//! Integer division, which vectors lack and which must never trap.

use gridloom_ir::BinaryOp::{self, *};
use gridloom_ir::CompareOp::{Eq, Lt};
use gridloom_ir::{Constant, Scalar, UnaryOp};

use super::{Builder, Op, Reg, Ty};

impl Builder {
    /// `Div` or `Rem`.
    pub(super) fn divide(&mut self, op: BinaryOp, ty: Ty, a: Reg, b: Reg) -> Reg {
        let (word, unsigned) = (ty.word(), ty.word().unsigned());
        let size_of = |this: &mut Self, of: Ty, reg| match ty.lane.is_signed() {
            true => this.unary(UnaryOp::Abs, of, reg),
            false => reg,
        };
        let divisor = match ty.is_vector.then(|| self.splatted(word.lane, b)).flatten() {
            Some(scalar) => {
                let size = size_of(self, Ty::scalar(word.lane), scalar);
                self.splat(unsigned.lane, size)
            }
            None => size_of(self, word, b),
        };
        let dividend = size_of(self, word, a);
        let mut result = self.quotient(unsigned, dividend, divisor);
        if op == Rem {
            let multiple = self.binary(Mul, unsigned, result, divisor);
            result = self.binary(Sub, unsigned, dividend, multiple);
        }
        let (zero, mut is_undefined) = (self.number(word, 0), self.compare_with(Eq, word, b, 0));
        if ty.lane.is_signed() {
            let signs = if op == Div { self.binary(Xor, word, a, b) } else { a };
            let (is_negative, negated) =
                (self.compare(Lt, word, signs, zero), self.unary(UnaryOp::Neg, word, result));
            result = self.select(word, is_negative, negated, result);
            let lowest = self.constant(ty.is_vector, Constant::lowest(ty.lane));
            let (is_lowest, negates) =
                (self.compare(Eq, word, a, lowest), self.compare_with(Eq, word, b, -1));
            let overflows = self.and(ty.of(Scalar::Bool), is_lowest, negates);
            is_undefined = self.or(ty.of(Scalar::Bool), is_undefined, overflows);
        }
        self.select(word, is_undefined, zero, result)
    }

    /// Of unsigned words. A divisor of zero gives anything.
    fn quotient(&mut self, ty: Ty, a: Reg, divisor: Reg) -> Reg {
        if let Some(known) = self.known(ty.lane, divisor) {
            return self.quotient_by_constant(ty, a, known.bits().max(1));
        }
        if !ty.is_vector {
            let divisor = self.binary_with(Max, ty, divisor, 1);
            return self.pure(Op::Binary(Div), ty, &[a, divisor]);
        }
        if ty.is_wide() {
            return self.wide_quotient(a, divisor);
        }
        if let Some(divisor) = self.splatted(ty.lane, divisor) {
            return self.quotient_by_uniform(a, divisor);
        }
        // An `f64` has enough bits for the quotient to truncate rightly.
        let [a, b] = [a, divisor].map(|it| self.cast(ty, Scalar::F64, &[it]));
        let exact = [0, 1].map(|half| self.binary(Div, ty.of(Scalar::F64), a[half], b[half]));
        self.cast(ty.of(Scalar::F64), ty.lane, &exact)[0]
    }

    /// Of vectors of `u64`s. Most are small enough to be divided as `f64`s.
    fn wide_quotient(&mut self, a: Reg, b: Reg) -> Reg {
        let (ty, float, [is_large, done]) =
            (Ty::vector(Scalar::U64), Ty::vector(Scalar::F64), [(); 2].map(|()| self.label()));
        let either = self.binary(Or, ty, a, b);
        let upper = self.binary_with(Shr, ty, either, 52);
        let is_zero = self.compare_with(Eq, ty.of(Scalar::U32), upper, 0);
        let are_small = self.every_lane(&[is_zero]);
        self.jump_unless(are_small, is_large);
        // The fraction of 2⁵² plus such a number is that number.
        let bias = self.number(float, 1u64 << 52);
        let [x, y] = [a, b].map(|it| {
            let biased = self.binary(Or, ty, it, bias);
            self.binary(Sub, float, biased, bias)
        });
        let exact = self.binary(Div, float, x, y);
        let whole = self.unary(UnaryOp::Floor, float, exact);
        let biased = self.binary(Add, float, whole, bias);
        let quotient = self.binary(Xor, ty, biased, bias);
        self.jump(done, &[quotient]);
        self.place(is_large);
        let divide = |this: &mut Self, lanes: &[Reg]| this.quotient(Ty::U64, lanes[0], lanes[1]);
        let quotient = self.map_lanes(None, &[(ty.lane, &[a]), (ty.lane, &[b])], ty.lane, divide);
        self.jump(done, &quotient);
        self.place(done).pop().unwrap_or(quotient[0])
    }

    fn quotient_by_constant(&mut self, ty: Ty, a: Reg, divisor: u64) -> Reg {
        if divisor.is_power_of_two() {
            return self.binary_with(Shr, ty, a, divisor.ilog2());
        }
        let log = divisor.ilog2() + 1;
        let excess = (1u128 << log) - u128::from(divisor);
        let multiplier = ((excess << ty.lane.bits()) / u128::from(divisor)) as u64 + 1;
        let reciprocal = [multiplier, 1, (log - 1).into()].map(|it| self.number(ty, it));
        self.quotient_by_reciprocal(ty, a, reciprocal)
    }

    /// Of a vector of `u32`s by a scalar, whose reciprocal is computed outside the loops.
    fn quotient_by_uniform(&mut self, a: Reg, divisor: Reg) -> Reg {
        let ty = Ty::U64;
        let divisor = self.binary_with(Max, ty, divisor, 1);
        let below = self.binary_with(Sub, ty, divisor, 1);
        let (bits, zeros) = (self.number(ty, 64), self.unary(UnaryOp::LeadingZeros, ty, below));
        let (one, log) = (self.number(ty, 1), self.binary(Sub, ty, bits, zeros));
        let power = self.binary(Shl, ty, one, log);
        let excess = self.binary(Sub, ty, power, divisor);
        let excess = self.binary_with(Shl, ty, excess, 32);
        let multiplier = self.quotient(ty, excess, divisor);
        let multiplier = self.binary(Add, ty, multiplier, one);
        let first = self.binary(Min, ty, log, one);
        let reciprocal = [multiplier, first, self.binary(Sub, ty, log, first)];
        let reciprocal = reciprocal.map(|it| self.splat(Scalar::U32, it));
        self.quotient_by_reciprocal(Ty::vector(Scalar::U32), a, reciprocal)
    }

    /// Granlund and Montgomery's method, given its multiplier and its two shifts.
    fn quotient_by_reciprocal(
        &mut self,
        ty: Ty,
        a: Reg,
        [multiplier, first, second]: [Reg; 3],
    ) -> Reg {
        let high = self.binary(MulHigh, ty, a, multiplier);
        let rest = self.binary(Sub, ty, a, high);
        let rest = self.binary(Shr, ty, rest, first);
        let sum = self.binary(Add, ty, high, rest);
        self.binary(Shr, ty, sum, second)
    }
}
