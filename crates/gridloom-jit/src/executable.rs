//! Pages of machine code. They are never writable and executable at once.

use std::{io, mem};

use region::Protection;

use crate::Result;

/// The System V convention on x86-64, and the system's own elsewhere.
#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(frame: *mut u8);
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(frame: *mut u8);

/// Constants and then code, which are unmapped when this is dropped.
pub struct Executable {
    pages: region::Allocation,
    start: usize,
    end: usize,
}

// SAFETY: it owns its pages, which nothing changes.
unsafe impl Send for Executable {}
// SAFETY: as above.
unsafe impl Sync for Executable {}

/// Fails if the system does not let this process make code.
pub fn check_executable_memory() -> Result<()> {
    Executable::new(&[0], 0).map(drop)
}

impl Executable {
    /// The code is the `bytes` from `start` on.
    pub fn new(bytes: &[u8], start: usize) -> Result<Self> {
        let mut pages = region::alloc(bytes.len(), Protection::READ_WRITE)?;
        let first = pages.as_mut_ptr::<u8>();
        // SAFETY: the pages are new, and have room for the bytes.
        let is_coherent = unsafe {
            first.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            region::protect(first, bytes.len(), Protection::READ_EXECUTE)?;
            clear_cache::clear_cache(first, first.add(bytes.len()))
        };
        if !is_coherent {
            return Err(region::Error::SystemCall(
                io::Error::last_os_error().raw_os_error().unwrap_or(0),
            )
            .into());
        }
        Ok(Self { pages, start, end: bytes.len() })
    }

    /// The address and the length of the code.
    pub fn extent(&self) -> (usize, usize) {
        (self.pages.as_ptr::<u8>().addr() + self.start, self.end - self.start)
    }

    /// # Safety
    /// The code is a routine, and `frame` is what it expects.
    pub unsafe fn call(&self, frame: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe {
            // Another core may have written the code, so this one drops what it has fetched ahead.
            #[cfg(target_arch = "aarch64")]
            std::arch::asm!("isb", options(nostack, preserves_flags));
            mem::transmute::<*const u8, Entry>(self.pages.as_ptr::<u8>().add(self.start))(frame);
        }
    }
}
