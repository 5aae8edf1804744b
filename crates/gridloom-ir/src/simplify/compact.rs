//! Renumbers values, variables, labels and regions in order of appearance, dropping unused ones.

use std::mem;

use crate::{Block, Kernel, Memory, Op, Stmt};

pub(super) fn run(kernel: &mut Kernel) {
    let mut numbers = Numbers {
        values: Renumbering::new(kernel.values.len()),
        variables: Renumbering::new(kernel.variables.len()),
        labels: Renumbering::new(kernel.labels as usize),
        regions: Renumbering::new(kernel.regions.len()),
    };
    numbers.block(&mut kernel.body);
    numbers.values.reorder(&mut kernel.values);
    numbers.variables.reorder(&mut kernel.variables);
    numbers.regions.reorder(&mut kernel.regions);
    kernel.labels = numbers.labels.old.len() as u32;
}

struct Numbers {
    values: Renumbering,
    variables: Renumbering,
    labels: Renumbering,
    regions: Renumbering,
}

impl Numbers {
    fn block(&mut self, block: &mut Block) {
        for statement in block {
            statement.visit_operands_mut(|value| self.values.apply(&mut value.0));
            if let Some(Memory::Region(id)) = statement.address_mut().map(|at| &mut at.memory) {
                self.regions.apply(&mut id.0);
            }
            statement.results_mut().iter_mut().for_each(|value| self.values.apply(&mut value.0));
            match statement {
                Stmt::Let(_, Op::Get(variable)) | Stmt::Set(variable, _) => {
                    self.variables.apply(&mut variable.0);
                }
                Stmt::Scope { label, .. }
                | Stmt::Loop { label, .. }
                | Stmt::For { label, .. }
                | Stmt::Break(label) => self.labels.apply(&mut label.0),
                _ => {}
            }
            statement.blocks_mut().for_each(|inner| self.block(inner));
        }
    }
}

struct Renumbering {
    new: Vec<Option<u32>>,
    old: Vec<u32>,
}

impl Renumbering {
    fn new(count: usize) -> Self {
        Self { new: vec![None; count], old: Vec::new() }
    }

    fn apply(&mut self, id: &mut u32) {
        *id = *self.new[*id as usize].get_or_insert_with(|| {
            self.old.push(*id);
            self.old.len() as u32 - 1
        });
    }

    fn reorder<T: Clone>(&self, table: &mut Vec<T>) {
        let entries = mem::take(table);
        table.extend(self.old.iter().map(|&id| entries[id as usize].clone()));
    }
}
