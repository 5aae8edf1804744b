//! Random kernels must do the same before and after they are simplified.

use fastrand::Rng;

use super::evaluate::evaluate;
use super::simplify;
use crate::analysis::{Stage, verify};
use crate::*;

const TYPES: [Scalar; 6] =
    [Scalar::Bool, Scalar::I8, Scalar::U8, Scalar::I32, Scalar::U64, Scalar::F32];

fn interesting(rng: &mut Rng, ty: Scalar) -> Constant {
    match rng.u32(..12) {
        0 => Constant::lowest(ty),
        1 => Constant::highest(ty),
        2 => Constant::from_bits(ty, rng.u64(..)),
        3 => Constant::from_bits(ty, 1 << rng.u32(..ty.bits())),
        4 => Constant::from_bits(ty, u64::MAX),
        _ => Constant::of(ty, rng.i128(-1..9)),
    }
}

/// Writes a kernel with one parameter and one variable of each type, which prints what it sees.
struct Author {
    rng: Rng,
    b: Builder,
    visible: Vec<Value>,
    labels: Vec<Label>,
}

impl Author {
    fn write(seed: u64) -> Kernel {
        let (rng, b) = (Rng::with_seed(seed), Builder::new("random"));
        let mut this = Self { rng, b, visible: Vec::new(), labels: Vec::new() };
        this.b.site(Site { kind: SiteKind::Assertion("failed".into()), at: SourceLine::NOWHERE });
        for ty in TYPES {
            let param = this.b.param(ty.to_string(), ParamKind::Value(ty.into()));
            this.visible.push(this.b.define(ty, Op::Param(param, 0)));
            this.b.variable(ty);
        }
        let body = this.block(3, &[]);
        this.b.kernel_mut().body.extend(body);
        this.b.finish()
    }

    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.rng.usize(..from.len())]
    }

    /// Favours recent values, so that facts about them come into play.
    fn value(&mut self, ty: Scalar) -> Value {
        let known = self.visible.iter().rev().copied().filter(|&v| self.b.type_of(v) == ty);
        let recent: Vec<Value> = known.take(3).collect();
        if self.rng.u32(..4) > 0 {
            return self.pick(&recent);
        }
        self.b.constant(interesting(&mut self.rng, ty))
    }

    /// A block under a comparison is `given` its operands, and compares them again.
    fn block(&mut self, depth: u32, given: &[Value]) -> Block {
        let mark = self.visible.len();
        self.visible.extend(given);
        self.b.open_block();
        if let [a, b] = *given {
            for (a, b) in [(a, b), (b, a)] {
                let outcome = self.compare(a, b);
                self.b.push(Stmt::Print(vec![Piece::Value(outcome, None)]));
            }
        }
        for _ in 0..self.rng.u32(1..14) {
            self.statement(depth);
        }
        if !self.labels.is_empty() && self.rng.u32(..3) == 0 {
            let label = self.pick(&self.labels.clone());
            self.b.push(Stmt::Break(label));
        }
        self.visible.truncate(mark);
        self.b.close_block()
    }

    fn labelled(&mut self, depth: u32, given: &[Value]) -> (Label, Block) {
        let label = self.b.fresh_label();
        self.labels.push(label);
        let body = self.block(depth, given);
        self.labels.pop();
        (label, body)
    }

    fn compare(&mut self, a: Value, b: Value) -> Value {
        let op = self.pick(&[CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le]);
        self.b.compare(op, a, b)
    }

    fn condition(&mut self, ty: Scalar) -> Value {
        let [a, b] = [self.value(ty), self.value(ty)];
        let result = self.compare(a, b);
        self.visible.push(result);
        self.value(Scalar::Bool)
    }

    fn statement(&mut self, depth: u32) {
        let kind = self.rng.usize(..TYPES.len());
        let (ty, variable) = (TYPES[kind], Variable(kind as u32));
        let statement = match self.rng.u32(..if depth == 0 { 9 } else { 13 }) {
            0 => Stmt::Set(variable, self.value(ty)),
            1 | 2 => Stmt::Print(vec![Piece::Value(self.value(ty), None)]),
            3 => Stmt::Check {
                holds: self.condition(ty),
                site: SiteId(0),
                details: Default::default(),
            },
            4..=8 => {
                let op = self.op(ty, variable);
                return self.visible.push(self.b.define(ty, op));
            }
            9 => {
                let [a, b] = [self.value(ty), self.value(ty)];
                let (first, second) = (self.compare(a, b), self.value(Scalar::Bool));
                let op = self.pick(&[BinaryOp::And, BinaryOp::Or]);
                let both = self.b.binary(op, first, second);
                let condition = self.pick(&[first, both]);
                let [then, otherwise] = [(); 2].map(|()| self.block(depth - 1, &[a, b]));
                Stmt::If { condition, then, otherwise }
            }
            10 => {
                let condition = self.condition(ty);
                let [then, otherwise] = [(); 2].map(|()| vec![Stmt::Set(variable, self.value(ty))]);
                Stmt::If { condition, then, otherwise }
            }
            11 => {
                let (label, body) = self.labelled(depth - 1, &[]);
                Stmt::Scope { label, body }
            }
            _ => {
                let [start, end] = [(); 2].map(|()| {
                    let bound = self.value(Scalar::I32);
                    self.b.binary_with(BinaryOp::Rem, bound, 4)
                });
                let (counter, step) = (self.b.fresh_value(Scalar::I32), self.b.constant(1));
                let (label, body) = self.labelled(depth - 1, &[end, counter]);
                Stmt::For { label, counter, start, end, step, unroll: false, body }
            }
        };
        self.b.push(statement);
    }

    fn op(&mut self, ty: Scalar, variable: Variable) -> Op {
        use BinaryOp::*;
        let (unary, binary): (_, &[_]) = match ty {
            Scalar::Bool => (UnaryOp::Not, &[And, Or, Xor]),
            Scalar::F32 => (UnaryOp::Neg, &[Add, Sub, Mul, Div]),
            _ => (
                self.pick(&[UnaryOp::Neg, UnaryOp::Not, UnaryOp::LeadingZeros]),
                &[Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max],
            ),
        };
        let other = self.pick(&TYPES);
        match self.rng.u32(..9) {
            0 => Op::Get(variable),
            1 => Op::Unary(unary, self.value(ty)),
            2 | 3 => Op::Cast(self.value(other)),
            4 => Op::Select(self.condition(other), self.value(ty), self.value(ty)),
            _ => Op::Binary(self.pick(binary), self.value(ty), self.value(ty)),
        }
    }
}

/// Runs one item of an [`Author`]'s kernel.
struct Interpreter<'a> {
    kernel: &'a Kernel,
    arguments: &'a [Constant],
    values: Vec<Option<Constant>>,
    variables: Vec<Constant>,
    /// What was printed, and where among that the first fault came.
    log: Vec<String>,
}

impl Interpreter<'_> {
    fn run(kernel: &Kernel, arguments: &[Constant]) -> Vec<String> {
        let values = vec![None; kernel.values.len()];
        let variables = kernel.variables.iter().map(|&ty| Constant::of(ty, 0)).collect();
        let mut this = Interpreter { kernel, arguments, values, variables, log: Vec::new() };
        this.block(&kernel.body).unwrap();
        this.log
    }

    fn get(&self, value: Value) -> Constant {
        self.values[value.0 as usize].unwrap()
    }

    fn integer(&self, value: Value) -> i128 {
        self.get(value).as_integer().unwrap()
    }

    /// An `Err` is a break.
    fn block(&mut self, block: &[Stmt]) -> Result<(), Label> {
        block.iter().try_for_each(|statement| match self.statement(statement) {
            Err(label) if statement.label() == Some(label) => Ok(()),
            outcome => outcome,
        })
    }

    fn statement(&mut self, statement: &Stmt) -> Result<(), Label> {
        match *statement {
            Stmt::Let(value, op) => {
                self.values[value.0 as usize] = match op {
                    Op::Constant(constant) => Some(constant),
                    Op::Param(id, _) => Some(self.arguments[id.0 as usize]),
                    Op::Get(variable) => Some(self.variables[variable.0 as usize]),
                    Op::Select(test, a, b) => Some(self.get([b, a][self.integer(test) as usize])),
                    _ => evaluate(self.kernel.type_of(value), op, |value| Some(self.get(value))),
                };
            }
            Stmt::Set(variable, value) => self.variables[variable.0 as usize] = self.get(value),
            Stmt::Print(_) => self.log.push(self.get(statement.operands()[0]).to_string()),
            Stmt::Check { holds, .. } => {
                if self.integer(holds) == 0 && !self.log.contains(&"fault".into()) {
                    self.log.push("fault".into());
                }
            }
            Stmt::If { condition, ref then, ref otherwise } => {
                self.block(if self.integer(condition) == 1 { then } else { otherwise })?;
            }
            Stmt::Scope { ref body, .. } => self.block(body)?,
            Stmt::For { counter, start, end, ref body, .. } => {
                for count in self.integer(start)..self.integer(end) {
                    self.values[counter.0 as usize] = Some(Constant::of(Scalar::I32, count));
                    self.block(body)?;
                }
            }
            Stmt::Break(label) => return Err(label),
            _ => unreachable!("no author writes {statement:?}"),
        }
        Ok(())
    }
}

#[test]
fn random_kernels_keep_their_meaning() {
    for seed in 0..1500 {
        let original = Author::write(seed);
        verify(&original, Stage::Source).unwrap();
        let mut simplified = original.clone();
        simplify(&mut simplified);
        verify(&simplified, Stage::Source).unwrap();
        let mut rng = Rng::with_seed(seed);
        for _ in 0..8 {
            let arguments = TYPES.map(|ty| interesting(&mut rng, ty));
            let [before, after] = [&original, &simplified].map(|k| Interpreter::run(k, &arguments));
            assert_eq!(before, after, "seed {seed}, {arguments:?}\n{original}\n{simplified}");
        }
    }
}

/// The test above takes folding as the truth, so this one holds it to Rust's own results.
#[test]
fn constants_fold_as_rust_computes() {
    let fold = |ty, op, operands: &[Constant]| {
        evaluate(ty, op, |value| Some(operands[value.0 as usize])).unwrap()
    };
    let binary = |op, a: Constant, b| fold(a.scalar(), Op::Binary(op, Value(0), Value(1)), &[a, b]);
    for (a, b) in (i8::MIN..=i8::MAX).flat_map(|a| (i8::MIN..=i8::MAX).map(move |b| (a, b))) {
        for (op, expected) in [
            (BinaryOp::Sub, a.wrapping_sub(b)),
            (BinaryOp::Mul, a.wrapping_mul(b)),
            (BinaryOp::Div, a.checked_div(b).unwrap_or(0)),
            (BinaryOp::Rem, a.checked_rem(b).unwrap_or(0)),
            (BinaryOp::Shl, a.wrapping_shl(b as u32)),
            (BinaryOp::Shr, a.wrapping_shr(b as u32)),
        ] {
            assert_eq!(binary(op, a.into(), b.into()), expected.into(), "{op:?} {a} {b}");
        }
    }
    assert_eq!(binary(BinaryOp::MulHigh, u64::MAX.into(), u64::MAX.into()), (u64::MAX - 1).into());
    assert_eq!(binary(BinaryOp::Div, 1f32.into(), 3f32.into()), (1f32 / 3.0).into());
    assert_eq!(binary(BinaryOp::Min, f32::NAN.into(), 3f32.into()), 3f32.into());

    let cast = |from: Constant, to| fold(to, Op::Cast(Value(0)), &[from]);
    for real in [f64::NAN, f64::NEG_INFINITY, -1.9, 300.7, 1e30] {
        assert_eq!(cast(real.into(), Scalar::U8), (real as u8).into());
        assert_eq!(cast(real.into(), Scalar::I64), (real as i64).into());
    }
    // Rounding this to `f64` first would give the neighbouring `f32`.
    let tie_breaker = (1u64 << 60) + (1 << 36) + 1;
    assert_eq!(cast(tie_breaker.into(), Scalar::F32), (tie_breaker as f32).into());
}
