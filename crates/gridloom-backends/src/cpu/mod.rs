//! The CPU device.
//!
//! Kernels become machine code through `gridloom_jit`, or else go to the `interpreter` (`mode`).
//! Either cuts a dispatch into blocks of items (`program`), which threads share (`engine`).

mod allocation;
mod dealer;
mod engine;
mod interpreter;
mod library;
mod mode;
mod program;
#[cfg(test)]
mod tests;
mod workers;

use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;
use std::{env, slice, thread};

use gridloom_ir::Kernel;
use gridloom_jit::SUBGROUP_WIDTH;

use self::allocation::{Allocation, Guard, MEMORY_BYTES};
use self::engine::{Engine, address};
use self::mode::Mode;
use self::program::Compiled;
use crate::{
    Api, Backend, BinaryCache, Buffer, Candidate, Command, DeviceKind, DriverBugs, Error,
    ExecutionModel, Host, Info, Instructions, Limits, PendingRead, Place, Program, Result, Task,
    Timer, Timing,
};

/// The most items in a group.
const MAX_GROUP: usize = 1024;

/// The CPU device, which always opens. If `checked`, it runs on one thread and reports data races,
/// reads of unwritten local memory, and accesses beyond a buffer.
///
/// For tests, the variable `GRIDLOOM_TEST_GUARD_PAGES` puts each buffer against a guard page.
pub fn candidate(checked: bool) -> Candidate {
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let guard_pages = env::var_os("GRIDLOOM_TEST_GUARD_PAGES").is_some();
    let mode = match checked {
        true => Mode::Checked,
        false => Mode::requested().ok().flatten().unwrap_or_else(|| Mode::usable().remove(0)),
    };
    candidate_with(Options { threads, mode, guard_pages })
}

/// Fails if `GRIDLOOM_ISA` names nothing that runs here. A [`candidate`] then ignores it.
pub fn check_environment() -> Result<()> {
    Mode::requested().map(drop)
}

/// For tests: the CPU device on each instruction set and on the interpreter, or on what
/// `GRIDLOOM_ISA` names. Each buffer lies against an inaccessible page.
///
/// # Panics
/// If that variable is wrong.
pub fn on_each_instruction_set(threads: usize) -> impl Iterator<Item = Candidate> {
    let requested = Mode::requested().unwrap_or_else(|error| panic!("{error}"));
    let modes = requested.map_or_else(Mode::usable, |mode| vec![mode]);
    modes.into_iter().map(move |mode| candidate_with(Options { threads, mode, guard_pages: true }))
}

#[derive(Clone)]
struct Options {
    threads: usize,
    mode: Mode,
    guard_pages: bool,
}

fn candidate_with(options: Options) -> Candidate {
    Candidate {
        info: describe(&options),
        open: Arc::new(move || Ok(Arc::new(Cpu::new(options.clone())))),
    }
}

fn describe(&Options { threads, ref mode, guard_pages }: &Options) -> Info {
    let checked = matches!(mode, Mode::Checked);
    Info {
        api: Api::Cpu,
        kind: DeviceKind::Cpu,
        name: format!("{} CPU ({mode})", std::env::consts::ARCH),
        platform: if checked { "gridloom, checked" } else { "gridloom" }.into(),
        version: env!("CARGO_PKG_VERSION").into(),
        compute_units: threads,
        is_integrated: false,
        has_watchdog: false,
        preferred_group: MAX_GROUP,
        execution: ExecutionModel::LockStep,
        native_collectives: true,
        instructions: Instructions::All,
        // Each command runs as it comes, so there is no cost of submission to save.
        native_graphs: None,
        compiles_slowly: false,
        pools_local_memory: false,
        cuda_release: None,
        is_built_in: true,
        checks_accesses: checked || guard_pages,
        limits: Limits {
            group_size: MAX_GROUP,
            group_extents: [MAX_GROUP; 3],
            group_counts: [isize::MAX as usize; 3],
            launch_items: isize::MAX as usize,
            local_bytes: 256 << 10,
            private_bytes: usize::MAX,
            parameter_bytes: 32 << 10,
            parameter_count: 4096,
            constant_bytes: 16 << 20,
            allocation_bytes: *MEMORY_BYTES,
            memory_bytes: *MEMORY_BYTES,
            subgroup_width: SUBGROUP_WIDTH,
            f64: true,
            atomics_64: true,
        },
        bugs: DriverBugs::NONE,
    }
}

/// Its queue is always empty: every call does its work before it returns.
struct Cpu {
    info: Info,
    options: Options,
    /// Whether the next buffer has its guard page at its start. The two ends take turns.
    guards_start: AtomicBool,
    engine: Mutex<Engine>,
}

impl Cpu {
    fn new(options: Options) -> Self {
        let engine =
            Mutex::new(Engine::new(options.threads, matches!(options.mode, Mode::Checked)));
        Self { info: describe(&options), options, guards_start: AtomicBool::new(false), engine }
    }

    fn engine(&self) -> MutexGuard<'_, Engine> {
        crate::native::lock(&self.engine)
    }
}

impl Backend for Cpu {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer> {
        if !self.options.guard_pages {
            return Allocation::new(bytes).map(Buffer::new);
        }
        let guard = if self.guards_start.fetch_not(Relaxed) { Guard::Start } else { Guard::End };
        Allocation::guarded(bytes, guard).map(Buffer::new)
    }

    unsafe fn write(&self, buffer: &Buffer, offset: usize, data: &[u8]) -> Result<()> {
        self.engine().share_bytes(data.len(), &|part| {
            let (to, from) = (address(buffer, offset + part.start), &data[part]);
            // SAFETY: the range is inside the buffer, which nothing else is using.
            unsafe { to.copy_from_nonoverlapping(from.as_ptr(), from.len()) }
        });
        Ok(())
    }

    unsafe fn read(&self, buffer: &Buffer, offset: usize, into: &mut [u8]) -> Result<()> {
        // SAFETY: the range is inside the buffer, which nothing is writing to.
        into.copy_from_slice(unsafe { slice::from_raw_parts(address(buffer, offset), into.len()) });
        Ok(())
    }

    unsafe fn read_later(
        &self,
        buffer: &Buffer,
        offset: usize,
        bytes: usize,
    ) -> Result<Box<dyn PendingRead>> {
        let mut copy = Vec::new();
        copy.try_reserve_exact(bytes).map_err(|_| Error::OutOfMemory)?;
        // SAFETY: as in `read`.
        copy.extend_from_slice(unsafe { slice::from_raw_parts(address(buffer, offset), bytes) });
        Ok(Box::new(Finished(copy)))
    }

    fn source(&self, _: &Kernel) -> Option<String> {
        None
    }

    fn compile(&self, kernel: &Kernel, _: Option<&dyn BinaryCache>) -> Result<Program> {
        Ok(Program::new(Compiled::new(kernel, &self.options.mode)?, MAX_GROUP, 0))
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        let mut engine = self.engine();
        // SAFETY: the caller's promise.
        commands.iter().try_for_each(|command| unsafe { engine.execute(command) })
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }

    fn timed(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Option<Box<dyn Timer>>> {
        let start = Instant::now();
        work()?;
        Ok(Some(Box::new(Finished(Timing { queued: start, start, end: Instant::now() }))))
    }

    fn host(&self) -> Option<&dyn Host> {
        Some(self)
    }

    fn library_for(&self, task: &Task) -> Option<&'static str> {
        library::name_for(task)
    }

    unsafe fn call_library(&self, task: &Task, places: &[Place]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { library::call(&mut self.engine(), task, places) }
    }
}

impl Host for Cpu {
    fn address(&self, buffer: &Buffer) -> *mut u8 {
        address(buffer, 0)
    }

    fn on_threads(&self, helpers: usize, job: &(dyn Fn() + Sync)) {
        // The job may use this device, so the workers leave the engine and its lock is let go.
        let workers = if helpers == 0 { None } else { self.engine().workers.take() };
        let Some(mut workers) = workers else { return job() };
        let run = || workers.run(helpers, &mut Default::default(), &|_, _| job());
        let outcome = panic::catch_unwind(AssertUnwindSafe(run));
        self.engine().workers = Some(workers);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
    }
}

/// An outcome that there is no need to wait for.
struct Finished<T>(T);

impl PendingRead for Finished<Vec<u8>> {
    fn is_ready(&self) -> bool {
        true
    }

    fn wait(self: Box<Self>) -> Result<Vec<u8>> {
        Ok(self.0)
    }
}

impl Timer for Finished<Timing> {
    fn wait(self: Box<Self>) -> Result<Timing> {
        Ok(self.0)
    }
}
