//! Whole algorithms that a back end may hand to a library, in place of kernels.

use crate::Buffer;

/// Work for a library. Its inputs are only read, and its outputs are wholly written.
///
/// No extent in it is zero.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// Takes the left and the right matrices, and gives their products.
    Matmul(Numeric, Matmul),
    /// Takes rows of numbers, and gives them or their positions in order.
    Sort(Sort),
}

/// Where an input or an output of a [`Task`] starts. It is aligned to the size of its elements.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// What it lies in.
    pub buffer: &'a Buffer,
    /// Bytes from the start of the buffer.
    pub offset: usize,
}

/// The element types that numerical libraries know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Numeric {
    F16,
    Bf16,
    F32,
    F64,
    ComplexF32,
    ComplexF64,
}

/// `batch` products of a `rows` by `depth` matrix with a `depth` by `columns` one. The results are
/// dense and row-major.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Matmul {
    pub batch: usize,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    pub left: MatrixStrides,
    pub right: MatrixStrides,
}

/// How many elements apart the matrices of a batch lie, and the rows and the columns of each.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct MatrixStrides {
    pub batch: usize,
    pub row: usize,
    pub column: usize,
}

/// A stable sort of each of `rows` dense rows, whose `len` fits a `u32`.
///
/// The elements are unsigned bits, ordered by a key: all ones if their `magnitude` bits exceed
/// `infinity`; else their negation if they have `float_sign`; else themselves with `sign` flipped.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Sort {
    pub rows: usize,
    pub len: usize,
    /// 1, 2, 4 or 8.
    pub element_size: usize,
    /// Whether it gives each element's place in its row, as a `u32`, rather than the element.
    pub gives_positions: bool,
    pub sign: u64,
    pub float_sign: u64,
    pub magnitude: u64,
    pub infinity: u64,
}

impl Task {
    /// How many bytes it reaches from each of its places: the inputs, and then the outputs.
    pub fn reach(&self) -> Vec<usize> {
        match *self {
            Self::Matmul(element, Matmul { batch, rows, depth, columns, left, right }) => {
                let elements = [
                    left.reach(batch, rows, depth),
                    right.reach(batch, depth, columns),
                    batch * rows * columns,
                ];
                elements.map(|count| count * element.size()).into()
            }
            Self::Sort(Sort { rows, len, element_size, gives_positions, .. }) => {
                let output_size = if gives_positions { size_of::<u32>() } else { element_size };
                vec![rows * len * element_size, rows * len * output_size]
            }
        }
    }
}

impl Numeric {
    /// The size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 | Self::ComplexF32 => 8,
            Self::ComplexF64 => 16,
        }
    }
}

impl MatrixStrides {
    fn reach(self, batch: usize, rows: usize, columns: usize) -> usize {
        (batch - 1) * self.batch + (rows - 1) * self.row + (columns - 1) * self.column + 1
    }
}
