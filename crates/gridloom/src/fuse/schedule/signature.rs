//! All that scheduling can learn of a graph: everything but the contents of its data and scalars.

use std::hash::{Hash, Hasher};
use std::ptr;

use super::Destination;
use super::dag::Dag;
use crate::node::checks::Checks;
use crate::node::{Kind, Map};

/// Graphs with equal signatures have equal schedules.
///
/// As a `Hasher` it keeps all that is written, which unlike a hash tells any two values apart.
pub(crate) struct Signature(Vec<usize>);

/// The first word of each node is an address, whose two lowest bits are free to say what follows.
enum Tag {
    Map,
    Scalar,
    Data,
    Other,
}

impl Signature {
    pub(crate) fn of(dag: &Dag<'_>, destination: Option<Destination<'_>>) -> Self {
        let mut signature = Self(Vec::with_capacity(4 * dag.len() + 16));
        signature.0.push(dag.len());
        for entry in dag.entries() {
            let (node, words) = (entry.node, &mut signature.0);
            let tagged = |tag: Tag| node.element.address() | tag as usize;
            match &node.kind {
                // Its operation and inputs give its type and shape. An empty one lists no inputs.
                Kind::Map(Map { operation, blame: None, checks: Checks::Kept }) if node.len > 0 => {
                    words.push(ptr::from_ref(operation.function).addr() | Tag::Map as usize);
                    entry.inputs.iter().for_each(|&input| words.push(input));
                }
                Kind::Scalar(_) => words.push(tagged(Tag::Scalar)),
                Kind::Data(_) | Kind::Deferred(_) => {
                    words.push(tagged(Tag::Data));
                    words.push(node.tensor().map_or(0, |data| data.offset()));
                    signature.list(&node.shape);
                }
                kind => {
                    words.push(tagged(Tag::Other));
                    signature.list(&node.shape);
                    signature.list(&entry.inputs);
                    signature.describe(kind, node.covers_input);
                }
            }
        }
        signature.list(&dag.roots);
        match destination {
            Some(Destination::Reuse(tensor)) => (0, dag.reader_of(tensor)).hash(&mut signature),
            Some(Destination::Part(tensor, part)) => {
                (1, tensor.offset(), tensor.len(), part).hash(&mut signature)
            }
            None => {}
        }
        signature
    }

    pub(crate) fn words(&self) -> &[usize] {
        &self.0
    }

    fn describe(&mut self, kind: &Kind, covers_input: bool) {
        std::mem::discriminant(kind).hash(self);
        match kind {
            Kind::Map(Map { operation, blame, checks }) => {
                (ptr::from_ref(operation.function), blame.map(ptr::from_ref), checks).hash(self)
            }
            Kind::Position(bits) => bits.hash(self),
            Kind::View(view) => (view, covers_input).hash(self),
            Kind::Reduce(reduction) => reduction.hash(self),
            Kind::Scan(scan) => scan.hash(self),
            Kind::Data(_)
            | Kind::Deferred(_)
            | Kind::Scalar(_)
            | Kind::Gather
            | Kind::Opaque(_) => {}
        }
    }

    #[inline]
    fn list(&mut self, numbers: &[usize]) {
        self.0.push(numbers.len());
        numbers.iter().for_each(|&number| self.0.push(number));
    }
}

impl Hasher for Signature {
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(size_of::<usize>()) {
            let mut word = [0; size_of::<usize>()];
            word[..chunk.len()].copy_from_slice(chunk);
            self.0.push(usize::from_ne_bytes(word));
        }
    }

    fn write_usize(&mut self, word: usize) {
        self.0.push(word);
    }

    fn finish(&self) -> u64 {
        self.0.iter().fold(0, |hash, &word| hash.rotate_left(5) ^ word as u64)
    }
}
