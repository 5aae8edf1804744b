//! Loaded code.

use std::ffi::CStr;
use std::sync::Arc;

pub use cudarc::driver::sys::CUfunction_attribute as FunctionAttribute;
use cudarc::driver::sys::{CUfunction, CUmodule};

use super::call::{Outcome, driver, out, thread_safe};
use super::device::Context;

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
        let raw = out(|module| unsafe { driver!(context, cuModuleLoadData(module, image)) })?;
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
            driver!(module.context, cuModuleGetFunction(raw, module.raw, name.as_ptr()))
        })?;
        Ok(Self { module: module.clone(), raw })
    }

    pub fn attribute(&self, name: FunctionAttribute) -> Outcome<usize> {
        // SAFETY: the out-parameter is valid.
        out(|value| unsafe {
            driver!(self.module.context, cuFuncGetAttribute(value, name, self.raw))
        })
        .map(|value| value.max(0) as usize)
    }

    pub fn set_attribute(&self, name: FunctionAttribute, value: usize) -> Outcome<()> {
        // SAFETY: the function is alive.
        unsafe { driver!(self.module.context, cuFuncSetAttribute(self.raw, name, value as i32)) }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let _ = self.context.synchronize();
        // SAFETY: this owns the module, and none of its code is running.
        let _ = unsafe { driver!(self.context, cuModuleUnload(self.raw)) };
    }
}
