//! Every operation on edge values in every type, against [`gridloom_ir::evaluate`].
//!
//! A code generator has other instructions for an operand that varies by item, one that is uniform
//! and one that is a constant, and others again for a launch of one item. Each gets its turn.

use gridloom_ir::{
    Access, Address, AtomicOp, BinaryOp, CompareOp, Constant, Memory, Op, ParamId, Region, Scalar,
    Space, Type, UnaryOp, Value,
};

use super::SCALARS;
use super::edges::edges;
use super::sheet::{Items, Sheet, Source};

fn unary_ops(scalar: Scalar) -> &'static [UnaryOp] {
    use UnaryOp::*;
    match scalar {
        Scalar::Bool => &[Not],
        Scalar::F32 | Scalar::F64 => &[
            Neg,
            Abs,
            Sqrt,
            Floor,
            Ceil,
            Trunc,
            Round,
            RoundTiesEven,
            Cbrt,
            Exp,
            Exp2,
            ExpM1,
            Ln,
            Ln1p,
            Log2,
            Log10,
            Sin,
            Cos,
            Tan,
            Asin,
            Acos,
            Atan,
            Sinh,
            Cosh,
            Tanh,
            Asinh,
            Acosh,
            Atanh,
            Erf,
            Erfc,
            Gamma,
            LnGamma,
        ],
        _ if scalar.is_signed() => &[Neg, Not, CountOnes, LeadingZeros, TrailingZeros, Abs],
        _ => &[Neg, Not, CountOnes, LeadingZeros, TrailingZeros],
    }
}

fn binary_ops(scalar: Scalar) -> &'static [BinaryOp] {
    use BinaryOp::*;
    match scalar {
        Scalar::Bool => &[And, Or, Xor, Min, Max],
        Scalar::F32 | Scalar::F64 => {
            &[Add, Sub, Mul, Div, Rem, Min, Max, Minimum, Maximum, CopySign, Pow, Atan2, Hypot]
        }
        Scalar::U32 | Scalar::U64 => {
            &[Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max, MulHigh]
        }
        _ => &[Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max],
    }
}

fn apply_to_one(sheet: &mut Sheet, x: Value) {
    let from = sheet.launch.b.type_of(x);
    for &op in unary_ops(from) {
        sheet.apply(from, Op::Unary(op, x));
    }
    match from {
        Scalar::U16 => {
            let half = sheet.apply(Scalar::U32, Op::Cast(x));
            sheet.apply(Scalar::U32, Op::Unary(UnaryOp::HalfToSingle, half));
        }
        Scalar::F32 => {
            let single = sheet.apply(Scalar::U32, Op::Bitcast(x));
            sheet.apply(Scalar::U32, Op::Unary(UnaryOp::SingleToHalf, single));
        }
        _ => {}
    }
    if from.is_integer() {
        // Two shifts that make a rotation become one instruction.
        let [up, down] =
            [(BinaryOp::Shl, 5), (BinaryOp::Shr, from.bits() - 5)].map(|(op, amount)| {
                let amount = sheet.uniform(Source::Constant, Constant::of(from, amount.into()));
                sheet.apply(from, Op::Binary(op, x, amount))
            });
        sheet.apply(from, Op::Binary(BinaryOp::Or, up, down));
    }
    for to in SCALARS.into_iter().filter(|&to| to != from) {
        let cast = sheet.apply(to, Op::Cast(x));
        // A store of a narrow result would hide stray bits above it in the register.
        if to.is_integer() && to.size() < 8 {
            sheet.apply(Scalar::I64, Op::Cast(cast));
        }
        if to.size() == from.size() && ![from, to].contains(&Scalar::Bool) {
            sheet.apply(to, Op::Bitcast(x));
        }
    }
}

fn apply_to_two(sheet: &mut Sheet, x: Value, y: Value) {
    let scalar = sheet.launch.b.type_of(x);
    for &op in binary_ops(scalar) {
        let result = sheet.apply(scalar, Op::Binary(op, x, y));
        if scalar.is_integer() && scalar.size() < 8 {
            sheet.apply(Scalar::I64, Op::Cast(result));
        }
    }
    for op in [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le] {
        let holds = sheet.apply(Scalar::Bool, Op::Compare(op, x, y));
        sheet.apply(scalar, Op::Select(holds, x, y));
    }
}

fn apply_to_three(sheet: &mut Sheet, holds: Value, [x, y, z]: [Value; 3]) {
    let scalar = sheet.launch.b.type_of(x);
    sheet.apply(scalar, Op::Select(holds, x, y));
    if scalar.is_float() {
        sheet.apply(scalar, Op::MulAdd(x, y, z));
    }
}

/// Each atomic, on a scalar of the item's own that holds `held`, in a buffer or in `local` memory.
fn apply_atomics(sheet: &mut Sheet, local: Option<Memory>, [held, operand, new]: [Value; 3]) {
    let scalar = sheet.launch.b.type_of(held);
    let combined = |op| sheet.predict(scalar, Op::Binary(op, held, operand));
    let mut ops = vec![
        (Some(AtomicOp::Load), sheet.known(held).to_vec()),
        (Some(AtomicOp::Swap), sheet.known(operand).to_vec()),
        (Some(AtomicOp::Add), combined(BinaryOp::Add)),
        (Some(AtomicOp::Sub), combined(BinaryOp::Sub)),
        (Some(AtomicOp::Min), combined(BinaryOp::Min)),
        (Some(AtomicOp::Max), combined(BinaryOp::Max)),
    ];
    if scalar.is_integer() {
        ops.push((Some(AtomicOp::And), combined(BinaryOp::And)));
        ops.push((Some(AtomicOp::Or), combined(BinaryOp::Or)));
        ops.push((Some(AtomicOp::Xor), combined(BinaryOp::Xor)));
    }
    // A compare-exchange compares bits, in floats too.
    let bits = |sheet: &mut Sheet, value| sheet.apply(scalar.unsigned(), Op::Bitcast(value));
    let is_expected = Op::Compare(CompareOp::Eq, bits(sheet, held), bits(sheet, operand));
    let is_expected = sheet.apply(Scalar::Bool, is_expected);
    ops.push((None, sheet.predict(scalar, Op::Select(is_expected, new, held))));

    for (op, left) in ops {
        let at = |memory, index| {
            let address = Address { memory, index, guard: None, site: None };
            op.map_or(Op::CompareExchange(address, operand, new), |op| {
                Op::Atomic(op, address, operand)
            })
        };
        // An atomic whose result is unused may be another instruction.
        for is_used in [true, false] {
            // In a failure's message, what memory held stands where the index would.
            let blamed = at(local.unwrap_or(Memory::Param(ParamId(0))), held);
            let column = sheet.column(Access::ReadWrite, blamed, left.clone());
            let (memory, index) = local.map_or(column, |local| (local, sheet.item));
            let b = &mut sheet.launch.b;
            b.store(memory, index, held);
            let found = b.define(scalar, at(memory, index));
            if local.is_some() {
                let left = b.load(scalar, memory, index);
                b.store(column.0, column.1, left);
            }
            if is_used {
                sheet.show(found, blamed, sheet.known(held).to_vec());
            }
        }
    }
}

fn local_memory(sheet: &mut Sheet, scalar: Scalar) -> Memory {
    let ty = Type::Array(Type::from(scalar).into(), sheet.len());
    Memory::Region(sheet.launch.b.region(Region { name: "tile".into(), ty, space: Space::Local }))
}

/// A few hundred items, not a whole number of vectors, and a single item that loops.
fn launches(period: usize) -> [Items; 2] {
    [Items::Groups(period.div_ceil(3).max(70) | 1), Items::Turns(period)]
}

/// `len` of the choices, the same ones on every run.
fn drawn(choices: &[Constant], len: usize, seed: u64) -> Vec<Constant> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| choices[rng.usize(..choices.len())]).collect()
}

/// Calls `fill` with three varying operands, of which the first two make every pair of edges.
fn on_varying_operands(scalar: Scalar, fill: impl Fn(&mut Sheet, [Value; 3])) {
    let edges = edges(scalar);
    let pairs = edges.len().pow(2);
    for items in launches(pairs) {
        let mut sheet = Sheet::new("varying operands", items);
        let slowly = (0..pairs).map(|pair| edges[pair / edges.len()]).collect();
        let operands = [edges.clone(), slowly, drawn(&edges, pairs, 1)].map(|it| sheet.varying(it));
        fill(&mut sheet, operands);
        sheet.check();
    }
}

/// Calls `fill` with each edge as a uniform operand. It also gets another uniform operand, and two
/// varying ones, of which the first goes through every edge.
fn on_uniform_operands(
    scalar: Scalar,
    source: Source,
    fill: impl Fn(&mut Sheet, [Value; 2], [Value; 2]),
) {
    let edges = edges(scalar);
    let pairs: Vec<_> = edges.iter().copied().zip(drawn(&edges, edges.len(), 2)).collect();
    for items in launches(edges.len()) {
        for pairs in pairs.chunks(8) {
            let mut sheet = Sheet::new(&format!("uniform operands from a {source:?}"), items);
            let varying =
                [edges.clone(), drawn(&edges, edges.len(), 3)].map(|it| sheet.varying(it));
            for &pair in pairs {
                let uniform = <[_; 2]>::from(pair).map(|edge| sheet.uniform(source, edge));
                fill(&mut sheet, uniform, varying);
            }
            sheet.check();
        }
    }
}

#[test]
fn operations_on_varying_operands() {
    for scalar in SCALARS {
        on_varying_operands(scalar, |sheet, [x, y, z]| {
            let holds = sheet.varying(drawn(&edges(Scalar::Bool), sheet.known(y).len(), 4));
            apply_to_one(sheet, x);
            apply_to_two(sheet, x, y);
            apply_to_two(sheet, x, x);
            apply_to_three(sheet, holds, [x, y, z]);
            if scalar.is_float() {
                // This leaves the product's rounding error, which is lost if it is rounded twice.
                let product = sheet.apply(scalar, Op::Binary(BinaryOp::Mul, x, y));
                let negated = sheet.apply(scalar, Op::Unary(UnaryOp::Neg, product));
                sheet.apply(scalar, Op::MulAdd(x, y, negated));
            }
        });
    }
}

fn check_uniform_operands(source: Source) {
    for scalar in SCALARS {
        on_uniform_operands(scalar, source, |sheet, [u, v], [x, y]| {
            apply_to_one(sheet, u);
            for (a, b) in [(x, u), (u, x), (u, v)] {
                apply_to_two(sheet, a, b);
            }
            let [no, yes] = [false, true].map(|holds| sheet.uniform(source, holds.into()));
            let varies = sheet.apply(Scalar::Bool, Op::Compare(CompareOp::Lt, x, y));
            for operands in [[u, x, y], [x, u, y], [x, y, u], [u, v, x], [u, v, v]] {
                [no, yes, varies].into_iter().for_each(|it| apply_to_three(sheet, it, operands));
            }
        });
    }
}

#[test]
fn operations_on_parameters() {
    check_uniform_operands(Source::Parameter);
}

#[test]
fn operations_on_loads_from_a_fixed_index() {
    check_uniform_operands(Source::Load);
}

#[test]
fn operations_on_constants() {
    check_uniform_operands(Source::Constant);
}

#[test]
fn atomics_leave_their_result_and_give_what_was_there() {
    for scalar in SCALARS.into_iter().filter(|scalar| scalar.size() >= 4) {
        for is_local in [false, true] {
            let apply = |sheet: &mut Sheet, operands| {
                let local = is_local.then(|| local_memory(sheet, scalar));
                apply_atomics(sheet, local, operands);
            };
            on_varying_operands(scalar, apply);
            for source in [Source::Parameter, Source::Constant] {
                on_uniform_operands(scalar, source, |sheet, [u, v], [x, _]| {
                    apply(sheet, [x, u, v])
                });
            }
        }
    }
}
