//! Compiling kernels, through a cache in memory and one on disk.

pub(super) mod cache;
pub(super) mod disk;
mod parallel;
