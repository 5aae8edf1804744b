//! How each value changes from one lane to the next, and which labels lanes reach apart.
//!
//! In `x[(i + 1).min(last)]`, `last` is uniform and `i + 1` is linear. The index is likely to be
//! linear, so the load is a scalar test and a plain vector load. Only the strip at the end of the
//! array computes the index in each lane.

use gridloom_ir::BinaryOp::*;
use gridloom_ir::rewrite::Table;
use gridloom_ir::{
    AtomicOp, BinaryOp, Collective, CompareOp, Constant, Label, NativeQuery, Op, Scalar,
    SubgroupQuery, UnaryOp, Value, evaluate,
};

use super::bounds::Bounds;
use super::{Area, Exchange, ExchangeKind, Node, Tree};
use crate::Context;
use crate::shape::MOST_LANES;

/// No step is longer, so that a strip spans a small part of any type's range.
const MAX_LINEAR_STEP: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The same in all active lanes.
    Uniform,
    /// An integer of 32 or 64 bits, which grows by this step from each lane to the next.
    Linear(i64),
    /// An integer or a `bool` that has this step in most strips. A scalar test tells in which.
    Likely(i64),
    Varying,
}

impl Form {
    pub fn step(self) -> Option<i64> {
        match self {
            Self::Uniform => Some(0),
            Self::Linear(step) | Self::Likely(step) => Some(step),
            Self::Varying => None,
        }
    }
}

/// The set of items across which a form holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// One alone, so that everything is uniform.
    Item,
    /// Some that are consecutive in a row, and run in step.
    Strip,
    /// All those of a row of a group, which run at different times.
    Row,
    /// All those of a group, which run at different times.
    Group,
}

pub struct Forms {
    /// Unset until something is passed to a label.
    forms: Vec<Option<Form>>,
    /// For each label, whether some lanes may reach it before others.
    divergent: Vec<bool>,
    used: Vec<bool>,
    pub definitions: Table<Op>,
    pub bounds: Bounds,
}

impl Forms {
    pub fn of(context: &Context<'_>, tree: &Tree, unit: Unit) -> Self {
        let (values, labels) = (tree.types.len(), tree.labels as usize);
        let mut forms = Self {
            forms: vec![(unit == Unit::Item).then_some(Form::Uniform); values],
            divergent: vec![false; labels],
            used: vec![false; values],
            definitions: Table::default(),
            bounds: Bounds::of(context.kernel, tree, context.shape),
        };
        tree.walk(&mut |node| {
            node.operands().iter().for_each(|value| forms.used[value.0 as usize] = true);
            if let Node::Let(value, op) = *node {
                forms.definitions.insert(value, op);
            }
        });
        let open = vec![(0, &[][..]); labels];
        let mut analysis =
            Analysis { context, tree, unit, forms, open, splits: 0, is_stale: unit != Unit::Item };
        while std::mem::take(&mut analysis.is_stale) {
            analysis.block(&tree.prologue);
            analysis.block(&tree.body);
        }
        analysis.forms
    }

    pub fn form(&self, value: Value) -> Form {
        self.forms[value.0 as usize].unwrap_or(Form::Uniform)
    }

    pub fn is_divergent(&self, label: Label) -> bool {
        self.divergent[label.0 as usize]
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.used[value.0 as usize]
    }
}

struct Analysis<'a> {
    context: &'a Context<'a>,
    tree: &'a Tree,
    unit: Unit,
    forms: Forms,
    /// For each open label, the value of `splits` where its body starts, and its parameters.
    open: Vec<(usize, &'a [Value])>,
    /// The enclosing branches and scopes in which some lanes may be waiting for others.
    splits: usize,
    /// Whether something has changed that earlier nodes depend on.
    is_stale: bool,
}

impl<'a> Analysis<'a> {
    fn block(&mut self, block: &'a [Node]) {
        for node in block {
            let splits = self.splits;
            match *node {
                Node::Let(value, op) => {
                    self.forms.forms[value.0 as usize] =
                        Some(self.form_of(self.tree.type_of(value), op))
                }
                Node::Barrier(_, Some(Exchange { kind, result, .. })) => {
                    let is_total = matches!(
                        kind,
                        ExchangeKind::Broadcast(_)
                            | ExchangeKind::Collective(Collective::Reduce(_))
                    );
                    self.forms.forms[result.0 as usize] =
                        Some(if is_total { Form::Uniform } else { Form::Varying });
                }
                Node::If { condition, .. } => {
                    self.splits += usize::from(self.forms.form(condition) != Form::Uniform)
                }
                Node::Scope { label, .. } | Node::Loop { label, .. } => {
                    self.splits += usize::from(self.forms.is_divergent(label));
                    self.open[label.0 as usize] = (self.splits, node.results());
                }
                _ => {}
            }
            if let Node::Loop { label, initial: passed, .. } | Node::Jump(label, passed) = node {
                self.pass(*label, passed);
            }
            node.blocks().for_each(|inner| self.block(inner));
            self.splits = splits;
        }
    }

    fn pass(&mut self, label: Label, passed: &[Value]) {
        let (splits, parameters) = self.open[label.0 as usize];
        if self.splits > splits && !self.forms.is_divergent(label) {
            (self.forms.divergent[label.0 as usize], self.is_stale) = (true, true);
        }
        for (parameter, &value) in parameters.iter().zip(passed) {
            let (old, new) = (self.forms.forms[parameter.0 as usize], self.forms.form(value));
            let agrees = !self.forms.is_divergent(label)
                && !matches!(new, Form::Likely(_))
                && old.is_none_or(|old| old == new);
            let joined = Some(if agrees { new } else { Form::Varying });
            self.is_stale |= old.is_some() && old != joined;
            self.forms.forms[parameter.0 as usize] = joined;
        }
    }

    fn form_of(&self, scalar: Scalar, op: Op) -> Form {
        let (in_strip, in_row, operands) =
            (self.unit == Unit::Strip, self.unit != Unit::Group, op.operands());
        let all =
            |test: fn(Form) -> bool| operands.iter().all(|&value| test(self.forms.form(value)));
        match op {
            Op::Native(NativeQuery::LocalSize | NativeQuery::GroupCount, _) => Form::Uniform,
            Op::Native(NativeQuery::GroupId, _) if self.context.shape.group().is_some() => {
                Form::Uniform
            }
            Op::Native(NativeQuery::LocalId, _) if self.context.shape.group().is_none() => {
                Form::Uniform
            }
            Op::Native(_, 0) | Op::Subgroup(SubgroupQuery::LaneId) if in_row => Form::Linear(1),
            Op::Native(..) if in_row => Form::Uniform,
            Op::Ballot(_) | Op::Broadcast(..) if in_strip => Form::Uniform,
            Op::Load(address) | Op::Atomic(AtomicOp::Load, address, _) => {
                let is_steady =
                    in_strip || self.context.memories.area(address.memory) == Area::ReadOnly;
                if is_steady && all(|form| form == Form::Uniform) {
                    Form::Uniform
                } else {
                    Form::Varying
                }
            }
            Op::Native(..)
            | Op::Ballot(_)
            | Op::Shuffle(..)
            | Op::Atomic(..)
            | Op::CompareExchange(..) => Form::Varying,
            _ if all(|form| form == Form::Uniform) => Form::Uniform,
            _ if scalar.is_float() || !all(|form| form != Form::Varying) => Form::Varying,
            _ if all(|form| form.step() == Some(0)) => Form::Likely(0),
            _ => match self
                .stepping(scalar, op)
                .filter(|(step, _)| step.unsigned_abs() <= MAX_LINEAR_STEP)
            {
                Some((0, true)) if all(|form| !matches!(form, Form::Likely(_))) => Form::Uniform,
                Some((step, true)) if all(|form| !matches!(form, Form::Likely(_))) => {
                    Form::Linear(step)
                }
                Some((step, _)) => Form::Likely(step),
                None => Form::Varying,
            },
        }
    }

    /// The step of an operation on operands that have steps, and whether it has that in all strips.
    fn stepping(&self, scalar: Scalar, op: Op) -> Option<(i64, bool)> {
        let step = |value| self.forms.form(value).step().unwrap_or(0);
        match op {
            Op::Compare(CompareOp::Lt | CompareOp::Le, ..) => Some((0, false)),
            Op::Compare(_, a, b) => (step(a).abs_diff(step(b)) == 1).then_some((0, false)),
            _ if scalar.size() < 4 => None,
            Op::Unary(UnaryOp::Neg | UnaryOp::Not, a) => Some((-step(a), true)),
            Op::Cast(a) | Op::Bitcast(a) => {
                let from = self.tree.type_of(a);
                Some((
                    step(a),
                    scalar.size() <= from.size() || self.forms.bounds.cannot_wrap(a, from),
                ))
            }
            Op::Select(condition, a, b) if step(a) == step(b) => {
                Some((step(a), self.forms.form(condition) == Form::Uniform))
            }
            // An index that is mirrored at a border usually lies inside it.
            Op::Select(_, a, b) if step(a) == -step(b) => Some((step(a), false)),
            Op::Select(_, a, b) | Op::Binary(Min | Max, a, b) => {
                (step(a) == 0 || step(b) == 0).then(|| (step(a) + step(b), false))
            }
            Op::Binary(Add, a, b) => Some((step(a) + step(b), true)),
            Op::Binary(Sub, a, b) => Some((step(a) - step(b), true)),
            Op::Binary(Mul, a, b) => {
                let (a, b) = if step(a) == 0 { (b, a) } else { (a, b) };
                Some((step(a).checked_mul(self.number(b)?)?, true))
            }
            Op::Binary(Shl, a, b) => {
                Some((step(a) << self.number(b).filter(|amount| (0..32).contains(amount))?, true))
            }
            Op::Binary(op, a, b) if step(a).abs() == 1 && step(b) == 0 => {
                Some((self.dividing(op, b)? * step(a), false))
            }
            _ => None,
        }
    }

    /// The likely step of `i / by`, `i % by`, `i >> by` or `i & by`, where `i` counts by 1. `by`
    /// must be so large that few strips cross a point where the result jumps.
    fn dividing(&self, op: BinaryOp, by: Value) -> Option<i64> {
        let lanes = MOST_LANES as i64;
        match op {
            Div | Rem if self.number(by).is_none_or(|divisor| divisor >= lanes) => {
                Some((op == Rem).into())
            }
            Shr => (lanes.ilog2().into()..32).contains(&self.number(by)?).then_some(0),
            And => [0, lanes - 1]
                .contains(&(self.number(by)? & (lanes - 1)))
                .then_some(self.number(by)? & 1),
            _ => None,
        }
    }

    /// The value of an integer, read as signed, if it is a constant or a small argument.
    fn number(&self, value: Value) -> Option<i64> {
        self.known(value).map(Constant::signed_bits)
    }

    fn known(&self, value: Value) -> Option<Constant> {
        let scalar = self.tree.type_of(value);
        match self.forms.definitions.get(value)? {
            Op::Constant(constant) => Some(constant),
            Op::Param(id, offset) if scalar.is_integer() => {
                (self.context.specialised_argument)(id, offset, scalar)
            }
            op @ Op::Cast(_) => evaluate(scalar, op, |operand| self.known(operand)),
            _ => None,
        }
    }
}
