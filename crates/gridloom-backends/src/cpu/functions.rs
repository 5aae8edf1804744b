//! What each pure operation of the IR computes, as a [`Function`].
//!
//! Signed and unsigned types share a function wherever their bits agree.

use gridloom_ir::{BinaryOp, CompareOp, Scalar, UnaryOp};

use super::fold::{Fold, fold};
use super::math;
use super::simd::{Function, Lane, binary, by_lane, by_size, by_type, ternary, unary};

macro_rules! by_float {
    ($scalar:expr, $lane:ident => $body:expr) => {
        $crate::cpu::simd::by_type!($scalar, $lane => $body; Scalar::F32 => f32, _ => f64)
    };
}

pub(super) use by_float;

macro_rules! by_signed {
    ($scalar:expr, $lane:ident => $body:expr) => {
        by_type!($scalar.size(), $lane => $body; 1 => i8, 2 => i16, 4 => i32, _ => i64)
    };
}

macro_rules! by_integer {
    ($scalar:expr, $lane:ident => $body:expr) => {
        if $scalar.is_signed() {
            by_signed!($scalar, $lane => $body)
        } else {
            by_size!($scalar.size(), $lane => $body)
        }
    };
}

macro_rules! by_number {
    ($scalar:expr, $lane:ident => $body:expr) => {
        if $scalar.is_float() {
            by_float!($scalar, $lane => $body)
        } else {
            by_integer!($scalar, $lane => $body)
        }
    };
}

pub fn of_unary(op: UnaryOp, scalar: Scalar) -> Box<dyn Function> {
    let size = scalar.size();
    match op {
        UnaryOp::Neg if scalar.is_float() => by_float!(scalar, T => unary(|a: T| -a)),
        UnaryOp::Neg => by_size!(size, T => unary(T::wrapping_neg)),
        UnaryOp::Not if scalar == Scalar::Bool => unary(|a: u8| a ^ 1),
        UnaryOp::Not => by_size!(size, T => unary(|a: T| !a)),
        UnaryOp::Abs if scalar.is_float() => by_float!(scalar, T => unary(T::abs)),
        UnaryOp::Abs => by_signed!(scalar, T => unary(T::wrapping_abs)),
        UnaryOp::CountOnes => by_size!(size, T => unary(|a: T| a.count_ones() as T)),
        UnaryOp::LeadingZeros => by_size!(size, T => unary(|a: T| a.leading_zeros() as T)),
        UnaryOp::TrailingZeros => by_size!(size, T => unary(|a: T| a.trailing_zeros() as T)),
        UnaryOp::Sqrt => by_float!(scalar, T => unary(T::sqrt)),
        UnaryOp::Floor => by_float!(scalar, T => unary(T::floor)),
        UnaryOp::Ceil => by_float!(scalar, T => unary(T::ceil)),
        UnaryOp::Trunc => by_float!(scalar, T => unary(T::trunc)),
        UnaryOp::Round => by_float!(scalar, T => unary(T::round)),
        UnaryOp::RoundTiesEven => by_float!(scalar, T => unary(T::round_ties_even)),
        _ => math::of_unary(op, scalar),
    }
}

pub fn of_binary(op: BinaryOp, scalar: Scalar) -> Box<dyn Function> {
    associative(op, scalar).unwrap_or_else(|| {
        if scalar.is_float() { of_floats(op, scalar) } else { of_integers(op, scalar) }
    })
}

pub fn of_fold(op: BinaryOp, scalar: Scalar) -> Box<dyn Fold> {
    associative(op, scalar).expect("the operator of a collective is associative")
}

/// A loop that is built around an operator.
trait Loop {
    fn around<T: Lane>(op: impl Fn(T, T) -> T + Copy + Send + Sync + 'static) -> Self;
}

impl Loop for Box<dyn Function> {
    fn around<T: Lane>(op: impl Fn(T, T) -> T + Copy + Send + Sync + 'static) -> Self {
        binary(op)
    }
}

impl Loop for Box<dyn Fold> {
    fn around<T: Lane>(op: impl Fn(T, T) -> T + Copy + Send + Sync + 'static) -> Self {
        fold(op)
    }
}

/// The operators that collectives take, which mean the same lane by lane and along a run of lanes.
fn associative<L: Loop>(op: BinaryOp, scalar: Scalar) -> Option<L> {
    let size = scalar.size();
    Some(match op {
        _ if scalar.is_float() => by_float!(scalar, T => match op {
            BinaryOp::Add => L::around(|a: T, b| a + b),
            BinaryOp::Mul => L::around(|a: T, b| a * b),
            BinaryOp::Min => L::around(T::min),
            BinaryOp::Max => L::around(T::max),
            BinaryOp::Minimum => L::around(|a: T, b| if a < b || a.is_nan() { a } else { b }),
            BinaryOp::Maximum => L::around(|a: T, b| if a > b || a.is_nan() { a } else { b }),
            _ => return None,
        }),
        BinaryOp::Add => by_size!(size, T => L::around(T::wrapping_add)),
        BinaryOp::Mul => by_size!(size, T => L::around(T::wrapping_mul)),
        BinaryOp::And => by_size!(size, T => L::around(|a: T, b| a & b)),
        BinaryOp::Or => by_size!(size, T => L::around(|a: T, b| a | b)),
        BinaryOp::Min | BinaryOp::Minimum => by_integer!(scalar, T => L::around(<T as Ord>::min)),
        BinaryOp::Max | BinaryOp::Maximum => by_integer!(scalar, T => L::around(<T as Ord>::max)),
        _ => return None,
    })
}

fn of_floats(op: BinaryOp, scalar: Scalar) -> Box<dyn Function> {
    by_float!(scalar, T => match op {
        BinaryOp::Sub => binary(|a: T, b| a - b),
        BinaryOp::Div => binary(|a: T, b| a / b),
        BinaryOp::Rem => by_lane(|a: T, b: T| a % b),
        BinaryOp::CopySign => binary(T::copysign),
        _ => math::of_binary(op, scalar),
    })
}

fn of_integers(op: BinaryOp, scalar: Scalar) -> Box<dyn Function> {
    let size = scalar.size();
    match op {
        BinaryOp::Sub => by_size!(size, T => binary(T::wrapping_sub)),
        BinaryOp::MulHigh if size == 4 => binary(high_half_32),
        BinaryOp::MulHigh => binary(high_half_64),
        BinaryOp::Div | BinaryOp::Rem if size <= 2 => short_division(op, scalar),
        BinaryOp::Div if scalar == Scalar::I32 => binary(quotient),
        BinaryOp::Rem if scalar == Scalar::I32 => binary(|a: i32, b| match b {
            0 | -1 => 0,
            _ => a.wrapping_sub(quotient(a, b).wrapping_mul(b)),
        }),
        BinaryOp::Div | BinaryOp::Rem => by_type!(scalar, T => match op {
            BinaryOp::Div => by_lane(|a: T, b| a.checked_div(b).unwrap_or(0)),
            _ => by_lane(|a: T, b| a.checked_rem(b).unwrap_or(0)),
        }; Scalar::U32 => u32, Scalar::U64 => u64, _ => i64),
        BinaryOp::Xor => by_size!(size, T => binary(|a: T, b| a ^ b)),
        BinaryOp::Shl => by_size!(size, T => binary(|a: T, b| a.wrapping_shl(b.bits() as u32))),
        BinaryOp::Shr => {
            by_integer!(scalar, T => binary(|a: T, b| a.wrapping_shr(b.bits() as u32)))
        }
        _ => unreachable!("{op:?} takes floats"),
    }
}

#[inline(always)]
fn high_half_32(a: u32, b: u32) -> u32 {
    ((u64::from(a) * u64::from(b)) >> 32) as u32
}

#[inline(always)]
fn high_half_64(a: u64, b: u64) -> u64 {
    ((u128::from(a) * u128::from(b)) >> 64) as u64
}

/// Divides in `f64`, which has vector instructions and enough bits to truncate correctly.
#[inline(always)]
fn quotient(a: i32, b: i32) -> i32 {
    let exact = f64::from(a) / f64::from(b);
    let fits = exact >= f64::from(i32::MIN) && exact <= f64::from(i32::MAX);
    // SAFETY: the value is finite and in range.
    unsafe { (if fits { exact } else { 0.0 }).to_int_unchecked() }
}

/// `Div` or `Rem` for 8 or 16 bits, in `f32` as [`quotient`] is in `f64`.
fn short_division(op: BinaryOp, scalar: Scalar) -> Box<dyn Function> {
    by_type!(scalar, T => {
        let divide = |a: T, b: T| {
            let exact = f32::from(a) / f32::from(b);
            let fits = exact >= f32::from(T::MIN) && exact <= f32::from(T::MAX);
            // SAFETY: the value is finite and in range.
            let quotient = unsafe { (if fits { exact } else { 0.0 }).to_int_unchecked::<i32>() } as T;
            (quotient, if fits { a.wrapping_sub(quotient.wrapping_mul(b)) } else { 0 })
        };
        match op {
            BinaryOp::Div => binary(move |a, b| divide(a, b).0),
            _ => binary(move |a, b| divide(a, b).1),
        }
    }; Scalar::U8 => u8, Scalar::I8 => i8, Scalar::U16 => u16, _ => i16)
}

/// Divides a `u32` or `u64` by multiplying. The other two operands are a [`reciprocal`].
pub fn divide_by_reciprocal(scalar: Scalar) -> Box<dyn Function> {
    macro_rules! with {
        ($lane:ty, $high_half:ident) => {
            ternary(|a: $lane, multiplier: $lane, shift: $lane| {
                let high = $high_half(a, multiplier);
                (high + ((a - high) >> 1)).wrapping_shr(shift as u32)
            })
        };
    }
    if scalar.size() == 4 { with!(u32, high_half_32) } else { with!(u64, high_half_64) }
}

/// Granlund and Montgomery's multiplier and shift for a divisor of at least 2.
pub fn reciprocal(divisor: u64, scalar: Scalar) -> (u64, u64) {
    let log = (divisor - 1).ilog2() + 1;
    let excess = (1u128 << log) - u128::from(divisor);
    (((excess << scalar.bits()) / u128::from(divisor)) as u64 + 1, u64::from(log - 1))
}

pub fn of_comparison(op: CompareOp, scalar: Scalar) -> Box<dyn Function> {
    let either_sign = if scalar.is_float() { scalar } else { scalar.unsigned() };
    macro_rules! equality {
        ($operator:tt) => {
            by_type!(either_sign, T => binary(|a: T, b| u8::from(a $operator b));
                Scalar::U8 => u8, Scalar::U16 => u16, Scalar::U32 => u32, Scalar::U64 => u64,
                Scalar::F32 => f32, _ => f64)
        };
    }
    match op {
        CompareOp::Eq => equality!(==),
        CompareOp::Ne => equality!(!=),
        CompareOp::Lt => by_number!(scalar, T => binary(|a: T, b| u8::from(a < b))),
        CompareOp::Le => by_number!(scalar, T => binary(|a: T, b| u8::from(a <= b))),
    }
}

pub fn mul_add(scalar: Scalar) -> Box<dyn Function> {
    by_float!(scalar, T => ternary(T::mul_add))
}

pub fn select(scalar: Scalar) -> Box<dyn Function> {
    by_size!(scalar.size(), T => ternary(|holds: u8, a: T, b: T| if holds != 0 { a } else { b }))
}

/// Rust's `as`, to any type but `bool`.
#[allow(clippy::unnecessary_cast, reason = "the macros spell out every pair of types")]
pub fn cast(from: Scalar, to: Scalar) -> Box<dyn Function> {
    // `as` saturates with branches, which do not vectorise.
    macro_rules! saturate {
        ($float:ty => $integer:ty) => {
            unary(|a: $float| {
                let (least, beyond) = (<$integer>::MIN as $float, <$integer>::MAX as $float + 1.0);
                let inside = if a > least && a < beyond { a } else { 0.0 };
                // SAFETY: `inside` is finite, and truncates to a value in range.
                let truncated = unsafe { inside.to_int_unchecked::<$integer>() };
                let clamped = if a <= least { <$integer>::MIN } else { truncated };
                if a >= beyond { <$integer>::MAX } else { clamped }
            })
        };
    }
    match (from.is_float(), to.is_float()) {
        (_, true) => by_number!(from, A => by_float!(to, R => unary(|a: A| a as R))),
        (true, false) => by_float!(from, A => by_integer!(to, R => saturate!(A => R))),
        (false, false) => {
            let extends_sign = from.is_signed() && to.size() > from.size();
            macro_rules! pairs {
                ($($signed:literal: $a:ty => $($r:ty),*;)*) => {$($(
                    if (extends_sign, from.size(), to.size())
                        == ($signed, size_of::<$a>(), size_of::<$r>())
                    {
                        return unary(|a: $a| a as $r);
                    }
                )*)*};
            }
            pairs! {
                false: u8 => u16, u32, u64;
                false: u16 => u8, u32, u64;
                false: u32 => u8, u16, u64;
                false: u64 => u8, u16, u32;
                true: i8 => u16, u32, u64;
                true: i16 => u32, u64;
                true: i32 => u64;
            }
            unreachable!("a cast between integers of one size is no operation")
        }
    }
}
