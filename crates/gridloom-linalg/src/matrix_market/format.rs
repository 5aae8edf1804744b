//! What the first line of a file says.

use crate::Scalar;
use crate::scalar::conjugate;

/// How to save a matrix. By default it is general, and real or complex as its type is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Format {
    pub(super) field: Option<Field>,
    pub(super) symmetry: Symmetry,
}

impl Format {
    /// The default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes the values as this kind of number.
    #[must_use]
    pub fn field(self, field: Field) -> Self {
        Self { field: Some(field), ..self }
    }

    /// Writes only the lower half of a matrix with this symmetry.
    #[must_use]
    pub fn symmetry(self, symmetry: Symmetry) -> Self {
        Self { symmetry, ..self }
    }
}

/// The kind of number that a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// Floats.
    Real,
    /// Whole numbers.
    Integer,
    /// A real and an imaginary part.
    Complex,
    /// None: a sparse file says only where its entries are, and each reads as 1.
    Pattern,
}

/// How the upper half of a matrix follows from the lower.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Symmetry {
    /// It does not.
    #[default]
    General,
    /// It is the same.
    Symmetric,
    /// It is negated, and the diagonal is zero.
    SkewSymmetric,
    /// It is conjugated.
    Hermitian,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Each entry has its row and column.
    Coordinate,
    /// Every element is listed, column by column.
    Array,
}

/// A word of the first line.
pub trait Keyword: Copy + PartialEq + 'static {
    const KIND: &str;
    /// The first word for a value is the one to write.
    const WORDS: &[(&str, Self)];

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, value)| *value == self).map_or("", |(word, _)| word)
    }

    fn parse(word: &str) -> Result<Self, String> {
        let found = Self::WORDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(word));
        found.map(|(_, value)| *value).ok_or_else(|| {
            let known: Vec<_> = Self::WORDS.iter().map(|(known, _)| *known).collect();
            format!("the {} must be one of {}, not {}", Self::KIND, known.join(", "), quoted(word))
        })
    }
}

impl Keyword for Layout {
    const KIND: &str = "layout";
    const WORDS: &[(&str, Self)] = &[("coordinate", Self::Coordinate), ("array", Self::Array)];
}

impl Keyword for Field {
    const KIND: &str = "field";
    const WORDS: &[(&str, Self)] = &[
        ("real", Self::Real),
        ("double", Self::Real),
        ("integer", Self::Integer),
        ("unsigned-integer", Self::Integer),
        ("complex", Self::Complex),
        ("pattern", Self::Pattern),
    ];
}

impl Keyword for Symmetry {
    const KIND: &str = "symmetry";
    const WORDS: &[(&str, Self)] = &[
        ("general", Self::General),
        ("symmetric", Self::Symmetric),
        ("skew-symmetric", Self::SkewSymmetric),
        ("hermitian", Self::Hermitian),
    ];
}

impl Symmetry {
    /// The element across the diagonal from `value`, if that follows from it.
    pub(super) fn mirror<T: Scalar>(self, value: T) -> Option<T> {
        match self {
            Self::General => None,
            Self::Symmetric => Some(value),
            Self::SkewSymmetric => Some(-value),
            Self::Hermitian => Some(conjugate(value)),
        }
    }

    /// The first row of a column that a file lists.
    pub(super) fn first_row(self, column: usize) -> usize {
        match self {
            Self::General => 0,
            Self::Symmetric | Self::Hermitian => column,
            Self::SkewSymmetric => column + 1,
        }
    }

    /// The places that an `array` file lists, in order.
    pub(super) fn places(
        self,
        [rows, columns]: [usize; 2],
    ) -> impl Iterator<Item = [usize; 2]> + Clone {
        let columns = if rows == 0 { 0 } else { columns };
        (0..columns).flat_map(move |j| (self.first_row(j)..rows).map(move |i| [i, j]))
    }
}

/// A file's text for a message: short, and with nothing that a terminal would act on.
pub fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(40).collect::<String>().escape_debug())
}
