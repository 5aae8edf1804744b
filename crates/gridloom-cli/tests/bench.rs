//! `gridloom bench`, as a user runs it.

use std::process::Command;

use assert_cmd::prelude::*;
use serde_json::Value;

fn bench(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gridloom"));
    command.args(["bench", "--device", "cpu", "--size", "tiny"]).args(arguments);
    command.env_remove("GRIDLOOM_LIMITS").env_remove("GRIDLOOM_CHECK");
    command
}

fn json_from(command: &mut Command) -> Value {
    serde_json::from_slice(&command.assert().success().get_output().stdout).unwrap()
}

fn report(names: &[&str]) -> Value {
    let document = json_from(bench(&["--json"]).args(names));
    assert_eq!(document["device"], "cpu");
    document
}

fn measured(names: &[&str]) -> Vec<String> {
    let name = |workload: &Value| {
        assert!(workload["microseconds"].is_f64() && workload["bytes"].is_u64(), "{workload}");
        workload["name"].as_str().unwrap().to_owned()
    };
    report(names)["workloads"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn every_workload_passes_its_own_check() {
    let names = measured(&[]);
    for expected in ["triad", "black_scholes", "distance", "small_step"] {
        assert!(names.iter().any(|name| name == expected), "{names:?}");
    }
    assert!(!names.iter().any(|name| name.ends_with("/plain")), "{names:?}");
}

#[test]
fn only_the_named_workloads_run() {
    assert_eq!(measured(&["triad"]), ["triad"]);
}

#[test]
fn a_group_stands_for_its_workloads() {
    assert_eq!(measured(&["sort", "algorithms", "triad"]), ["triad", "cumsum", "sort", "matmul"]);
}

#[test]
fn the_awkward_variants_pass_their_checks_and_run_only_on_request() {
    let variant = "softmax/50257_columns".to_owned();
    assert!(measured(&["awkward"]).contains(&variant));
    assert!(!measured(&["fusion"]).contains(&variant));
}

#[test]
fn real_kernels_and_cliffs_agree_with_their_plain_twins() {
    for (group, programs) in [("real_kernels", 9), ("cliffs", 8)] {
        let names = measured(&[group]);
        assert_eq!(names.len(), 2 * programs, "{names:?}");
        for [kernel, plain] in names.as_chunks().0 {
            assert_eq!(*plain, format!("{kernel}/plain"));
        }
    }
}

#[test]
fn gpu_cliffs_pass_their_checks() {
    assert_eq!(measured(&["gpu_cliffs"]).len(), 8);
}

#[test]
fn an_everyday_program_has_a_checksum_for_the_peers() {
    let row = &report(&["histogram"])["workloads"][0];
    // It counts 2²⁰ elements, with weights of 4 on average.
    assert!((row["checksum"].as_f64().unwrap() / f64::from(1 << 22) - 1.0).abs() < 0.01, "{row}");
    assert!(row["percent_of_copy_bandwidth"].is_null());
}

#[test]
fn the_peers_are_told_the_shapes_that_are_measured() {
    let (shapes, rows) = (json_from(&mut bench(&["--print-shapes"])), report(&["triad/prime"]));
    let len = shapes["variants"]["prime"]["vector"].as_u64().unwrap();
    assert_eq!(rows["workloads"][0]["bytes"], 3 * 4 * len);
}

#[test]
fn memory_beyond_inputs_and_results_is_counted() {
    let rows = &report(&["triad"])["workloads"];
    assert_eq!(rows[0]["extra_memory_bytes"], 0);
    assert!(rows[0]["percent_of_copy_bandwidth"].as_f64() > Some(0.0));
    // A sum of four bytes takes a buffer of the smallest size.
    assert!(report(&["distance"])["workloads"][0]["extra_memory_bytes"].as_u64() > Some(0));
}

#[test]
fn figures_have_a_name_a_value_and_a_unit() {
    let report = report(&["host_cost", "first_result"]);
    assert_eq!(report["workloads"], Value::Array(Vec::new()));
    let figures = report["figures"].as_array().unwrap();
    for (name, unit) in [("host_cost/launch/driver", "µs"), ("first_result/reduction/cold", "ms")]
    {
        let figure = figures.iter().find(|figure| figure["name"] == name).expect(name);
        assert!(figure["unit"] == unit && figure["value"].as_f64() > Some(0.0), "{figure}");
    }
}

#[test]
fn an_unknown_workload_is_an_error_that_offers_the_known_ones() {
    let failure = bench(&["banana"]).assert().code(2).stdout("");
    let message = String::from_utf8_lossy(&failure.get_output().stderr);
    assert!(message.contains("banana") && message.contains("triad"), "{message}");
}
