//! An open OpenCL device.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use gridloom_ir::Kernel;

use super::api::{Context, Operation, Outcome, Queue};
use super::compiler::{compile, with_operation};
use super::describe::Description;
use super::foreign::images::{self, Samplers};
use super::health::Health;
use super::memory::{Allocator, memory};
use super::recording::CommandRing;
use super::stream::Stream;
use super::transfer::Transfers;
use super::{exit, foreign, zeros};
use crate::foreign::{Handles, Interop, Module, Source};
use crate::images::{Access, Direction, ImageSupport, Images, Layout, Sampler};
use crate::{
    Backend, BinaryCache, Buffer, Command, DeviceKind, DriverBug, Info, PendingRead, Place,
    Program, Recording, Result, Timer, ValueBytes,
};

pub struct OpenClBackend {
    description: Description,
    /// The kernel that writes zeros, if the driver cannot.
    zeros: Option<Program>,
    has_compiled: AtomicBool,
    has_launched: AtomicBool,
    /// Asked for when the first image or sampler is used.
    image_support: OnceLock<Outcome<Option<ImageSupport>>>,
    samplers: Samplers,
    transfers: Transfers,
    allocator: Allocator,
    stream: Arc<Stream>,
    context: Arc<Context>,
}

impl OpenClBackend {
    pub fn open(description: Description) -> Result<Self> {
        let Description { device, ref info, .. } = description;
        let health = Arc::new(Health::default());
        // Never freed, since nothing tells when a driver has made its last call to it.
        let listener = health.clone();
        let listener = Box::leak(Box::new(move |message: &str| listener.hear(message)));
        let context = Arc::new(Context::with_listener(device, listener)?);
        let stream = Arc::new(Stream::new(&context, device, health)?);
        let zeros = (info.bugs.has(DriverBug::BrokenFills))
            .then(|| compile(&context, &description, &zeros::kernel(), None));
        let always_copies = info.bugs.has(DriverBug::RefusesReadOnlyUploads);
        let is_gpu = info.kind == DeviceKind::Gpu;
        let side_queue = is_gpu.then(|| Queue::new(&context, device)).transpose()?.map(Arc::new);
        let pinning = side_queue.clone().map(|queue| (context.clone(), queue));
        Ok(Self {
            zeros: zeros.transpose()?,
            has_compiled: AtomicBool::new(false),
            has_launched: AtomicBool::new(false),
            image_support: OnceLock::new(),
            samplers: Samplers::default(),
            transfers: Transfers::new(stream.clone(), pinning, always_copies),
            allocator: Allocator::new(info.limits.memory_bytes, side_queue),
            stream,
            context,
            description,
        })
    }

    /// # Safety
    /// As for [`Backend::submit`].
    unsafe fn enqueue(&self, command: &Command) -> Result<()> {
        self.check_health()?;
        // SAFETY: the caller's promise, and these commands use no host memory.
        Ok(unsafe { with_operation(command, |it| self.enqueue_operation(it)) }?)
    }

    fn check_health(&self) -> Result<()> {
        let health = self.stream.health();
        if self.info().has_watchdog { health.check() } else { health.so_far() }
    }

    /// # Safety
    /// As for [`Queue::enqueue`].
    unsafe fn enqueue_operation(&self, operation: Operation<'_>) -> Outcome<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.info().has_watchdog {
                // Its own event may be all that tells of a kernel's end. This also flushes, so that
                // the watchdog does not time several kernels as one.
                self.stream.enqueue_watched(operation).map(|it| self.stream.health().watch(it))
            } else {
                self.stream.enqueue(operation)
            }
        }
    }

    /// A driver that compiles at launch registers exit handlers during the first launch, and ours
    /// must be registered after those.
    fn after_first_launch(&self) -> Result<()> {
        self.has_launched.store(true, Ordering::Relaxed);
        if self.info().bugs.has(DriverBug::CompilesAtLaunch) {
            self.stream.finish()?;
        }
        exit::precede_driver();
        Ok(())
    }
}

impl Interop for OpenClBackend {
    fn build(&self, source: &Source) -> Result<Box<dyn Module>> {
        let module = foreign::build(&self.context, &self.description, source)?;
        exit::precede_driver();
        Ok(module)
    }

    fn join(&self) -> Result<Handles> {
        Ok(Handles { context: self.context.raw(), queue: self.stream.join()?.raw() })
    }

    fn handle(&self, buffer: &Buffer) -> *mut c_void {
        memory(buffer).raw()
    }

    fn takes_offsets(&self) -> bool {
        true
    }

    fn images(&self) -> Option<&dyn Images> {
        Some(self)
    }
}

impl Images for OpenClBackend {
    fn support(&self) -> Result<Option<&ImageSupport>> {
        let ask = || images::support(&self.context, self.description.device);
        Ok(self.image_support.get_or_init(ask).as_ref().map_err(|failure| *failure)?.as_ref())
    }

    unsafe fn allocate_image(&self, layout: &Layout) -> Result<Buffer> {
        self.stream.health().so_far()?;
        self.stream.end_loans();
        let access = self.support()?.and_then(|support| support.greatest_access(layout));
        let writable = access > Some(Access::ReadOnly);
        self.allocator.count(layout.bytes(), || images::create(&self.context, layout, writable))
    }

    unsafe fn copy_image(
        &self,
        image: &Buffer,
        layout: &Layout,
        Place { buffer, offset }: Place<'_>,
        direction: Direction,
    ) -> Result<()> {
        let (image, pixels, size) = (memory(image), memory(buffer), layout.size);
        let copy = match direction {
            Direction::ToImage => Operation::ToImage { from: pixels, offset, image, size },
            Direction::FromImage => Operation::FromImage { image, size, to: pixels, offset },
        };
        self.check_health()?;
        // SAFETY: the caller's promise, and the copy uses no host memory.
        Ok(unsafe { self.enqueue_operation(copy) }?)
    }

    fn sampler(&self, sampler: Sampler) -> Result<ValueBytes> {
        Ok(self.samplers.handle(&self.context, sampler)?)
    }
}

impl Backend for OpenClBackend {
    fn info(&self) -> &Info {
        &self.description.info
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer> {
        self.stream.health().so_far()?;
        self.stream.end_loans();
        self.allocator.allocate(&self.context, bytes)
    }

    unsafe fn write(&self, buffer: &Buffer, offset: usize, data: &[u8]) -> Result<()> {
        self.transfers.write(memory(buffer), offset, data)
    }

    unsafe fn read(&self, buffer: &Buffer, offset: usize, into: &mut [u8]) -> Result<()> {
        self.transfers.read(memory(buffer), offset, into)
    }

    unsafe fn read_later(
        &self,
        buffer: &Buffer,
        offset: usize,
        bytes: usize,
    ) -> Result<Box<dyn PendingRead>> {
        Ok(Box::new(self.transfers.read_later(memory(buffer), offset, bytes)?))
    }

    fn source(&self, kernel: &Kernel) -> Option<String> {
        Some(self.description.dialect.emit(kernel).text)
    }

    fn compile(&self, kernel: &Kernel, cache: Option<&dyn BinaryCache>) -> Result<Program> {
        let program = compile(&self.context, &self.description, kernel, cache)?;
        if !self.has_compiled.swap(true, Ordering::Relaxed) {
            exit::precede_driver();
        }
        Ok(program)
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        for command in commands {
            // SAFETY: the caller's promise, and the kernel writes the same bytes as the fill.
            unsafe {
                match (command, &self.zeros) {
                    (Command::Zero { buffer, offset, bytes }, Some(program)) => {
                        self.enqueue(&zeros::command(program, buffer, *offset, *bytes))
                    }
                    _ => self.enqueue(command),
                }
            }?;
            if matches!(command, Command::Dispatch(_)) && !self.has_launched.load(Ordering::Relaxed)
            {
                self.after_first_launch()?;
            }
        }
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        self.stream.finish()
    }

    fn timed(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Option<Box<dyn Timer>>> {
        if self.info().bugs.has(DriverBug::FalseTimestamps) {
            return work().map(|()| None);
        }
        let (result, span) = self.stream.timed(work);
        result.map(|()| span.map(|span| Box::new(span) as _))
    }

    fn interop(&self) -> Option<&dyn Interop> {
        Some(self)
    }

    unsafe fn record(&self, commands: &[Command]) -> Result<Option<Box<dyn Recording>>> {
        let Some(functions) = self.description.command_buffers else { return Ok(None) };
        // SAFETY: the caller's promise.
        let ring = unsafe { CommandRing::new(self.stream.clone(), functions, commands) }
            .inspect_err(|failure| tracing::debug!(%failure, "the driver refused a recording"));
        Ok(ring.ok().map(|ring| Box::new(ring) as _))
    }
}
