//! What a kernel's parameters are bound to.

use gridloom_backends::ValueBytes;

use super::LocalSize;
use crate::Result;
use crate::device::{Tensor, Use};

/// An array that a kernel may write.
pub trait Target: Send + Sync + 'static {
    /// Its data.
    fn tensor(&self) -> &Tensor;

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
pub(super) const INLINE_ARGUMENTS: usize = 12;

/// The arguments of a call. A `SmallVec` would be invariant in the lifetime, and would keep the
/// arrays borrowed until the call is dropped.
pub(super) struct Arguments<'a> {
    first: [Option<Argument<'a>>; INLINE_ARGUMENTS],
    rest: Vec<Argument<'a>>,
}

impl<'a> Arguments<'a> {
    pub(super) fn new(arguments: impl IntoIterator<Item = Argument<'a>>) -> Self {
        let mut arguments = arguments.into_iter().fuse();
        Self { first: std::array::from_fn(|_| arguments.next()), rest: arguments.collect() }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Argument<'a>> {
        self.first.iter().map_while(Option::as_ref).chain(&self.rest)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Argument<'a>> {
        self.first.iter_mut().map_while(Option::as_mut).chain(&mut self.rest)
    }
}

/// What is passed for one parameter of a source kernel, once writing to it is safe.
pub(crate) enum Binding<'a> {
    Value(ValueBytes),
    Tensor(&'a Tensor, Use),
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

    pub(super) fn binding(&self) -> Binding<'_> {
        match self {
            Self::Value(bytes) => Binding::Value(ValueBytes::from_slice(bytes)),
            Self::Read(tensor) => Binding::Tensor(tensor, Use::Read),
            Self::Write(target) => Binding::Tensor(target.tensor(), Use::Write),
            Self::Local(size) => Binding::Local(*size),
            Self::Streams { seed, next } => {
                Binding::Value(ValueBytes::from_buf(bytemuck::cast([*seed, **next])))
            }
        }
    }
}

impl Binding<'_> {
    pub(super) fn tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Tensor(tensor, _) => Some(tensor),
            Self::Value(_) | Self::Local(_) => None,
        }
    }
}
