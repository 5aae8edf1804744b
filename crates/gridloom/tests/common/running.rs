//! Runs an example that `cargo test` has built.

use std::path::Path;
use std::process::{Command, Output};

use gridloom::Device;

pub fn command(example: &str, device: &Device, folder: &Path) -> Command {
    let tests = std::env::current_exe().unwrap();
    let mut command =
        Command::new(tests.ancestors().nth(2).unwrap().join("examples").join(example));
    command.current_dir(folder).env("GRIDLOOM_DEVICE", device.info().id());
    command
}

pub fn run(example: &str, device: &Device, folder: &Path, arguments: &[&str]) -> Output {
    let output = command(example, device, folder).args(arguments).output();
    output.unwrap_or_else(|error| {
        panic!("cannot run {example}: {error}; try `cargo build --examples`")
    })
}

#[track_caller]
pub fn assert_succeeded(output: &Output) {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// What an example prints, run in `folder`.
pub fn printed(example: &str, device: &Device, folder: &Path, arguments: &[&str]) -> String {
    let output = run(example, device, folder, arguments);
    assert_succeeded(&output);
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The number that ends each of the lines that contain `marker`.
pub fn figures(text: &str, marker: &str) -> Vec<f64> {
    let lines = text.lines().filter(|line| line.contains(marker));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect()
}
