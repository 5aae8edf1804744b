//! The graph that the scheduler divides into kernels. It says how each value is computed, and holds
//! no data: only the positions of its [operands](crate::fuse::operands).

use std::any::TypeId;
use std::ops::Index;
use std::panic::Location;

use gridloom_backends::ValueBytes;
use gridloom_ir::{Builder, Value};
use smallvec::SmallVec;

use super::fault_codes::Checks;
use crate::Result;
use crate::device::Shape;
use crate::lang::Function;
use crate::node::dag::EntryId;
use crate::node::element_fn::{ElementFn, LOAD_COST};
use crate::node::element_type::ElementType;
use crate::node::shape::{AxisSet, row_major_strides};
use crate::node::strided::Strided;
use crate::node::{Bits, Extension, Reducer, Running};

/// A fused join computes each of its parts for every element, so one of more parts is stored.
const MOST_FUSED_PARTS: usize = 4;

/// An index into a [`LoweredGraph`]. Inputs come before their users.
pub(crate) type NodeId = usize;

#[derive(Default)]
pub(crate) struct LoweredGraph {
    pub(super) nodes: Vec<LoweredNode>,
    pub(crate) roots: SmallVec<[NodeId; 2]>,
}

pub(crate) struct LoweredNode {
    pub(crate) op: Op,
    pub(crate) inputs: SmallVec<[NodeId; 2]>,
    pub(crate) element: ElementType,
    pub(crate) shape: Shape,
    pub(crate) len: usize,
    /// A guess at the time to compute one element from stored data, in additions.
    pub(crate) cost: u32,
    /// Whether computing an element, inputs included, can fault.
    pub(crate) can_fault: bool,
    /// Whether it can fault on elements that the results may discard, and so must not be computed
    /// whole.
    pub(crate) may_fault_unseen: bool,
    /// The axis along which its elements stream from memory, if they do.
    pub(crate) streaming_axis: Option<usize>,
    /// How many different elements stream along that axis.
    streamed: usize,
    /// How many times other nodes list this one as an input.
    pub(crate) uses: usize,
    /// The node of the user's graph whose value this is.
    pub(crate) entry: Option<EntryId>,
}

/// As the [`Kind`](crate::node::Kind) of the same name.
#[derive(Clone)]
pub(crate) enum Op {
    /// The tensor at this position among the operands, which starts `offset` into its storage.
    Data {
        operand: usize,
        offset: usize,
    },
    Scalar(ScalarSource),
    Position(Bits),
    Map(Map),
    View(Strided),
    /// Its input, which is stored here whatever that costs.
    Packed,
    Extend(Extension),
    Gather {
        run: usize,
    },
    Join {
        axis: usize,
    },
    Reduce(Reduction),
    /// If it is split, its further inputs are its bounds: the total before each chunk and, if it is
    /// pinned, the total after it.
    Scan(Scan),
    Call {
        operand: usize,
        takes_view: SmallVec<[bool; 4]>,
        outputs: usize,
    },
    Output(usize),
}

#[derive(Clone)]
pub(crate) enum ScalarSource {
    /// The scalar at this position among the operands.
    Operand(usize),
    Constant(ValueBytes),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Map {
    pub(crate) function: ElementFn,
    /// The user's line, if the function reports faults at its caller.
    pub(crate) caller: Option<&'static Location<'static>>,
    pub(crate) checks: Checks,
}

/// One stage of a reduction.
#[derive(Clone, Copy)]
pub(crate) struct Reduction {
    pub(crate) reducer: Reducer,
    pub(crate) axes: AxisSet,
    /// Whether a whole group works on each result, or a single item.
    pub(crate) cooperative: bool,
    /// Set for the first stage of a reduction that is too long to take at once.
    pub(crate) split: Option<Split>,
}

/// Gives a result for each run of `chunk` elements, along an extra axis.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Split {
    pub(crate) chunk: usize,
    /// The place of the extra axis in the result.
    pub(crate) axis: usize,
}

/// One stage of a scan.
#[derive(Clone, Copy)]
pub(crate) struct Scan {
    pub(crate) running: Running,
    pub(crate) axis: usize,
    /// As in a [`Reduction`].
    pub(crate) cooperative: bool,
    pub(crate) split: Option<Split>,
    /// Whether each chunk's results are pinned to the total after it, because the scan rounds.
    pub(crate) is_pinned: bool,
}

impl Map {
    /// What a [`Kind::Choose`](crate::node::Kind::Choose) becomes, for any element type.
    pub(super) fn choose() -> Self {
        fn inline(builder: &mut Builder, leaves: &[Value]) -> Result<Vec<Value>> {
            let (then, otherwise) = leaves[1..].split_at(leaves.len() / 2);
            Ok(then.iter().zip(otherwise).map(|(&a, &b)| builder.select(leaves[0], a, b)).collect())
        }
        static CHOOSE: Function = Function { id: TypeId::of::<Map>(), name: "select", inline };
        Self::of(&CHOOSE)
    }

    /// A function of a few instructions and no checks.
    pub(super) fn of(function: &'static Function) -> Self {
        let function =
            ElementFn { function, cost: 1, size: 1, can_fault: false, blames_caller: false };
        Self { function, caller: None, checks: Checks::Kept }
    }
}

impl LoweredNode {
    /// Whether it is always computed whole into storage of its own.
    pub(crate) fn is_standalone(&self) -> bool {
        match self.op {
            Op::Join { .. } => self.inputs.len() > MOST_FUSED_PARTS,
            Op::Scan(_) | Op::Packed | Op::Call { .. } | Op::Output(_) => true,
            _ => false,
        }
    }

    /// Whether it lies in memory whatever the scheduler decides.
    pub(crate) fn is_in_memory(&self) -> bool {
        self.is_standalone() || matches!(self.op, Op::Data { .. })
    }
}

impl LoweredGraph {
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Adds a node, and works out what it takes from its inputs.
    pub(super) fn push(
        &mut self,
        op: Op,
        inputs: &[NodeId],
        element: ElementType,
        shape: &[usize],
    ) -> NodeId {
        let len = shape.iter().product();
        let all = || inputs.iter().map(|&input| &self[input]);
        // A repeated input is stored or hoisted if it is expensive, so it costs at most a load.
        let cost_of = |input: &LoweredNode| {
            if input.len < len { input.cost.min(LOAD_COST) } else { input.cost }
        };
        let cost = all().map(cost_of).fold(0, u32::saturating_add);
        let whole_cost = || all().map(|input| input.cost).fold(1, u32::saturating_add);
        // Of several inputs, the one that takes the most memory sets the direction.
        let largest =
            all().rev().filter(|it| it.streaming_axis.is_some()).max_by_key(|it| it.streamed);
        let streamed = match (&op, largest) {
            (Op::View(view), Some(input)) => input.streamed.min(view.reach()),
            (Op::Map(_) | Op::Extend(_), Some(input)) => input.streamed,
            _ => len,
        };
        let (can_fault, last) = (all().any(|it| it.can_fault), shape.iter().rposition(|&n| n > 1));
        let (cost, can_fault, streaming_axis) = match &op {
            Op::Scalar(_) | Op::Position(_) => (0, false, None),
            // A scan or a call needs all of its input, so its users cannot discard a fault.
            Op::Data { .. } | Op::Scan(_) | Op::Call { .. } | Op::Output(_) => {
                (LOAD_COST, false, last)
            }
            Op::Join { .. } if inputs.len() <= MOST_FUSED_PARTS => (whole_cost(), can_fault, last),
            Op::Join { .. } | Op::Packed => (LOAD_COST, can_fault, last),
            Op::Extend(_) => (whole_cost(), can_fault, self[inputs[0]].streaming_axis),
            Op::Map(Map { function, .. }) => (
                cost.saturating_add(function.cost),
                can_fault || function.can_fault,
                largest.and_then(|it| Some(it.streaming_axis? + shape.len() - it.shape.len())),
            ),
            Op::View(view) => (cost, can_fault, streaming_axis_in(view, &self[inputs[0]])),
            Op::Gather { .. } => (cost, can_fault, last),
            Op::Reduce(Reduction { axes, split, .. }) => {
                let input = &self[inputs[0]];
                let run: usize = axes.partition(&input.shape).0.iter().product();
                let cost =
                    cost.saturating_add(1).saturating_mul(run.try_into().unwrap_or(u32::MAX));
                (
                    cost,
                    can_fault,
                    last.filter(|_| input.streaming_axis.is_some() || split.is_some()),
                )
            }
        };
        self.nodes.push(LoweredNode {
            op,
            inputs: inputs.into(),
            element,
            shape: shape.into(),
            len,
            cost,
            can_fault,
            may_fault_unseen: false,
            streaming_axis,
            streamed,
            uses: 0,
            entry: None,
        });
        self.nodes.len() - 1
    }

    pub(super) fn view(&mut self, input: NodeId, view: Strided) -> NodeId {
        let shape = view.shape.clone();
        self.push(Op::View(view), &[input], self[input].element, &shape)
    }

    /// Counts the uses of each node by those that the roots reach. It is a pass's last step.
    pub(super) fn count_uses(&mut self) {
        let mut is_root = vec![false; self.len()];
        self.roots.iter().for_each(|&root| is_root[root] = true);
        for id in (0..self.len()).rev() {
            let (earlier, rest) = self.nodes.split_at_mut(id);
            if rest[0].uses > 0 || is_root[id] {
                rest[0].inputs.iter().for_each(|&input| earlier[input].uses += 1);
            }
        }
    }
}

impl Index<NodeId> for LoweredGraph {
    type Output = LoweredNode;

    fn index(&self, id: NodeId) -> &LoweredNode {
        &self.nodes[id]
    }
}

fn streaming_axis_in(view: &Strided, input: &LoweredNode) -> Option<usize> {
    /// A repeated run shorter than this is served by caches, whichever way it is walked.
    const SHORTEST_REPEATED_STREAM: usize = 32;

    let unit = row_major_strides(&input.shape)[input.streaming_axis?];
    let moving = view.axes().enumerate().filter(|(_, (extent, step))| *extent > 1 && *step != 0);
    let (axis, (extent, _)) =
        moving.min_by_key(|(_, (_, step))| (step.abs() < unit, step.abs()))?;
    let repeats = view.axes().any(|(extent, step)| extent > 1 && step == 0);
    (!repeats || extent >= SHORTEST_REPEATED_STREAM).then_some(axis)
}
