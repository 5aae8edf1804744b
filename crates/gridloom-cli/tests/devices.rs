//! `gridloom devices`, as a user runs it.

use std::process::Command;

use assert_cmd::prelude::*;
use serde_json::Value;

fn devices(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gridloom"));
    command.arg("devices").args(arguments).env("GRIDLOOM_DEVICE", "cpu");
    command.env_remove("GRIDLOOM_LIMITS").env_remove("GRIDLOOM_CHECK");
    command
}

fn output(command: &mut Command) -> String {
    String::from_utf8_lossy(&command.assert().success().get_output().stdout).into()
}

fn document(command: &mut Command) -> Value {
    serde_json::from_str(&output(command)).expect("the output is JSON")
}

#[test]
fn the_table_has_a_row_for_each_device_of_the_json() {
    let (table, document) = (output(&mut devices(&[])), document(&mut devices(&["--json"])));
    assert_eq!(document["default"], "cpu");
    assert_eq!(document["devices"][0]["id"], "cpu");
    for device in document["devices"].as_array().unwrap() {
        let (id, name) = (device["id"].as_str().unwrap(), device["name"].as_str().unwrap());
        assert!(table.lines().any(|row| row.starts_with(id) && row.contains(name)), "{table}");
    }
}

#[test]
fn verbose_shows_the_limits_that_the_library_reports() {
    let details = output(&mut devices(&["-v"]));
    let survey = gridloom::Device::survey();
    let expected = survey.devices()[0].limits().local_bytes().to_string();
    let row = details.lines().find(|row| row.contains("local_bytes")).unwrap();
    assert_eq!(row.split_whitespace().last(), Some(expected.as_str()));
}

#[test]
fn each_interface_has_a_device_or_a_reason() {
    let mut command = devices(&["--json"]);
    let document = document(command.env("OCL_ICD_VENDORS", env!("CARGO_MANIFEST_DIR")));
    for api in ["cpu", "opencl", "cuda"] {
        let mentions =
            |list: &str| document[list].as_array().unwrap().iter().any(|entry| entry["api"] == api);
        assert!(mentions("devices") || mentions("unavailable"), "{api} is not in {document:#}");
    }
}

#[test]
fn the_default_device_shows_the_profile_in_force() {
    let table = output(devices(&[]).env("GRIDLOOM_LIMITS", "opencl-embedded"));
    assert!(table.ends_with("default: cpu (limited to opencl-embedded)\n"), "{table}");
}

#[test]
fn a_senseless_variable_is_an_error_that_offers_good_values() {
    for (variable, offer) in [
        ("GRIDLOOM_DEVICE", "cpu"),
        ("GRIDLOOM_LIMITS", "opencl-embedded"),
        ("GRIDLOOM_CHECK", "1 (on)"),
        ("GRIDLOOM_ISA", "interpreter"),
    ] {
        let failure = devices(&[]).env(variable, "banana").assert().code(1);
        let message = String::from_utf8_lossy(&failure.get_output().stderr);
        assert!([variable, "banana", offer].iter().all(|part| message.contains(part)), "{message}");
        assert!(failure.get_output().stdout.starts_with(b"ID"));
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let finished = devices(&["-v"]).stdout(writer).assert().success();
    assert!(!String::from_utf8_lossy(&finished.get_output().stderr).contains("pipe"));
}
