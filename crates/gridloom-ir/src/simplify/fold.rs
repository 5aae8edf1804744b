//! Folds constants and branches on them, applies identities, and computes each value only once.

use std::mem;

use rustc_hash::FxHashMap;

use super::evaluate::evaluate;
use super::identities::{self, Folding};
use crate::rewrite::{Table, rebuild};
use crate::{Address, Block, Builder, Constant, Kernel, Op, Scalar, Stmt, UnaryOp, Value};

pub(super) fn run(kernel: &mut Kernel) {
    rebuild(kernel, |builder, body| {
        let (definitions, aliases, computed) = Default::default();
        Folder { builder, definitions, aliases, computed, undo: Vec::new() }.append(body);
    });
}

struct Folder<'a> {
    builder: &'a mut Builder,
    definitions: Table<Op>,
    aliases: Table<Value>,
    /// The pure operations of the open blocks.
    computed: FxHashMap<(Scalar, Op), Value>,
    /// The keys of `computed`, oldest first.
    undo: Vec<(Scalar, Op)>,
}

impl Folder<'_> {
    fn append(&mut self, block: Block) {
        for mut statement in block {
            statement.visit_operands_mut(|value| self.aliases.resolve(value));
            let guard = statement.address_mut().and_then(|address| {
                address.guard.take_if(|guard| self.definitions.integer(*guard) == Some(1));
                self.definitions.integer(address.guard?)
            });
            if guard == Some(0) {
                for &value in statement.results() {
                    let zero = self.constant(Constant::of(self.type_of(value), 0));
                    self.aliases.insert(value, zero);
                }
            } else {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, mut statement: Stmt) {
        match &mut statement {
            Stmt::Let(value, op) => {
                let folded = self.fold(self.type_of(*value), *op, Some(*value));
                return self.aliases.insert(*value, folded);
            }
            Stmt::If { condition, then, otherwise } => {
                if let Some(holds) = self.definitions.integer(*condition) {
                    return self.append(mem::take(if holds == 1 { then } else { otherwise }));
                }
                if let Some(Op::Unary(UnaryOp::Not, opposite)) = self.definition(*condition) {
                    *condition = opposite;
                    mem::swap(then, otherwise);
                }
            }
            Stmt::Check { holds, .. } if self.definitions.integer(*holds) == Some(1) => return,
            _ => {}
        }
        for inner in statement.blocks_mut() {
            let mark = self.undo.len();
            self.builder.open_block();
            self.append(mem::take(inner));
            *inner = self.builder.close_block();
            for key in self.undo.drain(mark..) {
                self.computed.remove(&key);
            }
        }
        self.builder.push(statement);
    }

    /// The value of an operation, which is appended under `name` only if nothing simpler has it.
    fn fold(&mut self, ty: Scalar, op: Op, name: Option<Value>) -> Value {
        if let Some(constant) = evaluate(ty, op, |value| self.definitions.constant(value)) {
            return self.constant(constant);
        }
        if let Some(simpler) = identities::apply(self, ty, op) {
            return simpler;
        }
        let key = match op {
            Op::Load(address) => (ty, Op::Load(Address { site: None, ..address })),
            _ => (ty, op),
        };
        if let Some(&earlier) = self.computed.get(&key) {
            return earlier;
        }
        let value = name.unwrap_or_else(|| self.builder.fresh_value(ty));
        if self.builder.kernel().is_pure(op) {
            self.computed.insert(key, value);
            self.undo.push(key);
        }
        self.definitions.insert(value, op);
        self.builder.push(Stmt::Let(value, op));
        value
    }
}

impl Folding for Folder<'_> {
    fn type_of(&self, value: Value) -> Scalar {
        self.builder.type_of(value)
    }

    fn definition(&self, value: Value) -> Option<Op> {
        self.definitions.get(value)
    }

    fn define(&mut self, ty: Scalar, op: Op) -> Value {
        self.fold(ty, op, None)
    }
}
