//! Operators and element-wise methods.

use gridloom::prelude::*;

use crate::harness::{Values, for_types, numpy};

#[test]
fn arithmetic() {
    for_types!(T: i8, u64, f16, bf16, f32, f64, Complex<f32> => numpy("a + b").binary(|a: &Expr<T>, b| a + b));
    for_types!(T: u16, f16, bf16, f32 => numpy("a * b").binary(|a: &Expr<T>, b| a * b));
    let product = numpy("wide(a) * b").values(Values::Moderate).within(2.0);
    product.binary(|a: &Expr<Complex<f32>>, b| a * b);
    numpy("np.max(a, axis)").each_axis(Expr::<f32>::max_axis);
    numpy("np.sum(wide(a))").values(Values::Moderate).within_largest(32.0).unary(Expr::<f32>::sum);
}
