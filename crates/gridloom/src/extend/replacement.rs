//! Replacing a file all at once.

use std::fmt::Display;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Error, ErrorKind, Result};

/// A new file beside its target, so that a failed save leaves the old file as it was.
///
/// Unless it is committed, it is removed. It needs the Cargo feature `replacement`.
#[derive(Debug)]
pub struct Replacement {
    temporary: TempPath,
    target: PathBuf,
}

impl Replacement {
    /// Makes the file to write to. It follows symbolic links, and has the old file's permissions.
    ///
    /// # Errors
    /// `Io` if `path` is read-only or is not a regular file, or if its folder cannot be written.
    pub fn of(path: &Path) -> Result<(Self, File)> {
        let refusal = |why: &str| Error::new(ErrorKind::Io, why);
        // This refuses a circle of links too.
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let target = behind_links(std::path::absolute(path)?);
        let folder = target.parent().filter(|_| existing.as_ref().is_none_or(|it| it.is_file()));
        let folder = folder.ok_or_else(|| refusal("it is not a regular file"))?;
        // A rename asks only for the folder's permission.
        if existing.as_ref().is_some_and(|it| it.permissions().readonly()) {
            return Err(refusal("it is read-only"));
        }
        // Made like any other file, since tempfile's own are private to their owner.
        let create = |path: &Path| File::create_new(path);
        let (file, temporary) = tempfile::Builder::new().make_in(folder, create)?.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok((Self { temporary, target }, file))
    }

    /// Puts the finished file in its target's place.
    ///
    /// # Errors
    /// `Io` if it cannot be flushed or renamed.
    pub fn commit(self, file: File) -> Result<()> {
        file.sync_all()?;
        drop(file);
        self.temporary.persist(self.target).map_err(|failure| failure.error.into())
    }
}

/// For `map_err`: puts "cannot `verb` `file`" in front of an error, and keeps its kind.
pub fn cannot<E: Into<Error>>(verb: &str, file: impl Display) -> impl FnOnce(E) -> Error {
    move |error| {
        let error: Error = error.into();
        Error::new(error.kind(), format!("cannot {verb} {file}: {error}"))
    }
}

/// The file that a write to `path` would reach, which need not exist yet.
fn behind_links(mut path: PathBuf) -> PathBuf {
    while let Ok(linked) = fs::read_link(&path) {
        path.pop();
        path.push(linked);
    }
    path
}
