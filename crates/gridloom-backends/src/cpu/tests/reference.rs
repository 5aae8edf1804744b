//! Runs a kernel one item at a time, with none of the device's masks, forms or slots.

use std::collections::HashMap;

use gridloom_ir::{
    Address, BinaryOp, CompareOp, Constant, Kernel, Label, Memory, NativeQuery, Op, Scalar, Stmt,
    UnaryOp, Value,
};

use crate::cpu::tiling::Tile;

/// Runs an integer kernel whose items do not interact, on buffers of `u32`.
pub fn run(kernel: &Kernel, (groups, group): ([usize; 3], [usize; 3]), buffers: &mut [Vec<u32>]) {
    let grid = Tile { origin: [0; 3], extent: [0, 1, 2].map(|d| groups[d] * group[d]) };
    for number in 0..grid.extent.iter().product() {
        let mut item = Item {
            kernel,
            id: grid.item(number),
            group,
            values: vec![0; kernel.values.len()],
            variables: vec![0; kernel.variables.len()],
            private: HashMap::new(),
            buffers,
        };
        item.block(&kernel.body).expect("every break has its label");
    }
}

struct Item<'a> {
    kernel: &'a Kernel,
    id: [usize; 3],
    group: [usize; 3],
    values: Vec<i128>,
    variables: Vec<i128>,
    private: HashMap<usize, u32>,
    buffers: &'a mut [Vec<u32>],
}

impl Item<'_> {
    fn get(&self, value: Value) -> i128 {
        self.values[value.0 as usize]
    }

    fn cell(&mut self, address: Address) -> Option<&mut u32> {
        let index = self.get(address.index) as usize;
        address.guard.is_none_or(|guard| self.get(guard) != 0).then(|| match address.memory {
            Memory::Param(id) => &mut self.buffers[id.0 as usize][index],
            Memory::Region(_) => self.private.entry(index).or_default(),
        })
    }

    /// A break is an `Err`.
    fn block(&mut self, block: &[Stmt]) -> Result<(), Label> {
        block.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Stmt) -> Result<(), Label> {
        let stop_at = |label: Label| move |left| if left == label { Ok(()) } else { Err(left) };
        match *statement {
            Stmt::Let(value, op) => {
                let scalar = self.kernel.type_of(value);
                let wrapped = Constant::of(scalar, self.evaluate(op, scalar));
                self.values[value.0 as usize] = wrapped.as_integer().unwrap();
            }
            Stmt::Set(variable, value) => self.variables[variable.0 as usize] = self.get(value),
            Stmt::Store(address, value) => {
                let value = self.get(value) as u32;
                self.cell(address).into_iter().for_each(|cell| *cell = value);
            }
            Stmt::If { condition, ref then, ref otherwise } => {
                self.block(if self.get(condition) != 0 { then } else { otherwise })?;
            }
            Stmt::Scope { label, ref body } => self.block(body).or_else(stop_at(label))?,
            Stmt::Loop { label, ref body } => {
                (0..).try_for_each(|_| self.block(body)).or_else(stop_at(label))?;
            }
            Stmt::For { label, counter, start, end, step, ref body, .. } => {
                let mut counts = (self.get(start)..self.get(end)).step_by(self.get(step) as usize);
                let outcome = counts.try_for_each(|count| {
                    self.values[counter.0 as usize] = count;
                    self.block(body)
                });
                outcome.or_else(stop_at(label))?;
            }
            Stmt::Break(label) => return Err(label),
            _ => unreachable!("{statement:?} is not generated"),
        }
        Ok(())
    }

    fn evaluate(&mut self, op: Op, scalar: Scalar) -> i128 {
        match op {
            Op::Constant(constant) => constant.as_integer().unwrap(),
            Op::Get(variable) => self.variables[variable.0 as usize],
            Op::Native(query, dimension) => {
                let (id, size) = (self.id[dimension as usize], self.group[dimension as usize]);
                (match query {
                    NativeQuery::LocalId => id % size,
                    NativeQuery::GroupId => id / size,
                    NativeQuery::LocalSize => size,
                    _ => id,
                }) as i128
            }
            Op::Unary(UnaryOp::Neg, a) => -self.get(a),
            Op::Unary(UnaryOp::Not, a) => !self.get(a),
            Op::Binary(op, a, b) => binary(op, scalar, self.get(a), self.get(b)),
            Op::Compare(op, a, b) => i128::from(match op {
                CompareOp::Eq => self.get(a) == self.get(b),
                CompareOp::Ne => self.get(a) != self.get(b),
                CompareOp::Lt => self.get(a) < self.get(b),
                CompareOp::Le => self.get(a) <= self.get(b),
            }),
            Op::Select(holds, a, b) => self.get(if self.get(holds) != 0 { a } else { b }),
            Op::Cast(a) if scalar == Scalar::Bool => (self.get(a) != 0).into(),
            Op::Cast(a) => self.get(a),
            Op::Load(address) => self.cell(address).map_or(0, |cell| (*cell).into()),
            _ => unreachable!("{op:?} is not generated"),
        }
    }
}

fn binary(op: BinaryOp, scalar: Scalar, a: i128, b: i128) -> i128 {
    let overflows = Some(a) == Constant::lowest(scalar).as_integer() && b == -1;
    let amount = b & i128::from(scalar.bits() - 1);
    match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div | BinaryOp::Rem if b == 0 || overflows => 0,
        BinaryOp::Div => a / b,
        BinaryOp::Rem => a % b,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << amount,
        BinaryOp::Shr => a >> amount,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        _ => unreachable!("{op:?} is not generated"),
    }
}
