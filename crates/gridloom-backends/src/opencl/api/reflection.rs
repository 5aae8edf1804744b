//! What a program and its kernels say about themselves, and programs in SPIR-V.

use cl3::kernel::CL_KERNEL_NUM_ARGS;
use cl3::program::CL_PROGRAM_KERNEL_NAMES;

use super::call::{Answer, Outcome, call, create};
use super::device::Context;
use super::program::{Kernel, Program};

impl Program {
    /// # Safety
    /// The device takes SPIR-V, and the driver survives this module: none checks what it is given.
    pub unsafe fn from_spirv(context: &Context, module: &[u32]) -> Outcome<Self> {
        let (driver, start, bytes) = (context.driver, module.as_ptr().cast(), size_of_val(module));
        // SAFETY: the module has that many bytes, and the caller vouches for them.
        let raw = unsafe { create!(driver, clCreateProgramWithIL(context.raw, start, bytes)) }?;
        Ok(Self { driver, raw })
    }

    pub fn kernel_names(&self) -> Outcome<Vec<String>> {
        // SAFETY: `Answer::of` passes room for as much as it asks for.
        let names = Answer::of(|room, names, size| unsafe {
            call!(
                self.driver,
                clGetProgramInfo(self.raw, CL_PROGRAM_KERNEL_NAMES, room, names, size)
            )
        })?;
        Ok(names.text().split_terminator(';').map(str::to_owned).collect())
    }
}

impl Kernel {
    pub fn parameter_count(&self) -> Outcome<usize> {
        // SAFETY: `Answer::of` passes room for as much as it asks for.
        let count = Answer::of(|room, count, size| unsafe {
            call!(self.driver, clGetKernelInfo(self.raw, CL_KERNEL_NUM_ARGS, room, count, size))
        })?;
        Ok(count.size())
    }

    /// Asks `clGetKernelArgInfo`.
    pub fn query_parameter(&self, index: usize, name: u32) -> Outcome<Answer> {
        // SAFETY: `Answer::of` passes room for as much as it asks for.
        Answer::of(|room, answer, size| unsafe {
            call!(self.driver, clGetKernelArgInfo(self.raw, index as u32, name, room, answer, size))
        })
    }
}
