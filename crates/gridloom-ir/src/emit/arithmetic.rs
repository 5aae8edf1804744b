//! Pure operations, with Rust's meaning.
//!
//! Signed overflow is undefined in C, and narrow integers are promoted to `int`. So whatever may
//! overflow is computed in `u32` or `u64` and converted back, which wraps.

use super::dialect::BitFunction;
use super::emitter::{Emitter, convert};
use super::opaque_zero::{OPAQUE_ZERO, OTHER_OPAQUE_ZERO};
use super::text::commas;
use crate::{BinaryOp, CompareOp, Constant, DriverBug, Scalar, UnaryOp, Value};

/// The unsigned type that C computes in without promoting it.
fn word(scalar: Scalar) -> Scalar {
    if scalar.bits() == 64 { Scalar::U64 } else { Scalar::U32 }
}

/// NVIDIA's assembler does not wrap `neg.s16` of the least integer before comparing it. The
/// optimiser cannot see through this move, and so cannot narrow what comes before it to 16 bits.
const KEEP_WIDE: &str = r#"    u32 wide;
    asm("mov.b32 %0, %1;" : "=r"(wide) : "r"(value));
    return wide;"#;

/// Where it knows `x` from a branch, NVIDIA's assembler can take `~x & y` for `x & y`. It does not
/// see a complement in this subtraction.
const COMPLEMENT: &str = r#"    WORD flipped;
    asm("sub.WORD %0, -1, %1;" : "=REGISTER"(flipped) : "REGISTER"(value));
    return flipped;"#;

const CONVERSION: &str = r#"    u32 result;
    asm("{ .reg .b16 h; .reg .f32 f; STEPS }" : "=r"(result) : "r"(bits));
    return result;"#;
const HALF_TO_SINGLE: &str = "cvt.u16.u32 h, %1; cvt.f32.f16 f, h; mov.b32 %0, f;";
const SINGLE_TO_HALF: &str = "mov.b32 f, %1; cvt.rn.f16.f32 h, f; cvt.u32.u16 %0, h;";

impl Emitter<'_> {
    fn hides_complements(&self) -> bool {
        self.has_barrier && self.bugs.has(DriverBug::Complement)
    }

    /// An operand in [`word`]s that the optimiser cannot make part of a complement, as it does when
    /// it turns `a - b - 1` into `a + ~b`.
    fn hidden_from_optimiser(&self, operand: String) -> String {
        if self.hides_complements() { format!("({operand} >> {OPAQUE_ZERO})") } else { operand }
    }

    /// `a - b`, for operands in [`word`]s.
    fn difference(&self, a: String, b: String) -> String {
        let difference =
            format!("{} - {}", self.hidden_from_optimiser(a), self.hidden_from_optimiser(b));
        if self.hides_complements() {
            self.hidden_from_optimiser(format!("({difference})"))
        } else {
            difference
        }
    }

    /// `~bits`, for an operand that is a `word`.
    fn complement(&self, bits: &str, word: Scalar) -> String {
        let plain = |bits: &str| match self.hides_complements() {
            true => format!("({bits} ^ {})", self.hidden_from_optimiser(self.number(word, -1))),
            false => format!("~{bits}"),
        };
        if !self.bugs.has(DriverBug::PtxComplement) {
            return plain(bits);
        }
        let register = if word == Scalar::U64 { "l" } else { "r" };
        let ptx = COMPLEMENT.replace("WORD", &word.to_string()).replace("REGISTER", register);
        let head = format!("{word} complement_{word}({word} value)");
        let plain = format!("return {};", plain("value"));
        self.define_once(self.dialect.ptx_function(&head, &ptx, &plain));
        format!("complement_{word}({bits})")
    }

    /// An expression in [`word`]s, as a `scalar`.
    fn wrap(&self, expression: String, scalar: Scalar) -> String {
        if scalar == word(scalar) {
            expression
        } else if scalar.bits() == 16 && self.bugs.has(DriverBug::PtxNegation) {
            let head = "u32 keep_wide(u32 value)";
            self.define_once(self.dialect.ptx_function(head, KEEP_WIDE, "return value;"));
            format!("({scalar})keep_wide({expression})")
        } else {
            format!("({scalar})({expression})")
        }
    }

    /// The two operands of float arithmetic. Each is hidden in its own way from a compiler that
    /// would fold `x * 0.0`, `x - x` or `(x + y) - x`.
    fn float_operands(&self, a: Value, b: Value) -> [String; 2] {
        let scalar = self.kernel.type_of(a);
        let hides = self.bugs.has(DriverBug::UnsafeFolding) && !self.kernel.fast_math;
        [(a, OPAQUE_ZERO), (b, OTHER_OPAQUE_ZERO)].map(|(value, zero)| {
            if !hides {
                return self.value(value);
            }
            self.dialect.bitcast(&format!("{} ^ {zero}", self.bitcast(value, word(scalar))), scalar)
        })
    }

    pub fn unary(&self, op: UnaryOp, a: Value) -> String {
        let scalar = self.kernel.type_of(a);
        match op {
            UnaryOp::Not if scalar == Scalar::Bool => format!("!{}", self.value(a)),
            UnaryOp::Neg if scalar.is_float() => self.float_negation(a, scalar),
            UnaryOp::Sqrt if self.widens_division(scalar) => {
                format!("(f32)sqrt({})", self.value_as(a, Scalar::F64))
            }
            UnaryOp::HalfToSingle => self.half_conversion("half_to_single", HALF_TO_SINGLE, a),
            UnaryOp::SingleToHalf => self.half_conversion("single_to_half", SINGLE_TO_HALF, a),
            _ if scalar.is_float() => self.math(&math_name(op), &[a]),
            _ => self.integer_unary(op, a, scalar),
        }
    }

    /// Lowering leaves these only for NVIDIA's compiler.
    fn half_conversion(&self, name: &str, ptx: &str, bits: Value) -> String {
        let body = CONVERSION.replace("STEPS", ptx);
        let head = format!("u32 {name}(u32 bits)");
        self.define_once(self.dialect.ptx_function(
            &head,
            &body,
            "#error this needs NVIDIA's compiler",
        ));
        format!("{name}({})", self.value(bits))
    }

    fn hides_float_negation(&self) -> bool {
        self.has_barrier && self.bugs.has(DriverBug::FloatNegation)
    }

    fn float_negation(&self, a: Value, scalar: Scalar) -> String {
        if !self.hides_float_negation() {
            return format!("-{}", self.value(a));
        }
        let sign = self.number(word(scalar), 1 << (scalar.bits() - 1));
        let flipped = format!("{} ^ ({sign} >> {OPAQUE_ZERO})", self.bitcast(a, word(scalar)));
        self.dialect.bitcast(&flipped, scalar)
    }

    fn integer_unary(&self, op: UnaryOp, a: Value, scalar: Scalar) -> String {
        let (unsigned, word) = (scalar.unsigned(), word(scalar));
        let bits = convert(self.value_as(a, unsigned), unsigned, word);
        let function = |function| self.dialect.bit_function(function, word);
        let expression = match op {
            UnaryOp::Neg if self.bugs.has(DriverBug::IntegerNegation) => {
                self.difference(OPAQUE_ZERO.into(), bits)
            }
            UnaryOp::Neg => format!("0U - {bits}"),
            UnaryOp::Not => self.complement(&bits, word),
            UnaryOp::Abs => format!("{} < 0 ? 0U - {bits} : {bits}", self.value(a)),
            UnaryOp::CountOnes => format!("{}({bits})", function(BitFunction::CountOnes)),
            UnaryOp::LeadingZeros => {
                let count = format!("{}({bits})", function(BitFunction::LeadingZeros));
                match word.bits() - scalar.bits() {
                    0 => count,
                    extension => format!("{count} - {extension}"),
                }
            }
            UnaryOp::TrailingZeros => {
                let below = format!("({} & ({bits} - 1U))", self.complement(&bits, word));
                let below = convert(below, word, unsigned);
                format!("{}({})", function(BitFunction::CountOnes), convert(below, unsigned, word))
            }
            _ => unreachable!("{op:?} is for floats, or is lowered away"),
        };
        self.wrap(expression, scalar)
    }

    pub fn binary(&self, op: BinaryOp, a: Value, b: Value) -> String {
        match self.kernel.type_of(a) {
            scalar if scalar.is_float() => self.float_binary(op, a, b, scalar),
            scalar => self.integer_binary(op, a, b, scalar),
        }
    }

    fn float_binary(&self, op: BinaryOp, a: Value, b: Value, scalar: Scalar) -> String {
        let [x, y] = self.float_operands(a, b);
        let call = |name| self.math(name, &[a, b]);
        let negates = |value, number: f64| {
            let known = self.constant(value).and_then(Constant::as_float);
            self.hides_float_negation() && known.map(f64::to_bits) == Some(number.to_bits())
        };
        match op {
            // Compilers see these as negations.
            BinaryOp::Mul | BinaryOp::Div if negates(b, -1.0) => self.float_negation(a, scalar),
            BinaryOp::Mul if negates(a, -1.0) => self.float_negation(b, scalar),
            BinaryOp::Sub if negates(a, -0.0) => self.float_negation(b, scalar),
            BinaryOp::Div if self.widens_division(scalar) => format!("(f32)((f64){x} / (f64){y})"),
            BinaryOp::Rem => call("fmod"),
            BinaryOp::Min => call("fmin"),
            BinaryOp::Max => call("fmax"),
            BinaryOp::Minimum => format!("isnan({y}) | ({y} < {x}) ? {y} : {x}"),
            BinaryOp::Maximum => format!("isnan({y}) | ({x} < {y}) ? {y} : {x}"),
            BinaryOp::CopySign => call("copysign"),
            BinaryOp::Pow => call("pow"),
            BinaryOp::Atan2 => call("atan2"),
            BinaryOp::Hypot => call("hypot"),
            _ => format!("{x} {} {y}", symbol(op)),
        }
    }

    fn integer_binary(&self, op: BinaryOp, a: Value, b: Value, scalar: Scalar) -> String {
        let (x, y) = (self.value(a), self.value(b));
        let in_word = |value| self.value_as(value, word(scalar));
        let is = |value, number| self.constant(value) == Some(Constant::of(scalar, number));
        match op {
            // Compilers see these as negations and complements, which some of them get wrong.
            BinaryOp::Sub if is(a, -1) => self.integer_unary(UnaryOp::Not, b, scalar),
            BinaryOp::Xor if is(b, -1) && scalar != Scalar::Bool => {
                self.integer_unary(UnaryOp::Not, a, scalar)
            }
            BinaryOp::Sub if is(a, 0) => self.integer_unary(UnaryOp::Neg, b, scalar),
            BinaryOp::Mul if is(b, -1) => self.integer_unary(UnaryOp::Neg, a, scalar),
            BinaryOp::Sub => self.wrap(self.difference(in_word(a), in_word(b)), scalar),
            BinaryOp::Xor
                if self.hides_complements()
                    && self.constant(b).is_some()
                    && scalar.is_integer() =>
            {
                self.wrap(
                    format!("{} ^ {}", in_word(a), self.hidden_from_optimiser(in_word(b))),
                    scalar,
                )
            }
            BinaryOp::Add | BinaryOp::Mul => {
                self.wrap(format!("{} {} {}", in_word(a), symbol(op), in_word(b)), scalar)
            }
            BinaryOp::MulHigh => {
                format!("{}({x}, {y})", self.dialect.bit_function(BitFunction::MulHigh, scalar))
            }
            BinaryOp::Div | BinaryOp::Rem => self.divide(op, a, b, scalar),
            BinaryOp::Shl => {
                self.wrap(format!("{} << {}", in_word(a), self.shift_amount(b)), scalar)
            }
            BinaryOp::Shr => format!("{x} >> {}", self.shift_amount(b)),
            BinaryOp::Min => format!("{y} < {x} ? {y} : {x}"),
            BinaryOp::Max => format!("{x} < {y} ? {y} : {x}"),
            _ => format!("{x} {} {y}", symbol(op)),
        }
    }

    fn divide(&self, op: BinaryOp, a: Value, b: Value, scalar: Scalar) -> String {
        let (x, y) = (self.value(a), self.value(b));
        let plain = format!("{x} {} {y}", symbol(op));
        let zero = self.number(scalar, 0);
        match self.constant(b).and_then(Constant::as_integer) {
            Some(0) => zero,
            Some(divisor) if divisor != -1 => plain,
            _ if scalar.is_signed() => {
                let least = self.literal(Constant::lowest(scalar));
                format!("{y} == 0 || ({x} == {least} && {y} == -1) ? {zero} : {plain}")
            }
            _ => format!("{y} == 0 ? {zero} : {plain}"),
        }
    }

    fn shift_amount(&self, amount: Value) -> String {
        let mask = self.kernel.type_of(amount).bits() - 1;
        match self.constant(amount) {
            Some(known) => (known.bits() & u64::from(mask)).to_string(),
            None => format!("({} & {mask})", self.value(amount)),
        }
    }

    pub fn compare(&self, op: CompareOp, a: Value, b: Value) -> String {
        let symbol = match op {
            CompareOp::Eq => "==",
            CompareOp::Ne => "!=",
            CompareOp::Lt => "<",
            CompareOp::Le => "<=",
        };
        format!("{} {symbol} {}", self.value(a), self.value(b))
    }

    pub fn cast(&self, a: Value, to: Scalar) -> String {
        let (from, x) = (self.kernel.type_of(a), self.value(a));
        if to == Scalar::Bool {
            return format!("{x} != {}", self.number(from, 0));
        }
        let narrows = from.is_integer() && to.bits() < from.bits().min(32);
        if narrows && self.bugs.has(DriverBug::Narrowing) {
            return format!("({to})({x} ^ {OPAQUE_ZERO})");
        }
        let widens = from.is_signed() && to.is_integer() && from.bits() < 64 && to.bits() == 64;
        if widens && self.bugs.has(DriverBug::Widening) {
            return format!("({to}){x} ^ {OPAQUE_ZERO}");
        }
        if !from.is_float() || to.is_float() {
            return self.value_as(a, to);
        }
        // Both bounds are zero or a power of two, so every float type holds them exactly.
        let (least, greatest) = (Constant::lowest(to), Constant::highest(to));
        let bound = |end: Constant, beyond| {
            self.number(from, end.as_integer().expect("the type is an integer") + beyond)
        };
        format!(
            "isnan({x}) ? {} : {x} <= {} ? {} : {x} >= {} ? {} : {}",
            self.number(to, 0),
            bound(least, 0),
            self.literal(least),
            bound(greatest, 1),
            self.literal(greatest),
            self.arm(format!("({to}){x}"), to),
        )
    }

    pub fn bitcast(&self, a: Value, to: Scalar) -> String {
        let unsigned = to.unsigned();
        match (self.kernel.type_of(a).is_float(), to.is_float()) {
            (true, false) => convert(self.dialect.bitcast(&self.value(a), unsigned), unsigned, to),
            (false, true) => self.dialect.bitcast(&self.value_as(a, unsigned), to),
            _ => self.value_as(a, to),
        }
    }

    /// Calls a function of C's `math.h`.
    pub fn math(&self, name: &str, arguments: &[Value]) -> String {
        let function = self.dialect.math(name, self.kernel.type_of(arguments[0]));
        format!("{function}({})", commas(arguments.iter().map(|&value| self.value(value))))
    }

    /// `f64` has over twice the digits of `f32`, so rounding twice equals rounding once.
    fn widens_division(&self, scalar: Scalar) -> bool {
        scalar == Scalar::F32 && !self.kernel.fast_math && self.dialect.widens_division()
    }
}

fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem => "%",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        _ => unreachable!("{op:?} is not an operator of this type"),
    }
}

fn math_name(op: UnaryOp) -> String {
    match op {
        UnaryOp::Abs => "fabs".into(),
        UnaryOp::RoundTiesEven => "rint".into(),
        UnaryOp::Ln => "log".into(),
        UnaryOp::Ln1p => "log1p".into(),
        UnaryOp::Gamma => "tgamma".into(),
        UnaryOp::LnGamma => "lgamma".into(),
        named_as_in_c => format!("{named_as_in_c:?}").to_lowercase(),
    }
}
