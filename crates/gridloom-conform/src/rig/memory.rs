//! Buffers, images and shared virtual memory. Every transfer blocks.

use std::ffi::c_void;
use std::fmt::Debug;
use std::mem;

use bytemuck::Pod;
use cl3::device::{CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER};
use cl3::memory::*;
use cl3::types::{CL_TRUE, cl_image_desc, cl_image_format};
use gridloom_backends::opencl::api::call::{Driver, Handle, create, raw};
use gridloom_backends::opencl::api::{Event, Memory};

use super::{Rig, enqueue};
use crate::finding::{Finding, expect, need, same_data};

pub const ORIGIN: *const usize = [0; 3].as_ptr();

/// An allocation of coarse-grained shared virtual memory.
pub struct Svm {
    driver: Driver,
    context: Handle,
    pub start: *mut c_void,
}

impl Drop for Svm {
    fn drop(&mut self) {
        // SAFETY: its rig has finished its queue, and still has the context.
        unsafe { raw!(self.driver, clSVMFree(self.context, self.start)) }.ok();
    }
}

fn region(extent: &[usize]) -> [usize; 3] {
    std::array::from_fn(|axis| *extent.get(axis).unwrap_or(&1))
}

impl Rig {
    /// A buffer with no contents yet.
    pub fn allocate(&self, bytes: usize) -> Finding<&Memory> {
        Ok(self.keep(Memory::new(self.context(), bytes)?))
    }

    pub fn buffer<T: Pod>(&self, data: &[T]) -> Finding<&Memory> {
        self.buffer_with(CL_MEM_READ_WRITE, data)
    }

    pub fn buffer_with<T: Pod>(&self, flags: u64, data: &[T]) -> Finding<&Memory> {
        let (driver, context) = (self.driver(), self.context().raw());
        let (flags, start) = (flags | CL_MEM_COPY_HOST_PTR, data.as_ptr().cast_mut().cast());
        // SAFETY: the driver copies the data at once, and the buffer is new.
        Ok(self.keep(unsafe {
            let raw = create!(driver, clCreateBuffer(context, flags, size_of_val(data), start))?;
            Memory::adopt(driver, raw)
        }))
    }

    /// A buffer of this many words, all zero.
    pub fn zeros(&self, words: usize) -> Finding<&Memory> {
        self.buffer(&vec![0u32; words])
    }

    pub fn write<T: Pod>(&self, to: &Memory, offset: usize, data: &[T]) -> Finding<Event> {
        let (bytes, start) = (size_of_val(data), data.as_ptr().cast());
        enqueue!(self, clEnqueueWriteBuffer(to.raw(), CL_TRUE, offset, bytes, start))
    }

    pub fn read_into<T: Pod>(&self, from: &Memory, offset: usize, to: &mut [T]) -> Finding<Event> {
        let (bytes, start) = (size_of_val(to), to.as_mut_ptr().cast());
        enqueue!(self, clEnqueueReadBuffer(from.raw(), CL_TRUE, offset, bytes, start))
    }

    pub fn read<T: Pod>(&self, from: &Memory, count: usize) -> Finding<Vec<T>> {
        let mut data = vec![T::zeroed(); count];
        self.read_into(from, 0, &mut data).map(|_| data)
    }

    /// Expects a buffer to start with these elements.
    pub fn holds<T: Pod + PartialEq + Debug>(&self, buffer: &Memory, expected: &[T]) -> Finding {
        same_data(expected, &self.read(buffer, expected.len())?)
    }

    /// An RGBA image with an axis for each extent, whose channels are of the type `channel`.
    pub fn image<T: Pod>(&self, extent: &[usize], channel: u32, data: &[T]) -> Finding<&Memory> {
        self.image_with(CL_MEM_READ_WRITE, extent, channel, data)
    }

    pub fn image_with<T: Pod>(
        &self,
        flags: u64,
        extent: &[usize],
        channel: u32,
        data: &[T],
    ) -> Finding<&Memory> {
        self.need_images()?;
        let format =
            cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: channel };
        // SAFETY: it is numbers and a pointer, and those that are not set below must be zero.
        let mut shape: cl_image_desc = unsafe { mem::zeroed() };
        shape.image_type =
            [CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D][extent.len() - 1];
        [shape.image_width, shape.image_height, shape.image_depth] = region(extent);
        let (driver, context) = (self.driver(), self.context().raw());
        let (flags, start) = (flags | CL_MEM_COPY_HOST_PTR, data.as_ptr().cast_mut().cast());
        // SAFETY: the driver copies the data at once, and the image is new.
        Ok(self.keep(unsafe {
            let raw = create!(driver, clCreateImage(context, flags, &format, &shape, start))?;
            Memory::adopt(driver, raw)
        }))
    }

    pub fn write_image<T: Pod>(&self, to: &Memory, extent: &[usize], data: &[T]) -> Finding<Event> {
        let (region, start) = (region(extent), data.as_ptr().cast_mut().cast());
        enqueue!(self, clEnqueueWriteImage(to.raw(), CL_TRUE, ORIGIN, region.as_ptr(), 0, 0, start))
    }

    pub fn read_image<T: Pod>(
        &self,
        from: &Memory,
        extent: &[usize],
        to: &mut [T],
    ) -> Finding<Event> {
        let (from, region, start) = (from.raw(), region(extent), to.as_mut_ptr().cast());
        enqueue!(self, clEnqueueReadImage(from, CL_TRUE, ORIGIN, region.as_ptr(), 0, 0, start))
    }

    pub fn svm(&self, words: &[u32]) -> Finding<&Svm> {
        let offered = self.version()? >= [2, 0]
            && self.offers(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)?;
        need(offered, "the device has no shared virtual memory")?;
        let (driver, context, bytes) = (self.driver(), self.context().raw(), size_of_val(words));
        // SAFETY: the context is alive.
        let start = unsafe { raw!(driver, clSVMAlloc(context, CL_MEM_READ_WRITE, bytes, 0)) }?;
        expect(!start.is_null(), format!("{bytes} bytes from clSVMAlloc"), "NULL")?;
        let svm = self.keep(Svm { driver, context, start });
        enqueue!(self, clEnqueueSVMMemcpy(CL_TRUE, start, words.as_ptr().cast(), bytes))?;
        Ok(svm)
    }

    pub fn read_svm(&self, from: &Svm, to: &mut [u32]) -> Finding<Event> {
        enqueue!(
            self,
            clEnqueueSVMMemcpy(CL_TRUE, to.as_mut_ptr().cast(), from.start, size_of_val(to))
        )
    }
}
