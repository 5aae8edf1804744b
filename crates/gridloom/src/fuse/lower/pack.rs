//! Prepares a reduction that is like a matrix product: each of its operands is read many times.
//!
//! In `(p[i, k] - q[j, k]).square()` summed over `k`, both operands run along `k`. But sharing each
//! sum among items would reuse nothing. So `q`, which is small beside the work, is first copied to
//! `q[k, j]`. Neighbouring items then take neighbouring `j`, and the layout gives each a block of
//! sums to keep in registers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{LoweredGraph, NodeId, Op};
use crate::fuse::layout::tuning::{SHORT_AXIS, SMALL_KERNEL, Tuning};
use crate::node::shape::{AxisSet, Strides, row_major_strides};
use crate::node::strided::Strided;

/// How often each element of an operand must be read, for a copy of it to cost little.
const LEAST_REUSE: usize = 8;

/// Longer formulas are bound by their arithmetic.
const MOST_NODES: usize = 64;

impl LoweredGraph {
    /// The same `terms` of a reduction over `axes`, from operands that stream along the last axis of
    /// its result. Gives `None` if it is not like a matrix product.
    pub(super) fn packed(
        &mut self,
        terms: NodeId,
        axes: AxisSet,
        tuning: Tuning,
    ) -> Option<NodeId> {
        let node = &self[terms];
        let mut kept = (0..node.shape.len()).filter(|&it| node.shape[it] > 1 && !axes.contains(it));
        let (across, _down) = (kept.next_back()?, kept.next_back()?);
        let run: usize = axes.partition(&node.shape).0.iter().product();
        let suits = run > SHORT_AXIS
            && node.shape[across] >= tuning.narrowest_block_row()
            && node.len >= 16 * SMALL_KERNEL
            && !node.can_fault;
        let formula = suits.then(|| self.formula_of_broadcasts(terms))??;

        // Inputs may lack leading axes of one element, so the axis is counted from the end.
        let from_end = node.shape.len() - across;
        let mut copies = FxHashMap::default();
        for id in formula {
            let node = &self[id];
            let (element, shape) = (node.element, node.shape.clone());
            let copy = match node.op.clone() {
                Op::View(view) => self.pack(node.inputs[0], view, shape.len() - from_end),
                op => {
                    let copy_of = |input: &NodeId| *copies.get(input).unwrap_or(input);
                    let inputs: SmallVec<[_; 3]> = node.inputs.iter().map(copy_of).collect();
                    self.push(op, &inputs, element, &shape)
                }
            };
            copies.insert(id, copy);
        }
        self.nodes[copies[&terms]].streaming_axis = Some(across);
        Some(copies[&terms])
    }

    /// The maps that make up `top` and the views that they start from, inputs first, if each of
    /// those views repeats its elements.
    fn formula_of_broadcasts(&self, top: NodeId) -> Option<Vec<NodeId>> {
        let (mut formula, mut pending) = (Vec::new(), vec![top]);
        while let Some(id) = pending.pop() {
            let node = &self[id];
            match &node.op {
                _ if node.len == 1 || formula.contains(&id) => continue,
                Op::Map(_) if formula.len() < MOST_NODES => pending.extend(&node.inputs),
                Op::View(view) if view.reach() <= node.len / LEAST_REUSE => {}
                _ => return None,
            }
            formula.push(id);
        }
        formula.sort_unstable();
        Some(formula)
    }

    /// A view of `source`, through a copy if its elements are not consecutive along `across`.
    fn pack(&mut self, source: NodeId, view: Strided, across: usize) -> NodeId {
        if view.strides[across].abs() <= 1 || self[source].streaming_axis.is_none() {
            return self.view(source, view);
        }
        let others =
            (0..view.shape.len()).filter(|&axis| axis != across && view.strides[axis] != 0);
        let order: Vec<usize> = others.chain([across]).collect();
        let turned = self.view(source, view.permuted(order.iter().copied()));
        let shape = self[turned].shape.clone();
        let copy = self.push(Op::Packed, &[turned], self[source].element, &shape);

        let mut strides = Strides::from_elem(0, view.shape.len());
        order.iter().zip(row_major_strides(&shape)).for_each(|(&axis, it)| strides[axis] = it);
        self.view(copy, Strided { strides, offset: 0, ..view })
    }
}
