//! A kernel that applies many operations, with what each should give in each item.
//!
//! Each result is stored as a column of an output buffer, with an element for each item.

use gridloom_ir::{
    Access, AtomicOp, BinaryOp, Constant, Memory, NativeQuery, Op, Scalar, Stmt, UnaryOp, Value,
    evaluate,
};

use super::{Launch, devices, is_same};
use crate::harness::id;

/// How a kernel comes by an operand that is the same in every item.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Parameter,
    Load,
    Constant,
}

/// What the items of a sheet are.
#[derive(Clone, Copy, Debug)]
pub enum Items {
    /// The items of three groups of this size.
    Groups(usize),
    /// The turns of a loop, in a launch of one item.
    Turns(usize),
}

struct Column {
    buffer: Memory,
    first: usize,
    /// What is stored is the result of this, with the type given.
    op: Op,
    scalar: Scalar,
}

pub struct Sheet {
    pub launch: Launch,
    /// The item's number.
    pub item: Value,
    items: Items,
    /// By value, what the items hold. A list repeats if it is shorter than the items.
    known: Vec<Vec<Constant>>,
    outputs: Vec<(Scalar, Access, Memory)>,
    columns: Vec<(Column, Vec<Constant>)>,
}

impl Sheet {
    pub fn new(name: &str, items: Items) -> Self {
        let mut launch = Launch::new(name);
        let item = match items {
            Items::Groups(_) => id(&mut launch.b, NativeQuery::GlobalId),
            Items::Turns(_) => {
                launch.b.open_block();
                launch.b.fresh_value(Scalar::U64)
            }
        };
        Self { launch, item, items, known: Vec::new(), outputs: Vec::new(), columns: Vec::new() }
    }

    pub fn len(&self) -> usize {
        match self.items {
            Items::Groups(size) => 3 * size,
            Items::Turns(turns) => turns,
        }
    }

    /// Notes what a value holds.
    pub fn know(&mut self, value: Value, held: Vec<Constant>) -> Value {
        self.known.resize(self.known.len().max(value.0 as usize + 1), Vec::new());
        self.known[value.0 as usize] = held;
        value
    }

    pub fn known(&self, value: Value) -> &[Constant] {
        &self.known[value.0 as usize]
    }

    fn at(&self, value: Value, item: usize) -> Constant {
        let known = self.known(value);
        known[item % known.len()]
    }

    /// An operand that goes through `cycle` from item to item.
    pub fn varying(&mut self, cycle: Vec<Constant>) -> Value {
        let elements = cycle.iter().copied().cycle().take(self.len()).collect();
        let input = self.launch.buffer(Access::Read, elements);
        let value = self.launch.b.load(cycle[0].scalar(), input, self.item);
        self.know(value, cycle)
    }

    pub fn uniform(&mut self, source: Source, number: Constant) -> Value {
        let value = match source {
            Source::Parameter => self.launch.parameter(number),
            Source::Constant => self.launch.b.constant(number),
            Source::Load => {
                let input = self.launch.buffer(Access::Read, vec![number]);
                let index = self.launch.b.constant(0u32);
                self.launch.b.load(number.scalar(), input, index)
            }
        };
        self.know(value, vec![number])
    }

    /// What the items should get from an operation.
    pub fn predict(&self, scalar: Scalar, op: Op) -> Vec<Constant> {
        let period = op.operands().iter().map(|&value| self.known(value).len()).max().unwrap();
        let result = |item| match op {
            Op::Select(holds, a, b) => {
                self.at(if self.at(holds, item).bits() == 1 { a } else { b }, item)
            }
            _ => evaluate(scalar, op, |value| Some(self.at(value, item))).unwrap(),
        };
        (0..period).map(result).collect()
    }

    /// Adds an operation, whose result will be checked.
    pub fn apply(&mut self, scalar: Scalar, op: Op) -> Value {
        let result = self.launch.b.define(scalar, op);
        self.know(result, self.predict(scalar, op));
        self.show(result, op, self.known(result).to_vec());
        result
    }

    /// Stores a value, which should be `expected`. A failure blames `op`.
    pub fn show(&mut self, value: Value, op: Op, expected: Vec<Constant>) {
        let (buffer, index) = self.column(Access::Disjoint, op, expected);
        self.launch.b.store(buffer, index, value);
    }

    /// The item's place in a new column, which should end up as `expected`. A failure blames `op`.
    pub fn column(&mut self, access: Access, op: Op, expected: Vec<Constant>) -> (Memory, Value) {
        let (scalar, len) = (expected[0].scalar(), self.len());
        // An element that is never written must not pass for a result.
        let unlike = expected.iter().map(|it| Constant::from_bits(scalar, it.bits() ^ UNLIKE));
        let unlike = unlike.cycle().take(len);
        let output = self.outputs.iter().find(|it| (it.0, it.1) == (scalar, access));
        let (buffer, first) = if let Some(&(.., buffer)) = output {
            let elements = self.launch.elements_mut(buffer);
            elements.extend(unlike);
            (buffer, elements.len() - len)
        } else {
            let buffer = self.launch.buffer(access, unlike.collect());
            self.outputs.push((scalar, access, buffer));
            (buffer, 0)
        };
        self.columns.push((Column { buffer, first, op, scalar }, expected));
        (buffer, self.launch.b.binary_with(BinaryOp::Add, self.item, first as i128))
    }

    /// Runs the kernel on each instruction set, and fails if any column is wrong.
    pub fn check(mut self) {
        let (groups, group) = match self.items {
            Items::Groups(size) => (3, size),
            Items::Turns(turns) => {
                let (b, counter) = (&mut self.launch.b, self.item);
                let (body, label) = (b.close_block(), b.fresh_label());
                let [start, end, step] = [0, turns, 1].map(|number| b.constant(number));
                b.push(Stmt::For { label, counter, start, end, step, unroll: false, body });
                (1, 1)
            }
        };
        for device in devices() {
            let results = self.launch.run(&device, groups, [group, 1, 1]);
            for &(.., buffer) in &self.outputs {
                let seen = results.bits(buffer);
                for (column, expected) in self.columns.iter().filter(|it| it.0.buffer == buffer) {
                    let seen = &seen[column.first..][..self.len()];
                    self.compare(&device.0.info().name, column, seen, expected);
                }
            }
        }
    }

    fn compare(&self, device: &str, column: &Column, seen: &[u64], expected: &[Constant]) {
        let Column { op, scalar, .. } = *column;
        for (item, (&seen, &expected)) in seen.iter().zip(expected.iter().cycle()).enumerate() {
            if is_same(seen, expected) || is_close(op, seen, expected) {
                continue;
            }
            let show = |it: Constant| format!("{it}{} ({:#x})", it.scalar(), it.bits());
            let known = op.operands().into_iter().filter(|&value| !self.known(value).is_empty());
            let operands: Vec<_> = known.map(|value| show(self.at(value, item))).collect();
            panic!(
                "{}, item {item} of {:?}, on {device}:\n{op:?} of {operands:?}\n\
                 is {} ({seen:#x}), not {}",
                self.launch.b.kernel().name,
                self.items,
                Constant::from_bits(scalar, seen),
                show(expected),
            );
        }
    }
}

/// Flips a bit of the exponent in both float types, and the only bit of a `bool`.
const UNLIKE: u64 = 1 << 62 | 1 << 30 | 1;

/// Whether a float is another result that the IR allows.
fn is_close(op: Op, seen: u64, expected: Constant) -> bool {
    use {BinaryOp::*, UnaryOp::*};
    let Some(value) = expected.as_float().filter(|value| !value.is_nan()) else { return false };
    let ulps = match op {
        Op::Binary(Min | Max | Minimum | Maximum, ..)
        | Op::Atomic(AtomicOp::Min | AtomicOp::Max, ..) => {
            return Constant::from_bits(expected.scalar(), seen).as_float() == Some(value);
        }
        Op::Unary(Neg | Abs | Sqrt | Floor | Ceil | Trunc | Round | RoundTiesEven, _) => 0,
        Op::Unary(Erfc | Gamma | LnGamma, _) => 16,
        Op::Unary(..) | Op::Binary(Pow | Atan2 | Hypot, ..) => 4,
        _ => 0,
    };
    seen.abs_diff(expected.bits()) <= ulps
}
