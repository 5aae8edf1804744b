//! Operators and element-wise methods.

use gridloom::prelude::*;

use crate::harness::{Check, Values, for_types, numpy};

type C32 = Complex<f32>;
type C64 = Complex<f64>;

/// Shapes make no difference to a function, so it gets one with room for every special value.
fn function(expression: &str) -> Check<'_> {
    numpy(expression).shapes(&[&[401]]).one_of_many()
}

/// Checks each method of `Expr<$T>` against its expression, with `$setup` applied to the check.
macro_rules! methods {
    ($T:ty, unary $(.$setup:ident($with:expr))*: $($name:ident = $expression:literal),* $(,)?) => {{
        let set_up = |check: Check<'static>| check$(.$setup($with))*;
        $(set_up(function($expression)).unary(Expr::<$T>::$name);)*
    }};
    ($T:ty, binary $(.$setup:ident($with:expr))*: $($name:ident = $expression:literal),* $(,)?) => {{
        let set_up = |check: Check<'static>| check$(.$setup($with))*;
        $(set_up(function($expression)).binary(|a: &Expr<$T>, b| a.$name(b));)*
    }};
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn operators_broadcast() {
    for_types!(T: i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, C32 => {
        numpy("a - b").binary(|a: &Expr<T>, b| a - b);
    });
    for_types!(T: i8, u64, f16, bf16, f32 => {
        function("a + b").binary(|a: &Expr<T>, b| a + b);
        function("a * b").binary(|a: &Expr<T>, b| a * b);
    });
    for_types!(T: f16, bf16, f64 => {
        function("a / b").binary(|a: &Expr<T>, b| a / b);
        function("np.fmod(a, b)").binary(|a: &Expr<T>, b| a % b);
        function("-a").unary(|a: &Expr<T>| -a);
    });
    for_types!(T: bool, i16 => function("~a & b | a ^ b").binary(|a: &Expr<T>, b| !a & b | a ^ b));
    function("a << (b & 15)").binary(|a: &Expr<i16>, b| a << b);
    function("a >> (b & 15)").binary(|a: &Expr<i16>, b| a >> b);
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn integer_division() {
    let check = |expression, divide: fn(&Expr<i32>, Expr<i32>) -> Expr<i32>| {
        let divisors = |b: &Expr<i32>| b.eq(0).select(7, b);
        let expression = format!("(lambda b: {expression})(np.where(b == 0, 7, b))");
        function(&expression).values(Values::Moderate).binary(|a, b| divide(a, divisors(b)));
    };
    check("np.trunc(a / b)", |a, b| a / b);
    check("np.fmod(a, b)", |a, b| a % b);
    check("np.trunc(a / b)", |a, b| a.wrapping_div(b));
    check("np.fmod(a, b)", |a, b| a.wrapping_rem(b));
    check("a % abs(b)", |a, b| a.rem_euclid(b));
    check("a // abs(b) * np.sign(b)", |a, b| a.div_euclid(b));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn comparisons_and_selection() {
    for_types!(T: u8, f16, f32 => methods!(T, binary:
        eq = "a == b", ne = "a != b", lt = "a < b", le = "a <= b", gt = "a > b", ge = "a >= b",
        minimum = "np.minimum(a, b)", maximum = "np.maximum(a, b)",
    ));
    for_types!(T: bool, C32 => methods!(T, binary: eq = "a == b", ne = "a != b"));
    numpy("np.where(a < b, a, -b)").binary(|a: &Expr<f32>, b| a.lt(b).select(a, -b));
    function("np.clip(a, -1, b)").binary(|a: &Expr<f32>, b| a.clamp(-1.0, b));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn casts() {
    let cast = function("a");
    for_types!(T: bool, u16, i32, i64, u64, f32, f64 => cast.unary(Expr::<T>::cast::<f16>));
    for_types!(T: i16, i32, f16, f32, f64 => cast.unary(Expr::<T>::cast::<bf16>));
    for_types!(T: i64, f16, bf16, f64 => cast.unary(Expr::<T>::cast::<f32>));
    for_types!(T: i8, f16, C64 => cast.unary(Expr::<T>::cast::<C32>));
    function("a.real").unary(Expr::<C32>::cast::<f64>);
    function("a.astype('u1')").unary(Expr::<i32>::cast::<u8>);
    for_types!(T: f16, f32 => {
        function("np.trunc(np.nan_to_num(a).clip(-128, 127))").unary(Expr::<T>::cast::<i8>);
    });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn exact_float_methods() {
    for_types!(T: f16, f32 => {
        methods!(T, unary:
            abs = "abs(a)", floor = "np.floor(a)", ceil = "np.ceil(a)", trunc = "np.trunc(a)",
            round = "np.copysign(np.floor(abs(wide(a)) + 0.5), a)", round_ties_even = "np.rint(a)",
            fract = "a - np.trunc(a)", recip = "1 / a", sqrt = "np.sqrt(a)", square = "a * a",
            signum = "np.where(np.isnan(a), a, np.copysign(1, a))",
            is_nan = "np.isnan(a)", is_infinite = "np.isinf(a)", is_finite = "np.isfinite(a)",
            is_sign_negative = "np.signbit(a)", is_sign_positive = "~np.signbit(a)",
            is_normal = "np.isfinite(a) & (abs(a) >= np.finfo(a.dtype).tiny)",
            is_subnormal = "(a != 0) & (abs(a) < np.finfo(a.dtype).tiny)",
            to_bits = "a.view(f'u{a.itemsize}')",
        );
        methods!(T, binary: copysign = "np.copysign(a, b)", midpoint = "(wide(a) + b) / 2");
        function("wide(a) * b + b").binary(|a: &Expr<T>, b| a.mul_add(b, b));
    });
    function("a.view('f4')").unary(|a: &Expr<u32>| Expr::<f32>::from_bits(a));
    methods!(f32, binary.values(Values::Moderate):
        rem_euclid = "a % abs(b)",
        div_euclid = "np.where(b == 0, a / b, np.rint((a - wide(a) % abs(b)) / b))",
    );
}

/// The loosest bound that OpenCL allows. `docs/accuracy.md` has each function's own.
const LOOSEST: f64 = 16.0;

#[test]
#[ignore = "needs NumPy and SciPy"]
fn transcendental_functions() {
    for_types!(T: f16, f32, f64 => methods!(T, unary.within(if size_of::<T>() > 2 { LOOSEST } else { 1.0 }):
        cbrt = "np.cbrt(wide(a))", exp = "np.exp(wide(a))", exp2 = "np.exp2(wide(a))",
        exp_m1 = "np.expm1(wide(a))", ln = "np.log(wide(a))", ln_1p = "np.log1p(wide(a))",
        log2 = "np.log2(wide(a))", log10 = "np.log10(wide(a))",
        sin = "np.sin(wide(a))", cos = "np.cos(wide(a))", tan = "np.tan(wide(a))",
        asin = "np.arcsin(wide(a))", acos = "np.arccos(wide(a))", atan = "np.arctan(wide(a))",
        sinh = "np.sinh(wide(a))", cosh = "np.cosh(wide(a))", tanh = "np.tanh(wide(a))",
        asinh = "np.arcsinh(wide(a))", acosh = "np.arccosh(wide(a))", atanh = "np.arctanh(wide(a))",
        to_degrees = "np.degrees(wide(a))", to_radians = "np.radians(wide(a))",
        erf = "scipy.special.erf(wide(a))", sigmoid = "scipy.special.expit(wide(a))",
    ));
    methods!(f32, unary.within(LOOSEST): erfc = "scipy.special.erfc(wide(a))");
    methods!(bf16, unary.within(1.0): exp = "np.exp(wide(a))", ln = "np.log(wide(a))");
    function("np.cos(wide(a))").within(LOOSEST).unary(|a: &Expr<f32>| a.sin_cos().1);
    for_types!(T: f16, f32 => {
        methods!(T, binary.within(LOOSEST):
            powf = "wide(a) ** b", atan2 = "np.arctan2(wide(a), b)", hypot = "np.hypot(wide(a), b)",
            log = "np.log(wide(a)) / np.log(wide(b))",
        );
        methods!(T, unary.within(LOOSEST): gamma = "scipy.special.gamma(wide(a))");
        methods!(T, unary.within(LOOSEST).values(Values::Between(0.0, 7.0)):
            factorial = "scipy.special.factorial(wide(a))", rsqrt = "wide(a) ** -0.5",
        );
        methods!(T, unary.within_largest(LOOSEST).values(Values::Moderate):
            ln_gamma = "scipy.special.gammaln(wide(a))",
        );
        function("wide(a) ** -3").within(4.0).values(Values::Moderate).unary(|a: &Expr<T>| a.powi(-3));
    });
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn integer_methods() {
    methods!(i16, unary: abs = "abs(a)", signum = "np.sign(a)", swap_bytes = "a.byteswap()");
    methods!(u8, unary:
        wrapping_neg = "-a", isqrt = "np.floor(np.sqrt(a.astype(float)))",
        count_ones = "np.unpackbits(a[:, None], 1).sum(1)",
        count_zeros = "np.unpackbits(~a[:, None], 1).sum(1)",
        leading_zeros = "np.unpackbits(~a[:, None], 1).cumprod(1).sum(1)",
        leading_ones = "np.unpackbits(a[:, None], 1).cumprod(1).sum(1)",
        trailing_zeros = "np.unpackbits(~a[:, None], 1)[:, ::-1].cumprod(1).sum(1)",
        trailing_ones = "np.unpackbits(a[:, None], 1)[:, ::-1].cumprod(1).sum(1)",
        reverse_bits = "np.packbits(np.unpackbits(a), bitorder='little')",
    );
    methods!(i32, unary.values(Values::Between(1.0, 3000.0)):
        ilog2 = "np.floor(np.log2(a))", ilog10 = "np.floor(np.log10(a))",
    );
    methods!(i8, binary:
        saturating_add = "(a.astype(int) + b).clip(-128, 127)",
        saturating_sub = "(a.astype(int) - b).clip(-128, 127)",
        saturating_mul = "(a.astype(int) * b).clip(-128, 127)",
        midpoint = "np.trunc((a.astype(int) + b) / 2)",
    );
    function("a << 3 | a >> 13").unary(|a: &Expr<u16>| a.rotate_left(3));
    function("a >> 3 | a << 13").unary(|a: &Expr<u16>| a.rotate_right(3));
    function("a ** (b & 63)").binary(|a: &Expr<u32>, b| a.pow(b & 63));
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn complex_methods() {
    for_types!(T: C32, C64 => {
        methods!(T, unary:
            re = "a.real", im = "a.imag", conj = "a.conj()",
            is_nan = "np.isnan(a)", is_finite = "np.isfinite(a)",
        );
        methods!(T, unary.within(LOOSEST): abs = "abs(wide(a))", arg = "np.angle(wide(a))");
        methods!(T, unary.within(LOOSEST).values(Values::Moderate):
            norm_sqr = "abs(wide(a)) ** 2", exp = "np.exp(wide(a))", sqrt = "np.sqrt(wide(a))",
        );
        methods!(T, unary.within_largest(4.0).values(Values::Moderate): ln = "np.log(wide(a))");
        methods!(T, unary.within(LOOSEST).values(Values::Moderate):
            sin = "np.sin(wide(a))", cos = "np.cos(wide(a))", tan = "np.tan(wide(a))",
            sinh = "np.sinh(wide(a))", cosh = "np.cosh(wide(a))", tanh = "np.tanh(wide(a))",
            asin = "np.arcsin(wide(a))", acos = "np.arccos(wide(a))", atan = "np.arctan(wide(a))",
            asinh = "np.arcsinh(wide(a))", acosh = "np.arccosh(wide(a))", atanh = "np.arctanh(wide(a))",
        );
        // In `f32`, one part of these may overflow while the other does not.
        let large = |expression| function(expression).within(LOOSEST).values(Values::Between(-95.0, 95.0));
        large("np.sinh(wide(a)).real").unary(|a: &Expr<T>| a.sinh().re());
        large("np.cos(wide(a)).real").unary(|a: &Expr<T>| a.cos().re());
        large("np.tanh(wide(a))").unary(Expr::<T>::tanh);
        methods!(T, unary.within(LOOSEST).values(Values::Between(-1e30, 1e30)):
            asin = "np.arcsin(wide(a))", acosh = "np.arccosh(wide(a))",
        );
        let close = |expression| function(expression).within(LOOSEST).values(Values::Between(0.5, 4.0));
        close("wide(a) * -b").binary(|a: &Expr<T>, b| a * -b);
        close("wide(a) / b").binary(|a: &Expr<T>, b| a / b);
        close("(1 + 2j) - a").unary(|a: &Expr<T>| T::new(1.0, 2.0) - a);
        close("wide(a) ** 1.5").unary(|a: &Expr<T>| a.powf(1.5));
        close("wide(a) * b.real / b.imag").binary(|a: &Expr<T>, b| a.scale(b.re()).unscale(b.im()));
    });
    let far = [(f32::INFINITY, 0.0), (-2.0, f32::INFINITY), (f32::NEG_INFINITY, f32::NEG_INFINITY)];
    let at_infinity = |expression, part: fn(&Expr<C32>) -> Expr<f32>| {
        function(expression).within_largest(2.0).cases(&[()], |case, ()| {
            part(&case.given("a", &[3], &far.map(|(re, im)| C32::new(re, im))))
        });
    };
    at_infinity("np.arcsin(a).real", |a| a.asin().re());
    at_infinity("np.arccos(a).imag", |a| a.acos().im());
    at_infinity("np.arctanh(a).imag", |a| a.atanh().im());
    let from_reals = |expression| function(expression).values(Values::Moderate);
    from_reals("a + 1j * b").binary(|a: &Expr<f32>, b| Expr::complex(a, b));
    from_reals("a * np.exp(1j * wide(b))")
        .within(8.0)
        .binary(|a: &Expr<f32>, b| Expr::from_polar(a, b));
}
