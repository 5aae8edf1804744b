//! The structure of a fused kernel, free of sizes, offsets and scalars: the key of its cache.

pub(super) mod cache;
mod extract;

use std::hash::{Hash, Hasher};

use gridloom_ir::VECTOR_BYTES;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::fuse::lower::Map;
use crate::node::element_type::ElementType;
use crate::node::{Bits, Reducer, Running};

/// An index into [`KernelKey::steps`].
pub(crate) type StepId = usize;

/// One of the index-typed values that a launch passes, after the buffers and the scalars.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct IndexParam(pub(crate) usize);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct KernelKey {
    /// Whether indices need 64 bits. Otherwise they are all below 2³¹.
    pub(crate) wide: bool,
    pub(crate) index_params: usize,
    /// Whether the index parameters come in a buffer, for want of room among the parameters.
    pub(crate) spilled: bool,
    /// Each element type, and whether it is written.
    pub(crate) buffers: SmallVec<[(ElementType, bool); 4]>,
    pub(crate) loop_axes: SmallVec<[LoopAxis; 3]>,
    /// In no particular order; they form no cycle.
    pub(crate) steps: Vec<Step>,
    pub(crate) stores: SmallVec<[(Access, StepId); 2]>,
    /// The loop axis that the stores lie inside, besides those that the grid covers.
    pub(crate) store_axis: Option<usize>,
}

/// One dimension of the kernel's loop nest: a counter that runs from zero to an extent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LoopAxis {
    pub(crate) mapping: AxisMapping,
    pub(crate) extent: IndexParam,
    /// The length of a chunk and which chunk to run over, if not the whole extent.
    pub(crate) chunk: Option<(IndexParam, StepId)>,
}

/// Who takes each value of a loop axis's counter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum AxisMapping {
    /// The groups along the grid's first axis.
    Groups,
    /// The [slices](Cooperators::SubgroupSlice) of this size, each taking some `copies`.
    SubgroupSlices { size: usize, copies: usize },
    /// The items along one axis of the grid, a tile each.
    Items { tile: Tile, axis: u8 },
    /// Some items of a group, a tile each. If one tile is enough the row is `held` in registers,
    /// and all its uses share one read; otherwise each use is a loop.
    Shared { by: Cooperators, tile: Tile, held: bool },
    /// Every item, in this many copies of the code.
    Unrolled(usize),
    /// Every item, in a loop.
    Loop,
}

/// The items that go along a loop axis together. Their tiles interleave.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cooperators {
    /// A whole group of one axis, which has this size.
    Group(usize),
    /// This many consecutive items of a sub-group: a power of two.
    SubgroupSlice(usize),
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
    /// The loop axis whose tile's runs are moved in aligned vectors, if there is one.
    pub(crate) vector_axis: Option<usize>,
    /// An unrolled loop axis whose copies lie side by side, and are loaded in aligned vectors. With
    /// a `vector_axis`, those run on from one element of a run to the next, as pixels' channels do.
    pub(crate) channel_axis: Option<usize>,
    /// For a store, the test that says whether it happens.
    pub(crate) guard: Option<StepId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// An index: the counter of a loop axis.
    Counter(usize),
    /// An index: the sum of these, each times its parameter if it has one.
    Sum(SmallVec<[(StepId, Option<IndexParam>); 2]>),
    /// An index plus a parameter.
    Offset(StepId, IndexParam),
    /// An index divided by a parameter. Narrow indices pass a multiplier there and a shift after it.
    Quotient(StepId, IndexParam),
    /// A test: whether an index is below a parameter. One that has wrapped below zero is not.
    IsBelow(StepId, IndexParam),
    /// After a test, the index or element for where it holds, and the one for where it fails.
    Select([StepId; 3]),
    /// An index from a `u32` or `u64` element, and a bound to clamp it to if it cannot be trusted.
    AsIndex(StepId, Option<IndexParam>),
    /// A `u32` or `u64` element from an index, which may count in whole vectors along a loop axis.
    AsElement {
        index: StepId,
        bits: Bits,
        element: ElementType,
        vector_axis: Option<usize>,
    },
    /// The next scalar that the launch passes.
    Scalar(ElementType),
    Load(Access),
    Map(Map, SmallVec<[StepId; 2]>),
    /// The value of the first step. The second is computed too.
    Alias(StepId, Option<StepId>),
    Reduce {
        reducer: Reducer,
        element: ElementType,
        loop_axis: usize,
        input: StepId,
    },
    /// Along loop axis 0. It is the only value that its kernel stores.
    Scan {
        running: Running,
        input: StepId,
        bounds: SmallVec<[StepId; 2]>,
    },
    /// Keeps the place of an instance that turned out to have no use.
    Unused,
}

impl KernelKey {
    /// A hash of what it computes, which leaves out how its elements are found.
    pub(crate) fn formula(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.buffers.hash(&mut hasher);
        for step in &self.steps {
            match step {
                Step::Map(map, _) => map.hash(&mut hasher),
                Step::Reduce { reducer, .. } => reducer.hash(&mut hasher),
                _ => {}
            }
        }
        hasher.finish()
    }

    /// How many copies of an access lie side by side: along its vector axis, and along its channels.
    pub(crate) fn run_of(&self, access: Access) -> (usize, usize) {
        let mapping = |loop_axis: Option<usize>| Some(self.loop_axes[loop_axis?].mapping);
        (
            mapping(access.vector_axis).and_then(AxisMapping::tile).map_or(1, |tile| tile.vector),
            mapping(access.channel_axis).map_or(1, AxisMapping::copies),
        )
    }

    /// How many copies of an access one instruction moves.
    pub(crate) fn vector_length(&self, access: Access) -> usize {
        let ((run, channels), size) = (self.run_of(access), self.buffers[access.buffer].0.size());
        (1 << (run * channels).trailing_zeros()).min(VECTOR_BYTES / size.clamp(1, VECTOR_BYTES))
    }

    /// At most one loop axis is shared.
    pub(crate) fn cooperators(&self) -> Option<Cooperators> {
        self.loop_axes.iter().find_map(|loop_axis| loop_axis.mapping.cooperators())
    }
}

impl Tile {
    pub(crate) const SINGLE: Self = Self::vector(1);

    /// One run of consecutive elements.
    pub(crate) const fn vector(length: usize) -> Self {
        Self { copies: length, vector: length }
    }
}

impl AxisMapping {
    /// Every item, in a loop that takes a tile at each turn.
    pub(crate) fn alone(tile: Tile) -> Self {
        Self::Shared { by: Cooperators::SubgroupSlice(1), tile, held: false }
    }

    /// How many values of the counter an item has at once.
    pub(crate) fn copies(self) -> usize {
        match self {
            Self::Items { tile, .. } | Self::Shared { tile, .. } => tile.copies,
            Self::Unrolled(copies) | Self::SubgroupSlices { copies, .. } => copies,
            Self::Groups | Self::Loop => 1,
        }
    }

    pub(crate) fn cooperators(self) -> Option<Cooperators> {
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
            Self::Select(inputs) => SmallVec::from_slice(inputs),
            Self::Alias(input, also) => std::iter::once(*input).chain(*also).collect(),
            Self::Scan { input, bounds, .. } => {
                [*input].into_iter().chain(bounds.clone()).collect()
            }
            Self::Offset(input, _)
            | Self::Quotient(input, _)
            | Self::IsBelow(input, _)
            | Self::AsIndex(input, _)
            | Self::AsElement { index: input, .. }
            | Self::Load(Access { address: input, .. })
            | Self::Reduce { input, .. } => SmallVec::from_slice(&[*input]),
        }
    }
}
