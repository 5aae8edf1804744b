//! Passes that make a kernel smaller without changing what it does. They suit either stage.

mod compact;
mod dead_code;
mod evaluate;
mod fold;
mod forward_variables;
mod identities;
mod make_selects;
mod prove_bounds;
mod remove_scopes;
#[cfg(test)]
mod tests;

pub use evaluate::evaluate;

use crate::{Kernel, walk};

/// One pass feeds another, so they are repeated; this keeps the whole linear.
const MAX_ROUNDS: usize = 8;

/// Folds constants, drops the checks that cannot fail, and removes whatever is not needed.
pub fn simplify(kernel: &mut Kernel) {
    let mut before = statements(kernel);
    for round in 0..MAX_ROUNDS {
        remove_scopes::run(kernel);
        forward_variables::run(kernel);
        fold::run(kernel);
        prove_bounds::run(kernel);
        dead_code::run(kernel);
        make_selects::run(kernel);
        let after = statements(kernel);
        if std::mem::replace(&mut before, after) == after && round > 0 {
            break;
        }
    }
    compact::run(kernel);
}

fn statements(kernel: &Kernel) -> usize {
    let mut count = 0;
    walk(&kernel.body, &mut |_| count += 1);
    count
}
