//! Calls to a back end's library, such as cuBLAS, in place of kernels.

use std::panic::Location;

use gridloom_backends::{Place, Task};

use super::Device;
use super::memory::tensor::Tensor;
use super::profile::CommandKind;
use super::profile::collect::CommandLabel;
use super::queue::fault_log::AccessMode;
use crate::{ErrorKind, Result};

impl Device {
    /// The name of the library that would take `task`.
    ///
    /// A handle with lowered limits uses none, since it imitates a device that only runs kernels.
    pub(crate) fn library_for(&self, task: &Task) -> Option<&'static str> {
        if self.is_limited() { None } else { self.hardware().backend.library_for(task) }
    }

    /// Queues `task` as one command, and tracks its faults. Returns false, having done nothing, if
    /// the device has no library for it or the library refuses it.
    ///
    /// # Panics
    /// Unless the tensors are large enough for the task, and no output shares its storage.
    pub(crate) fn call_library(
        &self,
        task: &Task,
        inputs: &[&Tensor],
        outputs: &[&Tensor],
        at: &'static Location<'static>,
    ) -> Result<bool> {
        let Some(name) = self.library_for(task) else { return Ok(false) };

        let (tensors, reach) = ([inputs, outputs].concat(), task.reach());
        assert_eq!(tensors.len(), reach.len(), "a task has a tensor for each place");
        let (mut places, mut accesses) = (Vec::new(), Vec::new());
        for (index, tensor) in tensors.iter().enumerate() {
            self.expect_same(tensor.device())?;
            assert!(reach[index] <= tensor.bytes(), "a task stays inside its tensors");
            let is_input = index < inputs.len();
            let shares = |other: &&Tensor| other.shares_storage_with(tensor);
            assert!(
                is_input || !tensors[..index].iter().any(shares),
                "an output shares no storage"
            );
            places.push(Place { buffer: tensor.buffer(), offset: tensor.byte_offset() });
            accesses.push(tensor.access(if is_input {
                AccessMode::Read
            } else {
                AccessMode::Overwrite
            }));
        }
        let label = CommandLabel { name, kind: CommandKind::Kernel, at, bytes: None };
        match self.hardware().queue().call_library(label, task, &places, &accesses) {
            Err(refusal) if refusal.kind() == ErrorKind::Unsupported => {
                tracing::debug!(%refusal, "using portable kernels");
                Ok(false)
            }
            queued => queued.map(|()| true),
        }
    }
}
