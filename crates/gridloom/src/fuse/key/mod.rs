//! The structure of a fused kernel, free of sizes, offsets and scalars: the key of its cache.

pub(super) mod cache;
mod extract;

use smallvec::SmallVec;

use crate::fuse::lower::Map;
use crate::node::element_type::ElementType;
use crate::node::{Bits, Reducer, Running};

/// The widest access that one instruction makes.
pub(crate) const VECTOR_BYTES: usize = 16;

/// An index into [`Recipe::steps`].
pub(crate) type StepId = usize;

/// One of the index-typed values that a launch passes, after the buffers and the scalars.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Number(pub(crate) usize);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    /// Whether indices need 64 bits. Otherwise they are all below 2³¹.
    pub(crate) wide: bool,
    pub(crate) numbers: usize,
    /// Whether the numbers come in a buffer, for want of room among the parameters.
    pub(crate) spilled: bool,
    /// Each element type, and whether it is written.
    pub(crate) buffers: SmallVec<[(ElementType, bool); 4]>,
    pub(crate) levels: SmallVec<[Level; 3]>,
    /// In no particular order; they form no circle.
    pub(crate) steps: Vec<Step>,
    pub(crate) stores: SmallVec<[(Access, StepId); 2]>,
    /// The level that is swept for the stores, besides those that the grid covers.
    pub(crate) store_level: Option<usize>,
}

/// A counter that runs from zero to an extent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Level {
    pub(crate) role: Role,
    pub(crate) extent: Number,
    /// The length of a chunk and which chunk to run over, if not the whole extent.
    pub(crate) chunk: Option<(Number, StepId)>,
}

/// Who takes each value of a counter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// The groups along the grid's first axis.
    Groups,
    /// The [teams](Sharers::Team) of this size, each taking some `copies`.
    Teams { size: usize, copies: usize },
    /// The items along one axis of the grid, a tile each.
    Items { tile: Tile, axis: u8 },
    /// Likewise, one each, but those past the end stay for their group's collectives.
    Lines { axis: u8 },
    /// Some items of a group, a tile each. If one tile is enough the row is `held` in registers,
    /// and all its uses share one read; otherwise each use is a loop.
    Shared { by: Sharers, tile: Tile, held: bool },
    /// Every item, in this many copies of the code.
    Unrolled(usize),
    /// Every item, in a loop.
    Loop,
}

/// The items whose tiles interleave.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sharers {
    /// A whole group of one axis, which has this size.
    Group(usize),
    /// This many consecutive items of a sub-group: a power of two.
    Team(usize),
    /// Those along one axis of a group.
    Axis(u8),
}

/// An item takes `copies` elements, in runs of `vector` that alternate with its neighbours' runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    pub(crate) copies: usize,
    pub(crate) vector: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub(crate) buffer: usize,
    pub(crate) address: StepId,
    /// The level whose tile's runs are moved in aligned vectors, if there is one.
    pub(crate) vector_level: Option<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// An index: the counter of a level.
    Counter(usize),
    /// An index: the sum of these, each times its number if it has one.
    Sum(SmallVec<[(StepId, Option<Number>); 2]>),
    /// An index plus a number.
    Offset(StepId, Number),
    /// An index divided by a number. Narrow indices pass a multiplier there and a shift after it.
    Quotient(StepId, Number),
    /// An index from a `u64` element, and the most that it may be if it cannot be trusted.
    AsIndex(StepId, Option<Number>),
    /// A `u32` or `u64` element from an index, which may count in whole vectors along a level.
    AsElement {
        index: StepId,
        bits: Bits,
        element: ElementType,
        vector_level: Option<usize>,
    },
    /// The next scalar that the launch passes.
    Scalar(ElementType),
    Load(Access),
    Map(Map, SmallVec<[StepId; 2]>),
    /// The value of the first step. The second is computed too.
    Same(StepId, Option<StepId>),
    Reduce {
        reducer: Reducer,
        element: ElementType,
        level: usize,
        input: StepId,
    },
    /// Along level 0. It is the only value that its kernel stores.
    Scan {
        running: Running,
        input: StepId,
        start: Option<StepId>,
    },
    /// Keeps the place of an instance that turned out to have no use.
    Unused,
}

impl Recipe {
    /// At most one level is shared.
    pub(crate) fn sharers(&self) -> Option<Sharers> {
        self.levels.iter().find_map(|level| level.role.sharers())
    }
}

impl Role {
    /// How many values of the counter an item has at once.
    pub(crate) fn copies(self) -> usize {
        match self {
            Self::Items { tile, .. } | Self::Shared { tile, .. } => tile.copies,
            Self::Unrolled(copies) | Self::Teams { copies, .. } => copies,
            Self::Groups | Self::Lines { .. } | Self::Loop => 1,
        }
    }

    pub(crate) fn sharers(self) -> Option<Sharers> {
        if let Self::Shared { by, .. } = self { Some(by) } else { None }
    }

    pub(crate) fn tile(self) -> Option<Tile> {
        match self {
            Self::Items { tile, .. } | Self::Shared { tile, .. } => Some(tile),
            _ => None,
        }
    }

    pub(crate) fn is_loop(self) -> bool {
        matches!(self, Self::Loop | Self::Shared { held: false, .. })
    }
}

impl Step {
    pub(crate) fn inputs(&self) -> SmallVec<[StepId; 2]> {
        match self {
            Self::Counter(_) | Self::Scalar(_) | Self::Unused => SmallVec::new(),
            Self::Sum(terms) => terms.iter().map(|term| term.0).collect(),
            Self::Map(_, inputs) => inputs.clone(),
            Self::Same(input, also) | Self::Scan { input, start: also, .. } => {
                std::iter::once(*input).chain(*also).collect()
            }
            Self::Offset(input, _)
            | Self::Quotient(input, _)
            | Self::AsIndex(input, _)
            | Self::AsElement { index: input, .. }
            | Self::Load(Access { address: input, .. })
            | Self::Reduce { input, .. } => SmallVec::from_slice(&[*input]),
        }
    }
}
