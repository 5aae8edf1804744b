//! Steps for atomic operations, which lanes perform one after another.

use gridloom_ir::{AtomicOp, BinaryOp, Scalar};

use super::access::{self, Place, Sharing};
use super::form::Form;
use super::functions;
use super::machine::{Machine, Slot, Step};
use super::simd::{Lane, by_type};
use super::transfer::Word;

pub fn atomic(op: AtomicOp, scalar: Scalar, place: Place, out: Slot, operand: Slot) -> Step {
    let combine = match op {
        AtomicOp::Load => return access::load_atomically(place, out),
        AtomicOp::Swap => None,
        AtomicOp::Add => Some(BinaryOp::Add),
        AtomicOp::Sub => Some(BinaryOp::Sub),
        AtomicOp::Min => Some(BinaryOp::Min),
        AtomicOp::Max => Some(BinaryOp::Max),
        AtomicOp::And => Some(BinaryOp::And),
        AtomicOp::Or => Some(BinaryOp::Or),
        AtomicOp::Xor => Some(BinaryOp::Xor),
    };
    let counts = op == AtomicOp::Add && scalar.is_integer();
    let function = combine.map(|op| functions::of_binary(op, scalar));
    by_type!(place.size, T => Box::new(move |machine| {
        let isa = machine.isa;
        place.produce(machine, out, |machine| match &function {
            _ if counts => update::<T, true>(machine, &place, operand, T::wrapping_add),
            _ => update::<T, false>(machine, &place, operand, |held, operand| match &function {
                Some(function) => T::of_bits(function.one(isa, &[held.bits(), operand.bits(), 0, 0])),
                None => operand,
            }),
        });
    }); 4 => u32, _ => u64)
}

/// Has each lane `combine` its operand into memory, and gives what each found there.
fn update<T: Word, const ADDS: bool>(
    machine: &mut Machine,
    place: &Place,
    operand: Slot,
    combine: impl Fn(T, T) -> T,
) -> Form {
    let register = machine.registers.take();
    let found = register.origin().cast::<T>();
    let operands = machine.operand(operand, size_of::<T>(), 1, 0);
    // SAFETY: addresses are in bounds and operands can be read in the active lanes, and the
    // register is free and has every lane.
    unsafe {
        let apply = |lane: usize, held: T| {
            found.add(lane).write(held);
            combine(held, operands.get(lane))
        };
        if let Form::Uniform(index) = machine.get(place.index) {
            // All the lanes take their turns in one atomic operation.
            let at = place.start::<T>(machine).add(index as usize);
            let turns = |held| machine.active.lanes().fold(held, |held, lane| apply(lane, held));
            if ADDS {
                let before = turns(T::of_bits(0)).fetch_add(at);
                for lane in machine.active.span().lanes() {
                    found.add(lane).write(combine(before, found.add(lane).read()));
                }
            } else {
                retry(at, turns);
            }
        } else if place.sharing == Sharing::Owned {
            place.each_lane(machine, |lane, at: *mut T| at.write(apply(lane, at.read())));
        } else if ADDS {
            place.each_lane(machine, |lane, at| {
                found.add(lane).write(operands.get::<T>(lane).fetch_add(at));
            });
        } else {
            place.each_lane(machine, |lane, at| retry(at, |held| apply(lane, held)));
        }
    }
    register.form()
}

/// Atomically replaces what is at an address with a function of it.
///
/// # Safety
/// The address is aligned and in bounds.
unsafe fn retry<T: Word>(at: *mut T, change: impl Fn(T) -> T) {
    // SAFETY: the caller's promise.
    unsafe {
        let mut held = T::load(at);
        loop {
            let new = change(held);
            // With relaxed ordering, writing back what is there is the same as reading it.
            if new.bits() == held.bits() {
                return;
            }
            let Err(changed) = T::exchange(at, held, new) else { return };
            held = changed;
        }
    }
}

pub fn compare_exchange(place: Place, out: Slot, expected: Slot, new: Slot) -> Step {
    by_type!(place.size, T => Box::new(move |machine| place.produce(machine, out, |machine| {
        let register = machine.registers.take();
        let found = register.origin().cast::<T>();
        let expected = machine.operand(expected, place.size, 1, 0);
        let new = machine.operand(new, place.size, 2, 0);
        // SAFETY: as in `update`.
        place.each_lane(machine, |lane, at| unsafe {
            retry(at, |held: T| {
                found.add(lane).write(held);
                if held == expected.get(lane) { new.get(lane) } else { held }
            });
        });
        register.form()
    })); 4 => u32, _ => u64)
}
