//! The run-time compiler. It needs no GPU and no driver.

use std::ffi::{CStr, CString};
use std::ptr::null;

use cudarc::nvrtc::sys::nvrtcProgram;

use super::call::{Failure, Outcome, compiler, out, text};

/// The installed NVRTC.
#[derive(Clone, Debug)]
pub struct Nvrtc {
    /// The major and minor numbers.
    pub version: [i32; 2],
    /// What it compiles for, in order: 90 is compute capability 9.0.
    pub architectures: Vec<i32>,
}

/// What to take from a compilation.
#[derive(Clone, Copy, Debug)]
pub enum Output {
    Cubin,
    Ptx,
}

struct Program(nvrtcProgram);

impl Nvrtc {
    pub fn load() -> Outcome<Self> {
        let [mut major, mut minor] = [0; 2];
        // SAFETY: each out-parameter is valid, and the list has room for as many as were counted.
        unsafe {
            compiler!(nvrtcVersion(&mut major, &mut minor))?;
            let count = out(|count| compiler!(nvrtcGetNumSupportedArchs(count)))?;
            let mut architectures = vec![0; count as usize];
            compiler!(nvrtcGetSupportedArchs(architectures.as_mut_ptr()))?;
            Ok(Self { version: [major, minor], architectures })
        }
    }

    /// Gives the image, and the mangled form of each of `names`, which are C++ expressions.
    pub fn compile(
        &self,
        source: &CStr,
        options: &[CString],
        names: &[CString],
        output: Output,
    ) -> Outcome<(Vec<u8>, Vec<String>)> {
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (source, name) = (source.as_ptr(), c"kernel.cu".as_ptr());
        // SAFETY: these are C strings, and there are no headers.
        let program = Program(out(|program| unsafe {
            compiler!(nvrtcCreateProgram(program, source, name, 0, null(), null()))
        })?);
        for name in names {
            // SAFETY: the name is a C string, which NVRTC copies.
            unsafe { compiler!(nvrtcAddNameExpression(program.0, name.as_ptr())) }?;
        }
        // SAFETY: there are that many options, each a C string.
        let compiled = unsafe {
            compiler!(nvrtcCompileProgram(program.0, options.len() as i32, options.as_ptr()))
        };
        match compiled {
            Ok(()) => {
                let mangled = names.iter().map(|name| program.mangled(name));
                Ok((program.output(output)?, mangled.collect::<Outcome<_>>()?))
            }
            Err(failure) => Err(Failure::Compilation(format!("{failure}\n{}", program.log()?))),
        }
    }
}

impl Program {
    fn log(&self) -> Outcome<String> {
        // SAFETY: the log gets the room that NVRTC asked for.
        unsafe {
            let size = out(|size| compiler!(nvrtcGetProgramLogSize(self.0, size)))?;
            text(size, |log| compiler!(nvrtcGetProgramLog(self.0, log)))
        }
    }

    fn mangled(&self, name: &CStr) -> Outcome<String> {
        // SAFETY: on success NVRTC gives a C string that lives as long as the program.
        unsafe {
            let mangled = out(|it| compiler!(nvrtcGetLoweredName(self.0, name.as_ptr(), it)))?;
            Ok(CStr::from_ptr(mangled).to_string_lossy().into_owned())
        }
    }

    fn output(&self, output: Output) -> Outcome<Vec<u8>> {
        // SAFETY: the image gets the room that NVRTC asked for.
        unsafe {
            let size = out(|size| match output {
                Output::Cubin => compiler!(nvrtcGetCUBINSize(self.0, size)),
                Output::Ptx => compiler!(nvrtcGetPTXSize(self.0, size)),
            })?;
            let mut image = vec![0u8; size];
            match output {
                Output::Cubin => compiler!(nvrtcGetCUBIN(self.0, image.as_mut_ptr().cast())),
                Output::Ptx => compiler!(nvrtcGetPTX(self.0, image.as_mut_ptr().cast())),
            }?;
            Ok(image)
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: this owns the program.
        let _ = unsafe { compiler!(nvrtcDestroyProgram(&mut self.0)) };
    }
}
