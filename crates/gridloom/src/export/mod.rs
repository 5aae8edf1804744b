//! gridloom's kernels as C, for other people's programs.
//!
//! [`Call::export`] gives a kernel's source, and a JSON manifest that tells any host program how to
//! launch it. `docs/interop.md` in the repository defines the manifest and the calling convention.

mod manifest;

use std::fs;
use std::path::Path;

use gridloom_ir::analysis::{Features, Stage, verify};
use gridloom_ir::emit::{Cuda, OpenCl};
use gridloom_ir::lower::{ExecutionModel, Instructions, Target, for_export};
use gridloom_ir::{DriverBug, DriverBugs, Kernel, MAX_RANK, NATIVE_RANK, ParamKind};

use self::manifest::Exported;
use crate::{Call, Error, ErrorKind, Result};

/// A language that kernels can be written out in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// OpenCL C 1.2, which clang can also turn into SPIR-V.
    OpenClC,
    /// CUDA C for NVRTC, with no headers.
    CudaC,
}

/// A kernel's source and its manifest.
#[derive(Clone, Debug)]
pub struct Export {
    source_file: String,
    entry: String,
    source: String,
    manifest: String,
}

const LONGEST_NAME: usize = 47;

impl Call<'_> {
    /// Writes the kernel out as the function `gridloom_<name>`, for grids of `rank` axes.
    ///
    /// Only the types of the arguments matter, so empty arrays on the CPU device will do.
    ///
    /// ```
    /// use gridloom::export::Language;
    /// use gridloom::prelude::*;
    ///
    /// #[kernel]
    /// fn scale<T: Number>(by: T, x: &mut [T]) {
    ///     x[global_id(0)] *= by;
    /// }
    ///
    /// let mut none = Array::zeros(&Device::cpu(), [0])?;
    /// let export = scale(0.0f32, &mut none).export("scale_f32", 1, Language::CudaC)?;
    /// assert_eq!(export.entry(), "gridloom_scale_f32");
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidInput` unless `name` is ASCII letters and digits, with single underscores between
    /// them and at most 47 in all; `Launch` if the kernel cannot run on a grid of that rank;
    /// `Compile` if it cannot run at all. `Unsupported` for what the calling convention cannot
    /// describe: a parameter with an enum, a [`KernelArgs`](crate::lang::KernelArgs) struct, a view
    /// with gaps, or more than 3 axes.
    pub fn export(&self, name: &str, rank: usize, language: Language) -> Result<Export> {
        check_name(name)?;
        let (mut source, features, padded) = self.trace()?.into_parts();
        if let Some(what) = beyond_convention(&source, features, rank) {
            let message = format!(
                "kernel `{}` cannot be exported: the calling convention has no way to pass {what}",
                source.name
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        check_rank(&source, features, rank)?;
        source.name = name.into();

        let target = language.target(rank);
        let (kernel, scratch) = for_export(source.clone(), target, rank as u8, padded);
        debug_assert_eq!(verify(&kernel, Stage::Lowered), Ok(()));
        let (code, extension) = match language {
            Language::OpenClC => (ANY_OPENCL_DRIVER.emit(&kernel), "cl"),
            Language::CudaC => (Cuda.emit(&kernel), "cu"),
        };
        let source_file = format!("{name}.{extension}");
        let manifest = Exported {
            language,
            entry: &code.entry,
            source_file: &source_file,
            source: &source,
            kernel: &kernel,
            features,
            scratch,
            generators: self.generators(),
            rank,
            padded,
            subgroup_width: target.subgroup_width,
        };
        let manifest = format!("{:#}\n", manifest.to_json());
        Ok(Export { source_file, entry: code.entry, source: code.text, manifest })
    }
}

/// The driver is unknown, so an export has every workaround that its calling convention allows.
/// The convention has no flat groups.
const ANY_OPENCL_DRIVER: OpenCl = OpenCl {
    subgroups: None,
    widen_division: false,
    bugs: DriverBugs::ALL.without(DriverBug::BarriersNeedFlatGroups),
};

impl Language {
    fn target(self, rank: usize) -> Target {
        Target {
            execution: ExecutionModel::Threads,
            // The convention has no flat groups, which warps would need on more axes.
            subgroup_width: if self == Self::CudaC && rank == 1 { 32 } else { 1 },
            native_collectives: false,
            instructions: Instructions::Portable,
            bugs: match self {
                Self::OpenClC => ANY_OPENCL_DRIVER.bugs,
                Self::CudaC => Cuda::WORKAROUNDS,
            },
        }
    }
}

fn check_name(name: &str) -> Result<()> {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_alphanumeric());
    if name.len() <= LONGEST_NAME && name.split('_').all(is_word) {
        return Ok(());
    }
    let message = format!(
        "a kernel cannot be exported as {name:?}: a name is ASCII letters and digits, with single \
         underscores between them, and at most {LONGEST_NAME} in all"
    );
    Err(Error::new(ErrorKind::InvalidInput, message))
}

/// What the kernel needs that the calling convention lacks, if anything.
fn beyond_convention(kernel: &Kernel, features: Features, rank: usize) -> Option<String> {
    let required = kernel.required_group.as_ref().map_or(0, Vec::len);
    let axes = rank.max(features.axes).max(required);
    if (NATIVE_RANK + 1..=MAX_RANK).contains(&axes) {
        return Some(format!("a grid of {axes} axes"));
    }
    kernel.params.iter().find_map(|param| {
        let (ParamKind::Value(ty)
        | ParamKind::Buffer { element: ty, .. }
        | ParamKind::Local { element: ty }) = &param.kind;
        // An argument that is passed in parts names them `whole.part`.
        match param.name.split_once('.') {
            Some((whole, _)) => Some(format!("`{whole}`, a struct of arguments or a strided view")),
            None => ty.holds_enum().then(|| format!("the enum in `{}`", param.name)),
        }
    })
}

fn check_rank(kernel: &Kernel, features: Features, rank: usize) -> Result<()> {
    let reason = match kernel.required_group.as_ref().map(Vec::len) {
        _ if !(1..=3).contains(&rank) => "an exported grid has 1 to 3 axes".into(),
        _ if features.axes > rank => format!("it uses axis {}", features.axes - 1),
        Some(required) if required != rank => format!("its required group has rank {required}"),
        _ => return Ok(()),
    };
    let message = format!("kernel `{}` cannot run on a grid of rank {rank}: {reason}", kernel.name);
    Err(Error::new(ErrorKind::Launch, message))
}

impl Export {
    /// The name of the kernel's function.
    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// The code.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// How to build and launch it, as JSON.
    pub fn manifest(&self) -> &str {
        &self.manifest
    }

    /// Writes the source to `<name>.cl` or `<name>.cu` in `folder`, and the manifest to that name
    /// with `.json` after it. The folder is made if need be, and such files are replaced.
    ///
    /// # Errors
    /// `Io`, with the path.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        for (suffix, text) in [("", &self.source), (".json", &self.manifest)] {
            let path = folder.join(format!("{}{suffix}", self.source_file));
            fs::create_dir_all(folder).and_then(|()| fs::write(&path, text)).map_err(|cause| {
                Error::new(ErrorKind::Io, format!("cannot write {}: {cause}", path.display()))
            })?;
        }
        Ok(())
    }
}
