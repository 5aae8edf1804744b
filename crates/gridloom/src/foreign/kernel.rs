//! Launching a foreign kernel.

use std::fmt;
use std::sync::Arc;

use super::argument::Argument;
use crate::launch::{ForeignArguments, ForeignKernel};
use crate::user_line::user_line;
use crate::{Grid, Plan, Result};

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
        Call { kernel: &self.0, arguments: ForeignArguments::default() }
    }
}

/// A foreign kernel with its arguments.
#[must_use = "a kernel runs only when it is launched"]
pub struct Call<'a> {
    kernel: &'a ForeignKernel,
    arguments: ForeignArguments<'a>,
}

impl<'a> Call<'a> {
    /// Adds the next argument.
    pub fn arg(mut self, argument: impl Argument<'a>) -> Self {
        let bound = argument.bind();
        self.arguments.push(bound.0, bound.1);
        self
    }

    /// Queues the kernel to run once for each item of `grid`, and returns without waiting.
    ///
    /// The **last** axis of the grid is the kernel's dimension 0, or `x`. The kernel runs in whole
    /// groups: they divide the range, unless the grid is [`padded`](Grid::padded).
    ///
    /// # Errors
    /// As for [`plan`](Self::plan), and nothing has then run or changed; `OutOfMemory` if a window
    /// or a shared array cannot be copied; `Device` if the driver fails.
    ///
    /// # Safety
    /// On this grid, padding included, the kernel has no undefined behaviour in its own language.
    /// It stays inside its arguments, writes no array that was passed without `&mut`, and leaves
    /// each `bool` 0 or 1. Each argument has its parameter's layout: only what the driver reports
    /// can be checked.
    ///
    /// The kernel runs even on an array that a fault has reached. If it trusts an array's values,
    /// as indices say, rule that out first.
    #[track_caller]
    pub unsafe fn launch(self, grid: impl Into<Grid>) -> Result<()> {
        let at = user_line();
        // SAFETY: the caller's promise.
        unsafe { self.kernel.launch(self.arguments, &grid.into()) }.map_err(|it| it.launched_at(at))
    }

    /// What [`launch`](Self::launch) would do.
    ///
    /// # Errors
    /// `Launch` for a wrong number, kind or type of argument, or a group that does not suit;
    /// `Limit` if the device cannot run the grid in one native launch or lacks the local memory;
    /// `Device` for another device's array; `Unsupported` for a grid with an offset.
    pub fn plan(&self, grid: impl Into<Grid>) -> Result<Plan> {
        self.kernel.describe(&self.arguments, &grid.into())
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
