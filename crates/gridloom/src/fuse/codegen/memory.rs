//! Loads and stores of whole elements, one at a time or in vectors.

use gridloom_ir::{Address, BinaryOp, Leaf, Memory, Op, Stmt, Value};

use super::loop_axes::Copies;
use super::{Generator, Leaves};
use crate::fuse::key::{Access, StepId};

impl Generator<'_> {
    /// Gives every copy of the load.
    pub(super) fn load(&mut self, from: Access) -> Vec<Leaves> {
        let (loop_axes, leaves) = (self.order.loop_axes[from.address], self.leaves_of(from));
        let mut loaded = vec![Leaves::new(); self.copies(loop_axes).len()];
        for run in self.runs(from) {
            for &leaf in &leaves {
                let address = self.address(from, leaf, &run[0], None);
                let values: Leaves =
                    run.iter().map(|_| self.builder.fresh_value(leaf.scalar)).collect();
                self.builder.push(match values[..] {
                    [only] => Stmt::Let(only, Op::Load(address)),
                    _ => Stmt::LoadVector(values[..].into(), address),
                });
                for (copy, value) in run.iter().zip(values) {
                    loaded[self.place_of(loop_axes, copy)].push(value);
                }
            }
        }
        loaded
    }

    pub(super) fn store(&mut self, to: Access, value: StepId) {
        for run in self.runs(to) {
            let own_guard = to.guard.map(|guard| self.index(guard, &run[0]));
            let counters = self.counters.iter().zip(&run[0]);
            let guard = counters
                .filter_map(|(counter, &copy)| counter.as_ref()?.is_real[copy])
                .chain(own_guard)
                .reduce(|a, b| self.builder.binary(BinaryOp::And, a, b));
            for (place, leaf) in self.leaves_of(to).into_iter().enumerate() {
                let address = self.address(to, leaf, &run[0], guard);
                let values: Leaves =
                    run.iter().map(|copy| self.value(value, copy)[place]).collect();
                self.builder.push(match values[..] {
                    [only] => Stmt::Store(address, only),
                    _ => Stmt::StoreVector(address, values.into()),
                });
            }
        }
    }

    pub(super) fn leaves_of(&self, access: Access) -> Vec<Leaf> {
        self.key.buffers[access.buffer].0.layout().leaves()
    }

    /// The copies of an access, grouped by the instruction that moves them.
    fn runs(&self, access: Access) -> Vec<Vec<Copies>> {
        let copies = self.copies(self.order.loop_axes[access.address]);
        let ((run, channels), length) = (self.key.run_of(access), self.key.vector_length(access));
        let along = |copy: &Copies, loop_axis: Option<usize>| loop_axis.map_or(0, |it| copy[it]);
        let run_from = |first: Copies| {
            let within = along(&first, access.vector_axis) % run;
            let start = within * channels + along(&first, access.channel_axis);
            let member = |place: usize| {
                let mut copy = first.clone();
                access.vector_axis.inspect(|&it| copy[it] += place / channels - within);
                access.channel_axis.inspect(|&it| copy[it] = place % channels);
                copy
            };
            start.is_multiple_of(length).then(|| (start..start + length).map(member).collect())
        };
        copies.filter_map(run_from).collect()
    }

    fn address(
        &mut self,
        access: Access,
        leaf: Leaf,
        copy: &Copies,
        guard: Option<Value>,
    ) -> Address {
        let (element_size, unit) = (self.key.buffers[access.buffer].0.size(), leaf.scalar.size());
        let mut index = self.index(access.address, copy);
        if element_size > unit {
            index = self.builder.binary_with(BinaryOp::Mul, index, (element_size / unit) as i128);
            index = self.builder.binary_with(BinaryOp::Add, index, (leaf.offset / unit) as i128);
        }
        Address { memory: Memory::Param(self.buffers[access.buffer]), index, guard, site: None }
    }
}
