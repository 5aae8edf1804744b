//! Operations in which the items of a group, which are all the lanes of the tile, exchange values.
//!
//! Floats round differently in another order, so generated code must use the same trees as these.

use std::cell::Cell;

use gridloom_ir::{Collective, Scalar};
use gridloom_jit::SUBGROUP_WIDTH;

use super::arithmetic::{self, Function, once};
use super::lanes::Lanes;
use super::machine::{Row, fill};

/// Replaces each item's value with its result.
pub fn combine(collective: Collective, scalar: Scalar, items: &Row) {
    let op = arithmetic::exact(collective.operator(), scalar);
    match collective {
        Collective::Reduce(_) => reduce(op, items),
        Collective::InclusiveScan(_) => scan(op, items),
        Collective::ExclusiveScan(operator) => {
            scan(op, items);
            let mut before = operator.identity(scalar).bits();
            items.iter().for_each(|item| before = item.replace(before));
        }
    }
}

/// Gives every item their total, by folding the upper half onto the lower repeatedly.
/// For five items that is `((a0 + a4) + a2) + (a1 + a3)`.
fn reduce(op: Function<2>, items: &Row) {
    let mut len = items.len();
    while len > 1 {
        let half = len.next_power_of_two() / 2;
        for at in 0..len - half {
            items[at].set(once(op, items[at].get(), items[at + half].get()));
        }
        len = half;
    }
    items.iter().for_each(|item| item.set(items[0].get()));
}

/// Sklansky's scan: in blocks of 2, 4, 8 and so on, the upper half takes in the lower half's total.
fn scan(op: Function<2>, items: &Row) {
    let mut half = 1;
    while half < items.len() {
        for (lower, upper) in items.chunks(2 * half).filter_map(|it| it.split_at_checked(half)) {
            upper.iter().for_each(|item| item.set(once(op, lower[half - 1].get(), item.get())));
        }
        half *= 2;
    }
}

pub fn shuffle(out: &Row, values: &Row, from: &Row, active: &Lanes) {
    fill(out, active, |lane| {
        let first = lane - lane % SUBGROUP_WIDTH;
        values.get(first + from[lane].get() as usize % SUBGROUP_WIDTH).map_or(0, Cell::get)
    });
}

pub fn ballot(out: &Row, votes: &Lanes) {
    for (number, subgroup) in out.chunks(SUBGROUP_WIDTH).enumerate() {
        subgroup.iter().for_each(|item| item.set(votes.in_subgroup(number).into()));
    }
}
