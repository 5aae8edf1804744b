//! A kernel's signature and the tables that its body refers to.

use std::fmt;
use std::panic::Location;

use crate::{Block, Memory, Piece, Scalar, Type, Value, Variable};

/// An index into [`Kernel::params`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ParamId(pub u32);

/// An index into [`Kernel::regions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegionId(pub u32);

/// An index into [`Kernel::sites`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SiteId(pub u32);

/// A function that every item of a grid runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// The name in messages and profiles. It need not be a C identifier, or unique.
    pub name: String,
    /// Lowering keeps each parameter in its place, used or not, and appends hidden ones.
    pub params: Vec<Param>,
    /// The memory that the kernel declares.
    pub regions: Vec<Region>,
    /// The places in the user's source that a message may point at.
    pub sites: Vec<Site>,
    /// The type of each value.
    pub values: Vec<Scalar>,
    /// The type of each variable.
    pub variables: Vec<Scalar>,
    /// How many labels have been handed out.
    pub labels: u32,
    /// What each item does.
    pub body: Block,
    /// The only group that the kernel runs in, row-major: the last axis is native dimension 0.
    pub required_group: Option<Vec<usize>>,
    /// Whether float arithmetic may be contracted, reordered and approximated.
    pub fast_math: bool,
}

/// One native argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    /// The name in messages. It need not be a C identifier.
    pub name: String,
    /// What is passed.
    pub kind: ParamKind,
    /// What the launcher passes, if lowering added the parameter.
    pub hidden: Option<Hidden>,
}

/// How an argument is passed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ParamKind {
    /// A scalar or struct, by value.
    Value(Type),
    /// Global memory. Nothing else in the launch overlaps the part of a buffer that is written.
    Buffer {
        /// What it is an array of.
        element: Type,
        /// What the kernel may do to it.
        access: Access,
        /// The rank that the argument must have, if the kernel indexes it by axis.
        rank: Option<u8>,
        /// Whether the argument may start inside its buffer, and so needs a hidden offset.
        windowed: bool,
    },
    /// Local memory sized at launch, with unspecified contents.
    Local {
        /// What it is an array of.
        element: Type,
    },
}

/// What a kernel may do to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// Only loads.
    Read,
    /// Loads, stores and atomics, in any pattern, races included.
    ReadWrite,
    /// Loads and stores, where no two items touch the same scalar.
    Disjoint,
}

/// The meaning of a parameter that lowering added. Axes are row-major.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hidden {
    /// Where a windowed argument starts in its buffer, in elements.
    Offset(ParamId),
    /// The number of elements in a buffer or local argument.
    Len(ParamId),
    /// The extent of one axis of a buffer argument.
    Dim(ParamId, u8),
    /// The grid's extent on an axis, without padding.
    Range(u8),
    /// The grid's first global id on an axis.
    GridOffset(u8),
    /// The first group of this pass on an axis.
    FirstGroup(u8),
    /// The number of groups in all passes on an axis.
    GroupCount(u8),
    /// The number of groups in this pass on an axis that shares its native dimension.
    PassGroups(u8),
    /// The group's extent on an axis that shares its native dimension, as all do in a flat group.
    LocalSize(u8),
    /// Local memory for collectives and votes.
    Scratch,
    /// The buffer of fault records.
    Faults,
    /// The `u32` position of this launch's record in [`Hidden::Faults`].
    FaultSlot,
}

/// Memory that a kernel declares.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    /// The name in messages. It need not be a C identifier.
    pub name: String,
    /// Its layout, which gives its size.
    pub ty: Type,
    /// Who shares it.
    pub space: Space,
}

/// Who shares a [`Region`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// One for each group, with unspecified contents.
    Local,
    /// One for each item, which writes it before reading it.
    Private,
    /// One read-only table for all: a bit pattern for each of the type's leaves.
    Constant(Vec<u64>),
}

/// A position in the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct SourceLine {
    pub file: &'static str,
    pub line: u32,
    pub column: u32,
}

/// An operation that a fault or a refusal can point at.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// What happens there.
    pub kind: SiteKind,
    /// Where the user wrote it.
    pub at: SourceLine,
}

/// What happens at a [`Site`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SiteKind {
    /// An access to the array of this name. A fault's details are the index and the length.
    Index(String),
    /// As `Index`, for the check that a signed index is not negative.
    NegativeIndex(String),
    /// A check that fails with this message, such as a division by zero or an `assert!`.
    Assertion(String),
    /// An assertion whose message shows values. Each value of a piece is a position among the
    /// fault's details, which hold the bits of scalars of these types.
    Formatted(Vec<Piece>, Vec<Scalar>),
}

impl Kernel {
    /// The type of a value.
    pub fn type_of(&self, value: Value) -> Scalar {
        self.values[value.0 as usize]
    }

    /// The type of a variable.
    pub fn variable_type(&self, variable: Variable) -> Scalar {
        self.variables[variable.0 as usize]
    }

    /// Looks up a parameter.
    pub fn param(&self, id: ParamId) -> &Param {
        &self.params[id.0 as usize]
    }

    /// Looks up a region.
    pub fn region(&self, id: RegionId) -> &Region {
        &self.regions[id.0 as usize]
    }

    /// Looks up a site.
    pub fn site(&self, id: SiteId) -> &Site {
        &self.sites[id.0 as usize]
    }

    /// The type of a buffer's elements. Any other memory has none.
    pub fn buffer_element(&self, memory: Memory) -> Option<&Type> {
        let Memory::Param(id) = memory else { return None };
        let ParamKind::Buffer { element, .. } = &self.param(id).kind else { return None };
        Some(element)
    }

    /// The name that messages give a piece of memory.
    pub fn memory_name(&self, memory: Memory) -> &str {
        match memory {
            Memory::Param(id) => &self.param(id).name,
            Memory::Region(id) => &self.region(id).name,
        }
    }
}

impl SiteKind {
    /// The same site, for where a fault has room for only its first `count` details. A message
    /// shows `?` for the others.
    #[must_use]
    pub fn with_details(&self, count: usize) -> Self {
        let Self::Formatted(pieces, scalars) = self else { return self.clone() };
        let piece = |piece: &Piece| match piece.value() {
            Some(position) if position.0 as usize >= count => Piece::Text("?".into()),
            _ => piece.clone(),
        };
        Self::Formatted(pieces.iter().map(piece).collect(), scalars.clone())
    }

    /// The name of the array, or the message with `{}` for each value.
    pub fn text(&self) -> String {
        match self {
            Self::Index(text) | Self::NegativeIndex(text) | Self::Assertion(text) => text.clone(),
            Self::Formatted(pieces, _) => {
                let texts =
                    pieces.iter().map(|it| if let Piece::Text(text) = it { text } else { "{}" });
                texts.collect()
            }
        }
    }
}

impl SourceLine {
    /// For what belongs to a whole kernel, and to no line of it.
    pub(crate) const NOWHERE: Self = Self { file: "", line: 0, column: 0 };
}

impl From<&'static Location<'static>> for SourceLine {
    fn from(location: &'static Location<'static>) -> Self {
        Self { file: location.file(), line: location.line(), column: location.column() }
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
