//! Appends statements to a kernel.

use std::mem;

use crate::{
    Address, BinaryOp, Block, CompareOp, Constant, Kernel, Label, Memory, Op, Param, ParamId,
    ParamKind, Region, RegionId, Scalar, Site, SiteId, Stmt, UnaryOp, Value, Variable,
};

/// Builds a [`Kernel`] statement by statement. It folds nothing: the passes do that.
#[derive(Debug, Default)]
pub struct Builder {
    /// `kernel.body` is the innermost open block.
    kernel: Kernel,
    enclosing: Vec<Block>,
}

impl Builder {
    /// Starts an empty kernel.
    pub fn new(name: impl Into<String>) -> Self {
        Self::resume(Kernel { name: name.into(), ..Kernel::default() })
    }

    /// Goes on at the end of a kernel's body.
    pub fn resume(kernel: Kernel) -> Self {
        Self { kernel, enclosing: Vec::new() }
    }

    /// Gives the kernel, once every block is closed.
    pub fn finish(self) -> Kernel {
        debug_assert!(self.enclosing.is_empty(), "a block is still open");
        self.kernel
    }

    /// The kernel so far. Its body is the innermost open block.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The kernel so far. Its body is the innermost open block.
    pub fn kernel_mut(&mut self) -> &mut Kernel {
        &mut self.kernel
    }

    /// The type of a value.
    pub fn type_of(&self, value: Value) -> Scalar {
        self.kernel.type_of(value)
    }

    /// Adds a parameter.
    pub fn param(&mut self, name: impl Into<String>, kind: ParamKind) -> ParamId {
        ParamId(append(&mut self.kernel.params, Param { name: name.into(), kind, hidden: None }))
    }

    /// Declares memory.
    pub fn region(&mut self, region: Region) -> RegionId {
        RegionId(append(&mut self.kernel.regions, region))
    }

    /// Registers a place in the user's source.
    pub fn site(&mut self, site: Site) -> SiteId {
        SiteId(append(&mut self.kernel.sites, site))
    }

    /// Declares a variable.
    pub fn variable(&mut self, scalar: Scalar) -> Variable {
        Variable(append(&mut self.kernel.variables, scalar))
    }

    /// Declares a variable and sets it here.
    pub fn variable_holding(&mut self, value: Value) -> Variable {
        let variable = self.variable(self.type_of(value));
        self.set(variable, value);
        variable
    }

    /// Reserves a value for a statement that the caller will push.
    pub fn fresh_value(&mut self, scalar: Scalar) -> Value {
        Value(append(&mut self.kernel.values, scalar))
    }

    /// Reserves a label for a statement that the caller will push.
    pub fn fresh_label(&mut self) -> Label {
        self.kernel.labels += 1;
        Label(self.kernel.labels - 1)
    }

    /// Appends a statement to the innermost open block, unless that has already been left.
    pub fn push(&mut self, statement: Stmt) {
        if !matches!(self.kernel.body.last(), Some(Stmt::Break(_))) {
            self.kernel.body.push(statement);
        }
    }

    /// Defines a value of type `scalar`.
    pub fn define(&mut self, scalar: Scalar, op: Op) -> Value {
        let value = self.fresh_value(scalar);
        self.push(Stmt::Let(value, op));
        value
    }

    /// A literal.
    pub fn constant(&mut self, constant: impl Into<Constant>) -> Value {
        let constant = constant.into();
        self.define(constant.scalar(), Op::Constant(constant))
    }

    /// The literal `number`, of the same type as `like`.
    pub fn constant_like(&mut self, like: Value, number: i128) -> Value {
        self.constant(Constant::of(self.type_of(like), number))
    }

    /// See [`Op::Unary`].
    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.define(self.type_of(a), Op::Unary(op, a))
    }

    /// See [`Op::Binary`].
    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.define(self.type_of(a), Op::Binary(op, a, b))
    }

    /// [`binary`](Self::binary) with a literal on the right.
    pub fn binary_with(&mut self, op: BinaryOp, a: Value, number: i128) -> Value {
        let b = self.constant_like(a, number);
        self.binary(op, a, b)
    }

    /// See [`Op::Compare`].
    pub fn compare(&mut self, op: CompareOp, a: Value, b: Value) -> Value {
        self.define(Scalar::Bool, Op::Compare(op, a, b))
    }

    /// [`compare`](Self::compare) with a literal on the right.
    pub fn compare_with(&mut self, op: CompareOp, a: Value, number: i128) -> Value {
        let b = self.constant_like(a, number);
        self.compare(op, a, b)
    }

    /// See [`Op::Select`].
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.define(self.type_of(a), Op::Select(condition, a, b))
    }

    /// See [`Op::Cast`].
    pub fn cast(&mut self, a: Value, to: Scalar) -> Value {
        if self.type_of(a) == to { a } else { self.define(to, Op::Cast(a)) }
    }

    /// See [`Op::Bitcast`].
    pub fn bitcast(&mut self, a: Value, to: Scalar) -> Value {
        if self.type_of(a) == to { a } else { self.define(to, Op::Bitcast(a)) }
    }

    /// Reads a variable.
    pub fn get(&mut self, variable: Variable) -> Value {
        self.define(self.kernel.variable_type(variable), Op::Get(variable))
    }

    /// Assigns a variable.
    pub fn set(&mut self, variable: Variable, value: Value) {
        self.push(Stmt::Set(variable, value));
    }

    /// Loads from an index that is known to be in bounds.
    pub fn load(&mut self, scalar: Scalar, memory: Memory, index: Value) -> Value {
        self.define(scalar, Op::Load(Address { memory, index, guard: None, site: None }))
    }

    /// Stores at an index that is known to be in bounds.
    pub fn store(&mut self, memory: Memory, index: Value, value: Value) {
        self.push(Stmt::Store(Address { memory, index, guard: None, site: None }, value));
    }

    /// Sends statements to a new block until the matching [`close_block`](Self::close_block).
    pub fn open_block(&mut self) {
        self.enclosing.push(mem::take(&mut self.kernel.body));
    }

    /// Gives the innermost open block, for the caller to put in a statement.
    pub fn close_block(&mut self) -> Block {
        let outer = self.enclosing.pop().expect("blocks open and close in pairs");
        mem::replace(&mut self.kernel.body, outer)
    }

    /// The statements that `build` appends, as a block of their own.
    pub fn block(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        self.open_block();
        build(self);
        self.close_block()
    }

    /// `if condition { build }`.
    pub fn when(&mut self, condition: Value, build: impl FnOnce(&mut Self)) {
        let then = self.block(build);
        self.push(Stmt::If { condition, then, otherwise: Block::new() });
    }

    /// `loop { build }`, given the label that leaves it.
    pub fn repeat(&mut self, build: impl FnOnce(&mut Self, Label)) {
        let label = self.fresh_label();
        let body = self.block(|builder| build(builder, label));
        self.push(Stmt::Loop { label, body });
    }

    /// `if condition { break 'label }`.
    pub fn break_if(&mut self, condition: Value, label: Label) {
        self.when(condition, |builder| builder.push(Stmt::Break(label)));
    }
}

fn append<T>(table: &mut Vec<T>, entry: T) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}
