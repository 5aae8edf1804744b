//! Scans: a total is carried along the row, and a group scans each tile on the way.
//!
//! An item totals each of its runs of consecutive elements, the group scans those totals, and the
//! item then goes through the run again from the total before it.

use gridloom_ir::{
    BinaryOp, Builder, Collective, CompareOp, Memory, Op, Region, Scalar, Scope, Space, Stmt, Type,
    Value, Variable,
};

use super::combine::{combine, identity, operator_for, select_leaves};
use super::loop_axes::{Copies, Participation};
use super::pin::Pin;
use super::{Generator, Leaves};
use crate::Result;
use crate::fuse::key::{Cooperators, StepId};
use crate::node::{Reducer, Running};

/// The loop axis that a scan runs along.
const ROW: usize = 0;

/// The scan of one copy of the row. A fold has one for each scalar of the element.
struct Line {
    copy: Copies,
    leaves: std::ops::Range<usize>,
    identity: Leaves,
    /// The total of the earlier tiles.
    carry: Vec<Variable>,
    /// The totals before and after this chunk, if its results are [pinned](Pin) between them.
    ends: Option<[Leaves; 2]>,
}

/// One item's consecutive elements.
struct Run {
    /// Their own running totals.
    totals: Vec<Leaves>,
    /// The scan's value before them, and at the last of them.
    start: Leaves,
    end: Leaves,
}

/// Local memory through which each item of a group learns the total before its own.
#[derive(Clone, Copy)]
struct Exchange {
    op: BinaryOp,
    /// The identity, and then each item's inclusive total.
    memory: Memory,
    item: Value,
    items: Value,
}

impl Generator<'_> {
    /// Computes and stores the kernel's one output. `bounds` are as in a lowered scan.
    pub(super) fn scan(
        &mut self,
        running: Running,
        input: StepId,
        bounds: &[StepId],
    ) -> Result<()> {
        let (to, step) = self.key.stores[0];
        let targets = [&[input, to.address], bounds].concat();
        self.compute(&targets)?;

        let scalars: Vec<Scalar> = self.leaves_of(to).iter().map(|leaf| leaf.scalar).collect();
        let exchange = self.exchange(running.reducer, scalars[0]);
        let loop_axes = self.order.loop_axes[step];
        let width = if let Reducer::Fold(_) = running.reducer { 1 } else { scalars.len() };
        let mut lines = Vec::new();
        for copy in self.copies(loop_axes.without(ROW)) {
            for leaves in (0..scalars.len()).step_by(width).map(|first| first..first + width) {
                let scalars = scalars[leaves.clone()].iter().copied();
                let identity = identity(&mut self.builder, running.reducer, scalars);
                let bound = |step| self.value(step, &copy)[leaves.clone()].to_vec();
                let (first, ends) = match *bounds {
                    [start, end] => (identity.clone(), Some([start, end].map(bound))),
                    [start] => (bound(start), None),
                    _ => (identity.clone(), None),
                };
                let carry = first.iter().map(|&leaf| self.builder.variable_holding(leaf)).collect();
                lines.push(Line { copy: copy.clone(), leaves, identity, carry, ends });
            }
        }

        self.for_each_position(ROW, Participation::Everyone, |generator| {
            generator.compute(&targets)?;
            let mut results = vec![Leaves::new(); generator.copies(loop_axes).len()];
            for line in &lines {
                let mut copy = line.copy.clone();
                let runs = generator.scan_runs(running.reducer, input, line, exchange);
                let totals: Vec<_> = runs
                    .iter()
                    .flat_map(|run| run.results(&mut generator.builder, running))
                    .collect();
                for (which, total) in totals.into_iter().enumerate() {
                    copy[ROW] = which;
                    results[generator.place_of(loop_axes, &copy)].extend(total);
                }
            }
            generator.values[step] = Some(results.into());
            generator.store(to, step);
            Ok(())
        })
    }

    fn exchange(&mut self, reducer: Reducer, scalar: Scalar) -> Option<Exchange> {
        let (Some(by @ Cooperators::Group(size)), Reducer::Fold(op)) =
            (self.key.cooperators(), reducer)
        else {
            return None;
        };
        let ty = Type::Array(Type::from(scalar).into(), size + 1);
        let region = self.builder.region(Region { name: "totals".into(), ty, space: Space::Local });
        let (memory, item) = (Memory::Region(region), self.place_among(by));
        let is_first = self.builder.compare_with(CompareOp::Eq, item, 0);
        let identity = self.builder.constant(op.identity(scalar));
        self.builder.when(is_first, |b| b.store(memory, item, identity));
        let items = self.index_constant(size);
        Some(Exchange { op: operator_for(op, scalar), memory, item, items })
    }

    /// Places each of the item's runs in the scan, and advances the carry past the tile.
    fn scan_runs(
        &mut self,
        reducer: Reducer,
        input: StepId,
        line: &Line,
        exchange: Option<Exchange>,
    ) -> Vec<Run> {
        let (mut copy, mut elements) = (line.copy.clone(), Vec::new());
        for (which, is_real) in self.counter(ROW).is_real.clone().into_iter().enumerate() {
            copy[ROW] = which;
            let element = self.value(input, &copy)[line.leaves.clone()].to_vec();
            elements.push(match is_real {
                Some(is_real) => {
                    select_leaves(&mut self.builder, is_real, &element, &line.identity)
                }
                None => element,
            });
        }

        let (b, mut runs) = (&mut self.builder, Vec::new());
        let mut carry: Leaves = line.carry.iter().map(|&variable| b.get(variable)).collect();
        let length = self.key.loop_axes[ROW].mapping.tile().map_or(1, |tile| tile.vector);
        for run in elements.chunks(length) {
            let mut totals = vec![run[0].clone()];
            for next in &run[1..] {
                totals.push(combine(b, reducer, &totals[totals.len() - 1], next));
            }
            let own = &totals[totals.len() - 1];
            let [start, end, next] = match exchange {
                Some(exchange) => {
                    exchange.scan(b, own[0]).map(|total| combine(b, reducer, &carry, &[total]))
                }
                None => {
                    let end = combine(b, reducer, &carry, own);
                    [carry, end.clone(), end]
                }
            };
            runs.push(Run { totals, start, end });
            carry = next;
        }
        line.carry.iter().zip(&carry).for_each(|(&variable, &leaf)| b.set(variable, leaf));

        // The layout has made such a chunk one tile, so the carry is now its whole total.
        if let Some([start, end]) = line.ends.clone() {
            let pin = Pin::of_chunk(b, reducer, [start, carry, end]);
            for run in &mut runs {
                (run.start, run.end) = (pin.result(b, &run.start), pin.result(b, &run.end));
            }
        }
        runs
    }
}

impl Exchange {
    /// The totals of the items before this one, of those and this one, and of the whole group.
    fn scan(self, b: &mut Builder, own: Value) -> [Value; 3] {
        // The collective's barriers also end the reads of the last exchange.
        let (scalar, scan) = (b.type_of(own), Collective::InclusiveScan(self.op));
        let inclusive = b.define(scalar, Op::Collective(Scope::Group, scan, own));
        let slot = b.binary_with(BinaryOp::Add, self.item, 1);
        b.store(self.memory, slot, inclusive);
        b.push(Stmt::Barrier);
        [b.load(scalar, self.memory, self.item), inclusive, b.load(scalar, self.memory, self.items)]
    }
}

impl Run {
    fn results(&self, b: &mut Builder, Running { reducer, exclusive }: Running) -> Vec<Leaves> {
        let (own_total, earlier) = self.totals.split_last().expect("a run has an element");
        let pin = reducer.rounds(b.type_of(own_total[0])).then(|| {
            Pin::new(b, reducer, [self.start.clone(), own_total.clone(), self.end.clone()])
        });
        let inner = earlier.iter().map(|own| match &pin {
            Some(pin) => pin.result(b, own),
            None => combine(b, reducer, &self.start, own),
        });
        match exclusive {
            true => [self.start.clone()].into_iter().chain(inner).collect(),
            false => inner.chain([self.end.clone()]).collect(),
        }
    }
}
