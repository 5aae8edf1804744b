//! An open CUDA device.

use std::any::Any;
use std::ffi::c_void;
use std::sync::Arc;

use gridloom_ir::Kernel;
use gridloom_ir::emit::Cuda;

use super::api::{Attribute, Context, DeviceMemory, Stream, Version};
use super::describe::Description;
use super::foreign;
use super::launch::{address, compile, with_operation};
use super::library::Libraries;
use super::recording::CudaGraph;
use super::timing::Clock;
use super::transfer::Transfers;
use crate::foreign::{Handles, Interop, Module, Source};
use crate::{
    Backend, BinaryCache, Buffer, Command, Info, PendingRead, Place, Program, Recording, Result,
    Task, Timer,
};

pub struct CudaBackend {
    description: Description,
    clock: Clock,
    transfers: Transfers,
    libraries: Libraries,
    stream: Arc<Stream>,
    context: Arc<Context>,
}

impl CudaBackend {
    pub fn open(description: Description) -> Result<Self> {
        let context = Arc::new(Context::new(description.device)?);
        let stream = Arc::new(Stream::new(&context)?);
        let transfers = Transfers::new(context.clone(), stream.clone());
        let major = Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
        let Version(release, _) = description.compiler.version();
        let libraries =
            Libraries::new(stream.clone(), release, description.device.attribute(major)?);
        Ok(Self {
            description,
            clock: Clock::new(&context)?,
            transfers,
            libraries,
            stream,
            context,
        })
    }
}

impl Interop for CudaBackend {
    fn build(&self, source: &Source) -> Result<Box<dyn Module>> {
        foreign::build(&self.context, &self.description, source)
    }

    fn join(&self) -> Result<Handles> {
        let (context, queue) = self.stream.handles();
        Ok(Handles { context, queue })
    }

    fn enter(&self) -> Result<Box<dyn Any>> {
        Ok(Box::new(self.context.enter()?))
    }

    fn handle(&self, buffer: &Buffer) -> *mut c_void {
        address(buffer, 0) as *mut c_void
    }
}

impl Backend for CudaBackend {
    fn info(&self) -> &Info {
        &self.description.info
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer> {
        Ok(Buffer::new(DeviceMemory::new(&self.context, bytes.max(1))?))
    }

    unsafe fn write(&self, buffer: &Buffer, offset: usize, data: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfers.write(address(buffer, offset), data) }
    }

    unsafe fn read(&self, buffer: &Buffer, offset: usize, into: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfers.read(address(buffer, offset), into) }
    }

    unsafe fn read_later(
        &self,
        buffer: &Buffer,
        offset: usize,
        bytes: usize,
    ) -> Result<Box<dyn PendingRead>> {
        // SAFETY: the caller's promise.
        Ok(Box::new(unsafe { self.transfers.read_later(address(buffer, offset), bytes) }?))
    }

    fn source(&self, kernel: &Kernel) -> Option<String> {
        Some(Cuda.emit_for(kernel, self.description.info.bugs).text)
    }

    fn compile(&self, kernel: &Kernel, cache: Option<&dyn BinaryCache>) -> Result<Program> {
        compile(&self.context, &self.description, kernel, cache)
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        for command in commands {
            // SAFETY: the caller's promise.
            with_operation(command, |operation| unsafe { self.stream.enqueue(operation) })?;
        }
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    fn timed(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Option<Box<dyn Timer>>> {
        Ok(Some(Box::new(self.clock.time(&self.stream, work)?)))
    }

    fn interop(&self) -> Option<&dyn Interop> {
        Some(self)
    }

    unsafe fn record(&self, commands: &[Command]) -> Result<Option<Box<dyn Recording>>> {
        // SAFETY: the caller's promise.
        let graph = unsafe { CudaGraph::new(&self.context, self.stream.clone(), commands) }
            .inspect_err(|failure| tracing::debug!(%failure, "the driver refused a recording"));
        Ok(graph.ok().map(|graph| Box::new(graph) as _))
    }

    fn library_for(&self, task: &Task) -> Option<&'static str> {
        self.libraries.name_for(task)
    }

    unsafe fn call_library(&self, task: &Task, places: &[Place]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.libraries.call(task, places) }
    }
}
