//! Tests that need a process of their own: for its variables, its exit, or a queue and a pool that
//! no other test is using.

use std::process::{Child, Command, Stdio};

use gridloom::{Device, Result};

use crate::common::each_device;

const MARK: &str = "GRIDLOOM_TEST_CHILD";

/// Whether this process was started by [`rerun`].
pub fn is_child() -> bool {
    std::env::var_os(MARK).is_some()
}

/// A command that runs the calling test again, by itself.
pub fn rerun() -> Command {
    let thread = std::thread::current();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", thread.name().expect("the harness names a thread after its test")]);
    command.arg("--include-ignored").env(MARK, "1").stdout(Stdio::piped());
    command
}

/// Waits for a [`rerun`] to pass, and returns its output.
#[track_caller]
pub fn passed(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success() && text.contains(" 1 passed"), "{}\n{text}", output.status);
    text
}

#[track_caller]
pub fn passes(command: &mut Command) -> String {
    passed(command.spawn().unwrap())
}

/// Like [`each_device`], with nothing else running on the devices.
#[track_caller]
pub fn each_idle_device(test: impl FnMut(&Device) -> Result<()>) {
    if is_child() {
        each_device(test);
    } else {
        passes(rerun().env_remove("GRIDLOOM_TRACE"));
    }
}
