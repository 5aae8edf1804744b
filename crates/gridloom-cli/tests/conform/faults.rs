//! That checks can fail: each is run on a good driver behind a loader with one fault.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use assert_cmd::prelude::*;

use crate::command::{Results, on, text};

static LOADER: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conform/faulty_loader.c");
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libfaulty_loader.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Wall", "-Werror", "-o"]).args([&library, &source]);
    cc.args(["-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"]).assert().success();
    library
});

fn with_fault(driver: &str, fault: &str, filter: &str) -> Command {
    let mut command = on(driver, &["--device", "opencl:0", "--filter", filter]);
    command.env("OPENCL_DYLIB_PATH", &*LOADER).env("FAULT", fault);
    command
}

/// A driver, a fault, a check that the driver passes without it, and part of what the check sees.
#[rustfmt::skip]
const CAUGHT: [(&str, &str, &str, &str); 13] = [
    ("oclgrind", "few_parameters",       "limits/minimum/parameter_bytes",           "512"),
    ("oclgrind", "miscounted_arguments", "limits/arguments/reported_count",          "3"),
    ("oclgrind", "lost_pass",            "limits/groups/deepest",                    "are wrong"),
    ("intel",    "lost_pass",            "profiling/multipass",                      "are wrong"),
    ("oclgrind", "microseconds",         "profiling/copy_buffer",                    "END"),
    ("oclgrind", "no_start",             "profiling/read_image_float",               "START 0,"),
    ("intel",    "fast_math",            "execution/double/inf_minus_itself",        "0"),
    ("pocl7",    "impatient",            "command_buffer/event/waits_for_command",   "before them"),
    ("pocl7",    "hollow clCommandFillBufferKHR",     "command_buffer/record/fill_buffer/works",        "12 of 64"),
    ("pocl7",    "hollow clCommandFillBufferKHR",     "command_buffer/record/fill_buffer/handle_asked", "CL_SUCCESS"),
    ("pocl7",    "hollow clCommandNDRangeKernelKHR",  "command_buffer/replay/repeatedly",               "64 of 64"),
    ("pocl7",    "hollow clUpdateMutableCommandsKHR", "mutable_dispatch/update/persists",               "are wrong"),
    ("pocl7",    "hollow clUpdateMutableCommandsKHR", "mutable_dispatch/error/unfinalized",             "CL_SUCCESS"),
];

#[test]
#[ignore = "needs the test drivers"]
fn each_fault_is_caught() {
    for (driver, fault, name, seen) in CAUGHT {
        let results = Results::of(&mut with_fault(driver, fault, name));
        let check = results.check(name);
        assert_eq!(check["outcome"], "fail", "{fault}: {check:#}");
        assert!(text(&check["seen"]).contains(seen), "{fault}: {check:#}");
    }
}

/// The faults below strike in the first of these, and the second must pass all the same.
const STRUCK: &str = "limits/arguments/bad_index";
const NEXT: &str = "limits/arguments/bad_size";
const BOTH: &str = "limits/arguments/bad_";

#[test]
#[ignore = "needs the test drivers"]
fn a_driver_that_dies_or_hangs_takes_down_one_check() {
    for (fault, outcome, reason) in [
        ("crash", "crash", "SIGABRT"),
        ("exit", "crash", "exit status: 0"),
        ("hang", "timeout", "no answer in 10 s"),
    ] {
        let results = Results::of(with_fault("oclgrind", fault, BOTH).arg("--timeout=10"));
        assert_eq!(results.bad(), [format!("{outcome} {STRUCK}")]);
        assert!(text(&results.check(STRUCK)["reason"]).contains(reason), "{:#}", results.0);
        assert_eq!(results.check(NEXT)["outcome"], "pass");
    }
}

#[test]
#[ignore = "needs the test drivers"]
fn a_crash_from_earlier_damage_says_so() {
    let results = Results::of(&mut with_fault("oclgrind", "damage", BOTH));
    assert_eq!(results.bad(), [format!("crash {NEXT}")]);
    assert!(text(&results.check(NEXT)["reason"]).ends_with("alone, it passed"));
}

#[test]
#[ignore = "needs the test drivers"]
fn a_driver_that_cannot_start_is_an_error() {
    let run = with_fault("oclgrind", "crash_at_start", BOTH).assert().code(1).stdout("");
    let message = String::from_utf8_lossy(&run.get_output().stderr);
    assert!(message.contains("did not start") && message.contains("SIGABRT"), "{message}");
}

#[test]
#[ignore = "needs the test drivers"]
fn a_drivers_text_stays_text() {
    let exact = "<a b=\"c\">&amp; ]]> \\ \x1b[31m \x01 \u{fffd} \u{ffff} end";
    let printable = exact.replace(['\x1b', '\x01', '\u{ffff}'], "\u{fffd}");
    let file = tempfile::NamedTempFile::new().unwrap();
    let command = || with_fault("oclgrind", "awkward_text", BOTH);

    let results = Results::of(command().arg("--junit").arg(file.path()));
    assert_eq!(results.0["name"], exact);
    assert_eq!(results.check(STRUCK)["log"], exact);

    let report = String::from_utf8(command().output().unwrap().stdout).unwrap();
    assert_eq!(report.matches(&printable).count(), 2, "{report}");

    let xml = fs::read_to_string(file.path()).unwrap();
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let element = |tag| xml.descendants().find(|node| node.has_tag_name(tag)).unwrap();
    assert_eq!(element("testsuites").attribute("name"), Some(&*format!("Oclgrind: {printable}")));
    assert_eq!(element("system-out").text(), Some(&*printable));
    assert_eq!(element("error").attribute("type"), Some("crash"));
    assert_eq!(element("error").parent().unwrap().attribute("name"), Some(STRUCK));
}

#[test]
#[ignore = "needs the test drivers"]
fn junit_agrees_with_json() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let results = Results::of(on("rusticl", &["--filter", "in", "--junit"]).arg(file.path()));
    let xml = fs::read_to_string(file.path()).unwrap();
    let xml = roxmltree::Document::parse(&xml).unwrap();
    for (tag, total, count) in [
        ("testcase", "tests", results.checks().len()),
        ("failure", "failures", results.count("fail")),
        ("skipped", "skipped", results.count("skip")),
    ] {
        assert!(count > 0);
        assert_eq!(xml.descendants().filter(|node| node.has_tag_name(tag)).count(), count);
        assert_eq!(xml.root_element().attribute(total), Some(&*count.to_string()));
    }
}
