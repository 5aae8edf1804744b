//! Compiled kernels, and the in-memory cache of them.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use gridloom_backends::{Argument, Backend, BinaryCache, Buffer, Dispatch, Program, ValueBytes};
use gridloom_ir::{self as ir, FaultRecord, Hidden};
use rustc_hash::FxHashMap;

use super::disk_cache::DiskCache;
use super::profile::Compilation;
use super::{HardwareId, lock, recorder};
use crate::{Error, Result};

/// A kernel that a device can run, with what it takes to describe its faults.
#[derive(Debug)]
pub(crate) struct Compiled {
    program: Program,
    name: Arc<str>,
    sites: Vec<ir::Site>,
    fault_params: Option<FaultParams>,
}

/// Where a kernel that has checks takes the buffer of fault records, and its slot in it.
#[derive(Clone, Copy, Debug)]
pub(super) struct FaultParams {
    records: usize,
    slot: usize,
}

impl Compiled {
    fn new(program: Program, kernel: &ir::Kernel) -> Self {
        let position = |hidden| kernel.params.iter().position(|param| param.hidden == Some(hidden));
        let fault_params = (position(Hidden::Faults).zip(position(Hidden::FaultSlot)))
            .map(|(records, slot)| FaultParams { records, slot });
        let (name, sites) = (kernel.name.as_str().into(), kernel.sites.clone());
        Self { program, name, sites, fault_params }
    }

    /// A kernel that gridloom did not write, and that so reports no faults.
    pub(crate) fn foreign(program: Program, name: &str) -> Self {
        Self { program, name: name.into(), sites: Vec::new(), fault_params: None }
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn fault_params(&self) -> Option<FaultParams> {
        self.fault_params
    }

    pub(super) fn describe(&self, fault: &FaultRecord, rank: usize) -> String {
        fault.describe(&self.sites, &self.name, rank)
    }
}

impl FaultParams {
    pub(super) fn set_records(self, dispatch: &mut Dispatch, records: &Buffer) {
        dispatch.arguments[self.records] = Argument::Buffer(records.clone());
    }

    pub(super) fn set_slot(self, dispatch: &mut Dispatch, slot: u32) {
        dispatch.arguments[self.slot] =
            Argument::Value(ValueBytes::from_slice(&slot.to_ne_bytes()));
    }
}

type Outcome = OnceLock<Result<Arc<Compiled>>>;

/// Keyed by the whole kernel, so two kernels can never be taken for each other.
#[derive(Default)]
pub(super) struct KernelCache(Mutex<FxHashMap<ir::Kernel, Arc<Outcome>>>);

impl KernelCache {
    /// Threads that ask for one kernel wait for one compilation; other kernels are not held up.
    pub(super) fn get(
        &self,
        hardware: HardwareId,
        backend: &dyn Backend,
        kernel: &ir::Kernel,
    ) -> Result<Arc<Compiled>> {
        let outcome = {
            let mut kernels = lock(&self.0);
            let known = kernels.get(kernel).cloned();
            known.unwrap_or_else(|| kernels.entry(kernel.clone()).or_default().clone())
        };
        let compile_or_forget = || {
            // The cause of a failure, such as a lack of memory, may pass.
            compile(hardware, backend, kernel).inspect_err(|_| drop(lock(&self.0).remove(kernel)))
        };
        outcome.get_or_init(compile_or_forget).clone()
    }
}

fn compile(
    hardware: HardwareId,
    backend: &dyn Backend,
    kernel: &ir::Kernel,
) -> Result<Arc<Compiled>> {
    let disk = DiskCache::current();
    let start = Instant::now();
    let cache = disk.as_ref().map(|disk| disk as &dyn BinaryCache);
    let program = backend.compile(kernel, cache).map_err(|error| {
        let (error, device) = (Error::from(error), &backend.info().name);
        Error::new(error.kind(), format!("{device} cannot compile kernel `{}`", kernel.name))
            .with_note(error)
    })?;
    let compiled = Compiled::new(program, kernel);
    let (duration, cached) = (start.elapsed(), disk.is_some_and(|disk| disk.was_hit()));
    tracing::debug!(kernel = kernel.name, ?duration, cached, "compiled");
    let name = compiled.name.clone();
    recorder::note_compilation(hardware, Compilation { name, start, duration, cached });
    Ok(Arc::new(compiled))
}
