//! The environment variables. An empty one counts as unset.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::device::compile::disk;
use crate::device::limits::Limits;
use crate::device::profile::collect;
use crate::{Error, ErrorKind, Result};

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Interprets a variable, and names it in any error.
fn parsed<T>(name: &str, parse: impl FnOnce(&OsString) -> Result<T>) -> Result<Option<T>> {
    let blame = |error: Error| Error::new(error.kind(), format!("{name}: {error}"));
    variable(name).map(|value| parse(&value).map_err(blame)).transpose()
}

pub(in crate::device) fn device<T>(open: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    parsed("GRIDLOOM_DEVICE", |name| open(&name.to_string_lossy()))
}

pub(in crate::device) fn limits() -> Result<Option<Limits>> {
    parsed("GRIDLOOM_LIMITS", |name| Limits::profile(name.to_string_lossy().trim()))
}

pub(in crate::device) fn checked() -> Result<bool> {
    let switch = |value: &OsString| match value.to_string_lossy().to_lowercase().trim() {
        "1" | "true" | "on" | "yes" => Ok(true),
        "0" | "false" | "off" | "no" => Ok(false),
        _ => {
            let message = format!("`{}` is neither 1 (on) nor 0 (off)", value.display());
            Err(Error::new(ErrorKind::InvalidInput, message))
        }
    };
    Ok(parsed("GRIDLOOM_CHECK", switch)?.unwrap_or(false))
}

/// Applies `GRIDLOOM_CACHE` and `GRIDLOOM_TRACE` and checks `GRIDLOOM_ISA`, once for the process.
/// An earlier call of `set_kernel_cache` or `trace_to` takes precedence.
pub(in crate::device) fn apply() -> Result<()> {
    static OUTCOME: OnceLock<Result<()>> = OnceLock::new();
    let outcome = OUTCOME.get_or_init(|| {
        disk::set_default_folder(cache_folder());
        if !collect::is_tracing() {
            parsed("GRIDLOOM_TRACE", |path| collect::trace_to(Path::new(path)))?;
        }
        Ok(gridloom_backends::cpu::check_environment()?)
    });
    outcome.clone()
}

fn cache_folder() -> Option<PathBuf> {
    match variable("GRIDLOOM_CACHE") {
        Some(value) if value.eq_ignore_ascii_case("off") => None,
        Some(folder) => Some(folder.into()),
        None => dirs::cache_dir().map(|folder| folder.join("gridloom")),
    }
}
