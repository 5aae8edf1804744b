//! Splits a kernel at its barriers, into regions that each run for all the items of a group.
//!
//! Region `n` starts at barrier `n`, and holds everything that an item can reach from there before
//! its next barrier. In `loop { a; barrier; b }`, region 0 is `a` and region 1 is `b; a`.
//!
//! A value that outlives its region is computed again if that is cheap, and is otherwise kept in the
//! frame: once if the whole group has the same, or else for each item.

use gridloom_ir::{
    Address, BinaryOp, Constant, Label, Memory, Op, Piece, Scalar, SubgroupQuery, Value,
};
use rustc_hash::FxHashMap;

use super::{
    Area, Exchange, ExchangeKind, Form, Forms, Memories, Node, Tree, Unit, contains, is_pure,
    leaves,
};
use crate::Context;

/// The longest chain of operations that is computed again.
const LONGEST_CHAIN: u32 = 24;

/// The room for a value that the group shares. A collective writes a whole vector there.
const SHARED_BYTES: usize = 64;

pub struct Region {
    pub tree: Tree,
    /// What the barrier at its start does first.
    pub exchange: Option<Exchange<Memory>>,
    /// The regions that may follow it. The end of the kernel counts as one past the last.
    pub successors: Vec<usize>,
}

pub struct Regions {
    pub regions: Vec<Region>,
    pub memories: Memories,
    /// Where a region with several successors leaves the number of the next, as a `u32`.
    pub next: Memory,
}

pub fn split(context: &Context<'_>, tree: &Tree) -> Regions {
    let (mut memories, mut exchanges) = (context.memories.clone(), vec![None]);
    let next = memories.add(Area::Local(4));
    tree.walk(&mut |node| {
        if let Node::Barrier(_, exchange) = *node {
            exchanges.push(exchange);
        }
    });
    if exchanges.len() == 1 {
        let regions = vec![Region { tree: tree.clone(), exchange: None, successors: vec![1] }];
        return Regions { regions, memories, next };
    }
    let (in_row, in_group) =
        (Forms::of(context, tree, Unit::Row), Forms::of(context, tree, Unit::Group));
    let mut chains = vec![None; tree.types.len()];
    tree.walk(&mut |node| {
        if let Node::Let(value, op) = *node
            && is_pure(op)
            && in_row.form(value) != Form::Varying
        {
            let chain =
                op.operands().iter().filter_map(|it| chains[it.0 as usize]).max().unwrap_or(0) + 1;
            chains[value.0 as usize] = (chain <= LONGEST_CHAIN).then_some(chain);
        }
    });
    let mut splitter = Splitter {
        whole: tree,
        in_row,
        in_group,
        chains,
        memories,
        next,
        saved_in: FxHashMap::default(),
        exchanges: Vec::new(),
    };
    splitter.exchanges =
        exchanges.into_iter().map(|it| it.map(|it| splitter.place_exchange(it))).collect();
    // Copying a region finds the values that earlier ones must keep, so all are copied twice.
    let mut regions = Vec::new();
    for _ in 0..2 {
        regions = (0..splitter.exchanges.len())
            .map(|number| Copier::run(&mut splitter, number))
            .collect();
    }
    Regions { regions, memories: splitter.memories, next }
}

struct Splitter<'a> {
    whole: &'a Tree,
    in_row: Forms,
    in_group: Forms,
    /// For each value that is computed again, the length of its chain.
    chains: Vec<Option<u32>>,
    memories: Memories,
    next: Memory,
    /// The memory of each value that is saved across a barrier.
    saved_in: FxHashMap<Value, Memory>,
    /// For each region.
    exchanges: Vec<Option<Exchange<Memory>>>,
}

impl Splitter<'_> {
    fn is_shared(&self, value: Value) -> bool {
        self.in_group.form(value) == Form::Uniform
    }

    fn home(&mut self, value: Value) -> Memory {
        let area = if self.is_shared(value) {
            Area::Local(SHARED_BYTES)
        } else {
            Area::Private(self.whole.type_of(value).size())
        };
        *self.saved_in.entry(value).or_insert_with(|| self.memories.add(area))
    }

    fn place_exchange(
        &mut self,
        Exchange { kind, scalar, result, .. }: Exchange<Value>,
    ) -> Exchange<Memory> {
        let kind = match kind {
            ExchangeKind::Collective(collective) => ExchangeKind::Collective(collective),
            ExchangeKind::Broadcast(_) => {
                ExchangeKind::Broadcast(self.memories.add(Area::Local(8)))
            }
        };
        Exchange {
            kind,
            scalar,
            operand: self.memories.add(Area::Private(scalar.size())),
            result: self.home(result),
        }
    }
}

/// Makes one region.
struct Copier<'a, 'b> {
    splitter: &'a mut Splitter<'b>,
    tree: Tree,
    /// The copy of each value that is in scope.
    copies: FxHashMap<Value, Value>,
    /// The keys of `copies`, oldest first.
    defined: Vec<Value>,
    /// The copy of each open label, and the number of jumps to it so far.
    labels: FxHashMap<Label, (Label, usize)>,
    exit: Label,
    zero: Value,
    successors: Vec<usize>,
}

impl<'a, 'b> Copier<'a, 'b> {
    fn run(splitter: &'a mut Splitter<'b>, number: usize) -> Region {
        let (whole, mut tree, mut prologue, mut body) =
            (splitter.whole, Tree::default(), Vec::new(), Vec::new());
        let (exit, zero) = (tree.fresh_label(), tree.constant(&mut prologue, 0u64));
        tree.prologue = prologue;
        let (copies, defined, labels, successors) = Default::default();
        let mut this = Self { splitter, tree, copies, defined, labels, exit, zero, successors };
        match number {
            0 => this.copy(&whole.body, &mut body),
            _ => this.resume(&whole.body, number, &mut body),
        }
        if !leaves(&body) {
            this.leave_for(this.splitter.exchanges.len(), &mut body);
        }
        this.tree.body = vec![Node::Scope { label: exit, results: Vec::new(), body }];
        this.successors.sort_unstable();
        this.successors.dedup();
        if this.successors.len() == 1 {
            forget_stores(&mut this.tree.body, this.splitter.next);
        }
        Region {
            tree: this.tree,
            exchange: this.splitter.exchanges[number],
            successors: this.successors,
        }
    }

    fn start_of(&self, memory: Memory) -> Address {
        Address { memory, index: self.zero, guard: None, site: None }
    }

    fn leave_for(&mut self, region: usize, out: &mut Vec<Node>) {
        let number = self.tree.constant(out, region as u32);
        out.extend([
            Node::Store(self.start_of(self.splitter.next), number),
            Node::Jump(self.exit, Vec::new()),
        ]);
        self.successors.push(region);
    }

    /// The copy of a value. One from an earlier region is first fetched or computed again.
    fn value(&mut self, value: Value, out: &mut Vec<Node>) -> Value {
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        let scalar = self.splitter.whole.type_of(value);
        let copy = match self.splitter.in_group.definitions.get(value) {
            Some(mut op) if self.splitter.chains[value.0 as usize].is_some() => {
                op.visit_operands_mut(|operand| *operand = self.value(*operand, out));
                self.tree.define(out, scalar, op)
            }
            _ => {
                let (home, copy) = (self.splitter.home(value), self.tree.fresh_value(scalar));
                let load = Node::Let(copy, Op::Load(self.start_of(home)));
                // Loaded before any strip runs, since this region may store its next value.
                if self.splitter.is_shared(value) {
                    self.tree.prologue.push(load);
                    copy
                } else {
                    out.push(load);
                    self.with_form(value, copy, out)
                }
            }
        };
        self.remember(value, copy);
        copy
    }

    /// Rebuilds an integer that was `loaded` after a barrier as `first lane + lane * step`, so that
    /// a uniform or linear value does not become varying.
    fn with_form(&mut self, value: Value, loaded: Value, out: &mut Vec<Node>) -> Value {
        let scalar = self.tree.type_of(loaded);
        let step = match self.splitter.in_row.form(value) {
            _ if !scalar.is_integer() || scalar.size() < 4 => return loaded,
            Form::Uniform => 0,
            Form::Linear(step) => step,
            _ => return loaded,
        };
        let first = self.tree.define(out, scalar, Op::Broadcast(loaded, self.zero));
        let lane = self.tree.define(out, Scalar::U64, Op::Subgroup(SubgroupQuery::LaneId));
        let (lane, step) = (
            self.tree.define(out, scalar, Op::Cast(lane)),
            self.tree.constant(out, Constant::of(scalar, step.into())),
        );
        let offset = self.tree.define(out, scalar, Op::Binary(BinaryOp::Mul, lane, step));
        self.tree.define(out, scalar, Op::Binary(BinaryOp::Add, first, offset))
    }

    fn values(&mut self, values: &[Value], out: &mut Vec<Node>) -> Vec<Value> {
        values.iter().map(|&value| self.value(value, out)).collect()
    }

    fn remember(&mut self, value: Value, copy: Value) {
        self.copies.insert(value, copy);
        self.defined.push(value);
    }

    /// Notes the copies of values that have just been defined, and keeps those that later regions use.
    fn define(&mut self, values: &[Value], copies: &[Value], out: &mut Vec<Node>) {
        for (&value, &copy) in values.iter().zip(copies) {
            self.remember(value, copy);
            out.extend(
                self.splitter
                    .saved_in
                    .get(&value)
                    .map(|&home| Node::Store(self.start_of(home), copy)),
            );
        }
    }

    fn fresh_values(&mut self, like: &[Value]) -> Vec<Value> {
        like.iter()
            .map(|&value| self.tree.fresh_value(self.splitter.whole.type_of(value)))
            .collect()
    }

    fn block(&mut self, fill: impl FnOnce(&mut Self, &mut Vec<Node>)) -> Vec<Node> {
        let (mark, mut block) = (self.defined.len(), Vec::new());
        fill(self, &mut block);
        self.defined.drain(mark..).for_each(|value| _ = self.copies.remove(&value));
        block
    }

    /// A block inside a copy of `label`, with that copy and the number of jumps to it.
    fn labelled(
        &mut self,
        label: Label,
        fill: impl FnOnce(&mut Self, &mut Vec<Node>),
    ) -> (Vec<Node>, Label, usize) {
        self.labels.insert(label, (self.tree.fresh_label(), 0));
        let block = self.block(fill);
        (block, self.labels[&label].0, self.labels[&label].1)
    }

    /// Appends a scope, and gives its results, unless nothing reaches its end.
    fn scope(
        &mut self,
        node: &Node,
        label: Label,
        out: &mut Vec<Node>,
        fill: impl FnOnce(&mut Self, &mut Vec<Node>),
    ) -> Option<Vec<Value>> {
        let (mut body, label, jumps) = self.labelled(label, fill);
        let only_jump =
            body.pop_if(|last| jumps == 1 && matches!(last, Node::Jump(to, _) if *to == label));
        if jumps == 0 || only_jump.is_some() {
            out.append(&mut body);
            return only_jump.map(|jump| jump.operands().to_vec());
        }
        let results = self.fresh_values(node.results());
        out.push(Node::Scope { label, results: results.clone(), body });
        Some(results)
    }

    fn repeat(&mut self, node: &Node, initial: Vec<Value>, out: &mut Vec<Node>) {
        let &Node::Loop { label, trip_count, ref body, .. } = node else { return };
        let carried = self.fresh_values(node.results());
        let (mut body, label, jumps) = self.labelled(label, |this, out| {
            this.define(node.results(), &carried, out);
            this.copy(body, out);
        });
        if jumps > 0 {
            return out.push(Node::Loop { label, carried, initial, trip_count, body });
        }
        out.push(Node::Scope { label, results: carried, body: vec![Node::Jump(label, initial)] });
        out.append(&mut body);
    }

    /// Copies what follows a barrier, which is somewhere in `block`.
    fn resume(&mut self, block: &[Node], barrier: usize, out: &mut Vec<Node>) {
        let holds_it = |nodes: &[Node]| {
            contains(nodes, &|node| matches!(node, Node::Barrier(number, _) if *number == barrier))
        };
        let Some(at) = block.chunks(1).position(holds_it) else { return };
        let node = &block[at];
        let inside = |this: &mut Self, out: &mut Vec<Node>| {
            node.blocks().for_each(|inner| this.resume(inner, barrier, out))
        };
        match *node {
            Node::Scope { label, .. } => {
                self.scope(node, label, out, inside)
                    .inspect(|results| self.define(node.results(), results, out));
            }
            Node::Loop { label, .. } => {
                self.scope(node, label, out, inside)
                    .into_iter()
                    .for_each(|next| self.repeat(node, next, out));
            }
            _ => inside(self, out),
        }
        self.copy(&block[at + 1..], out);
    }

    /// Copies nodes as far as the next barrier.
    fn copy(&mut self, block: &[Node], out: &mut Vec<Node>) {
        for node in block {
            if leaves(out) {
                return;
            }
            let operands = self.values(&node.operands(), out);
            let mut rename = {
                let mut operands = operands.iter();
                move |value: &mut Value| *value = *operands.next().unwrap_or(value)
            };
            match *node {
                Node::Let(value, mut op) => {
                    op.visit_operands_mut(rename);
                    let copy = self.tree.define(out, self.splitter.whole.type_of(value), op);
                    self.define(&[value], &[copy], out);
                }
                Node::Store(address, _) => {
                    out.push(Node::Store(
                        Address { index: operands[0], guard: operands.get(2).copied(), ..address },
                        operands[1],
                    ));
                }
                Node::Print(ref pieces) => {
                    let mut pieces = pieces.clone();
                    for piece in &mut pieces {
                        if let Piece::Value(value, _) | Piece::Debug(value) = piece {
                            rename(value);
                        }
                    }
                    out.push(Node::Print(pieces));
                }
                Node::If { ref then, ref otherwise, usual, .. } => {
                    let [then, otherwise] =
                        [then, otherwise].map(|arm| self.block(|this, out| this.copy(arm, out)));
                    out.push(Node::If { condition: operands[0], then, otherwise, usual });
                }
                Node::Scope { label, ref body, .. } => {
                    let results = self.scope(node, label, out, |this, out| this.copy(body, out));
                    results.inspect(|results| self.define(node.results(), results, out));
                }
                Node::Loop { .. } => self.repeat(node, operands, out),
                Node::Jump(label, _) => {
                    let (copy, jumps) =
                        self.labels.get_mut(&label).expect("a jump is inside its label");
                    *jumps += 1;
                    out.push(Node::Jump(*copy, operands));
                }
                Node::Barrier(number, _) => {
                    if let Some(Exchange { kind, operand, .. }) = self.splitter.exchanges[number] {
                        out.push(Node::Store(self.start_of(operand), operands[0]));
                        if let ExchangeKind::Broadcast(position) = kind {
                            out.push(Node::Store(self.start_of(position), operands[1]));
                        }
                    }
                    self.leave_for(number, out);
                }
            }
        }
    }
}

fn forget_stores(block: &mut Vec<Node>, memory: Memory) {
    block.retain(|node| !matches!(node, Node::Store(address, _) if address.memory == memory));
    block.iter_mut().flat_map(Node::blocks_mut).for_each(|inner| forget_stores(inner, memory));
}
