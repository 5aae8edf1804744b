//! A kernel as lowered for one device, with its variants.

use std::sync::{Arc, OnceLock};

use gridloom_ir::DriverBug;
use gridloom_ir::Kernel;
use gridloom_ir::analysis::{Features, Stage, verify};
use gridloom_ir::lower::{Lowering, Variant};

use super::parameters::ParameterSize;
use crate::device::{CompiledKernel, Device};
use crate::{Error, ErrorKind, Result};

/// A short list that only grows, so that it is read without a lock.
pub(super) struct Shelf<K, V>(OnceLock<Box<(K, V, Self)>>);

impl<K, V> Default for Shelf<K, V> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<K: Copy + PartialEq, V> Shelf<K, V> {
    pub(super) fn get(&self, key: K, make: impl Fn() -> V) -> &V {
        let mut shelf = self;
        loop {
            let (found, value, rest) =
                &**shelf.0.get_or_init(|| Box::new((key, make(), Self::default())));
            if *found == key {
                return value;
            }
            shelf = rest;
        }
    }
}

pub(super) struct DeviceKernel {
    pub lowering: Lowering,
    variants: Shelf<Variant, LoweredKernel>,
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
            ("printing", features.prints && info.bugs.has(DriverBug::CannotPrint)),
        ];
        if let Some((feature, _)) = lacking.into_iter().find(|&(_, lacks)| lacks) {
            let message =
                format!("kernel `{name}` uses {feature}, which {device} does not support");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let (bytes, limit) = (features.constant_bytes, info.limits.constant_bytes);
        if bytes > limit {
            let message = format!(
                "kernel `{name}` needs {bytes} bytes of constant tables, but {device} has {limit}"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let lowering = Lowering::new(source.clone(), info.target());
        Ok(Self { lowering, variants: Shelf::default() })
    }

    pub(super) fn lowered(&self, variant: Variant) -> &LoweredKernel {
        self.variants.get(variant, || {
            let kernel = self.lowering.finish(variant);
            debug_assert_eq!(verify(&kernel, Stage::Lowered), Ok(()));
            let parameters = ParameterSize::of(&kernel.params);
            LoweredKernel { variant, kernel, parameters, compiled: OnceLock::new() }
        })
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
