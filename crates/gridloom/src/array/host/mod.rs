//! Evaluating expressions, and moving their elements to and from the host.

mod bytes;
mod convert;
mod eval;
mod read_later;

pub use eval::{Outputs, device_of, eval};
pub use read_later::PendingRead;
