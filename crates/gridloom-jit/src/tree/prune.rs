//! Removes the values that no effect depends on, and so the arguments that jumps need not pass.

use std::mem;

use gridloom_ir::{AtomicOp, Op, Value};

use super::{Node, Tree};

pub fn run(tree: &mut Tree) {
    let mut inputs: Vec<Vec<Value>> = vec![Vec::new(); tree.types.len()];
    let (mut parameters, mut pending) = (vec![Vec::new(); tree.labels as usize], Vec::new());
    tree.walk(&mut |node| {
        if let Node::Scope { label, .. } | Node::Loop { label, .. } = node {
            parameters[label.0 as usize] = node.results().to_vec();
        }
        match node {
            Node::Loop { label, initial: passed, .. } | Node::Jump(label, passed) => {
                for (parameter, &value) in parameters[label.0 as usize].iter().zip(passed) {
                    inputs[parameter.0 as usize].push(value);
                }
            }
            Node::Let(value, op) if !has_effect(*op) => {
                inputs[value.0 as usize].extend(op.operands())
            }
            _ => pending.extend(node.operands()),
        }
    });
    let mut needed = vec![false; inputs.len()];
    while let Some(value) = pending.pop() {
        if !mem::replace(&mut needed[value.0 as usize], true) {
            pending.append(&mut inputs[value.0 as usize]);
        }
    }
    let is_needed = |value: &Value| needed[value.0 as usize];
    let kept: Vec<Vec<bool>> =
        parameters.iter().map(|all| all.iter().map(is_needed).collect()).collect();
    sweep(&mut tree.body, &is_needed, &kept);
}

fn has_effect(op: Op) -> bool {
    matches!(op, Op::Atomic(..) | Op::CompareExchange(..))
}

fn sweep(block: &mut Vec<Node>, is_needed: &impl Fn(&Value) -> bool, kept: &[Vec<bool>]) {
    block.retain_mut(|node| {
        node.blocks_mut().for_each(|inner| sweep(inner, is_needed, kept));
        if let Node::Scope { results: values, .. } | Node::Loop { carried: values, .. } = node {
            values.retain(is_needed);
        }
        if let Node::Loop { label, initial: passed, .. } | Node::Jump(label, passed) = node {
            let mut kept = kept[label.0 as usize].iter();
            passed.retain(|_| kept.next() == Some(&true));
        }
        // An atomic store is a swap whose result is unused, and every aligned store is atomic.
        if let Node::Let(held, Op::Atomic(AtomicOp::Swap, address, value)) = *node
            && !is_needed(&held)
        {
            *node = Node::Store(address, value);
        }
        !matches!(node, Node::Let(value, op) if !has_effect(*op) && !is_needed(value))
    });
}
