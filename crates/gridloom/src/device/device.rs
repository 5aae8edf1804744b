//! The handle to a device.

use std::fmt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use gridloom_backends::{self as backend};
use gridloom_ir as ir;

use super::compile::cache::CompiledKernel;
use super::extensions::Extensions;
use super::hardware::Hardware;
use super::info::DeviceInfo;
use super::limits::Limits;
use super::profile::Profile;
use super::profile::collect;
use super::queue::fault_log;
use super::{HardwareId, lock};
use crate::{Error, ErrorKind, Result};

/// A place to keep arrays and run kernels, with one in-order queue.
///
/// It is cheap to clone and can be shared between threads. Handles to one device are equal when
/// their limits are, and only the arrays of equal handles can be used together.
#[derive(Clone)]
pub struct Device(Arc<Handle>);

struct Handle {
    id: HandleId,
    hardware: &'static Hardware,
    info: DeviceInfo,
    /// The name of the preset that lowered the limits, for messages.
    profile: Option<&'static str>,
    bytes_in_use: AtomicUsize,
    extensions: Extensions,
    reclaimers: Mutex<Vec<Reclaim>>,
}

/// Frees memory that a layer above can do without, and says whether there was any.
type Reclaim = fn(&Device) -> bool;

/// Identifies a handle without keeping it alive. No id is used twice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct HandleId(u64);

/// The live handles, so that asking for the same limits again gives the same handle.
static HANDLES: Mutex<Vec<(HardwareId, Limits, Weak<Handle>)>> = Mutex::new(Vec::new());

/// How much of a device's memory is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryUsage {
    in_use: usize,
    pooled: usize,
}

impl MemoryUsage {
    /// Bytes of the live arrays of this handle and those equal to it.
    pub fn in_use(&self) -> usize {
        self.in_use
    }

    /// Bytes that the device keeps for reuse, whichever handle freed them.
    pub fn pooled(&self) -> usize {
        self.pooled
    }
}

impl Device {
    pub(super) fn unlimited(hardware: &'static Hardware) -> Self {
        Self::with_limits(hardware, hardware.info.limits(), None)
    }

    fn with_limits(
        hardware: &'static Hardware,
        limits: &Limits,
        profile: Option<&'static str>,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut handles = lock(&HANDLES);
        let mut equal = handles.iter().filter(|(id, own, _)| *id == hardware.id && own == limits);
        Self(equal.find_map(|(.., handle)| handle.upgrade()).unwrap_or_else(|| {
            let handle = Arc::new(Handle {
                id: HandleId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
                hardware,
                info: hardware.info.held_to(limits),
                profile,
                bytes_in_use: AtomicUsize::new(0),
                extensions: Extensions::default(),
                reclaimers: Mutex::default(),
            });
            handles.push((hardware.id, limits.clone(), Arc::downgrade(&handle)));
            handle
        }))
    }

    /// This device, held to the lower of its own limits and `limits`, features included, so that
    /// it refuses what a smaller device would. A lower sub-group width gives a width of 1.
    ///
    /// The two handles share a queue and compiled kernels, but not arrays.
    ///
    /// ```
    /// use gridloom::{Device, Limits};
    ///
    /// let phone = Device::cpu().limited_to(&Limits::profile("mali-g610")?);
    /// assert!(!phone.limits().has_f64());
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[must_use]
    pub fn limited_to(&self, limits: &Limits) -> Self {
        let lowered = self.limits().lowered_to(limits);
        let profile = limits.profile_name().filter(|_| !self.is_limited());
        Self::with_limits(self.0.hardware, &lowered, profile)
    }

    /// Whether this handle's limits are lower than the device's own.
    pub fn is_limited(&self) -> bool {
        self.limits() != self.0.hardware.info.limits()
    }

    /// The name that the device reports.
    pub fn name(&self) -> &str {
        self.0.info.name()
    }

    /// What a launch through this handle may ask for.
    pub fn limits(&self) -> &Limits {
        self.0.info.limits()
    }

    /// Its interface, kind, versions and departures from Rust's semantics.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Waits for all work queued so far.
    ///
    /// # Errors
    /// The earliest fault among the calling thread's launches since its last `sync`, or `Device`
    /// if the driver has failed.
    pub fn sync(&self) -> Result<()> {
        self.0.hardware.finish()?;
        fault_log::take_unreported(self.0.hardware.id).map_or(Ok(()), Err)
    }

    /// Runs `work`, and times each command that the calling thread gives this device meanwhile.
    ///
    /// Waits for those commands to end. Graphs run as plain launches while they are profiled, since
    /// no driver times the kernels inside a native graph.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// let device = Device::best()?;
    /// let (_, profile) = device.profile(|| Expr::<f32>::arange(&device, 1000).sqrt().eval())?;
    /// assert_eq!(profile.commands().len(), 1);
    /// println!("{profile}");
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// Whatever `work` returns, or `Device` if the driver fails.
    pub fn profile<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<(R, Profile)> {
        let scope = collect::ProfileScope::begin(self.0.hardware.id);
        let result = work()?;
        Ok((result, scope.end(self.to_string())?))
    }

    /// How much memory arrays take, and how much is kept for reuse.
    pub fn memory(&self) -> MemoryUsage {
        let in_use = self.0.bytes_in_use.load(Ordering::Relaxed);
        MemoryUsage { in_use, pooled: self.0.hardware.pool.pooled_bytes() }
    }

    /// Gives the memory that is kept for reuse back to the driver.
    pub fn trim_memory(&self) {
        self.0.hardware.pool.trim();
    }

    pub(crate) fn handle_id(&self) -> HandleId {
        self.0.id
    }

    /// What the back end reports, with this handle's limits.
    pub(crate) fn backend_info(&self) -> &backend::Info {
        &self.0.info.reported
    }

    /// This handle's one `T`, made on first use. A `T` must hold no `Device` or `Tensor`: that
    /// cycle would keep the handle alive for ever.
    pub(crate) fn extension<T: Default + Send + Sync + 'static>(&self) -> &T {
        self.0.extensions.get()
    }

    /// Has `reclaim` called before an allocation fails for lack of memory.
    pub(crate) fn on_shortage(&self, reclaim: Reclaim) {
        let mut reclaimers = lock(&self.0.reclaimers);
        if !reclaimers.iter().any(|&known| std::ptr::fn_addr_eq(known, reclaim)) {
            reclaimers.push(reclaim);
        }
    }

    pub(super) fn reclaim(&self) -> bool {
        let reclaimers = lock(&self.0.reclaimers).clone();
        reclaimers.into_iter().fold(false, |freed, reclaim| reclaim(self) | freed)
    }

    /// Compiles a lowered kernel, unless it is cached in memory or on disk.
    pub(crate) fn compile(&self, lowered: &ir::Kernel) -> Result<Arc<CompiledKernel>> {
        let Hardware { id, backend, kernels, .. } = self.0.hardware;
        kernels.get(*id, &**backend, lowered)
    }

    /// The source that the driver would be given, if it takes any.
    pub(crate) fn source(&self, lowered: &ir::Kernel) -> Option<String> {
        self.0.hardware.backend.source(lowered)
    }

    /// Refuses to mix the arrays of two handles.
    #[inline]
    pub(crate) fn expect_same(&self, other: &Self) -> Result<()> {
        if self == other { Ok(()) } else { Err(self.refuse_arrays_of(other)) }
    }

    #[cold]
    fn refuse_arrays_of(&self, other: &Self) -> Error {
        let message = format!("an array on {other} cannot be used with arrays on {self}");
        Error::new(ErrorKind::Device, message)
    }

    pub(super) fn hardware(&self) -> &'static Hardware {
        self.0.hardware
    }

    pub(super) fn bytes_in_use(&self) -> &AtomicUsize {
        &self.0.bytes_in_use
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let mut handles = lock(&HANDLES);
        handles.retain(|(.., handle)| handle.strong_count() > 0);
        let was_last = handles.iter().all(|(id, ..)| *id != self.hardware.id);
        drop(handles);
        if was_last {
            // Drivers crash if the process ends while their threads still compile or run kernels.
            if let Err(error) = self.hardware.finish() {
                tracing::warn!("{error}");
            }
            self.hardware.pool.trim();
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = &self.0.info;
        let name = (!info.reported.is_built_in).then(|| info.name().to_owned());
        let limited = self.is_limited().then(|| match self.0.profile {
            Some(profile) => format!("limited to {profile}"),
            None => "with lowered limits".to_owned(),
        });
        let remarks: Vec<_> = name.into_iter().chain(limited).collect();
        if remarks.is_empty() {
            f.pad(info.id())
        } else {
            f.pad(&format!("{} ({})", info.id(), remarks.join(", ")))
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
