//! Where a program has no way to start itself again, a driver meets each SPIR-V module untried.

use crate::{Info, Result};

/// There is no hook to link on this system.
pub fn link_spirv_trial() {}

pub fn rehearse(_device: &Info, _module: &[u8], _options: &str) -> Result<()> {
    Ok(())
}
