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
/// The operations that take about as long as writing an element to memory and reading it back.
const STORE_AND_LOAD: usize = 64;
/// The longest reduction that one item takes on inside another, or beside a cooperative one.
const LONGEST_INNER_RUN: usize = 4 * SHORT_AXIS;
const MOST_LOOPS: usize = 12;
/// The deepest nesting of divisions and folds in an index. A further view, which could add a level,
/// is stored.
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
        let output = self.goal.nodes.iter().position(|&output| output == id);
        let reduction = if let Op::Reduce(reduction) = &node.op { Some(reduction) } else { None };
        if output == Some(0) {
            return Decision::Compute;
        }
        if !self.fits(node, instances.len()) || self.nests_index_too_deeply(node, instances) {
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
        let repeated = used_elsewhere
            || self.overlap(node, instances) && !self.is_light_stencil(id, instances);
        match reduction {
            _ if repeated && node.cost > CHEAP => Decision::Store,
            None if self.computes_parts_in_vain(node) => Decision::Store,
            Some(_) if instances.len() > 1 => Decision::Store,
            Some(reduction) => self.decide_reduction(node, reduction, index),
            None if node.cost > CHEAP && self.is_much_repeated(node, index) => Decision::Store,
            None => Decision::Compute,
        }
    }

    /// Whether several instances of a node have elements in common. Those of an item that writes
    /// several elements need not.
    fn overlap(&self, node: &LoweredNode, instances: &[InstanceId]) -> bool {
        let (vars, count) = (&*self.context.vars, instances.len());
        let each = || vars.volume(&vars.axes_of(&self.kernel.instances[instances[0]].index));
        count > self.goal.places.len()
            || count > 1 && each().saturating_mul(count) > node.len + node.len / 4
    }

    /// Whether the instances are neighbours, whose loads come from a cache, and computing them all
    /// costs less than storing the node.
    fn is_light_stencil(&self, id: NodeId, instances: &[InstanceId]) -> bool {
        let (vars, places) = (&*self.context.vars, self.goal.places.len());
        let slopes = |&instance: &InstanceId| {
            let index = &self.kernel.instances[instance].index;
            self.goal.axes.iter().map(move |&axis| vars.slope(index, axis))
        };
        let are_neighbours = slopes(&instances[0]).all(|slope| slope != 0)
            && instances[1..].iter().all(|other| slopes(other).eq(slopes(&instances[0])));
        let repeats = instances.len().saturating_sub(places).max(1);
        are_neighbours && self.takes_at_most(id, STORE_AND_LOAD * places / repeats)
    }

    /// Whether a node is element-wise work on views, of at most so many operations.
    ///
    /// Unlike in [`LoweredNode::cost`], shared work counts once. A view of a stencil's input counts
    /// as a load from a cache, since that input gets a decision of its own.
    fn takes_at_most(&self, id: NodeId, most: usize) -> bool {
        const CACHED_LOAD: usize = 2;

        let (graph, mut seen, mut pending, mut total) =
            (self.context.graph, Vec::new(), vec![id], 0);
        while let Some(id) = pending.pop().filter(|_| total <= most) {
            let node = &graph[id];
            if node.len == 1 || seen.contains(&id) {
                continue;
            }
            seen.push(id);
            total += match node.op {
                _ if node.is_in_memory() => CACHED_LOAD,
                Op::Gather { .. } | Op::Reduce(_) => return false,
                Op::View(_) | Op::Extend(_) if graph[node.inputs[0]].uses > 1 => CACHED_LOAD,
                ref op => {
                    pending.extend(&node.inputs);
                    if let Op::Map(map) = op { map.function.cost.max(1) as usize } else { 0 }
                }
            };
        }
        total <= most
    }

    /// Whether a large join would compute a costly part for the elements of its other parts.
    fn computes_parts_in_vain(&self, node: &LoweredNode) -> bool {
        let parts = node.inputs.iter().map(|&part| &self.context.graph[part]);
        let waste =
            |part: &LoweredNode| part.cost as f32 * (1.0 - part.len as f32 / node.len as f32);
        matches!(node.op, Op::Join { .. })
            && node.len >= SMALL_KERNEL
            && parts.map(waste).sum::<f32>() > STORE_AND_LOAD as f32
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

    /// Whether a rearrangement would nest an index too deeply. Storing a large broadcast is a last
    /// resort.
    fn nests_index_too_deeply(&self, node: &LoweredNode, instances: &[InstanceId]) -> bool {
        let deepest = match &node.op {
            Op::View(view) if view.reach() < node.len / 2 => 2 * DEEPEST_INDEX,
            Op::View(_) | Op::Extend(_) | Op::Join { .. } => DEEPEST_INDEX,
            _ => return false,
        };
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
