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
    fault_sites: Option<&'static FaultSites>,
}

/// The checks of a kernel, which turn a fault record into a message. It is leaked, so that the
/// fault log can refer to it without counting references. Compiled kernels are never freed either.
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
                &*Box::leak(Box::new(FaultSites { params, kernel: kernel.name.clone(), sites }))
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

    pub(in crate::device) fn fault_sites(&self) -> Option<&'static FaultSites> {
        self.fault_sites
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
pub(in crate::device) struct KernelCache(Mutex<FxHashMap<ir::Kernel, Arc<Outcome>>>);

impl KernelCache {
    /// Threads that ask for one kernel wait for one compilation; other kernels are not held up.
    pub fn get(
        &self,
        hardware: HardwareId,
        backend: &dyn Backend,
        kernel: &ir::Kernel,
    ) -> Result<Arc<CompiledKernel>> {
        let outcome = {
            let mut kernels = lock(&self.0);
            let known = kernels.get(kernel).cloned();
            known.unwrap_or_else(|| kernels.entry(kernel.clone()).or_default().clone())
        };
        let compile_or_forget = || {
            // A failure is not cached, since its cause, such as a lack of memory, may pass.
            compile(hardware, backend, kernel).inspect_err(|_| drop(lock(&self.0).remove(kernel)))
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
