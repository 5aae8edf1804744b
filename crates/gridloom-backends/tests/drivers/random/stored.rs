//! The kernels in `cases/`, each of which a driver gets wrong without a workaround.
//!
//! A file is a header, a blank line, and a case as a failing test prints it. In the header:
//! - `without: NAMES` is the value of `GRIDLOOM_SKIP_WORKAROUNDS` under which the case goes wrong.
//! - `wrong on: NAME`, once for each driver, is `cuda` or a driver of `scripts/install-drivers`.
//! - `only with: AVX-512` is for a bug of Intel's runtime that no other instruction set shows.
//! - A line that starts with `#` is a comment.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;

use gridloom_backends::cpu;

use super::case::Case;
use super::child::{run_in_child, serve};
use super::{Outcome, check_all, open, text};
use crate::harness::{Device, each_device};

/// The files are built in, so that the test binary can be copied to another machine.
macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("cases/", $name, ".txt")))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "barrier_in_branch_skips_store",
    "barrier_in_branch_writes_outside",
    "complement_across_barrier",
    "complement_in_branch",
    "divergent_set_in_else",
    "divergent_set_nested",
    "narrow_group_barrier_in_loop",
    "narrow_group_reduce_in_loops",
    "narrowed_id",
    "negated_id_across_barrier",
    "private_array",
    "stale_global_id",
    "uniform_loop_in_branch",
    "widened_comparison"
];

/// A bug may show with one instruction set only, so the drivers compile for AVX2 unless a case says.
const AVX2: [(&str, &str); 3] = [
    ("CL_CONFIG_CPU_TARGET_ARCH", "core-avx2"),
    ("POCL_LLVM_CPU_NAME", "haswell"),
    ("POCL_KERNELLIB_NAME", "avx2"),
];

struct Stored {
    name: &'static str,
    header: &'static str,
    case: Case,
}

impl Stored {
    fn all() -> impl Iterator<Item = Self> {
        FILES.iter().map(|&(name, file)| {
            let (header, case) = file.split_at(file.find("\nrange ").expect("it holds a case"));
            let stored = Self { name, header, case: text::read(case) };
            assert!(stored.field("wrong on").next().is_some(), "{name} names no driver");
            stored
        })
    }

    fn field(&self, key: &str) -> impl Iterator<Item = &str> {
        self.header.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(": "))
    }
}

fn check_stored(device: &Device) {
    let target = device.0.info().target();
    let cases = Stored::all().map(|it| (it.name.to_owned(), it.case, target));
    check_all(cases, std::slice::from_ref(device));
}

/// A case with a race or a bad access of its own could go wrong on a faultless driver.
#[test]
fn stored_cases_are_sound_in_checked_mode() {
    check_stored(&open(cpu::candidate(true)));
}

#[test]
#[ignore = "needs a driver"]
fn stored_cases_match_the_reference() {
    serve();
    each_device(check_stored);
}

/// A case that comes right by itself guards nothing: either the driver has been fixed, and its
/// entry in `known_bugs.rs` can say so, or the passes have changed and the case must be replaced.
fn check_workarounds_are_needed(driver: &str, api: &str, variables: &[(&str, &str)]) {
    let cases: Vec<_> =
        Stored::all().filter(|stored| stored.field("wrong on").any(|it| it == driver)).collect();
    assert!(!cases.is_empty(), "no stored case names {driver}");
    for stored @ Stored { name, case, .. } in &cases {
        let mut variables = variables.to_vec();
        if let Some(instructions) = stored.field("only with").next() {
            if !cpu::candidate(false).info.name.contains(instructions) {
                continue;
            }
            variables.push(("CL_CONFIG_CPU_TARGET_ARCH", "skx"));
        }
        let run_without = |bugs| {
            run_in_child(
                case,
                api,
                &[&variables, &[("GRIDLOOM_SKIP_WORKAROUNDS", bugs)][..]].concat(),
            )
        };
        assert_eq!(run_without(""), Outcome::Right, "{name} on {driver}");
        let bugs = stored.field("without").next().expect("it names a bug");
        let outcome = run_without(bugs);
        let is_wrong = matches!(outcome, Outcome::Wrong(_));
        assert!(is_wrong, "{name} is {outcome:?} on {driver} without the workaround for {bugs}");
    }
}

#[test]
#[ignore = "needs the drivers of scripts/install-drivers"]
fn needs_all_drivers_stored_cases_go_wrong_without_their_workarounds() {
    let usual = || env::home_dir().unwrap().join(".cache/gridloom-drivers");
    let root = env::var_os("GRIDLOOM_DRIVERS").map_or_else(usual, PathBuf::from);
    let stored: Vec<_> = Stored::all().collect();
    let drivers: BTreeSet<_> = stored.iter().flat_map(|it| it.field("wrong on")).collect();
    for driver in drivers.into_iter().filter(|&it| it != "cuda") {
        let vendors = root.join("vendors").join(driver);
        assert!(vendors.is_dir(), "{} is missing", vendors.display());
        let own = [("OCL_ICD_VENDORS", vendors.to_str().unwrap()), ("RUSTICL_ENABLE", "llvmpipe")];
        check_workarounds_are_needed(driver, "OpenCl", &[&own[..], &AVX2].concat());
    }
}

#[test]
#[ignore = "needs CUDA"]
fn needs_cuda_stored_cases_go_wrong_without_their_workarounds() {
    check_workarounds_are_needed("cuda", "Cuda", &[]);
}
