//! Chooses how many items a strip has: one, or enough to fill one or more vectors.

use gridloom_ir::{AtomicOp, Op, Scalar, Value};

use super::{Area, Form, Forms, Node, Tree, contains, is_pure};
use crate::Context;
use crate::shape::{MOST_LANES, SUBGROUP_WIDTH};
use crate::vectorise::MAX_VECTOR_STRIDE;

/// The trip count that the cost model assumes where it is not known.
const USUAL_TRIP_COUNT: u64 = 16;

/// The private memory of a strip should stay in the first-level cache.
const PRIVATE_BYTES: usize = 32 << 10;

/// A strip's code should stay within about this many vector operations.
const MOST_CODE: usize = 6000;

pub fn choose(context: &Context<'_>, tree: &Tree, forms: &Forms) -> usize {
    if contains(&tree.body, &|node| matches!(node, Node::Let(_, Op::Shuffle(..) | Op::Ballot(_)))) {
        return SUBGROUP_WIDTH;
    }
    // Scalar code keeps an item's printed lines together, and needs one copy of a private array.
    let prints = contains(&tree.body, &|node| matches!(node, Node::Print(_)));
    if prints || context.kernel.private_bytes() > PRIVATE_BYTES {
        return 1;
    }
    let width = context.target.vector_bytes() / 4;
    let mut model =
        Model { context, tree, forms, width: width as f32, has_divergent_loop: false, code: 0 };
    let Cost { scalar, vector } = model.block(&tree.body, 1.0);
    if scalar * width.min(context.shape.row) as f32 <= vector {
        return 1;
    }
    // More vectors hide more latency, but lanes that diverge wait for more others.
    let registers = context.target.registers()[1].count_ones() as usize;
    let limits = [
        if model.has_divergent_loop { MOST_LANES / 2 / width } else { MOST_LANES / width },
        context.shape.row / width,
        (3 * registers / 2 / model.pressure().max(1)).clamp(2, 8),
        PRIVATE_BYTES / width / context.kernel.private_bytes().max(1),
        MOST_CODE / model.code.max(1),
    ];
    width << limits.into_iter().min().unwrap_or(1).max(1).ilog2()
}

/// In units of a simple scalar instruction.
#[derive(Default)]
struct Cost {
    /// For one item alone.
    scalar: f32,
    /// For a vector of items.
    vector: f32,
}

struct Model<'a> {
    context: &'a Context<'a>,
    tree: &'a Tree,
    forms: &'a Forms,
    width: f32,
    has_divergent_loop: bool,
    /// The operations on vectors.
    code: usize,
}

impl Model<'_> {
    /// `occupancy` is the share of the lanes that are likely to be active.
    fn block(&mut self, block: &[Node], occupancy: f32) -> Cost {
        let mut total = Cost::default();
        for node in block {
            let Cost { scalar, vector } = self.node(node, occupancy);
            total = Cost { scalar: total.scalar + scalar, vector: total.vector + vector };
        }
        total
    }

    fn node(&mut self, node: &Node, occupancy: f32) -> Cost {
        let lane_by_lane = Cost { scalar: 2.0, vector: 8.0 * self.width * occupancy };
        match *node {
            Node::Let(_, Op::Constant(_) | Op::Param(..)) | Node::Barrier(..) | Node::Print(_) => {
                Cost::default()
            }
            Node::Let(value, op) if is_pure(op) => match self.forms.form(value) {
                Form::Varying => {
                    self.code += 1;
                    Cost { scalar: 1.0, vector: 1.5 * self.registers_of(value).max(1) as f32 }
                }
                _ => Cost { scalar: 0.5, vector: 0.5 },
            },
            Node::If { usual: Some(_), .. } => Cost { scalar: 1.0, vector: 2.0 },
            Node::If { condition, ref then, ref otherwise, .. } => {
                let diverges = self.forms.form(condition) == Form::Varying;
                let [a, b] = [then, otherwise]
                    .map(|arm| self.block(arm, if diverges { occupancy / 2.0 } else { occupancy }));
                let (test, share) = if diverges { (4.0, 1.0) } else { (1.0, 0.5) };
                Cost {
                    scalar: test / 2.0 + (a.scalar + b.scalar) / 2.0,
                    vector: test + (a.vector + b.vector) * share,
                }
            }
            Node::Scope { ref body, .. } => self.block(body, occupancy),
            Node::Loop { trip_count, ref body, .. } => {
                // A vector iterates until its slowest lane is done.
                let diverges = body.iter().any(|inner| self.has_divergent_exit(inner));
                let waiting = if diverges { 1.0 + self.width.log2() / 2.0 } else { 1.0 };
                self.has_divergent_loop |= diverges;
                let (iteration, trip_count) = (
                    self.block(body, occupancy / waiting),
                    trip_count.unwrap_or(USUAL_TRIP_COUNT) as f32,
                );
                Cost {
                    scalar: iteration.scalar * trip_count,
                    vector: iteration.vector * trip_count * waiting,
                }
            }
            Node::Jump(..) => Cost { scalar: 0.5, vector: 1.0 },
            Node::Let(..) | Node::Store(..) => {
                self.code += 1;
                let Some((address, value)) = node.access() else { return lane_by_lane };
                let step = self.forms.form(address.index).step().map(|step| step.abs() as f32);
                let vector = match (node, step) {
                    (
                        Node::Let(_, Op::Atomic(AtomicOp::Load, ..) | Op::Load(_))
                        | Node::Store(..),
                        _,
                    ) => match step {
                        Some(step) if step <= self.width.min(MAX_VECTOR_STRIDE as f32) => {
                            2.0 * step.max(1.0)
                        }
                        _ => self.width * if node.results().is_empty() { 5.0 } else { 3.5 },
                    },
                    // A locked instruction costs as much in a lane as alone, but lanes can share one.
                    _ if self.context.memories.area(address.memory) == Area::Global => {
                        let locks = if step == Some(0.0) { 1.0 } else { self.width * occupancy };
                        let serial = if step == Some(0.0) && !self.forms.is_used(value) {
                            0.0
                        } else {
                            lane_by_lane.vector
                        };
                        return Cost { scalar: 20.0, vector: 20.0 * locks + serial };
                    }
                    _ => return Cost { scalar: 4.0, vector: 6.0 * self.width * occupancy },
                };
                Cost { scalar: 1.5, vector }
            }
        }
    }

    /// Whether a node of a loop's body lets some lanes leave the loop by a test of their own data.
    fn has_divergent_exit(&self, node: &Node) -> bool {
        let leaves = |arm: &Vec<Node>| matches!(arm.last(), Some(Node::Jump(..)));
        match node {
            Node::If { condition, .. } => {
                self.forms.form(*condition) == Form::Varying && node.blocks().any(leaves)
            }
            _ => false,
        }
    }

    /// The vector registers that a value takes, for each vector of 32-bit lanes.
    fn registers_of(&self, value: Value) -> usize {
        match (self.forms.form(value), self.tree.type_of(value)) {
            (Form::Varying, Scalar::Bool) => usize::from(!self.context.target.has_mask_registers()),
            (Form::Varying, Scalar::U64) if self.forms.bounds.fits(value, Scalar::U32) => 1,
            (Form::Varying, scalar) => scalar.size().div_ceil(4),
            _ => 0,
        }
    }

    /// About the most vector registers that are in use at once.
    fn pressure(&self) -> usize {
        let (mut nodes, mut is_live) = (Vec::new(), vec![false; self.tree.types.len()]);
        self.tree.walk(&mut |node| nodes.push(node));
        let (mut live, mut most) = (0, 0);
        for node in nodes.into_iter().rev() {
            for &value in node.results() {
                if std::mem::take(&mut is_live[value.0 as usize]) {
                    live -= self.registers_of(value);
                }
            }
            for value in node.operands() {
                if !std::mem::replace(&mut is_live[value.0 as usize], true) {
                    live += self.registers_of(value);
                }
            }
            most = most.max(live);
        }
        most
    }
}
