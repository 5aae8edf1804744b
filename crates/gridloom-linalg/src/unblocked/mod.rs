//! The textbook factorisations of one matrix, as device code.
//!
//! Each is written once, for any [`Matrix`] and any [`Team`]. The same code therefore runs in one
//! item's registers, in a group's local memory, and on a tall panel in global memory.

pub mod elimination;
pub mod householder;
pub mod jacobi;
mod matrix;
mod team;

pub use self::matrix::{Matrix, Scratch, fill, for_each_element, set_identity};
pub use self::team::Team;
