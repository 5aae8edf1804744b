//! Which values an evaluation remembers.
//!
//! In `loop { x = x.cos(); x.max().item()?; }`, each `max` computes the cosines of the earlier
//! turns again. At the fourth turn that work is worth a store, so `x` is stored and remembered,
//! and the next turns start from it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::node::dag::{Dag, Entry, EntryId};
use crate::node::element_fn::MATHS_COST;
use crate::node::needed::wholly_needed;
use crate::node::{Kind, Node};

/// Repeated work for each element, in additions, that is worth a store and the loads after it.
const WORTH_STORING: usize = 3 * MATHS_COST as usize;

/// The same, for a node that is larger than all that it reads, such as an outer product.
const WORTH_STORING_A_BROADCAST: usize = 256;

/// The least that an operation counts for. Each length of a growing chain is a new kernel, so even
/// a chain of additions must be cut soon.
const LEAST_COST: usize = 4;

/// A node with no more elements than this is computed whole for about the cost of a launch.
const SMALL_NODE: usize = 1 << 16;

/// What [`worth_storing`] knows of a node.
#[derive(Clone, Copy, Default)]
struct Work {
    /// The cost of what an earlier evaluation has computed already, in this node and beneath it.
    repeated: usize,
    /// Whether some of that cost lies above every held node beneath this one.
    adds_some: bool,
    /// The length of the longest array that it starts from.
    source_len: usize,
    can_fault: bool,
}

/// The nodes that are held from outside the graph, and whose work is expensive and would be done a
/// second time. None takes over `most_bytes`.
pub(crate) fn worth_storing(dag: &Dag<'_>, most_bytes: impl FnOnce() -> usize) -> Vec<EntryId> {
    let mut chosen = Vec::new();
    if !dag.repeats_work && !dag.reads_overwritten {
        return chosen;
    }
    let (work, needed, most_bytes) = (repeated_work(dag), wholly_needed(dag), most_bytes());
    // Nothing beneath a chosen node will be computed again for its sake.
    let mut is_reached = vec![false; dag.len()];
    dag.roots.iter().for_each(|&root| is_reached[root] = true);
    for (id, Entry { node, kind, inputs, .. }) in dag.entries().iter().enumerate().rev() {
        let Work { repeated, adds_some, source_len, can_fault } = work[id];
        let least = if node.len <= source_len { WORTH_STORING } else { WORTH_STORING_A_BROADCAST };
        let pays = adds_some && repeated / least >= node.len && dag.outside_holders(id) > 0;
        // Storing overwritten data whole would be the very copy that saving a part avoided.
        let is_small = node.len <= SMALL_NODE && !matches!(kind, Kind::Overwritten(_));
        let may_store = (needed[id] || (is_small && !can_fault))
            && node.len.saturating_mul(node.element.size()) <= most_bytes;
        if is_reached[id] && pays && may_store {
            chosen.push(id);
        } else if is_reached[id] {
            inputs.iter().for_each(|&input| is_reached[input] = true);
        }
    }
    chosen
}

fn repeated_work(dag: &Dag<'_>) -> Vec<Work> {
    let mut all: Vec<Work> = Vec::with_capacity(dag.len());
    for Entry { node, kind, inputs, .. } in dag.entries() {
        let again = |cost: usize, len: usize| match node.was_computed.load(Relaxed) {
            true => cost.max(LEAST_COST).saturating_mul(len),
            false => 0,
        };
        let mut work = Work::default();
        work.repeated = match kind {
            _ if inputs.is_empty() => 0,
            Kind::Map(map) => again(map.function.cost as usize, node.len),
            Kind::Choose | Kind::Gather { .. } | Kind::Join { .. } => again(0, node.len),
            Kind::Reduce(..) => again(0, dag[inputs[0]].node.len),
            // Once its readers are stored, later writes to the array need not save old values.
            Kind::Overwritten(_) => WORTH_STORING.saturating_mul(node.len),
            _ => 0,
        };
        work.adds_some = work.repeated > 0;
        work.can_fault = matches!(kind, Kind::Map(map) if map.function.can_fault);
        // A scan or a call is stored in any case, and a constant is an array of its own length.
        let is_stored = matches!(kind, Kind::Scan { .. } | Kind::Call(_));
        for &input in inputs.iter().filter(|_| !is_stored) {
            let below = all[input];
            work.repeated = work.repeated.saturating_add(below.repeated);
            work.adds_some |= below.adds_some && dag.outside_holders(input) == 0;
            work.source_len = work.source_len.max(below.source_len);
            work.can_fault |= below.can_fault;
        }
        if work.source_len <= 1 {
            work.source_len = node.len;
        }
        all.push(work);
    }
    all
}

/// The nodes to remember, out of those that an evaluation stores.
#[derive(Default)]
pub(crate) struct Choice {
    /// Each with its place in the list that it was chosen from.
    pub(crate) nodes: Vec<(usize, Arc<Node>)>,
    /// Whether any stored data would be freed if those nodes let go of their inputs.
    pub(crate) frees_data: bool,
}

/// Chooses among `stored`, which is in descending order, the nodes that a later evaluation could
/// ask for: those that can be reached from outside the graph, other than through a chosen node.
pub(crate) fn choose(dag: &Dag<'_>, stored: impl Iterator<Item = (usize, EntryId)>) -> Choice {
    let (mut choice, mut stored) = (Choice::default(), stored.peekable());
    let mut outlives = vec![false; dag.len()];
    for (id, entry) in dag.entries().iter().enumerate().rev() {
        let place = stored.next_if(|&(_, stored)| stored == id).map(|(place, _)| place);
        match (outlives[id] || dag.outside_holders(id) > 0, place) {
            (true, Some(place)) => choice.nodes.push((place, entry.node.clone())),
            (true, None) => entry.inputs.iter().for_each(|&input| outlives[input] = true),
            (false, _) => choice.frees_data |= entry.stored.is_some(),
        }
    }
    choice.frees_data |= dag.reads_overwritten;
    choice
}
