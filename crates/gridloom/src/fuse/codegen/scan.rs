//! Scans: a total is carried along the row, and a group scans each tile on the way.

use gridloom_ir::{Collective, Op, Scope, Value, Variable};

use super::loop_axes::{Copies, Participation};
use super::reduce::{identity, operator_for};
use super::{Generator, Leaves};
use crate::Result;
use crate::fuse::key::{AxisMapping, StepId};
use crate::node::{Reducer, Running};

/// The loop axis that a scan runs along.
const ROW: usize = 0;

/// The total so far of one scalar of one copy of the scan.
struct Carry {
    copy: Copies,
    leaf: usize,
    identity: Value,
    total: Variable,
}

impl Generator<'_> {
    /// Computes and stores the kernel's one output.
    pub(super) fn scan(
        &mut self,
        running: Running,
        input: StepId,
        start: Option<StepId>,
    ) -> Result<()> {
        let (to, step) = self.key.stores[0];
        let targets: Vec<StepId> = [input, to.address].into_iter().chain(start).collect();
        self.compute(&targets)?;

        let (loop_axes, mut carries) = (self.order.loop_axes[step], Vec::new());
        for copy in self.copies(loop_axes.without(ROW)) {
            for (leaf, scalar) in self.leaves_of(to).iter().map(|leaf| leaf.scalar).enumerate() {
                let identity =
                    self.builder.constant(identity(Reducer::Fold(running.op), leaf, scalar));
                let first = start.map_or(identity, |start| self.value(start, &copy)[leaf]);
                carries.push(Carry {
                    copy: copy.clone(),
                    leaf,
                    identity,
                    total: self.builder.variable_holding(first),
                });
            }
        }

        self.for_each_position(ROW, Participation::Everyone, |generator| {
            generator.compute(&targets)?;
            let mut results = vec![Leaves::new(); generator.copies(loop_axes).len()];
            for carry in &carries {
                let mut copy = carry.copy.clone();
                for (which, total) in
                    generator.scan_tile(running, input, carry).into_iter().enumerate()
                {
                    copy[ROW] = which;
                    results[generator.place_of(loop_axes, &copy)].push(total);
                }
            }
            generator.values[step] = Some(results.into());
            generator.store(to, step);
            Ok(())
        })
    }

    /// Gives the result for each of the item's positions, and advances the carry past the tile.
    fn scan_tile(&mut self, running: Running, input: StepId, carry: &Carry) -> Vec<Value> {
        let mut copy = carry.copy.clone();
        let mut elements = Vec::new();
        for (which, is_real) in self.counter(ROW).is_real.clone().into_iter().enumerate() {
            copy[ROW] = which;
            let element = self.value(input, &copy)[carry.leaf];
            elements.push(
                is_real.map_or(element, |is_real| {
                    self.builder.select(is_real, element, carry.identity)
                }),
            );
        }

        let (builder, mapping) = (&mut self.builder, self.key.loop_axes[ROW].mapping);
        let scalar = builder.type_of(carry.identity);
        let op = operator_for(running.op, scalar);
        let (mut total, mut results) = (builder.get(carry.total), Vec::new());
        for run in elements.chunks(mapping.tile().map_or(1, |tile| tile.vector)) {
            let mut before = total;
            if let AxisMapping::Shared { .. } = mapping {
                let own = run[1..].iter().fold(run[0], |own, &next| builder.binary(op, own, next));
                let [earlier, all] =
                    [Collective::ExclusiveScan(op), Collective::Reduce(op)].map(|collective| {
                        builder.define(scalar, Op::Collective(Scope::Group, collective, own))
                    });
                (before, total) =
                    (builder.binary(op, total, earlier), builder.binary(op, total, all));
            }
            for &element in run {
                let after = builder.binary(op, before, element);
                results.push(if running.exclusive { before } else { after });
                before = after;
            }
            if !matches!(mapping, AxisMapping::Shared { .. }) {
                total = before;
            }
        }
        builder.set(carry.total, total);
        results
    }
}
