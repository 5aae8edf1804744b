//! The numbers that an instruction can hold, as the bits that they add to its opcode.

use crate::machine::Ty;

/// For `add`: 12 bits, perhaps shifted left by 12. A negative number turns it into `sub`.
pub fn addend(ty: Ty, bits: u64) -> Option<u32> {
    let number = if ty.is_wide() { bits as i64 } else { i64::from(bits as i32) };
    let field = match number.unsigned_abs() {
        size @ ..0x1000 => size,
        size if size & !0xFF_F000 == 0 => 0x1000 | size >> 12,
        _ => return None,
    };
    Some(u32::from(number < 0) << 30 | (field as u32) << 10)
}

/// For `and`, `orr` and `eor`: a rotated run of ones, which repeats every 2, 4, … or 64 bits.
///
/// `0x0FF0_0FF0` has a period of 16, and is a run of 8 that is rotated right by 12.
pub fn pattern(ty: Ty, bits: u64) -> Option<u32> {
    let bits = if ty.is_wide() { bits } else { u64::from(bits as u32) * 0x1_0000_0001 };
    let starts = bits & !bits.rotate_left(1);
    let period = 64u32.checked_div(starts.count_ones())?;
    if !period.is_power_of_two() || bits.rotate_left(period) != bits {
        return None;
    }
    let (run, rotation) = (bits.count_ones() * period / 64, period - starts.trailing_zeros());
    // The ones above the run's length tell the period.
    let length = !(2 * period - 1) & 0x3F | (run - 1);
    Some((period / 64) << 22 | (rotation % period) << 16 | length << 10)
}
