//! A kernel with its arguments, ready to launch.

use std::any::TypeId;
use std::fmt;
use std::panic::Location;
use std::rc::Rc;
use std::sync::{Arc, PoisonError, RwLock};

use gridloom_ir as ir;
use rustc_hash::FxHashMap;

use super::argument::{Argument, Arguments, Binding, StridedView};
use super::grid::Grid;
use super::plan::Plan;
use super::recent::{self, CachedPlan};
use super::traced_kernel::TracedKernel;
use crate::device::Device;
use crate::user_line::user_line;
use crate::{Error, ErrorKind, Result};

/// A kernel with its arguments. Calling a `#[kernel]` function gives one.
///
/// It runs on the device of its arrays, which must all be on the same one.
#[must_use = "a kernel runs only when it is launched"]
pub struct Call<'a> {
    identity: TypeId,
    trace: Trace,
    arguments: Arguments<'a>,
    strided: Vec<StridedView>,
    /// Why an argument could not be made.
    mistake: Option<Error>,
    device: Option<&'a Device>,
}

type Trace = fn(&[StridedView]) -> Result<ir::Kernel>;

/// The kernels that have been traced for a device handle.
#[derive(Default)]
struct TracedKernels(RwLock<FxHashMap<KernelKey, Arc<TracedKernel>>>);

type KernelKey = (TypeId, Vec<StridedView>);

impl<'a> Call<'a> {
    #[inline(always)]
    pub(crate) fn new(identity: TypeId, trace: Trace) -> Self {
        let (arguments, strided) = (Arguments::new(), Vec::new());
        Self { identity, trace, arguments, strided, mistake: None, device: None }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, argument: Argument<'a>) {
        self.arguments.push(argument);
    }

    /// Passes the part of `whole` that starts at `offset`, counted in elements as the strides are.
    pub(crate) fn push_strided(
        &mut self,
        whole: Argument<'a>,
        offset: i64,
        axes: impl Iterator<Item = (usize, i64)>,
    ) {
        let axes = axes.flat_map(|(extent, stride)| [extent as i64, stride]);
        let words: Vec<i64> = [offset].into_iter().chain(axes).collect();
        let (position, has_dense_rows) = (self.arguments.iter().len(), words.last() == Some(&1));
        self.strided.push(StridedView { position, has_dense_rows });
        self.push(whole);
        self.push(Argument::Value(bytemuck::cast_slice(&words).into()));
    }

    /// Keeps the first mistake in making the arguments, for the launch to return.
    pub(crate) fn fail(&mut self, mistake: Error) {
        self.mistake.get_or_insert(mistake);
    }

    /// Names the device, which a kernel that takes no array needs.
    pub fn on(self, device: &'a Device) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Runs the kernel once for each item of `grid`. On CUDA and OpenCL it only queues the work;
    /// the CPU device has finished when this returns.
    ///
    /// It waits only if the kernel prints, or if an array that decides when one of its loops ends
    /// may have a fault.
    ///
    /// # Errors
    /// `Launch` if the grid does not suit the kernel, `Limit` or `Unsupported` if they do not suit
    /// the device, `Shape` for an array of the wrong rank, `Device` for arrays of two devices,
    /// `Compile` or `OutOfMemory`. Nothing has then run or changed. Never a fault: those come out
    /// of later reads and of [`Device::sync`].
    #[track_caller]
    #[inline]
    pub fn launch(mut self, grid: impl Into<Grid>) -> Result<()> {
        let at = user_line();
        self.try_launch(&grid.into(), at).map_err(|error| error.launched_at(at))
    }

    /// What [`launch`](Self::launch) would do, or the error that it would give.
    ///
    /// This compiles the kernel, since some limits depend on the compiled code, but runs nothing.
    ///
    /// # Errors
    /// As [`launch`](Self::launch).
    pub fn plan(&self, grid: impl Into<Grid>) -> Result<Plan> {
        let device = self.device()?;
        let traced = self.traced(device)?;
        self.arguments.with_bindings(|bindings| traced.describe(device, bindings, &grid.into()))
    }

    /// The OpenCL C or CUDA C that a launch on `grid` would compile. The CPU device has none.
    ///
    /// # Errors
    /// As [`launch`](Self::launch), but nothing is compiled, so a kernel that a driver refuses can
    /// be read.
    pub fn source(&self, grid: impl Into<Grid>) -> Result<Option<String>> {
        self.inspect(&grid.into(), Device::source)
    }

    /// The optimised IR that a launch on `grid` would run. The text is for reading, and its form
    /// may change in any release.
    ///
    /// # Errors
    /// As [`source`](Self::source).
    pub fn ir(&self, grid: impl Into<Grid>) -> Result<String> {
        self.inspect(&grid.into(), |_, kernel| kernel.to_string())
    }

    /// The kernel, traced afresh and for no device.
    pub(crate) fn trace(&self) -> Result<TracedKernel> {
        self.check_mistake()?;
        TracedKernel::new((self.trace)(&self.strided)?)
    }

    /// The positions of the arguments that are generators.
    pub(crate) fn generators(&self) -> Vec<usize> {
        let is_generator = |(_, it): &(_, &Argument<'_>)| matches!(it, Argument::Streams { .. });
        self.arguments.iter().enumerate().filter(is_generator).map(|(index, _)| index).collect()
    }

    fn inspect<T>(&self, grid: &Grid, read: impl FnOnce(&Device, &ir::Kernel) -> T) -> Result<T> {
        let device = self.device()?;
        let traced = self.traced(device)?;
        self.arguments.with_bindings(|bindings| {
            Ok(read(device, &traced.lower(device, bindings, grid)?.kernel))
        })
    }

    #[track_caller]
    fn try_launch(&mut self, grid: &Grid, at: &'static Location<'static>) -> Result<()> {
        let is_shared = |argument: &mut Argument<'_>| match argument {
            Argument::Write(target) => !target.is_writable(),
            _ => false,
        };
        if self.arguments.iter_mut().any(is_shared) {
            self.unshare(grid)?;
        }
        let device = self.device()?;
        let items = self.arguments.with_bindings(|bindings| {
            let plan = &self.cached_plan(device, bindings, grid)?.plan;
            let items = plan.items as u64;
            if items > 0 { plan.run(device, bindings, at).map(|()| items) } else { Ok(0) }
        })?;
        for argument in self.arguments.iter_mut() {
            if let Argument::Streams { next, .. } = argument {
                **next += items;
            }
        }
        Ok(())
    }

    /// Copies on write: gives each output that shares its storage a storage of its own. Plans
    /// first, so that a launch that is refused or empty copies nothing.
    #[cold]
    #[track_caller]
    fn unshare(&mut self, grid: &Grid) -> Result<()> {
        let device = self.device()?;
        let cached_plan = self.arguments.with_bindings(|it| self.cached_plan(device, it, grid))?;
        for argument in self.arguments.iter_mut().filter(|_| cached_plan.plan.items > 0) {
            if let Argument::Write(target) = argument {
                target.unshare()?;
            }
        }
        Ok(())
    }

    /// Checks the arguments, plans and compiles: every step of a launch that can refuse it.
    #[inline]
    fn cached_plan(
        &self,
        device: &Device,
        bindings: &[Binding<'_>],
        grid: &Grid,
    ) -> Result<Rc<CachedPlan>> {
        let kernel = (self.identity, &*self.strided);
        let cached_plan = recent::plan(kernel, || self.traced(device), device, bindings, grid)?;
        let items = cached_plan.plan.items as u64;
        let runs_out = |binding: &Binding<'_>| match binding {
            Binding::Streams([_, next]) => next.checked_add(items).is_none(),
            _ => false,
        };
        if bindings.iter().any(runs_out) {
            let message = format!("the generator has fewer than {items} streams left");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(cached_plan)
    }

    #[inline]
    fn check_mistake(&self) -> Result<()> {
        self.mistake.clone().map_or(Ok(()), Err)
    }

    fn device(&self) -> Result<&Device> {
        self.check_mistake()?;
        let of_arrays =
            || self.arguments.iter().find_map(|argument| Some(argument.tensor()?.device()));
        match self.device.or_else(of_arrays) {
            Some(device) => Ok(device),
            None => {
                let name = (self.trace)(&[])?.name;
                let message = format!(
                    "kernel `{name}` takes no array, so name its device with `.on(&device)`"
                );
                Err(Error::new(ErrorKind::Launch, message))
            }
        }
    }

    fn traced(&self, device: &Device) -> Result<Arc<TracedKernel>> {
        let TracedKernels(kernels) = device.extension();
        let key = (self.identity, self.strided.clone());
        if let Some(known) = kernels.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(known.clone());
        }
        let traced = Arc::new(self.trace()?);
        let mut kernels = kernels.write().unwrap_or_else(PoisonError::into_inner);
        Ok(kernels.entry(key).or_insert(traced).clone())
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").finish_non_exhaustive()
    }
}
