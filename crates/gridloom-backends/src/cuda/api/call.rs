//! Turns raw calls into `Result`s.

use std::ffi::{CStr, c_char};
use std::fmt;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};
use cudarc::{cublas, cufft, nvrtc};

/// Why a call did not succeed.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The library, or this function of it, is not installed.
    Missing(&'static str),
    Driver(&'static str, CUresult),
    Nvrtc(&'static str, nvrtc::sys::nvrtcResult),
    Cublas(&'static str, cublas::sys::cublasStatus_t),
    Cufft(&'static str, cufft::sys::cufftResult),
    /// NVRTC refused a program, with this log.
    Compilation(String),
}

pub type Outcome<T> = Result<T, Failure>;

impl Failure {
    pub fn is(&self, code: CUresult) -> bool {
        matches!(self, Self::Driver(_, actual) if *actual == code)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(function) => write!(f, "the installed CUDA has no {function}"),
            Self::Driver(function, code) => write!(f, "{function} failed with {code:?}"),
            Self::Nvrtc(function, code) => write!(f, "{function} failed with {code:?}"),
            Self::Cublas(function, code) => write!(f, "{function} failed with {code:?}"),
            Self::Cufft(function, code) => write!(f, "{function} failed with {code:?}"),
            Self::Compilation(log) => f.write_str(log),
        }
    }
}

/// Declares a function that says whether a library is installed and has a symbol.
macro_rules! symbol_test {
    ($name:ident, $($library:ident)::+) => {
        pub fn $name(symbol: &str) -> bool {
            static PRESENT: OnceLock<bool> = OnceLock::new();
            // SAFETY: NVIDIA's libraries are sound to load, and the symbol is not used.
            unsafe {
                *PRESENT.get_or_init(|| $($library)::+::is_culib_present())
                    && $($library)::+::culib().get::<*const ()>(symbol.as_bytes()).is_ok()
            }
        }
    };
}

symbol_test!(driver_has, sys);
symbol_test!(nvrtc_has, nvrtc::sys);
symbol_test!(cublas_has, cublas::sys);
symbol_test!(cufft_has, cufft::sys);

macro_rules! checked {
    ($has:ident, $failure:ident, $library:ident, $function:ident($($argument:expr),* $(,)?)) => {{
        use $crate::cuda::api::call::{Failure, $has};
        static PRESENT: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
        if *PRESENT.get_or_init(|| $has(stringify!($function))) {
            match cudarc::$library::sys::$function($($argument),*) {
                success if success as u32 == 0 => Ok(()),
                code => Err(Failure::$failure(stringify!($function), code)),
            }
        } else {
            Err(Failure::Missing(stringify!($function)))
        }
    }};
}

/// Calls a function of the driver, with a context made current first if one is named.
macro_rules! driver {
    ($function:ident $arguments:tt) => {
        $crate::cuda::api::call::checked!(driver_has, Driver, driver, $function $arguments)
    };
    ($context:expr, $function:ident $arguments:tt) => {
        $context.enter().and_then(|()| $crate::cuda::api::call::driver!($function $arguments))
    };
}

/// Calls a function of NVRTC.
macro_rules! compiler {
    ($function:ident $arguments:tt) => {
        $crate::cuda::api::call::checked!(nvrtc_has, Nvrtc, nvrtc, $function $arguments)
    };
}

/// Calls a function of cuBLAS in a context.
macro_rules! blas {
    ($context:expr, $function:ident $arguments:tt) => {
        $context.enter().and_then(|()| {
            $crate::cuda::api::call::checked!(cublas_has, Cublas, cublas, $function $arguments)
        })
    };
}

/// Calls a function of cuFFT in a context.
macro_rules! fft {
    ($context:expr, $function:ident $arguments:tt) => {
        $context.enter().and_then(|()| {
            $crate::cuda::api::call::checked!(cufft_has, Cufft, cufft, $function $arguments)
        })
    };
}

pub(super) use {blas, checked, compiler, driver, fft};

/// What a call writes through its out-parameter.
pub fn out<T: Default>(call: impl FnOnce(*mut T) -> Outcome<()>) -> Outcome<T> {
    let mut value = T::default();
    call(&raw mut value).map(|()| value)
}

/// The C string that a call writes into `room` bytes.
pub fn text(room: usize, call: impl FnOnce(*mut c_char) -> Outcome<()>) -> Outcome<String> {
    let mut bytes = vec![0u8; room + 1];
    call(bytes.as_mut_ptr().cast())?;
    Ok(CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned())
}

/// Declares that the driver's handles in these types may be used from any thread.
macro_rules! thread_safe {
    ($($name:ident),*) => {$(
        // SAFETY: the driver is thread-safe, and each call first makes its context current.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}
    )*};
}

pub(super) use thread_safe;
