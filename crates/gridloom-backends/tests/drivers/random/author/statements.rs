//! Statements, each of which the items of `control` reach together.

use gridloom_ir::{BinaryOp, Block, CompareOp, Label, Scalar, SiteKind, Stmt, Value};

use super::{Author, INTEGERS, Level};

impl Author {
    pub(super) fn statement(&mut self, control: Level, depth: usize) {
        let level = self.level_up_to(control);
        match self.rng.u8(..if depth == 0 { 15 } else { 22 }) {
            0 if control > Level::Item => {
                let (value, level) = self.collective(control);
                self.introduce(value, level);
            }
            1 if control == Level::Group => self.exchange(),
            2 if self.may_fault && self.one_in(3) => {
                let (x, y) = (self.condition(Level::Item), self.condition(Level::Item));
                let holds = self.b.binary(BinaryOp::Or, x, y);
                self.check(holds, SiteKind::Assertion("assertion".into()), None);
            }
            3 if self.one_in(2) => self.tally(),
            0..=9 => {
                let level = if self.one_in(2) { level } else { Level::Item };
                let value = self.expression(level);
                self.introduce(value, level);
            }
            10 => {
                let value = self.expression(level);
                self.variables.push((self.b.variable_holding(value), level));
            }
            11..=13 => {
                let settable = self.variables.iter().filter(|(_, own)| *own <= control);
                let (variable, level) = self.pick(&settable.copied().collect::<Vec<_>>());
                let value = self.value(level, self.b.kernel().variable_type(variable));
                self.b.set(variable, value);
            }
            14 => self.store_privately(),
            15..=17 => {
                let condition = self.condition(level);
                let [then, otherwise] = [(); 2].map(|()| self.block(level, depth, None, None));
                self.b.push(Stmt::If { condition, then, otherwise });
            }
            18 => {
                let label = self.b.fresh_label();
                let body = self.block(level, depth, Some(label), None);
                self.b.push(Stmt::Scope { label, body });
            }
            19 | 20 => self.counted_loop(level, depth),
            _ => self.open_loop(level, depth),
        }
    }

    fn introduce(&mut self, value: Value, level: Level) {
        self.values.push((value, level));
        if self.rng.bool() {
            self.record(value);
        }
    }

    /// A block in which `label` and `counter` are in scope, and that may end in a break.
    fn block(
        &mut self,
        control: Level,
        depth: usize,
        label: Option<Label>,
        counter: Option<Value>,
    ) -> Block {
        let scope = (self.values.len(), self.variables.len(), self.labels.len());
        self.labels.extend(label.map(|label| (label, control)));
        self.values.extend(counter.map(|counter| (counter, control)));
        self.b.open_block();
        (0..self.rng.u8(..7)).for_each(|_| self.statement(control, depth - 1));
        let exits: Vec<_> =
            self.labels.iter().copied().filter(|(_, own)| *own <= control).collect();
        if label.is_none() && !exits.is_empty() && self.one_in(3) {
            let (exit, _) = self.pick(&exits);
            self.b.push(Stmt::Break(exit));
        }
        self.values.truncate(scope.0);
        self.variables.truncate(scope.1);
        self.labels.truncate(scope.2);
        self.b.close_block()
    }

    /// A few steps, either around zero or from anywhere.
    fn counted_loop(&mut self, control: Level, depth: usize) {
        let scalar = self.pick(&INTEGERS);
        let [x, y] = [(); 2].map(|()| self.operand(control, scalar));
        let (start, end, step) = if self.rng.bool() {
            let [start, end] = [x, y].map(|bound| self.b.binary_with(BinaryOp::Rem, bound, 5));
            (start, end, 2)
        } else {
            let steps = self.b.binary_with(BinaryOp::And, y, 3);
            (x, self.b.binary(BinaryOp::Add, x, steps), 1)
        };
        let (label, counter) = (self.b.fresh_label(), self.b.fresh_value(scalar));
        let (step, unroll) = (self.b.constant_like(start, step), self.one_in(8));
        let body = self.block(control, depth, Some(label), Some(counter));
        self.b.push(Stmt::For { label, counter, start, end, step, unroll, body });
    }

    /// `while turns > 0 { turns -= 1 }`, or `turns >>= 1`.
    fn open_loop(&mut self, control: Level, depth: usize) {
        let (turns, op) =
            (self.operand(control, Scalar::U32), self.pick(&[BinaryOp::Sub, BinaryOp::Shr]));
        let turns = self.b.binary_with(BinaryOp::And, turns, 3);
        let (turns, label) = (self.b.variable_holding(turns), self.b.fresh_label());
        let mut left = None;
        let mut body = self.b.block(|b| {
            let (zero, left) = (b.constant(0u32), *left.insert(b.get(turns)));
            let condition = b.compare(CompareOp::Lt, zero, left);
            b.push(Stmt::If { condition, then: Vec::new(), otherwise: vec![Stmt::Break(label)] });
            let fewer = b.binary_with(op, left, 1);
            b.set(turns, fewer);
        });
        body.extend(self.block(control, depth, Some(label), left));
        self.b.push(Stmt::Loop { label, body });
    }
}
