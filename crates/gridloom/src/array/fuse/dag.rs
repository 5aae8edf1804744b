//! The nodes of one evaluation, numbered so that inputs come before their users.

use std::cmp::Reverse;
use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::array::node::{Kind, Node};
use crate::device::Tensor;

pub(super) type NodeId = usize;

pub(crate) struct Dag<'a> {
    entries: Vec<Entry<'a>>,
    pub(super) roots: SmallVec<[NodeId; 2]>,
}

pub(crate) struct Entry<'a> {
    pub(super) node: &'a Arc<Node>,
    pub(super) inputs: SmallVec<[NodeId; 2]>,
    /// How many inputs of other entries this is.
    pub(super) uses: usize,
    /// Whether the results are known to need every element.
    wholly_needed: bool,
    /// Whether it is stored whatever that costs.
    pub(super) always_stored: bool,
}

impl Entry<'_> {
    /// Whether only the elements that are used may be computed, since another might fault.
    pub(super) fn is_piecewise(&self) -> bool {
        self.node.can_fault && !self.wholly_needed
    }
}

impl<'a> Dag<'a> {
    pub(crate) fn new(roots: impl IntoIterator<Item = &'a Arc<Node>>) -> Self {
        let mut dag = Self { entries: Vec::with_capacity(16), roots: SmallVec::new() };
        let mut shared = FxHashMap::default();
        for root in roots {
            let id = dag.add(root, &mut shared);
            dag.entries[id].wholly_needed = true;
            dag.roots.push(id);
        }
        dag.mark_needs();
        dag
    }

    /// A depth-first walk on an explicit stack. Taking the deepest input first puts each small
    /// term next to its user, so that cutting a long chain leaves few temporaries alive.
    fn add(&mut self, root: &'a Arc<Node>, shared: &mut FxHashMap<*const Node, NodeId>) -> NodeId {
        const UNSEEN: NodeId = NodeId::MAX;
        /// More inputs than this are taken in order, since finding each deepest one is quadratic.
        const MOST_SORTED: usize = 16;
        let open = |node: &'a Arc<Node>| {
            // Nothing beneath an empty node is ever computed.
            let inputs =
                SmallVec::from_elem(UNSEEN, if node.len == 0 { 0 } else { node.inputs.len() });
            let always_stored = node.is_standalone();
            Entry { node, inputs, uses: 0, wholly_needed: false, always_stored }
        };
        let is_shared = |node: &Arc<Node>| Arc::strong_count(node) > 1;

        let mut stack: SmallVec<[(Entry<'a>, usize); 8]> = SmallVec::new();
        let mut next = root;
        loop {
            let known = is_shared(next).then(|| shared.get(&Arc::as_ptr(next))).flatten();
            let mut finished = known.copied();
            if finished.is_none() {
                stack.push((open(next), 0));
            }
            loop {
                let Some((entry, place)) = stack.last_mut() else {
                    return finished.expect("the root is the last node to finish");
                };
                if let Some(input) = finished {
                    entry.inputs[*place] = input;
                    self.entries[input].uses += 1;
                }
                let node = entry.node;
                let (count, is_unseen) =
                    (entry.inputs.len(), |&i: &usize| entry.inputs[i] == UNSEEN);
                let chosen = match count > MOST_SORTED {
                    true => (*place..count).find(is_unseen),
                    false => {
                        (0..count).filter(is_unseen).min_by_key(|&i| Reverse(node.inputs[i].depth))
                    }
                };
                if let Some(input) = chosen {
                    (*place, next) = (input, &node.inputs[input]);
                    break;
                }
                finished = Some(self.entries.len());
                if is_shared(node) {
                    shared.insert(Arc::as_ptr(node), self.entries.len());
                }
                self.entries.extend(stack.pop().map(|(entry, _)| entry));
            }
        }
    }

    fn mark_needs(&mut self) {
        for id in (0..self.entries.len()).rev() {
            let (earlier, rest) = self.entries.split_at_mut(id);
            let user = &rest[0];
            for &input in &user.inputs {
                let input = &mut earlier[input];
                input.wholly_needed |= match &user.node.kind {
                    Kind::View(_) => user.wholly_needed && user.node.covers_input,
                    _ if user.node.is_standalone() => true,
                    _ => user.wholly_needed,
                };
            }
        }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    /// Whether any node is data in the same storage as `tensor`.
    pub(crate) fn reads(&self, tensor: &Tensor) -> bool {
        self.reader_of(tensor).is_some()
    }

    pub(super) fn reader_of(&self, tensor: &Tensor) -> Option<NodeId> {
        let shares = |data: &Tensor| Arc::ptr_eq(data.storage(), tensor.storage());
        self.entries.iter().position(|entry| entry.node.tensor().is_some_and(shares))
    }

    /// Whether `node` has no holder but one handle and the nodes that go when the roots do, given
    /// that the caller has one handle on each root.
    pub(crate) fn is_last_reader_of(&self, node: &Arc<Node>) -> bool {
        let mut outlives = vec![false; self.len()];
        for (id, entry) in self.entries.iter().enumerate().rev() {
            let is_target = Arc::ptr_eq(entry.node, node);
            let known = entry.uses + usize::from(self.roots.contains(&id)) + usize::from(is_target);
            outlives[id] |= Arc::strong_count(entry.node) > known;
            if is_target {
                return !outlives[id];
            }
            for &input in &entry.inputs {
                outlives[input] |= outlives[id];
            }
        }
        Arc::strong_count(node) == 1
    }
}

impl<'a> Index<NodeId> for Dag<'a> {
    type Output = Entry<'a>;

    fn index(&self, id: NodeId) -> &Entry<'a> {
        &self.entries[id]
    }
}
