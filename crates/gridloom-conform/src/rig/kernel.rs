//! Building and launching kernels.

use std::collections::hash_map::Entry;
use std::ffi::CStr;

use cl3::command_queue::*;
use cl3::device::CL_DEVICE_MAX_ON_DEVICE_QUEUES;
use cl3::kernel::CL_KERNEL_WORK_GROUP_SIZE;
use gridloom_backends::opencl::api::call::{call, create};
use gridloom_backends::opencl::api::entries::{Setting, list};
use gridloom_backends::opencl::api::{Event, Kernel, KernelArgument, Memory, Program, Queue};

use super::{Query, Rig, Svm, enqueue};
use crate::finding::{Finding, mismatch, need};

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// A buffer or an image.
    Data(&'a Memory),
    /// The null buffer.
    Null,
    Shared(&'a Svm),
    Word(u32),
    Bytes(&'a [u8]),
    /// This many bytes of local memory.
    Local(usize),
}

impl Argument<'_> {
    /// As the driver takes it. This may point into `self`.
    pub(super) fn setting(&self, index: u32) -> Setting {
        let (size, value) = match self {
            Self::Data(memory) => KernelArgument::Memory(memory).raw(),
            Self::Null => KernelArgument::Value(bytemuck::bytes_of(&0usize)).raw(),
            Self::Shared(svm) => (0, svm.start.cast_const()),
            Self::Word(word) => KernelArgument::Value(bytemuck::bytes_of(word)).raw(),
            Self::Bytes(bytes) => KernelArgument::Value(bytes).raw(),
            Self::Local(bytes) => KernelArgument::Local(*bytes).raw(),
        };
        Setting { index, size, value }
    }
}

/// The sizes of a launch. An empty list is passed as NULL.
#[derive(Clone, Default)]
pub struct Grid {
    pub rank: u32,
    pub offset: Vec<usize>,
    pub range: Vec<usize>,
    pub group: Vec<usize>,
}

impl Grid {
    pub fn of(range: &[usize]) -> Self {
        Self { rank: range.len() as u32, range: range.into(), ..Self::default() }
    }

    /// One item.
    pub fn single() -> Self {
        Self::of(&[1]).in_groups(&[1])
    }

    pub fn in_groups(self, group: &[usize]) -> Self {
        Self { group: group.into(), ..self }
    }

    pub fn starting_at(self, offset: &[usize]) -> Self {
        Self { offset: offset.into(), ..self }
    }

    pub(super) fn lists(&self) -> [*const usize; 3] {
        [list(&self.offset), list(&self.range), list(&self.group)]
    }
}

impl Rig {
    /// A new object for the kernel `check` of this source, with its first arguments set.
    pub fn kernel(&self, source: &str, arguments: &[Argument]) -> Finding<&Kernel> {
        self.kernel_with(c"", source, arguments)
    }

    pub fn kernel_with(
        &self,
        options: &CStr,
        source: &str,
        arguments: &[Argument],
    ) -> Finding<&Kernel> {
        let mut programs = self.site.programs.borrow_mut();
        let program = match programs.entry(format!("{options:?}{source}")) {
            Entry::Occupied(built) => built.into_mut(),
            Entry::Vacant(place) => place.insert(self.build(options, source)?),
        };
        let kernel = self.keep(Kernel::new(program, c"check")?);
        (0..)
            .zip(arguments)
            .try_for_each(|(index, &argument)| self.set(kernel, index, argument))?;
        Ok(kernel)
    }

    fn build(&self, options: &CStr, source: &str) -> Finding<Program> {
        let mut program = Program::from_source(self.context(), source)?;
        match program.build(self.device, options) {
            Ok(()) => Ok(program),
            Err(failure) => {
                let log = program.build_log(self.device).unwrap_or_default();
                mismatch("a valid kernel builds", format!("{failure}: {log}"))
            }
        }
    }

    /// The option that selects the device's own version of OpenCL C, which must be 2.0 or later.
    pub fn modern_language(&self) -> Finding<&'static CStr> {
        need(self.version()? >= [2, 0], "the device predates OpenCL 2.0")?;
        Ok(if self.version()? >= [3, 0] { c"-cl-std=CL3.0" } else { c"-cl-std=CL2.0" })
    }

    /// Makes the default queue on the device, for kernels that launch kernels.
    pub fn open_device_queue(&self) -> Finding {
        let offered = self.version()? >= [2, 0] && self.limit(CL_DEVICE_MAX_ON_DEVICE_QUEUES)? > 0;
        need(offered, "the device's kernels cannot launch kernels")?;
        let bits = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
            | CL_QUEUE_ON_DEVICE
            | CL_QUEUE_ON_DEVICE_DEFAULT;
        let properties = [CL_QUEUE_PROPERTIES.into(), bits, 0];
        let (driver, context, device) = (self.driver(), self.context().raw(), self.device.raw());
        // SAFETY: the properties end with zero, and the reference is new.
        self.keep(unsafe {
            let properties = properties.as_ptr();
            let raw =
                create!(driver, clCreateCommandQueueWithProperties(context, device, properties))?;
            Queue::adopt(driver, raw)
        });
        Ok(())
    }

    pub fn set(&self, kernel: &Kernel, index: u32, argument: Argument) -> Finding {
        let (kernel, Setting { size, value, .. }) = (kernel.raw(), argument.setting(index));
        // SAFETY: the driver copies the value at once.
        Ok(unsafe {
            match argument {
                Argument::Shared(_) => {
                    call!(self.driver(), clSetKernelArgSVMPointer(kernel, index, value))
                }
                _ => call!(self.driver(), clSetKernelArg(kernel, index, size, value)),
            }
        }?)
    }

    /// Asks `clGetKernelInfo`.
    pub fn ask_kernel<'a>(&'a self, kernel: &'a Kernel, name: u32) -> Query<'a> {
        // SAFETY: a query passes room for as much as it asks for.
        Query::new(move |room, answer, size| unsafe {
            call!(self.driver(), clGetKernelInfo(kernel.raw(), name, room, answer, size))
        })
    }

    /// Asks `clGetKernelWorkGroupInfo`.
    pub fn ask_group<'a>(&'a self, kernel: &'a Kernel, name: u32) -> Query<'a> {
        let (driver, kernel, device) = (self.driver(), kernel.raw(), self.device.raw());
        // SAFETY: a query passes room for as much as it asks for.
        Query::new(move |room, answer, size| unsafe {
            call!(driver, clGetKernelWorkGroupInfo(kernel, device, name, room, answer, size))
        })
    }

    /// The most items that a group of this kernel may have.
    pub fn group_limit(&self, kernel: &Kernel) -> Finding<usize> {
        self.ask_group(kernel, CL_KERNEL_WORK_GROUP_SIZE).one()
    }

    /// The largest group that fits the kernel's and each axis's limit, and divides `range`.
    pub fn dividing_group(&self, kernel: &Kernel, range: &[usize]) -> Finding<Vec<usize>> {
        let mut room = self.group_limit(kernel)?;
        let sizes = range.iter().zip(self.axis_limits()?).map(|(&extent, limit)| {
            let most = extent.min(limit).min(room);
            let size = (1..=most).rfind(|&size| extent.is_multiple_of(size)).unwrap_or(1);
            room /= size;
            size
        });
        Ok(sizes.collect())
    }

    pub fn launch(&self, kernel: &Kernel, grid: &Grid) -> Finding<Event> {
        self.launch_after(&[], kernel, grid)
    }

    pub fn launch_after(&self, waits: &[&Event], kernel: &Kernel, grid: &Grid) -> Finding<Event> {
        let (kernel, [offset, range, group]) = (kernel.raw(), grid.lists());
        enqueue!(self, clEnqueueNDRangeKernel(kernel, grid.rank, offset, range, group), after waits)
    }
}
