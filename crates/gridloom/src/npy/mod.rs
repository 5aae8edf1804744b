//! NumPy's `.npy` and `.npz` files. Needs the `npy` feature.
//!
//! Loading takes any format version, either byte order, and C or Fortran order. The element type
//! must be the file's own. Saving writes a file beside the target and renames it once it is whole,
//! so a failure leaves an earlier file as it was. It follows links, and refuses a read-only file.
//!
//! ```
//! use gridloom::npy::{NpzReader, NpzWriter};
//! use gridloom::prelude::*;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("run.npz");
//! let device = Device::cpu();
//! let mut archive = NpzWriter::create(&path)?;
//! archive.add("steps", Expr::<u32>::arange(&device, 3))?;
//! archive.finish()?;
//!
//! let steps = NpzReader::open(&path)?.load::<u32>(&device, "steps")?;
//! assert_eq!(steps.to_vec()?, [0, 1, 2]);
//! # Ok::<(), gridloom::Error>(())
//! ```

mod archive;
mod dtype;
mod format;
mod header;

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use archive::{NpzReader, NpzWriter};
pub use dtype::NpyElement;

use crate::extend::Replacement;
use crate::extend::cannot;
use crate::{Array, Device, Error, ErrorKind, Expr, Result};

impl<T: NpyElement> Array<T> {
    /// Loads a `.npy` file onto `device`. Needs the `npy` feature.
    ///
    /// # Errors
    /// `InvalidInput` if it holds another type; `Io` if it cannot be read or is damaged; `Limit` or
    /// `OutOfMemory` if there is no room.
    #[track_caller]
    pub fn load_npy(device: &Device, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut file = File::open(path).map_err(cannot("load", path.display()))?;
        let size = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        format::load(device, &mut file, size).map_err(cannot("load", path.display()))
    }
}

impl<T: NpyElement> Expr<T> {
    /// Computes the elements and saves them as a `.npy` file. Needs the `npy` feature.
    ///
    /// # Errors
    /// `Io` if the file cannot be written; otherwise as [`to_vec`](Self::to_vec).
    #[track_caller]
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, values) = (path.as_ref(), self.to_vec()?);
        let save = || {
            let (replacement, mut file) = Replacement::of(path)?;
            format::save(&mut file, self.shape()?, &values)?;
            replacement.commit(file)
        };
        save().map_err(cannot("save", path.display()))
    }
}

fn io_error(message: impl Display) -> Error {
    Error::new(ErrorKind::Io, message.to_string())
}

/// The memory grows only as bytes arrive, so a false length costs nothing.
fn read_up_to(from: &mut dyn Read, most: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(most as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
