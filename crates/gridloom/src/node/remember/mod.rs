//! Values that nodes remember, so that reading an expression again does not compute it again.
//!
//! [`policy`] says which. A value starts as a cache beside its node's definition, and is forgotten
//! if memory runs short or a fault turns out to have reached it, so remembering causes no error.
//! It becomes [`Kind::Final`], and its inputs are let go, once that frees as much as it takes.

pub(crate) mod policy;

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use rustc_hash::FxHashMap;

use super::lock::{self, Locked};
use super::{Definition, Inputs, Kind, Node, Tensors};
use crate::device::{Device, FaultStatus, Tensor};

/// A value of up to this many bytes, such as a sum, is as good as free to keep for good.
const NEGLIGIBLE_BYTES: usize = 256;

pub(crate) struct Remembered {
    /// One, or each output of a call.
    pub(crate) tensors: Tensors,
    /// Whether recomputing the node would pass on any fault that these tensors have. If so, the
    /// value can be used before the host knows whether it has faulted.
    pub(crate) faults_are_its_own: bool,
}

impl Remembered {
    fn status(&self) -> FaultStatus {
        self.tensors.iter().map(Tensor::fault_status).max().unwrap_or(FaultStatus::Clean)
    }

    fn is_usable(&self) -> bool {
        match self.status() {
            FaultStatus::Clean => true,
            FaultStatus::Unknown => self.faults_are_its_own,
            FaultStatus::Faulted => false,
        }
    }

    fn bytes(&self) -> usize {
        self.tensors.iter().map(Tensor::bytes).sum()
    }
}

impl Definition {
    /// The remembered value, if it can be used in place of computing the node.
    #[inline]
    pub(super) fn value(&self) -> Option<&[Tensor]> {
        let value = self.remembered.as_ref()?;
        (matches!(self.kind, Kind::Final) || value.is_usable()).then_some(&value.tensors)
    }
}

/// The most that a device's forgettable values take together.
pub(crate) fn most_bytes(device: &Device) -> usize {
    (device.limits().memory_bytes() / 4).min(device.limits().allocation_bytes())
}

/// The nodes of one device that remember a value which they could still forget.
#[derive(Default)]
struct Registry {
    list: Mutex<List>,
    /// Whether some node could let go of its inputs if it were known to have no fault.
    awaits_faults: AtomicBool,
}

#[derive(Default)]
struct List {
    nodes: Vec<Weak<Node>>,
    /// The size of the nodes' values, counting nodes dropped since the list was last swept.
    bytes: usize,
    /// The length at which the list is next reviewed, which spreads the cost of reviews.
    review_at: usize,
}

/// What was removed under the graph's lock, to be dropped after it.
#[derive(Default)]
struct Garbage {
    nodes: Vec<Node>,
    definitions: Vec<(Kind, Inputs)>,
    values: Vec<Remembered>,
}

/// Changes to a registry and its nodes, under both locks.
struct Editor<'a> {
    list: &'a mut List,
    awaits_faults: &'a AtomicBool,
    locked: &'a mut Locked,
    garbage: &'a mut Garbage,
    /// How many nodes it has looked at beneath the registered ones.
    visited: usize,
}

fn edit(device: &Device, change: impl FnOnce(&mut Editor<'_>)) {
    let Registry { list, awaits_faults } = device.extension();
    let garbage = &mut Garbage::default();
    let list = &mut *list.lock().unwrap_or_else(PoisonError::into_inner);
    change(&mut Editor { list, awaits_faults, locked: &mut lock::write(), garbage, visited: 0 });
}

/// Has each node remember its value. Without `frees_data`, dropping a node's inputs would free
/// nothing, so only a tiny value is considered for `Kind::Final`.
pub(crate) fn remember(device: &Device, values: Vec<(&Arc<Node>, Remembered)>, frees_data: bool) {
    device.on_shortage(|device| forget(device, |_| true));
    let most = most_bytes(device);
    let mut values = values.into_iter();
    edit(device, |editor| {
        for (node, value) in &mut values {
            let bytes = value.bytes();
            if editor.list.nodes.len() >= editor.list.review_at || editor.list.bytes + bytes > most
            {
                editor.review(|_| false);
            }
            let definition = node.definition.get_mut(editor.locked);
            if matches!(definition.kind, Kind::Final) {
                editor.garbage.values.push(value);
                continue;
            }
            let earlier = definition.remembered.replace(Box::new(value));
            let is_listed = earlier.is_some();
            editor.garbage.values.extend(earlier.map(|earlier| *earlier));
            let is_final = (frees_data || bytes <= NEGLIGIBLE_BYTES) && editor.try_to_let_go(node);
            if is_final || is_listed {
                continue;
            }
            if bytes > most {
                editor.forget(node);
                continue;
            }
            if editor.list.bytes + bytes > most {
                editor.review(|_| true);
            }
            editor.list.nodes.push(Arc::downgrade(node));
            editor.list.bytes += bytes;
        }
    });
}

/// Forgets the values with a tensor that `is_unwanted`, and says whether any memory was let go.
pub(crate) fn forget(device: &Device, is_unwanted: impl Fn(&Tensor) -> bool) -> bool {
    let mut changed = false;
    edit(device, |editor| {
        editor.review(is_unwanted);
        changed = !(editor.garbage.values.is_empty() && editor.garbage.definitions.is_empty());
    });
    changed
}

/// Acts on what a read has just told the host about faults.
#[inline]
pub(crate) fn after_read(device: &Device) {
    if device.extension::<Registry>().awaits_faults.load(Relaxed) {
        forget(device, |_| false);
    }
}

impl Editor<'_> {
    /// Forgets each value that is faulted or unwanted, and makes the others final where that pays.
    fn review(&mut self, is_unwanted: impl Fn(&Tensor) -> bool) {
        self.awaits_faults.store(false, Relaxed);
        self.list.bytes = 0;
        for weak in mem::take(&mut self.list.nodes) {
            let Some(node) = weak.upgrade() else { continue };
            let definition = node.definition.get(self.locked);
            if let Some(value) = &definition.remembered
                && !matches!(definition.kind, Kind::Final)
            {
                let bytes = value.bytes();
                if value.status() == FaultStatus::Faulted || value.tensors.iter().any(&is_unwanted)
                {
                    self.forget(&node);
                } else if !self.try_to_let_go(&node) {
                    self.list.nodes.push(weak);
                    self.list.bytes += bytes;
                }
            }
            self.garbage.nodes.extend(Arc::into_inner(node));
        }
        self.list.review_at = 2 * self.list.nodes.len() + self.visited / 16;
    }

    fn forget(&mut self, node: &Node) {
        let value = node.definition.get_mut(self.locked).remembered.take();
        self.garbage.values.extend(value.map(|value| *value));
    }

    /// Makes a node's value final if that frees as much memory as the value takes.
    fn try_to_let_go(&mut self, node: &Node) -> bool {
        let Some(value) = &node.definition.get(self.locked).remembered else { return false };
        let (bytes, status) = (value.bytes(), value.status());
        let freed = match (bytes, status) {
            (..=NEGLIGIBLE_BYTES, FaultStatus::Clean) => Freed::default(),
            _ => Freed::by(node, self.locked, &mut self.visited),
        };
        let pays = bytes <= NEGLIGIBLE_BYTES.max(freed.data + freed.remembered);
        let lets_go = match status {
            FaultStatus::Clean => pays,
            // A loop that never reads must not pile up the values of all its turns.
            FaultStatus::Unknown => value.faults_are_its_own && freed.remembered >= bytes.max(1),
            FaultStatus::Faulted => false,
        };
        if lets_go {
            let Definition { kind, inputs, .. } = node.definition.get_mut(self.locked);
            self.garbage.definitions.push((mem::replace(kind, Kind::Final), mem::take(inputs)));
        } else if pays {
            self.awaits_faults.store(true, Relaxed);
        }
        lets_go
    }
}

/// The bytes that only one node's definition keeps alive.
#[derive(Default)]
struct Freed {
    data: usize,
    remembered: usize,
}

impl Freed {
    fn by(node: &Node, locked: &Locked, visited: &mut usize) -> Self {
        let unshared = |tensor: &Tensor| if tensor.sharers() == 1 { tensor.bytes() } else { 0 };
        let (mut freed, mut times_met) = (Self::default(), FxHashMap::default());
        let mut stack: Vec<_> = node.definition.get(locked).inputs.iter().collect();
        while let Some(node) = stack.pop() {
            *visited += 1;
            let definition = node.definition.get(locked);
            if let Kind::Overwritten(_) = definition.kind {
                // Counted as a whole copy of the array, which its saved parts stand in for.
                freed.data += node.len * node.element.size();
                continue;
            }
            let holders = Arc::strong_count(node);
            if holders > 1
                && *times_met.entry(Arc::as_ptr(node)).and_modify(|met| *met += 1).or_insert(1)
                    != holders
            {
                continue;
            }
            if let Kind::Data(tensor) = &definition.kind {
                freed.data += unshared(tensor);
            }
            let tensors = definition.remembered.iter().flat_map(|value| &value.tensors);
            freed.remembered += tensors.map(unshared).sum::<usize>();
            stack.extend(&definition.inputs);
        }
        freed
    }
}
