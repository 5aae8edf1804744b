//! Options, included files, and sources as editors save them.

use std::fs;

use gridloom::foreign::Source;
use gridloom::prelude::*;
use gridloom::{Api, ErrorKind, Result};

use crate::support::{assert_refused, each_driver, each_of, kernel, source};

/// A kernel `answer` that stores the macro `ANSWER`, after `head`.
fn answering(device: &Device, head: &str) -> Source {
    let signature = match device.info().api() {
        Api::Cuda => "extern \"C\" __global__ void answer(int *out)",
        _ => "kernel void answer(global int *out)",
    };
    source(device, &format!("{head}\n{signature} {{ *out = ANSWER; }}"))
}

fn answer(device: &Device, source: &Source) -> Result<i32> {
    let (kernel, mut out) = (source.build(device)?.kernel("answer")?, Array::zeros(device, [1])?);
    // SAFETY: one item writes the one element.
    unsafe { kernel.call().arg(&mut out).launch(1) }?;
    out.item()
}

#[test]
#[ignore = "needs a driver"]
fn options_reach_the_compiler() {
    each_driver(|device| {
        let source = answering(device, "").option("-DANSWER=6*FACTOR").option("-DFACTOR=7");
        assert_eq!(answer(device, &source)?, 42);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_changed_header_is_read_again_from_a_path_with_spaces() {
    each_driver(|device| {
        let root = tempfile::tempdir()?;
        let folder = root.path().join("my kernels é");
        fs::create_dir(&folder)?;
        let source = answering(device, "#include \"answer.h\"").include_path(&folder);
        for expected in [1, 2] {
            fs::write(folder.join("answer.h"), format!("#define ANSWER {expected}\r\n"))?;
            assert_eq!(answer(device, &source)?, expected);
        }

        fs::write(folder.join("answer.h"), "\u{feff}#define ANSWER 3")?;
        match (answer(device, &source), device.info().api()) {
            (Err(error), Api::Cuda) => assert!(error.to_string().contains("byte order mark")),
            (marked, _) => assert_eq!(marked?, 3),
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_source_may_have_a_byte_order_mark_and_windows_line_ends() {
    each_driver(|device| {
        let source = answering(device, "\u{feff}#define ANSWER 3 + \\\r\n 4\r\n// é\r");
        assert_eq!(answer(device, &source)?, 7);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_failure_carries_the_log() {
    each_driver(|device| {
        let undefined = answering(device, "").build(device);
        assert_refused(undefined, ErrorKind::Compile, &["cannot build", "ANSWER"]);
        let nul = answering(device, "\0").build(device);
        assert_refused(nul, ErrorKind::InvalidInput, &["NUL at byte 0"]);
        assert_refused(kernel(device, "subtract"), ErrorKind::InvalidInput, &["`subtract`"]);
        assert_refused(kernel(device, "add\0"), ErrorKind::InvalidInput, &["cannot find"]);
        Ok(())
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_device_refuses_a_language_that_it_lacks() {
    let cpu = Source::opencl_c("").build(&Device::cpu());
    assert_refused(cpu, ErrorKind::Unsupported, &["cpu cannot build this OpenCL C"]);
    each_driver(|device| {
        let is_cuda = device.info().api() == Api::Cuda;
        let other = if is_cuda { Source::opencl_c("") } else { Source::cuda_c("") };
        assert_refused(other.build(device), ErrorKind::Unsupported, &["it takes"]);
        Ok(())
    });
}

#[test]
#[ignore = "needs CUDA"]
fn needs_cuda_kernels_share_variables_and_may_be_templates() {
    const TEXT: &str = "
        __device__ int kept;
        __global__ void keep(int value) { kept = value; }
        namespace shop { __global__ void fetch(int *out) { *out = kept; } }
        template <class T, int N> __global__ void times(T *x) { *x *= N; }";
    each_of(&[Api::Cuda], |device| {
        let (program, mut x) =
            (Source::cuda_c(TEXT).build(device)?, Array::<i32>::zeros(device, [1])?);
        // SAFETY: each kernel has one item, which touches one element.
        unsafe {
            program.kernel("keep")?.call().arg(7).launch(1)?;
            program.kernel("shop::fetch")?.call().arg(&mut x).launch(1)?;
            program.kernel("times<int, 6>")?.call().arg(&mut x).launch(1)?;
        }
        assert_eq!(x.to_vec()?, [42]);
        Ok(())
    });
}
