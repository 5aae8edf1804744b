//! Moves elements together with their faults, so that only those that arrive can fault.
//!
//! Beneath a view, the fuser computes just the elements that it shows. Which ones a gather or a
//! join takes is known only on the device. So an input that can fault is first taken [`Apart`],
//! into values and failures that cannot. Both are moved, and the failures are then replayed.

use std::sync::Arc;

use smallvec::smallvec;

use super::expr::Expr;
use super::operand::Operand;
use crate::Result;
use crate::lang::{Element, device_fn};
use crate::node::checks::{Checks, Failure, Origin};
use crate::node::element_fn::Operation;
use crate::node::element_type::ElementType;
use crate::node::{Apart, Extreme, Inputs, Kind, Map, Node, Reducer, Reduction};

/// Gives `move_values(parts)`. `move_failures` must move elements in the same way.
pub(super) fn moved(
    parts: &[Arc<Node>],
    move_values: impl FnOnce(&[Arc<Node>]) -> Result<Arc<Node>>,
    move_failures: impl FnOnce(&[Arc<Node>]) -> Result<Arc<Node>>,
) -> Result<Arc<Node>> {
    if !parts.iter().any(|part| part.can_fault) {
        return move_values(parts);
    }
    parts.iter().try_for_each(take_apart)?;
    let failures_of = |part: &Arc<Node>| match part.apart.get() {
        Some(apart) => Ok(apart.failures.clone()),
        None => stretched(Failure::default().into_expr().node?, part),
    };
    let failures = move_failures(&parts.iter().map(failures_of).collect::<Result<Inputs>>()?)?;
    let values = move_values(&parts.iter().map(values_of).collect::<Inputs>())?;
    replays_of(parts).into_iter().try_fold(values, |values, replay| {
        let element = values.element;
        Node::map(replay, smallvec![values, failures.clone()], element)
    })
}

/// The elements of `source` at `positions`, which are in bounds.
pub(super) fn gather(source: &Arc<Node>, positions: &Arc<Node>) -> Result<Arc<Node>> {
    let pick = |parts: &[Arc<Node>]| Node::gather(parts[0].clone(), positions.clone());
    moved(std::slice::from_ref(source), pick, pick)
}

impl Expr<bool> {
    /// As [`select`](Self::select), but an arm faults only where it is chosen.
    #[track_caller]
    pub(super) fn choose<T: Element>(
        &self,
        then: impl Operand<T>,
        otherwise: impl Operand<T>,
    ) -> Expr<T> {
        let chosen = |arms: Inputs| {
            moved(&arms, |arms| self.between::<T>(arms), |arms| self.between::<Failure>(arms))
        };
        let arms: Result<_> =
            [then.into_expr().node, otherwise.into_expr().node].into_iter().collect();
        Expr::from_node(arms.and_then(chosen))
    }

    fn between<T: Element>(&self, arms: &[Arc<Node>]) -> Result<Arc<Node>> {
        let [then, otherwise] = [0, 1].map(|arm| Expr::<T>::from_node(Ok(arms[arm].clone())));
        self.select(then, otherwise).node
    }
}

/// Takes apart every node from `root` down that can fault, inputs first.
fn take_apart(root: &Arc<Node>) -> Result<()> {
    let is_due = |node: &&Arc<Node>| node.can_fault && node.apart.get().is_none();
    let mut stack = vec![root];
    while let Some(node) = stack.pop() {
        if let Some(input) = node.inputs.iter().find(is_due).filter(|_| is_due(&node)) {
            stack.extend([node, input]);
        } else if is_due(&node) {
            // Another thread may have done the same meanwhile.
            node.apart.set(Box::new(apart(node)?)).ok();
        }
    }
    Ok(())
}

fn apart(node: &Node) -> Result<Apart> {
    let (inputs, mut replays): (Inputs, _) =
        (node.inputs.iter().map(values_of).collect(), replays_of(&node.inputs));
    let mut failures: Inputs =
        node.inputs.iter().filter_map(|input| Some(input.apart.get()?.failures.clone())).collect();
    let values = match &node.kind {
        Kind::View(view) => {
            failures[0] = failures[0].view(view.clone())?;
            inputs[0].view(view.clone())?
        }
        &Kind::Reduce(reduction) => {
            let any = Reduction { reducer: Reducer::First(Extreme::Greatest), ..reduction };
            failures[0] = Node::reduce(failures[0].clone(), any)?;
            Node::reduce(inputs[0].clone(), reduction)?
        }
        // Only its positions can fault.
        Kind::Gather => Node::gather(inputs[0].clone(), inputs[1].clone())?,
        &Kind::Map(map) if !map.operation.can_fault => Node::map(map, inputs, node.element)?,
        &Kind::Map(replay @ Map { checks: Checks::Replayed(_), .. }) => {
            add_new(&mut replays, replay);
            failures.push(inputs[1].clone());
            inputs[0].clone()
        }
        &Kind::Map(map) => {
            let Map { operation, blame, .. } = map;
            let sites = || operation.sites(inputs.iter().map(|input| input.element));
            let origin = Origin::of((operation.function.id, blame), sites)?;
            let size = 2 * origin.sites.len() as u32;
            let operation = Operation { cost: size, size, ..operation };
            add_new(&mut replays, Map { operation, blame, checks: Checks::Replayed(origin) });

            let operation = Operation { can_fault: false, ..map.operation };
            let with = |checks, element| {
                Node::map(Map { operation, blame: None, checks }, inputs.clone(), element)
            };
            failures.push(with(Checks::Recorded(origin), ElementType::of::<Failure>())?);
            with(Checks::Dropped, node.element)?
        }
        _ => unreachable!("nothing else can fault"),
    };
    let failures = failures.into_iter().map(|failures| Expr::from_node(Ok(failures)));
    let failures = failures.reduce(earlier::map).expect("a fault comes from somewhere").node?;
    Ok(Apart { values, failures: stretched(failures, node)?, replays })
}

#[device_fn]
fn earlier(first: Failure, second: Failure) -> Failure {
    if first.what != 0 { first } else { second }
}

fn values_of(node: &Arc<Node>) -> Arc<Node> {
    node.apart.get().map_or(node, |apart| &apart.values).clone()
}

fn replays_of(nodes: &[Arc<Node>]) -> Vec<Map> {
    let mut replays = Vec::new();
    for apart in nodes.iter().filter_map(|node| node.apart.get()) {
        apart.replays.iter().for_each(|&replay| add_new(&mut replays, replay));
    }
    replays
}

fn add_new(replays: &mut Vec<Map>, replay: Map) {
    if !replays.contains(&replay) {
        replays.push(replay);
    }
}

fn stretched(failures: Arc<Node>, like: &Node) -> Result<Arc<Node>> {
    failures.viewed(|view| view.broadcast(&like.shape))
}
