//! Puts a barrier on each side of every branch or loop that has one inside.
//!
//! A compiler that runs a group as loops over its items copies the code around a conditional
//! barrier for each way that the condition can go. This leaves it nothing to copy wrongly.

use std::{mem, slice};

use crate::rewrite::contains;
use crate::{Block, Stmt, walk};

pub(super) fn run(block: &mut Block) {
    let is_barrier = |statement: &Stmt| *statement == Stmt::Barrier;
    for mut statement in mem::take(block) {
        let is_fenced = statement.blocks().any(|inner| contains(inner, is_barrier));
        if is_fenced {
            statement.blocks_mut().for_each(run);
        }
        let all_come_out = is_fenced && !breaks_out(&statement);
        let fence_before = is_fenced.then_some(Stmt::Barrier);
        let fence_after = all_come_out.then_some(Stmt::Barrier);
        block.extend(fence_before.into_iter().chain([statement]).chain(fence_after));
    }
    block.dedup_by(|a, b| is_barrier(a) && is_barrier(b));
}

/// Whether an item might skip what follows the statement.
fn breaks_out(statement: &Stmt) -> bool {
    let (mut own_labels, mut found) = (Vec::new(), false);
    walk(slice::from_ref(statement), &mut |inner| match *inner {
        Stmt::Scope { label, .. } | Stmt::Loop { label, .. } | Stmt::For { label, .. } => {
            own_labels.push(label);
        }
        Stmt::Break(target) => found |= !own_labels.contains(&target),
        _ => {}
    });
    found
}
