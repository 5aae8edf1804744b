//! Where C means something other than Rust does.

use bytemuck::Pod;
use gridloom_ir::{
    Access, BinaryOp, Builder, CompareOp, Constant, NativeQuery, Op, Scalar, UnaryOp, Value,
};

use crate::harness::{Device, buffer, each_device, id, output_row};

/// Compares a row of results from the device with one from the host, for each pair of `edges`.
fn compare_on_pairs<T: Pod + Into<Constant> + std::fmt::Debug>(
    device: &Device,
    edges: &[T],
    on_device: impl Fn(&mut Builder, Value, Value) -> Vec<Value>,
    on_host: impl Fn(T, T) -> Vec<u64>,
) {
    let pairs: Vec<_> = edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y])).collect();
    let scalar = edges[0].into().scalar();
    let mut b = Builder::new("pairs");
    let input = buffer(&mut b, scalar, Access::Read);
    let item = id(&mut b, NativeQuery::GlobalId);
    let first = b.binary_with(BinaryOp::Mul, item, 2);
    let second = b.binary_with(BinaryOp::Add, first, 1);
    let [x, y] = [first, second].map(|index| b.load(scalar, input, index));
    let row = on_device(&mut b, x, y);
    output_row(&mut b, &row);

    let (input, zeros) = (device.input(pairs.as_flattened()), vec![0u64; pairs.len() * row.len()]);
    let results = device.run(&b.finish(), vec![input], [edges.len(); 2], &zeros);
    for (&[x, y], actual) in pairs.iter().zip(results.chunks(row.len())) {
        assert_eq!(actual, on_host(x, y), "{scalar}: {x:?} and {y:?}");
    }
}

fn integer_row(b: &mut Builder, x: Value, y: Value) -> Vec<Value> {
    use {BinaryOp::*, UnaryOp::*};
    let mut row =
        [Add, Sub, Mul, Div, Rem, Shl, Shr, Min, Max].map(|op| b.binary(op, x, y)).to_vec();
    row.extend([Neg, Not, CountOnes, LeadingZeros, TrailingZeros].map(|op| b.unary(op, x)));
    row.extend([Div, Rem, Shl, Shr].map(|op| b.binary_with(op, x, -1)));
    let least = b.constant(Constant::lowest(b.type_of(x)));
    row.push(b.compare(CompareOp::Lt, least, x));
    let negated = b.unary(UnaryOp::Neg, x);
    row.push(b.compare(CompareOp::Lt, negated, y));
    let zero = b.constant_like(x, 0);
    for negated in [b.unary(Neg, y), b.binary(Sub, zero, y), b.binary_with(Mul, y, -1)] {
        row.push(b.binary_with(Shr, negated, -1));
    }
    row
}

macro_rules! check_integers {
    ($device:expr, $($ty:ty),*) => {$(
        let edges = [0, 1, 7, 33, 64, !0, <$ty>::MIN + 1, <$ty>::MIN, <$ty>::MAX];
        compare_on_pairs($device, &edges, integer_row, |x: $ty, y: $ty| {
            let divided = |y| [x.checked_div(y), x.checked_rem(y)].map(|it| it.unwrap_or(0));
            let shifted = |y: $ty| [x.wrapping_shl(y as u32), x.wrapping_shr(y as u32)];
            let counts = [x.count_ones(), x.leading_zeros(), x.trailing_zeros()];
            let row: &[&[$ty]] = &[
                &[x.wrapping_add(y), x.wrapping_sub(y), x.wrapping_mul(y)],
                &divided(y),
                &shifted(y),
                &[x.min(y), x.max(y), x.wrapping_neg(), !x],
                &counts.map(|count| count as $ty),
                &divided(!0),
                &shifted(!0),
                &[(<$ty>::MIN < x).into(), (x.wrapping_neg() < y).into()],
                &[y.wrapping_neg().wrapping_shr(u32::MAX); 3],
            ];
            row.concat().into_iter().map(|result| result as u64).collect()
        });
    )*};
}

#[test]
#[ignore = "needs a driver"]
fn integers_wrap_and_divide_as_in_rust() {
    each_device(|device| {
        check_integers!(device, i8, i16, u16, i32, u32, i64, u64);
    });
}

/// A float's bits, with every NaN as one.
fn bits(b: &mut Builder, float: Value) -> Value {
    let unsigned = b.type_of(float).unsigned();
    let (is_nan, bits) = (b.compare(CompareOp::Ne, float, float), b.bitcast(float, unsigned));
    let nan = b.constant_like(bits, 1);
    b.select(is_nan, nan, bits)
}

fn cast_row(b: &mut Builder, x: Value, _: Value) -> Vec<Value> {
    use Scalar::*;
    [I8, U8, I32, U32, I64, U64].map(|to| b.cast(x, to)).to_vec()
}

fn rounding_row(b: &mut Builder, x: Value, y: Value) -> Vec<Value> {
    let product = b.binary(BinaryOp::Mul, x, x);
    let row = [
        b.binary(BinaryOp::Sub, product, y),
        b.define(b.type_of(x), Op::MulAdd(x, x, y)),
        b.binary(BinaryOp::Div, x, y),
        b.unary(UnaryOp::Sqrt, x),
        b.unary(UnaryOp::Round, x),
        b.unary(UnaryOp::RoundTiesEven, x),
    ];
    row.map(|result| bits(b, result)).to_vec()
}

macro_rules! check_floats {
    ($device:expr, $ty:ty) => {
        let edges = [-0.9, 127.5, -129.0, 256.0, 2147483648.0, -3e9, 9.3e18, 1.9e19];
        let edges = [&edges[..], &[<$ty>::NAN, <$ty>::INFINITY, <$ty>::NEG_INFINITY]].concat();
        compare_on_pairs($device, &edges, cast_row, |x: $ty, _| {
            let narrow = [(x as i8).into(), (x as u8).into(), (x as i32).into(), (x as u32).into()];
            narrow.into_iter().chain([x as i64]).map(|it| it as u64).chain([x as u64]).collect()
        });
        let edges = [0.1, 0.01, -0.01, 2.5, 3.0, 7.0, 1e-3, 12345.678];
        compare_on_pairs($device, &edges, rounding_row, |x: $ty, y: $ty| {
            let row = [x * x - y, x.mul_add(x, y), x / y, x.sqrt(), x.round(), x.round_ties_even()];
            row.map(|result| if result.is_nan() { 1 } else { result.to_bits().into() }).to_vec()
        });
    };
}

#[test]
#[ignore = "needs a driver"]
fn floats_saturate_and_round_as_in_rust() {
    each_device(|device| {
        check_floats!(device, f32);
        if device.0.info().limits.f64 {
            check_floats!(device, f64);
        }
    });
}

#[test]
#[ignore = "needs a driver"]
fn float_literals_keep_their_bits() {
    let literals = [-0.0, 0.1, f32::MAX, f32::MIN_POSITIVE, f32::NEG_INFINITY, f32::NAN, 1e-45];
    let mut b = Builder::new("literals");
    let output = buffer(&mut b, Scalar::F32, Access::Disjoint);
    for (index, literal) in literals.into_iter().enumerate() {
        let (index, literal) = (b.constant(index), b.constant(literal));
        b.store(output, index, literal);
    }
    let kernel = b.finish();
    each_device(|device| {
        assert_eq!(device.run(&kernel, vec![], [1, 1], &[7u32; 7]), literals.map(f32::to_bits));
    });
}
