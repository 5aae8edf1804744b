//! Dissolves the scopes that nothing leaves early, which inlining leaves around every helper.

use crate::rewrite::{Edit, rewrite};
use crate::{Block, Kernel, Label, Stmt};

pub(super) fn run(kernel: &mut Kernel) {
    let mut breaks = vec![0usize; kernel.labels as usize];
    rewrite(kernel, |builder, statement| match statement {
        Stmt::Break(label) => {
            breaks[label.0 as usize] += 1;
            Edit::Keep
        }
        Stmt::Scope { label, body } => {
            if drop_final_breaks(body, *label) < breaks[label.0 as usize] {
                return Edit::Keep;
            }
            body.drain(..).for_each(|inner| builder.push(inner));
            Edit::Remove
        }
        _ => Edit::Keep,
    });
}

/// Removes the breaks to `label` that would reach the end of `block` anyway, and counts them.
fn drop_final_breaks(block: &mut Block, label: Label) -> usize {
    let own = usize::from(block.pop_if(|last| *last == Stmt::Break(label)).is_some());
    match block.last_mut() {
        Some(Stmt::If { then, otherwise, .. }) => {
            own + drop_final_breaks(then, label) + drop_final_breaks(otherwise, label)
        }
        _ => own,
    }
}
