//! Values. Each function gives one on which the items of at least `level` agree.

use gridloom_ir::{
    BinaryOp, Collective, CompareOp, Constant, GridQuery, Op, Scalar, Scope, SubgroupQuery,
    UnaryOp, Value,
};

use super::{Author, INTEGERS, Level};

impl Author {
    pub(super) fn number_type(&mut self) -> Scalar {
        match self.uses_floats && self.one_in(3) {
            true => self.pick(&[Scalar::F32, Scalar::F64]),
            false => self.pick(&INTEGERS),
        }
    }

    /// Mostly small, and otherwise beside a power of two or an end of the type.
    pub(super) fn number(&mut self, scalar: Scalar) -> Constant {
        let edge = 1i128 << self.pick(&[7, 8, 15, 16, 24, 31, 32, 63]);
        let number = match self.rng.u8(..12) {
            0 => return Constant::lowest(scalar),
            1 => return Constant::highest(scalar),
            2 => edge + self.rng.i128(-9..=1),
            3 => self.rng.i64(..).into(),
            4 | 5 => self.rng.i128(0..2000),
            _ => self.pick(&[0, 1, 1, 2, 3, 4, 7, 31, 32, 64, 100, 1023, -1, -2, -40]),
        };
        Constant::of(scalar, number)
    }

    /// One that is in scope, most often a recent one.
    pub(super) fn value(&mut self, level: Level, scalar: Scalar) -> Value {
        let recent = self.pick(&[2, 6, 99]);
        let fitting = self.values.iter().rev().filter(|(_, own)| *own >= level);
        let fitting: Vec<_> = fitting.take(recent).map(|(value, _)| *value).collect();
        let value = self.pick(&fitting);
        self.b.cast(value, scalar)
    }

    pub(super) fn operand(&mut self, level: Level, scalar: Scalar) -> Value {
        if self.rng.u8(..5) < 2 {
            return self.value(level, scalar);
        }
        let number = self.number(scalar);
        self.b.constant(number)
    }

    fn operands(&mut self, level: Level) -> (Value, Value) {
        let scalar = self.number_type();
        let (x, y) = (self.value(level, scalar), self.operand(level, scalar));
        self.pick(&[(x, y), (x, y), (y, x)])
    }

    pub(super) fn condition(&mut self, level: Level) -> Value {
        use CompareOp::{Eq, Le, Lt, Ne};
        match self.rng.u8(..8) {
            0 => self.value(level, Scalar::Bool),
            1 => {
                let holds = self.condition(level);
                self.b.unary(UnaryOp::Not, holds)
            }
            2 | 3 => {
                let (x, y) = (self.condition(level), self.condition(level));
                let op = self.pick(&[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]);
                self.b.binary(op, x, y)
            }
            _ => {
                let ((x, y), op) = (self.operands(level), self.pick(&[Lt, Lt, Le, Le, Eq, Ne]));
                self.b.compare(op, x, y)
            }
        }
    }

    pub(super) fn expression(&mut self, level: Level) -> Value {
        match self.rng.u8(..16) {
            0 | 1 => self.query(level),
            2 | 3 => {
                let fitting = self.variables.iter().filter(|(_, own)| *own >= level);
                let (variable, _) = self.pick(&fitting.copied().collect::<Vec<_>>());
                self.b.get(variable)
            }
            4..=6 => self.load(level),
            7 => self.condition(level),
            8 => {
                let (holds, (x, y)) = (self.condition(level), self.operands(level));
                self.b.select(holds, x, y)
            }
            9 => self.unary(level),
            _ => self.binary(level),
        }
    }

    fn query(&mut self, level: Level) -> Value {
        use GridQuery::{GlobalId, GroupCount, GroupId, LocalId, LocalSize, Offset, Range};
        use SubgroupQuery::{Count, Id, LaneId, Size};
        let axis = self.rng.u8(..self.rank + 1).min(self.rank - 1);
        let op = match (level, self.rng.u8(..8)) {
            (Level::Item, 0) => return self.b.define(Scalar::Bool, Op::InRange),
            (Level::Item, 1) => Op::ItemNumber,
            (Level::Item, 2) if self.cooperates => Op::Subgroup(LaneId),
            (Level::Item, ..7) => Op::Grid(self.pick(&[GlobalId, GlobalId, LocalId]), axis),
            (Level::Subgroup, ..6) => Op::Subgroup(self.pick(&[Id, Id, Size, Count])),
            _ => {
                Op::Grid(self.pick(&[GroupId, GroupId, LocalSize, GroupCount, Range, Offset]), axis)
            }
        };
        self.b.define(Scalar::U64, op)
    }

    fn unary(&mut self, level: Level) -> Value {
        use UnaryOp::*;
        let scalar = self.number_type();
        let op = match scalar.is_float() {
            true => self.pick(&[Neg, Abs, Sqrt, Floor, Ceil, Trunc, Round, RoundTiesEven]),
            false if scalar.is_signed() && self.one_in(3) => Abs,
            false => self.pick(&[Neg, Neg, Not, CountOnes, LeadingZeros, TrailingZeros]),
        };
        let x = self.value(level, scalar);
        self.b.unary(op, x)
    }

    fn binary(&mut self, level: Level) -> Value {
        use BinaryOp::*;
        let (x, y) = self.operands(level);
        let op = match self.b.type_of(x) {
            Scalar::F32 | Scalar::F64 => self.pick(&[Add, Sub, Mul, Div]),
            Scalar::U32 | Scalar::U64 if self.one_in(16) => MulHigh,
            _ => self
                .pick(&[Add, Add, Sub, Sub, Mul, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max]),
        };
        self.b.binary(op, x, y)
    }

    /// What the items of `control`, a sub-group or a group, work out together.
    pub(super) fn collective(&mut self, control: Level) -> (Value, Level) {
        use BinaryOp::{Add, And, Max, Min, Mul, Or};
        let (scope, level) = match control == Level::Group && !self.one_in(3) {
            true => (Scope::Group, Level::Group),
            false => (Scope::Subgroup, Level::Subgroup),
        };
        let scalar = self.pick(&INTEGERS);
        let (own, op) = match self.one_in(4) {
            true => (self.condition(Level::Item), self.pick(&[And, Or])),
            false => {
                (self.value(Level::Item, scalar), self.pick(&[Add, Add, Mul, Min, Max, And, Or]))
            }
        };
        let scalar = self.b.type_of(own);
        let (op, level) = match (self.rng.u8(..6), scope) {
            (0, _) => (Op::Collective(scope, Collective::InclusiveScan(op), own), Level::Item),
            (1, _) => (Op::Collective(scope, Collective::ExclusiveScan(op), own), Level::Item),
            (2, Scope::Group) => (Op::Broadcast(own, self.operand(level, Scalar::U64)), level),
            (2, _) => (Op::Shuffle(own, self.operand(Level::Item, Scalar::U32)), Level::Item),
            (3, Scope::Subgroup) => {
                let vote = self.condition(Level::Item);
                return (self.b.define(Scalar::U64, Op::Ballot(vote)), level);
            }
            _ => (Op::Collective(scope, Collective::Reduce(op), own), level),
        };
        (self.b.define(scalar, op), level)
    }
}
