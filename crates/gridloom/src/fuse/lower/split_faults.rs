//! Keeps elements that the results discard from faulting, where they must be computed anyway.
//!
//! Beneath a view or a gather, a kernel computes only the elements that are picked. But a stored
//! node is computed whole, and so are both arms of a choice. So each node that may fault unseen is
//! split into its values and a [`FaultCode`] for each element. Neither half can fault. Both pass
//! through the same views, and the codes that arrive are then turned back into faults.
//!
//! With `q = a / b` stored, `q[1..]` becomes `reraise(values[1..], codes[1..])`, where `values` is
//! the quotient or zero, and `codes` says where `b` was zero.

use std::any::TypeId;

use gridloom_ir::{Builder, Scalar, Value};
use smallvec::{SmallVec, smallvec};

use super::fault_codes::{CheckSet, Checks, FaultCode};
use super::graph::{LoweredGraph, LoweredNode, Map, NodeId, Op, Reduction, ScalarSource};
use crate::Result;
use crate::lang::{Function, bytes};
use crate::node::element_fn::ElementFn;
use crate::node::element_type::ElementType;
use crate::node::shape::Strides;
use crate::node::strided::Strided;
use crate::node::{Extreme, Reducer};

/// What a node has become.
struct Halves {
    values: NodeId,
    /// If it is split.
    codes: Option<NodeId>,
    /// The maps that turn those codes back into faults.
    reraisers: Vec<Map>,
}

impl LoweredGraph {
    /// Whether some choice or join would compute an arm that faults where it is not chosen.
    pub(crate) fn chooses_between_faults(&self) -> bool {
        let mut arms = self.nodes.iter().flat_map(|node| match node.op {
            Op::Map(map) if map == Map::choose() => &node.inputs[1..],
            Op::Join { .. } => &node.inputs[..],
            _ => &[],
        });
        arms.any(|&arm| self[arm].may_fault_unseen)
    }
}

/// The same results, from a graph in which no node may fault unseen.
pub(crate) fn split_faults(old: &LoweredGraph) -> Result<LoweredGraph> {
    let (mut graph, mut all) = (LoweredGraph::default(), Vec::<Halves>::with_capacity(old.len()));
    for node in &old.nodes {
        let inputs: Vec<&Halves> = node.inputs.iter().map(|&input| &all[input]).collect();
        let mut halves = split(&mut graph, node, &inputs)?;
        if !node.may_fault_unseen {
            if let Some(codes) = halves.codes.take() {
                for map in halves.reraisers.drain(..) {
                    let inputs = [halves.values, codes];
                    halves.values = graph.push(Op::Map(map), &inputs, node.element, &node.shape);
                }
            }
            graph.nodes[halves.values].entry = node.entry;
        }
        all.push(halves);
    }
    graph.roots = old.roots.iter().map(|&root| all[root].values).collect();
    graph.count_uses();
    Ok(graph)
}

fn split(graph: &mut LoweredGraph, node: &LoweredNode, inputs: &[&Halves]) -> Result<Halves> {
    let values: SmallVec<[NodeId; 3]> = inputs.iter().map(|input| input.values).collect();
    let mut reraisers = Vec::new();
    inputs.iter().flat_map(|input| &input.reraisers).for_each(|&map| add_new(&mut reraisers, map));
    let (mut op, mut codes) = (node.op.clone(), inherited_codes(graph, node, inputs));

    if let Op::Map(map) = node.op
        && map.function.can_fault
        && node.may_fault_unseen
    {
        let sites = || map.function.sites(values.iter().map(|&input| graph[input].element));
        let set = CheckSet::of(map.function.function.id, map.caller, sites)?;
        let size = 2 * set.len() as u32;
        let function = ElementFn { cost: size, size, ..map.function };
        add_new(&mut reraisers, Map { function, checks: Checks::Reraised(set), ..map });

        let function = ElementFn { can_fault: false, ..map.function };
        let with = |checks| Op::Map(Map { function, caller: None, checks });
        codes.push(push_codes(graph, with(Checks::Recorded(set)), &values, node));
        op = with(Checks::Dropped);
    }
    let first_of = |a, b| push_codes(graph, Op::Map(Map::of(&FIRST_FAULT)), &[a, b], node);
    let codes =
        codes.into_iter().reduce(first_of).map(|codes| stretched(graph, codes, &node.shape));
    Ok(Halves { values: graph.push(op, &values, node.element, &node.shape), codes, reraisers })
}

/// The codes that reach a node from its inputs, each of its length or of one element.
fn inherited_codes(
    graph: &mut LoweredGraph,
    node: &LoweredNode,
    inputs: &[&Halves],
) -> SmallVec<[NodeId; 3]> {
    // Does to the codes of `moved` what the node does to their values.
    let mut move_codes = |before: &[&Halves], moved: &[&Halves], after: &[&Halves]| {
        moved.iter().any(|input| input.codes.is_some()).then(|| {
            let mut inputs: Vec<NodeId> = before.iter().map(|input| input.values).collect();
            inputs.extend(moved.iter().map(|input| codes_or_none(graph, input)));
            inputs.extend(after.iter().map(|input| input.values));
            push_codes(graph, node.op.clone(), &inputs, node)
        })
    };
    let codes: SmallVec<[Option<NodeId>; 3]> = match node.op {
        Op::Map(map) if map == Map::choose() => {
            smallvec![inputs[0].codes, move_codes(&inputs[..1], &inputs[1..], &[])]
        }
        Op::Gather { .. } => {
            smallvec![inputs[1].codes, move_codes(&[], &inputs[..1], &inputs[1..])]
        }
        Op::View(_) | Op::Extend(_) | Op::Join { .. } => smallvec![move_codes(&[], inputs, &[])],
        Op::Reduce(stage) => {
            let any = Reduction { reducer: Reducer::First(Extreme::Greatest), ..stage };
            smallvec![inputs[0].codes.map(|codes| graph.reduce_once(codes, any))]
        }
        _ => inputs.iter().map(|input| input.codes).collect(),
    };
    codes.into_iter().flatten().collect()
}

fn push_codes(graph: &mut LoweredGraph, op: Op, inputs: &[NodeId], like: &LoweredNode) -> NodeId {
    graph.push(op, inputs, ElementType::of::<FaultCode>(), &like.shape)
}

/// Its codes, or for a node that is not split, codes that all say "no fault".
fn codes_or_none(graph: &mut LoweredGraph, node: &Halves) -> NodeId {
    node.codes.unwrap_or_else(|| {
        let none = Op::Scalar(ScalarSource::Constant(bytes::of_value(&FaultCode::default())));
        let none = graph.push(none, &[], ElementType::of::<FaultCode>(), &[]);
        stretched(graph, none, &graph[node.values].shape.clone())
    })
}

/// `codes` in `shape`, which has as many elements unless they have only one.
fn stretched(graph: &mut LoweredGraph, codes: NodeId, shape: &[usize]) -> NodeId {
    if graph[codes].shape[..] == *shape {
        return codes;
    }
    let mut view = Strided::dense(shape);
    if graph[codes].len == 1 {
        view.strides = Strides::from_elem(0, shape.len());
    }
    graph.view(codes, view)
}

fn add_new(maps: &mut Vec<Map>, map: Map) {
    if !maps.contains(&map) {
        maps.push(map);
    }
}

/// The first of two codes if it names a fault, and otherwise the second.
static FIRST_FAULT: Function =
    Function { id: TypeId::of::<FaultCode>(), name: "first_fault", inline: first_fault };

fn first_fault(builder: &mut Builder, leaves: &[Value]) -> Result<Vec<Value>> {
    let (first, second) = leaves.split_at(leaves.len() / 2);
    let has_failed = builder.cast(first[0], Scalar::Bool);
    Ok(first.iter().zip(second).map(|(&a, &b)| builder.select(has_failed, a, b)).collect())
}
