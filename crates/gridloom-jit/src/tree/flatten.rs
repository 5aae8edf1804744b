//! Turns a branch between short, pure arms into selects.
//!
//! Scalar code then has no branch to mispredict, and a selected index can still be likely to keep
//! its step.

use std::mem;

use gridloom_ir::{BinaryOp, Label, Op, UnaryOp};

use super::{Node, is_pure};

/// The most operations and selects that replace a branch.
const MOST_WORK: usize = 8;

pub fn run(block: &mut Vec<Node>) {
    for mut node in mem::take(block) {
        node.blocks_mut().for_each(run);
        if let Node::Scope { label, results, body } = &node
            && let [Node::If { condition, then, otherwise, .. }] = &body[..]
            && let [Some(a), Some(b)] = [then, otherwise].map(|arm| work(arm, *label))
            && a + b + results.len() <= MOST_WORK
        {
            let [a, b] = [then, otherwise].map(|arm| {
                block.extend_from_slice(&arm[..arm.len() - 1]);
                arm[arm.len() - 1].operands()
            });
            let select = |at: usize| Node::Let(results[at], Op::Select(*condition, a[at], b[at]));
            block.extend((0..results.len()).map(select));
        } else {
            block.push(node);
        }
    }
}

/// The cost of an arm, if its operations are all cheap and it then jumps to `label`.
fn work(arm: &[Node], label: Label) -> Option<usize> {
    use BinaryOp::*;
    let (Node::Jump(to, _), rest) = arm.split_last()? else { return None };
    let cost = |node: &Node| match *node {
        Node::Let(_, Op::Constant(_) | Op::Param(..)) => Some(0),
        Node::Let(_, Op::Unary(op, _)) => {
            matches!(op, UnaryOp::Neg | UnaryOp::Not | UnaryOp::Abs).then_some(1)
        }
        Node::Let(_, Op::Binary(Div | Rem | Pow | Atan2 | Hypot, ..)) => None,
        Node::Let(_, op) => is_pure(op).then_some(1),
        _ => None,
    };
    (*to == label).then(|| rest.iter().map(cost).sum())?
}
