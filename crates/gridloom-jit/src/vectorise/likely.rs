//! The scalar tests that tell whether a value keeps to its step throughout a strip, and whether a
//! `bool` is the same in all its lanes. A test may fail where the answer is yes.

use gridloom_ir::BinaryOp::*;
use gridloom_ir::CompareOp::{self, Eq, Le, Lt, Ne};
use gridloom_ir::{Op, Scalar, UnaryOp, Value};
use smallvec::{SmallVec, smallvec};

use super::{Known, Strip};
use crate::machine::{Parts, Reg, Ty};
use crate::tree::Form;

impl Strip<'_> {
    pub(super) fn likely(&mut self, value: Value, op: Op, step: i64) -> Known {
        let [first, test] = match self.tree.type_of(value) {
            Scalar::Bool => self.outcomes(value, op),
            _ => self.stepping(value, op, step),
        };
        Known { first: Some(first), test: Some(test), ..Known::default() }
    }

    /// Whether a `bool` that is not varying has this outcome in every lane.
    pub(super) fn throughout(&mut self, condition: Value, outcome: bool) -> Reg {
        match self.known[condition.0 as usize].test {
            _ if outcome => self.first(condition),
            Some(never) => never,
            None => self.out.b.not(Ty::BOOL, self.first(condition)),
        }
    }

    /// Whether some values all keep to their steps.
    pub(super) fn keep_step(&mut self, values: &[Value]) -> Reg {
        let test = |&value: &Value| {
            let test = self.known[value.0 as usize].test?;
            let is_bool = self.tree.type_of(value) == Scalar::Bool;
            Some(if is_bool { self.out.b.or(Ty::BOOL, self.first(value), test) } else { test })
        };
        let tests: Parts = values.iter().filter_map(test).collect();
        self.out.b.all_of(tests)
    }

    fn step(&self, value: Value) -> i64 {
        self.form(value).step().unwrap_or(0)
    }

    /// How far the last lane is from the first.
    fn span(&self, value: Value) -> i64 {
        self.step(value) * (self.lanes as i64 - 1)
    }

    fn last(&mut self, value: Value) -> Reg {
        let (ty, first, span) = (self.scalar_type(value), self.first(value), self.span(value));
        if span == 0 { first } else { self.out.b.binary_with(Add, ty, first, span) }
    }

    /// The lanes that are the least and the greatest, unless the value wraps.
    fn ends(&mut self, value: Value) -> [Reg; 2] {
        let (first, last) = (self.first(value), self.last(value));
        if self.step(value) < 0 { [last, first] } else { [first, last] }
    }

    pub(super) fn does_not_wrap(&mut self, value: Value) -> Reg {
        let ty = self.scalar_type(value);
        if self.step(value) == 0 || self.forms.bounds.cannot_wrap(value, ty.lane) {
            return self.out.b.number(Ty::BOOL, 1);
        }
        let [least, greatest] = self.ends(value);
        self.out.b.compare(Lt, ty, least, greatest)
    }

    /// Whether `a < b` or `a <= b` holds in every lane.
    fn always(&mut self, op: CompareOp, a: Value, b: Value) -> Reg {
        let (ty, steady) = (self.scalar_type(a), self.keep_step(&[a, b]));
        if op == Lt && self.step(b) == 0 && !ty.lane.is_signed() {
            // A bounds check takes one comparison, `least < b - span`, with an invariant limit.
            let (span, [least, _]) = (self.span(a).abs(), self.ends(a));
            let limit = self.out.b.binary_with(Max, ty, self.first(b), span);
            let limit = self.out.b.binary_with(Sub, ty, limit, span);
            let holds = self.out.b.compare(Lt, ty, least, limit);
            return self.out.b.all_of([steady, holds]);
        }
        let closest = if self.step(a) > self.step(b) {
            [self.last(a), self.last(b)]
        } else {
            [self.first(a), self.first(b)]
        };
        let tests = [
            steady,
            self.does_not_wrap(a),
            self.does_not_wrap(b),
            self.out.b.compare(op, ty, closest[0], closest[1]),
        ];
        self.out.b.all_of(tests)
    }

    /// Whether a `bool` is true in every lane, and whether it is false in every lane.
    fn outcomes(&mut self, value: Value, op: Op) -> [Reg; 2] {
        match op {
            Op::Unary(UnaryOp::Not, a) => [false, true].map(|outcome| self.throughout(a, outcome)),
            Op::Binary(kind @ (And | Or), a, b) => [true, false].map(|outcome| {
                let (a, b) = (self.throughout(a, outcome), self.throughout(b, outcome));
                if (kind == And) == outcome {
                    self.out.b.all_of([a, b])
                } else {
                    self.out.b.or(Ty::BOOL, a, b)
                }
            }),
            Op::Compare(Lt, a, b) if self.step(a) != 0 || self.step(b) != 0 => {
                [self.always(Lt, a, b), self.always(Le, b, a)]
            }
            Op::Compare(Le, a, b) if self.step(a) != 0 || self.step(b) != 0 => {
                [self.always(Le, a, b), self.always(Lt, b, a)]
            }
            Op::Compare(kind @ (Eq | Ne), a, b) if self.step(a) != self.step(b) => {
                // One gains on the other by 1 in each lane, so they meet in the lane of this number.
                let (ty, (behind, ahead)) = (
                    self.scalar_type(a).unsigned(),
                    if self.step(a) > self.step(b) { (a, b) } else { (b, a) },
                );
                let meeting = self.out.b.binary(Sub, ty, self.first(ahead), self.first(behind));
                let lanes = self.out.b.number(ty, self.lanes);
                let tests = [self.keep_step(&[a, b]), self.out.b.compare(Le, ty, lanes, meeting)];
                let (differ, no) = (self.out.b.all_of(tests), self.out.b.number(Ty::BOOL, 0));
                if kind == Eq { [no, differ] } else { [differ, no] }
            }
            _ => {
                let (steady, holds) = (self.keep_step(&op.operands()), self.first_of(value, op));
                [holds, self.out.b.not(Ty::BOOL, holds)]
                    .map(|outcome| self.out.b.all_of([steady, outcome]))
            }
        }
    }

    /// The first lane of an integer if it keeps to its step, and whether it does.
    fn stepping(&mut self, value: Value, op: Op, step: i64) -> [Reg; 2] {
        let (ty, operands) = (self.scalar_type(value), op.operands());
        match op {
            Op::Select(condition, a, b) if self.step(a) != self.step(b) => {
                let chosen = if self.step(a) == step { a } else { b };
                let tests = [self.throughout(condition, chosen == a), self.keep_step(&[chosen])];
                [self.first(chosen), self.out.b.all_of(tests)]
            }
            Op::Binary(kind @ (Min | Max), a, b) if step != 0 => {
                let (chosen, other) = if self.step(a) == step { (a, b) } else { (b, a) };
                let test = if kind == Min {
                    self.always(Le, chosen, other)
                } else {
                    self.always(Le, other, chosen)
                };
                [self.first(chosen), test]
            }
            Op::Cast(a) if ty.lane.size() > self.tree.type_of(a).size() => {
                let tests = [self.keep_step(&[a]), self.does_not_wrap(a)];
                [self.first_of(value, op), self.out.b.all_of(tests)]
            }
            Op::Binary(Div | Rem | Shr | And, a, _) if self.step(a) != 0 => {
                // If the last lane is where the step says, the result does not jump within the
                // strip.
                let lasts: SmallVec<[Parts; 2]> =
                    operands.iter().map(|&it| smallvec![self.last(it)]).collect();
                let (first, last) = (self.first_of(value, op), self.apply(ty, op, &lasts)[0]);
                let expected =
                    self.out.b.binary_with(Add, ty, first, step * (self.lanes as i64 - 1));
                let tests = [
                    self.keep_step(&operands),
                    self.does_not_wrap(a),
                    self.out.b.compare(Eq, ty, last, expected),
                ];
                [first, self.out.b.all_of(tests)]
            }
            _ => [self.first_of(value, op), self.keep_step(&operands)],
        }
    }

    /// Whether a `bool` has this outcome in every active lane.
    pub(super) fn in_all_active(&mut self, condition: Value, outcome: bool) -> Reg {
        if self.form(condition) == Form::Uniform
            || (self.form(condition) != Form::Varying && self.active.is_none())
        {
            return self.throughout(condition, outcome);
        }
        if self.active.is_none() && outcome {
            let lanes = self.lanes(condition);
            return self.out.b.every_lane(&lanes);
        }
        let others = self.active_where(condition, !outcome);
        let any = self.out.b.any_lane(&others);
        self.out.b.not(Ty::BOOL, any)
    }
}
