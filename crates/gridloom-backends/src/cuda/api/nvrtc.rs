//! The run-time compiler. It needs no GPU and no driver.

use std::ffi::{CStr, CString};
use std::ptr::null;

use super::call::{out, text};
use super::{Failure, Outcome, Version};
use crate::cuda::sys::nvrtc::{self as sys, nvrtcProgram};

/// An installed NVRTC.
#[derive(Clone, Debug)]
pub struct Nvrtc {
    library: sys::Nvrtc,
    pub version: Version,
    /// What it compiles for, in order: 90 is compute capability 9.0.
    pub architectures: Vec<i32>,
}

/// What to take from a compilation.
#[derive(Clone, Copy, Debug)]
pub enum Output {
    Cubin,
    Ptx,
}

struct Program<'a> {
    library: &'a sys::Nvrtc,
    raw: nvrtcProgram,
}

impl Nvrtc {
    /// Each file that may be NVRTC, in order of preference. A file is loaded when it is reached.
    pub fn candidates() -> impl Iterator<Item = (&'static str, Outcome<Self>)> {
        sys::Nvrtc::candidates().map(|(file, library)| (file, library.and_then(Self::new)))
    }

    fn new(library: sys::Nvrtc) -> Outcome<Self> {
        let mut version = Version(0, 0);
        // SAFETY: each out-parameter is valid, and the list has room for as many as were counted.
        unsafe {
            library.nvrtcVersion(&mut version.0, &mut version.1)?;
            let count = out(|count| library.nvrtcGetNumSupportedArchs(count))?;
            let mut architectures = vec![0; count.max(0) as usize];
            library.nvrtcGetSupportedArchs(architectures.as_mut_ptr())?;
            Ok(Self { library, version, architectures })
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
        let library = &self.library;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (source, name) = (source.as_ptr(), c"kernel.cu".as_ptr());
        // SAFETY: these are C strings, and there are no headers.
        let raw = out(|program| unsafe {
            library.nvrtcCreateProgram(program, source, name, 0, null(), null())
        })?;
        let program = Program { library, raw };
        for name in names {
            // SAFETY: the name is a C string, which NVRTC copies.
            unsafe { library.nvrtcAddNameExpression(raw, name.as_ptr()) }?;
        }
        // SAFETY: there are that many options, each a C string.
        let compiled =
            unsafe { library.nvrtcCompileProgram(raw, options.len() as i32, options.as_ptr()) };
        match compiled {
            Ok(()) => {
                let mangled = names.iter().map(|name| program.mangled(name));
                Ok((program.output(output)?, mangled.collect::<Outcome<_>>()?))
            }
            Err(failure) => Err(Failure::Compilation(format!("{failure}\n{}", program.log()?))),
        }
    }
}

impl Program<'_> {
    fn log(&self) -> Outcome<String> {
        let &Self { library, raw } = self;
        // SAFETY: the log gets the room that NVRTC asked for.
        unsafe {
            let size = out(|size| library.nvrtcGetProgramLogSize(raw, size))?;
            text(size, |log| library.nvrtcGetProgramLog(raw, log))
        }
    }

    fn mangled(&self, name: &CStr) -> Outcome<String> {
        let &Self { library, raw } = self;
        // SAFETY: on success NVRTC gives a C string that lives as long as the program.
        unsafe {
            let mangled = out(|it| library.nvrtcGetLoweredName(raw, name.as_ptr(), it))?;
            Ok(CStr::from_ptr(mangled).to_string_lossy().into_owned())
        }
    }

    fn output(&self, output: Output) -> Outcome<Vec<u8>> {
        let &Self { library, raw } = self;
        // SAFETY: the image gets the room that NVRTC asked for.
        unsafe {
            let size = out(|size| match output {
                Output::Cubin => library.nvrtcGetCUBINSize(raw, size),
                Output::Ptx => library.nvrtcGetPTXSize(raw, size),
            })?;
            let mut image = vec![0u8; size];
            match output {
                Output::Cubin => library.nvrtcGetCUBIN(raw, image.as_mut_ptr().cast()),
                Output::Ptx => library.nvrtcGetPTX(raw, image.as_mut_ptr().cast()),
            }?;
            Ok(image)
        }
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: this owns the program.
        let _ = unsafe { self.library.nvrtcDestroyProgram(&mut self.raw) };
    }
}
