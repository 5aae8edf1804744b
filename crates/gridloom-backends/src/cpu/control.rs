//! Steps for branches, loops and variables. Lanes that part ways run one side after the other.

use std::mem;

use gridloom_ir::{Label, Scalar, Variable};

use super::form::{Form, number, truncate};
use super::machine::{Machine, Slot, Step};

pub fn branch(condition: Slot, then: Vec<Step>, otherwise: Vec<Step>) -> Step {
    Box::new(move |machine| match machine.get(condition) {
        Form::Uniform(0) => machine.run(&otherwise),
        Form::Uniform(_) => machine.run(&then),
        _ => diverge(machine, condition, &then, &otherwise),
    })
}

fn diverge(machine: &mut Machine, condition: Slot, then: &[Step], otherwise: &[Step]) {
    let taken = machine.lanes_where(condition);
    if taken.is_empty() {
        return machine.run(otherwise);
    }
    if taken.count() == machine.active.count() {
        return machine.run(then);
    }
    let others = mem::replace(&mut machine.active, taken).without(&taken);
    machine.run(then);
    let arrived = mem::replace(&mut machine.active, others);
    machine.run(otherwise);
    machine.active.absorb(&arrived);
}

pub fn scope(label: Label, body: Vec<Step>) -> Step {
    Box::new(move |machine| {
        machine.run(&body);
        rejoin(machine, label);
    })
}

pub fn repeat(label: Label, body: Vec<Step>) -> Step {
    Box::new(move |machine| {
        while !machine.active.is_empty() {
            machine.run(&body);
        }
        rejoin(machine, label);
    })
}

/// A counted loop: `body` runs between a `test` that leaves it and an `advance` of the counter.
pub fn count(
    label: Label,
    scalar: Scalar,
    [counter, end, step]: [Slot; 3],
    [test, body, advance]: [Vec<Step>; 3],
) -> Step {
    Box::new(move |machine| {
        if let (Form::Uniform(start), Form::Uniform(end), Form::Uniform(step)) =
            (machine.get(counter), machine.get(end), machine.get(step))
        {
            let (mut count, end) = (number(start, scalar), number(end, scalar));
            while count < end && !machine.active.is_empty() {
                machine.define(counter, Form::Uniform(truncate(count as u64, scalar)));
                machine.run(&body);
                count += i128::from(step);
            }
        } else {
            while !machine.active.is_empty() {
                [&test, &body, &advance].into_iter().for_each(|steps| machine.run(steps));
            }
        }
        rejoin(machine, label);
    })
}

fn rejoin(machine: &mut Machine, label: Label) {
    let waiting = &mut machine.waiting[label.0 as usize];
    machine.active.absorb(waiting);
    waiting.clear();
}

pub fn leave(label: Label) -> Step {
    Box::new(move |machine| {
        machine.waiting[label.0 as usize].absorb(&machine.active);
        machine.active.clear();
    })
}

pub fn copy(out: Slot, from: Slot) -> Step {
    Box::new(move |machine| machine.define(out, machine.get(from)))
}

/// Sets a variable that no inactive lane will read again.
pub fn replace(variable: Variable, slot: Slot, from: Slot) -> Step {
    Box::new(move |machine| {
        machine.readers[variable.0 as usize] = machine.active_readers();
        machine.define(slot, machine.get(from));
    })
}

/// Sets a variable in the active lanes.
pub fn assign(variable: Variable, slot: Slot, from: Slot, size: usize) -> Step {
    Box::new(move |machine| {
        machine.assign(slot, machine.readers[variable.0 as usize], from, size);
    })
}
