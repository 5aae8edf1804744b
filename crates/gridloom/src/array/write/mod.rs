//! Writing to arrays that exist already.

mod assign;
mod eval_into;
mod undo;
mod update;
pub(super) mod window;

pub use eval_into::{Targets, eval_into};
pub use window::WindowMut;
