//! Running a planned launch.

use std::panic::Location;

use gridloom_backends::Command;
use smallvec::SmallVec;

use super::faults::{Touch, Use};
use super::handle::Device;
use super::kernels::Compiled;
use super::tensor::Tensor;
use crate::Result;

/// A launch that the planner has accepted for a device.
pub(crate) struct Launch<'a> {
    pub kernel: &'a Compiled,
    /// Dispatches. Any argument will do for the hidden fault parameters: the queue fills them in.
    pub passes: &'a mut [Command],
    /// The number of axes in the grid.
    pub rank: usize,
    pub tensors: &'a [(&'a Tensor, Use)],
    pub at: &'static Location<'static>,
}

impl Device {
    /// Queues or holds a launch as one command, and tracks its faults.
    pub(crate) fn run(&self, launch: Launch<'_>) -> Result<()> {
        let mut touches = SmallVec::<[Touch<'_>; 8]>::new();
        for (tensor, how) in launch.tensors {
            self.expect_same(tensor.device())?;
            touches.push(tensor.touch(*how));
        }
        let mut queue = self.hardware().queue();
        if launch.passes.is_empty() {
            return queue.track(&touches);
        }
        queue.launch(launch.kernel, launch.passes, launch.rank, launch.at, &touches)
    }
}
