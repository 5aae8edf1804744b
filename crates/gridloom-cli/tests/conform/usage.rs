//! Arguments, errors and the text report.

use std::process::Command;

use assert_cmd::prelude::*;

use crate::command::{Results, conform, on};

fn fails_with(command: &mut Command, code: i32, parts: &[&str]) {
    let failure = command.assert().code(code).stdout("");
    let message = String::from_utf8_lossy(&failure.get_output().stderr);
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn a_filter_that_matches_nothing_is_an_error_that_lists_the_families() {
    fails_with(&mut conform(&["--filter", "banana"]), 1, &["`banana`", "limits", "profiling"]);
}

#[test]
fn a_device_that_is_not_opencl_is_an_error() {
    fails_with(&mut conform(&["--device", "cpu"]), 1, &["only OpenCL devices", "cpu"]);
}

#[test]
fn an_unknown_device_is_an_error_that_lists_the_known() {
    fails_with(&mut conform(&["--device", "opencl:banana"]), 1, &["`opencl:banana`", "has cpu"]);
}

#[test]
fn a_time_limit_of_zero_is_an_error() {
    fails_with(&mut conform(&["--timeout", "0"]), 2, &["--timeout"]);
}

#[test]
#[ignore = "needs the test drivers"]
fn a_junit_file_that_cannot_be_written_is_an_error_before_any_check() {
    let folder = env!("CARGO_MANIFEST_DIR");
    fails_with(&mut on("oclgrind", &["--junit", folder]), 1, &["cannot write", folder]);
}

#[test]
#[ignore = "needs the test drivers"]
fn a_device_goes_by_its_usual_names_and_passing_exits_with_zero() {
    for name in ["opencl:0", "OpenCL:Oclgrind"] {
        let results = Results::of(&mut on("oclgrind", &["--device", name, "--filter", "m/rank"]));
        assert_eq!(results.0["device"], "opencl:0");
        assert_eq!(results.0["platform"], "Oclgrind");
        assert_eq!((results.checks().len(), results.count("pass")), (1, 1));
    }
}

#[test]
#[ignore = "needs the test drivers"]
fn the_text_gives_rules_skips_and_totals() {
    let run = on("rusticl", &["--filter", "execution/"]).assert().code(1);
    let report = String::from_utf8_lossy(&run.get_output().stdout);
    for part in [
        "FAIL execution/long_loop\n  rule      A loop runs until",
        "  expected  steps = 200000\n  seen      65535\n",
        "more: the device has no `double`\n",
        "FAMILY     PASS  FAIL  SKIP  CRASH  TIMEOUT\nexecution  ",
    ] {
        assert!(report.contains(part), "{part:?} is not in\n{report}");
    }
}

#[test]
#[ignore = "needs the test drivers"]
fn a_closed_pipe_does_not_hide_a_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    on("rusticl", &["--filter", "long_loop"]).stdout(writer).assert().code(1);
}
