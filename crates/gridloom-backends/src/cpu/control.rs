//! Steps for branches, loops and variables. Lanes that part ways run one side after the other.

use std::mem;

use gridloom_ir::{Label, Variable};

use super::form::Form;
use super::machine::{Machine, Slot, Step};

pub fn branch(condition: Slot, then: Vec<Step>, otherwise: Vec<Step>) -> Step {
    Box::new(move |machine| match machine.get(condition) {
        Form::Uniform(0) => machine.run(&otherwise),
        Form::Uniform(_) => machine.run(&then),
        condition => diverge(machine, condition, &then, &otherwise),
    })
}

fn diverge(machine: &mut Machine, condition: Form, then: &[Step], otherwise: &[Step]) {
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
        machine.assign(slot, machine.readers[variable.0 as usize], machine.get(from), size);
    })
}
