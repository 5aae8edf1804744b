//! The values at which an operation is most likely to go wrong.

use gridloom_ir::{Constant, Scalar};

use super::float;

pub fn edges(scalar: Scalar) -> Vec<Constant> {
    let all = if scalar.is_float() { floats(scalar) } else { integers(scalar) };
    let mut edges = Vec::new();
    for edge in all {
        if !edges.contains(&edge) {
            edges.push(edge);
        }
    }
    edges
}

fn integers(scalar: Scalar) -> Vec<Constant> {
    let width = i128::from(scalar.bits());
    let (top, half) = (1 << (width - 1), 1 << (width / 2));
    // Division by 7 needs a multiplier that is wider than the type.
    let divisors = [0, 1, 2, 3, 7, 10, 641, -1, -2, -3, -7, -8];
    let shifts = [width - 1, width, width + 1];
    let ends = [top - 1, top, top + 1, top / 2, half - 1, half, half / 2];
    // Each is just past a tie as a float, so rounding in two steps gives the wrong neighbour.
    let roundings =
        [(1 << 24) + 1, (1 << 53) + 1, (1 << 62) + (1 << 38) + 1, top + (top >> 24) + 1];
    let others = [top + (top >> 53) + 1, 0x1234_5678_9abc_def1];
    let numbers = [&divisors[..], &shifts, &ends, &roundings, &others].concat();
    numbers.into_iter().map(|number| Constant::of(scalar, number)).collect()
}

fn floats(scalar: Scalar) -> Vec<Constant> {
    let of = |value| float(scalar, value);
    let step = |value, by| Constant::from_bits(scalar, of(value).bits().wrapping_add_signed(by));
    let (least_normal, digits) = match scalar {
        Scalar::F32 => (f32::MIN_POSITIVE.into(), f32::MANTISSA_DIGITS),
        _ => (f64::MIN_POSITIVE, f64::MANTISSA_DIGITS),
    };
    let power = |exponent: u32| (1u128 << exponent) as f64;
    let (infinity, whole) = (f64::INFINITY, power(digits - 1));
    let special = [0.0, -0.0, infinity, -infinity, f64::NAN, -f64::NAN, least_normal];
    let ordinary = [1.0, -1.0, 0.1, -0.9, 3.0, 88.5, 1e-40, 1e39];
    let ties = [0.5, -0.5, 1.5, -2.5, whole - 0.5, whole + 1.0];
    let narrow_limits = [127.5, -129.0, 256.0, 32768.0, -32769.0, 65535.5];
    let wide_limits = [31, 32, 63, 64].map(power);
    let negative_limits = [-power(31), -power(63)];
    let values = [&special[..], &ordinary, &ties, &narrow_limits, &wide_limits, &negative_limits];
    let neighbours = [step(0.0, 1), step(0.5, -1), step(1.0, 1), step(infinity, -1)];
    let below_limits = wide_limits.map(|limit| step(limit, -1));
    values.concat().into_iter().map(of).chain(neighbours).chain(below_limits).collect()
}
