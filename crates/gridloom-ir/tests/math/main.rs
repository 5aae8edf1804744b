//! The formulas of `gridloom_ir::math`, run one operation at a time by `evaluate`.

mod functions;
mod halves;

use gridloom_ir::*;

/// A kernel that stores `op` of its two parameters.
fn kernel_of(scalar: Scalar, op: impl FnOnce(Value, Value) -> Op) -> Kernel {
    let mut b = Builder::new("test");
    let [x, y] = ["x", "y"].map(|name| {
        let param = b.param(name, ParamKind::Value(scalar.into()));
        b.define(scalar, Op::Param(param, 0))
    });
    let (element, access) = (scalar.into(), Access::ReadWrite);
    let output =
        b.param("output", ParamKind::Buffer { element, access, rank: None, windowed: false });
    let (index, result) = (b.constant(0u64), b.define(scalar, op(x, y)));
    b.store(Memory::Param(output), index, result);
    b.finish()
}

/// What a run of such a kernel did.
struct Outcome {
    stored: Constant,
    took_a_branch: bool,
}

fn run(kernel: &Kernel, arguments: &[Constant]) -> Outcome {
    let mut values = vec![None; kernel.values.len()];
    let mut variables = vec![None; kernel.variables.len()];
    let (mut statements, mut took_a_branch) = (vec![kernel.body.iter()], false);
    loop {
        let Some(statement) = statements.last_mut().expect("the kernel stores").next() else {
            statements.pop();
            continue;
        };
        let known = |value: Value| values[value.0 as usize];
        match *statement {
            Stmt::Let(value, op) => {
                values[value.0 as usize] = match op {
                    Op::Constant(constant) => Some(constant),
                    Op::Param(param, _) => arguments.get(param.0 as usize).copied(),
                    Op::Get(variable) => variables[variable.0 as usize],
                    Op::Select(test, a, b) => {
                        known(if known(test) == Some(true.into()) { a } else { b })
                    }
                    _ => evaluate(kernel.type_of(value), op, known),
                }
            }
            Stmt::Set(variable, value) => variables[variable.0 as usize] = known(value),
            Stmt::If { condition, ref then, ref otherwise } if otherwise.is_empty() => {
                if known(condition) == Some(true.into()) {
                    took_a_branch = true;
                    statements.push(then.iter());
                }
            }
            Stmt::Store(_, value) => {
                return Outcome { stored: known(value).unwrap(), took_a_branch };
            }
            _ => panic!("no formula has {statement:?}"),
        }
    }
}
