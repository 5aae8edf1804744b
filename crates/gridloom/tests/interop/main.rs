//! Other people's kernels on gridloom's arrays, and gridloom's kernels in other people's programs.

#[path = "../common/mod.rs"]
mod common;

mod building;
mod exported;
mod exporting;
mod hosts;
mod launching;
mod mistakes;
mod native;
mod spirv;
mod support;
