//! Replaces the read of a variable by the value that it is known to hold.

use std::mem;

use crate::rewrite::{Table, ends_in_break};
use crate::{Block, Kernel, Op, Stmt, Value, Variable, walk};

pub(super) fn run(kernel: &mut Kernel) {
    let held = vec![None; kernel.variables.len()];
    Forwarder { held, undo: Vec::new(), aliases: Table::default() }.block(&mut kernel.body);
}

struct Forwarder {
    held: Vec<Option<Value>>,
    /// What `held` said before each change in the open blocks.
    undo: Vec<(Variable, Option<Value>)>,
    aliases: Table<Value>,
}

impl Forwarder {
    fn block(&mut self, block: &mut Block) {
        let mark = self.undo.len();
        block.retain_mut(|statement| self.statement(statement));
        for (variable, value) in self.undo.drain(mark..).rev() {
            self.held[variable.0 as usize] = value;
        }
    }

    /// Gives whether the statement is still needed.
    fn statement(&mut self, statement: &mut Stmt) -> bool {
        statement.visit_operands_mut(|value| self.aliases.resolve(value));
        match statement {
            Stmt::Let(value, Op::Get(variable)) => match self.held[variable.0 as usize] {
                Some(known) => {
                    self.aliases.insert(*value, known);
                    return false;
                }
                None => self.hold(*variable, Some(*value)),
            },
            Stmt::Set(variable, value) => self.hold(*variable, Some(*value)),
            Stmt::If { then, otherwise, .. } => {
                self.block(then);
                self.block(otherwise);
                for arm in [then, otherwise].into_iter().filter(|arm| !ends_in_break(arm)) {
                    self.forget_assigned_in(arm);
                }
            }
            Stmt::Scope { body, .. } => {
                self.block(body);
                self.forget_assigned_in(body);
            }
            Stmt::Loop { body, .. } | Stmt::For { body, .. } => {
                self.forget_assigned_in(body);
                self.block(body);
            }
            _ => {}
        }
        true
    }

    fn hold(&mut self, variable: Variable, value: Option<Value>) {
        self.undo.push((variable, mem::replace(&mut self.held[variable.0 as usize], value)));
    }

    fn forget_assigned_in(&mut self, block: &[Stmt]) {
        walk(block, &mut |statement| {
            if let Stmt::Set(variable, _) = *statement {
                self.hold(variable, None);
            }
        });
    }
}
