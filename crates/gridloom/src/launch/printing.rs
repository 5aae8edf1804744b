//! Launches that print through a log, which the host turns into text.

use std::io::{self, Write as _};
use std::panic::Location;

use gridloom_ir::Kernel;
use gridloom_ir::lower::PrintLog;

use super::argument::Binding;
use crate::Result;
use crate::device::{AccessMode, Device, Tensor};

/// The size of a log, unless the device has little memory.
const LOG_BYTES: usize = 16 << 20;

/// Makes a source kernel print to a log that fits the device.
pub(super) fn attach(kernel: &mut Kernel, device: &Device) -> PrintLog {
    let limits = &device.backend_info().limits;
    let bytes = LOG_BYTES.min(limits.allocation_bytes.min(limits.memory_bytes) / 4);
    PrintLog::attach(kernel, (bytes / size_of::<u32>()) as u32)
}

/// Calls `launch` with a log after the other arguments, waits for it, and prints the log.
#[cold]
pub(super) fn run(
    log: &PrintLog,
    device: &Device,
    bindings: &[Binding<'_>],
    at: &'static Location<'static>,
    launch: impl FnOnce(&[Binding<'_>]) -> Result<()>,
) -> Result<()> {
    let buffer = Tensor::uninit(device, &[log.words()], size_of::<u32>())?;
    buffer.window(0, &[1]).fill_with_zeros()?;
    launch(&[bindings, &[Binding::Tensor(&buffer, AccessMode::Write)]].concat())?;
    let read = |first, count| -> Result<Vec<u32>> {
        let mut words = vec![0; count];
        // What a launch prints matters most when it faults.
        let part = buffer.window(first, &[count]).with_own_fault_state();
        part.read(bytemuck::cast_slice_mut(&mut words), at)?;
        Ok(words)
    };
    let used = (read(0, 1)?[0] as usize).min(log.words() - 1);
    let mut text = log.text(&read(1, used)?);
    if log.is_full(used) {
        text += &format!("\n[the launch at {at} has printed all that one launch can]\n");
    }
    // A closed output is not the kernel's failure.
    let _ = io::stdout().write_all(text.as_bytes());
    Ok(())
}
