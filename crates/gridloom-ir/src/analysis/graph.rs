//! What depends on what, for analyses that come down to reachability.

use crate::{Kernel, Value, Variable};

/// A value, a variable, or something that an analysis added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Node(usize);

/// Starts with a node for each value and variable of a kernel.
pub(crate) struct Graph {
    values: usize,
    nodes: usize,
    /// A node, and one that it depends on.
    edges: Vec<(Node, Node)>,
}

/// Some nodes of a [`Graph`].
pub(crate) struct Nodes(Vec<bool>);

impl Nodes {
    pub(crate) fn contains(&self, node: Node) -> bool {
        self.0[node.0]
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        Self(value.0 as usize)
    }
}

impl Graph {
    pub(crate) fn new(kernel: &Kernel) -> Self {
        let values = kernel.values.len();
        Self { values, nodes: values + kernel.variables.len(), edges: Vec::new() }
    }

    pub(crate) fn variable(&self, variable: Variable) -> Node {
        Node(self.values + variable.0 as usize)
    }

    pub(crate) fn add_node(&mut self) -> Node {
        self.nodes += 1;
        Node(self.nodes - 1)
    }

    pub(crate) fn depend(
        &mut self,
        node: impl Into<Node>,
        on: impl IntoIterator<Item: Into<Node>>,
    ) {
        let node = node.into();
        self.edges.extend(on.into_iter().map(|input| (node, input.into())));
    }

    /// `roots`, and all that they depend on.
    pub(crate) fn inputs_of(&self, roots: impl IntoIterator<Item = Node>) -> Nodes {
        self.reach(roots, self.edges.iter().copied())
    }

    /// `roots`, and all that depends on them.
    pub(crate) fn users_of(&self, roots: impl IntoIterator<Item = Node>) -> Nodes {
        self.reach(roots, self.edges.iter().map(|&(user, input)| (input, user)))
    }

    fn reach(
        &self,
        roots: impl IntoIterator<Item = Node>,
        edges: impl Iterator<Item = (Node, Node)>,
    ) -> Nodes {
        let mut next = vec![smallvec::SmallVec::<[Node; 2]>::new(); self.nodes];
        edges.for_each(|(from, to)| next[from.0].push(to));
        let mut reached = vec![false; self.nodes];
        let mut pending = Vec::from_iter(roots);
        while let Some(Node(node)) = pending.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                pending.extend(&next[node]);
            }
        }
        Nodes(reached)
    }
}
