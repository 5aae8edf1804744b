//! `GRIDLOOM_DUMP`: saves each kernel that goes to a driver, in both dialects.
//!
//! Any lowered kernel that one dialect can express the other can too, so a machine with no GPU can
//! collect CUDA C for NVRTC to check. The OpenCL C is also saved without this driver's workarounds,
//! for other vendors' compilers.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

use gridloom_ir::Kernel;
use gridloom_ir::emit::{Cuda, OpenCl};

/// Saves `kernel` if the variable names a folder.
pub fn dump(kernel: &Kernel, opencl: &OpenCl) {
    if let Some(folder) = env::var_os("GRIDLOOM_DUMP").filter(|folder| !folder.is_empty())
        && let Err(error) = save(Path::new(&folder), kernel, opencl)
    {
        tracing::warn!(%error, ?folder, "cannot save a kernel's source for GRIDLOOM_DUMP");
    }
}

fn save(folder: &Path, kernel: &Kernel, opencl: &OpenCl) -> io::Result<()> {
    let plain = OpenCl { subgroups: opencl.subgroups, ..OpenCl::default() }.emit(kernel);
    let (opencl, cuda) = (opencl.emit(kernel), Cuda.emit(kernel));
    let mut hasher = DefaultHasher::new();
    cuda.text.hash(&mut hasher);
    let stem = folder.join(format!("{}-{:016x}", cuda.entry, hasher.finish()));
    fs::create_dir_all(folder)?;
    fs::write(stem.with_extension("cl"), opencl.text)?;
    fs::write(stem.with_extension("plain.cl"), plain.text)?;
    fs::write(stem.with_extension("cu"), cuda.text)
}
