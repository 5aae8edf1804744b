//! All that scheduling can learn of a graph: everything but the contents of its data and scalars.

use std::hash::{Hash, Hasher};
use std::ptr;

use super::Destination;
use crate::node::dag::Dag;
use crate::node::{Kind, Map};

/// Graphs with equal signatures have equal schedules.
///
/// As a `Hasher` it keeps all that is written, which unlike a hash tells any two values apart.
#[derive(PartialEq)]
pub(super) struct Signature(Vec<usize>);

/// The first word of each node is an address, whose two lowest bits are free to say what follows.
enum Tag {
    Map,
    Scalar,
    Data,
    Other,
}

impl Signature {
    pub(super) fn of(dag: &Dag<'_>, destination: Destination<'_>) -> Self {
        let mut signature = Self(Vec::with_capacity(4 * dag.len() + 16));
        signature.0.push(dag.len());
        for entry in dag.entries() {
            let (node, words) = (entry.node, &mut signature.0);
            let tagged = |tag: Tag| node.element.address() | tag as usize;
            match (entry.stored, entry.kind) {
                (Some(tensor), _) => {
                    words.push(tagged(Tag::Data));
                    words.push(tensor.offset());
                    signature.list(&node.shape);
                }
                // Its function and inputs give its type and shape. An empty one lists no inputs.
                (_, Kind::Map(Map { function, caller: None })) if node.len > 0 => {
                    words.push(ptr::from_ref(function.function).addr() | Tag::Map as usize);
                    entry.inputs.iter().for_each(|&input| words.push(input));
                }
                (_, Kind::Scalar(_)) => words.push(tagged(Tag::Scalar)),
                (_, kind) => {
                    words.push(tagged(Tag::Other));
                    signature.list(&node.shape);
                    signature.list(&entry.inputs);
                    signature.describe(kind);
                }
            }
        }
        signature.list(&dag.roots);
        match destination {
            Destination::Replacing(_, tensor, _) => (0, dag.reader_of(tensor)).hash(&mut signature),
            Destination::Part(tensor, part) => {
                (1, tensor.offset(), tensor.len(), part).hash(&mut signature)
            }
            Destination::New => {}
        }
        signature
    }

    pub(super) fn words(&self) -> &[usize] {
        &self.0
    }

    fn describe(&mut self, kind: &Kind) {
        std::mem::discriminant(kind).hash(self);
        match kind {
            Kind::Map(Map { function, caller }) => {
                (ptr::from_ref(function.function), caller.map(ptr::from_ref)).hash(self)
            }
            Kind::Position(bits) => bits.hash(self),
            Kind::Extend(extension) => extension.hash(self),
            Kind::View(view) => view.hash(self),
            Kind::Windows(view, coverage) => (view, coverage).hash(self),
            Kind::Gather { run: number } | Kind::Join { axis: number } | Kind::Output(number) => {
                number.hash(self)
            }
            Kind::Reduce(reducer, axes) => (reducer, axes).hash(self),
            Kind::Scan { running, axis } => (running, axis).hash(self),
            Kind::Call(call) => (&call.takes_view, call.outputs).hash(self),
            Kind::Data(_) | Kind::Scalar(_) | Kind::Choose | Kind::Overwritten(_) | Kind::Final => {
            }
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
