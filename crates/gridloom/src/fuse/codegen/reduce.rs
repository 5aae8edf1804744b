//! Reductions: each item accumulates its elements in order, then a group combines its items.

use gridloom_ir::{
    BinaryOp, Builder, Collective, CompareOp, Constant, Op, Scalar, Scope, SubgroupQuery, Value,
    Variable,
};

use super::combine::{combine, combine_all, identity, is_finite, operator_for, select_leaves};
use super::loop_axes::{Copies, Participation};
use super::{Generator, Leaves};
use crate::Result;
use crate::fuse::key::{Cooperators, Step, StepId};
use crate::node::{Extreme, Reducer};

/// An item adds this many tiles plainly, and then adds their subtotal to a [`CompensatedSum`].
const PLAIN_TILES: usize = 16;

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
        let accumulate = |generator: &mut Self| {
            generator.compute(&inputs)?;
            accumulators.iter().flatten().for_each(|each| generator.accumulate(each, loop_axis));
            Ok(())
        };
        let (mapping, mut sums) = (self.key.loop_axes[loop_axis].mapping, Vec::new());
        if mapping.is_loop() {
            sums = CompensatedSum::all(&mut self.builder, accumulators.iter().flatten());
        }
        if sums.is_empty() {
            self.for_each_position(loop_axis, Participation::Busy, accumulate)?;
        } else {
            let absorb = |b: &mut Builder| sums.iter().for_each(|sum| sum.absorb(b));
            self.for_each_position_in_blocks(loop_axis, PLAIN_TILES, accumulate, absorb)?;
            sums.iter().for_each(|sum| sum.finish(&mut self.builder));
        }

        let cooperators = mapping.cooperators();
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
        let scalars = element.layout().leaves().into_iter().map(|leaf| leaf.scalar);
        let identity = identity(&mut self.builder, reducer, scalars);
        let copies = self.copies(self.order.loop_axes[step]);
        let start = |copy| {
            let variables =
                identity.iter().map(|&leaf| self.builder.variable_holding(leaf)).collect();
            Accumulator { reducer, input, copy, identity: identity.clone(), variables }
        };
        copies.map(start).collect()
    }

    fn accumulate(&mut self, accumulator: &Accumulator, loop_axis: usize) {
        let (mut copy, mut elements) = (accumulator.copy.clone(), Vec::new());
        for (which, is_real) in self.counter(loop_axis).is_real.clone().into_iter().enumerate() {
            copy[loop_axis] = which;
            let mut next = self.value(accumulator.input, &copy);
            if let Some(is_real) = is_real {
                next = select_leaves(&mut self.builder, is_real, &next, &accumulator.identity);
            }
            elements.push(next);
        }
        let (b, reducer) = (&mut self.builder, accumulator.reducer);
        let (so_far, tile) = (read(b, accumulator), combine_all(b, reducer, &elements));
        let total = combine(b, reducer, &so_far, &tile);
        for (&variable, leaf) in accumulator.variables.iter().zip(total) {
            self.builder.set(variable, leaf);
        }
    }
}

/// Kahan's summation of subtotals, so that the error of a sum does not grow with its length.
struct CompensatedSum {
    total: Variable,
    /// An accumulator's. It starts each block from what the total has lost so far.
    subtotal: Variable,
    zero: Value,
}

impl CompensatedSum {
    /// One for each float that the accumulators add up.
    fn all<'a>(b: &mut Builder, accumulators: impl Iterator<Item = &'a Accumulator>) -> Vec<Self> {
        let mut sums = Vec::new();
        for each in accumulators.filter(|each| each.reducer == Reducer::Fold(BinaryOp::Add)) {
            for (&subtotal, &zero) in each.variables.iter().zip(&each.identity) {
                if b.type_of(zero).is_float() {
                    sums.push(Self { total: b.variable_holding(zero), subtotal, zero });
                }
            }
        }
        sums
    }

    fn absorb(&self, b: &mut Builder) {
        let (before, subtotal) = (b.get(self.total), b.get(self.subtotal));
        let after = b.binary(BinaryOp::Add, before, subtotal);
        let gained = b.binary(BinaryOp::Sub, after, before);
        let lost = b.binary(BinaryOp::Sub, subtotal, gained);
        // An infinite total would otherwise become NaN.
        let is_finite = is_finite(b, lost);
        let lost = b.select(is_finite, lost, self.zero);
        b.set(self.total, after);
        b.set(self.subtotal, lost);
    }

    /// Leaves the whole sum in the accumulator.
    fn finish(&self, b: &mut Builder) {
        let (total, lost) = (b.get(self.total), b.get(self.subtotal));
        let sum = b.binary(BinaryOp::Add, total, lost);
        b.set(self.subtotal, sum);
    }
}

fn read(builder: &mut Builder, accumulator: &Accumulator) -> Leaves {
    accumulator.variables.iter().map(|&variable| builder.get(variable)).collect()
}

/// Gives each of the cooperators the same total.
fn total_of(builder: &mut Builder, cooperators: Cooperators, op: BinaryOp, own: Value) -> Value {
    let scalar = builder.type_of(own);
    let op = operator_for(op, scalar);
    match cooperators {
        Cooperators::Group(_) | Cooperators::Axis(_) => {
            builder.define(scalar, Op::Collective(Scope::Group, Collective::Reduce(op), own))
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
        // Its stages give each result to one item.
        Reducer::ScaledProduct => own.to_vec(),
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
