//! Operations in which the items of a group, which are all the lanes of the tile, exchange values.
//!
//! Floats round differently in another order, so generated code must use the same trees as these.

use std::cell::Cell;

use gridloom_ir::{Collective, Scalar, Scope};

use super::arithmetic::{self, Function, once};
use super::lanes::Lanes;
use super::machine::{Row, fill};

/// The items in a sub-group, as on the commonest GPUs.
pub const SUBGROUP_WIDTH: usize = 32;

/// Replaces each item's value with its result. The group's rows have `width` items.
pub fn combine(scope: Scope, collective: Collective, scalar: Scalar, items: &Row, width: usize) {
    let op = arithmetic::exact(collective.operator(), scalar);
    match (collective, scope) {
        (Collective::Reduce(_), Scope::Row) => {
            items.chunks(width).for_each(|row| reduce(op, row, 1));
        }
        (Collective::Reduce(_), Scope::Column) => {
            (0..width).for_each(|column| reduce(op, &items[column..], width));
        }
        (Collective::Reduce(_), _) => reduce(op, items, 1),
        (Collective::InclusiveScan(_), _) => scan(op, items),
        (Collective::ExclusiveScan(operator), _) => {
            scan(op, items);
            let mut before = operator.identity(scalar).bits();
            items.iter().for_each(|item| before = item.replace(before));
        }
    }
}

/// Gives every `step`th item their total, by folding the upper half onto the lower repeatedly.
/// For five items that is `((a0 + a4) + a2) + (a1 + a3)`.
fn reduce(op: Function<2>, items: &Row, step: usize) {
    let item = |at: usize| &items[at * step];
    let mut len = items.len().div_ceil(step);
    while len > 1 {
        let half = len.next_power_of_two() / 2;
        for at in 0..len - half {
            item(at).set(once(op, item(at).get(), item(at + half).get()));
        }
        len = half;
    }
    items.iter().step_by(step).for_each(|item| item.set(items[0].get()));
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
