//! The values on which operations are most likely to go wrong.

use gridloom::Departure;
use gridloom::prelude::*;

/// Both ends of the range, shift amounts around each width, and numbers that round as floats.
pub fn integers<T: Integer>() -> Vec<T> {
    let small = [0, 1, 2, 3, 7, 8, 16, 31, 32, 33, 64, 100, -1, -2, -7, -64];
    let large = [(1 << 24) + 1, 1 << 31, (1 << 53) + 1, (1 << 60) + (1 << 36) + 1];
    let patterns = [0x5a5a_5a5a_5a5a_5a5a, -0x0123_4567_89ab_cdef_i64];
    let ends = [T::MIN, T::MIN + T::ONE, T::MAX - T::ONE, T::MAX];
    small.into_iter().chain(large).chain(patterns).map(T::of).chain(ends).collect()
}

/// Ties, the ends of the integer types and special values, with both signs. A device that
/// flushes denormals gets no number that could give one.
pub fn floats<T: Float>(device: &Device) -> Vec<T> {
    let two = |power| 2f64.powi(power);
    let mut sizes =
        [0.1, 0.5, 1.0, 1.5, 2.5, 3.0, 127.5, 129.0, 256.0, 65535.9].map(T::of).to_vec();
    sizes.extend([two(23) + 1.0, two(31), two(32), two(52) + 1.0].map(T::of));
    sizes.push(T::of(0.5) - T::EPSILON / T::of(4));
    sizes.extend([T::ZERO, T::INFINITY, T::NAN]);
    if !departs(device, Departure::FlushesDenormals) {
        sizes.extend([T::of(two(63)), T::of(two(64)), T::MAX]);
        sizes.extend([T::MIN_POSITIVE, T::MIN_POSITIVE * T::EPSILON]);
    }
    sizes.into_iter().flat_map(|size| [size, -size]).collect()
}

pub fn departs(device: &Device, departure: Departure) -> bool {
    device.info().departures().contains(&departure)
}
