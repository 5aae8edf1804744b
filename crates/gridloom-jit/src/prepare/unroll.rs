//! Unrolls short loops with constant bounds, so that their indices become constants.

use gridloom_ir::rewrite::{Edit, Table, copy, rewrite};
use gridloom_ir::{Constant, Kernel, Op, Stmt, walk};

/// The most statements that a loop may become, without and with a hint to unroll it.
const MOST_STATEMENTS: [u64; 2] = [256, 2048];

/// The most iterations of a loop that has no hint.
const MAX_TRIP_COUNT: u64 = 16;

/// The iterations that a loop makes unless it is left early, if they are known.
pub fn known_trip_count(statement: &Stmt, definitions: &Table<Op>) -> Option<u64> {
    let Stmt::For { start, end, step, .. } = *statement else { return None };
    let [start, end, step] =
        [definitions.integer(start)?, definitions.integer(end)?, definitions.integer(step)?];
    u64::try_from((end - start).max(0))
        .ok()?
        .checked_next_multiple_of(step as u64)?
        .checked_div(step as u64)
}

/// Returns whether any loop was unrolled.
pub fn run(kernel: &mut Kernel) -> bool {
    let (definitions, mut any) = (Table::definitions(&kernel.body), false);
    rewrite(kernel, |b, statement| {
        let (Some(trip_count), Stmt::For { label, counter, start, step, unroll, body, .. }) =
            (known_trip_count(statement, &definitions), &*statement)
        else {
            return Edit::Keep;
        };
        let (mut size, mut is_plain) = (0u64, true);
        walk(body, &mut |inner| {
            size += 1;
            is_plain &= !inner.is_loop() && inner.sync_scope().is_none();
        });
        let fits = size.max(1).saturating_mul(trip_count) <= MOST_STATEMENTS[usize::from(*unroll)];
        if !(is_plain && fits && (*unroll || trip_count <= MAX_TRIP_COUNT)) {
            return Edit::Keep;
        }
        let [start, step] = [start, step].map(|&value| definitions.integer(value).unwrap_or(0));
        let body = b.block(|b| {
            for iteration in 0..i128::from(trip_count) {
                let count = b.constant(Constant::of(b.type_of(*counter), start + iteration * step));
                copy(b, body, &[(*counter, count)]).into_iter().for_each(|inner| b.push(inner));
            }
        });
        b.push(Stmt::Scope { label: *label, body });
        any = true;
        Edit::Remove
    });
    any
}
