//! Hoists a loop's checks, so that they are made once, before it.
//!
//! A check can be hoisted if its condition is loop-invariant, or compares an index that grows with
//! the counter to an invariant length. An item that passes the hoisted checks runs a copy of the
//! loop without them. Any other runs the original, and faults where it would have:
//!
//! ```text
//! for i in 0..n { check i < len; x[i] }
//!
//! if n - 1 < len { for i in 0..n { x[i] } } else { for i in 0..n { check i < len; x[i] } }
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Uniformity;
use crate::rewrite::{Edit, Table, contains, copy, rewrite};
use crate::{BinaryOp, Block, Builder, CompareOp, Kernel, Op, Scalar, Stmt, Value, walk};

/// A longer loop gains too little to be compiled twice.
const MOST_STATEMENTS: usize = 200;

pub(super) fn run(kernel: &mut Kernel) {
    let mut checked = FxHashSet::default();
    walk(&kernel.body, &mut |statement| {
        if let Stmt::Check { holds, .. } = *statement {
            checked.insert(holds);
        }
    });
    if checked.is_empty() || !contains(&kernel.body, Stmt::is_loop) {
        return;
    }
    // The items of a group must not take different copies of a loop that they share.
    let shared = Uniformity::of(kernel).shared_loops();
    let definitions = Table::definitions(&kernel.body);
    rewrite(kernel, |b, statement| {
        let (Stmt::Loop { label, body } | Stmt::For { label, body, .. }) = &*statement else {
            return Edit::Keep;
        };
        let (mut size, mut inside) = (0, FxHashSet::default());
        walk(std::slice::from_ref(statement), &mut |inner| {
            size += 1;
            inside.extend(inner.results().iter().copied());
        });
        let is_plain = !contains(body, |inner| inner.is_loop() || inner.sync_scope().is_some());
        if size > MOST_STATEMENTS || !is_plain || shared.contains_key(label) {
            return Edit::Keep;
        }
        let mut hoister = Hoister::new(b, &definitions, &inside, statement);
        let mut hoisted = conditions(body, &definitions, &checked);
        hoisted.retain(|&holds| hoister.hoist(holds).is_some());
        if hoisted.is_empty() {
            return Edit::Keep;
        }
        let condition = hoister.all;
        let yes = b.constant(true);
        let hoisted: Vec<_> = hoisted.into_iter().map(|holds| (holds, yes)).collect();
        let mut then = copy(b, std::slice::from_ref(statement), &hoisted);
        drop_checks(&mut then, yes);
        b.push(Stmt::If { condition, then, otherwise: vec![statement.clone()] });
        Edit::Remove
    });
}

fn drop_checks(block: &mut Block, of: Value) {
    block.retain(|statement| !matches!(statement, Stmt::Check { holds, .. } if *holds == of));
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| drop_checks(inner, of));
}

/// What every iteration checks, or guards an access with because of an earlier check.
fn conditions(body: &[Stmt], definitions: &Table<Op>, checked: &FxHashSet<Value>) -> Vec<Value> {
    let condition = |statement: &Stmt| match *statement {
        Stmt::Check { holds, .. } => Some(holds),
        Stmt::Let(_, Op::Load(address) | Op::Atomic(_, address, _)) | Stmt::Store(address, _) => {
            address.guard
        }
        _ => None,
    };
    let (mut pending, mut seen): (Vec<_>, Vec<_>) =
        (body.iter().filter_map(condition).collect(), Vec::new());
    while let Some(holds) = pending.pop().filter(|_| seen.len() < MOST_STATEMENTS) {
        if !seen.contains(&holds) {
            seen.push(holds);
            if let Some(Op::Binary(BinaryOp::And, a, b)) = definitions.get(holds) {
                pending.extend([a, b]);
            }
        }
    }
    seen.retain(|holds| checked.contains(holds));
    seen
}

/// Computes, before a loop, its invariant values and the maxima of its indices.
struct Hoister<'a> {
    b: &'a mut Builder,
    definitions: &'a Table<Op>,
    /// The values that the loop defines.
    inside: &'a FxHashSet<Value>,
    invariant: FxHashMap<Value, Option<Value>>,
    /// Each maximum comes with a `bool` that is true if computing it did not wrap.
    maximum: FxHashMap<Value, Option<[Value; 2]>>,
    /// The conjunction of the hoisted conditions.
    all: Value,
}

impl<'a> Hoister<'a> {
    fn new(
        b: &'a mut Builder,
        definitions: &'a Table<Op>,
        inside: &'a FxHashSet<Value>,
        the_loop: &Stmt,
    ) -> Self {
        let (all, mut maximum) = (b.constant(true), FxHashMap::default());
        if let Stmt::For { counter, start, end, step, .. } = *the_loop
            && b.type_of(counter) == Scalar::U64
            && definitions.constant(step).is_some()
        {
            // If the loop is empty this is nonsense, and it does not matter which copy runs.
            let length = b.binary(BinaryOp::Sub, end, start);
            let reach = b.binary_with(BinaryOp::Sub, length, 1);
            let unused = b.binary(BinaryOp::Rem, reach, step);
            let reach = b.binary(BinaryOp::Sub, reach, unused);
            maximum.insert(counter, Some([b.binary(BinaryOp::Add, start, reach), all]));
        }
        Self { b, definitions, inside, invariant: FxHashMap::default(), maximum, all }
    }

    /// Adds to [`all`](Self::all) that `holds` is true in every iteration, if that can be computed.
    fn hoist(&mut self, holds: Value) -> Option<()> {
        let always = self.invariant(holds).or_else(|| {
            let Op::Compare(CompareOp::Lt, index, length) = self.definitions.get(holds)? else {
                return None;
            };
            let (length, [index, trusted]) = (self.invariant(length)?, self.maximum(index)?);
            let fits = self.b.compare(CompareOp::Lt, index, length);
            Some(self.b.binary(BinaryOp::And, trusted, fits))
        })?;
        self.all = self.b.binary(BinaryOp::And, self.all, always);
        Some(())
    }

    /// A copy of `value` computed before the loop, if it is the same in every iteration.
    fn invariant(&mut self, value: Value) -> Option<Value> {
        if !self.inside.contains(&value) {
            return Some(value);
        }
        if let Some(&known) = self.invariant.get(&value) {
            return known;
        }
        let is_movable = |op: &Op| self.b.kernel().is_pure(*op) && !matches!(op, Op::Load(_));
        let before_loop = self.definitions.get(value).filter(is_movable).and_then(|mut op| {
            let operands = op.operands().into_iter().map(|operand| self.invariant(operand));
            let mut operands = operands.collect::<Option<Vec<_>>>()?.into_iter();
            op.visit_operands_mut(|operand| *operand = operands.next().unwrap_or(*operand));
            Some(self.b.define(self.b.type_of(value), op))
        });
        self.invariant.insert(value, before_loop);
        before_loop
    }

    /// The maximum of a `u64`, which it reaches in the last iteration unless it wraps.
    fn maximum(&mut self, value: Value) -> Option<[Value; 2]> {
        if let Some(&known) = self.maximum.get(&value) {
            return known;
        }
        let before_loop = match (self.invariant(value), self.definitions.get(value)) {
            (Some(invariant), _) => Some([invariant, self.b.constant(true)]),
            (_, Some(Op::Binary(op @ (BinaryOp::Add | BinaryOp::Mul), x, y))) => {
                self.maximum(x).zip(self.maximum(y)).map(|(x, y)| grow(self.b, op, x, y))
            }
            _ => None,
        };
        self.maximum.insert(value, before_loop);
        before_loop
    }
}

/// A sum or a product, which is trusted if its operands are, and are too small for it to wrap.
fn grow(b: &mut Builder, op: BinaryOp, x: [Value; 2], y: [Value; 2]) -> [Value; 2] {
    let [x_is_safe, y_is_safe] = [x, y].map(|[operand, trusted]| {
        let is_small =
            b.compare_with(CompareOp::Lt, operand, 1 << if op == BinaryOp::Add { 63 } else { 32 });
        b.binary(BinaryOp::And, trusted, is_small)
    });
    [b.binary(op, x[0], y[0]), b.binary(BinaryOp::And, x_is_safe, y_is_safe)]
}
