//! The memory that holds lanes, shared by count and reused while it is still in the cache.

use std::ptr::NonNull;
use std::slice;

use super::form::{Form, Lanes};
use super::mask::MAX_LANES;
use super::simd::{CHUNK, Lane, typed};

/// Room for the widest lanes and two chunks more, which collectives overrun into. It also keeps
/// registers from starting in the same cache set.
const BYTES: usize = (MAX_LANES + 2 * CHUNK) * 8;

#[repr(align(64))]
struct Storage(#[expect(dead_code, reason = "reached through pointers")] [u8; BYTES]);

/// One register, valid as long as the [`Registers`] that it came from.
#[derive(Clone, Copy)]
pub struct Register {
    id: u32,
    start: NonNull<u8>,
}

impl Register {
    pub fn id(self) -> u32 {
        self.id
    }

    pub fn origin(self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn form(self) -> Form {
        Form::Lanes(Lanes { origin: self.origin(), register: Some(self.id) })
    }

    /// # Safety
    /// Nothing else touches the register while the slice is in use.
    pub unsafe fn bytes<'a>(self) -> &'a mut [u8] {
        // SAFETY: the storage is initialised and this long; the rest is the caller's promise.
        unsafe { slice::from_raw_parts_mut(self.origin(), BYTES) }
    }

    /// # Safety
    /// As for [`bytes`](Self::bytes).
    pub unsafe fn lanes<'a, T: Lane>(self) -> &'a mut [T] {
        // SAFETY: the storage is aligned; the rest is the caller's promise.
        unsafe { typed(self.bytes()) }
    }
}

/// A pool that grows to the most registers that a kernel has needed at once.
#[derive(Default)]
pub struct Registers {
    /// Each register, with the number of slots that hold it.
    all: Vec<(Register, u32)>,
    /// The most recently used is last.
    free: Vec<Register>,
}

impl Registers {
    /// A register that no slot holds. It returns once it has been retained and released.
    #[inline]
    pub fn take(&mut self) -> Register {
        self.free.pop().unwrap_or_else(|| self.grow())
    }

    #[cold]
    fn grow(&mut self) -> Register {
        let start = NonNull::from(Box::leak(Box::new(Storage([0; BYTES])))).cast();
        let register = Register { id: self.all.len() as u32, start };
        self.all.push((register, 0));
        register
    }

    #[inline(always)]
    pub fn retain(&mut self, form: &Form) {
        if let Form::Lanes(Lanes { register: Some(id), .. }) = *form {
            self.all[id as usize].1 += 1;
        }
    }

    #[inline(always)]
    pub fn release(&mut self, form: &Form) {
        if let Form::Lanes(Lanes { register: Some(id), .. }) = *form {
            let (register, holders) = &mut self.all[id as usize];
            *holders -= 1;
            if *holders == 0 {
                self.free.push(*register);
            }
        }
    }

    /// Takes back the register of a form, if it has one that no slot holds.
    pub fn discard(&mut self, form: &Form) {
        self.retain(form);
        self.release(form);
    }

    /// The register of a form, if only one slot holds it.
    pub fn unshared(&self, form: &Form) -> Option<Register> {
        let Form::Lanes(Lanes { register: Some(id), .. }) = *form else { return None };
        let (register, holders) = self.all[id as usize];
        (holders == 1).then_some(register)
    }
}

impl Drop for Registers {
    fn drop(&mut self) {
        for (register, _) in &self.all {
            // SAFETY: `grow` leaked this box, and its registers end with the pool.
            drop(unsafe { Box::from_raw(register.origin().cast::<Storage>()) });
        }
    }
}
