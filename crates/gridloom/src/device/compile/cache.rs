//! Compiled kernels, and the in-memory cache of them.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use gridloom_backends::{
    self as backend, Backend, BinaryCache, Buffer, Command, Program, ValueBytes,
};
use gridloom_ir::{self as ir, FaultRecord, Hidden};
use rustc_hash::FxHashMap;

use super::disk::DiskCache;
use crate::device::profile::Compilation;
use crate::device::profile::collect;
use crate::device::{HardwareId, lock};
use crate::{Error, Result};

/// A kernel that a device can run.
#[derive(Debug)]
pub(crate) struct CompiledKernel {
    program: Program,
    name: Arc<str>,
    fault_sites: Option<Arc<FaultSites>>,
}

/// The checks of a kernel, which turn a fault record into a message.
#[derive(Debug)]
pub(in crate::device) struct FaultSites {
    pub params: FaultParams,
    kernel: String,
    sites: Vec<ir::Site>,
}

/// The positions of two hidden parameters: the buffer of fault records, and the launch's slot in
/// it.
#[derive(Clone, Copy, Debug)]
pub(in crate::device) struct FaultParams {
    records: usize,
    slot: usize,
}

impl CompiledKernel {
    fn new(program: Program, kernel: &ir::Kernel) -> Self {
        let position = |hidden| kernel.params.iter().position(|param| param.hidden == Some(hidden));
        let fault_sites =
            position(Hidden::Faults).zip(position(Hidden::FaultSlot)).map(|(records, slot)| {
                let (params, sites) = (FaultParams { records, slot }, kernel.sites.clone());
                Arc::new(FaultSites { params, kernel: kernel.name.clone(), sites })
            });
        Self { program, name: kernel.name.as_str().into(), fault_sites }
    }

    /// A kernel that gridloom did not write, and that so reports no faults.
    pub(crate) fn foreign(program: Program, name: &str) -> Self {
        Self { program, name: name.into(), fault_sites: None }
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    pub(in crate::device) fn name(&self) -> &str {
        &self.name
    }

    pub(in crate::device) fn fault_sites(&self) -> Option<&Arc<FaultSites>> {
        self.fault_sites.as_ref()
    }
}

impl FaultSites {
    pub fn describe(&self, fault: &FaultRecord, rank: usize) -> String {
        fault.describe(&self.sites, &self.kernel, rank)
    }
}

impl FaultParams {
    #[inline]
    pub fn set_records(self, command: &mut Command, records: &Buffer) {
        set_argument(command, self.records, backend::Argument::Buffer(records.clone()));
    }

    #[inline]
    pub fn set_slot(self, command: &mut Command, slot: u32) {
        let bytes = ValueBytes::from_buf_and_len(bytemuck::cast([slot, 0, 0, 0]), size_of::<u32>());
        set_argument(command, self.slot, backend::Argument::Value(bytes));
    }
}

#[inline]
fn set_argument(command: &mut Command, position: usize, argument: backend::Argument) {
    if let Command::Dispatch(dispatch) = command {
        dispatch.arguments[position] = argument;
    }
}

type Outcome = OnceLock<Result<Arc<CompiledKernel>>>;

/// Compiled kernels, keyed by their whole IR and not by a hash, so that no two can collide.
#[derive(Default)]
pub(in crate::device) struct KernelCache(Mutex<Kernels>);

#[derive(Default)]
struct Kernels {
    by_source: FxHashMap<ir::Kernel, Arc<Outcome>>,
    /// How many have been added since the unused ones were last dropped.
    added: usize,
}

impl Kernels {
    /// Takes out the kernels that nothing else holds, after every `capacity` new ones.
    fn make_room(&mut self, capacity: usize) -> Vec<Arc<Outcome>> {
        self.added += 1;
        if self.added <= capacity {
            return Vec::new();
        }
        self.added = 0;
        let is_unused = |outcome: &Outcome| {
            outcome.get().is_some_and(|it| it.as_ref().is_ok_and(|it| Arc::strong_count(it) == 1))
        };
        self.by_source.extract_if(|_, outcome| is_unused(outcome)).map(|(_, it)| it).collect()
    }
}

/// How many kernels each of a device's caches keeps. A driver for a CPU takes megabytes for each.
pub(crate) fn cache_capacity(info: &backend::Info) -> usize {
    if info.kind == backend::DeviceKind::Cpu && !info.is_built_in { 128 } else { 2048 }
}

impl KernelCache {
    /// Threads that ask for one kernel wait for one compilation; other kernels are not held up.
    pub fn get(
        &self,
        hardware: HardwareId,
        backend: &dyn Backend,
        kernel: &ir::Kernel,
    ) -> Result<Arc<CompiledKernel>> {
        let (mut kernels, mut unused) = (lock(&self.0), Vec::new());
        let outcome = kernels.by_source.get(kernel).cloned().unwrap_or_else(|| {
            unused = kernels.make_room(cache_capacity(backend.info()));
            kernels.by_source.entry(kernel.clone()).or_default().clone()
        });
        // Freeing a kernel may wait for the device.
        drop((kernels, unused));
        let compile_or_forget = || {
            // A failure is not cached, since its cause, such as a lack of memory, may pass.
            compile(hardware, backend, kernel)
                .inspect_err(|_| drop(lock(&self.0).by_source.remove(kernel)))
        };
        outcome.get_or_init(compile_or_forget).clone()
    }
}

fn compile(
    hardware: HardwareId,
    backend: &dyn Backend,
    kernel: &ir::Kernel,
) -> Result<Arc<CompiledKernel>> {
    let disk = DiskCache::current();
    let start = Instant::now();
    let cache = disk.as_ref().map(|disk| disk as &dyn BinaryCache);
    let program = backend.compile(kernel, cache).map_err(|error| {
        let (error, device) = (Error::from(error), &backend.info().name);
        Error::new(error.kind(), format!("{device} cannot compile kernel `{}`", kernel.name))
            .with_note(error)
    })?;
    let compiled = CompiledKernel::new(program, kernel);
    let (duration, cached) = (start.elapsed(), disk.is_some_and(|disk| disk.was_hit()));
    tracing::debug!(kernel = kernel.name, ?duration, cached, "compiled");
    let name = compiled.name.clone();
    collect::note_compilation(hardware, Compilation { name, start, duration, cached });
    Ok(Arc::new(compiled))
}
