//! Where a value is when it is in no register: among the inputs, the constants or the spill slots.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::liveness::immediate;
use crate::machine::{Function, Kind, Reg, Source};
use crate::target::Place;

/// A slot for a scalar or a mask has this many bytes.
const WORD: u32 = 8;

pub struct Homes<'a> {
    function: &'a Function,
    vector_bytes: u32,
    places: Vec<Option<Place>>,
    /// For words and for vectors, each spill slot as `(last position in use, offset)`.
    slots: [BinaryHeap<Reverse<(u32, u32)>>; 2],
    pub constants: Vec<u8>,
    /// The bytes above the frame's address that are in use.
    pub frame_bytes: u32,
}

impl<'a> Homes<'a> {
    pub fn new(function: &'a Function, vector_bytes: usize) -> Self {
        Self {
            function,
            vector_bytes: vector_bytes as u32,
            places: vec![None; function.kinds.len()],
            slots: Default::default(),
            constants: Vec::new(),
            frame_bytes: function.inputs * WORD,
        }
    }

    /// The place of a value that has been saved, or that no instruction computes.
    pub fn find(&mut self, reg: Reg) -> Option<Place> {
        let place = match self.function.source(reg) {
            _ if self.places[reg.0 as usize].is_some() => return self.places[reg.0 as usize],
            &Source::Input(word) => Place::Frame(word * WORD),
            Source::Bits(bits) => immediate(self.function, reg).unwrap_or_else(|| {
                let is_vector = self.function.kind(reg) == Kind::Vector;
                let words = if is_vector { self.vector_bytes / WORD } else { 2 };
                self.constant(&bits.to_le_bytes().repeat(words as usize))
            }),
            Source::Bytes(bytes) => self.constant(bytes),
            Source::Computed | Source::Undefined | Source::Frame => return None,
        };
        Some(*self.places[reg.0 as usize].insert(place))
    }

    fn constant(&mut self, bytes: &[u8]) -> Place {
        let start = self.constants.len().next_multiple_of(bytes.len());
        self.constants.resize(start, 0);
        self.constants.extend(bytes);
        Place::Constant(start as u32)
    }

    /// The place in which to save a value. A new slot is one that is free `now`, and is kept `until`.
    pub fn find_or_take(&mut self, reg: Reg, now: u32, until: u32) -> Place {
        self.find(reg).unwrap_or_else(|| {
            let kind = self.function.kind(reg);
            let slots = &mut self.slots[usize::from(kind == Kind::Vector)];
            let reused =
                slots.peek().is_some_and(|Reverse((end, _))| *end < now).then(|| slots.pop());
            let offset = match reused.flatten() {
                Some(Reverse((_, offset))) => offset,
                None => self.new_slot(kind),
            };
            self.slots[usize::from(kind == Kind::Vector)].push(Reverse((until, offset)));
            *self.places[reg.0 as usize].insert(Place::Frame(offset))
        })
    }

    pub fn new_slot(&mut self, kind: Kind) -> u32 {
        let bytes = if kind == Kind::Vector { self.vector_bytes } else { WORD };
        let offset = self.frame_bytes.next_multiple_of(bytes);
        self.frame_bytes = offset + bytes;
        offset
    }
}
