//! The nodes of one evaluation, numbered so that inputs come before their users.

use std::ops::Index;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::device::Tensor;
use crate::node::{Kind, Node};

pub(crate) type NodeId = usize;

pub(crate) struct Dag<'a> {
    entries: Vec<Entry<'a>>,
    pub(crate) roots: SmallVec<[NodeId; 2]>,
}

pub(crate) struct Entry<'a> {
    pub(crate) node: &'a Arc<Node>,
    pub(crate) inputs: SmallVec<[NodeId; 2]>,
    /// How many inputs of other entries this is.
    pub(crate) uses: usize,
    /// Whether the results are known to need every element. Only a graph that can fault asks.
    wholly_needed: bool,
    /// Whether it is stored whatever that costs.
    pub(crate) always_stored: bool,
}

impl Entry<'_> {
    /// Whether only the elements that are used may be computed, since another might fault.
    pub(crate) fn is_piecewise(&self) -> bool {
        self.node.can_fault && !self.wholly_needed
    }
}

/// The numbers of the nodes that have several holders, and so may be met again.
#[derive(Default)]
struct Shared {
    /// The first few, which are quicker to search than to hash.
    few: SmallVec<[(*const Node, NodeId); 8]>,
    rest: FxHashMap<*const Node, NodeId>,
}

impl Shared {
    #[inline]
    fn get(&self, node: &Arc<Node>) -> Option<NodeId> {
        let address = (Arc::strong_count(node) > 1).then_some(Arc::as_ptr(node))?;
        let among_few = self.few.iter().find(|(known, _)| *known == address);
        among_few.map(|&(_, id)| id).or_else(|| self.rest.get(&address).copied())
    }

    #[inline]
    fn note(&mut self, node: &Arc<Node>, id: NodeId) {
        if Arc::strong_count(node) == 1 {
            return;
        }
        if self.few.len() < self.few.inline_size() {
            self.few.push((Arc::as_ptr(node), id));
        } else {
            self.rest.insert(Arc::as_ptr(node), id);
        }
    }
}

/// A node whose inputs are being numbered: the deepest first, and then the others in order.
#[derive(Clone, Copy)]
struct Visit<'a> {
    node: &'a Arc<Node>,
    inputs: &'a [Arc<Node>],
    deepest: usize,
    begun: usize,
}

impl<'a> Visit<'a> {
    #[inline(always)]
    fn new(node: &'a Arc<Node>) -> Self {
        // Nothing beneath an empty node is ever computed.
        let inputs: &[_] = if node.len == 0 { &[] } else { &node.inputs };
        let deepest = match inputs {
            [first, second] => usize::from(second.depth > first.depth),
            _ => (0..inputs.len()).rev().max_by_key(|&input| inputs[input].depth).unwrap_or(0),
        };
        Self { node, inputs, deepest, begun: 0 }
    }

    #[inline(always)]
    fn next_input(&mut self) -> Option<&'a Arc<Node>> {
        let place = match self.begun {
            0 => self.deepest,
            begun => begun - usize::from(begun <= self.deepest),
        };
        self.begun += 1;
        self.inputs.get(place)
    }

    /// Takes the numbers of its inputs off the top of `numbered`, and puts them in order.
    #[inline(always)]
    fn take_ids(&self, numbered: &mut Stack<NodeId>) -> SmallVec<[NodeId; 2]> {
        let start = numbered.len() - self.inputs.len();
        let ids = match (&mut numbered[start..], self.deepest) {
            (&mut [a, b], 0) | (&mut [b, a], _) => SmallVec::from_buf([a, b]),
            (&mut [only], _) => SmallVec::from_buf_and_len([only, 0], 1),
            ([], _) => SmallVec::new(),
            (ids, deepest) => {
                ids[..=deepest].rotate_left(1);
                SmallVec::from_slice(ids)
            }
        };
        numbered.truncate(start);
        ids
    }
}

type Stack<T> = SmallVec<[T; 16]>;

impl<'a> Dag<'a> {
    pub(crate) fn new(roots: impl IntoIterator<Item = &'a Arc<Node>>) -> Self {
        let mut dag = Self { entries: Vec::with_capacity(16), roots: SmallVec::new() };
        let mut shared = Shared::default();
        for root in roots {
            let id = shared.get(root).unwrap_or_else(|| dag.add(root, &mut shared));
            dag.entries[id].wholly_needed = true;
            dag.roots.push(id);
        }
        if dag.entries.iter().any(|entry| entry.node.can_fault) {
            dag.mark_needs();
        }
        dag
    }

    /// A depth-first walk on an explicit stack. Taking the deepest input first puts each small
    /// term next to its user, so that cutting a long chain leaves few temporaries alive.
    fn add(&mut self, root: &'a Arc<Node>, shared: &mut Shared) -> NodeId {
        let (mut users, mut numbered) = (Stack::new(), Stack::new());
        let mut visit = Visit::new(root);
        loop {
            let id = if let Some(input) = visit.next_input() {
                match shared.get(input) {
                    Some(known) => known,
                    None if input.depth == 0 => self.push(input, SmallVec::new(), shared),
                    None => {
                        users.push(std::mem::replace(&mut visit, Visit::new(input)));
                        continue;
                    }
                }
            } else {
                let id = self.push(visit.node, visit.take_ids(&mut numbered), shared);
                let Some(user) = users.pop() else { return id };
                visit = user;
                id
            };
            numbered.push(id);
            self.entries[id].uses += 1;
        }
    }

    #[inline(always)]
    fn push(
        &mut self,
        node: &'a Arc<Node>,
        inputs: SmallVec<[NodeId; 2]>,
        shared: &mut Shared,
    ) -> NodeId {
        let (id, always_stored) = (self.entries.len(), node.is_standalone());
        shared.note(node, id);
        self.entries.push(Entry { node, inputs, uses: 0, wholly_needed: false, always_stored });
        id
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

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    /// Whether any node is data in the same storage as `tensor`.
    pub(crate) fn reads(&self, tensor: &Tensor) -> bool {
        self.reader_of(tensor).is_some()
    }

    pub(crate) fn reader_of(&self, tensor: &Tensor) -> Option<NodeId> {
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
