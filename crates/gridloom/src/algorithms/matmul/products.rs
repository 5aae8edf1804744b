//! The sizes and strides that both ways of multiplying work from.

use gridloom_backends::MatrixStrides;

/// A batch of products, with one batch axis.
#[derive(Clone, Copy)]
pub(super) struct Products {
    pub batch: usize,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    pub left: MatrixStrides,
    pub right: MatrixStrides,
}
