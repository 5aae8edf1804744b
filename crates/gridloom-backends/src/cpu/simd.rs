//! Turns a scalar function into vector loops, one for each instruction set.
//!
//! A loop works on whole chunks of lanes, so it needs no scalar remainder. An operand that is the
//! same in every lane is one chunk that the loop reads again and again, so one loop serves every
//! mix of uniform and varying operands. Both keep the build small.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::{hint, ptr, slice};

use super::lookahead::Upcoming;

/// The lanes that a loop handles at a time.
pub const CHUNK: usize = 32;

/// The most operands of a [`Function`].
pub const OPERANDS: usize = 4;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Isa {
    /// What every processor of the target has.
    pub const PORTABLE: Self = Self(Level::Portable);

    /// Every instruction set that can be used here, the best last.
    pub fn available() -> Vec<Self> {
        let levels = [
            (Level::Portable, true),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx2, x86::has_avx2()),
            #[cfg(target_arch = "x86_64")]
            (Level::Avx512, x86::has_avx512()),
        ];
        levels.into_iter().filter_map(|(level, present)| present.then_some(Self(level))).collect()
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "AVX-512",
        }
    }

    /// Whether this is AVX2 with FMA, or better.
    pub fn has_avx2(self) -> bool {
        self.0 != Level::Portable
    }

    /// Whether `mul_add` is one instruction.
    pub fn has_fma(self) -> bool {
        self.has_avx2() || cfg!(any(target_arch = "aarch64", target_feature = "fma"))
    }

    /// Runs `work`, which must be `#[inline(always)]`, compiled for this instruction set.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[inline(never)]
        fn portable<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        match self.0 {
            Level::Portable => portable(work),
            // SAFETY: `available` alone makes an `Isa`, and only of what it detected.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::avx2(work) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::avx512(work) },
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    macro_rules! level {
        ($run:ident, $detect:ident: $($feature:tt),*) => {
            pub fn $detect() -> bool {
                $(is_x86_feature_detected!($feature))&&*
            }

            $(#[target_feature(enable = $feature)])*
            pub fn $run<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
        };
    }

    level!(avx2, has_avx2: "avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt");
    level!(avx512, has_avx512: "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl",
        "avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt");
}

/// What a lane holds. Every bit pattern is valid; a `bool` is a `u8`, and `()` is no operand.
pub trait Lane: Copy + Send + Sync + 'static {
    /// Takes the low bits.
    fn of_bits(bits: u64) -> Self;
    /// The bit pattern, extended with zeros.
    fn bits(self) -> u64;
}

macro_rules! lanes {
    ($($lane:ty as $unsigned:ty),*) => {$(
        impl Lane for $lane {
            #[inline(always)]
            fn of_bits(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $unsigned).to_ne_bytes())
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                <$unsigned>::from_ne_bytes(self.to_ne_bytes()) as u64
            }
        }
    )*};
}

lanes!(u8 as u8, u16 as u16, u32 as u32, u64 as u64, f32 as u32);
lanes!(i8 as u8, i16 as u16, i32 as u32, i64 as u64, f64 as u64);

impl Lane for () {
    fn of_bits(_: u64) {}

    fn bits(self) -> u64 {
        0
    }
}

/// Evaluates `$body` with `$lane` naming the unsigned integer of `$size` bytes.
macro_rules! by_size {
    ($size:expr, $lane:ident => $body:expr) => {
        $crate::cpu::simd::by_type!($size, $lane => $body; 1 => u8, 2 => u16, 4 => u32, _ => u64)
    };
}

/// Evaluates `$body` with `$lane` naming the type that the pattern matching `$key` gives.
macro_rules! by_type {
    ($key:expr, $lane:ident => $body:expr; $($pattern:pat => $ty:ty),*) => {
        match $key {
            $($pattern => {
                type $lane = $ty;
                $body
            })*
        }
    };
}

pub(super) use {by_size, by_type};

/// Views bytes as lanes.
///
/// # Safety
/// The bytes are aligned for `T`.
#[inline(always)]
pub unsafe fn typed<T: Lane>(bytes: &mut [u8]) -> &mut [T] {
    // SAFETY: the bytes are aligned and borrowed, and any bits make a `Lane`.
    unsafe { slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len() / size_of::<T>()) }
}

/// An input of a loop: consecutive lanes, or one value for them all.
#[derive(Clone, Copy)]
pub struct Operand {
    /// Null if the operand is uniform.
    first: *const u8,
    bits: u64,
}

impl Operand {
    pub const NONE: Self = Self::uniform(0);

    pub const fn uniform(bits: u64) -> Self {
        Self { first: ptr::null(), bits }
    }

    pub const fn lanes(first: *const u8) -> Self {
        Self { first, bits: 0 }
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.first.is_null()
    }

    /// What every lane holds, if the operand is uniform.
    #[inline(always)]
    pub fn uniform_bits(self) -> u64 {
        self.bits
    }

    /// Reads one lane.
    ///
    /// # Safety
    /// Unless the operand is uniform, it has this lane and holds `T`s.
    #[inline(always)]
    pub unsafe fn get<T: Lane>(self, lane: usize) -> T {
        if self.is_uniform() {
            return T::of_bits(self.bits);
        }
        // SAFETY: the caller's promise.
        unsafe { self.first.cast::<T>().wrapping_add(lane).read() }
    }

    /// Reads the operand by chunks, keeping a uniform one in `room`.
    #[inline(always)]
    pub fn chunks<T: Lane>(self, room: &mut MaybeUninit<Room<T>>) -> Chunks<'_, T> {
        let (first, stride) = if self.is_uniform() {
            (ptr::from_ref(&room.write(Room([T::of_bits(self.bits); CHUNK])).0), 0)
        } else {
            (self.first.cast(), 1)
        };
        Chunks { first, stride, room: PhantomData }
    }
}

/// A chunk, placed so that no vector of it straddles two cache lines.
#[repr(align(64))]
pub struct Room<T>([T; CHUNK]);

/// The chunks of an [`Operand`].
pub struct Chunks<'a, T> {
    first: *const [T; CHUNK],
    stride: usize,
    room: PhantomData<&'a T>,
}

impl<T: Lane> Chunks<'_, T> {
    /// # Safety
    /// Unless the operand is uniform, it has this chunk, and nothing is writing to it.
    #[inline(always)]
    pub unsafe fn get(&self, chunk: usize) -> [T; CHUNK] {
        // SAFETY: the caller's promise; a uniform operand's one chunk is borrowed by `self`.
        unsafe { *self.first.add(chunk * self.stride) }
    }
}

/// What a loop is given.
pub struct Inputs {
    pub operands: [Operand; OPERANDS],
    pub upcoming: Upcoming,
}

impl From<[Operand; 2]> for Inputs {
    fn from([a, b]: [Operand; 2]) -> Self {
        Self { operands: [a, b, Operand::NONE, Operand::NONE], upcoming: Upcoming::NONE }
    }
}

/// A pure operation of up to four operands. Its two methods give the same bits.
pub trait Function: Send + Sync {
    /// Computes one lane.
    fn one(&self, isa: Isa, operands: &[u64; OPERANDS]) -> u64;

    /// Fills `out`, which is whole chunks.
    ///
    /// # Safety
    /// `out` is aligned. Each operand is uniform or has as many lanes as `out`, of the function's
    /// types, which nothing is writing to.
    unsafe fn many(&self, isa: Isa, out: &mut [u8], inputs: &Inputs);
}

/// Applies `function` to each lane, in a form that the compiler vectorises.
///
/// # Safety
/// As for [`Function::many`].
#[inline(always)]
pub unsafe fn map_chunks<A: Lane, B: Lane, C: Lane, D: Lane, R: Lane>(
    out: &mut [u8],
    inputs: &Inputs,
    function: impl Fn(A, B, C, D) -> R,
) {
    let Inputs { operands, upcoming } = *inputs;
    let mut room = (
        MaybeUninit::uninit(),
        MaybeUninit::uninit(),
        MaybeUninit::uninit(),
        MaybeUninit::uninit(),
    );
    let a = operands[0].chunks::<A>(&mut room.0);
    let b = operands[1].chunks::<B>(&mut room.1);
    let c = operands[2].chunks::<C>(&mut room.2);
    let d = operands[3].chunks::<D>(&mut room.3);
    // SAFETY: the caller's promise.
    let out = unsafe { typed::<R>(out) }.as_chunks_mut::<CHUNK>().0;
    for (chunk, out) in out.iter_mut().enumerate() {
        // Copied, so that the compiler need not fear that writing `out` changes them.
        // SAFETY: the caller's promise.
        let (a, b, c, d) = unsafe { (a.get(chunk), b.get(chunk), c.get(chunk), d.get(chunk)) };
        upcoming.fetch::<CHUNK>(chunk);
        // Otherwise the compiler may vectorise across chunks instead of within them.
        hint::black_box(());
        for lane in 0..CHUNK {
            out[lane] = function(a[lane], b[lane], c[lane], d[lane]);
        }
    }
}

/// Applies `function` to each lane in turn.
struct Mapped<F, A, B, C, D, const VECTORISED: bool>(F, PhantomData<(A, B, C, D)>);

impl<F, A: Lane, B: Lane, C: Lane, D: Lane, R: Lane, const VECTORISED: bool> Function
    for Mapped<F, A, B, C, D, VECTORISED>
where
    F: Fn(A, B, C, D) -> R + Copy + Send + Sync,
{
    fn one(&self, _: Isa, &[a, b, c, d]: &[u64; OPERANDS]) -> u64 {
        self.0(A::of_bits(a), B::of_bits(b), C::of_bits(c), D::of_bits(d)).bits()
    }

    unsafe fn many(&self, isa: Isa, out: &mut [u8], inputs: &Inputs) {
        let function = self.0;
        if VECTORISED {
            isa.run(
                #[inline(always)]
                // SAFETY: the caller's promise.
                move || unsafe { map_chunks(out, inputs, function) },
            );
        } else {
            let [a, b, c, d] = inputs.operands;
            // SAFETY: the caller's promise.
            for (lane, out) in unsafe { typed::<R>(out) }.iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                *out = unsafe { function(a.get(lane), b.get(lane), c.get(lane), d.get(lane)) };
            }
        }
    }
}

/// A vectorised function of four operands.
pub fn quaternary<A: Lane, B: Lane, C: Lane, D: Lane, R: Lane>(
    function: impl Fn(A, B, C, D) -> R + Copy + Send + Sync + 'static,
) -> Box<dyn Function> {
    Box::new(Mapped::<_, A, B, C, D, true>(function, PhantomData))
}

/// A vectorised function of three operands.
pub fn ternary<A: Lane, B: Lane, C: Lane, R: Lane>(
    function: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
) -> Box<dyn Function> {
    quaternary(move |a, b, c, ()| function(a, b, c))
}

/// A vectorised function of two operands.
pub fn binary<A: Lane, R: Lane>(
    function: impl Fn(A, A) -> R + Copy + Send + Sync + 'static,
) -> Box<dyn Function> {
    quaternary(move |a, b, (), ()| function(a, b))
}

/// A vectorised function of one operand.
pub fn unary<A: Lane, R: Lane>(
    function: impl Fn(A) -> R + Copy + Send + Sync + 'static,
) -> Box<dyn Function> {
    quaternary(move |a, (), (), ()| function(a))
}

/// A function that is called lane by lane. `B` is `()` if it has one operand.
pub fn by_lane<A: Lane, B: Lane>(function: fn(A, B) -> A) -> Box<dyn Function> {
    Box::new(Mapped::<_, A, B, (), (), false>(move |a, b, (), ()| function(a, b), PhantomData))
}
