//! Replacing a file all at once.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::io_error;
use crate::Result;

/// A new file beside its target. Unless it is committed, it is removed.
#[derive(Debug)]
pub(super) struct Replacement {
    temporary: TempPath,
    target: PathBuf,
}

impl Replacement {
    pub(super) fn of(path: &Path) -> Result<(Self, File)> {
        // Through a link, it is the file linked to that is replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let existing = fs::metadata(&target).ok();
        let folder = target.parent().filter(|_| existing.as_ref().is_none_or(|it| it.is_file()));
        let folder = folder.ok_or_else(|| io_error("it is not a regular file"))?;
        // Made like any other file, since tempfile's own are private to their owner.
        let create = |path: &Path| File::create_new(path);
        let (file, temporary) = tempfile::Builder::new().make_in(folder, create)?.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok((Self { temporary, target }, file))
    }

    pub(super) fn commit(self, file: File) -> Result<()> {
        file.sync_all()?;
        drop(file);
        self.temporary.persist(self.target).map_err(|failure| failure.error.into())
    }
}
