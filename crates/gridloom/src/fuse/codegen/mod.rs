//! Builds the IR of a [`KernelKey`].
//!
//! A step has one value for each combination of the copies of the loop axes that it depends on,
//! and is placed outside every loop that it does not depend on. Tiles, unrolling, rows held in
//! registers and the hoisting of invariants all follow from those two rules.

mod combine;
mod loop_axes;
mod memory;
mod order;
mod pin;
mod reduce;
mod scan;
mod tiles;

use std::rc::Rc;

use gridloom_ir::{
    Access as BufferAccess, BinaryOp, Builder, CompareOp, Constant, Kernel, Memory, Op, ParamId,
    ParamKind, Scalar, Stmt, Type, Value,
};

use self::combine::select_leaves;
use self::loop_axes::{Copies, Counter, LoopAxisSet, Participation};
use self::order::Order;
use super::key::{Cooperators, IndexParam, KernelKey, Step, StepId};
use crate::Result;
use crate::fuse::lower::Map;
use crate::lang::MAP_CALLER;
use crate::node::Bits;

/// The scalars of one element, or one index.
type Leaves = Vec<Value>;

struct Generator<'a> {
    key: &'a KernelKey,
    order: &'a Order,
    builder: Builder,
    index_type: Scalar,
    buffers: Vec<ParamId>,
    index_params: Vec<Value>,
    /// For each loop axis that is in scope.
    counters: Vec<Option<Counter>>,
    /// For each step that is in scope, its copies.
    values: Vec<Option<Rc<[Leaves]>>>,
}

pub(super) fn generate(key: &KernelKey) -> Result<Kernel> {
    let mut generator = Generator {
        key,
        order: &Order::of(key),
        builder: Builder::new(name_of(key)),
        index_type: if key.wide { Scalar::U64 } else { Scalar::U32 },
        buffers: Vec::new(),
        index_params: Vec::new(),
        counters: vec![None; key.loop_axes.len()],
        values: vec![None; key.steps.len()],
    };
    if let Some(Cooperators::Group(size)) = key.cooperators() {
        generator.builder.kernel_mut().required_group = Some(vec![size]);
    }
    generator.declare_parameters();
    generator.within_grid(Generator::write_outputs)?;
    Ok(generator.builder.finish())
}

/// Such as `fused(sub, square, sum)`: the last few operations, each named once.
fn name_of(key: &KernelKey) -> String {
    const MOST_NAMES: usize = 4;
    let mut names = Vec::new();
    for step in &key.steps {
        let name = match step {
            Step::Map(map, _) => map.function.function.name,
            Step::Reduce { reducer, .. } => combine::name_of(*reducer),
            Step::Scan { .. } => "scan",
            _ => continue,
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    if names.len() > MOST_NAMES {
        names.splice(MOST_NAMES.., [".."]);
    }
    names.reverse();
    format!("fused({})", if names.is_empty() { "copy".to_owned() } else { names.join(", ") })
}

impl Generator<'_> {
    fn declare_parameters(&mut self) {
        let buffer =
            |element, access| ParamKind::Buffer { element, access, rank: None, windowed: false };
        for &(element, written) in &self.key.buffers {
            let (name, access) = if written {
                ("output", BufferAccess::Disjoint)
            } else {
                ("input", BufferAccess::Read)
            };
            self.buffers.push(self.builder.param(name, buffer(element.layout(), access)));
        }
        for (id, step) in self.key.steps.iter().enumerate() {
            if let Step::Scalar(element) = step {
                self.values[id] = Some(Rc::new([self.value_parameter("scalar", element.layout())]));
            }
        }
        let index_type = self.index_type;
        let table = buffer(index_type.into(), BufferAccess::Read);
        let table = self.key.spilled.then(|| self.builder.param("numbers", table));
        for position in 0..self.key.index_params {
            let number = match table {
                Some(table) => {
                    let position = self.index_constant(position);
                    self.builder.load(index_type, Memory::Param(table), position)
                }
                None => self.value_parameter("number", index_type.into())[0],
            };
            self.index_params.push(number);
        }
    }

    fn value_parameter(&mut self, name: &str, layout: Type) -> Leaves {
        let leaves = layout.leaves();
        let param = self.builder.param(name, ParamKind::Value(layout));
        leaves
            .iter()
            .map(|leaf| self.builder.define(leaf.scalar, Op::Param(param, leaf.offset)))
            .collect()
    }

    fn write_outputs(&mut self) -> Result<()> {
        let stores = &self.key.stores;
        if let Step::Scan { running, input, ref bounds } = self.key.steps[stores[0].1] {
            return self.scan(running, input, bounds);
        }
        let targets: Vec<StepId> = stores
            .iter()
            .flat_map(|(to, value)| [to.address, *value].into_iter().chain(to.guard))
            .collect();
        self.compute(&targets)?;
        let store_all = |generator: &mut Self| {
            generator.compute(&targets)?;
            stores.iter().for_each(|&(to, value)| generator.store(to, value));
            Ok(())
        };
        match (self.key.store_axis, self.key.cooperators()) {
            (Some(loop_axis), _) => {
                self.for_each_position(loop_axis, Participation::Busy, store_all)
            }
            (None, Some(cooperators)) => {
                let item = self.place_among(cooperators);
                let is_first = self.builder.compare_with(CompareOp::Eq, item, 0);
                self.when(is_first, store_all)
            }
            (None, None) => store_all(self),
        }
    }

    /// Computes as much of what `targets` need as the loop axes in scope allow.
    fn compute(&mut self, targets: &[StepId]) -> Result<()> {
        let in_scope = LoopAxisSet::matching(&self.counters, Option::is_some);
        let mut due = self.order.needed_for(targets, |step| self.values[step].is_some());
        due.retain(|&step| in_scope.includes(self.order.loop_axes[step]));
        for &step in &due {
            match self.key.steps[step] {
                _ if self.values[step].is_some() => {}
                Step::Reduce { loop_axis, .. } => {
                    self.reduce(loop_axis, &self.order.reduced_along_with(step, &due))?
                }
                Step::Load(from) => self.values[step] = Some(self.load(from).into()),
                _ => {
                    let copies = self
                        .copies(self.order.loop_axes[step])
                        .map(|copy| self.evaluate(step, &copy));
                    self.values[step] = Some(copies.collect::<Result<_>>()?);
                }
            }
        }
        Ok(())
    }

    fn evaluate(&mut self, step: StepId, copy: &Copies) -> Result<Leaves> {
        let value = match &self.key.steps[step] {
            Step::Map(map, inputs) => {
                let leaves: Leaves =
                    inputs.iter().flat_map(|&input| self.value(input, copy)).collect();
                return self.apply(map, &leaves);
            }
            &Step::Alias(input, _) => return Ok(self.value(input, copy)),
            &Step::Select([test, then, otherwise]) => {
                let [test, then, otherwise] =
                    [test, then, otherwise].map(|it| self.value(it, copy));
                return Ok(select_leaves(&mut self.builder, test[0], &then, &otherwise));
            }
            &Step::IsBelow(index, limit) => self.builder.compare(
                CompareOp::Lt,
                self.index(index, copy),
                self.index_param(limit),
            ),
            &Step::Counter(loop_axis) => self.counter(loop_axis).positions[copy[loop_axis]],
            Step::Sum(terms) => {
                let mut sum = self.index_constant(0);
                for &(term, factor) in terms {
                    let mut term = self.index(term, copy);
                    if let Some(factor) = factor {
                        term = self.builder.binary(BinaryOp::Mul, term, self.index_param(factor));
                    }
                    sum = self.builder.binary(BinaryOp::Add, sum, term);
                }
                sum
            }
            &Step::Offset(base, by) => {
                self.builder.binary(BinaryOp::Add, self.index(base, copy), self.index_param(by))
            }
            &Step::Quotient(dividend, by) => self.quotient(self.index(dividend, copy), by),
            &Step::AsIndex(input, last) => {
                let index = self.builder.cast(self.index(input, copy), self.index_type);
                last.map_or(index, |last| {
                    self.builder.binary(BinaryOp::Min, index, self.index_param(last))
                })
            }
            &Step::AsElement { index, bits, element, vector_axis } => {
                let part = self.position_bits(index, bits, vector_axis, copy);
                self.builder.cast(part, element.layout().leaves()[0].scalar)
            }
            Step::Scalar(_)
            | Step::Load(_)
            | Step::Reduce { .. }
            | Step::Scan { .. }
            | Step::Unused => {
                unreachable!("these are not computed copy by copy")
            }
        };
        Ok(vec![value])
    }

    fn apply(&mut self, map: &Map, leaves: &[Value]) -> Result<Leaves> {
        let earlier_sites = self.builder.kernel().sites.len();
        let result = map.checks.inline(*map.function.function, &mut self.builder, leaves)?;
        if let Some(caller) = map.caller {
            let sites = self.builder.kernel_mut().sites[earlier_sites..].iter_mut();
            sites.filter(|site| site.at == MAP_CALLER).for_each(|site| site.at = caller.into());
        }
        Ok(result)
    }

    /// In a vector, the copies of one run get the very same value, and so share what follows.
    fn position_bits(
        &mut self,
        index: StepId,
        bits: Bits,
        vector_axis: Option<usize>,
        copy: &Copies,
    ) -> Value {
        let (Bits::Run(length) | Bits::WithinRun(length)) = bits else {
            return self.index(index, copy);
        };
        let holds_runs = |&loop_axis: &usize| {
            self.key.loop_axes[loop_axis].mapping.tile().is_some_and(|tile| tile.vector >= length)
        };
        let (mut first, mut within) = (copy.clone(), None);
        if let Some(loop_axis) = vector_axis.filter(holds_runs) {
            first[loop_axis] -= *within.insert(copy[loop_axis] % length);
        }
        let position = self.index(index, &first);
        match (bits, within) {
            (Bits::Run(_), _) => {
                self.builder.binary_with(BinaryOp::Shr, position, length.ilog2().into())
            }
            (_, Some(within)) => self.index_constant(within),
            (_, None) => self.builder.binary_with(BinaryOp::And, position, length as i128 - 1),
        }
    }

    fn quotient(&mut self, dividend: Value, by: IndexParam) -> Value {
        if self.key.wide {
            return self.builder.binary(BinaryOp::Div, dividend, self.index_param(by));
        }
        let high = self.builder.binary(BinaryOp::MulHigh, dividend, self.index_param(by));
        let sum = self.builder.binary(BinaryOp::Add, high, dividend);
        self.builder.binary(BinaryOp::Shr, sum, self.index_param(IndexParam(by.0 + 1)))
    }

    fn index_param(&self, number: IndexParam) -> Value {
        self.index_params[number.0]
    }

    fn index_constant(&mut self, number: usize) -> Value {
        self.builder.constant(Constant::of(self.index_type, number as i128))
    }

    fn index(&self, step: StepId, copy: &Copies) -> Value {
        self.value(step, copy)[0]
    }

    /// `if condition { body }`. What `body` computes goes out of scope with it.
    fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let then = self.nested(body)?;
        self.builder.push(Stmt::If { condition, then, otherwise: Vec::new() });
        Ok(())
    }

    fn nested(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Stmt>> {
        let outside = (self.values.clone(), self.counters.clone());
        self.builder.open_block();
        body(self)?;
        (self.values, self.counters) = outside;
        Ok(self.builder.close_block())
    }
}
