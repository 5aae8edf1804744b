//! Integer division, which avoids the processor's slow scalar one when the divisor is uniform.

use gridloom_ir::{BinaryOp, Scalar};

use super::form::{Affine, Form, number};
use super::functions;
use super::machine::{Machine, Slot, Step};

/// The step for `Div` or `Rem`.
pub fn divide(op: BinaryOp, scalar: Scalar, out: Slot, a: Slot, b: Slot) -> Step {
    let (wants_quotient, size) = (op == BinaryOp::Div, scalar.size());
    let by_bits = if wants_quotient { BinaryOp::Shr } else { BinaryOp::And };
    let [general, by_bits, multiply, subtract] =
        [op, by_bits, BinaryOp::Mul, BinaryOp::Sub].map(|op| functions::of_binary(op, scalar));
    let by_reciprocal = functions::divide_by_reciprocal(scalar);
    let [out, a, b] = [out, a, b].map(|slot| (slot, size));
    let [partial, first, second] = Slot::SCRATCH.map(|slot| (slot, size));
    Box::new(move |machine| {
        let (dividend @ (Form::Affine(_) | Form::Lanes(_)), Form::Uniform(divisor @ 1..)) =
            (machine.get(a.0), machine.get(b.0))
        else {
            return machine.compute(&*general, out, &[a, b]);
        };
        if number(divisor, scalar) > 0
            && let Some((quotient, remainder)) = divide_affine(machine, dividend, divisor, scalar)
        {
            machine.define(out.0, if wants_quotient { quotient } else { remainder });
        } else if !scalar.is_signed() && divisor.is_power_of_two() {
            let bits = if wants_quotient { divisor.ilog2().into() } else { divisor - 1 };
            machine.define(first.0, Form::Uniform(bits));
            machine.compute(&*by_bits, out, &[a, first]);
        } else if matches!(scalar, Scalar::U32 | Scalar::U64) {
            let (multiplier, shift) = functions::reciprocal(divisor, scalar);
            machine.define(first.0, Form::Uniform(multiplier));
            machine.define(second.0, Form::Uniform(shift));
            if wants_quotient {
                return machine.compute(&*by_reciprocal, out, &[a, first, second]);
            }
            // Only the final result may go straight to memory.
            let destination = machine.destination.take();
            machine.compute(&*by_reciprocal, partial, &[a, first, second]);
            machine.compute(&*multiply, partial, &[partial, b]);
            machine.destination = destination;
            machine.compute(&*subtract, out, &[a, partial]);
        } else {
            machine.compute(&*general, out, &[a, b]);
        }
    })
}

/// The quotient and remainder of an affine value, if one of the two is the same in every lane.
pub fn divide_affine(
    machine: &Machine,
    a: Form,
    divisor: u64,
    scalar: Scalar,
) -> Option<(Form, Form)> {
    let bounds = machine.bounds(a, scalar).filter(|bounds| bounds.least >= 0)?;
    let (least, affine) = (bounds.least as u64, bounds.affine());
    let quotient =
        if divisor.is_power_of_two() { least >> divisor.ilog2() } else { least / divisor };
    let whole = quotient * divisor;
    if bounds.most as u64 - whole < divisor {
        let remainder = Affine { base: affine.base.wrapping_sub(whole), ..affine };
        return Some((Form::Uniform(quotient), remainder.form(scalar)));
    }
    let signed = i64::try_from(divisor).ok()?;
    (bounds.step % signed == 0 && bounds.skip % signed == 0).then(|| {
        let quotient = Affine {
            base: bounds.base.div_euclid(divisor.into()) as u64,
            step: (bounds.step / signed) as u64,
            skip: (bounds.skip / signed) as u64,
        };
        (quotient.form(scalar), Form::Uniform(least - whole))
    })
}
