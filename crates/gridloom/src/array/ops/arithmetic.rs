//! Operators on expressions. Each is a device function, so it means what it means in a kernel,
//! but for a complex `/` that would overflow there.

use std::any::TypeId;
use std::ops;

use gridloom_ir::{BinaryOp, Builder, Type, Value};

use super::complex;
use crate::Result;
use crate::array::array::Array;
use crate::array::expr::Expr;
use crate::array::operand::{Operand, map, operand};
use crate::lang::device_fn;
use crate::lang::{Complex, Element, Function, Integer, Number, Real, bf16, f16};

/// Implements an operator for expressions and arrays on the left, through `$apply`.
macro_rules! operator {
    (<$($T:ident: $Bound:ident)?> $Trait:ident::$method:ident, $Assign:ident::$assign:ident for $Of:ty = $apply:path) => {
        operator!(@left [$($T: $Bound,)?] $Trait::$method for $Of = $apply: Expr<$Of>);
        operator!(@left [$($T: $Bound,)?] $Trait::$method for $Of = $apply: &Expr<$Of>);
        operator!(@left [$($T: $Bound,)?] $Trait::$method for $Of = $apply: Array<$Of>);
        operator!(@left [$($T: $Bound,)?] $Trait::$method for $Of = $apply: &Array<$Of>);

        impl<$($T: $Bound,)? R: Operand<$Of>> ops::$Assign<R> for Expr<$Of> {
            #[track_caller]
            fn $assign(&mut self, right: R) {
                *self = $apply(&*self, right);
            }
        }

        /// In place, as by [`assign`](Array::assign). An error leaves the elements unchanged, and
        /// becomes the array's fault.
        impl<$($T: $Bound,)? R: Operand<$Of>> ops::$Assign<R> for Array<$Of> {
            #[track_caller]
            fn $assign(&mut self, right: R) {
                let result = $apply(&*self, right);
                self.assign_or_fault(result);
            }
        }
    };
    (@left [$($generics:tt)*] $Trait:ident::$method:ident for $Of:ty = $apply:path: $Left:ty) => {
        impl<$($generics)* R: Operand<$Of>> ops::$Trait<R> for $Left {
            type Output = Expr<$Of>;

            #[track_caller]
            fn $method(self, right: R) -> Expr<$Of> {
                $apply(self, right)
            }
        }
    };
}

/// Implements operators for scalars on the left. The orphan rule needs each type to be named.
macro_rules! scalar_operators {
    ($operators:tt for $($Of:ty),*) => {
        $(scalar_operators!(@each $Of $operators);)*
    };
    (@each $Of:ty [$($Trait:ident::$method:ident = $apply:path),*]) => {$(
        scalar_operators!(@right $Of, $Trait::$method = $apply: Expr<$Of>, &Expr<$Of>, Array<$Of>, &Array<$Of>);
    )*};
    (@right $Of:ty, $Trait:ident::$method:ident = $apply:path: $($Right:ty),*) => {$(
        impl ops::$Trait<$Right> for $Of {
            type Output = Expr<$Of>;

            #[track_caller]
            fn $method(self, right: $Right) -> Expr<$Of> {
                $apply(self, right)
            }
        }
    )*};
}

macro_rules! unary_operator {
    ($generics:tt $Trait:ident::$method:ident for $Of:ty = $apply:path) => {
        unary_operator!(@on $generics $Trait::$method for $Of = $apply: Expr<$Of>);
        unary_operator!(@on $generics $Trait::$method for $Of = $apply: &Expr<$Of>);
        unary_operator!(@on $generics $Trait::$method for $Of = $apply: Array<$Of>);
        unary_operator!(@on $generics $Trait::$method for $Of = $apply: &Array<$Of>);
    };
    (@on [$($generics:tt)*] $Trait:ident::$method:ident for $Of:ty = $apply:path: $On:ty) => {
        impl<$($generics)*> ops::$Trait for $On {
            type Output = Expr<$Of>;

            #[track_caller]
            fn $method(self) -> Expr<$Of> {
                $apply(self)
            }
        }
    };
}

macro_rules! binary_functions {
    ($($name:ident $(<$T:ident: $Bound:ident>)? = $Of:tt $op:tt;)*) => {$(
        #[device_fn]
        #[track_caller]
        fn $name$(<$T: $Bound>)?(a: $Of, b: $Of) -> $Of {
            a $op b
        }
    )*};
}

binary_functions! {
    add<T: Number> = T +;
    sub<T: Number> = T -;
    mul<T: Number> = T *;
    div<T: Number> = T /;
    rem<T: Real> = T %;
    bitand<T: Integer> = T &;
    bitor<T: Integer> = T |;
    bitxor<T: Integer> = T ^;
    and = bool &;
    or = bool |;
    xor = bool ^;
}

#[device_fn]
fn shl<T: Integer>(a: T, by: T) -> T {
    a << u32::of(by)
}

#[device_fn]
fn shr<T: Integer>(a: T, by: T) -> T {
    a >> u32::of(by)
}

#[device_fn]
fn neg<T: Number + ops::Neg<Output = T>>(a: T) -> T {
    -a
}

#[device_fn]
fn bitnot<T: Integer>(a: T) -> T {
    !a
}

#[device_fn]
fn not(a: bool) -> bool {
    !a
}

operator!(<T: Number> Add::add, AddAssign::add_assign for T = add::map);
operator!(<T: Number> Sub::sub, SubAssign::sub_assign for T = sub::map);
operator!(<T: Number> Mul::mul, MulAssign::mul_assign for T = mul::map);
operator!(<T: Number> Div::div, DivAssign::div_assign for T = quotient);
operator!(<T: Real> Rem::rem, RemAssign::rem_assign for T = remainder);
operator!(<T: Integer> BitAnd::bitand, BitAndAssign::bitand_assign for T = bitand::map);
operator!(<T: Integer> BitOr::bitor, BitOrAssign::bitor_assign for T = bitor::map);
operator!(<T: Integer> BitXor::bitxor, BitXorAssign::bitxor_assign for T = bitxor::map);
operator!(<T: Integer> Shl::shl, ShlAssign::shl_assign for T = shl::map);
operator!(<T: Integer> Shr::shr, ShrAssign::shr_assign for T = shr::map);
operator!(<> BitAnd::bitand, BitAndAssign::bitand_assign for bool = and::map);
operator!(<> BitOr::bitor, BitOrAssign::bitor_assign for bool = or::map);
operator!(<> BitXor::bitxor, BitXorAssign::bitxor_assign for bool = xor::map);

unary_operator!([T: Number + ops::Neg<Output = T>] Neg::neg for T = neg::map);
unary_operator!([T: Integer] Not::not for T = bitnot::map);
unary_operator!([] Not::not for bool = not::map);

scalar_operators!(
    [Add::add = add::map, Sub::sub = sub::map, Mul::mul = mul::map, Div::div = quotient, Rem::rem = remainder]
    for i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64, f16, bf16
);
scalar_operators!(
    [Add::add = add::map, Sub::sub = sub::map, Mul::mul = mul::map, Div::div = quotient]
    for Complex<f32>, Complex<f64>
);
scalar_operators!(
    [
        BitAnd::bitand = bitand::map, BitOr::bitor = bitor::map, BitXor::bitxor = bitxor::map,
        Shl::shl = shl::map, Shr::shr = shr::map
    ]
    for i8, i16, i32, i64, isize, u8, u16, u32, u64, usize
);
scalar_operators!([BitAnd::bitand = and::map, BitOr::bitor = or::map, BitXor::bitxor = xor::map] for bool);

#[track_caller]
fn quotient<T: Number>(a: impl Operand<T>, b: impl Operand<T>) -> Expr<T> {
    let is_complex = [TypeId::of::<Complex<f32>>(), TypeId::of::<Complex<f64>>()]
        .map(|complex| complex == TypeId::of::<T>());
    match b.into_expr() {
        b if is_complex.contains(&true) => {
            Expr::built(complex::quotient(a.into_expr().node, b.node, is_complex[1]))
        }
        b if is_safe_divisor(&b) => map(unchecked::<T, false>(), [operand(a), operand(b)]),
        b => div::map(a, b),
    }
}

#[track_caller]
fn remainder<T: Real>(a: impl Operand<T>, b: impl Operand<T>) -> Expr<T> {
    match b.into_expr() {
        b if is_safe_divisor(&b) => map(unchecked::<T, true>(), [operand(a), operand(b)]),
        b => rem::map(a, b),
    }
}

/// Whether this is an integer scalar other than 0 and -1. What cannot fault fuses more freely.
fn is_safe_divisor<T: Element>(divisor: &Expr<T>) -> bool {
    let is_safe = |bytes: &[u8]| [0, 0xFF].iter().all(|fill| bytes.iter().any(|byte| byte != fill));
    let scalar = divisor.node.as_ref().ok().filter(|node| node.shape.is_empty());
    matches!(T::layout(), Type::Scalar(scalar) if scalar.is_integer())
        && scalar.and_then(|node| node.as_scalar()).is_some_and(|bytes| is_safe(&bytes))
}

fn unchecked<T: Element, const REMAINDER: bool>() -> Function {
    fn inline<const REMAINDER: bool>(
        builder: &mut Builder,
        operands: &[Value],
    ) -> Result<Vec<Value>> {
        let op = if REMAINDER { BinaryOp::Rem } else { BinaryOp::Div };
        Ok(vec![builder.binary(op, operands[0], operands[1])])
    }
    struct Unchecked<T, const REMAINDER: bool>(T);
    let name = if REMAINDER { "rem" } else { "div" };
    Function { id: TypeId::of::<Unchecked<T, REMAINDER>>(), name, inline: inline::<REMAINDER> }
}
