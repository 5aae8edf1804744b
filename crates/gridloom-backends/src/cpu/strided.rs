//! Vector loops that read evenly spaced scalars from memory that no other thread writes to.

use std::hint;

use super::form::{Affine, Shape};
use super::mask::Span;
use super::simd::{Isa, Lane};

/// Fills the lanes of `span` with the scalars at `index` from `start`.
///
/// # Safety
/// The index is in bounds in all those lanes, and nothing is writing to the memory.
pub unsafe fn read<T: Lane>(
    isa: Isa,
    (start, index): (*const T, Affine),
    (span, shape): (Span, Shape),
    out: &mut [T],
) {
    macro_rules! each_piece {
        ($read:ident, $step:expr) => {
            index.pieces(
                span,
                shape,
                #[inline(always)]
                |piece, first| {
                    let from = start.wrapping_add(first as usize);
                    // SAFETY: the caller's promise.
                    unsafe { $read(from, $step, &mut out[piece.lanes()]) }
                },
            )
        };
    }
    isa.run(
        #[inline(always)]
        // A step that the compiler knows becomes whole loads and shuffles.
        move || match index.step as isize {
            0 => each_piece!(by_blocks, 0),
            1 => each_piece!(by_blocks, 1),
            -1 => each_piece!(by_lanes, -1),
            2 => each_piece!(by_lanes, 2),
            3 => each_piece!(by_lanes, 3),
            4 => each_piece!(by_lanes, 4),
            step => each_piece!(by_lanes, step),
        },
    );
}

/// # Safety
/// `from` and the scalars at each `step` after it can be read, one for each lane of `out`.
#[inline(always)]
unsafe fn by_lanes<T: Lane>(from: *const T, step: isize, out: &mut [T]) {
    for (lane, out) in out.iter_mut().enumerate() {
        // SAFETY: the caller's promise.
        *out = unsafe { from.offset(step * lane as isize).read() };
    }
}

/// Suits the short rows of a group, which are over before a general loop has begun.
///
/// # Safety
/// As for [`by_lanes`].
#[inline(always)]
unsafe fn by_blocks<T: Lane>(mut from: *const T, step: isize, out: &mut [T]) {
    const WIDTH: usize = 16;
    let (blocks, rest) = out.as_chunks_mut::<WIDTH>();
    for block in blocks {
        // Otherwise the compiler may join the blocks up again.
        hint::black_box(());
        // SAFETY: the caller's promise.
        *block = unsafe { if step == 0 { [from.read(); WIDTH] } else { *from.cast() } };
        from = from.wrapping_offset(step * WIDTH as isize);
    }
    // SAFETY: the caller's promise.
    unsafe { by_lanes(from, step, rest) }
}
