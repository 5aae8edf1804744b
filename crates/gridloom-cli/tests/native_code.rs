//! How the CPU device chooses between generated code and the interpreter, and shows its code.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{fs, io};

use assert_cmd::prelude::*;
use serde_json::Value;

/// Runs a kernel on the CPU device, and checks its result.
fn saxpy() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gridloom"));
    command.args(["bench", "--device", "cpu", "--size", "tiny", "--json", "saxpy"]);
    command.env_remove("GRIDLOOM_LIMITS").env_remove("GRIDLOOM_CHECK").env_remove("GRIDLOOM_ISA");
    command
}

fn device_name(command: &mut Command) -> String {
    let output = command.assert().success().get_output().stdout.clone();
    let report: Value = serde_json::from_slice(&output).expect("the output is JSON");
    assert_eq!(report["workloads"][0]["name"], "saxpy");
    report["name"].as_str().unwrap().into()
}

#[test]
fn a_variable_forces_the_interpreter() {
    let usual = device_name(&mut saxpy());
    assert!(["AVX", "NEON"].iter().any(|isa| usual.contains(isa)), "{usual}");
    let forced = device_name(saxpy().env("GRIDLOOM_ISA", "interpreter"));
    assert!(forced.ends_with("(interpreter: by GRIDLOOM_ISA)"), "{forced}");
}

/// Has the system refuse to make any mapped memory executable, as a hardened service's does.
fn refuse_executable_memory() -> io::Result<()> {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k: u32, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    // The call's number is at byte 0, and its third argument at byte 32.
    let mut steps = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_mprotect as u32, 3),
        step(BPF_LD | BPF_W | BPF_ABS, 32, 0),
        step(BPF_JMP | BPF_JSET, libc::PROT_EXEC as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the filter outlives the call that copies it.
    let failed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
            || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const filter) != 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

#[test]
fn the_interpreter_runs_where_executable_memory_is_refused() {
    let mut command = saxpy();
    // SAFETY: the function makes only system calls.
    let name = device_name(unsafe { command.pre_exec(refuse_executable_memory) });
    assert!(name.contains("interpreter: the system refuses executable memory"), "{name}");
}

#[test]
fn a_listing_has_each_form_of_a_kernel() {
    let folder = tempfile::tempdir().unwrap();
    saxpy().env("GRIDLOOM_ASSEMBLY", folder.path()).assert().success();
    let mut paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let path = paths.find(|path| path.file_name().unwrap().to_string_lossy().starts_with("saxpy-"));
    let listing = fs::read_to_string(path.expect("there is a file for the kernel")).unwrap();
    let multiply = if cfg!(target_arch = "x86_64") { "vmulps" } else { "fmul" };
    for part in
        ["== region 0", "Linear(1)", "== before register allocation", "== assembly", multiply]
    {
        assert!(listing.contains(part), "{part} is not in\n{listing}");
    }
}

#[test]
fn perf_finds_a_name_for_each_kernel() {
    let mut child = saxpy().env("GRIDLOOM_PERF_MAP", "1").stdout(Stdio::null()).spawn().unwrap();
    assert!(child.wait().unwrap().success());
    let path = format!("/tmp/perf-{}.map", child.id());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    let line = map.lines().find_map(|line| line.strip_suffix(" gridloom::saxpy")).expect(&map);
    let numbers: Vec<_> =
        line.split(' ').map(|hex| u64::from_str_radix(hex, 16).unwrap()).collect();
    assert!(matches!(numbers[..], [start, len] if start > 0 && len > 0), "{line}");
}
