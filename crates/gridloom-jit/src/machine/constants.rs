//! Registers whose values are known, and instructions that they make needless.

use gridloom_ir::{BinaryOp, Constant, Op as KernelOp, Scalar, Value, evaluate};

use super::{Builder, Kind, Op, Reg, Source, Ty};

impl Builder {
    /// The 32-bit lanes in a vector register.
    pub fn width(&self) -> usize {
        self.target.vector_bytes() / 4
    }

    /// The lanes of a type in a vector register.
    pub fn lanes_of(&self, lane: Scalar) -> usize {
        self.target.vector_bytes() / lane.size().max(4)
    }

    /// A scalar, or a vector with it in every lane.
    pub fn constant(&mut self, is_vector: bool, constant: Constant) -> Reg {
        let ty = Ty { lane: constant.scalar(), is_vector };
        let word = constant.as_integer().map_or(constant.bits(), |integer| integer as u64);
        let bits = match ty {
            Ty::MASK => word.wrapping_neg(),
            _ if ty.is_wide() => word,
            _ if is_vector => u64::from(word as u32) * 0x1_0000_0001,
            _ => u64::from(word as u32),
        };
        self.sourced(self.kind_for(ty), Source::Bits(bits))
    }

    pub fn number(&mut self, ty: Ty, number: impl TryInto<i128>) -> Reg {
        let Ok(number) = number.try_into() else { unreachable!("an `i128` holds any integer") };
        self.constant(ty.is_vector, Constant::of(ty.lane, number))
    }

    pub fn float(&mut self, ty: Ty, number: f64) -> Reg {
        self.constant(
            ty.is_vector,
            if ty.is_wide() { number.into() } else { (number as f32).into() },
        )
    }

    /// A vector of 32- or 64-bit integers, from the number of each lane.
    pub fn table(&mut self, lane: Scalar, value: impl Fn(usize) -> i64) -> Reg {
        let bytes = |at| value(at).to_le_bytes().into_iter().take(lane.size());
        let bytes = (0..self.lanes_of(lane)).flat_map(bytes).collect();
        self.sourced(Kind::Vector, Source::Bytes(bytes))
    }

    /// A mask for lanes of this type, from the number of each.
    pub fn mask_table(&mut self, lane: Scalar, holds: impl Fn(usize) -> bool) -> Reg {
        let lanes = self.lanes_of(lane);
        match (0..lanes).fold(0u64, |bits, at| bits | u64::from(holds(at)) << at) {
            0 => self.number(Ty::MASK, 0),
            bits if bits.count_ones() as usize == lanes => self.number(Ty::MASK, 1),
            bits if self.target.has_mask_registers() => {
                self.sourced(Kind::Mask, Source::Bits(bits))
            }
            _ => self.table(Ty::vector(lane).word().lane.unsigned(), |at| -i64::from(holds(at))),
        }
    }

    /// The value of a scalar, or of every lane of a vector, if it is known.
    pub fn known(&self, lane: Scalar, reg: Reg) -> Option<Constant> {
        let Source::Bits(bits) = *self.function.source(reg) else { return None };
        let is_even = match (self.kind(reg), lane) {
            (Kind::Integer | Kind::Float, _) => true,
            (_, Scalar::Bool) => bits == 0 || bits == u64::MAX,
            _ => lane.size() == 8 || bits as u32 == (bits >> 32) as u32,
        };
        is_even.then(|| Constant::from_bits(lane, bits))
    }

    pub fn integer(&self, lane: Scalar, reg: Reg) -> Option<i128> {
        self.known(lane, reg)?.as_integer()
    }

    /// Whether a `bool` or a mask is true throughout or false throughout.
    pub fn truth(&self, reg: Reg) -> Option<bool> {
        self.integer(Scalar::Bool, reg).map(|truth| truth != 0)
    }

    /// The result of an operation on values 0 and 1, if the `operands` that they stand for are known.
    pub(super) fn fold(
        &mut self,
        result: Scalar,
        op: KernelOp,
        ty: Ty,
        operands: &[Reg],
    ) -> Option<Reg> {
        if !operands.iter().all(|&reg| matches!(self.function.source(reg), Source::Bits(_))) {
            return None;
        }
        let known = |Value(position)| self.known(ty.lane, operands[position as usize]);
        Some(self.constant(ty.is_vector, evaluate(result, op, known)?))
    }

    /// A simpler way to an operation on integers whose right operand is this `number`.
    pub(super) fn identity(
        &mut self,
        op: BinaryOp,
        ty: Ty,
        a: Reg,
        number: Constant,
    ) -> Option<Reg> {
        use BinaryOp::*;
        let all_ones = Constant::from_bits(ty.lane, u64::MAX);
        match (op, number.bits()) {
            (Add | Sub | Or | Xor | Shl | Shr, 0) => Some(a),
            (Mul | And, 0) => Some(self.number(ty, 0)),
            (And, _) if number == all_ones => Some(a),
            (Mul, bits) if bits.is_power_of_two() => {
                Some(self.binary_with(Shl, ty, a, bits.ilog2()))
            }
            (Sub, bits) => Some(self.binary_with(Add, ty, a, bits.wrapping_neg())),
            (Add, bits) => {
                let (a, earlier) = self.without_addend(ty, a)?;
                Some(self.binary_with(Add, ty, a, bits.wrapping_add(earlier as u64)))
            }
            (Shl | Shr, bits) => {
                let shift = if op == Shl { Op::ShiftLeft } else { Op::ShiftRight };
                Some(match bits as u32 % ty.lane.bits() {
                    0 => a,
                    amount => self.pure(shift(amount as u8), ty, &[a]),
                })
            }
            _ => None,
        }
    }

    /// Splits a sum with a constant.
    pub(super) fn without_addend(&self, ty: Ty, sum: Reg) -> Option<(Reg, i64)> {
        match self.definition(sum)? {
            (Op::Binary(BinaryOp::Add), own, &[a, b]) if own == ty.unsigned() => {
                Some((a, self.integer(ty.signed().lane, b)? as i64))
            }
            _ => None,
        }
    }

    /// A scalar in every lane.
    pub fn splat(&mut self, lane: Scalar, scalar: Reg) -> Reg {
        if let Some(constant) = self.known(lane, scalar) {
            return self.constant(true, constant);
        }
        match lane {
            Scalar::Bool => {
                let lanes = self.splat(Scalar::U32, scalar);
                self.compare_with(gridloom_ir::CompareOp::Eq, Ty::vector(Scalar::U32), lanes, 1)
            }
            _ if self.kind(scalar) == Kind::Vector => scalar,
            _ if lane.is_float() => self.pure(Op::Splat, Ty::vector(lane), &[scalar]),
            _ => self.pure(Op::Splat, Ty::vector(lane).word().unsigned(), &[scalar]),
        }
    }

    /// The scalar that is in every lane of a vector of integers, if that is known.
    pub(super) fn splatted(&mut self, lane: Scalar, vector: Reg) -> Option<Reg> {
        match self.definition(vector) {
            Some((Op::Splat, ty, &[scalar])) if ty == Ty::vector(lane).word().unsigned() => {
                Some(scalar)
            }
            _ => self.known(lane, vector).map(|constant| self.constant(false, constant)),
        }
    }
}
