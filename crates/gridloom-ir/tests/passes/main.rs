//! The analyses and passes, on small kernels built by hand.

mod emitting;
mod instructions;
mod lowering;
mod simplifying;
mod uniformity;
mod verifying;

use gridloom_ir::*;

const LINE: SourceLine = SourceLine { file: "kernel.rs", line: 7, column: 5 };

/// A kernel of `input: &[u32]`, `output: &mut [u32]` and `n: usize`.
fn kernel(body: impl FnOnce(&mut Builder)) -> Kernel {
    let mut b = Builder::new("test");
    for (name, access) in [("input", Access::Read), ("output", Access::ReadWrite)] {
        let element = Scalar::U32.into();
        b.param(name, ParamKind::Buffer { element, access, rank: None, windowed: true });
    }
    b.param("n", ParamKind::Value(Scalar::U64.into()));
    body(&mut b);
    b.finish()
}

const INPUT: ParamId = ParamId(0);
const OUTPUT: ParamId = ParamId(1);

/// What the tracer would append for the kernel language.
trait Trace {
    fn n(&mut self) -> Value;
    fn grid(&mut self, query: GridQuery) -> Value;
    fn checked(&mut self, buffer: ParamId, index: Value) -> Address;
    fn read(&mut self, buffer: ParamId, index: Value) -> Value;
    fn write(&mut self, index: Value, value: Value);
    fn count_to(&mut self, end: Value, body: impl FnOnce(&mut Self, Value, Label));
    fn barrier(&mut self);
}

impl Trace for Builder {
    fn n(&mut self) -> Value {
        self.define(Scalar::U64, Op::Param(ParamId(2), 0))
    }

    fn grid(&mut self, query: GridQuery) -> Value {
        self.define(Scalar::U64, Op::Grid(query, 0))
    }

    fn checked(&mut self, buffer: ParamId, index: Value) -> Address {
        let len = self.define(Scalar::U64, Op::Len(buffer));
        let holds = self.compare(CompareOp::Lt, index, len);
        let kind = SiteKind::Index(self.kernel().param(buffer).name.clone());
        let site = self.site(Site { kind, at: LINE });
        self.push(Stmt::Check { holds, site, details: [index, len].into() });
        Address { memory: Memory::Param(buffer), index, guard: Some(holds), site: Some(site) }
    }

    fn read(&mut self, buffer: ParamId, index: Value) -> Value {
        let address = self.checked(buffer, index);
        self.define(Scalar::U32, Op::Load(address))
    }

    fn write(&mut self, index: Value, value: Value) {
        let (address, value) = (self.checked(OUTPUT, index), self.cast(value, Scalar::U32));
        self.push(Stmt::Store(address, value));
    }

    fn count_to(&mut self, end: Value, body: impl FnOnce(&mut Self, Value, Label)) {
        let (start, step) = (self.constant_like(end, 0), self.constant_like(end, 1));
        let (label, counter) = (self.fresh_label(), self.fresh_value(self.type_of(end)));
        let body = self.block(|b| body(b, counter, label));
        self.push(Stmt::For { label, counter, start, end, step, unroll: false, body });
    }

    fn barrier(&mut self) {
        self.push(Stmt::Mark(LINE));
        self.push(Stmt::Barrier);
    }
}

fn simplified(body: impl FnOnce(&mut Builder)) -> Kernel {
    let mut kernel = kernel(body);
    analysis::verify(&kernel, analysis::Stage::Source).unwrap();
    simplify(&mut kernel);
    kernel
}

fn count(kernel: &Kernel, test: impl Fn(&Stmt) -> bool) -> usize {
    let mut count = 0;
    walk(&kernel.body, &mut |statement| count += usize::from(test(statement)));
    count
}
