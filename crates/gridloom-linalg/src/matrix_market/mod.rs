//! Matrix Market (`.mtx`) files.
//!
//! Both layouts, `coordinate` and `array`, are read as either a sparse or a dense matrix. Integers
//! and patterns become floats, and a symmetric file gives the whole matrix.
//!
//! ```
//! use gridloom::prelude::*;
//! use gridloom_linalg::matrix_market::{self, Format, Symmetry};
//!
//! let device = Device::best()?;
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("a.mtx");
//!
//! let a = Array::from_shape(&device, [2, 2], &[4.0f32, 0.5, 0.5, 0.0])?;
//! matrix_market::save_dense(&path, &a, Format::new().symmetry(Symmetry::Symmetric))?;
//! assert_eq!(matrix_market::load_sparse::<f32>(&device, &path)?.nnz(), 3);
//! # Ok::<(), gridloom::Error>(())
//! ```

mod format;
mod read;
mod write;

use std::path::Path;

use gridloom::extend::cannot;
use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Operand, Result};

use self::format::Layout;
pub use self::format::{Field, Format, Symmetry};
use crate::failure::shape_error;
use crate::{Csr, Scalar};

/// Reads a file as a sparse matrix. Repeated entries add up, and the zeros of an `array` are left out.
///
/// # Errors
/// `Io`, with the line, if the file is damaged, is complex where `T` is real, or has a number that
/// is too large for `T`.
#[track_caller]
pub fn load_sparse<T: Scalar>(device: &Device, path: impl AsRef<Path>) -> Result<Csr<T>> {
    match load(path.as_ref())? {
        (Layout::Coordinate, entries) => entries.to_sparse(device),
        (Layout::Array, entries) => Csr::from_dense(entries.to_dense(device)?),
    }
}

/// Reads a file as a dense matrix.
///
/// # Errors
/// As [`load_sparse`]; `Limit` or `OutOfMemory` if the whole matrix does not fit.
#[track_caller]
pub fn load_dense<T: Scalar>(device: &Device, path: impl AsRef<Path>) -> Result<Array<T>> {
    match load(path.as_ref())? {
        (Layout::Coordinate, entries) => entries.to_sparse(device)?.to_dense().eval(),
        (Layout::Array, entries) => entries.to_dense(device),
    }
}

/// Writes a `coordinate` file, from which every value reads back exactly.
///
/// # Errors
/// `InvalidInput` if the matrix does not have the symmetry or the kind of values that `format` says;
/// `Io` if the file cannot be written. An old file is then left as it was.
#[track_caller]
pub fn save_sparse<T: Scalar>(path: impl AsRef<Path>, a: &Csr<T>, format: Format) -> Result<()> {
    let (rows, columns, values) = (a.rows().to_vec()?, a.columns().to_vec()?, a.values().to_vec()?);
    let entries = Entries { shape: a.shape(), rows, columns, values };
    write::sparse(path.as_ref(), &entries, format).map_err(cannot("save", path.as_ref().display()))
}

/// Writes an `array` file. A vector is written as one column.
///
/// # Errors
/// As [`save_sparse`]; `Shape` unless it has one or two axes.
#[track_caller]
pub fn save_dense<T: Scalar>(
    path: impl AsRef<Path>,
    a: impl Operand<T>,
    format: Format,
) -> Result<()> {
    let a = a.into_expr();
    let shape = match *a.shape()? {
        [rows] => [rows, 1],
        [rows, columns] => [rows, columns],
        ref shape => {
            return Err(shape_error(format!("shape {shape:?} is not a vector or a matrix")));
        }
    };
    write::dense(path.as_ref(), shape, &a.to_vec()?, format)
        .map_err(cannot("save", path.as_ref().display()))
}

/// Triplets on the host.
struct Entries<T> {
    shape: [usize; 2],
    rows: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<T>,
}

impl<T: Scalar> Entries<T> {
    fn push(&mut self, [row, column]: [usize; 2], value: T) {
        self.rows.push(row as u32);
        self.columns.push(column as u32);
        self.values.push(value);
    }

    fn iter(&self) -> impl Iterator<Item = ([usize; 2], T)> + Clone {
        let places = self.rows.iter().zip(&self.columns).map(|(&i, &j)| [i as usize, j as usize]);
        places.zip(self.values.iter().copied())
    }

    #[track_caller]
    fn to_sparse(&self, device: &Device) -> Result<Csr<T>> {
        let (rows, columns) =
            (Array::from_slice(device, &self.rows)?, Array::from_slice(device, &self.columns)?);
        Csr::from_triplets(self.shape, rows, columns, Array::from_slice(device, &self.values)?)
    }

    /// For an `array` file, which has listed all but perhaps the diagonal.
    #[track_caller]
    fn to_dense(&self, device: &Device) -> Result<Array<T>> {
        let mut dense = vec![T::ZERO; self.shape[0] * self.shape[1]];
        self.iter().for_each(|([row, column], value)| dense[row * self.shape[1] + column] = value);
        Array::from_shape(device, self.shape, &dense)
    }
}

fn load<T: Scalar>(path: &Path) -> Result<(Layout, Entries<T>)> {
    let parse = || {
        let bytes = std::fs::read(path)?;
        // This follows a byte order mark. Bytes of another encoding can only be in comments.
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        read::parse(&text).map_err(|message| Error::new(ErrorKind::Io, message))
    };
    parse().map_err(cannot("load", path.display()))
}
