//! The nodes of one evaluation, numbered so that inputs come before their users.

use std::mem;
use std::ops::Index;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lock::Locked;
use super::{Kind, Node};
use crate::device::Tensor;

/// An index into [`Dag::entries`].
pub(crate) type EntryId = usize;

pub(crate) struct Dag<'a> {
    entries: Vec<Entry<'a>>,
    /// Those that were asked for, and then any that are stored to be remembered.
    pub(crate) roots: SmallVec<[EntryId; 2]>,
    /// How many of the roots the caller has a handle on that it will drop.
    owned_roots: usize,
    /// How many entries are stored already.
    pub(crate) stored_count: usize,
    /// Whether an earlier evaluation has computed any node that this one would.
    pub(super) repeats_work: bool,
    /// Whether any node is [`Kind::Overwritten`].
    pub(crate) reads_overwritten: bool,
}

/// What becomes of the caller's handles on the roots.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Handles {
    /// They are the user's, and may live on.
    Borrowed,
    /// The caller has one on each root, and drops it after the evaluation.
    Owned,
}

pub(crate) struct Entry<'a> {
    pub(crate) node: &'a Arc<Node>,
    pub(crate) kind: &'a Kind,
    /// Its elements, if it is data or is remembered. It then has no inputs here.
    pub(crate) stored: Option<&'a Tensor>,
    pub(crate) inputs: SmallVec<[EntryId; 2]>,
    /// How many times other entries list this one as an input.
    uses: usize,
}

/// The most depth to reserve room for. The walk of a deeper graph may stop at remembered values.
const MOST_EXPECTED_DEPTH: usize = 1000;

/// The numbers of the nodes that have several holders, and so may be met again.
#[derive(Default)]
struct Shared {
    /// How many to make room for, if there are more than a few.
    expected: usize,
    /// The first few, which are quicker to search than to hash.
    few: SmallVec<[(*const Node, EntryId); 8]>,
    rest: FxHashMap<*const Node, EntryId>,
}

impl Shared {
    #[inline]
    fn get(&self, node: &Arc<Node>) -> Option<EntryId> {
        let address = (Arc::strong_count(node) > 1).then_some(Arc::as_ptr(node))?;
        let among_few = self.few.iter().find(|(known, _)| *known == address);
        among_few.map(|&(_, id)| id).or_else(|| self.rest.get(&address).copied())
    }

    #[inline]
    fn note(&mut self, node: &Arc<Node>, id: EntryId) {
        if Arc::strong_count(node) == 1 {
            return;
        }
        if self.few.len() < self.few.inline_size() {
            self.few.push((Arc::as_ptr(node), id));
        } else {
            self.rest.reserve(mem::take(&mut self.expected));
            self.rest.insert(Arc::as_ptr(node), id);
        }
    }
}

/// A node whose inputs are being numbered: the deepest first, and then the others in order.
#[derive(Clone, Copy)]
struct Visit<'a> {
    node: &'a Arc<Node>,
    kind: &'a Kind,
    stored: Option<&'a Tensor>,
    inputs: &'a [Arc<Node>],
    deepest: usize,
    begun: usize,
}

impl<'a> Visit<'a> {
    #[inline(always)]
    fn new(node: &'a Arc<Node>, locked: &'a Locked) -> Self {
        let (definition, stored) = (node.definition.get(locked), node.stored(locked));
        // Nothing beneath an empty node is ever computed.
        let inputs: &[_] = if node.len == 0 || stored.is_some() { &[] } else { &definition.inputs };
        let deepest = match inputs {
            [] | [_] => 0,
            [first, second] => usize::from(second.depth > first.depth),
            _ => (0..inputs.len()).rev().max_by_key(|&input| inputs[input].depth).unwrap_or(0),
        };
        Self { node, kind: &definition.kind, stored, inputs, deepest, begun: 0 }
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
    fn take_ids(&self, numbered: &mut Stack<EntryId>) -> SmallVec<[EntryId; 2]> {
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
    pub(crate) fn new(roots: &[&'a Arc<Node>], handles: Handles, locked: &'a Locked) -> Self {
        let depth = roots.first().map_or(0, |root| root.depth as usize).min(MOST_EXPECTED_DEPTH);
        let mut dag = Self {
            entries: Vec::with_capacity(16.max(2 * depth + 1)),
            roots: SmallVec::new(),
            owned_roots: if handles == Handles::Owned { roots.len() } else { 0 },
            stored_count: 0,
            repeats_work: false,
            reads_overwritten: false,
        };
        let mut shared = Shared { expected: depth, ..Shared::default() };
        for root in roots {
            let id = shared.get(root).unwrap_or_else(|| dag.add(root, &mut shared, locked));
            dag.roots.push(id);
        }
        dag
    }

    /// A depth-first walk on an explicit stack. Taking the deepest input first puts each small
    /// term next to its user, so that cutting a long chain leaves few temporaries alive.
    fn add(&mut self, root: &'a Arc<Node>, shared: &mut Shared, locked: &'a Locked) -> EntryId {
        let mut users = Stack::with_capacity((root.depth as usize).min(MOST_EXPECTED_DEPTH));
        let mut numbered = Stack::new();
        let mut visit = Visit::new(root, locked);
        loop {
            let id = if let Some(input) = visit.next_input() {
                match shared.get(input).ok_or_else(|| Visit::new(input, locked)) {
                    Ok(known) => known,
                    Err(leaf @ Visit { inputs: [], .. }) => {
                        self.push(leaf, SmallVec::new(), shared)
                    }
                    Err(deeper) => {
                        users.push(mem::replace(&mut visit, deeper));
                        continue;
                    }
                }
            } else {
                let id = self.push(visit, visit.take_ids(&mut numbered), shared);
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
        Visit { node, kind, stored, .. }: Visit<'a>,
        inputs: SmallVec<[EntryId; 2]>,
        shared: &mut Shared,
    ) -> EntryId {
        let id = self.entries.len();
        shared.note(node, id);
        self.stored_count += usize::from(stored.is_some());
        if !inputs.is_empty() {
            self.repeats_work |= node.was_computed.load(Relaxed);
            self.reads_overwritten |= matches!(kind, Kind::Overwritten(_));
        }
        self.entries.push(Entry { node, kind, stored, inputs, uses: 0 });
        id
    }

    pub(crate) fn add_root(&mut self, id: EntryId) {
        if !self.roots.contains(&id) {
            self.roots.push(id);
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    /// The entries that are stored already, in order, with their tensors.
    pub(crate) fn stored(&self) -> impl Iterator<Item = (EntryId, &'a Tensor)> {
        self.entries.iter().enumerate().filter_map(|(id, entry)| Some((id, entry.stored?)))
    }

    /// The position among the [`stored`](Self::stored) of the first in the storage of `tensor`.
    pub(crate) fn reader_of(&self, tensor: &Tensor) -> Option<usize> {
        self.stored().position(|(_, stored)| stored.shares_storage_with(tensor))
    }

    /// How many holders a node has besides its users here and the handles that the caller owns.
    pub(super) fn outside_holders(&self, id: EntryId) -> usize {
        let Entry { node, uses, .. } = self.entries[id];
        let owned = self.roots[..self.owned_roots].iter().filter(|&&root| root == id).count();
        Arc::strong_count(node).saturating_sub(uses + owned)
    }

    /// Whether, once the caller has dropped its handles on the roots, `data` will have no holder
    /// but its array.
    pub(crate) fn is_last_reader_of(&self, data: &Arc<Node>) -> bool {
        let mut outlives = vec![false; self.len()];
        for (id, entry) in self.entries.iter().enumerate().rev() {
            let is_data = Arc::ptr_eq(entry.node, data);
            outlives[id] |= self.outside_holders(id) > usize::from(is_data);
            if is_data {
                return !outlives[id];
            }
            for &input in &entry.inputs {
                outlives[input] |= outlives[id];
            }
        }
        Arc::strong_count(data) == 1
    }
}

impl<'a> Index<EntryId> for Dag<'a> {
    type Output = Entry<'a>;

    fn index(&self, id: EntryId) -> &Entry<'a> {
        &self.entries[id]
    }
}

impl Entry<'_> {
    pub(crate) fn mark_computed(&self) {
        self.node.was_computed.store(true, Relaxed);
    }
}
