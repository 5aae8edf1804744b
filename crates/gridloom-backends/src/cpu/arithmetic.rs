//! Steps for pure operations.
//!
//! Each tries a shortcut that keeps an index affine or a condition a run of lanes, at a cost that
//! does not depend on the size of the block. Failing that, it computes every lane.

use gridloom_ir::{BinaryOp, CompareOp, Scalar, UnaryOp};

use super::division::{self, divide_affine};
use super::form::{Affine, Bounds, Form, number, truncate};
use super::functions;
use super::machine::{Machine, Slot, Step};
use super::mask::Span;
use super::simd::Function;

/// A step that computes `function`, unless `shortcut` knows the result.
fn step<const N: usize>(
    (out, result): (Slot, Scalar),
    inputs: [(Slot, Scalar); N],
    function: Box<dyn Function>,
    shortcut: impl Fn(&Machine, [Form; N]) -> Option<Form> + Send + Sync + 'static,
) -> Step {
    let (out, inputs) = ((out, result.size()), inputs.map(|(slot, scalar)| (slot, scalar.size())));
    Box::new(move |machine| {
        let mut forms = [Form::Uniform(0); N];
        for position in 0..N {
            forms[position] = machine.get(inputs[position].0);
        }
        match shortcut(machine, forms) {
            Some(form) => machine.define(out.0, form),
            None => machine.compute(&*function, out, &inputs),
        }
    })
}

/// A step with no shortcut, whose operands have the type of its result.
pub fn plain<const N: usize>(
    function: Box<dyn Function>,
    scalar: Scalar,
    out: Slot,
    inputs: [Slot; N],
) -> Step {
    step((out, scalar), inputs.map(|slot| (slot, scalar)), function, |_, _| None)
}

pub fn unary(op: UnaryOp, scalar: Scalar, out: Slot, a: Slot) -> Step {
    let function = functions::of_unary(op, scalar);
    let (result, inputs) = ((out, scalar), [(a, scalar)]);
    match op {
        UnaryOp::Not if scalar == Scalar::Bool => {
            step(result, inputs, function, |machine, [a]| negation(a, machine.active.span()))
        }
        UnaryOp::Neg if scalar.is_integer() => step(result, inputs, function, move |_, [a]| {
            Some(a.affine()?.times(u64::MAX).form(scalar))
        }),
        _ => plain(function, scalar, out, [a]),
    }
}

pub fn binary(op: BinaryOp, scalar: Scalar, out: Slot, a: Slot, b: Slot) -> Step {
    let function = functions::of_binary(op, scalar);
    macro_rules! with {
        ($shortcut:expr) => {
            step((out, scalar), [(a, scalar), (b, scalar)], function, $shortcut)
        };
    }
    let amount = move |bits: u64| bits & u64::from(scalar.bits() - 1);
    match op {
        _ if scalar.is_float() => plain(function, scalar, out, [a, b]),
        BinaryOp::And if scalar == Scalar::Bool => with!(|machine, forms| match forms {
            [Form::Uniform(0), _] | [_, Form::Uniform(0)] => Some(Form::Uniform(0)),
            [Form::Uniform(_), other] | [other, Form::Uniform(_)] => Some(other),
            [Form::Run(a), Form::Run(b)] => {
                Some(Form::run(a.intersection(b), machine.active.span()))
            }
            _ => None,
        }),
        BinaryOp::Or if scalar == Scalar::Bool => with!(|_, forms| match forms {
            [Form::Uniform(0), other] | [other, Form::Uniform(0)] => Some(other),
            [Form::Uniform(_), _] | [_, Form::Uniform(_)] => Some(Form::Uniform(1)),
            _ => None,
        }),
        _ if scalar == Scalar::Bool => plain(function, scalar, out, [a, b]),
        BinaryOp::Add => with!(move |_, forms| match forms {
            [Form::Uniform(0), other] | [other, Form::Uniform(0)] => Some(other),
            [a, b] => Some(a.affine()?.zip(b.affine()?, u64::wrapping_add).form(scalar)),
        }),
        BinaryOp::Sub => with!(move |_, [a, b]| {
            Some(a.affine()?.zip(b.affine()?, u64::wrapping_sub).form(scalar))
        }),
        BinaryOp::Mul => with!(move |_, forms| match forms {
            [Form::Uniform(1), other] | [other, Form::Uniform(1)] => Some(other),
            [a, Form::Uniform(factor)] | [Form::Uniform(factor), a] => {
                Some(a.affine()?.times(factor).form(scalar))
            }
            _ => None,
        }),
        BinaryOp::Shl => with!(move |_, [a, b]| {
            let Form::Uniform(bits) = b else { return None };
            Some(a.affine()?.times(1 << amount(bits)).form(scalar))
        }),
        BinaryOp::Shr => with!(move |machine, forms| {
            let [a @ Form::Affine(_), Form::Uniform(bits)] = forms else { return None };
            Some(divide_affine(machine, a, 1 << amount(bits), scalar)?.0)
        }),
        BinaryOp::And => with!(move |machine, forms| match forms {
            [a @ Form::Affine(_), Form::Uniform(low)] if low.wrapping_add(1).is_power_of_two() => {
                Some(divide_affine(machine, a, low + 1, scalar)?.1)
            }
            _ => None,
        }),
        BinaryOp::Div | BinaryOp::Rem => division::divide(op, scalar, out, a, b),
        BinaryOp::Min | BinaryOp::Max => with!(move |machine, [a, b]| {
            let Form::Uniform(a_is_less) = order(machine, CompareOp::Le, scalar, a, b)? else {
                return None;
            };
            Some(if (a_is_less != 0) == (op == BinaryOp::Min) { a } else { b })
        }),
        _ => plain(function, scalar, out, [a, b]),
    }
}

pub fn compare(op: CompareOp, scalar: Scalar, out: Slot, a: Slot, b: Slot) -> Step {
    let function = functions::of_comparison(op, scalar);
    step((out, Scalar::Bool), [(a, scalar), (b, scalar)], function, move |machine, forms| {
        match forms {
            [a @ Form::Affine(_), b] | [a, b @ Form::Affine(_)] => order(machine, op, scalar, a, b),
            _ => None,
        }
    })
}

/// Compares two affine or uniform integers.
fn order(machine: &Machine, op: CompareOp, scalar: Scalar, a: Form, b: Form) -> Option<Form> {
    let (a, b) = (machine.bounds(a, scalar)?, machine.bounds(b, scalar)?);
    let span = machine.active.span();
    let below = |a, b, slack| lanes_below(a, b, slack, span);
    match op {
        CompareOp::Lt => Some(Form::run(below(&a, &b, 0)?, span)),
        CompareOp::Le => Some(Form::run(below(&a, &b, 1)?, span)),
        CompareOp::Eq | CompareOp::Ne => {
            let equal = Form::run(below(&a, &b, 1)?.intersection(below(&b, &a, 1)?), span);
            if op == CompareOp::Eq { Some(equal) } else { negation(equal, span) }
        }
    }
}

/// The lanes of `span` in which `a < b + slack`, if they are known to be consecutive.
#[inline(always)]
fn lanes_below(a: &Bounds, b: &Bounds, slack: i128, span: Span) -> Option<Span> {
    if a.most < b.least + slack {
        return Some(span);
    }
    if a.least >= b.most + slack {
        return Some(Span::default());
    }
    if a.skip != b.skip {
        return None;
    }
    // It holds where `lane * slope < lead`.
    let slope = a.step.checked_sub(b.step)?;
    let lead = i64::try_from(b.base + slack - a.base).ok()?;
    let lane = |lane: i64| lane.clamp(span.start as i64, span.end as i64) as usize;
    Some(match slope {
        0 if lead > 0 => span,
        0 => Span::default(),
        1.. => Span { end: lane(lead.checked_sub(1)?.div_euclid(slope) + 1), ..span },
        _ => {
            let last_above = lead.checked_neg()?.div_euclid(slope.checked_neg()?);
            Span { start: lane(last_above.saturating_add(1)), ..span }
        }
    })
}

fn negation(a: Form, span: Span) -> Option<Form> {
    match a {
        Form::Uniform(bits) => Some(Form::Uniform(bits ^ 1)),
        Form::Run(run) if run.start <= span.start => {
            Some(Form::run(Span { start: run.end, ..span }, span))
        }
        Form::Run(run) if run.end >= span.end => {
            Some(Form::run(Span { end: run.start, ..span }, span))
        }
        _ => None,
    }
}

pub fn select(scalar: Scalar, out: Slot, condition: Slot, a: Slot, b: Slot) -> Step {
    let inputs = [(condition, Scalar::Bool), (a, scalar), (b, scalar)];
    step((out, scalar), inputs, functions::select(scalar), |_, forms| match forms {
        [Form::Uniform(holds), a, b] => Some(if holds != 0 { a } else { b }),
        _ => None,
    })
}

/// Rust's `as`, where it changes the bits or their number.
pub fn cast(from: Scalar, to: Scalar, out: Slot, a: Slot) -> Step {
    let (function, integers) = (functions::cast(from, to), from.is_integer() && to.is_integer());
    step((out, to), [(a, from)], function, move |machine, [a]| match a {
        _ if !integers => None,
        Form::Uniform(bits) => Some(Form::Uniform(truncate(number(bits, from) as u64, to))),
        Form::Affine(_) if to.size() < from.size() => Some(a),
        _ => Some(machine.bounds(a, from)?.affine().form(to)),
    })
}

/// The same bits as another type of the same size.
pub fn reinterpret(to: Scalar, out: Slot, a: Slot) -> Step {
    Box::new(move |machine| {
        let form = match machine.get(a) {
            // Only an integer may be affine, and only a `bool` a run.
            form @ (Form::Affine(_) | Form::Run(_))
                if to.is_float() || matches!(form, Form::Run(_)) =>
            {
                let register = machine.registers.take();
                machine.spell_out(&form, to.size(), machine.active.span(), register);
                register.form()
            }
            form => form,
        };
        machine.define(out, form);
    })
}

/// The global id along a dimension.
pub fn global_id(dimension: usize, out: Slot) -> Step {
    Box::new(move |machine| {
        let tile = machine.tile;
        let (base, extent) = (tile.origin[dimension] as u64, tile.extent[dimension]);
        let [width, height, depth] = tile.extent;
        let (inner, outer) = [(1, height * depth), (width, depth), (width * height, 1)][dimension];
        let form = match (extent, inner, outer) {
            (1, _, _) => Form::Uniform(base),
            (_, 1, 1) => Form::Affine(Affine { base, step: 1, skip: 0 }),
            _ if dimension == 0 => {
                Form::Affine(Affine { base, step: 1, skip: (width as u64).wrapping_neg() })
            }
            (_, _, 1) if inner == width => Form::Affine(Affine { base, step: 0, skip: 1 }),
            _ => {
                let register = machine.registers.take();
                // SAFETY: the register is free.
                let ids = unsafe { register.lanes::<u64>() };
                let ids = ids[..inner * extent * outer].chunks_mut(inner);
                ids.zip((base..base + extent as u64).cycle()).for_each(|(ids, id)| ids.fill(id));
                register.form()
            }
        };
        machine.define(out, form);
    })
}
