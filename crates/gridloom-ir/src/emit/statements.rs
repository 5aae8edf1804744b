//! Statements and control flow.

use std::collections::BTreeSet;

use super::emitter::Emitter;
use super::opaque_zero::DIVERGENT_ZERO;
use crate::{DriverBug, Label, NativeQuery, Op, Stmt, Value, Variable, walk};

impl Emitter<'_> {
    pub fn declare_variables(&mut self) {
        let mut used = BTreeSet::new();
        walk(&self.kernel.body, &mut |statement| {
            if let Stmt::Set(variable, _) | Stmt::Let(_, Op::Get(variable)) = statement {
                used.insert(*variable);
            }
        });
        for variable in used {
            let scalar = self.kernel.variable_type(variable);
            self.line(format!("{scalar} x{} = {};", variable.0, self.number(scalar, 0)));
        }
    }

    /// Writes statements, given the loop that C's `break` would leave.
    pub fn block(&mut self, block: &[Stmt], innermost: Option<Label>) {
        // Only these loads can live past a barrier. Making more of them `volatile` meets another
        // bug of PoCL's.
        let pins = self.bugs.has(DriverBug::ReloadsAfterBarriers);
        let last_barrier = pins.then(|| block.iter().rposition(Stmt::holds_barrier));
        let pinned = last_barrier.flatten().unwrap_or(0);
        for (place, statement) in block.iter().enumerate() {
            match statement {
                Stmt::Let(value, Op::Load(address))
                    if self.pinned_loads.contains(value)
                        || (place < pinned && !self.kernel.is_read_only(address.memory)) =>
                {
                    self.bind(*value, &self.pinned_load(address, self.kernel.type_of(*value)));
                }
                Stmt::Loop { .. } | Stmt::For { .. }
                    if self.bugs.has(DriverBug::UniformLoops) && !statement.holds_barrier() =>
                {
                    self.line(format!("if (!{DIVERGENT_ZERO}) {{"));
                    self.indented(|emitter| emitter.statement(statement, innermost));
                    self.line("}");
                }
                _ => self.statement(statement, innermost),
            }
        }
    }

    pub fn bind(&mut self, value: Value, expression: &str) {
        self.line(format!("const {} v{} = {expression};", self.kernel.type_of(value), value.0));
    }

    fn statement(&mut self, statement: &Stmt, innermost: Option<Label>) {
        match statement {
            Stmt::Let(_, Op::Constant(_)) => {}
            Stmt::Let(value, op) => self.bind(*value, &self.expression(*value, op)),
            Stmt::Set(variable, value) => self.set(*variable, *value),
            Stmt::Store(address, value) => self.store(address, *value),
            Stmt::LoadVector(values, address) => self.load_vector(values, address),
            Stmt::StoreVector(address, values) => self.store_vector(address, values),
            Stmt::If { condition, then, otherwise } => {
                self.line(format!("if ({}) {{", self.value(*condition)));
                self.indented(|emitter| emitter.block(then, innermost));
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.indented(|emitter| emitter.block(otherwise, innermost));
                }
                self.line("}");
            }
            Stmt::Scope { label, body } => self.labelled("{", *label, body, innermost),
            Stmt::Loop { label, body } => self.labelled("for (;;) {", *label, body, Some(*label)),
            Stmt::For { label, counter, start, end, step, unroll, body } => {
                if *unroll {
                    self.line("#pragma unroll");
                }
                let scalar = self.kernel.type_of(*counter);
                let [i, start, end, step] = [counter, start, end, step].map(|v| self.value(*v));
                let name = format!("v{}", counter.0);
                let head =
                    format!("for ({scalar} {name} = {start}; {i} < {end}; {name} += {step}) {{");
                self.labelled(&head, *label, body, Some(*label));
            }
            Stmt::Break(label) if innermost == Some(*label) => self.line("break;"),
            Stmt::Break(label) => self.line(format!("goto after{};", label.0)),
            Stmt::Barrier => self.line(format!("{};", self.dialect.barrier())),
            Stmt::Print(pieces) => self.print(pieces),
            Stmt::Mark(_) | Stmt::Check { .. } => unreachable!("lowering leaves no {statement:?}"),
        }
    }

    fn set(&mut self, variable: Variable, value: Value) {
        let (name, value) = (format!("x{}", variable.0), self.value(value));
        if self.opaque_variables.contains(&variable) {
            self.line(format!("{name} = {DIVERGENT_ZERO} ? {name} : {value};"));
        } else {
            self.line(format!("{name} = {value};"));
        }
    }

    fn labelled(&mut self, head: &str, label: Label, body: &[Stmt], innermost: Option<Label>) {
        self.line(head);
        self.indented(|emitter| emitter.block(body, innermost));
        self.line("}");
        if needs_goto(body, label, innermost) {
            self.line(format!("after{}:;", label.0));
        }
    }

    fn expression(&self, result: Value, op: &Op) -> String {
        let scalar = self.kernel.type_of(result);
        match *op {
            Op::Constant(constant) => self.literal(constant),
            Op::Param(id, offset) => self.parameter_leaf(id, offset),
            Op::Get(variable) => format!("x{}", variable.0),
            Op::Unary(op, a) => self.unary(op, a),
            Op::Binary(op, a, b) => self.binary(op, a, b),
            Op::Compare(op, a, b) => self.compare(op, a, b),
            Op::MulAdd(a, b, c) => self.math("fma", &[a, b, c]),
            Op::Select(condition, a, b) => {
                format!("{} ? {} : {}", self.value(condition), self.value(a), self.value(b))
            }
            Op::Cast(a) => self.cast(a, scalar),
            Op::Bitcast(a) => self.bitcast(a, scalar),
            Op::Load(address) => self.load(&address, scalar),
            Op::Atomic(op, address, operand) => self.atomic(op, &address, operand),
            Op::CompareExchange(address, expected, new) => {
                self.compare_exchange(&address, expected, new)
            }
            Op::Shuffle(value, lane) => {
                format!("lane_shuffle({}, {})", self.value(value), self.value(lane))
            }
            Op::Ballot(vote) => format!("lane_ballot({})", self.value(vote)),
            Op::Native(NativeQuery::GlobalId, dimension)
                if self.has_barrier && self.bugs.has(DriverBug::StaleGlobalIds) =>
            {
                let [group, size, item] =
                    [NativeQuery::GroupId, NativeQuery::LocalSize, NativeQuery::LocalId]
                        .map(|query| self.dialect.native(query, dimension));
                format!("{group} * {size} + {item}")
            }
            Op::Native(query, dimension) => self.dialect.native(query, dimension),
            _ => unreachable!("lowering leaves no {op:?}"),
        }
    }
}

/// Whether something in `block` leaves `target` from where C's `break` cannot.
fn needs_goto(block: &[Stmt], target: Label, innermost: Option<Label>) -> bool {
    block.iter().any(|statement| match statement {
        Stmt::Break(label) => *label == target && innermost != Some(target),
        Stmt::Loop { label, body } | Stmt::For { label, body, .. } => {
            needs_goto(body, target, Some(*label))
        }
        _ => statement.blocks().any(|inner| needs_goto(inner, target, innermost)),
    })
}
