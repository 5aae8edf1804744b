//! The functions of `cusolverDn.h` and `cublas_api.h` that we call.
//!
//! Every array is a device address, so one signature serves all four element types.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;

use gridloom::{Error, ErrorKind, Result};
use libloading::Library;

pub type Pointer = *mut c_void;

pub const LOWER: c_int = 0;
pub const UPPER: c_int = 1;
pub const RIGHT: c_int = 1;
pub const PLAIN: c_int = 0;
pub const TRANSPOSED: c_int = 1;

/// A handle of each library.
#[derive(Clone, Copy)]
pub struct Context {
    pub solver: Pointer,
    pub blas: Pointer,
}

// SAFETY: the libraries let any thread use a handle, one thread at a time.
unsafe impl Send for Context {}

/// Declares a struct of functions that each give a status, and a method that looks them up.
macro_rules! functions {
    ($Name:ident($($given:ident: $Given:ty),*) {
        $($field:ident = $library:ident[$symbol:expr]($($Parameter:ty),*);)*
    }) => {
        pub struct $Name {
            $(pub $field: unsafe extern "C" fn($($Parameter),*) -> c_int,)*
        }

        impl $Name {
            fn find($($given: $Given),*) -> Result<Self, libloading::Error> {
                // SAFETY: each signature is that of its header, and the libraries stay loaded.
                unsafe { Ok(Self { $($field: *$library.get($symbol)?,)* }) }
            }
        }
    };
}

type P = Pointer;
type I = c_int;

functions!(Common(solver: &Library, blas: &Library) {
    create_solver = solver["cusolverDnCreate"](*mut P);
    set_solver_stream = solver["cusolverDnSetStream"](P, P);
    destroy_solver = solver["cusolverDnDestroy"](P);
    create_blas = blas["cublasCreate_v2"](*mut P);
    destroy_blas = blas["cublasDestroy_v2"](P);
    set_blas_stream = blas["cublasSetStream_v2"](P, P);
});

functions!(Typed(solver: &Library, blas: &Library, t: &str, orthogonal: &str, symmetric: &str) {
    getrf_size = solver[format!("cusolverDn{t}getrf_bufferSize")](P, I, I, P, I, *mut I);
    getrf = solver[format!("cusolverDn{t}getrf")](P, I, I, P, I, P, P, P);
    potrf_size = solver[format!("cusolverDn{t}potrf_bufferSize")](P, I, I, P, I, *mut I);
    potrf = solver[format!("cusolverDn{t}potrf")](P, I, I, P, I, P, I, P);
    geqrf_size = solver[format!("cusolverDn{t}geqrf_bufferSize")](P, I, I, P, I, *mut I);
    geqrf = solver[format!("cusolverDn{t}geqrf")](P, I, I, P, I, P, P, I, P);
    orgqr_size = solver[format!("cusolverDn{t}{orthogonal}gqr_bufferSize")](P, I, I, I, P, I, P, *mut I);
    orgqr = solver[format!("cusolverDn{t}{orthogonal}gqr")](P, I, I, I, P, I, P, P, I, P);
    syevd_size = solver[format!("cusolverDn{t}{symmetric}evd_bufferSize")](P, I, I, I, P, I, P, *mut I);
    syevd = solver[format!("cusolverDn{t}{symmetric}evd")](P, I, I, I, P, I, P, P, I, P);
    trsm = blas[format!("cublas{t}trsm_v2")](P, I, I, I, I, I, I, *const c_void, P, I, P, I);
    trsv = blas[format!("cublas{t}trsv_v2")](P, I, I, I, I, P, I, P, I);
});

pub struct Api {
    pub common: Common,
    /// For `f32`, `f64`, `Complex<f32>` and `Complex<f64>`.
    pub typed: [Typed; 4],
}

impl Api {
    pub fn load(release: u32) -> Result<Self, libloading::Error> {
        let open = |name: &str, version: u32| {
            let file = match cfg!(windows) {
                true => format!("{name}64_{version}.dll"),
                false => format!("lib{name}.so.{version}"),
            };
            // SAFETY: these libraries' initialisers are sound to run at any time.
            unsafe { Library::new(file) }.map(ManuallyDrop::new)
        };
        // CUDA 12 has cuSOLVER 11, and CUDA 13 has cuSOLVER 12.
        let (blas, solver) = (open("cublas", release)?, open("cusolver", release - 1)?);
        let real = |letter| Typed::find(&solver, &blas, letter, "or", "sy");
        let complex = |letter| Typed::find(&solver, &blas, letter, "un", "he");
        let typed = [real("S")?, real("D")?, complex("C")?, complex("Z")?];
        Ok(Self { common: Common::find(&solver, &blas)?, typed })
    }

    /// # Safety
    /// The context of `stream` is current, and the stream lasts as long as the process.
    pub unsafe fn context(&self, stream: Pointer) -> Result<Context> {
        let [mut solver, mut blas] = [std::ptr::null_mut(); 2];
        let common = &self.common;
        // SAFETY: each call gets a place for one handle, or a handle that has just been made.
        unsafe {
            let outcome = check((common.create_solver)(&raw mut solver))
                .and_then(|()| check((common.create_blas)(&raw mut blas)))
                .and_then(|()| check((common.set_solver_stream)(solver, stream)))
                .and_then(|()| check((common.set_blas_stream)(blas, stream)));
            // The next operation tries again, so a failure must leave nothing behind.
            for (handle, destroy) in [(blas, common.destroy_blas), (solver, common.destroy_solver)]
            {
                if outcome.is_err() && !handle.is_null() {
                    destroy(handle);
                }
            }
            outcome.map(|()| Context { solver, blas })
        }
    }
}

pub fn check(status: c_int) -> Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(Error::new(ErrorKind::Device, format!("cuSOLVER or cuBLAS gave status {status}"))),
    }
}
