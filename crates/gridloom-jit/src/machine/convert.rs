//! Conversions between types, as Rust's `as` makes them.
//!
//! A vector of 64-bit lanes has twice as many parts as one of narrower lanes. A mask is kept in
//! 32-bit lanes, and is widened where it meets wider ones.

use gridloom_ir::BinaryOp::*;
use gridloom_ir::CompareOp::{Le, Lt, Ne};
use gridloom_ir::Scalar::{self, *};
use gridloom_ir::{Constant, Op as KernelOp, Value};
use smallvec::smallvec;

use super::{Builder, Op, Parts, Reg, Ty};

impl Builder {
    /// The same bits as a type of the same size.
    pub fn bitcast(&mut self, from: Ty, to: Scalar, a: Reg) -> Reg {
        if from.is_vector || from.lane.is_float() == to.is_float() {
            return self.wrap(from.of(to), a);
        }
        match (self.known(from.lane, a), self.definition(a)) {
            (Some(known), _) => self.constant(false, Constant::from_bits(to, known.bits())),
            (_, Some((Op::Transfer, of, &[original]))) if of.lane.size() == to.size() => original,
            _ => self.pure_as(self.kind_for(from.of(to)), Op::Transfer, from, &[a]),
        }
    }

    /// Converts a scalar, which is one part, or a vector.
    pub fn cast(&mut self, from: Ty, to: Scalar, parts: &[Reg]) -> Parts {
        let each = |this: &mut Self, convert: &dyn Fn(&mut Self, Reg) -> Reg| -> Parts {
            parts.iter().map(|&part| convert(this, part)).collect()
        };
        if !from.is_vector
            && let Some(known) = self.fold(to, KernelOp::Cast(Value(0)), from, parts)
        {
            return smallvec![known];
        }
        let (word, to_word) = (from.word(), from.of(to).word());
        match (from.lane, to) {
            _ if from.lane == to => parts.into(),
            (_, Bool) => {
                let masks = each(self, &|this, part| this.compare_with(Ne, from, part, 0));
                self.narrow_masks(from, &masks)
            }
            (Bool, _) if from.is_vector => {
                let [zero, one] = [0, 1].map(|number| self.number(to_word, number));
                let masks = self.masks_for(to_word, parts);
                masks.into_iter().map(|mask| self.select(to_word, mask, one, zero)).collect()
            }
            (Bool, _) => self.cast(Ty::U32, to, parts),
            (F32 | F64, F32 | F64) => self.convert(from, to, parts),
            (F32, I64 | U64) if from.is_vector => {
                let exact = self.convert(from, F64, parts);
                self.cast(from.of(F64), to, &exact)
            }
            (F32 | F64, _) => self.saturate(from, to, parts),
            (U8 | U16, F32 | F64) => self.convert(from.of(I32), to, parts),
            (_, F32 | F64) => self.convert(word, to, parts),
            _ => {
                let resized = match (word.is_wide(), to_word.is_wide()) {
                    (false, true) if word != Ty::U32 => self.convert(word, U64, parts),
                    (true, false) => self.convert(word.unsigned(), U32, parts),
                    _ => parts.into(),
                };
                let holds_all =
                    from.lane.size() < to.size() && to.is_signed() >= from.lane.is_signed();
                let wrap = |part| if holds_all { part } else { self.wrap(from.of(to), part) };
                resized.into_iter().map(wrap).collect()
            }
        }
    }

    /// From floats to integers.
    fn saturate(&mut self, from: Ty, to: Scalar, parts: &[Reg]) -> Parts {
        let limit = |limit: Constant| limit.as_integer().unwrap_or(0);
        let (lowest, highest) = (limit(Constant::lowest(to)), limit(Constant::highest(to)));
        let is_exact = to.size() < from.lane.size();
        let [low, high, zero] = [lowest, highest, 0].map(|number| self.number(from, number));
        let clamp = |this: &mut Self, mut a| {
            if to.is_signed() {
                let is_nan = this.compare(Ne, from, a, a);
                a = this.select(from, is_nan, zero, a);
            }
            let is_above = this.compare(Lt, from, low, a);
            a = this.select(from, is_above, a, low);
            let is_below = if is_exact { this.compare(Lt, from, a, high) } else { return a };
            this.select(from, is_below, a, high)
        };
        let clamped: Parts = parts.iter().map(|&part| clamp(self, part)).collect();
        let word = if to.size() < 4 { from.of(I32) } else { from.of(to) };
        let converted = self.convert(from, word.lane, &clamped);
        if is_exact {
            return converted;
        }
        // Here `high` has been rounded up, to the first float that is out of range.
        let highest = self.number(word, highest);
        let finish = |(converted, &a)| {
            let is_beyond = self.compare(Le, from, high, a);
            self.select(word, is_beyond, highest, converted)
        };
        converted.into_iter().zip(parts).map(finish).collect()
    }

    /// As [`Op::Convert`] between words, whether or not the target has that.
    fn convert(&mut self, from: Ty, to: Scalar, parts: &[Reg]) -> Parts {
        if self.target.has(Op::Convert(to), from) {
            return self.convert_directly(from, to, parts);
        }
        let result = from.of(to);
        let has_signed =
            |integer: Ty, float: Ty| self.target.has(Op::Convert(float.lane), integer.signed());
        let converts_wide = has_signed(from.of(I64), from.of(F64));
        match (from.lane, to) {
            (U32, F32 | F64) if !from.is_vector => self.convert(from.of(I64), to, parts),
            (U32, F32) | (U64, F32 | F64) if has_signed(from, result) => {
                parts.iter().map(|&part| self.unsigned_to_float(from, to, part)).collect()
            }
            (F32, U32) | (F32 | F64, U64) if has_signed(result, from) => {
                parts.iter().map(|&part| self.float_to_unsigned(from, to, part)).collect()
            }
            (I32 | U32, F64) if converts_wide => {
                let wide = self.convert(from, U64, parts);
                self.convert(from.of(I64), to, &wide)
            }
            (F64, I32 | U32) if converts_wide => {
                let wide = self.convert(from, I64, parts);
                self.convert(from.of(U64), U32, &wide)
            }
            (U32, F64) => {
                let biased: Parts =
                    parts.iter().map(|&it| self.binary_with(Xor, from, it, 1u32 << 31)).collect();
                let floats = self.convert(from.of(I32), to, &biased);
                floats.into_iter().map(|it| self.binary_with(Add, result, it, 1u32 << 31)).collect()
            }
            (F64, U32) => {
                let bias = |&part: &Reg| {
                    let whole = self.unary(gridloom_ir::UnaryOp::Trunc, from, part);
                    self.binary_with(Sub, from, whole, 1u32 << 31)
                };
                let biased: Parts = parts.iter().map(bias).collect();
                let integers = self.convert(from, I32, &biased);
                integers
                    .into_iter()
                    .map(|it| self.binary_with(Xor, result, it, 1u32 << 31))
                    .collect()
            }
            _ => self.map_lanes(None, &[(from.lane, parts)], to, |this, lane| {
                this.convert(Ty::scalar(from.lane), to, lane)[0]
            }),
        }
    }

    fn convert_directly(&mut self, from: Ty, to: Scalar, parts: &[Reg]) -> Parts {
        let result = from.of(to);
        let one = |this: &mut Self, part| match this.definition(part) {
            Some((Op::Convert(U64), of, &[narrow]))
                if to == U32 && from.lane == U64 && !of.lane.is_float() && !from.is_vector =>
            {
                narrow
            }
            _ => this.pure_as(this.kind_for(result), Op::Convert(to), from, &[part]),
        };
        let mut converted = Parts::new();
        match (from.is_vector, from.is_wide(), result.is_wide()) {
            (true, false, true) => {
                for &part in parts {
                    let upper = self.pure(Op::UpperHalf, from.of(U32), &[part]);
                    converted.extend([one(self, part), one(self, upper)]);
                }
            }
            (true, true, false) => {
                for pair in parts.chunks(2) {
                    let halves = [one(self, pair[0]), one(self, pair[1])];
                    converted.push(self.pure(Op::Join, from.of(U32), &halves));
                }
            }
            _ => converted.extend(parts.iter().map(|&part| one(self, part))),
        }
        converted
    }

    /// A large number is halved, and keeps a last bit that makes it round the same.
    fn unsigned_to_float(&mut self, from: Ty, to: Scalar, a: Reg) -> Reg {
        let is_large = self.compare_with(Lt, from.signed(), a, 0);
        let (half, odd) = (self.binary_with(Shr, from, a, 1), self.binary_with(And, from, a, 1));
        let half = self.binary(Or, from, half, odd);
        let [half, whole] = [half, a].map(|it| self.convert(from.signed(), to, &[it])[0]);
        let doubled = self.binary(Add, from.of(to), half, half);
        self.select(from.of(to), is_large, doubled, whole)
    }

    fn float_to_unsigned(&mut self, from: Ty, to: Scalar, a: Reg) -> Reg {
        let (result, top) = (from.of(to), 1u64 << (to.bits() - 1));
        let (is_small, lowered) =
            (self.compare_with(Lt, from, a, top), self.binary_with(Sub, from, a, top));
        let [small, lowered] =
            [a, lowered].map(|it| self.convert(from, result.signed().lane, &[it])[0]);
        let large = self.binary_with(Xor, result, lowered, top);
        self.select(result, is_small, small, large)
    }

    /// As [`select`](Self::select), for all the parts of a value.
    pub fn select_lanes(&mut self, ty: Ty, condition: &[Reg], a: &[Reg], b: &[Reg]) -> Parts {
        let conditions = self.masks_for(ty, condition).into_iter().enumerate();
        conditions.map(|(part, condition)| self.select(ty, condition, a[part], b[part])).collect()
    }

    /// A mask for each part of a vector of this type.
    pub fn masks_for(&mut self, ty: Ty, masks: &[Reg]) -> Parts {
        if !(ty.is_vector && ty.is_wide()) {
            return masks.into();
        }
        let halves = |&mask: &Reg| match self.definition(mask) {
            _ if self.truth(mask).is_some() => smallvec![mask; 2],
            Some((Op::Join, Ty::MASK, halves)) => halves.into(),
            _ if self.target.has_mask_registers() => {
                smallvec![mask, self.pure(Op::UpperHalf, Ty::MASK, &[mask])]
            }
            Some((Op::Join, _, &[low, high]))
                if let [Some((Op::Convert(_), _, &[low])), Some((Op::Convert(_), _, &[high]))] =
                    [low, high].map(|half| self.definition(half)) =>
            {
                smallvec![low, high]
            }
            _ => self.convert(Ty::vector(I32), U64, &[mask]),
        };
        masks.iter().flat_map(halves).collect()
    }

    /// The opposite of [`masks_for`](Self::masks_for).
    pub fn narrow_masks(&mut self, ty: Ty, masks: &[Reg]) -> Parts {
        match ty.is_vector && ty.is_wide() {
            false => masks.into(),
            true if self.target.has_mask_registers() => {
                masks.chunks(2).map(|pair| self.pure(Op::Join, Ty::MASK, pair)).collect()
            }
            true => self.convert(ty.of(U64), U32, masks),
        }
    }
}
