//! The traversal that most passes share.

use std::mem;

use rustc_hash::FxHashMap;

use crate::{Block, Builder, Constant, Kernel, Op, Stmt, Value, walk};

/// What becomes of a statement.
pub enum Edit {
    /// Keeps it, as it may have been changed.
    Keep,
    /// Removes it.
    Remove,
    /// Removes a [`Stmt::Let`], and gives its users this value instead.
    Replace(Value),
}

/// Offers every statement to `edit`, after the statements inside it.
///
/// What `edit` appends to the builder goes before the statement, and is not offered again.
pub fn rewrite(kernel: &mut Kernel, mut edit: impl FnMut(&mut Builder, &mut Stmt) -> Edit) {
    let mut aliases = Table::default();
    rebuild(kernel, |builder, body| rewrite_block(builder, body, &mut aliases, &mut edit));
}

fn rewrite_block(
    builder: &mut Builder,
    block: Block,
    aliases: &mut Table<Value>,
    edit: &mut impl FnMut(&mut Builder, &mut Stmt) -> Edit,
) {
    for mut statement in block {
        statement.visit_operands_mut(|value| aliases.resolve(value));
        for inner in statement.blocks_mut() {
            *inner = builder.block(|b| rewrite_block(b, mem::take(inner), aliases, edit));
        }
        match (edit(builder, &mut statement), statement) {
            (Edit::Keep, statement) => builder.push(statement),
            (Edit::Replace(new), Stmt::Let(old, _)) => aliases.insert(old, new),
            _ => {}
        }
    }
}

/// Takes the body out of a kernel, for `build` to append a new one.
pub(crate) fn rebuild(kernel: &mut Kernel, build: impl FnOnce(&mut Builder, Block)) {
    let body = mem::take(&mut kernel.body);
    let mut builder = Builder::resume(mem::take(kernel));
    build(&mut builder, body);
    *kernel = builder.finish();
}

/// A block with new values and labels, in which the second of each pair stands for the first.
pub fn copy(b: &mut Builder, block: &[Stmt], substitutes: &[(Value, Value)]) -> Block {
    let mut values: FxHashMap<_, _> = substitutes.iter().copied().collect();
    let (mut labels, mut copy) = (FxHashMap::default(), block.to_vec());
    let mut pending = vec![&mut copy];
    // A block is renamed after the blocks around it, which define what it uses.
    while let Some(block) = pending.pop() {
        for statement in block {
            statement.visit_operands_mut(|value| *value = *values.get(value).unwrap_or(value));
            for value in statement.results_mut() {
                let fresh = b.fresh_value(b.type_of(*value));
                values.entry(mem::replace(value, fresh)).or_insert(fresh);
            }
            match statement {
                Stmt::Scope { label, .. } | Stmt::Loop { label, .. } | Stmt::For { label, .. } => {
                    *label = *labels.entry(*label).or_insert_with(|| b.fresh_label());
                }
                Stmt::Break(label) => *label = labels.get(label).copied().unwrap_or(*label),
                _ => {}
            }
            pending.extend(statement.blocks_mut());
        }
    }
    copy
}

/// Whether any statement of `block`, at any depth, passes `test`.
pub fn contains(block: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
    let mut found = false;
    walk(block, &mut |statement| found |= test(statement));
    found
}

/// Whether running `block` never reaches what follows it.
pub fn ends_in_break(block: &[Stmt]) -> bool {
    matches!(block.last(), Some(Stmt::Break(_)))
}

/// Something known about some values. It grows as passes add values.
pub struct Table<T>(Vec<Option<T>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Table<T> {
    /// What is known of a value.
    pub fn get(&self, value: Value) -> Option<T> {
        self.0.get(value.0 as usize).copied().flatten()
    }

    /// Replaces what is known of a value.
    pub fn insert(&mut self, value: Value, entry: T) {
        let position = value.0 as usize;
        if position >= self.0.len() {
            self.0.resize(position + 1, None);
        }
        self.0[position] = Some(entry);
    }
}

impl Table<Value> {
    /// Replaces a value by its alias, if it has one.
    pub fn resolve(&self, value: &mut Value) {
        *value = self.get(*value).unwrap_or(*value);
    }
}

impl Table<Op> {
    /// The operation that defines each value of `body`.
    pub fn definitions(body: &[Stmt]) -> Self {
        let mut table = Self::default();
        walk(body, &mut |statement| {
            if let Stmt::Let(value, op) = *statement {
                table.insert(value, op);
            }
        });
        table
    }

    pub(crate) fn constant(&self, value: Value) -> Option<Constant> {
        match self.get(value)? {
            Op::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The value of an integer or `bool` literal.
    pub fn integer(&self, value: Value) -> Option<i128> {
        self.constant(value)?.as_integer()
    }
}
