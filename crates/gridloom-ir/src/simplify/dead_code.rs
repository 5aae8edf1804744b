//! Removes the statements that no effect of the kernel depends on.

use crate::analysis::{Graph, Node};
use crate::{Block, Kernel, Op, Stmt};

pub(super) fn run(kernel: &mut Kernel) {
    let mut graph = Graph::new(kernel);
    let effects = graph.add_node();
    let mut nodes = Vec::new();
    connect(&kernel.body, effects, effects, &mut graph, &mut nodes);
    let live = graph.inputs_of([effects]);
    sweep(&mut kernel.body, &mut nodes.into_iter().map(|node| live.contains(node)));
}

/// Gives each statement a node, in order, that depends on its operands and on what encloses it.
fn connect(block: &[Stmt], parent: Node, effects: Node, graph: &mut Graph, nodes: &mut Vec<Node>) {
    for statement in block {
        if let Stmt::Mark(_) = statement {
            nodes.push(parent);
            continue;
        }
        let node = graph.add_node();
        nodes.push(node);
        graph.depend(node, [parent]);
        graph.depend(node, statement.operands());
        statement.results().iter().for_each(|&value| graph.depend(value, [node]));
        match *statement {
            Stmt::Set(variable, _) => graph.depend(graph.variable(variable), [node]),
            Stmt::Let(_, Op::Get(variable)) => graph.depend(node, [graph.variable(variable)]),
            Stmt::Let(..) if !statement.is_atomic() => {}
            Stmt::LoadVector(..) | Stmt::If { .. } | Stmt::Scope { .. } | Stmt::For { .. } => {}
            _ => graph.depend(effects, [node]),
        }
        statement.blocks().for_each(|inner| connect(inner, node, effects, graph, nodes));
    }
}

fn sweep(block: &mut Block, live: &mut impl Iterator<Item = bool>) {
    block.retain_mut(|statement| {
        let keep = live.next() == Some(true);
        statement.blocks_mut().for_each(|inner| sweep(inner, live));
        keep
    });
}
