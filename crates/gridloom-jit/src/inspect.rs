//! Shows generated code to people and to profilers.
//!
//! `GRIDLOOM_ASSEMBLY` names a folder, which gets a listing of each routine after each pass.
//! `GRIDLOOM_PERF_MAP` has each routine named in the file that Linux's `perf` looks in.

use std::fmt::{Arguments, Write as _};
use std::fs::{self, OpenOptions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::{env, process};

use crate::Context;
use crate::executable::Executable;

pub struct Listing<'a> {
    name: &'a str,
    /// The folder, and the text so far.
    wanted: Option<(PathBuf, String)>,
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl<'a> Listing<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        let name = &context.kernel.name;
        let start = |folder| (folder, format!("kernel {name:?}, for {:?}\n", context.shape));
        Self { name, wanted: variable("GRIDLOOM_ASSEMBLY").map(start) }
    }

    pub fn is_wanted(&self) -> bool {
        self.wanted.is_some()
    }

    pub fn add(&mut self, heading: Arguments<'_>, section: impl FnOnce() -> String) {
        if let Some((_, text)) = &mut self.wanted {
            _ = write!(text, "\n== {heading}\n{}", section());
        }
    }

    /// A file that cannot be written is no reason to fail a launch.
    pub fn save(self, code: &Executable) {
        if let Some((folder, text)) = &self.wanted
            && let Err(error) = save_listing(folder, self.name, text)
        {
            tracing::warn!(%error, ?folder, "cannot save a listing for GRIDLOOM_ASSEMBLY");
        }
        if variable("GRIDLOOM_PERF_MAP").is_some_and(|value| value.as_os_str() != "0")
            && let Err(error) = name_for_perf(self.name, code)
        {
            tracing::warn!(%error, "cannot write the map for GRIDLOOM_PERF_MAP");
        }
    }
}

fn save_listing(folder: &Path, name: &str, text: &str) -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    let words =
        name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = words.collect::<Vec<_>>().join("_").chars().take(64).collect();
    fs::create_dir_all(folder)?;
    fs::write(folder.join(format!("{stem}-{:016x}.txt", hasher.finish())), text)
}

fn name_for_perf(name: &str, code: &Executable) -> io::Result<()> {
    let (path, (address, length)) = (format!("/tmp/perf-{}.map", process::id()), code.extent());
    let line = format!("{address:x} {length:x} gridloom::{}\n", name.escape_debug());
    OpenOptions::new().append(true).create(true).open(path)?.write_all(line.as_bytes())
}
