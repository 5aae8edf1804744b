//! The types of values and the layout of memory.

use std::fmt;

/// The type of a [`Value`](crate::Value).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Scalar {
    /// One byte in memory, holding 0 or 1.
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    /// Also `usize`, on every device.
    U64,
    F32,
    F64,
}

impl Scalar {
    /// Size in bytes, which is also the alignment.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Size in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    /// The type that memory holds it as: a `bool` is a byte.
    #[inline]
    pub const fn stored(self) -> Self {
        if matches!(self, Self::Bool) { Self::U8 } else { self }
    }

    /// Whether this is `f32` or `f64`.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is a signed or unsigned integer.
    #[inline]
    pub const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    /// The unsigned integer of the same size.
    #[inline]
    pub const fn unsigned(self) -> Self {
        match self.size() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The layout of something in memory or of a parameter, the same on the host and on a device.
///
/// Every scalar in it is aligned to its own size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A single scalar.
    Scalar(Scalar),
    /// `[element; length]`.
    Array(Box<Type>, usize),
    /// A struct, a tuple, or an enum, whose first field is the number of its variant.
    Struct {
        /// The name that messages use.
        name: String,
        /// In declaration order, which need not be the order in memory.
        fields: Vec<Field>,
        /// Size in bytes, padding included.
        size: usize,
        /// Empty unless it is an enum.
        variants: Vec<EnumVariant>,
    },
}

/// One variant of an enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EnumVariant {
    /// Its name, without the enum's.
    pub name: String,
    /// What `as` gives for it.
    pub discriminant: i128,
    /// The name of each of its fields, and which field of the [`Type::Struct`] holds it.
    pub fields: Vec<(String, usize)>,
}

/// A member of a [`Type::Struct`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The name, or the position in a tuple.
    pub name: String,
    /// Bytes from the start of the struct.
    pub offset: usize,
    /// The member's own layout.
    pub ty: Type,
}

/// One scalar within a [`Type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    /// Bytes from the start of the outermost type.
    pub offset: usize,
    /// What lies there.
    pub scalar: Scalar,
}

impl Type {
    /// The memory of a value whose leaves have these bit `patterns`, as little-endian words.
    pub fn pack(&self, patterns: &[u64], word_bytes: usize) -> Vec<u64> {
        let mut words = vec![0; self.size().div_ceil(word_bytes)];
        for (leaf, &bits) in self.leaves().iter().zip(patterns) {
            let bits = crate::Constant::from_bits(leaf.scalar, bits).bits();
            words[leaf.offset / word_bytes] |= bits << (leaf.offset % word_bytes * 8);
        }
        words
    }

    /// A struct whose fields lie in order, each at the next offset that aligns it.
    pub fn structure(name: &str, members: impl IntoIterator<Item = (String, Self)>) -> Self {
        let (mut fields, mut end, mut align) = (Vec::new(), 0usize, 1);
        for (name, ty) in members {
            let offset = end.next_multiple_of(ty.align());
            (end, align) = (offset + ty.size(), align.max(ty.align()));
            fields.push(Field { name, offset, ty });
        }
        let size = end.next_multiple_of(align);
        Self::Struct { name: name.to_owned(), fields, size, variants: Vec::new() }
    }

    /// Whether this is an enum, or has one at any depth.
    pub fn holds_enum(&self) -> bool {
        match self {
            Self::Scalar(_) => false,
            Self::Array(element, _) => element.holds_enum(),
            Self::Struct { fields, variants, .. } => {
                !variants.is_empty() || fields.iter().any(|field| field.ty.holds_enum())
            }
        }
    }

    /// Size in bytes, a multiple of [`align`](Self::align).
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, length) => element.size() * length,
            Self::Struct { size, .. } => *size,
        }
    }

    /// The alignment that a device needs: that of the widest scalar.
    pub fn align(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, _) => element.align(),
            Self::Struct { fields, .. } => {
                fields.iter().map(|field| field.ty.align()).max().unwrap_or(1)
            }
        }
    }

    /// The scalars that a value of this type is taken apart into, in declaration order.
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.collect_leaves(0, &mut leaves);
        leaves
    }

    fn collect_leaves(&self, offset: usize, leaves: &mut Vec<Leaf>) {
        match self {
            Self::Scalar(scalar) => leaves.push(Leaf { offset, scalar: *scalar }),
            Self::Array(element, length) => {
                for position in 0..*length {
                    element.collect_leaves(offset + position * element.size(), leaves);
                }
            }
            Self::Struct { fields, .. } => {
                for field in fields {
                    field.ty.collect_leaves(offset + field.offset, leaves);
                }
            }
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Array(element, length) => write!(f, "[{element}; {length}]"),
            Self::Struct { name, .. } => f.write_str(name),
        }
    }
}
