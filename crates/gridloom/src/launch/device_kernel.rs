//! A kernel as lowered for one device, with its variants.
//!
//! A variant serves one kind of grid. For example, a range of 1,000 in groups of 64 needs a variant
//! that stops the last 24 items. A range of 1,024 gets one without that test.

use std::sync::{Arc, Mutex, OnceLock};

use gridloom_ir::analysis::{Features, Stage, buffers_deciding_loops, verify};
use gridloom_ir::lower::{ExecutionModel, Lowering, PrintLog, Variant};
use gridloom_ir::{Kernel, ParamId};

use super::parameters::ParameterSize;
use super::printing;
use crate::device::{CompiledKernel, Device, lock};
use crate::{Error, ErrorKind, Result};

pub(super) struct DeviceKernel {
    pub lowering: Lowering,
    /// Buffers whose values decide when a loop ends, so that faulted data could make it endless.
    pub deciding_loops: Vec<ParamId>,
    pub print_log: Option<Arc<PrintLog>>,
    variants: Mutex<Vec<Arc<LoweredKernel>>>,
}

/// One variant of a kernel on one device.
pub(super) struct LoweredKernel {
    pub variant: Variant,
    pub kernel: Kernel,
    pub parameters: ParameterSize,
    compiled: OnceLock<Arc<CompiledKernel>>,
}

impl DeviceKernel {
    /// Refuses a kernel that needs a feature that the device lacks.
    pub(super) fn new(source: &Kernel, features: Features, device: &Device) -> Result<Self> {
        let (info, name) = (device.backend_info(), &source.name);
        let lacking = [
            ("f64", features.f64 && !info.limits.f64),
            ("64-bit atomics", features.atomics_64 && !info.limits.atomics_64),
        ];
        if let Some((feature, _)) = lacking.into_iter().find(|&(_, lacks)| lacks) {
            let message =
                format!("kernel `{name}` uses {feature}, which {device} does not support");
            let error = Error::new(ErrorKind::Unsupported, message);
            return Err(match device.is_limited() {
                true => error,
                false => error.with_note("the CPU device does: set GRIDLOOM_DEVICE=cpu to use it"),
            });
        }
        let sizes = [
            ("constant tables", features.constant_bytes, info.limits.constant_bytes),
            ("private arrays in each item", features.private_bytes, info.limits.private_bytes),
        ];
        if let Some((what, bytes, limit)) =
            sizes.into_iter().find(|(_, bytes, limit)| bytes > limit)
        {
            let message =
                format!("kernel `{name}` needs {bytes} bytes of {what}, but {device} has {limit}");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let (mut kernel, target) = (source.clone(), info.target());
        // Items in lock step run on the host, and print as they go.
        let print_log = (features.prints && target.execution == ExecutionModel::Threads)
            .then(|| Arc::new(printing::attach(&mut kernel, device)));
        let (lowering, deciding_loops) =
            (Lowering::new(kernel, target), buffers_deciding_loops(source));
        Ok(Self { lowering, deciding_loops, print_log, variants: Mutex::default() })
    }

    pub(super) fn lowered(&self, variant: Variant) -> Arc<LoweredKernel> {
        let mut variants = lock(&self.variants);
        if let Some(known) = variants.iter().find(|known| known.variant == variant) {
            return known.clone();
        }
        let kernel = self.lowering.finish(variant);
        debug_assert_eq!(verify(&kernel, Stage::Lowered), Ok(()));
        let parameters = ParameterSize::of(&kernel.params);
        let lowered = LoweredKernel { variant, kernel, parameters, compiled: OnceLock::new() };
        variants.push_mut(Arc::new(lowered)).clone()
    }
}

impl LoweredKernel {
    pub(super) fn compiled(&self, device: &Device) -> Result<&Arc<CompiledKernel>> {
        if let Some(compiled) = self.compiled.get() {
            return Ok(compiled);
        }
        let compiled = device.compile(&self.kernel)?;
        Ok(self.compiled.get_or_init(|| compiled))
    }
}
