//! Makes a kernel log what it prints, for the host to format. C's `printf` cannot write a float as
//! Rust does.
//!
//! The log is a buffer of `u32`s. The first counts the others that are in use. Each print appends an
//! entry: its own number, and then two words for each value.

use crate::rewrite::{Edit, rewrite};
use crate::{
    Access, Address, AtomicOp, BinaryOp, Builder, CompareOp, Constant, Kernel, Memory, Op,
    ParamKind, Piece, Scalar, Stmt, Value,
};

/// What turns a kernel's log into text.
#[derive(Debug)]
pub struct PrintLog {
    prints: Vec<Vec<Piece>>,
    types: Vec<Scalar>,
    /// An entry is kept if it starts within this many words.
    capacity: usize,
}

impl PrintLog {
    /// Rewrites the prints of a source kernel, which gets the log as its last parameter.
    pub fn attach(kernel: &mut Kernel, capacity: u32) -> Self {
        let (element, access) = (Scalar::U32.into(), Access::ReadWrite);
        let kind = ParamKind::Buffer { element, access, rank: None, windowed: false };
        let (mut log, mut prints, types) = (None, Vec::new(), kernel.values.clone());
        rewrite(kernel, |b, statement| {
            let Stmt::Print(pieces) = statement else { return Edit::Keep };
            let log = *log.get_or_insert_with(|| b.param("printed", kind.clone()));
            let mut entry = vec![b.constant(prints.len() as u32)];
            entry.extend(pieces.iter().filter_map(Piece::value).flat_map(|it| words(b, it)));
            append(b, Memory::Param(log), capacity, &entry);
            prints.push(std::mem::take(pieces));
            Edit::Remove
        });
        Self { prints, types, capacity: capacity as usize }
    }

    /// The length that the buffer must have. Its first word must start as zero.
    pub fn words(&self) -> usize {
        let values = self.prints.iter().map(|it| it.iter().filter_map(Piece::value).count());
        1 + self.capacity + 2 * values.max().unwrap_or(0)
    }

    /// Whether a log with this many words in use has had to leave out any later entry.
    pub fn is_full(&self, used: usize) -> bool {
        used >= self.capacity
    }

    /// The text of the words that are in use.
    pub fn text(&self, entries: &[u32]) -> String {
        let (mut words, mut text) = (entries.iter().copied(), String::new());
        while let Some(pieces) = words.next().and_then(|number| self.prints.get(number as usize)) {
            for piece in pieces {
                piece.show(&mut text, |value| {
                    let [low, high] = [(); 2].map(|()| u64::from(words.next().unwrap_or(0)));
                    Constant::from_bits(self.types[value.0 as usize], high << 32 | low)
                });
            }
        }
        text
    }
}

/// The low and the high half of a value's bits.
fn words(b: &mut Builder, value: Value) -> [Value; 2] {
    let scalar = b.type_of(value);
    let bits = if scalar == Scalar::Bool { value } else { b.bitcast(value, scalar.unsigned()) };
    let low = b.cast(bits, Scalar::U64);
    let high = b.binary_with(BinaryOp::Shr, low, 32);
    [low, high].map(|half| b.cast(half, Scalar::U32))
}

fn append(b: &mut Builder, log: Memory, capacity: u32, entry: &[Value]) {
    let used = Address { memory: log, index: b.constant(0u32), guard: None, site: None };
    let length = b.constant(entry.len() as u32);
    let start = b.define(Scalar::U32, Op::Atomic(AtomicOp::Add, used, length));
    let condition = b.compare_with(CompareOp::Lt, start, capacity.into());
    let then = b.block(|b| {
        for (position, &word) in (1..).zip(entry) {
            let index = b.binary_with(BinaryOp::Add, start, position);
            b.store(log, index, word);
        }
    });
    let otherwise = b.block(|b| {
        b.define(Scalar::U32, Op::Atomic(AtomicOp::Sub, used, length));
    });
    b.push(Stmt::If { condition, then, otherwise });
}
