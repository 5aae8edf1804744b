//! Loaded code.

use std::ffi::CStr;
use std::sync::Arc;

use super::Outcome;
use super::call::{out, thread_safe};
use super::device::Context;
pub use crate::cuda::sys::driver::CUfunction_attribute as FunctionAttribute;
use crate::cuda::sys::driver::{CUfunction, CUmodule};

/// A compiled program, with its variables.
pub struct Module {
    context: Arc<Context>,
    raw: CUmodule,
}

/// A kernel, and the module that it is in.
pub struct Function {
    module: Arc<Module>,
    pub(super) raw: CUfunction,
}

thread_safe!(Module, Function);

impl Module {
    /// # Safety
    /// The image is a whole cubin, or PTX that ends with a NUL: the driver is not told its length.
    pub unsafe fn load(context: &Arc<Context>, image: &[u8]) -> Outcome<Arc<Self>> {
        let image = image.as_ptr().cast();
        // SAFETY: the caller's promise, and the out-parameter is valid.
        let raw = out(|module| unsafe { context.enter()?.cuModuleLoadData(module, image) })?;
        Ok(Arc::new(Self { context: context.clone(), raw }))
    }
}

impl Function {
    /// A function in a module of its own.
    ///
    /// # Safety
    /// As for [`Module::load`].
    pub unsafe fn load(context: &Arc<Context>, image: &[u8], name: &CStr) -> Outcome<Self> {
        // SAFETY: the caller's promise.
        Self::of(&unsafe { Module::load(context, image) }?, name)
    }

    pub fn of(module: &Arc<Module>, name: &CStr) -> Outcome<Self> {
        // SAFETY: the module is alive, the name is a C string, and the out-parameter is valid.
        let raw = out(|raw| unsafe {
            module.context.enter()?.cuModuleGetFunction(raw, module.raw, name.as_ptr())
        })?;
        Ok(Self { module: module.clone(), raw })
    }

    pub fn attribute(&self, name: FunctionAttribute) -> Outcome<usize> {
        // SAFETY: the out-parameter is valid.
        out(|value| unsafe {
            self.module.context.enter()?.cuFuncGetAttribute(value, name, self.raw)
        })
        .map(|value| value.max(0) as usize)
    }

    pub fn set_attribute(&self, name: FunctionAttribute, value: usize) -> Outcome<()> {
        // SAFETY: the function is alive.
        unsafe { self.module.context.enter()?.cuFuncSetAttribute(self.raw, name, value as i32) }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let _ = self.context.synchronize();
        // SAFETY: this owns the module, and none of its code is running.
        self.context.clean_up(|driver| unsafe { driver.cuModuleUnload(self.raw) });
    }
}
