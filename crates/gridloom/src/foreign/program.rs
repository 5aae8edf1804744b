//! Building a program.

use std::fmt;
use std::path::{self, Path, PathBuf};

use gridloom_backends::foreign::{self, Code, Module};

use super::kernel::Kernel;
use crate::launch::ForeignKernel;
use crate::{Device, Error, ErrorKind, Result};

/// A program's code, and how to compile it.
#[derive(Clone, Debug)]
pub struct Source {
    code: Code,
    options: Vec<String>,
    folders: Vec<PathBuf>,
}

impl Source {
    /// OpenCL C, for an OpenCL device.
    pub fn opencl_c(text: impl AsRef<str>) -> Self {
        Self::new(Code::OpenClC(without_byte_order_mark(text.as_ref())))
    }

    /// CUDA C or C++, for a CUDA device. NVRTC compiles it, so it has no host code.
    pub fn cuda_c(text: impl AsRef<str>) -> Self {
        Self::new(Code::CudaC(without_byte_order_mark(text.as_ref())))
    }

    /// A SPIR-V module of kernels, for an OpenCL device whose driver takes them.
    ///
    /// [`build`](Self::build) checks only the module's outline: its header, that no instruction or
    /// function is cut short, and that the device takes its version and pointer width.
    ///
    /// # Safety
    /// The module is valid, as `spirv-val` judges it, or fails that check of its outline. Drivers
    /// take a module on trust, and may crash or hang on one that is invalid.
    pub unsafe fn spirv(module: impl AsRef<[u8]>) -> Self {
        Self::new(Code::SpirV(module.as_ref().to_vec()))
    }

    fn new(code: Code) -> Self {
        Self { code, options: Vec::new(), folders: Vec::new() }
    }

    /// Adds one argument for the compiler, such as `-DTILE=16`. OpenCL splits it at any space.
    #[must_use]
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Adds a folder in which `#include` looks.
    #[must_use]
    pub fn include_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Compiles it. gridloom's kernel cache plays no part, so included files are read afresh.
    ///
    /// # Errors
    /// `Compile`, with the compiler's log, or for damaged SPIR-V; `Unsupported` if the device does
    /// not take the language; `InvalidInput` for a text or a path that no compiler can be given.
    pub fn build(&self, device: &Device) -> Result<Program> {
        let build = || {
            let folders = self.folders.iter().map(|it| absolute(it)).collect::<Result<_>>()?;
            let (code, options) = (self.code.clone(), self.options.clone());
            device.build_foreign(&foreign::Source { code, options, folders })
        };
        let module = build().map_err(|cause| {
            let message = format!("{device} cannot build this {}", self.code.language());
            Error::new(cause.kind(), message).with_note(cause)
        })?;
        Ok(Program { device: device.clone(), module })
    }
}

fn without_byte_order_mark(text: &str) -> String {
    text.strip_prefix('\u{feff}').unwrap_or(text).to_owned()
}

/// Absolute, because the program may be compiled again when a kernel is looked up.
fn absolute(folder: &Path) -> Result<String> {
    // The parent of a bare file name is empty.
    let folder = path::absolute(Path::new(".").join(folder))?;
    folder.into_os_string().into_string().map_err(|folder| {
        Error::new(ErrorKind::InvalidInput, format!("the include path {folder:?} is not UTF-8"))
    })
}

/// A program that has been built for one device.
pub struct Program {
    device: Device,
    module: Box<dyn Module>,
}

impl Program {
    /// Finds a kernel by the name that it has in its source. That holds for a SYCL free-function
    /// kernel too, and in CUDA C++ for a name such as `blas::scale<float>`.
    ///
    /// This may run the compiler again to learn the kernel's parameters, so keep the result.
    ///
    /// # Errors
    /// `InvalidInput` if there is no such kernel; `Device` if the driver fails.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let kernel = self.module.kernel(name).map_err(|cause| {
            let cause = Error::from(cause);
            Error::new(cause.kind(), format!("cannot find kernel `{name}` in the program"))
                .with_note(cause)
        })?;
        Ok(Kernel::new(ForeignKernel::new(name, &self.device, kernel)))
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("device", &self.device).finish_non_exhaustive()
    }
}
