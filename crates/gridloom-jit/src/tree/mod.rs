//! A kernel as a tree in SSA form, and the passes that work out how its items can share vectors.
//!
//! There are no variables. A jump passes values to its label, which is the end of a scope or the
//! head of a loop. So `let mut x = 0; if c { x = f() }` becomes:
//!
//! ```text
//! '0 gives %x {
//!   if %c { %f = ..; jump '0 (%f) } else { jump '0 (%zero) }
//! }
//! ```

mod bounds;
mod build;
pub mod flatten;
mod forms;
pub mod interleave;
mod memories;
mod print;
pub mod prune;
pub mod regions;
pub mod width;

use gridloom_ir::{Address, Collective, Constant, Label, Op, Piece, Scalar, Value};
use smallvec::SmallVec;

pub use self::bounds::is_extent;
pub use self::build::build;
pub use self::forms::{Form, Forms, Unit};
pub use self::memories::{Area, Memories};

#[derive(Clone, Debug)]
pub enum Node {
    /// A group's collectives and broadcasts are [`Barrier`](Self::Barrier)s. Here, a broadcast gives
    /// the strip's first lane, and sub-group queries are about the strip: `LaneId` and `Size`.
    Let(Value, Op),
    Store(Address, Value),
    Print(Vec<Piece>),
    If {
        condition: Value,
        then: Vec<Node>,
        otherwise: Vec<Node>,
        /// What the condition nearly always is. That arm then holds at most a jump.
        usual: Option<bool>,
    },
    /// Only jumps leave it.
    Scope {
        label: Label,
        results: Vec<Value>,
        body: Vec<Node>,
    },
    /// Only jumps leave it. The one to its own label is the last node of its body.
    Loop {
        label: Label,
        carried: Vec<Value>,
        initial: Vec<Value>,
        trip_count: Option<u64>,
        body: Vec<Node>,
    },
    /// It is the last node of its block.
    Jump(Label, Vec<Value>),
    /// Barriers are numbered in order, from 1.
    Barrier(usize, Option<Exchange<Value>>),
}

/// What the items of a group tell each other at a barrier.
#[derive(Clone, Copy, Debug)]
pub struct Exchange<T> {
    pub kind: ExchangeKind<T>,
    pub scalar: Scalar,
    pub operand: T,
    pub result: T,
}

#[derive(Clone, Copy, Debug)]
pub enum ExchangeKind<T> {
    Collective(Collective),
    /// From the item at this position.
    Broadcast(T),
}

#[derive(Clone, Default)]
pub struct Tree {
    /// The type of each value.
    pub types: Vec<Scalar>,
    pub labels: u32,
    /// Runs once for a group, before the body runs for each item.
    pub prologue: Vec<Node>,
    pub body: Vec<Node>,
}

impl Tree {
    pub fn type_of(&self, value: Value) -> Scalar {
        self.types[value.0 as usize]
    }

    pub fn fresh_value(&mut self, scalar: Scalar) -> Value {
        self.types.push(scalar);
        Value(self.types.len() as u32 - 1)
    }

    pub fn fresh_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Appends a definition to a block.
    pub fn define(&mut self, block: &mut Vec<Node>, scalar: Scalar, op: Op) -> Value {
        let value = self.fresh_value(scalar);
        block.push(Node::Let(value, op));
        value
    }

    pub fn constant(&mut self, block: &mut Vec<Node>, constant: impl Into<Constant>) -> Value {
        let constant = constant.into();
        self.define(block, constant.scalar(), Op::Constant(constant))
    }

    /// Calls `visit` on every node, each before those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        walk(&self.prologue, visit);
        walk(&self.body, visit);
    }
}

impl Node {
    pub fn blocks(&self) -> impl Iterator<Item = &Vec<Node>> {
        let blocks = match self {
            Self::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Scope { body, .. } | Self::Loop { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Node>> {
        let blocks = match self {
            Self::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Scope { body, .. } | Self::Loop { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    /// The values that the node itself uses, not those of its blocks.
    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        match *self {
            Self::Let(_, op) => op.operands(),
            Self::Store(address, value) => {
                [address.index, value].into_iter().chain(address.guard).collect()
            }
            Self::Print(ref pieces) => pieces.iter().filter_map(Piece::value).collect(),
            Self::If { condition, .. } => [condition].into_iter().collect(),
            Self::Loop { initial: ref values, .. } | Self::Jump(_, ref values) => values[..].into(),
            Self::Barrier(
                _,
                Some(Exchange { kind: ExchangeKind::Broadcast(position), operand, .. }),
            ) => [operand, position].into_iter().collect(),
            Self::Barrier(_, exchange) => exchange.iter().map(|it| it.operand).collect(),
            Self::Scope { .. } => SmallVec::new(),
        }
    }

    /// The values that the node itself defines.
    pub fn results(&self) -> &[Value] {
        match self {
            Self::Let(value, _) | Self::Barrier(_, Some(Exchange { result: value, .. })) => {
                std::slice::from_ref(value)
            }
            Self::Scope { results: values, .. } | Self::Loop { carried: values, .. } => values,
            _ => &[],
        }
    }

    /// The memory that the node touches, and a value of the type that it touches it as.
    pub fn access(&self) -> Option<(Address, Value)> {
        match *self {
            Self::Let(
                value,
                Op::Load(address) | Op::Atomic(_, address, _) | Op::CompareExchange(address, ..),
            )
            | Self::Store(address, value) => Some((address, value)),
            _ => None,
        }
    }

    /// Whether running the node never reaches the next.
    pub fn leaves(&self) -> bool {
        match self {
            Self::Jump(..) | Self::Loop { .. } => true,
            Self::If { then, otherwise, .. } => leaves(then) && leaves(otherwise),
            _ => false,
        }
    }
}

/// Whether running a block never reaches its end.
pub fn leaves(block: &[Node]) -> bool {
    block.last().is_some_and(Node::leaves)
}

/// Calls `visit` on every node of a block, each before those inside it.
pub fn walk<'a>(block: &'a [Node], visit: &mut impl FnMut(&'a Node)) {
    for node in block {
        visit(node);
        node.blocks().for_each(|inner| walk(inner, visit));
    }
}

/// The nodes of a block, at any depth.
pub fn count(block: &[Node]) -> usize {
    block.len() + block.iter().flat_map(Node::blocks).map(|inner| count(inner)).sum::<usize>()
}

/// Whether any node of a block, at any depth, passes a test.
pub fn contains(block: &[Node], test: &impl Fn(&Node) -> bool) -> bool {
    block.iter().any(|node| test(node) || node.blocks().any(|inner| contains(inner, test)))
}

/// Whether an operation depends on its operands and the item's ids alone.
pub fn is_pure(op: Op) -> bool {
    !matches!(
        op,
        Op::Load(_) | Op::Atomic(..) | Op::CompareExchange(..) | Op::Shuffle(..) | Op::Ballot(_)
    )
}
