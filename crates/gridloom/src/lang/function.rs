//! A device function as the fuser sees it.

use std::any::TypeId;

use gridloom_ir::{Builder, SourceLine, Value};

use crate::Result;

/// Where a trace starts. It stands for the line that maps a function, so a `#[track_caller]` function
/// reports its faults here, and the fuser puts that line in its place.
pub(crate) const MAP_CALLER: SourceLine = SourceLine { file: "", line: 0, column: 0 };

/// One instance of a `#[device_fn]` whose parameters and result are elements.
#[derive(Clone, Copy)]
pub struct Function {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    /// Appends the body: the leaves of all the arguments in, the leaves of the result out.
    pub(crate) inline: fn(&mut Builder, &[Value]) -> Result<Vec<Value>>,
}
