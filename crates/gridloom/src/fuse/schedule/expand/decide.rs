//! Whether a kernel computes a node or leaves it to be stored.

use super::{Growth, InstanceId, ReductionLoop, code_of, reduced_extents, reservation};
use crate::fuse::layout::tuning::{SHORT_AXIS, SMALL_KERNEL};
use crate::fuse::lower::{LoweredNode, NodeId, Op, Reduction};
use crate::fuse::schedule::index::{Affine, Var, VarList};
use crate::node::element_fn::LOAD_COST;

/// The most statements in a kernel before unrolling, which bounds the time to compile it.
const MOST_CODE: usize = 2048;
/// A node up to this cost is computed again wherever it is used.
const CHEAP: u32 = 4 * LOAD_COST;
/// A node from this cost on is never computed more often than it must be.
pub(crate) const EXPENSIVE: u32 = 256;
/// The longest reduction that one item takes on inside another, or beside a cooperative one.
const LONGEST_INNER_RUN: usize = 4 * SHORT_AXIS;
const MOST_LOOPS: usize = 12;
/// An index that is this many divisions deep goes through no more views, as each may add one.
const DEEPEST_INDEX: usize = 8;

pub(crate) enum Decision {
    Compute,
    Store,
    /// Start again, with the last output axis in the loop of this reduction.
    WriteRows {
        cooperative: bool,
    },
}

impl Growth<'_, '_> {
    pub(crate) fn decide(&self, id: NodeId, instances: &[InstanceId]) -> Decision {
        let node = &self.context.graph[id];
        let output = self.goal.outputs.iter().position(|output| output.0 == id);
        let reduction = if let Op::Reduce(reduction) = &node.op { Some(reduction) } else { None };
        if output == Some(0) {
            return Decision::Compute;
        }
        if !self.fits(node, instances.len()) || self.is_view_too_many(node, instances) {
            return Decision::Store;
        }
        if reduction.is_some_and(|reduction| reduction.split.is_some()) {
            // The scheduler offers one as an output only beside others that are split alike. No
            // group has the other groups' chunks, so nothing in this kernel may read it.
            let is_read = self.context.marks[id].uses > 0;
            return if output.is_some() && !is_read { Decision::Compute } else { Decision::Store };
        }

        let used_elsewhere = self.context.marks[id].uses < node.uses;
        let stored_anyway = match output {
            Some(_) => used_elsewhere,
            None => (self.context.is_stored)(id),
        };
        if stored_anyway || node.is_standalone() {
            return Decision::Store;
        }
        let index = &self.kernel.instances[instances[0]].index;
        let repeated = instances.len() > 1 || used_elsewhere;
        match reduction {
            _ if repeated && node.cost > CHEAP => Decision::Store,
            Some(_) if instances.len() > 1 => Decision::Store,
            Some(reduction) => self.decide_reduction(node, reduction, index),
            None if node.cost > CHEAP && self.is_much_repeated(node, index) => Decision::Store,
            None => Decision::Compute,
        }
    }

    fn fits(&self, node: &LoweredNode, instances: usize) -> bool {
        let (mut bytes, mut count) = (self.bytes, self.count);
        for &id in &node.inputs {
            let input = &self.context.graph[id];
            if self.context.marks[id].latest.is_none() {
                let more = reservation(input);
                (bytes, count) = (bytes + more.0, count + more.1);
            }
        }
        let (freed, budget) = (reservation(node), self.context.budget);
        let code = instances * code_of(node);
        let no_worse = bytes - freed.0 <= self.bytes && count - freed.1 <= self.count;
        (no_worse || bytes - freed.0 <= budget.bytes && count - freed.1 <= budget.count)
            && (code == 0 || self.kernel.code + code <= MOST_CODE)
    }

    /// Whether a view would nest an index too many divisions deep. Storing a broadcast that is
    /// larger than the two copies that a roll makes is a last resort.
    fn is_view_too_many(&self, node: &LoweredNode, instances: &[InstanceId]) -> bool {
        let Op::View(view) = &node.op else { return false };
        let deepest = DEEPEST_INDEX * if view.reach() >= node.len / 2 { 1 } else { 2 };
        let nesting =
            |&id: &InstanceId| self.context.vars.nesting(&self.kernel.instances[id].index);
        instances.iter().map(nesting).any(|nesting| nesting >= deepest)
    }

    /// Whether a broadcast or a gather has each element of `node` computed many times over.
    fn is_much_repeated(&self, node: &LoweredNode, index: &Affine) -> bool {
        let vars = &*self.context.vars;
        let mut axes = vars.axes_of(index);
        // What is constant along the last axis is computed once for several elements.
        let shared = node.cost < EXPENSIVE || self.kernel.writes_rows || self.may_write_rows(&axes);
        let mut around = self.independent_axes();
        around
            .retain(|axis| !(axes.contains(axis) || shared && self.goal.axes.last() == Some(axis)));
        axes.extend(around);
        let evaluations = vars.volume(&axes);
        evaluations / 4 >= node.len && evaluations >= SMALL_KERNEL
    }

    /// The output axes that no reduction loop runs along, whole or in chunks.
    fn independent_axes(&self) -> VarList {
        let mut axes = VarList::from_slice(self.goal.axes);
        for reduction_loop in &self.kernel.loops {
            let chunked =
                reduction_loop.chunk.as_ref().map(|(_, which)| self.context.vars.axes_of(which));
            let chunked = chunked.unwrap_or_default();
            axes.retain(|axis| !reduction_loop.axes.contains(axis) && !chunked.contains(axis));
        }
        axes
    }

    /// Whether something over `axes` has one value for each row of the output.
    fn may_write_rows(&self, axes: &[Var]) -> bool {
        self.goal.axes.split_last().is_some_and(|(last, rows)| {
            let is_short = self.context.vars[*last].extent < SMALL_KERNEL;
            axes == rows && (is_short || !rows.is_empty())
        })
    }

    fn decide_reduction(
        &self,
        node: &LoweredNode,
        reduction: &Reduction,
        index: &Affine,
    ) -> Decision {
        let (vars, kernel) = (&*self.context.vars, &self.kernel);
        let axes = vars.axes_of(index);
        let extents = reduced_extents(self.context.graph, node, reduction);
        let run: usize = extents.iter().product();
        let Some(depth) = self.depth_of(&axes) else { return Decision::Store };
        if vars.volume(&axes) > node.len {
            return Decision::Store;
        }

        let parallel = self.independent_axes();
        if !parallel.iter().all(|axis| axes.contains(axis)) {
            let is_row = parallel.split_last().is_some_and(|(last, rows)| {
                axes[..] == *rows && extents[..] == [vars[*last].extent]
            });
            let loops_well = reduction.cooperative || run <= SHORT_AXIS;
            let can_restart =
                !kernel.writes_rows && kernel.loops.iter().all(|it| self.is_inner(it));
            return match is_row && loops_well && can_restart {
                true => Decision::WriteRows { cooperative: reduction.cooperative },
                false => Decision::Store,
            };
        }

        // A kernel is laid out for its one long reduction loop; short ones go anywhere.
        let is_short = !reduction.cooperative && run <= LONGEST_INNER_RUN;
        let welcome = match self.find_loop(depth, &extents, reduction.cooperative) {
            Some(reduction_loop) => kernel.loops[reduction_loop].chunk.is_none(),
            None if kernel.loops.len() >= MOST_LOOPS => false,
            None if is_short => true,
            None => {
                depth == 0 && !kernel.writes_rows && kernel.loops.iter().all(|it| self.is_inner(it))
            }
        };
        if welcome { Decision::Compute } else { Decision::Store }
    }

    fn is_inner(&self, reduction_loop: &ReductionLoop) -> bool {
        let run = self.context.vars.volume(&reduction_loop.axes);
        !reduction_loop.cooperative && reduction_loop.chunk.is_none() && run <= LONGEST_INNER_RUN
    }
}
