//! A schedule: the jobs that compute a graph, and the temporaries between them.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::kernel::{Buffer, SlotId, Source};
use crate::device::Shape;
use crate::fuse::Destination;
use crate::fuse::key::cache::FusedLaunch;
use crate::node::dag::{Dag, EntryId};
use crate::node::element_type::ElementType;
use crate::node::strided::Strided;

#[derive(Default)]
pub(crate) struct Schedule {
    /// The last to run comes first.
    pub(crate) jobs: SmallVec<[Job; 1]>,
    pub(crate) slots: SmallVec<[Slot; 2]>,
    /// One for each root.
    pub(crate) results: SmallVec<[Source; 2]>,
    /// The nodes of the user's graph whose values are in slots, the highest first.
    pub(crate) stored: Vec<StoredEntry>,
}

impl Schedule {
    pub(crate) fn launches(&self) -> impl Iterator<Item = &FusedLaunch> {
        self.jobs.iter().filter_map(|job| match job {
            Job::Fused { launch, .. } => Some(launch),
            Job::Call { .. } => None,
        })
    }

    /// How many different kernels it launches.
    pub(crate) fn kernels(&self) -> usize {
        self.launches().map(FusedLaunch::kernel_id).collect::<FxHashSet<_>>().len()
    }
}

#[expect(clippy::large_enum_variant, reason = "nearly every job is fused")]
pub(crate) enum Job {
    Fused {
        launch: FusedLaunch,
        buffers: SmallVec<[Buffer; 4]>,
    },
    /// The call at this position among the operands. It makes its outputs itself.
    Call {
        operand: usize,
        inputs: Vec<Input>,
        outputs: Range<SlotId>,
    },
}

/// What a job that is not fused reads.
pub(crate) struct Input {
    pub(crate) source: Source,
    /// Where its elements lie in that tensor.
    pub(crate) view: Strided,
}

/// A result or a temporary.
#[derive(Clone)]
pub(crate) struct Slot {
    pub(crate) shape: Shape,
    pub(crate) element: ElementType,
    /// The job after which it is freed. Results have none.
    pub(crate) last_reader: Option<usize>,
}

/// A value that its node could remember.
pub(crate) struct StoredEntry {
    pub(crate) entry: EntryId,
    /// One, or one for each output of a call.
    pub(crate) slots: Range<SlotId>,
    /// Whether it is stored only because it was asked for, and costs little to compute again.
    pub(crate) is_cheap_result: bool,
    /// As in [`Remembered`](crate::node::remember::Remembered).
    pub(crate) faults_are_its_own: bool,
}

/// What scheduling may know of a [`Destination`].
#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    New,
    /// A whole tensor that can be overwritten, and its position among the operands if it is read.
    Spare {
        operand: Option<usize>,
    },
    /// Part of the tensor that takes up these elements of its storage.
    Part {
        start: usize,
        len: usize,
        part: &'a Strided,
    },
}

impl<'a> Target<'a> {
    pub(crate) fn of(destination: Destination<'a>, dag: &Dag<'_>) -> Self {
        match destination {
            Destination::New => Self::New,
            Destination::Replacing(_, tensor, _) => Self::Spare { operand: dag.reader_of(tensor) },
            Destination::Part(tensor, part) => {
                Self::Part { start: tensor.offset(), len: tensor.len(), part }
            }
        }
    }
}
