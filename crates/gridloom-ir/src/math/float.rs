//! Lets a formula be written with Rust's operators, which append to a builder.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::{BinaryOp, Builder, CompareOp, Constant, Op, Scalar, UnaryOp, Value};

/// An `f32` or an `f64` of the kernel that is being built.
#[derive(Clone, Copy)]
pub(super) struct Float<'a> {
    builder: &'a RefCell<Builder>,
    value: Value,
}

/// Appends `formula` of `x`.
pub(super) fn append(b: &mut Builder, x: Value, formula: fn(Float<'_>) -> Float<'_>) -> Value {
    append_binary(b, [x, x], |x, _| formula(x))
}

/// Appends `formula` of two values of one type.
pub(super) fn append_binary(
    b: &mut Builder,
    operands: [Value; 2],
    formula: impl for<'a> FnOnce(Float<'a>, Float<'a>) -> Float<'a>,
) -> Value {
    let builder = RefCell::new(std::mem::take(b));
    let [x, y] = operands.map(|value| Float { builder: &builder, value });
    let result = formula(x, y).value;
    *b = builder.into_inner();
    result
}

/// A [`Float`], or a literal that takes the type of the other operand.
pub(super) trait Operand {
    fn beside(self, other: Float<'_>) -> Value;
}

impl Operand for Float<'_> {
    fn beside(self, _: Float<'_>) -> Value {
        self.value
    }
}

impl Operand for f64 {
    fn beside(self, other: Float<'_>) -> Value {
        let constant = other.by_type(Constant::from(self as f32), Constant::from(self));
        other.builder.borrow_mut().constant(constant)
    }
}

impl Float<'_> {
    pub fn value(self) -> Value {
        self.value
    }

    /// Appends a value of any type.
    pub fn build(self, define: impl FnOnce(&mut Builder) -> Value) -> Value {
        define(&mut self.builder.borrow_mut())
    }

    /// Appends another float.
    pub fn then(self, define: impl FnOnce(&mut Builder) -> Value) -> Self {
        Self { value: self.build(define), ..self }
    }

    /// The first for an `f32`, and the second for an `f64`.
    pub fn by_type<T>(self, single: T, double: T) -> T {
        if self.builder.borrow().type_of(self.value) == Scalar::F32 { single } else { double }
    }

    /// A literal of the same type.
    pub fn like(self, number: f64) -> Self {
        Self { value: number.beside(self), ..self }
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        self.then(|b| b.unary(op, self.value))
    }

    pub fn binary(self, op: BinaryOp, other: impl Operand) -> Self {
        let other = other.beside(self);
        self.then(|b| b.binary(op, self.value, other))
    }

    pub fn abs(self) -> Self {
        self.unary(UnaryOp::Abs)
    }

    pub fn sqrt(self) -> Self {
        self.unary(UnaryOp::Sqrt)
    }

    pub fn copysign(self, sign: Self) -> Self {
        self.binary(BinaryOp::CopySign, sign)
    }

    /// `self * factor + term`, rounded once.
    pub fn mul_add(self, factor: impl Operand, term: impl Operand) -> Self {
        let op = Op::MulAdd(self.value, factor.beside(self), term.beside(self));
        self.then(|b| b.define(b.type_of(self.value), op))
    }

    pub fn compare(self, op: CompareOp, other: impl Operand) -> Value {
        let other = other.beside(self);
        self.builder.borrow_mut().compare(op, self.value, other)
    }

    pub fn is_below(self, other: impl Operand) -> Value {
        self.compare(CompareOp::Lt, other)
    }

    pub fn is_above(self, limit: f64) -> Value {
        self.like(limit).is_below(self)
    }

    pub fn is_at_least(self, limit: f64) -> Value {
        self.like(limit).compare(CompareOp::Le, self)
    }

    pub fn equals(self, other: impl Operand) -> Value {
        self.compare(CompareOp::Eq, other)
    }

    /// `(low..high).contains(&self)`.
    pub fn is_within(self, low: f64, high: impl Operand) -> Value {
        let (above, below) = (self.is_at_least(low), self.is_below(high));
        self.build(|b| b.binary(BinaryOp::And, above, below))
    }

    pub fn is_positive_normal(self) -> Value {
        self.is_within(self.by_type(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE), f64::INFINITY)
    }

    pub fn is_integer(self) -> Value {
        self.unary(UnaryOp::Trunc).equals(self)
    }

    /// `if condition { self } else { NAN }`.
    pub fn only_if(self, condition: Value) -> Self {
        self.like(f64::NAN).unless(condition, self)
    }

    /// `if condition { other } else { self }`.
    pub fn unless(self, condition: Value, other: impl Operand) -> Self {
        let other = other.beside(self);
        self.then(|b| b.select(condition, other, self.value))
    }

    /// The lower of the two. A NaN stays.
    pub fn at_most(self, limit: f64) -> Self {
        self.unless(self.is_above(limit), limit)
    }

    /// The number with under half of its significant bits, so that its square is exact.
    pub fn upper_half(self) -> Self {
        (self.to_bits() & (u64::MAX << self.by_type(12, 27))).to_float()
    }

    /// The polynomial with these coefficients, the highest power's first.
    pub fn polynomial(self, coefficients: &[f64]) -> Self {
        coefficients[1..].iter().fold(self.like(coefficients[0]), |sum, &next| sum * self + next)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<T: Operand> $name<T> for Float<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(BinaryOp::$name, other)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Float<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Neg)
    }
}
