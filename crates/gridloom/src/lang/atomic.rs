//! Numbers that many items update at once.

use std::cell::Cell;

use gridloom_ir::{Address, AtomicOp, Op, Type, Value};
use gridloom_macros::device_fn;

use super::bytes::{Decoder, Encoder};
use super::element::Data;
use super::number::{Integer, Real};
use super::trace::num::Num;
use super::trace::term::Term;

/// A number in global or local memory that items may update at once. Every operation is relaxed.
///
/// A kernel takes an `&mut Array<T>` as `&[Atomic<T>]`, or declares `local::<[Atomic<T>; N]>()`.
/// Each `fetch_` method gives the value from before it. Integers wrap.
#[derive(Debug)]
#[repr(transparent)]
pub struct Atomic<T: Copy>(Cell<T>);

/// What an [`Atomic`] can hold: a 32- or 64-bit integer or float. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "an atomic holds a 32- or 64-bit integer or float, not `{Self}`"
)]
pub trait AtomicValue: Real + Wrapping {}

/// Arithmetic as a device does it.
pub trait Wrapping {
    /// `self + other`.
    fn plus(self, other: Self) -> Self;
    /// `self - other`.
    fn minus(self, other: Self) -> Self;
}

macro_rules! atomic_values {
    ($($rust:ty)*: $add:path, $sub:path) => {$(
        impl AtomicValue for $rust {}

        impl Wrapping for $rust {
            fn plus(self, other: Self) -> Self {
                $add(self, other)
            }

            fn minus(self, other: Self) -> Self {
                $sub(self, other)
            }
        }
    )*};
}

atomic_values!(i32 i64 isize u32 u64 usize: Self::wrapping_add, Self::wrapping_sub);
atomic_values!(f32 f64: std::ops::Add::add, std::ops::Sub::sub);

// SAFETY: an atomic has the layout of its number.
unsafe impl<T: AtomicValue> Data for Atomic<T> {
    const PLAIN: bool = false;

    fn layout() -> Type {
        T::layout()
    }

    fn encode_element(atomic: &Self, to: Encoder<'_>) {
        T::encode_element(&atomic.0.get(), to);
    }

    fn decode_element(from: Decoder<'_>) -> Self {
        Self(Cell::new(T::decode_element(from)))
    }
}

#[device_fn]
impl<T: AtomicValue> Atomic<T> {
    /// Reads the value.
    #[traced(load(T::layout()))]
    pub fn load(&self) -> T {
        self.0.get()
    }

    /// Writes the value.
    #[track_caller]
    pub fn store(&self, value: T) {
        self.swap(value);
    }

    /// Writes the value, and gives the one that was there.
    #[traced(update(AtomicOp::Swap))]
    pub fn swap(&self, value: T) -> T {
        self.0.replace(value)
    }

    /// Adds to the value.
    #[traced(update(AtomicOp::Add))]
    pub fn fetch_add(&self, value: T) -> T {
        self.swap(self.load().plus(value))
    }

    /// Subtracts from the value.
    #[traced(subtract)]
    pub fn fetch_sub(&self, value: T) -> T {
        self.swap(self.load().minus(value))
    }

    /// Keeps the lesser value, ignoring a NaN.
    #[traced(update(AtomicOp::Min))]
    pub fn fetch_min(&self, value: T) -> T {
        self.swap(self.load().min(value))
    }

    /// Keeps the greater value, ignoring a NaN.
    #[traced(update(AtomicOp::Max))]
    pub fn fetch_max(&self, value: T) -> T {
        self.swap(self.load().max(value))
    }
}

#[device_fn]
impl<T: AtomicValue + Integer> Atomic<T> {
    /// Applies `&` to the value.
    #[traced(update(AtomicOp::And))]
    pub fn fetch_and(&self, value: T) -> T {
        self.swap(self.load() & value)
    }

    /// Applies `|` to the value.
    #[traced(update(AtomicOp::Or))]
    pub fn fetch_or(&self, value: T) -> T {
        self.swap(self.load() | value)
    }

    /// Applies `^` to the value.
    #[traced(update(AtomicOp::Xor))]
    pub fn fetch_xor(&self, value: T) -> T {
        self.swap(self.load() ^ value)
    }

    /// Writes `new` if the value is `current`. Gives the value that was there, which equals
    /// `current` exactly when it wrote.
    #[traced(compare_exchange)]
    pub fn compare_exchange(&self, current: T, new: T) -> T {
        self.swap(if self.load() == current { new } else { self.load() })
    }
}

fn access<const N: usize>(
    atomic: &Term,
    operands: [Num; N],
    op: impl Fn(Address, [Value; N]) -> Op,
) -> Num {
    let access = |place: &Term| {
        let Term::Memory(pointer) = place else { return Term::NEVER };
        pointer.address().map_or(Term::NEVER, |(address, scalar)| {
            Num::define(scalar, operands, |values| op(address, values)).into()
        })
    };
    atomic.target().in_each_case(&access).into()
}

fn update(op: AtomicOp, atomic: Term, operand: Num) -> Num {
    access(&atomic, [operand], |address, [operand]| Op::Atomic(op, address, operand))
}

fn load(ty: Type, atomic: Term) -> Num {
    let Type::Scalar(scalar) = ty else { return Num::Never };
    update(AtomicOp::Load, atomic, Num::from(0).cast(scalar))
}

fn subtract(atomic: Term, operand: Num) -> Num {
    if operand.scalar().is_float() {
        update(AtomicOp::Add, atomic, -operand)
    } else {
        update(AtomicOp::Sub, atomic, operand)
    }
}

fn compare_exchange(atomic: Term, current: Num, new: Num) -> Num {
    access(&atomic, [current, new], |address, [current, new]| {
        Op::CompareExchange(address, current, new)
    })
}
