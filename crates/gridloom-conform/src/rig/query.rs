//! The `clGet...Info` functions.

use std::ffi::c_void;
use std::ptr::null_mut;

use bytemuck::Pod;
use gridloom_backends::opencl::api::Outcome;
use gridloom_backends::opencl::api::call::Answer;

use crate::finding::{Finding, same};

type Function<'a> = dyn Fn(usize, *mut c_void, *mut usize) -> Outcome<()> + 'a;

/// One question to one object: such a function, lacking its last three arguments.
pub struct Query<'a>(Box<Function<'a>>);

impl<'a> Query<'a> {
    pub(super) fn new(ask: impl Fn(usize, *mut c_void, *mut usize) -> Outcome<()> + 'a) -> Self {
        Self(Box::new(ask))
    }

    /// The answer, which must be a whole number of `T`.
    pub fn list<T: Pod>(&self) -> Finding<Vec<T>> {
        let answer = Answer::of(&self.0)?;
        let (bytes, width) = (answer.bytes(), size_of::<T>());
        same("the answer's bytes", bytes.len().next_multiple_of(width), bytes.len())?;
        Ok(bytes.chunks(width).map(bytemuck::pod_read_unaligned).collect())
    }

    /// The answer, which must be exactly one `T`.
    pub fn one<T: Pod>(&self) -> Finding<T> {
        let answer = Answer::of(&self.0)?;
        same("the answer's bytes", size_of::<T>(), answer.bytes().len())?;
        Ok(bytemuck::pod_read_unaligned(answer.bytes()))
    }

    /// Expects the answer to be this one object.
    pub fn names(&self, what: &str, object: *mut c_void) -> Finding {
        same(what, object, self.one::<usize>()? as *mut c_void)
    }

    /// Asks with room for one byte, which no answer fits.
    pub fn cramped(&self) -> Finding {
        // The room is really there, for a driver that takes no notice.
        let mut room = [0u64; 64];
        Ok(self.0(1, room.as_mut_ptr().cast(), null_mut())?)
    }
}
