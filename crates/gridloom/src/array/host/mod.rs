//! Evaluating expressions, and moving their elements to and from the host.

mod convert;
mod eval;
mod read_later;
pub(crate) mod to_device;

pub use eval::{Outputs, eval};
pub use read_later::PendingRead;
