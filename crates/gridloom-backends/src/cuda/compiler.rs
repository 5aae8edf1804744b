//! Compiles CUDA C for one kind of GPU.

use std::sync::{Arc, OnceLock};

use super::api::{Failure, Nvrtc, Output, Version};
use crate::foreign::c_string;
use crate::native::on_deep_stack;
use crate::{Error, Result};

/// NVRTC, aimed at one architecture. It needs no GPU.
#[derive(Clone, Debug)]
pub struct Compiler {
    nvrtc: Nvrtc,
    architecture: i32,
    output: Output,
    fingerprint: Arc<OnceLock<Result<String>>>,
}

impl Compiler {
    /// Takes the first NVRTC on the library path that suits a GPU, or says why none does.
    ///
    /// `capability` is 90 for compute capability 9.0. `driver` is the CUDA version of the driver
    /// that will load the code, if there is one.
    pub fn new(capability: i32, driver: Option<Version>) -> Result<Self> {
        let (mut reasons, mut any_loaded) = (Vec::new(), false);
        for (file, nvrtc) in Nvrtc::candidates() {
            any_loaded |= !matches!(nvrtc, Err(Failure::NotLoaded(_)));
            let reason = match nvrtc.map(|nvrtc| Self::with(nvrtc, capability, driver)) {
                Ok(Ok(compiler)) => return Ok(compiler),
                Ok(Err(unsuitable)) => format!("{file}: {unsuitable}"),
                Err(Failure::NotLoaded(reason)) => reason,
                Err(failure) => format!("{file}: {failure}"),
            };
            tracing::debug!(reason, "passed over an NVRTC");
            reasons.push(reason);
        }
        let problem = match any_loaded {
            true => "no NVRTC on the library path suits this GPU and its driver",
            false => "NVRTC, which comes with the CUDA toolkit, is not on the library path",
        };
        Err(Error::Driver(format!("{problem} ({})", reasons.join("; "))))
    }

    /// Fails with the reason if `nvrtc` cannot make code that the GPU and its driver will run.
    fn with(
        nvrtc: Nvrtc,
        capability: i32,
        driver: Option<Version>,
    ) -> std::result::Result<Self, String> {
        let (version, gpu) = (nvrtc.version, Version(capability / 10, capability % 10));
        let known = nvrtc.architectures.iter().copied().filter(|&it| it <= capability).max();
        let Some(architecture) = known else {
            return Err(format!("NVRTC {version} no longer compiles for compute capability {gpu}"));
        };
        // Any driver of NVRTC's major release loads its cubins, but its PTX needs a driver as new
        // as itself. So PTX is only for a GPU that NVRTC does not know.
        let (output, needed) = match architecture == capability {
            true => (Output::Cubin, Version(version.0, 0)),
            false => (Output::Ptx, version),
        };
        match driver {
            Some(driver) if driver < needed => Err(format!(
                "NVRTC {version} needs a driver for CUDA {needed}, and this one is for {driver}"
            )),
            _ => Ok(Self { nvrtc, architecture, output, fingerprint: Arc::default() }),
        }
    }

    /// The version of the NVRTC that was chosen.
    pub fn version(&self) -> Version {
        self.nvrtc.version
    }

    /// Text that tells this NVRTC from the other patch levels of its version. There is no query,
    /// but PTX starts with a comment that names its compiler.
    pub(super) fn fingerprint(&self) -> Result<&str> {
        let fingerprint = self.fingerprint.get_or_init(|| {
            let to_ptx = Self { output: Output::Ptx, ..self.clone() };
            Ok(String::from_utf8_lossy(&to_ptx.compile("", false)?).into_owned())
        });
        fingerprint.as_deref().map_err(Error::clone)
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
        let minimal = if self.nvrtc.version >= Version(12, 4) { " --minimal" } else { "" };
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
