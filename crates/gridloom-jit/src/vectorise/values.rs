//! Computes values: as scalars where one lane stands for all, and otherwise in every lane.
//!
//! Most 64-bit integers are indices, of which only the lower halves or the first lane are needed.
//! So their lanes are made on demand, as are those of any value that is not varying.

use gridloom_ir::BinaryOp::*;
use gridloom_ir::{CompareOp, Op, Piece, Scalar, SubgroupQuery, Value};
use smallvec::{SmallVec, smallvec};

use super::{Known, Strip};
use crate::machine::{Builder, Parts, Reg, Ty};
use crate::routine::Input;
use crate::runtime::{Task, library_function};
use crate::tree::{Form, is_pure};

/// The longest chain of operations that waits to be needed.
const MAX_LAZY_DEPTH: u32 = 32;

impl Strip<'_> {
    pub(super) fn define(&mut self, value: Value, op: Op) {
        let lazy_depth =
            op.operands().iter().map(|it| self.known[it.0 as usize].lazy_depth).max().unwrap_or(0)
                + 1;
        let known = match self.form(value) {
            Form::Uniform | Form::Linear(_) => {
                Known { first: Some(self.first_of(value, op)), ..Known::default() }
            }
            Form::Likely(step) => Known { lazy_depth, ..self.likely(value, op, step) },
            Form::Varying => Known { lazy_depth, ..Known::default() },
        };
        let is_wide_integer =
            matches!(self.tree.type_of(value), Scalar::U64 | Scalar::I64) && is_pure(op);
        let is_due = known.lazy_depth > MAX_LAZY_DEPTH
            || (self.form(value) == Form::Varying && !is_wide_integer);
        self.known[value.0 as usize] = known;
        if is_due {
            let lanes = self.compute_lanes(value, op);
            let known = &mut self.known[value.0 as usize];
            (known.lanes, known.lazy_depth) = (Some(lanes), 0);
        }
    }

    /// Gives a value its registers: its lanes if it is varying, and otherwise its first lane.
    pub(super) fn set(&mut self, value: Value, regs: &[Reg]) {
        self.known[value.0 as usize] = match self.form(value) {
            Form::Varying => Known { lanes: Some(regs.into()), ..Known::default() },
            _ => Known { first: Some(regs[0]), ..Known::default() },
        };
    }

    pub(super) fn first(&self, value: Value) -> Reg {
        self.known[value.0 as usize].first.expect("a value that is not varying has its first lane")
    }

    /// An operation on the first lanes of its operands.
    pub(super) fn first_of(&mut self, value: Value, op: Op) -> Reg {
        let ty = self.scalar_type(value);
        match op {
            Op::Constant(constant) => self.out.b.constant(false, constant),
            Op::Param(id, offset) => self.out.input(Input::Argument(id, offset, ty.lane)),
            Op::Native(query, dimension) => self.ids[query as usize][usize::from(dimension)],
            Op::Subgroup(query) => {
                self.out.b.number(ty, if query == SubgroupQuery::Size { self.lanes } else { 0 })
            }
            Op::Broadcast(of, _) if self.form(of) == Form::Varying => {
                // A scalar float is the first lane of a vector.
                let (float, lanes) = (
                    Ty::scalar(if ty.is_wide() { Scalar::F64 } else { Scalar::F32 }),
                    self.lanes(of),
                );
                self.out.b.bitcast(float, ty.lane, lanes[0])
            }
            Op::Broadcast(of, _) => self.first(of),
            Op::Ballot(vote) => {
                let votes = self.active_where(vote, true);
                self.out.b.mask_bits(&votes)
            }
            _ => {
                let operands: SmallVec<[Parts; 3]> =
                    op.operands().iter().map(|&it| smallvec![self.first(it)]).collect();
                self.apply(ty, op, &operands)[0]
            }
        }
    }

    fn cached(&self, parts: &Option<Parts>) -> Option<Parts> {
        // Unreachable code defines nothing, and would make a value's lanes again for each use.
        let is_usable = |&part: &Reg| !self.out.b.is_reachable() || self.out.b.is_available(part);
        parts.clone().filter(|parts| parts.iter().all(is_usable))
    }

    pub(super) fn lanes(&mut self, value: Value) -> Parts {
        let known = &self.known[value.0 as usize];
        if let Some(lanes) = known.lanes.clone().or_else(|| self.cached(&known.cached_lanes)) {
            return lanes;
        }
        let lanes = match (self.form(value), self.forms.definitions.get(value)) {
            (Form::Likely(_) | Form::Varying, Some(op)) => self.compute_lanes(value, op),
            (form, _) => {
                self.counting(self.tree.type_of(value), self.first(value), form.step().unwrap_or(0))
            }
        };
        self.known[value.0 as usize].cached_lanes.insert(lanes).clone()
    }

    /// `first`, `first + step` and so on.
    fn counting(&mut self, lane: Scalar, first: Reg, step: i64) -> Parts {
        let (count, b) = (self.parts_of(lane), &mut self.out.b);
        let (start, lanes) = (b.splat(lane, first), b.lanes_of(lane));
        let part = |part: usize| {
            let offsets =
                (step != 0).then(|| b.table(lane, |at| (part * lanes + at) as i64 * step));
            offsets.map_or(start, |offsets| b.binary(Add, Ty::vector(lane), start, offsets))
        };
        (0..count).map(part).collect()
    }

    /// An operation on all the lanes of its operands, in 32 bits where that gives the same.
    fn compute_lanes(&mut self, value: Value, op: Op) -> Parts {
        let (ty, operands, bounds) = (self.vector_type(value), op.operands(), &self.forms.bounds);
        let from = self.tree.type_of(operands[operands.len() - 1]);
        let fit = |word| {
            matches!(from, Scalar::U64 | Scalar::I64)
                && operands.iter().all(|&it| bounds.fits(it, word))
        };
        let word = [Scalar::I32, Scalar::U32].into_iter().find(|&word| fit(word));
        match (op, word) {
            (Op::Shuffle(source, lane), _) => self.shuffle(source, lane),
            (Op::Compare(comparison, a, b), Some(word)) => {
                // Extending the sign keeps the order of unsigned numbers too.
                let word = Ty::vector(if from == Scalar::U64 { Scalar::U32 } else { word });
                let (a, b) = (self.low(a), self.low(b));
                a.into_iter()
                    .zip(b)
                    .map(|(a, b)| self.out.b.compare(comparison, word, a, b))
                    .collect()
            }
            (Op::Compare(comparison, a, b), None)
                if from == Scalar::U64 && (self.is_limit(a, b) || self.is_limit(b, a)) =>
            {
                let [a, b] = [a, b].map(|it| self.clamped_low(it));
                a.into_iter()
                    .zip(b)
                    .map(|(a, b)| self.out.b.compare(comparison, ty.of(Scalar::U32), a, b))
                    .collect()
            }
            (Op::Cast(a), Some(word))
                if ty.lane.is_float() && (from.is_signed() || fit(Scalar::U32)) =>
            {
                let low = self.low(a);
                self.out.b.cast(Ty::vector(word), ty.lane, &low)
            }
            (Op::Cast(a), _)
                if from.is_integer()
                    && from.size() == 8
                    && ty.lane.is_integer()
                    && !ty.is_wide() =>
            {
                let low = self.low(a);
                self.out.b.cast(Ty::vector(Scalar::U32), ty.lane, &low)
            }
            (Op::Binary(Div | Rem, a, b), _)
                if fit(Scalar::U32) || (from == Scalar::U64 && self.is_limit(b, a)) =>
            {
                let low = self.low(value);
                self.out.b.cast(Ty::vector(Scalar::U32), ty.lane, &low)
            }
            (Op::Binary(Mul, a, b), _) if fit(Scalar::U32) => {
                let (a, b) = (self.lanes(a), self.lanes(b));
                a.into_iter().zip(b).map(|(a, b)| self.out.b.mul_low_halves(a, b)).collect()
            }
            _ => {
                let operands: SmallVec<[Parts; 3]> =
                    operands.iter().map(|&it| self.lanes(it)).collect();
                self.apply(ty, op, &operands)
            }
        }
    }

    /// Whether `limit` is uniform and every lane of `of` is below `u32::MAX`. Comparing or dividing
    /// then gives the same in 32 bits, with `limit` [clamped](Self::clamped_low) to `u32::MAX`.
    fn is_limit(&self, limit: Value, of: Value) -> bool {
        let bounds = self.forms.bounds.get(of);
        self.form(limit) == Form::Uniform && bounds.low >= 0 && bounds.high < u32::MAX.into()
    }

    fn clamped_low(&mut self, value: Value) -> Parts {
        if self.form(value) != Form::Uniform {
            return self.low(value);
        }
        let limit = self.out.b.binary_with(Min, Ty::U64, self.first(value), u32::MAX);
        self.counting(Scalar::U32, limit, 0)
    }

    /// The lower 32 bits of each lane of an integer.
    pub(super) fn low(&mut self, value: Value) -> Parts {
        let (ty, word) = (self.vector_type(value), Ty::vector(Scalar::U32));
        if let Some(low) = self.cached(&self.known[value.0 as usize].low) {
            return low;
        }
        let bounds = &self.forms.bounds;
        let is_narrow = |a, b| bounds.fits(a, Scalar::U32) && bounds.fits(b, Scalar::U32);
        let is_short_shift =
            |amount| bounds.fits(amount, Scalar::U32) && bounds.get(amount).high < 32;
        let may_wait = ty.is_wide() && self.known[value.0 as usize].lazy_depth > 0;
        let low = match (self.form(value), self.forms.definitions.get(value).filter(|_| may_wait)) {
            (form @ (Form::Uniform | Form::Linear(_)), _) => {
                let first =
                    self.out.b.cast(Ty::scalar(ty.lane), word.lane, &[self.first(value)])[0];
                self.counting(word.lane, first, form.step().unwrap_or(0))
            }
            (_, Some(Op::Cast(a) | Op::Bitcast(a))) if !self.tree.type_of(a).is_float() => {
                self.low(a)
            }
            (_, Some(op @ Op::Select(condition, a, b))) => {
                let operands = [self.lanes(condition), self.low(a), self.low(b)];
                self.apply(word, op, &operands)
            }
            (_, Some(op @ Op::Binary(Div | Rem, a, b)))
                if ty.lane == Scalar::U64 && self.is_limit(b, a) =>
            {
                let operands = [self.low(a), self.clamped_low(b)];
                self.apply(word, op, &operands)
            }
            (_, Some(op @ Op::Binary(kind, a, b)))
                if matches!(kind, Add | Sub | Mul | And | Or | Xor)
                    || (matches!(kind, Div | Rem | Min | Max) && is_narrow(a, b))
                    || (is_short_shift(b) && (kind == Shl || (kind == Shr && is_narrow(a, b)))) =>
            {
                let operands = [self.low(a), self.low(b)];
                self.apply(word, op, &operands)
            }
            _ => {
                let lanes = self.lanes(value);
                self.out.b.cast(ty, word.lane, &lanes)
            }
        };
        self.known[value.0 as usize].low.insert(low).clone()
    }

    /// A pure operation with a result of type `ty`, on scalars or on vectors.
    pub(super) fn apply(&mut self, ty: Ty, op: Op, operands: &[Parts]) -> Parts {
        if let Some(function) = library_function(op, ty.lane) {
            return self.call(
                Task::Function(function, ty.lane),
                &op.operands(),
                operands,
                Some(ty),
            );
        }
        let (b, from) = (&mut self.out.b, ty.of(self.tree.type_of(op.operands()[0])));
        let (first, parts) = (&operands[0], 0..operands[operands.len() - 1].len());
        match op {
            Op::Unary(op, _) => first.iter().map(|&a| b.unary(op, ty, a)).collect(),
            Op::Binary(op, ..) => {
                parts.map(|at| b.binary(op, ty, first[at], operands[1][at])).collect()
            }
            Op::MulAdd(..) => {
                parts.map(|at| b.mul_add(ty, [0, 1, 2].map(|it| operands[it][at]))).collect()
            }
            Op::Compare(op, ..) => {
                // Masks are joined as they are made, since they have few registers.
                let count = if from.is_wide() { 2 } else { 1 };
                let pairs = first.chunks(count).zip(operands[1].chunks(count));
                let compare = |(x, y): (&[Reg], &[Reg])| {
                    let masks: Parts =
                        x.iter().zip(y).map(|(&x, &y)| b.compare(op, from, x, y)).collect();
                    b.narrow_masks(from, &masks)
                };
                pairs.flat_map(compare).collect()
            }
            Op::Select(..) => b.select_lanes(ty, first, &operands[1], &operands[2]),
            Op::Cast(_) => b.cast(from, ty.lane, first),
            Op::Bitcast(_) => first.iter().map(|&a| b.bitcast(from, ty.lane, a)).collect(),
            _ => unreachable!("{op:?} is not in a lowered kernel"),
        }
    }

    /// Runs a task with the scalars of some `values`, or with each of their active lanes.
    fn call(
        &mut self,
        task: Task,
        values: &[Value],
        operands: &[Parts],
        result: Option<Ty>,
    ) -> Parts {
        let types: Vec<_> = values.iter().map(|&value| self.scalar_type(value).word()).collect();
        let (task, mask) = (self.out.task(task), self.mask_if_vector(result));
        let once = |b: &mut Builder, scalars: &[Reg]| {
            let word = |ty: Ty| if ty == Ty::BOOL { Ty::U32 } else { ty };
            let operands: Vec<_> =
                types.iter().zip(scalars).map(|(&ty, &reg)| (word(ty), reg)).collect();
            b.call(task, &operands, result.map(|ty| Ty::scalar(ty.lane)))
        };
        let Some(mask) = mask else {
            let scalars: Vec<_> = operands.iter().map(|parts| parts[0]).collect();
            return once(&mut self.out.b, &scalars).into_iter().collect();
        };
        let mut vectors: Vec<_> = values
            .iter()
            .zip(operands)
            .map(|(&it, parts)| (self.tree.type_of(it), &parts[..]))
            .collect();
        vectors.push((Scalar::Bool, &mask));
        match result {
            Some(ty) => self.out.b.map_lanes(Some(&mask), &vectors, ty.lane, |b, lanes| {
                once(b, lanes).unwrap_or(task)
            }),
            None => {
                self.out.b.for_lanes(Some(&mask), &vectors, |b, lanes| _ = once(b, lanes));
                Parts::new()
            }
        }
    }

    fn mask_if_vector(&mut self, result: Option<Ty>) -> Option<Parts> {
        result.map_or(self.lanes > 1, |ty| ty.is_vector).then(|| self.mask())
    }

    /// The lanes of a value, or in scalar code its only one.
    pub(super) fn lanes_or_scalar(&mut self, value: Value) -> Parts {
        if self.lanes == 1 { smallvec![self.first(value)] } else { self.lanes(value) }
    }

    pub(super) fn print(&mut self, pieces: &[Piece]) {
        let values: Vec<_> = pieces.iter().filter_map(Piece::value).collect();
        let types = values.iter().map(|&value| self.tree.type_of(value)).collect();
        let operands: Vec<_> = values.iter().map(|&value| self.lanes_or_scalar(value)).collect();
        self.call(Task::Print(pieces.into(), types), &values, &operands, None);
    }

    /// The strip is one sub-group.
    fn shuffle(&mut self, source: Value, lane: Value) -> Parts {
        let (sources, lanes, ty) = (self.lanes(source), self.lanes(lane), Ty::vector(Scalar::U32));
        let b = &mut self.out.b;
        let pick = |lanes: Reg| {
            let mut picked = b.permute_by(sources[0], lanes);
            for (part, &source) in sources.iter().enumerate().skip(1) {
                let (is_earlier, later) = (
                    b.compare_with(CompareOp::Lt, ty.signed(), lanes, part * b.width()),
                    b.permute_by(source, lanes),
                );
                picked = b.select(ty, is_earlier, picked, later);
            }
            picked
        };
        lanes.into_iter().map(pick).collect()
    }

    /// The active lanes in which a `bool` has this outcome.
    pub(super) fn active_where(&mut self, condition: Value, outcome: bool) -> Parts {
        let (mask, holds, b) = (self.mask(), self.lanes(condition), &mut self.out.b);
        let keep = |(mask, holds)| {
            if outcome { b.and(Ty::MASK, mask, holds) } else { b.without(mask, holds) }
        };
        mask.into_iter().zip(holds).map(keep).collect()
    }
}
