//! Turns the user's graph, which says what is computed, into one that says how on this device.
//!
//! [`lower`] divides long reductions and scans into [`stages`], and [`pack`]s the operands of
//! those that are like matrix products. If the scheduler would then compute elements that can fault
//! and that the results discard, [`split_faults`] rewrites the graph so that they raise no fault.

mod fault_codes;
mod graph;
mod pack;
mod split_faults;
mod stages;

use smallvec::SmallVec;

pub(super) use self::fault_codes::Checks;
pub(super) use self::graph::*;
pub(super) use self::split_faults::split_faults;
use super::Destination;
use super::layout::tuning::Tuning;
use crate::node::dag::{Dag, Entry};
use crate::node::needed::wholly_needed;
use crate::node::strided::Strided;
use crate::node::{self, Bits, Kind};

/// Operands are numbered in the order of the entries, as [`Operands`](super::operands::Operands)
/// lists them.
pub(super) fn lower(dag: &Dag<'_>, destination: Destination<'_>, tuning: Tuning) -> LoweredGraph {
    let (mut graph, mut ids) = (LoweredGraph::default(), Vec::with_capacity(dag.len()));
    let [mut tensors, mut scalars, mut calls] = [0; 3];
    let next = |count: &mut usize| std::mem::replace(count, *count + 1);
    let mut needed = None;
    for (id, Entry { node, kind, stored, inputs, .. }) in dag.entries().iter().enumerate() {
        let inputs: SmallVec<[NodeId; 2]> = inputs.iter().map(|&input| ids[input]).collect();
        let first_new = graph.len();
        let mut push = |op| graph.push(op, &inputs, node.element, &node.shape);
        let lowered = match (stored, kind) {
            (Some(tensor), _) => {
                push(Op::Data { operand: next(&mut tensors), offset: tensor.offset() })
            }
            _ if node.len == 0 => push(Op::Position(Bits::All)),
            (_, Kind::Data(_) | Kind::Final) => unreachable!("these are always stored"),
            (_, Kind::Scalar(_)) => push(Op::Scalar(ScalarSource::Operand(next(&mut scalars)))),
            (_, &&Kind::Position(bits)) => push(Op::Position(bits)),
            (_, &&Kind::Map(node::Map { function, caller })) => {
                push(Op::Map(Map { function, caller, checks: Checks::Kept }))
            }
            (_, Kind::Choose | Kind::Overwritten(_)) => push(Op::Map(Map::choose())),
            (_, Kind::View(view) | Kind::Windows(view, _)) => push(Op::View(view.clone())),
            (_, &&Kind::Extend(extension)) => push(Op::Extend(extension)),
            (_, &&Kind::Gather { run }) => push(Op::Gather { run }),
            (_, &&Kind::Join { axis }) => push(Op::Join { axis }),
            (_, Kind::Call(call)) => push(Op::Call {
                operand: next(&mut calls),
                takes_view: call.takes_view.clone(),
                outputs: call.outputs,
            }),
            (_, &&Kind::Output(number)) => push(Op::Output(number)),
            (_, &&Kind::Reduce(reducer, axes)) => {
                let terms = graph.packed(inputs[0], axes, tuning).unwrap_or(inputs[0]);
                graph.reduce(terms, reducer, axes, tuning)
            }
            (_, &&Kind::Scan { running, axis }) => graph.scan(inputs[0], running, axis, tuning),
        };
        if graph[lowered].can_fault && !needed.get_or_insert_with(|| wholly_needed(dag))[id] {
            graph.nodes[first_new..].iter_mut().for_each(|stage| stage.may_fault_unseen = true);
        }
        graph.nodes[lowered].entry = Some(id);
        ids.push(lowered);
    }
    graph.roots = dag.roots.iter().map(|&root| ids[root]).collect();
    if let (Destination::Part(..), root) = (destination, graph.roots[0])
        && matches!(graph[root].op, Op::Scan(_) | Op::Output(_))
    {
        // Only a fused kernel can write part of a tensor.
        graph.roots[0] = graph.view(root, Strided::dense(&graph[root].shape));
    }
    graph.count_uses();
    graph
}
