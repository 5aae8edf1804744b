//! Puts the checks of a straight run of statements under one branch at its end.
//!
//! A guard keeps each access safe meanwhile. With no branch between them, a GPU has all the loads
//! of the run in flight together.

use std::mem;

use crate::rewrite::rebuild;
use crate::{BinaryOp, Block, Builder, Kernel, Stmt};

/// Each waiting check keeps its details in registers.
const MOST_WAITING: usize = 8;

pub(super) fn run(kernel: &mut Kernel) {
    rebuild(kernel, append);
}

fn append(b: &mut Builder, block: Block) {
    let mut waiting = Vec::new();
    for mut statement in block {
        // An item's faults are still reported in order, and before any loop asks about them.
        let ends_run = statement.blocks().next().is_some() || matches!(statement, Stmt::Break(_));
        if ends_run || waiting.len() == MOST_WAITING {
            flush(b, mem::take(&mut waiting));
        }
        for inner in statement.blocks_mut() {
            *inner = b.block(|b| append(b, mem::take(inner)));
        }
        match statement {
            Stmt::Check { .. } => waiting.push(statement),
            _ => b.push(statement),
        }
    }
    flush(b, waiting);
}

fn flush(b: &mut Builder, checks: Block) {
    let conditions = checks.iter().map(|check| check.operands()[0]);
    match conditions.reduce(|all, holds| b.binary(BinaryOp::And, all, holds)) {
        Some(condition) if checks.len() > 1 => {
            b.push(Stmt::If { condition, then: Vec::new(), otherwise: checks });
        }
        _ => checks.into_iter().for_each(|check| b.push(check)),
    }
}
