//! Code that gridloom did not write, and the handles that such code works with.

use std::any::Any;
use std::ffi::{CString, c_void};

use gridloom_ir::Scalar;

use crate::images::{Access, Images};
use crate::{Buffer, Error, Program, Result};

/// A back end whose driver other code can use too.
pub trait Interop: Sync {
    /// Builds a program. Nothing is cached, since only the compiler knows which files it reads.
    fn build(&self, source: &Source) -> Result<Box<dyn Module>>;

    /// The context, and a native queue that follows all the work queued so far. Later work follows
    /// whatever was put on that queue before the next call to this.
    fn join(&self) -> Result<Handles>;

    /// Makes the context the calling thread's, where threads have one, until the result is dropped.
    fn enter(&self) -> Result<Box<dyn Any>> {
        Ok(Box::new(()))
    }

    /// A buffer's `cl_mem` or device address.
    fn handle(&self, buffer: &Buffer) -> *mut c_void;

    /// Whether a dispatch of a foreign kernel may have an [`offset`](crate::Dispatch::offset).
    fn takes_offsets(&self) -> bool {
        false
    }

    /// The way to images and samplers, if the driver's interface has them.
    fn images(&self) -> Option<&dyn Images> {
        None
    }
}

/// A `cl_context` and a `cl_command_queue`, or a `CUcontext` and a `CUstream`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Handles {
    pub context: *mut c_void,
    pub queue: *mut c_void,
}

/// What a program is built from.
#[derive(Clone, Debug)]
pub struct Source {
    /// The program.
    pub code: Code,
    /// Arguments for the compiler.
    pub options: Vec<String>,
    /// Where `#include` looks.
    pub folders: Vec<String>,
}

/// A program in one of the languages that drivers take.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Code {
    OpenClC(String),
    CudaC(String),
    /// Trusted to be valid: only its outline is checked before a driver gets it.
    SpirV(Vec<u8>),
}

impl Code {
    /// The name of its language.
    pub fn language(&self) -> &'static str {
        match self {
            Self::OpenClC(_) => "OpenCL C",
            Self::CudaC(_) => "CUDA C",
            Self::SpirV(_) => "SPIR-V",
        }
    }
}

/// A built program.
pub trait Module: Send + Sync {
    /// Finds a kernel by the name that it has in its source.
    fn kernel(&self, name: &str) -> Result<Kernel>;
}

/// A kernel of a [`Module`].
#[derive(Debug)]
pub struct Kernel {
    /// What a dispatch runs. On CUDA its arguments are one for each parameter, and then a local
    /// one for all its dynamic shared memory, which may be none.
    pub program: Program,
    /// As many as the driver counts.
    pub parameters: Vec<Parameter>,
    /// The only group that it runs in, in native order.
    pub required_group: Option<[usize; 3]>,
    /// The local memory that it declares.
    pub local_bytes: usize,
}

/// What is known of a kernel's parameter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    /// Empty if unknown.
    pub name: String,
    /// How it is passed.
    pub passing: Passing,
    /// Its type, or the type that it points at.
    pub ty: Declared,
}

/// How a [`Parameter`] is passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Passing {
    /// The driver does not say.
    #[default]
    Unknown,
    /// By value.
    Value,
    /// As a pointer to global or constant memory that is `const`, or may be.
    Global,
    /// As a pointer to global memory that is not `const`.
    MutableGlobal,
    /// As a pointer to local memory.
    Local,
    /// As an image.
    Image {
        /// 2 or 3.
        rank: usize,
        /// Its qualifier.
        access: Access,
    },
    /// As a sampler.
    Sampler,
    /// As a pipe, a 1-D image or some other object that gridloom has none of.
    Object,
}

/// What is known of a type in another language.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declared {
    /// Its name, for messages.
    pub name: String,
    /// What may stand for its scalars, if it is a scalar or a vector; otherwise nothing.
    pub scalars: &'static [Scalar],
    /// Its size.
    pub bytes: Option<usize>,
}

/// C's scalars, by their OpenCL names. Each has the size of the first that may stand for it.
const SCALARS: [(&str, &[Scalar]); 11] = [
    ("char", &[Scalar::I8, Scalar::Bool]),
    ("uchar", &[Scalar::U8, Scalar::Bool]),
    ("short", &[Scalar::I16]),
    ("ushort", &[Scalar::U16]),
    ("int", &[Scalar::I32]),
    ("uint", &[Scalar::U32]),
    ("long", &[Scalar::I64]),
    ("ulong", &[Scalar::U64]),
    ("half", &[Scalar::U16]),
    ("float", &[Scalar::F32]),
    ("double", &[Scalar::F64]),
];

impl Declared {
    /// The type that OpenCL C calls `name`. Only built-in scalars and vectors are known by name.
    pub(crate) fn named(name: &str) -> Self {
        let name = name.replace("unsigned ", "u");
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = match &name[stem.len()..] {
            "" => Some(1),
            "2" => Some(2),
            "3" | "4" => Some(4),
            "8" => Some(8),
            "16" => Some(16),
            _ => None,
        };
        match (SCALARS.iter().find(|(known, _)| *known == stem), lanes) {
            (Some((_, scalars)), Some(lanes)) => {
                Self { name, scalars, bytes: Some(lanes * scalars[0].size()) }
            }
            _ => Self { name, ..Self::default() },
        }
    }
}

/// The user's text as a driver takes it.
pub(crate) fn c_string(text: &str, what: &str) -> Result<CString> {
    CString::new(text).map_err(|nul| {
        Error::InvalidInput(format!("{what} has a NUL at byte {}", nul.nul_position()))
    })
}
