//! Random programs, rich in index arithmetic and divergence, against the reference.

use gridloom_ir::{
    Access, Address, BinaryOp, Block, Builder, CompareOp, Constant, Kernel, Label, Memory,
    NativeQuery, Op, Region, Scalar, Space, Stmt, Type, UnaryOp, Value, Variable,
};

use super::{Dice, buffer, devices, native, reference, run};

const INPUT_WORDS: usize = 1500;
const PRIVATE_WORDS: usize = 3;
const INTEGERS: [Scalar; 8] = {
    use Scalar::{I8, I16, I32, I64, U32, U64};
    [U64, U64, U32, U32, I32, I64, I16, I8]
};

struct Author {
    dice: Dice,
    /// What is in scope.
    values: Vec<Value>,
    variables: Vec<Variable>,
    labels: Vec<Label>,
    inputs: [Memory; 2],
    outputs: [Memory; 2],
    private: Memory,
    /// The item's own place in the outputs.
    own: Value,
}

impl Author {
    fn kernel(seed: u64, items: [usize; 3]) -> Kernel {
        let (mut dice, mut builder) = (Dice(seed), Builder::new("random"));
        let b = &mut builder;
        let inputs = [Access::Read, Access::ReadWrite].map(|access| buffer(b, "in", access));
        let outputs = [Access::Disjoint, Access::ReadWrite].map(|access| buffer(b, "out", access));
        let ty = Type::Array(Type::from(Scalar::U32).into(), PRIVATE_WORDS);
        let private = b.region(Region { name: "private".into(), ty, space: Space::Private });
        let private = Memory::Region(private);
        let mut own = b.constant(0u64);
        for dimension in [2, 1, 0] {
            let id = native(b, NativeQuery::GlobalId, dimension);
            let scaled = b.binary_with(BinaryOp::Mul, own, items[dimension as usize] as i128);
            own = b.binary(BinaryOp::Add, scaled, id);
        }
        if dice.below(4) == 0 {
            let last = b.constant(items.iter().product::<usize>() - 1);
            own = b.binary(BinaryOp::Sub, last, own);
        }
        for index in 0..PRIVATE_WORDS {
            let (index, value) = (b.constant(index), b.cast(own, Scalar::U32));
            b.store(private, index, value);
        }
        let (values, labels) = (vec![own], Vec::new());
        let variables = [Scalar::U32, Scalar::U64, Scalar::Bool].map(|ty| b.variable(ty)).into();
        let mut author = Self { dice, values, variables, labels, inputs, outputs, private, own };
        (0..12).for_each(|_| author.statement(b, 3));
        for variable in author.variables.clone() {
            let value = b.get(variable);
            author.record(b, value);
        }
        builder.finish()
    }

    fn value(&mut self, b: &mut Builder, scalar: Scalar) -> Value {
        let recent = &self.values[self.values.len().saturating_sub(self.dice.pick(&[2, 6, 99]))..];
        b.cast(self.dice.pick(recent), scalar)
    }

    fn operand(&mut self, b: &mut Builder, scalar: Scalar) -> Value {
        let numbers =
            [0, 1, 1, 2, 3, 4, 7, 31, 32, 64, 100, 1000, 1023, -1, -2, -40, (1 << 31) - 9];
        match self.dice.below(3) {
            0 => self.value(b, scalar),
            _ => b.constant(Constant::of(scalar, self.dice.pick(&numbers))),
        }
    }

    fn operands(&mut self, b: &mut Builder) -> (Value, Value) {
        let scalar = self.dice.pick(&INTEGERS);
        let (x, y) = (self.value(b, scalar), self.operand(b, scalar));
        self.dice.pick(&[(x, y), (x, y), (y, x)])
    }

    fn condition(&mut self, b: &mut Builder) -> Value {
        use CompareOp::{Eq, Le, Lt, Ne};
        match self.dice.below(8) {
            0 => self.value(b, Scalar::Bool),
            1 => {
                let holds = self.condition(b);
                b.unary(UnaryOp::Not, holds)
            }
            2 | 3 => {
                let (x, y) = (self.condition(b), self.condition(b));
                b.binary(self.dice.pick(&[BinaryOp::And, BinaryOp::Or]), x, y)
            }
            _ => {
                let (x, y) = self.operands(b);
                b.compare(self.dice.pick(&[Lt, Lt, Le, Le, Eq, Ne]), x, y)
            }
        }
    }

    fn address(&mut self, b: &mut Builder, memory: Memory, words: usize) -> Address {
        let scalar = self.dice.pick(&[Scalar::U32, Scalar::U64]);
        let index = self.value(b, scalar);
        let guard = Some(b.compare_with(CompareOp::Lt, index, words as i128));
        Address { memory, index, guard, site: None }
    }

    fn expression(&mut self, b: &mut Builder) -> Value {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        use NativeQuery::{GlobalId, GroupId, LocalId, LocalSize};
        match self.dice.below(14) {
            0 | 1 => {
                let query = self.dice.pick(&[GlobalId, GlobalId, LocalId, GroupId, LocalSize]);
                native(b, query, self.dice.pick(&[0, 0, 0, 1, 1, 2]))
            }
            2 | 3 => b.get(self.dice.pick(&self.variables)),
            4 | 5 => {
                let [read, racy] = self.inputs.map(|memory| (memory, INPUT_WORDS));
                let (memory, words) = self.dice.pick(&[read, racy, (self.private, PRIVATE_WORDS)]);
                let address = self.address(b, memory, words);
                b.define(Scalar::U32, Op::Load(address))
            }
            6 => self.condition(b),
            7 => {
                let (holds, (x, y)) = (self.condition(b), self.operands(b));
                let negated = b.unary(UnaryOp::Neg, y);
                b.select(holds, x, negated)
            }
            _ => {
                let ops =
                    [Add, Add, Sub, Sub, Mul, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max];
                let (x, y) = self.operands(b);
                b.binary(self.dice.pick(&ops), x, y)
            }
        }
    }

    /// Mixes a value into the item's output.
    fn record(&mut self, b: &mut Builder, value: Value) {
        let output = self.dice.pick(&self.outputs);
        let wide = b.cast(value, Scalar::U64);
        let high = b.binary_with(BinaryOp::Shr, wide, 31);
        let folded = b.binary(BinaryOp::Add, wide, high);
        let (held, folded) = (b.load(Scalar::U32, output, self.own), b.cast(folded, Scalar::U32));
        let scaled = b.binary_with(BinaryOp::Mul, held, 31);
        let mixed = b.binary(BinaryOp::Add, scaled, folded);
        b.store(output, self.own, mixed);
    }

    /// A block in which `label` and `counter` are in scope, and that may end in a break.
    fn block(
        &mut self,
        b: &mut Builder,
        depth: usize,
        label: Option<Label>,
        counter: Option<Value>,
    ) -> Block {
        let scope = (self.values.len(), self.variables.len(), self.labels.len());
        self.labels.extend(label);
        self.values.extend(counter);
        let block = b.block(|b| {
            (0..self.dice.below(7)).for_each(|_| self.statement(b, depth - 1));
            if label.is_none() && !self.labels.is_empty() && self.dice.below(3) == 0 {
                b.push(Stmt::Break(self.dice.pick(&self.labels)));
            }
        });
        self.values.truncate(scope.0);
        self.variables.truncate(scope.1);
        self.labels.truncate(scope.2);
        block
    }

    fn statement(&mut self, b: &mut Builder, depth: usize) {
        let label = b.fresh_label();
        let statement = match self.dice.below(if depth == 0 { 11 } else { 17 }) {
            0..=6 => {
                let value = self.expression(b);
                self.values.push(value);
                if self.dice.below(2) == 0 {
                    self.record(b, value);
                }
                return;
            }
            7 => {
                let value = self.expression(b);
                return self.variables.push(b.variable_holding(value));
            }
            8 | 9 => {
                let variable = self.dice.pick(&self.variables);
                Stmt::Set(variable, self.value(b, b.kernel().variable_type(variable)))
            }
            10 => {
                let address = self.address(b, self.private, PRIVATE_WORDS);
                Stmt::Store(address, self.value(b, Scalar::U32))
            }
            11..=13 => Stmt::If {
                condition: self.condition(b),
                then: self.block(b, depth, None, None),
                otherwise: self.block(b, depth, None, None),
            },
            14 => Stmt::Scope { label, body: self.block(b, depth, Some(label), None) },
            15 => {
                let bounds = [(); 2].map(|()| self.operand(b, Scalar::I32));
                let [start, end] = bounds.map(|bound| b.binary_with(BinaryOp::Rem, bound, 5));
                let (counter, step) = (b.fresh_value(Scalar::I32), b.constant(2));
                let body = self.block(b, depth, Some(label), Some(counter));
                Stmt::For { label, counter, start, end, step, unroll: false, body }
            }
            _ => {
                let turns = self.operand(b, Scalar::U32);
                let turns = b.binary_with(BinaryOp::And, turns, 3);
                let turns = b.variable_holding(turns);
                let mut body = b.block(|b| {
                    let left = b.get(turns);
                    let done = b.compare_with(CompareOp::Eq, left, 0);
                    b.break_if(done, label);
                    let fewer = b.binary_with(BinaryOp::Sub, left, 1);
                    b.set(turns, fewer);
                });
                body.extend(self.block(b, depth, Some(label), None));
                Stmt::Loop { label, body }
            }
        };
        b.push(statement);
    }
}

#[test]
fn random_programs_match_the_reference() {
    let launches = [
        ([3, 1, 1], [512, 1, 1]),
        ([11, 1, 1], [101, 1, 1]),
        ([2, 2, 1], [16, 16, 1]),
        ([1, 200, 1], [7, 1, 1]),
        ([1, 5, 1], [1, 40, 1]),
        ([1, 2, 3], [3, 2, 9]),
        ([1, 1, 2], [8, 4, 4]),
        ([1, 1, 1], [1, 1, 1]),
    ];
    let devices: Vec<_> = devices(false).collect();
    for (seed, launch) in (0..400).zip(launches.into_iter().cycle()) {
        let items = [0, 1, 2].map(|d| launch.0[d] * launch.1[d]);
        let (kernel, mut dice) = (Author::kernel(seed, items), Dice(seed));
        let input: Vec<_> = (0..INPUT_WORDS).map(|_| dice.below(2 * INPUT_WORDS) as u32).collect();
        let output = vec![1; items.iter().product()];
        let contents = [input.clone(), input, output.clone(), output];
        let mut expected = contents.clone();
        reference::run(&kernel, launch, &mut expected);
        for cpu in &devices {
            let seen = run(cpu, &kernel, launch, &contents).unwrap();
            assert!(seen == expected, "seed {seed} differs on {}", cpu.info.name);
        }
    }
}
