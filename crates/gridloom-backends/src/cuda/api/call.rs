//! Helpers for calls that give their results through pointers, and for types that hold handles.

use std::ffi::{CStr, c_char};

use super::Outcome;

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
