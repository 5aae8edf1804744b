//! Loaded code.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::Arc;

pub use cudarc::driver::sys::CUfunction_attribute as FunctionAttribute;
use cudarc::driver::sys::{CUfunction, CUmodule};

use super::call::{Outcome, driver, out, thread_safe};
use super::device::Context;

/// A kernel, and the module that it is in.
pub struct Function {
    context: Arc<Context>,
    module: CUmodule,
    pub(super) raw: CUfunction,
}

thread_safe!(Function);

impl Function {
    /// # Safety
    /// The image is a whole cubin, or PTX that ends with a NUL: the driver is not told its length.
    pub unsafe fn load(context: &Arc<Context>, image: &[u8], name: &CStr) -> Outcome<Self> {
        let (image, name) = (image.as_ptr().cast(), name.as_ptr());
        // SAFETY: the caller's promise, and the out-parameters are valid.
        unsafe {
            let module = out(|module| driver!(context, cuModuleLoadData(module, image)))?;
            let mut function = Self { context: context.clone(), module, raw: null_mut() };
            function.raw = out(|raw| driver!(cuModuleGetFunction(raw, module, name)))?;
            Ok(function)
        }
    }

    pub fn attribute(&self, name: FunctionAttribute) -> Outcome<usize> {
        // SAFETY: the out-parameter is valid.
        out(|value| unsafe { driver!(self.context, cuFuncGetAttribute(value, name, self.raw)) })
            .map(|value| value.max(0) as usize)
    }

    pub fn set_attribute(&self, name: FunctionAttribute, value: usize) -> Outcome<()> {
        // SAFETY: the function is alive.
        unsafe { driver!(self.context, cuFuncSetAttribute(self.raw, name, value as i32)) }
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        let _ = self.context.synchronize();
        // SAFETY: this owns the module, and none of its code is running.
        let _ = unsafe { driver!(self.context, cuModuleUnload(self.module)) };
    }
}
