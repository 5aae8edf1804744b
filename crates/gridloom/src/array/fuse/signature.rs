//! All that scheduling can learn of a graph: everything but the contents of its data and scalars.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use super::dag::Dag;
use super::schedule::Destination;
use crate::array::node::Kind;

/// A larger graph is scheduled each time, so that remembered schedules stay small.
const MOST_NODES: usize = 2048;

/// Graphs with equal signatures have equal schedules.
#[derive(PartialEq, Eq)]
pub(super) struct Signature {
    /// For each node, its function, or else its element type.
    types: Vec<TypeId>,
    words: Words,
}

impl Signature {
    pub(super) fn of(dag: &Dag<'_>, destination: Option<Destination<'_>>) -> Option<Self> {
        if dag.len() > MOST_NODES {
            return None;
        }
        let mut types = Vec::with_capacity(dag.len());
        let mut words = Words(Vec::with_capacity(6 * dag.len() + 4));
        for entry in dag.entries() {
            let (node, words) = (entry.node, &mut words);
            discriminant(&node.kind).hash(words);
            words.list(&node.shape);
            words.list(&entry.inputs);
            let mut id = node.element.id();
            match &node.kind {
                Kind::Data(_) | Kind::Deferred(_) => {
                    node.tensor().map(|data| data.offset()).hash(words)
                }
                Kind::Map(map) => {
                    id = map.operation.function.id;
                    (map.blame.map(std::ptr::from_ref), map.checks).hash(words);
                }
                Kind::Position(bits) => bits.hash(words),
                Kind::View(view) => (view, node.covers_input).hash(words),
                Kind::Reduce(reduction) => reduction.hash(words),
                Kind::Scan(scan) => scan.hash(words),
                Kind::Scalar(_) | Kind::Gather | Kind::Opaque(_) => {}
            }
            types.push(id);
        }
        words.list(&dag.roots);
        match destination {
            Some(Destination::Reuse(tensor)) => (0, dag.reader_of(tensor)).hash(&mut words),
            Some(Destination::Part(tensor, part)) => {
                (1, tensor.offset(), tensor.len(), part).hash(&mut words)
            }
            None => {}
        }
        Some(Self { types, words })
    }
}

impl Hash for Signature {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.types.hash(state);
        self.words.0.hash(state);
    }
}

/// Keeps all that `Hash` writes, which unlike a hash tells any two values apart.
#[derive(PartialEq, Eq)]
struct Words(Vec<u64>);

impl Words {
    fn list(&mut self, numbers: &[usize]) {
        self.write_usize(numbers.len());
        numbers.iter().for_each(|&number| self.write_usize(number));
    }
}

impl Hasher for Words {
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.0.push(u64::from_ne_bytes(word));
        }
    }

    fn write_usize(&mut self, word: usize) {
        self.0.push(word as u64);
    }

    fn finish(&self) -> u64 {
        self.0.iter().fold(0, |hash, word| hash.rotate_left(5) ^ word)
    }
}
