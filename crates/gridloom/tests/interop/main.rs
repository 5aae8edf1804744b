//! Other people's kernels on gridloom's arrays, and gridloom's kernels in other people's programs.
//!
//! A test that needs a driver is ignored by default, and fails without one. One that needs more says
//! so at the start of its name, for `--skip`:
//!
//! ```sh
//! cargo test --test interop -- --include-ignored --skip needs_cuda --skip needs_tools
//! ```

#[path = "../common/mod.rs"]
mod common;

mod building;
mod exported;
mod exporting;
mod hosts;
mod images;
mod launching;
mod mistakes;
mod native;
mod spirv;
mod support;
