//! Sparse matrices in compressed rows.

mod arithmetic;
mod build;
mod product;

use std::fmt;

use gridloom::prelude::*;

use crate::Scalar;

/// The most rows, columns and entries. It is also the most that gridloom sorts.
pub const MOST: usize = 1 << 31;

/// A sparse matrix on a device, in compressed sparse rows.
///
/// The entries of row `i` are those from `starts[i]` up to `starts[i + 1]` of
/// [`columns`](Self::columns) and [`values`](Self::values). Within a row the columns rise, so none
/// repeats. An entry may be zero. Cloning is cheap.
///
/// How many entries a matrix has depends on the data, so whatever makes one waits for the device.
///
/// ```
/// use gridloom::prelude::*;
/// use gridloom_linalg::prelude::*;
///
/// let device = Device::best()?;
/// let rows = Array::from_slice(&device, &[1u32, 0, 1])?;
/// let columns = Array::from_slice(&device, &[2u32, 0, 2])?;
/// let a = Csr::from_triplets([2, 3], &rows, &columns, 1.5f32)?;
/// assert_eq!(a.to_dense().to_vec()?, [1.5, 0.0, 0.0, 0.0, 0.0, 3.0]);
/// assert_eq!(a.matmul(Expr::arange(&device, 3)).to_vec()?, [0.0, 6.0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone)]
pub struct Csr<T: Scalar> {
    shape: [usize; 2],
    starts: Array<u32>,
    columns: Array<u32>,
    values: Array<T>,
    /// Divides the work of a product evenly. See [`product`].
    tile_rows: Array<u32>,
}

impl<T: Scalar> Csr<T> {
    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The number of entries that it stores.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.values.device()
    }

    /// Where each row's entries start, and then their number. SciPy calls this `indptr`.
    pub fn starts(&self) -> &Array<u32> {
        &self.starts
    }

    /// The row of each entry.
    #[track_caller]
    pub fn rows(&self) -> Expr<u32> {
        owners(&self.starts, self.nnz())
    }

    /// The column of each entry. SciPy calls this `indices`.
    pub fn columns(&self) -> &Array<u32> {
        &self.columns
    }

    /// The value of each entry.
    pub fn values(&self) -> &Array<T> {
        &self.values
    }

    /// The whole matrix, zeros included.
    #[track_caller]
    pub fn to_dense(&self) -> Expr<T> {
        let positions = build::positions(self.shape, &self.rows(), &self.columns);
        Expr::zeros(self.device(), self.shape).scatter(positions, &self.values)
    }

    /// The main diagonal.
    #[track_caller]
    pub fn diagonal(&self) -> Expr<T> {
        let len = self.shape[0].min(self.shape[1]);
        // The other entries all go to one extra element.
        let places = self.rows().eq(&self.columns).select(&self.columns, len as u32);
        Expr::zeros(self.device(), [len + 1]).scatter(places, &self.values).slice(s![..len])
    }
}

/// For each of `len` elements, which of the segments between `starts` it lies in.
#[track_caller]
fn owners<I: Integer>(starts: &Array<I>, len: usize) -> Expr<u32> {
    starts.slice(s![1..]).searchsorted_right(Expr::arange(starts.device(), len)).cast()
}

impl<T: Scalar> fmt::Debug for Csr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Csr")
            .field("shape", &self.shape)
            .field("nnz", &self.nnz())
            .field("device", self.device())
            .finish_non_exhaustive()
    }
}
