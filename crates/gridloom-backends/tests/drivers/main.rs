//! The emitter and the OpenCL and CUDA back ends, on kernels that are lowered by hand.
//!
//! Each test runs on every device found; `OCL_ICD_VENDORS` chooses the OpenCL drivers.

mod arithmetic;
mod binaries;
mod control;
mod harness;
mod memory;
mod process;
mod queue;
mod random;
mod recording;
