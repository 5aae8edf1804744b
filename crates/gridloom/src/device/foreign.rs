//! Sharing a device with code that gridloom did not write.

use std::ffi::c_void;
use std::time::Instant;

use gridloom_backends::foreign::{Handles, Interop, Module, Source};
use gridloom_backends::{Host, Timing};

use super::Device;
use super::memory::tensor::Tensor;
use super::profile::collect::{self, Clock, CommandLabel};
use super::profile::{CommandKind, Compilation};
use super::queue::fault_log::AccessMode;
use crate::user_line::Line;
use crate::{Error, ErrorKind, Result};

impl Device {
    fn interop(&self) -> Result<&dyn Interop> {
        let refusal = || Error::new(ErrorKind::Unsupported, "it has no OpenCL or CUDA driver");
        self.hardware().backend.interop().ok_or_else(refusal)
    }

    /// Whether the driver can start a foreign kernel's global ids above zero.
    pub(crate) fn takes_grid_offsets(&self) -> bool {
        self.hardware().backend.interop().is_some_and(Interop::takes_offsets)
    }

    pub(crate) fn build_foreign(&self, source: &Source) -> Result<Box<dyn Module>> {
        let start = Instant::now();
        let module = self.interop()?.build(source)?;
        let (name, duration) = (format!("({})", source.code.language()).into(), start.elapsed());
        let compilation = Compilation { name, start, duration, cached: false };
        collect::note_compilation(self.hardware().id, compilation);
        Ok(module)
    }

    /// Lets `work` put commands on the native queue, given the buffer of each tensor.
    ///
    /// The queue is not locked meanwhile, so `work` may use this device. Other threads' commands
    /// may fall between those of `work`, which is harmless because no other thread can write the
    /// tensors.
    pub(crate) fn lend<R>(
        &self,
        name: &str,
        tensors: &[(&Tensor, AccessMode)],
        at: Line,
        work: impl FnOnce(Handles, Vec<*mut c_void>) -> R,
    ) -> Result<R> {
        let (interop, hardware) = (self.interop()?, self.hardware());
        let accesses: Vec<_> = tensors.iter().map(|(tensor, mode)| tensor.access(*mode)).collect();
        let watched = collect::is_watching(hardware.id);
        let handles = {
            let mut queue = hardware.queue();
            queue.flush()?;
            queue.track(&accesses)?;
            interop.join()?
        };
        if watched {
            hardware.backend.sync()?;
        }
        let buffers = tensors.iter().map(|(tensor, _)| interop.handle(tensor.buffer())).collect();
        let _entered = interop.enter()?;
        let (start, result) = (Instant::now(), work(handles, buffers));
        interop.join()?;
        if watched {
            hardware.backend.sync()?;
            self.note_work_since(start, name, at);
        }
        Ok(result)
    }

    pub(crate) fn wait_for_native_queue(&self) -> Result<()> {
        self.interop()?.join()?;
        Ok(self.hardware().backend.sync()?)
    }

    /// The device's memory and threads, if it is the host and has its own limits.
    pub(crate) fn host(&self) -> Option<&dyn Host> {
        self.hardware().backend.host().filter(|_| !self.is_limited())
    }

    /// Shows work that has just ended to any profile or trace, as one command.
    pub(crate) fn note_work_since(&self, start: Instant, name: &str, at: Line) {
        let hardware = self.hardware();
        if collect::is_watching(hardware.id) {
            let clock = Clock::Host(Timing { queued: start, start, end: Instant::now() });
            let label = CommandLabel { name, kind: CommandKind::Kernel, at, bytes: None };
            collect::note_command(hardware.id, &hardware.info.id().into(), label, clock);
        }
    }
}
