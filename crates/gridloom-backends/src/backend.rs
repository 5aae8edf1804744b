//! The interface of every back end.

use gridloom_ir::Kernel;

use crate::foreign::Interop;
use crate::{Buffer, Command, Error, Info, Place, Program, Result, Task};

/// One device with one in-order queue.
///
/// Any thread may call any method. The caller orders the calls that touch the queue (`write`,
/// `read`, `read_later`, `submit`, `call_library`, `timed` and replays), making one at a time.
pub trait Backend: Send + Sync {
    /// The device's description.
    fn info(&self) -> &Info;

    /// Allocates at least one byte. The contents are unspecified but safe to read.
    ///
    /// A lack of memory shows here, not at the buffer's first use.
    fn allocate(&self, bytes: usize) -> Result<Buffer>;

    /// Queues a copy of `data` to a byte offset. `data` is free again on return.
    ///
    /// # Safety
    /// The buffer is this back end's, the range is inside it and is not empty, and no other call
    /// is touching the queue.
    unsafe fn write(&self, buffer: &Buffer, offset: usize, data: &[u8]) -> Result<()>;

    /// Waits for the queue, and copies from a byte offset.
    ///
    /// # Safety
    /// As for [`write`](Self::write).
    unsafe fn read(&self, buffer: &Buffer, offset: usize, into: &mut [u8]) -> Result<()>;

    /// Queues a copy to the host without waiting for it.
    ///
    /// # Safety
    /// As for [`write`](Self::write).
    unsafe fn read_later(
        &self,
        buffer: &Buffer,
        offset: usize,
        bytes: usize,
    ) -> Result<Box<dyn PendingRead>>;

    /// The source that [`compile`](Self::compile) hands to the driver, if there is one.
    fn source(&self, kernel: &Kernel) -> Option<String>;

    /// Compiles a lowered kernel.
    fn compile(&self, kernel: &Kernel, cache: Option<&dyn BinaryCache>) -> Result<Program>;

    /// Queues commands.
    ///
    /// # Safety
    /// Everything in them is this back end's, within its limits and in bounds; arguments match
    /// their parameters; each kernel keeps the IR's invariants; and no other call is touching the
    /// queue.
    unsafe fn submit(&self, commands: &[Command]) -> Result<()>;

    /// Waits for everything queued so far.
    fn sync(&self) -> Result<()>;

    /// Times what `work` queues, as one span, on the device's own clock.
    ///
    /// Gives `None`, having run `work`, where the device has no clock to trust.
    fn timed(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Option<Box<dyn Timer>>> {
        work().map(|()| None)
    }

    /// Records commands as a native graph, without running them.
    ///
    /// Gives `None` where the device has no such thing or cannot record these commands.
    ///
    /// # Safety
    /// As for [`submit`](Self::submit).
    unsafe fn record(&self, _commands: &[Command]) -> Result<Option<Box<dyn Recording>>> {
        Ok(None)
    }

    /// The interface for foreign kernels and native handles, if the device has a driver.
    fn interop(&self) -> Option<&dyn Interop> {
        None
    }

    /// Direct access to the device's memory and threads, if the device runs on the host.
    fn host(&self) -> Option<&dyn Host> {
        None
    }

    /// The name of a library that can do `task` on this device. Asking may load and prepare it.
    fn library_for(&self, _task: &Task) -> Option<&'static str> {
        None
    }

    /// Queues a task, on the places of its inputs and then its outputs.
    ///
    /// [`Error::Unsupported`] means that the library refused it, and that kernels may still do it.
    ///
    /// # Safety
    /// [`library_for`](Self::library_for) has named a library for it. The places are this back
    /// end's and have room for the task's [`reach`](Task::reach), no output overlaps another place,
    /// and no other call is touching the queue.
    unsafe fn call_library(&self, task: &Task, _places: &[Place]) -> Result<()> {
        Err(Error::Driver(format!("the device has no library for {task:?}")))
    }
}

/// A back end whose memory is the host's, and which finishes each command before it returns.
pub trait Host: Sync {
    /// The address of a buffer's first byte. All its bytes are initialised.
    fn address(&self, buffer: &Buffer) -> *mut u8;

    /// Runs `job` on this thread, and wakes up to `helpers` others to run it too. Threads that are
    /// already awake may also join. No lock is held, so `job` may use the device.
    fn on_threads(&self, helpers: usize, job: &(dyn Fn() + Sync));
}

/// Keeps compiled kernels between runs. A back end never trusts it to have kept anything.
pub trait BinaryCache {
    /// The binary stored under `key`, which holds everything that the binary depends on.
    fn load(&self, key: &str) -> Option<Vec<u8>>;

    /// Stores a binary.
    fn store(&self, key: &str, binary: &[u8]);
}

/// A copy to the host that may still be running. Dropping it early is safe.
pub trait PendingRead: Send {
    /// Whether [`wait`](Self::wait) would return at once.
    fn is_ready(&self) -> bool;

    /// Waits for the bytes.
    fn wait(self: Box<Self>) -> Result<Vec<u8>>;
}

/// A span of queued work that is being timed.
pub trait Timer: Send {
    /// Waits for the work to end.
    fn wait(self: Box<Self>) -> Result<Timing>;
}

/// When a span of work was queued, started and ended, in that order, on the host's clock.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Timing {
    pub queued: std::time::Instant,
    pub start: std::time::Instant,
    pub end: std::time::Instant,
}

/// A native graph. It owns no buffers: it knows them by [`Buffer::id`].
pub trait Recording: Send {
    /// Compares `commands` with what is recorded, patches the dispatches that differ, and submits.
    ///
    /// # Safety
    /// As for [`Backend::submit`].
    unsafe fn replay(&mut self, commands: &[Command]) -> Result<Replay>;

    /// Whether `commands` are exactly what is recorded, so that a replay would patch nothing.
    fn matches(&self, commands: &[Command]) -> bool;
}

/// What came of [`Recording::replay`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replay {
    /// The commands were the recorded ones, and were submitted.
    Unchanged,
    /// Some dispatches were patched, and then all were submitted.
    Patched,
    /// The commands differ in a way that this device cannot patch. Nothing was submitted, and the
    /// recording is as it was.
    Refused,
}
