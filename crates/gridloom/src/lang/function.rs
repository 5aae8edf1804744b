//! A device function as the fuser sees it.

use std::any::TypeId;

use gridloom_ir::{Builder, Value};

use crate::Result;

/// One instance of a `#[device_fn]` whose parameters and result are elements.
#[derive(Clone, Copy)]
pub struct Function {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    /// Appends the body: the leaves of all the arguments in, the leaves of the result out.
    pub(crate) inline: fn(&mut Builder, &[Value]) -> Result<Vec<Value>>,
}
