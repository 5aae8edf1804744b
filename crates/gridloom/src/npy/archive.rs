//! `.npz` files: zip archives of `.npy` files.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, BufWriter};
use std::path::{Path, PathBuf};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{NpyElement, cannot, format, io_error};
use crate::extend::Replacement;
use crate::{Array, Device, Error, ErrorKind, Operand, Result};

const EXTENSION: &str = ".npy";

/// An open `.npz` file, compressed or not.
pub struct NpzReader {
    path: PathBuf,
    zip: ZipArchive<BufReader<File>>,
}

impl NpzReader {
    /// Reads the list of arrays.
    ///
    /// # Errors
    /// `Io` if the file cannot be read or is not a whole zip archive.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let open = || ZipArchive::new(BufReader::new(File::open(&path)?)).map_err(zip_error);
        let zip = open().map_err(cannot::<Error>("open", path.display()))?;
        Ok(Self { path, zip })
    }

    /// The names of the arrays.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.zip.file_names().filter_map(|name| name.strip_suffix(EXTENSION))
    }

    /// Loads one array onto `device`.
    ///
    /// # Errors
    /// `InvalidInput` if there is none of that name; otherwise as [`Array::load_npy`].
    #[track_caller]
    pub fn load<T: NpyElement>(&mut self, device: &Device, name: &str) -> Result<Array<T>> {
        let what = format!("`{name}` from {}", self.path.display());
        self.load_entry(device, name).map_err(cannot("load", what))
    }

    #[track_caller]
    fn load_entry<T: NpyElement>(&mut self, device: &Device, name: &str) -> Result<Array<T>> {
        let Some(index) = self.zip.index_for_name(&format!("{name}{EXTENSION}")) else {
            let message = format!("it has only {:?}", self.names().collect::<Vec<_>>());
            return Err(Error::new(ErrorKind::InvalidInput, message));
        };
        let mut entry = self.zip.by_index(index).map_err(zip_error)?;
        let size = entry.size();
        let array = format::load(device, &mut entry, Some(size))?;
        // The checksum is tested only at the end of the entry.
        match io::Read::read(&mut entry, &mut [0])? {
            0 => Ok(array),
            _ => Err(io_error("it has more data than its header says")),
        }
    }
}

impl fmt::Debug for NpzReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NpzReader").field("path", &self.path).finish_non_exhaustive()
    }
}

/// A `.npz` file being written. It appears at [`finish`](Self::finish), and not otherwise.
#[must_use = "the file is not saved until `finish`"]
pub struct NpzWriter {
    path: PathBuf,
    /// Gone once a write has failed.
    zip: Option<ZipWriter<BufWriter<File>>>,
    replacement: Replacement,
    names: Vec<String>,
    method: CompressionMethod,
}

impl NpzWriter {
    /// Starts an archive without compression, as `numpy.savez` writes.
    ///
    /// # Errors
    /// `Io` if no file can be made there.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let (replacement, file) = Replacement::of(&path).map_err(cannot("save", path.display()))?;
        let zip = Some(ZipWriter::new(BufWriter::new(file)));
        Ok(Self { path, zip, replacement, names: Vec::new(), method: CompressionMethod::Stored })
    }

    /// Compresses the arrays added from now on, as `numpy.savez_compressed` does.
    pub fn compressed(self) -> Self {
        Self { method: CompressionMethod::Deflated, ..self }
    }

    /// Computes `array` and writes it under `name`.
    ///
    /// # Errors
    /// `InvalidInput` if the name is taken or too long; otherwise as
    /// [`save_npy`](crate::Expr::save_npy). After an `Io` error the archive cannot be finished.
    #[track_caller]
    pub fn add<T: NpyElement>(&mut self, name: &str, array: impl Operand<T>) -> Result<()> {
        let array = array.into_expr();
        let values = array.to_vec()?;
        let written = self.write_entry(name, array.shape()?, &values);
        written.map_err(cannot("save", format_args!("`{name}` in {}", self.path.display())))
    }

    fn write_entry<T: NpyElement>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: &[T],
    ) -> Result<()> {
        let entry = format!("{name}{EXTENSION}");
        if self.names.contains(&entry) || u16::try_from(entry.len()).is_err() {
            return Err(Error::new(ErrorKind::InvalidInput, "the name is taken or too long"));
        }
        let mut zip = self.zip.take().ok_or_else(failed_earlier)?;
        let options = SimpleFileOptions::default().compression_method(self.method).large_file(true);
        zip.start_file(&entry, options).map_err(zip_error)?;
        format::save(&mut zip, shape, values)?;
        self.names.push(entry);
        self.zip = Some(zip);
        Ok(())
    }

    /// Completes the archive and puts it in its place.
    ///
    /// # Errors
    /// `Io` if it cannot be written.
    pub fn finish(self) -> Result<()> {
        let finish = || {
            let file = self.zip.ok_or_else(failed_earlier)?.finish().map_err(zip_error)?;
            self.replacement.commit(file.into_inner().map_err(io_error)?)
        };
        finish().map_err(cannot("save", self.path.display()))
    }
}

/// zip's own message for a failed read or write leaves out the cause.
fn zip_error(error: ZipError) -> Error {
    match error {
        ZipError::Io(cause) => cause.into(),
        _ => io_error(error),
    }
}

fn failed_earlier() -> Error {
    io_error("an earlier write failed")
}

impl fmt::Debug for NpzWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NpzWriter").field("path", &self.path).finish_non_exhaustive()
    }
}
