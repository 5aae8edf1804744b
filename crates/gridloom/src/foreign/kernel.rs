//! Launching a foreign kernel.

use std::fmt;
use std::sync::Arc;

use super::argument::{Argument, Bound, bind_as_const};
use crate::lang::Element;
use crate::launch::ForeignKernel;
use crate::user_line::user_line;
use crate::{Array, Grid, Plan, Result};

/// A kernel of a [`Program`](super::Program), which it may outlive.
///
/// It is cheap to clone, and threads may launch it at the same time.
#[derive(Clone)]
pub struct Kernel(Arc<ForeignKernel>);

impl Kernel {
    pub(super) fn new(kernel: ForeignKernel) -> Self {
        Self(Arc::new(kernel))
    }

    /// The number of its parameters.
    pub fn parameter_count(&self) -> usize {
        self.0.parameter_count()
    }

    /// Starts a call, with no arguments yet.
    pub fn call(&self) -> Call<'_> {
        Call { kernel: &self.0, arguments: Bound::default() }
    }
}

/// A foreign kernel with its arguments.
#[must_use = "a kernel runs only when it is launched"]
pub struct Call<'a> {
    kernel: &'a ForeignKernel,
    arguments: Bound<'a>,
}

impl<'a> Call<'a> {
    /// Adds the next argument.
    pub fn arg(mut self, argument: impl Argument<'a>) -> Self {
        argument.bind(&mut self.arguments);
        self
    }

    /// Adds an array for a pointer that lacks `const`, but that the kernel never writes through.
    ///
    /// [`arg`](Self::arg) wants `&mut` for such a pointer, and copies an array that is shared. This
    /// takes your word instead: that the array is not written is part of what
    /// [`launch`](Self::launch) asks you to promise.
    pub fn arg_as_const<T: Element>(mut self, array: &'a Array<T>) -> Self {
        bind_as_const(array, &mut self.arguments);
        self
    }

    /// Queues the kernel to run once for each item of `grid`, and returns without waiting.
    ///
    /// The **last** axis of the grid is the kernel's dimension 0, or `x`. The kernel runs in whole
    /// groups: they divide the range, unless the grid is [`padded`](Grid::padded). On OpenCL,
    /// the grid's [`offset`](Grid::offset) is the kernel's `get_global_offset`.
    ///
    /// # Errors
    /// As for [`plan`](Self::plan), and nothing has then run or changed; `OutOfMemory` if a window
    /// or a shared array cannot be copied; `Device` if the driver fails.
    ///
    /// # Safety
    /// On this grid, padding included, the kernel has no undefined behaviour in its own language.
    /// It stays inside its arguments, writes no array that was passed without `&mut`, and leaves
    /// each `bool` 0 or 1. Each argument has its parameter's layout: only what the driver reports
    /// can be checked. Each image is read and written with the functions for its
    /// [`Channel`](super::Channel) type, and one of plain integers is not filtered linearly.
    ///
    /// The kernel runs even on an array that a fault has reached. If it trusts an array's values,
    /// as indices say, rule that out first.
    #[track_caller]
    pub unsafe fn launch(self, grid: impl Into<Grid>) -> Result<()> {
        let at = user_line();
        // SAFETY: the caller's promise.
        unsafe { self.kernel.launch(self.arguments.0, &grid.into()) }
            .map_err(|it| it.launched_at(at))
    }

    /// What [`launch`](Self::launch) would do.
    ///
    /// # Errors
    /// `Launch` for a wrong number, kind or type of argument, a grid of more than 3 axes, or a
    /// group that does not suit; `Limit` if the device cannot run the grid in one native launch,
    /// lacks the local memory, or takes fewer images or samplers; `Device` for another device's
    /// array or image; `Unsupported` for an offset or a sampler on CUDA, or for an image whose
    /// format does not allow the parameter's access; `InvalidInput` for a sampler that repeats
    /// without normalised coordinates.
    pub fn plan(&self, grid: impl Into<Grid>) -> Result<Plan> {
        self.kernel.describe(&self.arguments.0, &grid.into())
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.0.name()).finish()
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("kernel", &self.kernel.name()).finish_non_exhaustive()
    }
}
