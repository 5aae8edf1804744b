//! Loads a shared library into a table of function pointers.

use std::error::Error;
use std::mem::ManuallyDrop;

use super::{Failure, Outcome};

/// A library that is never unloaded, so its functions and string constants stay valid.
pub struct Library(ManuallyDrop<libloading::Library>);

impl Library {
    /// Looks for one of NVIDIA's libraries on the system's library path.
    pub fn open(file: &str) -> Outcome<Self> {
        // The declarations assume the pointer size and calling convention of a 64-bit program.
        if !cfg!(target_pointer_width = "64") {
            return Err(Failure::NotLoaded(format!("{file}: it needs a 64-bit program")));
        }
        // SAFETY: the initialisers of NVIDIA's libraries are sound to run at any time.
        let library = unsafe { libloading::Library::new(file) }.map_err(|error| {
            let reason = error.source().unwrap_or(&error).to_string();
            // Windows names no file, and Linux may name a dependency.
            let is_named = reason.starts_with(file);
            Failure::NotLoaded(if is_named { reason } else { format!("{file}: {reason}") })
        })?;
        Ok(Self(ManuallyDrop::new(library)))
    }

    /// # Safety
    /// `F` is a function pointer with the signature of `name`.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller's promise, and the library outlives the copy.
        unsafe { self.0.get::<F>(name) }.ok().map(|symbol| *symbol)
    }
}

/// Declares a table of a library's functions, with a method that calls each one.
///
/// Every function returns an `int`, which is 0 for success. The table needs a method
/// `failure(&self, function, code) -> Failure` for any other. The fields between the braces are
/// looked up too, but get no method.
macro_rules! function_table {
    (
        $(#[$attribute:meta])*
        pub struct $table:ident { $($field:ident: $pointer:ty,)* }
        $(fn $function:ident($($parameter:ident: $type:ty),* $(,)?);)*
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug)]
        pub struct $table {
            $($field: Option<$pointer>,)*
            $($function: Option<unsafe extern "C" fn($($type),*) -> std::ffi::c_int>,)*
        }

        impl $table {
            fn open(file: &str) -> super::Outcome<Self> {
                let library = super::load::Library::open(file)?;
                // SAFETY: each signature is that of NVIDIA's header. When one changes, NVIDIA gives
                // the function a new suffix and keeps the old one.
                Ok(unsafe {
                    Self {
                        $($field: library.function(stringify!($field)),)*
                        $($function: library.function(stringify!($function)),)*
                    }
                })
            }

            $(
                /// # Safety
                /// As NVIDIA documents for this function.
                #[inline]
                pub unsafe fn $function(&self, $($parameter: $type),*) -> super::Outcome<()> {
                    const NAME: &str = stringify!($function);
                    let Some(function) = self.$function else {
                        return Err(super::Failure::Missing(NAME));
                    };
                    // SAFETY: the caller's promise.
                    match unsafe { function($($parameter),*) } {
                        0 => Ok(()),
                        code => Err(self.failure(NAME, code)),
                    }
                }
            )*
        }
    };
}

/// Declares pointers to a library's opaque structs. Their default is null.
macro_rules! handles {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(pub *mut std::ffi::c_void);
    )*};
}

pub(super) use {function_table, handles};
