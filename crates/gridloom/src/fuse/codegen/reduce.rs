//! Reductions: each item accumulates its elements in order, then a group combines its items.

use gridloom_ir::{
    BinaryOp, Builder, Collective, CompareOp, Constant, Op, Scalar, Scope, Stmt, SubgroupQuery,
    Value, Variable,
};

use super::loop_axes::{Copies, Participation};
use super::{Generator, Leaves};
use crate::Result;
use crate::fuse::key::{Cooperators, Step, StepId};
use crate::node::{Extreme, Reducer};

/// The running result of one copy of one reduction.
struct Accumulator {
    reducer: Reducer,
    input: StepId,
    copy: Copies,
    identity: Leaves,
    variables: Vec<Variable>,
}

impl Generator<'_> {
    /// Computes reductions along one loop axis in one pass.
    pub(super) fn reduce(&mut self, loop_axis: usize, steps: &[StepId]) -> Result<()> {
        let accumulators: Vec<Vec<Accumulator>> =
            steps.iter().map(|&step| self.start(step)).collect();
        let inputs: Vec<StepId> = accumulators.iter().map(|copies| copies[0].input).collect();
        self.for_each_position(loop_axis, Participation::Busy, |generator| {
            generator.compute(&inputs)?;
            accumulators.iter().flatten().for_each(|each| generator.accumulate(each, loop_axis));
            Ok(())
        })?;

        let cooperators = self.key.loop_axes[loop_axis].mapping.cooperators();
        for (&step, copies) in steps.iter().zip(&accumulators) {
            let result = |each: &Accumulator| {
                let own = read(&mut self.builder, each);
                match cooperators {
                    Some(cooperators) => {
                        combine_cooperators(&mut self.builder, cooperators, each.reducer, &own)
                    }
                    None => own,
                }
            };
            self.values[step] = Some(copies.iter().map(result).collect());
        }
        Ok(())
    }

    fn start(&mut self, step: StepId) -> Vec<Accumulator> {
        let Step::Reduce { reducer, element, input, .. } = self.key.steps[step] else {
            unreachable!("only reductions have accumulators")
        };
        let leaves = element.layout().leaves().into_iter().enumerate();
        let identity: Leaves = leaves
            .map(|(place, leaf)| self.builder.constant(identity(reducer, place, leaf.scalar)))
            .collect();
        let copies = self.copies(self.order.loop_axes[step]);
        let start = |copy| {
            let variables =
                identity.iter().map(|&leaf| self.builder.variable_holding(leaf)).collect();
            Accumulator { reducer, input, copy, identity: identity.clone(), variables }
        };
        copies.map(start).collect()
    }

    fn accumulate(&mut self, accumulator: &Accumulator, loop_axis: usize) {
        let mut copy = accumulator.copy.clone();
        let mut total = read(&mut self.builder, accumulator);
        for (which, is_real) in self.counter(loop_axis).is_real.clone().into_iter().enumerate() {
            copy[loop_axis] = which;
            let mut next = self.value(accumulator.input, &copy);
            if let Some(is_real) = is_real {
                next = select_leaves(&mut self.builder, is_real, &next, &accumulator.identity);
            }
            total = combine(&mut self.builder, accumulator.reducer, &total, &next);
        }
        for (&variable, leaf) in accumulator.variables.iter().zip(total) {
            self.builder.set(variable, leaf);
        }
    }
}

pub(super) fn name_of(reducer: Reducer) -> &'static str {
    match reducer {
        Reducer::Fold(BinaryOp::Add) => "sum",
        Reducer::Fold(BinaryOp::Mul) => "product",
        Reducer::Fold(BinaryOp::And) => "all",
        Reducer::Fold(BinaryOp::Or) => "any",
        Reducer::Fold(BinaryOp::Min | BinaryOp::Minimum) => "min",
        Reducer::Fold(_) => "max",
        Reducer::First(Extreme::Least) => "argmin",
        Reducer::First(Extreme::Greatest) => "argmax",
    }
}

fn read(builder: &mut Builder, accumulator: &Accumulator) -> Leaves {
    accumulator.variables.iter().map(|&variable| builder.get(variable)).collect()
}

fn select_leaves(builder: &mut Builder, condition: Value, a: &[Value], b: &[Value]) -> Leaves {
    a.iter().zip(b).map(|(&a, &b)| builder.select(condition, a, b)).collect()
}

/// An identity pair keeps position 0. It wins only if every value equals it, and then rightly.
pub(super) fn identity(reducer: Reducer, leaf: usize, scalar: Scalar) -> Constant {
    match reducer {
        Reducer::First(_) if leaf == 1 => Constant::of(scalar, 0),
        Reducer::First(Extreme::Least) => Constant::highest(scalar),
        Reducer::First(Extreme::Greatest) => Constant::lowest(scalar),
        Reducer::Fold(op) => op.identity(scalar),
    }
}

/// Integers have no NaN to propagate.
pub(super) fn operator_for(op: BinaryOp, scalar: Scalar) -> BinaryOp {
    match op {
        BinaryOp::Minimum if !scalar.is_float() => BinaryOp::Min,
        BinaryOp::Maximum if !scalar.is_float() => BinaryOp::Max,
        _ => op,
    }
}

/// `later` comes after everything in `earlier`, so a tie needs no look at positions.
fn combine(builder: &mut Builder, reducer: Reducer, earlier: &[Value], later: &[Value]) -> Leaves {
    match reducer {
        Reducer::Fold(op) => {
            let fold = |(&a, &b)| builder.binary(operator_for(op, builder.type_of(a)), a, b);
            earlier.iter().zip(later).map(fold).collect()
        }
        Reducer::First(extreme) => {
            let (best, next) = (earlier[0], later[0]);
            let mut stays = match extreme {
                Extreme::Least => builder.compare(CompareOp::Le, best, next),
                Extreme::Greatest => builder.compare(CompareOp::Le, next, best),
            };
            if builder.type_of(best).is_float() {
                let is_nan = builder.compare(CompareOp::Ne, best, best);
                stays = builder.binary(BinaryOp::Or, stays, is_nan);
            }
            select_leaves(builder, stays, earlier, later)
        }
    }
}

/// Gives each of the cooperators the same total.
fn total_of(builder: &mut Builder, cooperators: Cooperators, op: BinaryOp, own: Value) -> Value {
    let scalar = builder.type_of(own);
    let op = operator_for(op, scalar);
    let over = |scope| Op::Collective(scope, Collective::Reduce(op), own);
    match cooperators {
        Cooperators::Group(_) => builder.define(scalar, over(Scope::Group)),
        Cooperators::Axis(axis) => {
            let total =
                builder.define(scalar, over([Scope::Column, Scope::Row][usize::from(axis)]));
            // A line past the end has read another's elements, which may now be overwritten.
            builder.push(Stmt::Barrier);
            total
        }
        Cooperators::SubgroupSlice(size) => (0..size.ilog2()).fold(own, |total, step| {
            let lane = builder.define(Scalar::U64, Op::Subgroup(SubgroupQuery::LaneId));
            let lane = builder.cast(lane, Scalar::U32);
            let partner = builder.binary_with(BinaryOp::Xor, lane, 1 << step);
            let theirs = builder.define(scalar, Op::Shuffle(total, partner));
            builder.binary(op, total, theirs)
        }),
    }
}

fn combine_cooperators(
    builder: &mut Builder,
    cooperators: Cooperators,
    reducer: Reducer,
    own: &[Value],
) -> Leaves {
    let across = |builder: &mut Builder, op, value| total_of(builder, cooperators, op, value);
    match reducer {
        Reducer::Fold(op) => own.iter().map(|&leaf| across(builder, op, leaf)).collect(),
        Reducer::First(extreme) => {
            let op = if extreme == Extreme::Least { BinaryOp::Minimum } else { BinaryOp::Maximum };
            let (value, position) = (own[0], own[1]);
            let best = across(builder, op, value);
            let is_equal = builder.compare(CompareOp::Eq, value, best);
            let is_nan = builder.compare(CompareOp::Ne, value, value);
            let is_best = builder.binary(BinaryOp::Or, is_equal, is_nan);
            let nowhere = builder.constant(Constant::highest(builder.type_of(position)));
            let candidate = builder.select(is_best, position, nowhere);
            vec![best, across(builder, BinaryOp::Min, candidate)]
        }
    }
}
