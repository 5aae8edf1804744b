//! Operations on floats. Those that no instructions give exactly call the library.

use gridloom_ir::BinaryOp::{self, *};
use gridloom_ir::{CompareOp, Constant, UnaryOp};

use super::{Builder, Op, Reg, Ty};
use crate::runtime;

impl Builder {
    pub(super) fn float_unary(&mut self, op: UnaryOp, ty: Ty, a: Reg) -> Reg {
        match op {
            UnaryOp::Neg => {
                let sign = self.float(ty, -0.0);
                self.pure(Op::Binary(Xor), ty, &[a, sign])
            }
            UnaryOp::Abs => {
                let all_but_sign = Constant::from_bits(ty.lane, u64::MAX >> (65 - ty.lane.bits()));
                let all_but_sign = self.constant(ty.is_vector, all_but_sign);
                self.pure(Op::Binary(And), ty, &[a, all_but_sign])
            }
            UnaryOp::Round => {
                // With a whole half, the number just below a half would round up.
                let nearly_half =
                    if ty.is_wide() { 0.5f64.next_down() } else { 0.5f32.next_down().into() };
                let nearly_half = self.float(ty, nearly_half);
                let outward = self.binary(CopySign, ty, nearly_half, a);
                let moved = self.binary(Add, ty, a, outward);
                self.unary(UnaryOp::Trunc, ty, moved)
            }
            _ => self.pure(Op::Unary(op), ty, &[a]),
        }
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, ty: Ty, a: Reg, b: Reg) -> Reg {
        let is_number = |reg| {
            self.known(ty.lane, reg).and_then(Constant::as_float).is_some_and(|it| !it.is_nan())
        };
        match op {
            CopySign => {
                let (size, sign) = (self.unary(UnaryOp::Abs, ty, a), self.float(ty, -0.0));
                let sign = self.pure(Op::Binary(And), ty, &[b, sign]);
                self.pure(Op::Binary(Or), ty, &[size, sign])
            }
            Min | Max | Minimum | Maximum => {
                let a_is_number = is_number(a);
                // A comparison with a NaN fails, which chooses `second`.
                let (first, second) = if matches!(op, Min | Max) { (b, a) } else { (a, b) };
                let wins = match op {
                    Min | Minimum => self.compare(CompareOp::Lt, ty, first, second),
                    _ => self.compare(CompareOp::Lt, ty, second, first),
                };
                let chosen = self.select(ty, wins, first, second);
                if a_is_number {
                    return chosen;
                }
                let is_nan = self.compare(CompareOp::Ne, ty, a, a);
                self.select(ty, is_nan, first, chosen)
            }
            _ => self.pure(Op::Binary(op), ty, &[a, b]),
        }
    }

    pub fn mul_add(&mut self, ty: Ty, operands: [Reg; 3]) -> Reg {
        self.pure(Op::MulAdd, ty, &operands)
    }

    /// Computes a function of scalars in Rust. `task` is the address of a [`runtime::Task`].
    pub fn call(&mut self, task: Reg, operands: &[(Ty, Reg)], result: Option<Ty>) -> Option<Reg> {
        self.with_scratch(8 * operands.len().max(1), |this, words| {
            for (position, &(ty, reg)) in operands.iter().enumerate() {
                this.store(ty, words.plus(8 * position as i64), reg);
            }
            let helper = this.number(Ty::U64, runtime::HELPER as usize);
            let address = this.address_of(words);
            this.effect(Op::Call, Ty::U64, &[helper, task, address]);
            result.map(|ty| this.load(ty, words))
        })
    }
}
