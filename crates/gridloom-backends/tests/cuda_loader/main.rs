//! How the CUDA back end finds and calls its libraries. Mocks stand in for them, so no GPU is
//! needed.
//!
//! The tests with the real NVRTCs of `scripts/install-drivers` run with `--ignored`.

#![cfg(target_os = "linux")]

mod calls;
mod choice;
mod machine;

use std::sync::Arc;

use gridloom_backends::{Backend, Program, cuda};
use gridloom_ir::{Access, Builder, Kernel, Memory, NativeQuery, Op, ParamKind, Scalar};

use self::machine::{Mock, nvrtc};

const PASCAL: u32 = 61;
const HOPPER: u32 = 90;

fn nvrtc_12() -> Mock {
    nvrtc([12, 9], "50,61,75,90,120")
}

fn nvrtc_13() -> Mock {
    nvrtc([13, 0], "75,90,120")
}

fn open_gpu() -> Arc<dyn Backend> {
    let survey = cuda::survey();
    assert_eq!((survey.devices.len(), survey.unavailable), (1, vec![]));
    (survey.devices[0].open)().unwrap()
}

/// Compiles `output[global id] = value`, on `u32`.
fn compile_fill(gpu: &dyn Backend) -> Program {
    gpu.compile(&fill(), None).unwrap()
}

fn fill() -> Kernel {
    let mut b = Builder::new("fill");
    let value = b.param("value", ParamKind::Value(Scalar::U32.into()));
    let (element, access) = (Scalar::U32.into(), Access::Disjoint);
    let output =
        b.param("output", ParamKind::Buffer { element, access, rank: None, windowed: false });
    let item = b.define(Scalar::U64, Op::Native(NativeQuery::GlobalId, 0));
    let value = b.define(Scalar::U32, Op::Param(value, 0));
    b.store(Memory::Param(output), item, value);
    b.finish()
}
