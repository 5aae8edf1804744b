//! The emitter and the back ends, on kernels that are lowered by hand.
//!
//! The tests in `cpu` need no driver. Each of the others runs on every device found;
//! `OCL_ICD_VENDORS` chooses the OpenCL drivers. A test that needs a driver is ignored by default,
//! and fails without one. One that needs more says so at the start of its name, for `--skip`:
//!
//! ```sh
//! cargo test --test drivers -- --include-ignored --skip planted_race --skip needs_
//! ```

mod arithmetic;
mod binaries;
mod control;
mod cpu;
mod functions;
mod harness;
mod memory;
mod process;
mod queue;
mod random;
mod recording;
