//! Turns a kernel's variables into the values that jumps pass.

use gridloom_ir::rewrite::{Table, contains, ends_in_break};
use gridloom_ir::{
    BinaryOp, CompareOp, Constant, Hidden, Kernel, Label, Memory, Op, Scalar, Stmt, Value,
    Variable, walk,
};
use rustc_hash::FxHashMap;

use super::{Exchange, ExchangeKind, Node, Tree, leaves};
use crate::prepare::known_trip_count;
use crate::runtime::library_function;

/// The kernel has no vector accesses.
pub fn build(kernel: &Kernel) -> Tree {
    let mut tree = Tree { types: kernel.values.clone(), labels: kernel.labels, ..Tree::default() };
    let (mut body, mut zeros) = (Vec::new(), FxHashMap::default());
    let zero = |&scalar: &Scalar| {
        *zeros.entry(scalar).or_insert_with(|| tree.constant(&mut body, Constant::of(scalar, 0)))
    };
    let held = kernel.variables.iter().map(zero).collect();
    let (definitions, aliases, passed) =
        (Table::definitions(&kernel.body), Table::default(), FxHashMap::default());
    let mut builder = TreeBuilder { kernel, definitions, tree, held, aliases, passed, barriers: 0 };
    builder.append(&kernel.body, &mut body);
    Tree { body, ..builder.tree }
}

struct TreeBuilder<'a> {
    kernel: &'a Kernel,
    definitions: Table<Op>,
    tree: Tree,
    /// The current value of each variable.
    held: Vec<Value>,
    aliases: Table<Value>,
    /// For each label, the variables whose values a jump to it passes.
    passed: FxHashMap<Label, Vec<Variable>>,
    barriers: usize,
}

impl TreeBuilder<'_> {
    fn append(&mut self, block: &[Stmt], out: &mut Vec<Node>) {
        for statement in block {
            if leaves(out) {
                return;
            }
            if statement.blocks().next().is_some() {
                self.nested(statement, out);
                continue;
            }
            let mut statement = statement.clone();
            statement.visit_operands_mut(|value| self.aliases.resolve(value));
            let exchange = |kind, operand, result| {
                Some(Exchange { kind, scalar: self.kernel.type_of(result), operand, result })
            };
            match statement {
                Stmt::Let(value, Op::Get(variable)) => {
                    self.aliases.insert(value, self.held[variable.0 as usize])
                }
                Stmt::Set(variable, value) => self.held[variable.0 as usize] = value,
                Stmt::Let(value, Op::Collective(_, kind, a)) => {
                    self.barrier(exchange(ExchangeKind::Collective(kind), a, value), out)
                }
                Stmt::Let(value, Op::Broadcast(a, from)) => {
                    self.barrier(exchange(ExchangeKind::Broadcast(from), a, value), out)
                }
                Stmt::Barrier => self.barrier(None, out),
                Stmt::Let(value, op) => out.push(Node::Let(value, op)),
                Stmt::Store(address, value) => out.push(Node::Store(address, value)),
                Stmt::Print(pieces) => out.push(Node::Print(pieces)),
                Stmt::Break(label) => self.jump(label, out),
                _ => unreachable!("{statement:?} is not in a prepared kernel"),
            }
        }
    }

    fn barrier(&mut self, exchange: Option<Exchange<Value>>, out: &mut Vec<Node>) {
        self.barriers += 1;
        out.push(Node::Barrier(self.barriers, exchange));
    }

    fn resolved(&self, value: Value) -> Value {
        self.aliases.get(value).unwrap_or(value)
    }

    fn values_of(&self, variables: &[Variable]) -> Vec<Value> {
        variables.iter().map(|variable| self.held[variable.0 as usize]).collect()
    }

    fn give(&mut self, variables: &[Variable], values: &[Value]) {
        variables
            .iter()
            .zip(values)
            .for_each(|(variable, &value)| self.held[variable.0 as usize] = value);
    }

    fn give_fresh_values(&mut self, variables: &[Variable]) -> Vec<Value> {
        let values: Vec<_> = variables
            .iter()
            .map(|&it| self.tree.fresh_value(self.kernel.variable_type(it)))
            .collect();
        self.give(variables, &values);
        values
    }

    fn jump(&self, label: Label, out: &mut Vec<Node>) {
        if !leaves(out) {
            out.push(Node::Jump(label, self.values_of(&self.passed[&label])));
        }
    }

    fn nested(&mut self, statement: &Stmt, out: &mut Vec<Node>) {
        let mut assigned = Vec::new();
        walk(std::slice::from_ref(statement), &mut |inner| {
            if let Stmt::Set(variable, _) = *inner {
                assigned.push(variable);
            }
        });
        assigned.sort_unstable();
        assigned.dedup();
        let label = statement.label().unwrap_or_else(|| self.tree.fresh_label());
        self.passed.insert(label, assigned.clone());
        let mut body = Vec::new();
        match statement {
            Stmt::If { condition, then, otherwise } => {
                // After an arm that leaves, the other needs no block of its own.
                let rest = [(then, otherwise), (otherwise, then)]
                    .into_iter()
                    .find(|(arm, _)| ends_in_break(arm));
                let (before, merges) =
                    (self.values_of(&assigned), rest.is_none() && !assigned.is_empty());
                let usual = self.usual_outcome(then, otherwise);
                let [then, otherwise] = [then, otherwise].map(|arm| {
                    let mut block = Vec::new();
                    if rest.is_none_or(|(_, rest)| !std::ptr::eq(rest, arm)) {
                        self.append(arm, &mut block);
                    }
                    if merges {
                        self.jump(label, &mut block);
                    }
                    self.give(&assigned, &before);
                    block
                });
                body.push(Node::If {
                    condition: self.resolved(*condition),
                    then,
                    otherwise,
                    usual,
                });
                if !merges {
                    out.append(&mut body);
                    return self.append(rest.map_or(&[], |(_, rest)| rest), out);
                }
            }
            Stmt::Scope { body: inner, .. } => {
                self.append(inner, &mut body);
                self.jump(label, &mut body);
            }
            _ => body.push(self.repeat(statement, label, &assigned)),
        }
        let results = self.give_fresh_values(&assigned);
        out.push(Node::Scope { label, results, body });
    }

    /// A loop, which leaves by `exit`.
    fn repeat(&mut self, statement: &Stmt, exit: Label, assigned: &[Variable]) -> Node {
        let (label, mut initial, mut body) =
            (self.tree.fresh_label(), self.values_of(assigned), Vec::new());
        let (mut carried, mut advance) = (self.give_fresh_values(assigned), None);
        if let Stmt::For { counter, start, end, step, .. } = *statement {
            let [start, end, step] = [start, end, step].map(|value| self.resolved(value));
            let condition =
                self.tree.define(&mut body, Scalar::Bool, Op::Compare(CompareOp::Lt, counter, end));
            let mut otherwise = Vec::new();
            self.jump(exit, &mut otherwise);
            body.push(Node::If { condition, then: Vec::new(), otherwise, usual: None });
            carried.push(counter);
            initial.push(start);
            advance = Some((self.tree.type_of(counter), Op::Binary(BinaryOp::Add, counter, step)));
        }
        statement.blocks().for_each(|inner| self.append(inner, &mut body));
        if !leaves(&body) {
            let mut next = self.values_of(assigned);
            next.extend(advance.map(|(scalar, op)| self.tree.define(&mut body, scalar, op)));
            body.push(Node::Jump(label, next));
        }
        Node::Loop {
            label,
            carried,
            initial,
            trip_count: known_trip_count(statement, &self.definitions),
            body,
        }
    }

    /// The outcome that skips the only arm, if that reports a fault or calls the library. No item
    /// may leave from the arm, since speculation needs the same lanes active after it as before.
    fn usual_outcome(&self, then: &[Stmt], otherwise: &[Stmt]) -> Option<bool> {
        let claims_record = |statement: &Stmt| {
            matches!(statement, Stmt::Let(_, Op::CompareExchange(at, ..))
                if matches!(at.memory, Memory::Param(id) if self.kernel.param(id).hidden == Some(Hidden::Faults)))
        };
        let is_rare = |arm: &[Stmt]| match *arm {
            [Stmt::Let(value, op), Stmt::Set(..)] => {
                library_function(op, self.kernel.type_of(value)).is_some()
            }
            _ => arm.iter().any(claims_record),
        };
        let may_leave = |arm| contains(arm, |statement| matches!(statement, Stmt::Break(_)));
        [(true, then, otherwise), (false, otherwise, then)]
            .into_iter()
            .find(|(_, usual, other)| usual.is_empty() && is_rare(other) && !may_leave(other))
            .map(|(outcome, ..)| outcome)
    }
}
