//! Lets a formula be written with Rust's operators, which append to a builder.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::{BinaryOp, Builder, CompareOp, Constant, Scalar, UnaryOp, Value};

/// An `f32` or an `f64` of the kernel that is being built.
#[derive(Clone, Copy)]
pub(super) struct Float<'a> {
    builder: &'a RefCell<Builder>,
    value: Value,
}

/// Appends `formula` of `x`.
pub(super) fn append(b: &mut Builder, x: Value, formula: fn(Float<'_>) -> Float<'_>) -> Value {
    let builder = RefCell::new(std::mem::take(b));
    let result = formula(Float { builder: &builder, value: x }).value;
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
    fn then(self, define: impl FnOnce(&mut Builder) -> Value) -> Self {
        Self { value: define(&mut self.builder.borrow_mut()), ..self }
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

    pub fn compare(self, op: CompareOp, other: impl Operand) -> Value {
        let other = other.beside(self);
        self.builder.borrow_mut().compare(op, self.value, other)
    }

    pub fn is_below(self, other: impl Operand) -> Value {
        self.compare(CompareOp::Lt, other)
    }

    /// `if condition { other } else { self }`.
    pub fn unless(self, condition: Value, other: impl Operand) -> Self {
        let other = other.beside(self);
        self.then(|b| b.select(condition, other, self.value))
    }

    /// The lower of the two. A NaN stays.
    pub fn at_most(self, limit: f64) -> Self {
        self.unless(self.like(limit).is_below(self), limit)
    }

    /// The number with under half of its significant bits, so that its square is exact.
    pub fn upper_half(self) -> Self {
        let (word, dropped) = self.by_type((Scalar::U32, 12), (Scalar::U64, 27));
        self.then(|b| {
            let bits = b.bitcast(self.value, word);
            let bits = b.binary_with(BinaryOp::And, bits, -1 << dropped);
            b.bitcast(bits, b.type_of(self.value))
        })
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
