//! A number that is not a scalar, added as half and complex types are.

use std::fmt;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::cast::{Exact, Narrow};
use super::real::Arithmetic;
use crate::prelude::*;

/// A value with its derivative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
struct Dual(f32, f32);

// The host's `==` is derived, so only its twin is written.
#[gridloom_macros::twins]
impl PartialEq for Dual {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1 == other.1
    }
}

macro_rules! operators {
    ($($op:ident $method:ident, $assign:ident $update:ident: |$a:ident, $b:ident| $result:expr;)*) => {$(
        #[device_fn]
        impl $op for Dual {
            type Output = Self;

            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $result
            }
        }

        #[device_fn]
        impl $assign for Dual {
            fn $update(&mut self, $b: Self) {
                let $a = *self;
                *self = $result;
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign: |a, b| Dual(a.0 + b.0, a.1 + b.1);
    Sub sub, SubAssign sub_assign: |a, b| Dual(a.0 - b.0, a.1 - b.1);
    Mul mul, MulAssign mul_assign: |a, b| Dual(a.0 * b.0, a.1 * b.0 + a.0 * b.1);
    Div div, DivAssign div_assign: |a, b| Dual(a.0 / b.0, (a.1 * b.0 - a.0 * b.1) / (b.0 * b.0));
}

#[device_fn]
impl Neg for Dual {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl fmt::Display for Dual {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} + {}ε", self.0, self.1)
    }
}

impl Arithmetic for Dual {}

#[device_fn]
impl Narrow for Dual {
    fn narrow<P: Exact>(value: P) -> Self {
        Self(f32::narrow(value), 0.0)
    }
}

#[device_fn]
impl Number for Dual {
    type Sum = Self;

    const ZERO: Self = Self(0.0, 0.0);
    const ONE: Self = Self(1.0, 0.0);
}

#[test]
fn generic_code_runs_on_a_struct_that_is_a_number() -> crate::Result<()> {
    #[device_fn]
    fn curve<T: Number>(x: T) -> T {
        let mut y = x * x - T::of(3);
        y /= T::of(0.5);
        if x != T::ZERO { y + T::ONE } else { x }
    }
    let x = Array::from_slice(&Device::cpu(), &[Dual(2.0, 1.0), Dual::ZERO])?;
    assert_eq!(curve::map(x).to_vec()?, [Dual(3.0, 8.0), Dual::ZERO]);
    Ok(())
}
