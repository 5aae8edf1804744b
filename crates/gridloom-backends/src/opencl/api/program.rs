//! Programs and their kernels.

use std::ffi::{CStr, c_void};
use std::mem;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, MutexGuard};

use cl3::program::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG};

use super::call::{Answer, Driver, Outcome, call, create, number, owner};
use super::device::{Context, Device};
use super::memory::Memory;
use crate::DriverBug;
use crate::native::lock;

owner!(
    /// A program for one device.
    Program,
    clReleaseProgram,
    holding turn_to_release
);

owner!(
    /// A function of a program, with the arguments that were last set.
    Kernel,
    clReleaseKernel,
    holding turn_to_release
);

/// A lock that keeps builds and releases apart, on drivers that need it. Its flag says whether a
/// program or a kernel has been released since the last build.
type ProgramTurn = Option<MutexGuard<'static, bool>>;

fn program_turn(driver: Driver) -> ProgramTurn {
    static HAS_RELEASED: Mutex<bool> = Mutex::new(false);
    driver.bugs.has(DriverBug::ReleasesRaceWithBuilds).then(|| lock(&HAS_RELEASED))
}

fn turn_to_release(driver: Driver) -> ProgramTurn {
    let mut turn = program_turn(driver);
    turn.iter_mut().for_each(|has_released| **has_released = true);
    turn
}

impl Program {
    pub fn from_source(context: &Context, source: &str) -> Outcome<Self> {
        let (driver, text, length) = (context.driver, source.as_ptr().cast(), source.len());
        // SAFETY: there is one string, of that length.
        let raw =
            unsafe { create!(driver, clCreateProgramWithSource(context.raw, 1, &text, &length)) }?;
        Ok(Self { driver, raw })
    }

    /// # Safety
    /// The binary is what [`binary`](Self::binary) gave for this device and driver.
    pub unsafe fn from_binary(context: &Context, device: Device, binary: &[u8]) -> Outcome<Self> {
        let (driver, start, length) = (context.driver, binary.as_ptr(), binary.len());
        // SAFETY: there is one device, and one binary of that length.
        let raw = unsafe {
            create!(
                driver,
                clCreateProgramWithBinary(context.raw, 1, &device.raw, &length, &start, null_mut())
            )
        }?;
        Ok(Self { driver, raw })
    }

    pub fn build(&mut self, device: Device, options: &CStr) -> Outcome<()> {
        let options = options.as_ptr();
        // SAFETY: there is one device and no callback, so the call blocks.
        unsafe {
            call!(self.driver, clBuildProgram(self.raw, 1, &device.raw, options, None, null_mut()))
        }
    }

    /// As [`build`](Self::build), but safe on a driver whose releases race with its builds.
    ///
    /// Such a driver frees a released program only when its queued kernels have run. So if anything
    /// has been released since the last build, `finish_queues` is called first.
    pub fn build_alone(
        &mut self,
        device: Device,
        options: &CStr,
        finish_queues: fn(),
    ) -> Outcome<()> {
        let mut turn = program_turn(self.driver);
        if turn.as_deref_mut().is_some_and(mem::take) {
            finish_queues();
        }
        self.build(device, options)
    }

    pub fn build_log(&self, device: Device) -> Outcome<String> {
        let name = CL_PROGRAM_BUILD_LOG;
        // SAFETY: `Answer::of` passes room for as much as it asks for.
        let log = Answer::of(|room, log, size| unsafe {
            call!(self.driver, clGetProgramBuildInfo(self.raw, device.raw, name, room, log, size))
        });
        Ok(log?.text())
    }

    pub fn binary(&self) -> Outcome<Vec<u8>> {
        // The driver writes without being told the room, and Oclgrind's binaries grow when any
        // other program is built. So nothing may come between the size and the bytes.
        self.driver.in_one_turn(|driver| {
            // SAFETY: both uses pass room for one device's answer: a size, and a pointer to that
            // much.
            let query = |name, room, answer| unsafe {
                call!(driver, clGetProgramInfo(self.raw, name, room, answer, null_mut()))
            };
            let size = number(|room, size| query(CL_PROGRAM_BINARY_SIZES, room, size))?;
            let mut binary = vec![0u8; size];
            let mut start = binary.as_mut_ptr();
            query(CL_PROGRAM_BINARIES, size_of_val(&start), (&raw mut start).cast())?;
            Ok(binary)
        })
    }
}

/// What a kernel's parameter is set to.
#[derive(Clone, Copy)]
pub enum KernelArgument<'a> {
    Value(&'a [u8]),
    Memory(&'a Memory),
    /// This many bytes of local memory.
    Local(usize),
}

impl KernelArgument<'_> {
    /// The size and the pointer that OpenCL takes.
    pub fn raw(self) -> (usize, *const c_void) {
        match self {
            Self::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Self::Memory(memory) => (size_of_val(&memory.raw), (&raw const memory.raw).cast()),
            Self::Local(bytes) => (bytes, null()),
        }
    }
}

impl Kernel {
    pub fn new(program: &Program, name: &CStr) -> Outcome<Self> {
        let driver = program.driver;
        // SAFETY: the name is a C string. The kernel keeps its program alive.
        let raw = unsafe { create!(driver, clCreateKernel(program.raw, name.as_ptr())) }?;
        Ok(Self { driver, raw })
    }

    /// # Safety
    /// The argument is of the parameter's kind: a driver takes any bytes for a buffer's handle.
    pub unsafe fn set(&mut self, index: usize, argument: KernelArgument<'_>) -> Outcome<()> {
        let (size, value) = argument.raw();
        // SAFETY: the driver copies `size` bytes, which the argument borrows.
        unsafe { call!(self.driver, clSetKernelArg(self.raw, index as u32, size, value)) }
    }

    /// Asks `clGetKernelWorkGroupInfo`.
    pub fn query(&self, device: Device, name: u32) -> Outcome<Answer> {
        let (kernel, device) = (self.raw, device.raw);
        // SAFETY: `Answer::of` passes room for as much as it asks for.
        Answer::of(|room, answer, size| unsafe {
            call!(self.driver, clGetKernelWorkGroupInfo(kernel, device, name, room, answer, size))
        })
    }
}
