//! Vector loops that write lanes without computing on them.
//!
//! They work in 64 bits, which the compiler narrows to the type of the lanes.

use std::hint;
use std::mem::MaybeUninit;

use super::form::{Affine, Shape};
use super::mask::{Mask, Span};
use super::simd::{CHUNK, Isa, Lane, Operand, typed};

/// Writes an affine value to the lanes of `span`, and to up to 15 more.
pub fn count<T: Lane>(isa: Isa, out: &mut [T], affine: Affine, span: Span, shape: Shape) {
    const WIDTH: usize = 16;
    let mut offsets = [T::of_bits(0); WIDTH];
    for (lane, offset) in (0..).zip(&mut offsets) {
        *offset = T::of_bits(affine.step.wrapping_mul(lane));
    }
    isa.run(
        #[inline(always)]
        move || {
            affine.pieces(
                span,
                shape,
                #[inline(always)]
                move |piece, mut first| {
                    let lanes = &mut out[piece.start..][..piece.len().next_multiple_of(WIDTH)];
                    for vector in lanes.as_chunks_mut::<WIDTH>().0 {
                        // Otherwise the compiler may vectorise the outer loop instead of the inner.
                        hint::black_box(());
                        for lane in 0..WIDTH {
                            vector[lane] = T::of_bits(first.wrapping_add(offsets[lane].bits()));
                        }
                        first = first.wrapping_add(affine.step.wrapping_mul(WIDTH as u64));
                    }
                },
            )
        },
    );
}

/// For each byte, its bits as 0 or -1.
static SPREAD: [[i8; 8]; 256] = {
    let (mut table, mut entry) = ([[0; 8]; 256], 0);
    while entry < 256 * 8 {
        table[entry / 8][entry % 8] = -(((entry / 8) >> (entry % 8)) as i8 & 1);
        entry += 1;
    }
    table
};

/// Overwrites the lanes of `mask` with those of `new`.
///
/// It mixes bits, since a select would become a masked store, which some processors make slow.
///
/// # Safety
/// `out` and `new` are aligned `T`s, in the chunks of the mask's span.
pub unsafe fn blend<T: Lane>(isa: Isa, out: &mut [u8], new: Operand, mask: &Mask) {
    isa.run(
        #[inline(always)]
        move || {
            let mut room = MaybeUninit::uninit();
            let (new, first) = (new.chunks::<T>(&mut room), mask.span().start / CHUNK);
            // SAFETY: the caller's promise.
            let out = unsafe { typed::<T>(out) }.as_chunks_mut::<CHUNK>().0;
            for (chunk, out) in out.iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                let (new, bytes) =
                    (unsafe { new.get(chunk) }, mask.chunk(first + chunk).to_le_bytes());
                for part in 0..CHUNK / 8 {
                    let spread = &SPREAD[usize::from(bytes[part])];
                    for (lane, &bit) in (part * 8..).zip(spread) {
                        let (old, new) = (out[lane].bits(), new[lane].bits());
                        out[lane] = T::of_bits(old ^ ((old ^ new) & i64::from(bit) as u64));
                    }
                }
            }
        },
    );
}
