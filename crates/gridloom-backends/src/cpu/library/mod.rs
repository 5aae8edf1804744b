//! The tasks that the CPU device gives to Rust's own libraries.
//!
//! Each library runs on one thread, and the engine shares out pieces of the task.

mod matmul;
mod sort;

use super::engine::{Engine, address};
use crate::{Place, Result, Task};

pub fn name_for(task: &Task) -> Option<&'static str> {
    match task {
        Task::Matmul(element, _) => matmul::supports(*element).then_some("gemm"),
        Task::Sort(_) => Some("sort"),
    }
}

/// # Safety
/// As for [`Backend::call_library`](crate::Backend::call_library).
pub unsafe fn call(engine: &mut Engine, task: &Task, places: &[Place]) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        match task {
            Task::Matmul(element, task) => matmul::run(engine, *element, task, places),
            Task::Sort(task) => sort::run(engine, task, places)?,
        }
    }
    Ok(())
}

/// The address of the element that lies `index` elements past a place.
fn element<T>(place: &Place, index: usize) -> *mut T {
    address(place.buffer, place.offset).cast::<T>().wrapping_add(index)
}
