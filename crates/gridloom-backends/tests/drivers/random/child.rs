//! Runs a case on a driver in a child process, so that a crash is a result like any other.

use std::io::{self, Read, Write};
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use gridloom_backends::Info;

use super::case::Case;
use super::{Outcome, open, run, text};
use crate::harness::drivers;

/// Gives the child the start of its device's [`identity`].
const DEVICE: &str = "GRIDLOOM_TEST_CHILD_DEVICE";

/// The test that calls [`serve`].
const SERVER: &str = "random::stored::stored_cases_match_the_reference";

/// A miscompiled loop may never end.
const PATIENCE: Duration = Duration::from_secs(120);

/// What the child prints, since a driver may end it with any status.
const STARTED: &str = "<started>";
const RIGHT: &str = "<right>";
const SKIPPED: &str = "<skipped>";

pub fn identity(info: &Info) -> String {
    format!("{:?}, {}, {}, {}", info.api, info.platform, info.name, info.version)
}

/// Runs `case` on the first device whose [`identity`] starts with `device`. Panics if there is none.
pub fn run_in_child(case: &Case, device: &str, variables: &[(&str, &str)]) -> Outcome {
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["--exact", "--include-ignored", "--nocapture", SERVER])
        .env(DEVICE, device)
        .envs(variables.iter().copied())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(text::write(case).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    match stdout.split_once(STARTED).map(|(_, rest)| rest.trim()) {
        None => panic!("the child did not reach the driver\n{stdout}{stderr}"),
        Some(RIGHT) => Outcome::Right,
        Some(SKIPPED) => Outcome::Skipped,
        Some(cause) => Outcome::Wrong(format!("{cause} ({})\n{stderr}", output.status)),
    }
}

/// In a child of [`run_in_child`], does its work and exits. Elsewhere it does nothing.
pub fn serve() {
    let Ok(wanted) = env::var(DEVICE) else { return };
    let mut input = String::new();
    io::stdin().read_to_string(&mut input).unwrap();
    let case = text::read(&input);
    let found = drivers().find(|it| identity(&it.info).starts_with(&wanted));
    let device = open(found.unwrap_or_else(|| panic!("there is no {wanted} device")));
    let verdict = |text: &str| -> ! {
        println!("{text}");
        process::exit(0)
    };
    thread::spawn(move || {
        thread::sleep(PATIENCE);
        println!("the kernel did not end");
        process::abort()
    });
    let (trial, expected) = super::prepare(&case, device.0.info().target());
    println!("{STARTED}");
    match run(&trial, &device, &expected) {
        Outcome::Right => verdict(RIGHT),
        Outcome::Skipped => verdict(SKIPPED),
        Outcome::Wrong(cause) => verdict(&cause),
    }
}
