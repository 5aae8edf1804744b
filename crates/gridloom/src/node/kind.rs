//! What a node computes. Nothing here says how, or depends on a device.

use std::any::Any;
use std::panic::Location;
use std::sync::Arc;

use gridloom_backends::ValueBytes;
use gridloom_ir::{BinaryOp, Scalar};
use smallvec::SmallVec;

use super::element_fn::ElementFn;
use super::shape::AxisSet;
use super::strided::Strided;
use crate::Result;
use crate::device::{Device, Tensor};

pub(crate) type Tensors = SmallVec<[Tensor; 2]>;

pub(crate) enum Kind {
    Data(Tensor),
    /// One value, which reaches a kernel as a parameter and so never causes a compilation.
    Scalar(ValueBytes),
    /// Each element is its own row-major position, or some bits of it, as a `u32` or a `u64`.
    Position(Bits),
    /// Applies a function to inputs that have this node's length, or one element.
    Map(Map),
    /// Takes its second input where its first is true, and otherwise its third. Unlike the map of
    /// `select`, an arm faults only where it is chosen.
    Choose,
    /// Picks elements of its input.
    View(Strided),
    /// A view whose elements may overlap, which the other rules for views would miscount.
    Windows(Strided, Coverage),
    /// Shows all of its input, and what lies beyond its ends along one axis.
    Extend(Extension),
    /// Picks runs of consecutive elements of its first input. Its second has each run's number, as
    /// a `u32` or `u64` that is in bounds, and is the same throughout a run.
    Gather {
        run: usize,
    },
    /// Its inputs, none of them empty, one after another along an axis.
    Join {
        axis: usize,
    },
    /// Combines the elements along some axes, none of them empty.
    Reduce(Reducer, AxisSet),
    /// Running totals along an axis of more than one element.
    Scan {
        running: Running,
        axis: usize,
    },
    /// An operation that does not fuse. It has no elements itself: its users are its outputs.
    Call(Arc<Call>),
    /// One output of a call, by position. The call is this node's only input.
    Output(usize),
    /// Data that has since been written in part. Its inputs are as for [`Choose`](Self::Choose):
    /// whether an element lies in that part, its saved value, and the data as it is now.
    Overwritten(#[expect(dead_code, reason = "it counts by being held")] UndoCount),
    /// A value that is remembered for good, and has let go of how it was computed.
    Final,
}

/// Counts the live [`Kind::Overwritten`] nodes of one array, each of which holds a clone.
pub(crate) type UndoCount = Arc<()>;

/// How much of its inputs a node that picks elements is known to show.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Coverage {
    /// Every element, or a copy of each.
    All,
    Part,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Extension {
    pub(crate) axis: usize,
    /// The input's coordinate at the start of that axis. It may be negative.
    pub(crate) start: i64,
    pub(crate) beyond: Beyond,
}

/// What lies beyond the ends of an axis, as in [`Padding`](crate::Padding).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Beyond {
    Edge,
    Wrap,
    Reflect,
    Symmetric,
}

/// A part of a position, for work that runs of elements share, such as a block of random bits.
///
/// The fuser gives each item whole runs where it can, so that such work is done once a run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Bits {
    All,
    /// The position divided by this power of two.
    Run(usize),
    /// The remainder of that division.
    WithinRun(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Map {
    pub(crate) function: ElementFn,
    /// The user's line, if the function reports faults at its caller.
    pub(crate) caller: Option<&'static Location<'static>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Running {
    pub(crate) reducer: Reducer,
    /// Whether a total leaves out the element in its own place.
    pub(crate) exclusive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reducer {
    /// Applies an associative operator to each scalar of the element.
    Fold(BinaryOp),
    /// Of `(value, position)` pairs, keeps the first NaN, or else the first extreme value.
    First(Extreme),
    /// Multiplies `(significand, exponent)` pairs, keeping each significand below 2 in size.
    ScaledProduct,
}

impl Reducer {
    /// Whether its results depend on the order, for an element that starts with this scalar.
    pub(crate) fn rounds(self, scalar: Scalar) -> bool {
        scalar.is_float() && matches!(self, Self::Fold(BinaryOp::Add) | Self::ScaledProduct)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Extreme {
    Least,
    Greatest,
}

/// An [`Operation`](crate::extend::Operation) without its types.
pub(crate) struct Call<R: ?Sized = dyn Run> {
    /// For each input, whether the operation can read it in place if it is a view.
    pub(crate) takes_view: SmallVec<[bool; 4]>,
    pub(crate) outputs: usize,
    pub(crate) operation: R,
}

pub(crate) trait Run: Any + Send + Sync {
    /// Gives every output in its declared shape. Each input is a tensor, and where in it the
    /// input's elements lie.
    fn run(&self, device: &Device, inputs: Vec<(Tensor, Strided)>) -> Result<Tensors>;
}
