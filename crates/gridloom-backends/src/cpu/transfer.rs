//! Moves scalars between registers and memory that other threads may be racing on.
//!
//! Every access to such memory is a relaxed atomic, or assembly that behaves as relaxed atomic
//! bytes, so a race in a kernel gives unspecified values and no undefined behaviour.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::simd::{Isa, Lane};

/// An unsigned integer that has atomic operations.
///
/// Each method needs a pointer that is aligned and in bounds.
#[allow(clippy::missing_safety_doc)]
pub trait Word: Lane {
    unsafe fn load(from: *const Self) -> Self;
    unsafe fn store(self, to: *mut Self);
    unsafe fn fetch_add(self, to: *mut Self) -> Self;
    unsafe fn exchange(at: *mut Self, expected: Self, new: Self) -> Result<Self, Self>;
}

macro_rules! words {
    ($($word:ty: $atomic:ty),*) => {$(
        impl Word for $word {
            #[inline(always)]
            unsafe fn load(from: *const Self) -> Self {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(from.cast_mut()) }.load(Relaxed)
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut Self) {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(to) }.store(self, Relaxed)
            }

            #[inline(always)]
            unsafe fn fetch_add(self, to: *mut Self) -> Self {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(to) }.fetch_add(self, Relaxed)
            }

            #[inline(always)]
            unsafe fn exchange(at: *mut Self, expected: Self, new: Self) -> Result<Self, Self> {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(at) }.compare_exchange(expected, new, Relaxed, Relaxed)
            }
        }
    )*};
}

words!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, u64: AtomicU64);

/// Copies `count` scalars, stepping through each side by its stride, which wraps.
///
/// # Safety
/// Every scalar on both sides is aligned and in bounds, and the sides do not overlap.
#[inline(always)]
pub unsafe fn copy<T: Word>(
    isa: Isa,
    (mut from, from_stride): (*const T, usize),
    (mut to, to_stride): (*mut T, usize),
    mut count: usize,
) {
    if (from_stride, to_stride) == (1, 1) {
        // SAFETY: the caller's promise.
        let copied = unsafe { copy_vectors(isa, from.cast(), to.cast(), count * size_of::<T>()) };
        (from, to) = (from.wrapping_byte_add(copied), to.wrapping_byte_add(copied));
        count -= copied / size_of::<T>();
    }
    for _ in 0..count {
        // SAFETY: the caller's promise.
        unsafe { T::load(from).store(to) };
        (from, to) = (from.wrapping_add(from_stride), to.wrapping_add(to_stride));
    }
}

/// Copies as many of the bytes as it can by whole vectors, and gives their number.
///
/// # Safety
/// As for [`copy`].
#[inline(always)]
unsafe fn copy_vectors(isa: Isa, from: *const u8, to: *mut u8, bytes: usize) -> usize {
    let whole = bytes / 32 * 32;
    if whole == 0 || !isa.has_avx2() {
        return 0;
    }
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the processor has AVX, and the loop touches the first `whole` bytes of each side.
    unsafe {
        std::arch::asm!(
            "2:",
            "vmovups ymm0, [{from} + {offset}]",
            "vmovups [{to} + {offset}], ymm0",
            "add {offset}, 32",
            "jnz 2b",
            "vzeroupper",
            from = in(reg) from.add(whole),
            to = in(reg) to.add(whole),
            offset = inout(reg) whole.wrapping_neg() => _,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
            out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
            out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
            options(nostack),
        );
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (from, to);
    whole
}
