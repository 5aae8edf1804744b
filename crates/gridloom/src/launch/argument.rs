//! What a kernel's parameters are bound to.

use std::{mem, slice};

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
    /// The same, where nothing else holds it, as for the value of an expression.
    Temporary(Box<Tensor>),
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

/// A view that is not a whole, dense array. It is passed as the array that it is part of, and then
/// as a value with its offset, extents and strides. A kernel is traced for each set of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct StridedView {
    /// The array's position among the arguments.
    pub position: usize,
    /// Whether the last stride is 1, which lets a device load vectors.
    pub has_dense_rows: bool,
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
    pub(super) fn new() -> Self {
        Self::Few(std::array::from_fn(|_| Self::filler()), 0)
    }

    #[inline(always)]
    fn filler() -> Argument<'a> {
        Argument::Local(LocalSize::elements(0))
    }

    #[inline(always)]
    pub(super) fn push(&mut self, argument: Argument<'a>) {
        match self {
            Self::Few(few, count) if *count < INLINE_ARGUMENTS => {
                // A filler owns nothing, which the compiler cannot always see.
                mem::forget(mem::replace(&mut few[*count], argument));
                *count += 1;
            }
            _ => self.push_to_heap(argument),
        }
    }

    #[cold]
    fn push_to_heap(&mut self, argument: Argument<'a>) {
        let mut all = match mem::replace(self, Self::Many(Vec::new())) {
            Self::Few(few, _) => few.into(),
            Self::Many(many) => many,
        };
        all.push(argument);
        *self = Self::Many(all);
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
            Self::Temporary(tensor) => Some(tensor),
            Self::Write(target) => Some(target.tensor()),
            Self::Value(_) | Self::Local(_) | Self::Streams { .. } => None,
        }
    }

    #[inline]
    fn binding(&self) -> Binding<'_> {
        match self {
            Self::Value(bytes) => Binding::Value(bytes),
            Self::Read(tensor) => Binding::Tensor(tensor, AccessMode::Read),
            Self::Temporary(tensor) => Binding::Tensor(tensor, AccessMode::Read),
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
