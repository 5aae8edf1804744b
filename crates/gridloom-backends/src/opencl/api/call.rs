//! Turns raw calls into `Result`s.

use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, ptr};

use cl3::OpenClRuntime;
use cl3::error_codes::{CL_SUCCESS, DLOPEN_FUNCTION_NOT_AVAILABLE, error_text};

use super::gate::Pass;
use super::thread_locals::with_live_thread_locals;
use crate::{DriverBug, DriverBugs};

/// Any OpenCL object.
pub type Handle = *mut c_void;

/// A call that gave an error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    pub function: &'static str,
    pub code: i32,
}

pub type Outcome<T> = Result<T, Failure>;

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed with {} ({})", self.function, error_text(self.code), self.code)
    }
}

pub fn check(function: &'static str, code: i32) -> Outcome<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(Failure { function, code }) }
}

/// The way to one platform's functions.
#[derive(Clone, Copy)]
pub struct Driver {
    pub loader: &'static OpenClRuntime,
    /// The driver's known bugs, some of which the calls in `api` work around.
    pub bugs: DriverBugs,
}

/// Guards a call to a driver: the process's exit waits for it, and so do other threads if the
/// driver is not thread-safe.
pub struct Turn {
    _alone: Option<MutexGuard<'static, ()>>,
    _pass: Pass,
}

impl Driver {
    /// To be held during a call.
    pub fn turn(self) -> Turn {
        static TURN: Mutex<()> = Mutex::new(());
        let _pass = Pass::take();
        let lock = || TURN.lock().unwrap_or_else(PoisonError::into_inner);
        Turn { _alone: self.bugs.has(DriverBug::NotThreadSafe).then(lock), _pass }
    }

    /// Makes one call, in a turn of its own. It gives `None` if the loader lacks the function.
    ///
    /// # Safety
    /// `call` does nothing but call the driver, as that function's contract allows.
    pub unsafe fn call<T>(self, call: impl FnOnce() -> Option<T>) -> Option<T> {
        let _turn = self.turn();
        if !self.bugs.has(DriverBug::CrashesAsThreadsEnd) {
            return call();
        }
        // SAFETY: OpenCL's objects belong to no thread.
        unsafe { with_live_thread_locals(call) }.flatten()
    }

    /// Holds one turn over all the calls that are made through the driver given to `calls`.
    pub fn in_one_turn<T>(self, calls: impl FnOnce(Self) -> T) -> T {
        let _turn = self.turn();
        calls(Self { bugs: self.bugs.without(DriverBug::NotThreadSafe), ..self })
    }
}

pub fn found<T>(function: &'static str, result: Option<T>) -> Outcome<T> {
    result.ok_or(Failure { function, code: DLOPEN_FUNCTION_NOT_AVAILABLE })
}

/// Calls a function, and gives what it returns unless the loader lacks it.
#[doc(hidden)]
#[macro_export]
macro_rules! opencl_raw {
    ($driver:expr, $function:ident($($argument:expr),*)) => {{
        let driver = $driver;
        $crate::opencl::api::call::found(
            stringify!($function),
            driver.call(|| driver.loader.$function($($argument),*)),
        )
    }};
}

/// Calls a function that returns an error code.
#[doc(hidden)]
#[macro_export]
macro_rules! opencl_call {
    ($driver:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::opencl::api::call::raw!($driver, $function($($argument),*))
            .and_then(|code| $crate::opencl::api::call::check(stringify!($function), code))
    };
}

/// Calls a function that returns an object, and whose last parameter receives an error code.
#[doc(hidden)]
#[macro_export]
macro_rules! opencl_create {
    ($driver:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let mut code = 0;
        $crate::opencl::api::call::raw!($driver, $function($($argument,)* &raw mut code)).and_then(
            |made| $crate::opencl::api::call::check(stringify!($function), code).map(|()| made),
        )
    }};
}

/// Declares a type that owns one reference to an OpenCL object.
macro_rules! owner {
    ($(#[$doc:meta])* $name:ident, $release:ident $(, holding $lock:path)?) => {
        $(#[$doc])*
        pub struct $name {
            pub(super) driver: $crate::opencl::api::call::Driver,
            pub(super) raw: *mut std::ffi::c_void,
        }

        impl $name {
            /// # Safety
            /// `raw` is a reference to such an object of this driver, which nothing else releases.
            pub unsafe fn adopt(
                driver: $crate::opencl::api::call::Driver,
                raw: $crate::opencl::api::call::Handle,
            ) -> Self {
                Self { driver, raw }
            }

            pub fn raw(&self) -> $crate::opencl::api::call::Handle {
                self.raw
            }
        }

        // SAFETY: OpenCL's calls are thread-safe, but for setting a kernel's arguments, which takes
        // `&mut`.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}

        impl Drop for $name {
            fn drop(&mut self) {
                $(let _held = $lock(self.driver);)?
                // SAFETY: this owns a reference, and queued work holds references of its own.
                let _ = unsafe { $crate::opencl::api::call::call!(self.driver, $release(self.raw)) };
            }
        }
    };
}

pub(super) use owner;
pub use {opencl_call as call, opencl_create as create, opencl_raw as raw};

/// A query's answer: an array of numbers.
pub struct Answer(Vec<u8>);

impl Answer {
    /// Runs a `clGet...Info` function, given its last three arguments, for its size and then for it.
    pub fn of(query: impl Fn(usize, *mut c_void, *mut usize) -> Outcome<()>) -> Outcome<Self> {
        let mut size = 0;
        query(0, ptr::null_mut(), &raw mut size)?;
        let mut bytes = vec![0; size];
        if size > 0 {
            query(size, bytes.as_mut_ptr().cast(), ptr::null_mut())?;
        }
        Ok(Self(bytes))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn text(&self) -> String {
        text(&self.0)
    }

    /// An unsigned number of 4 or 8 bytes.
    pub fn number(&self) -> u64 {
        match (self.0.first_chunk(), self.0.first_chunk()) {
            (Some(&wide), _) => u64::from_ne_bytes(wide),
            (_, Some(&narrow)) => u32::from_ne_bytes(narrow).into(),
            _ => 0,
        }
    }

    /// A [`number`](Self::number), or as much of it as the host can count.
    pub fn size(&self) -> usize {
        usize::try_from(self.number()).unwrap_or(usize::MAX)
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.0.as_chunks().0.iter().map(|&size| usize::from_ne_bytes(size)).collect()
    }
}

/// The C string that `bytes` start with.
pub fn text(bytes: &[u8]) -> String {
    let string = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(string).trim().to_owned()
}

/// A query for one number, in a single call.
pub fn number<T: Default>(query: impl FnOnce(usize, *mut c_void) -> Outcome<()>) -> Outcome<T> {
    let mut number = T::default();
    query(size_of::<T>(), (&raw mut number).cast()).map(|()| number)
}
