//! Compiles CUDA C for one kind of GPU.

use std::ffi::CString;

use super::api::{Failure, Nvrtc, Output};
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

    pub(super) fn options(&self, fast_math: bool) -> String {
        let target = match self.output {
            Output::Cubin => "sm",
            Output::Ptx => "compute",
        };
        let floats = match fast_math {
            true => "--use_fast_math",
            false => "--fmad=false --ftz=false --prec-div=true --prec-sqrt=true",
        };
        format!("--gpu-architecture={target}_{} --disable-warnings {floats}", self.architecture)
    }

    /// The image that a driver loads.
    pub fn compile(&self, source: &str, fast_math: bool) -> Result<Vec<u8>> {
        let c_string = |text| CString::new(text).map_err(|nul| Error::Compile(nul.to_string()));
        let options = self.options(fast_math);
        let options: Vec<_> = options.split(' ').map(c_string).collect::<Result<_>>()?;
        let source = c_string(source)?;
        on_deep_stack(|| Ok(self.nvrtc.compile(&source, &options, self.output)?))
    }
}
