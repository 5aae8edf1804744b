//! What a kernel's parameters are bound to.

use std::slice;

use gridloom_backends::ValueBytes;
use smallvec::SmallVec;

use super::LocalSize;
use crate::Result;
use crate::device::{AccessMode, Tensor};

/// An array that a kernel may write.
pub trait Target: Send + Sync + 'static {
    /// Its data.
    fn tensor(&self) -> &Tensor;

    /// Whether a kernel may write to it without a copy being made first.
    fn is_writable(&mut self) -> bool;

    /// Copies the data if anything else could see a write to it.
    #[track_caller]
    fn unshare(&mut self) -> Result<()>;
}

/// What a kernel's host function passes for one parameter.
pub enum Argument<'a> {
    /// A scalar or a struct.
    Value(ValueBytes),
    /// An array that is only read.
    Read(&'a Tensor),
    /// An array that may be written.
    Write(&'a mut (dyn Target + 'static)),
    /// Local memory.
    Local(LocalSize),
    /// A random stream for each item, passed as the seed and the first stream.
    Streams {
        /// The generator's seed.
        seed: u64,
        /// Its first free stream, which a launch advances by its items, padding included.
        next: &'a mut u64,
    },
}

/// How many arguments a call holds without allocating.
const INLINE_ARGUMENTS: usize = 12;

/// The arguments of a call. Under callgrind, keeping them inline saves a launch 189 instructions
/// over a `Vec`. A `SmallVec` would be invariant in the lifetime, and would keep the arrays
/// borrowed until the call is dropped.
#[expect(clippy::large_enum_variant, reason = "boxing would cost each launch")]
pub(super) enum Arguments<'a> {
    /// An array, and how many of its elements are arguments.
    Few([Argument<'a>; INLINE_ARGUMENTS], usize),
    Many(Vec<Argument<'a>>),
}

impl<'a> Arguments<'a> {
    #[inline(always)]
    pub(super) fn new<const N: usize>(given: [Argument<'a>; N]) -> Self {
        if N > INLINE_ARGUMENTS {
            return Self::Many(given.into());
        }
        let (mut given, filler) = (given.into_iter(), || Argument::Local(LocalSize::elements(0)));
        Self::Few(std::array::from_fn(|_| given.next().unwrap_or_else(filler)), N)
    }

    pub(super) fn iter(&self) -> slice::Iter<'_, Argument<'a>> {
        match self {
            Self::Few(few, count) => few[..*count].iter(),
            Self::Many(many) => many.iter(),
        }
    }

    pub(super) fn iter_mut(&mut self) -> slice::IterMut<'_, Argument<'a>> {
        match self {
            Self::Few(few, count) => few[..*count].iter_mut(),
            Self::Many(many) => many.iter_mut(),
        }
    }

    /// Calls `take` with the binding of each argument.
    #[inline]
    pub(super) fn with_bindings<T>(&self, take: impl FnOnce(&[Binding<'_>]) -> T) -> T {
        let mut bindings = SmallVec::<[_; INLINE_ARGUMENTS]>::new();
        for argument in self.iter() {
            bindings.push(argument.binding());
        }
        take(&bindings)
    }
}

/// An [`Argument`] without its exclusive borrow, as the planner and the queue see it. Any copy on
/// write must be made before a launch runs with it.
#[derive(Clone, Copy)]
pub(crate) enum Binding<'a> {
    Value(&'a [u8]),
    /// A seed and a first stream, as one value.
    Streams([u64; 2]),
    Tensor(&'a Tensor, AccessMode),
    Local(LocalSize),
}

impl Argument<'_> {
    pub(super) fn tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Read(tensor) => Some(tensor),
            Self::Write(target) => Some(target.tensor()),
            Self::Value(_) | Self::Local(_) | Self::Streams { .. } => None,
        }
    }

    #[inline]
    fn binding(&self) -> Binding<'_> {
        match self {
            Self::Value(bytes) => Binding::Value(bytes),
            Self::Read(tensor) => Binding::Tensor(tensor, AccessMode::Read),
            Self::Write(target) => Binding::Tensor(target.tensor(), AccessMode::Write),
            Self::Local(size) => Binding::Local(*size),
            Self::Streams { seed, next } => Binding::Streams([*seed, **next]),
        }
    }
}

impl Binding<'_> {
    pub(super) fn tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Tensor(tensor, _) => Some(tensor),
            _ => None,
        }
    }

    pub(super) fn local_size(&self) -> Option<LocalSize> {
        match self {
            Self::Local(size) => Some(*size),
            _ => None,
        }
    }
}
