//! Compiles CUDA C for one kind of GPU.

use super::api::{Failure, Nvrtc, Output};
use crate::foreign::c_string;
use crate::native::on_deep_stack;
use crate::{Error, Result};

/// NVRTC, aimed at one architecture. It needs no GPU.
#[derive(Clone, Debug)]
pub struct Compiler {
    nvrtc: Nvrtc,
    architecture: i32,
    output: Output,
}

impl Compiler {
    /// Loads NVRTC, for a compute capability such as 90 for 9.0.
    pub fn new(capability: i32) -> Result<Self> {
        let nvrtc = Nvrtc::load().map_err(|failure| match failure {
            Failure::Missing("nvrtcVersion") => Error::Driver(
                "NVRTC, which comes with the CUDA toolkit, is not on the library path".into(),
            ),
            _ => failure.into(),
        })?;
        let known = nvrtc.architectures.iter().copied().filter(|&it| it <= capability).max();
        let architecture = known.ok_or_else(|| {
            let ([major, minor], gpu) = (nvrtc.version, f64::from(capability) / 10.0);
            Error::Driver(format!(
                "NVRTC {major}.{minor} no longer compiles for compute capability {gpu:.1}"
            ))
        })?;
        // A driver refuses PTX that is newer than itself, so PTX is only for a GPU that is newer
        // than NVRTC.
        let output = if architecture == capability { Output::Cubin } else { Output::Ptx };
        Ok(Self { nvrtc, architecture, output })
    }

    pub(super) fn version(&self) -> [i32; 2] {
        self.nvrtc.version
    }

    /// The option that names the architecture.
    pub(super) fn target(&self) -> String {
        let kind = match self.output {
            Output::Cubin => "sm",
            Output::Ptx => "compute",
        };
        format!("--gpu-architecture={kind}_{}", self.architecture)
    }

    pub(super) fn options(&self, fast_math: bool) -> String {
        let floats = match fast_math {
            true => "--use_fast_math",
            false => "--fmad=false --ftz=false --prec-div=true --prec-sqrt=true",
        };
        // It leaves out textures and the device runtime, whose declarations are slow to read.
        let minimal = if self.nvrtc.version >= [12, 4] { " --minimal" } else { "" };
        format!("{} --disable-warnings{minimal} {floats}", self.target())
    }

    /// The image that a driver loads.
    pub fn compile(&self, source: &str, fast_math: bool) -> Result<Vec<u8>> {
        let options: Vec<_> = self.options(fast_math).split(' ').map(str::to_owned).collect();
        Ok(self.compile_with(source, &options, &[])?.0)
    }

    /// The image, and the mangled form of each of `names`.
    pub(super) fn compile_with(
        &self,
        source: &str,
        options: &[String],
        names: &[&str],
    ) -> Result<(Vec<u8>, Vec<String>)> {
        let source = c_string(source, "the source")?;
        let options = options.iter().map(|it| c_string(it, "an option"));
        let names = names.iter().map(|it| c_string(it, "the name"));
        let (options, names): (Vec<_>, Vec<_>) =
            (options.collect::<Result<_>>()?, names.collect::<Result<_>>()?);
        match on_deep_stack(|| Ok(self.nvrtc.compile(&source, &options, &names, self.output)?))? {
            (image, _) if image.is_empty() => {
                Err(Error::Compile("with these options NVRTC makes no code for the GPU".into()))
            }
            compiled => Ok(compiled),
        }
    }
}
