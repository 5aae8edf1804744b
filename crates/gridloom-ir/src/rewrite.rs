//! The traversal that most passes share.

use std::mem;

use crate::{Block, Builder, Constant, Kernel, Op, Stmt, Value, walk};

/// What becomes of a statement.
pub(crate) enum Edit {
    Keep,
    Remove,
    /// Removes a [`Stmt::Let`], and gives its users this value instead.
    Replace(Value),
}

/// Offers every statement to `edit`, after the statements inside it.
///
/// What `edit` appends to the builder goes before the statement, and is not offered again.
pub(crate) fn rewrite(kernel: &mut Kernel, mut edit: impl FnMut(&mut Builder, &mut Stmt) -> Edit) {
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

/// Whether any statement of `block`, at any depth, passes `test`.
pub(crate) fn contains(block: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
    let mut found = false;
    walk(block, &mut |statement| found |= test(statement));
    found
}

/// Whether running `block` never reaches what follows it.
pub(crate) fn ends_in_break(block: &[Stmt]) -> bool {
    matches!(block.last(), Some(Stmt::Break(_)))
}

/// Something known about some values. It grows as passes add values.
pub(crate) struct Table<T>(Vec<Option<T>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Table<T> {
    pub(crate) fn get(&self, value: Value) -> Option<T> {
        self.0.get(value.0 as usize).copied().flatten()
    }

    pub(crate) fn insert(&mut self, value: Value, entry: T) {
        let position = value.0 as usize;
        if position >= self.0.len() {
            self.0.resize(position + 1, None);
        }
        self.0[position] = Some(entry);
    }
}

impl Table<Value> {
    /// Replaces a value by its alias, if it has one.
    pub(crate) fn resolve(&self, value: &mut Value) {
        *value = self.get(*value).unwrap_or(*value);
    }
}

impl Table<Op> {
    /// The operation that defines each value of `body`.
    pub(crate) fn definitions(body: &[Stmt]) -> Self {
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
    pub(crate) fn integer(&self, value: Value) -> Option<i128> {
        self.constant(value)?.as_integer()
    }
}
