//! Joins the accesses to neighbouring scalars of one element into a vector access.
//!
//! The four loads of an `[f32; 4]` are at `4 * i`, `4 * i + 1` and so on. One by one, each would use
//! a quarter of the memory that a sub-group's load brings in.

use std::mem;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::racy_index_loads;
use crate::rewrite::{Table, rebuild};
use crate::{
    Address, BinaryOp, Block, Builder, Kernel, Op, Scalar, Stmt, Type, VECTOR_BYTES, Value,
};

/// The accesses of one kind to one element.
#[derive(Clone, Copy, PartialEq)]
struct Element {
    /// Its first scalar.
    start: Address,
    scalar: Scalar,
    is_stored: bool,
}

/// An access to the scalar that lies `offset` after the first of its element.
#[derive(Clone, Copy)]
struct Member {
    element: Element,
    offset: usize,
    value: Value,
}

pub fn run(kernel: &mut Kernel) {
    let definitions = Table::definitions(&kernel.body);
    // These loads must stay scalar, since only a scalar load can be made `volatile`.
    let pinned = racy_index_loads(kernel);
    rebuild(kernel, |b, body| append(b, body, &definitions, &pinned));
}

/// A vector is loaded where its first scalar was, and stored where its last was.
fn append(b: &mut Builder, mut block: Block, definitions: &Table<Op>, pinned: &FxHashSet<Value>) {
    let is_free = |it: &Member| it.element.is_stored || !pinned.contains(&it.value);
    let members: Vec<_> =
        block.iter().map(|it| member(b.kernel(), it, definitions).filter(is_free)).collect();
    let mut is_joined = vec![false; block.len()];
    let mut vectors: Vec<Option<(Member, SmallVec<[Value; 4]>)>> = vec![None; block.len()];
    for (place, first) in members.iter().enumerate() {
        let Some(first) = first.filter(|_| !is_joined[place]) else { continue };
        let mut run = SmallVec::<[(usize, Value); 4]>::new();
        for later in place..block.len() {
            match (members[later], &block[later]) {
                (Some(it), _)
                    if !is_joined[later]
                        && (it.element, it.offset) == (first.element, first.offset + run.len()) =>
                {
                    run.push((later, it.value));
                }
                (_, Stmt::Let(_, Op::Load(_))) if !first.element.is_stored => {}
                (_, statement @ Stmt::Let(..)) if statement.access(b.kernel()).is_none() => {}
                _ => break,
            }
        }
        run.truncate(aligned_width(b.kernel(), first, run.len()));
        if run.len() > 1 {
            run.iter().for_each(|&(later, _)| is_joined[later] = true);
            let at = if first.element.is_stored { run[run.len() - 1].0 } else { place };
            vectors[at] = Some((first, run.iter().map(|it| it.1).collect()));
        }
    }

    for ((mut statement, is_joined), vector) in block.drain(..).zip(is_joined).zip(vectors) {
        for inner in statement.blocks_mut() {
            *inner = b.block(|b| append(b, mem::take(inner), definitions, pinned));
        }
        if let Some((Member { element: Element { start, is_stored, .. }, offset, .. }, values)) =
            vector
        {
            let at = Address {
                index: b.binary_with(BinaryOp::Add, start.index, offset as i128),
                ..start
            };
            b.push(if is_stored {
                Stmt::StoreVector(at, values)
            } else {
                Stmt::LoadVector(values, at)
            });
        } else if !is_joined {
            b.push(statement);
        }
    }
}

fn member(kernel: &Kernel, statement: &Stmt, definitions: &Table<Op>) -> Option<Member> {
    let (at, value, is_stored) = match *statement {
        Stmt::Let(value, Op::Load(at)) => (at, value, false),
        Stmt::Store(at, value) => (at, value, true),
        _ => return None,
    };
    let (scalar, size) = (kernel.type_of(value), kernel.buffer_element(at.memory)?.size());
    let (index, offset) = match definitions.get(at.index)? {
        Op::Binary(BinaryOp::Add, start, offset) => {
            (start, u16::try_from(definitions.integer(offset)?).ok()?.into())
        }
        _ => (at.index, 0),
    };
    let scalars = match definitions.get(index)? {
        Op::Binary(BinaryOp::Mul, _, factor) => definitions.integer(factor)? as usize,
        Op::Binary(BinaryOp::Shl, _, shift) => {
            1usize.checked_shl(definitions.integer(shift)? as u32)?
        }
        _ => return None,
    };
    let element = Element { start: Address { index, site: None, ..at }, scalar, is_stored };
    let is_whole_elements = scalars.is_multiple_of(size / scalar.size());
    (is_whole_elements && scalar != Scalar::Bool).then_some(Member { element, offset, value })
}

/// The widest vector of up to `count` scalars from `first` on that is aligned in every element.
fn aligned_width(kernel: &Kernel, first: Member, count: usize) -> usize {
    let (size, element) =
        (first.element.scalar.size(), kernel.buffer_element(first.element.start.memory));
    let alignment = 1
        << (element.map_or(size, Type::size) | (first.offset * size) | VECTOR_BYTES)
            .trailing_zeros();
    (alignment / size).min(1 << count.ilog2())
}
