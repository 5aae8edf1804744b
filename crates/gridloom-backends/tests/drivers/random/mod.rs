//! Random source kernels, simplified, lowered and run, against a plain interpreter.
//!
//! `GRIDLOOM_TEST_SEEDS=100..200` chooses other programs. `GRIDLOOM_TEST_SHRINK=60` spends up to 60
//! seconds cutting a failure down before it is shown, and survives a driver's crash.

mod author;
mod case;
mod child;
mod reference;
mod shrink;
mod stored;
mod text;
mod trial;

use std::env;
use std::ops::Range;
use std::time::Duration;

use gridloom_backends::{Candidate, cpu};
use gridloom_ir::DriverBugs;
use gridloom_ir::lower::{ExecutionModel, Target};

use self::author::Style;
use self::case::Case;
use self::reference::Expected;
use self::trial::{Trial, suits};
use crate::harness::{Device, add_kernel, each_device};

#[derive(Debug, PartialEq)]
enum Outcome {
    Right,
    /// The case is beyond the device's limits, or needs exact floats that it lacks.
    Skipped,
    Wrong(String),
}

#[test]
#[ignore = "needs a driver"]
fn programs_match_the_reference_on_the_drivers() {
    each_device(|device| {
        check_all(
            generate(0..16, &[Style::Mixed], &[device.0.info().target()]),
            std::slice::from_ref(device),
        );
    });
}

#[test]
fn thorough_programs_match_the_reference_on_the_cpu_device() {
    let devices: Vec<_> =
        cpu::on_each_instruction_set(3).chain([cpu::candidate(true)]).map(open).collect();
    let own = devices[0].0.info().target();
    // What is lowered for the drivers runs here too, where checked mode can find its races.
    let emulated = Target { execution: ExecutionModel::Threads, native_collectives: false, ..own };
    let narrow = Target { subgroup_width: 1, ..emulated };
    let wary = Target { bugs: DriverBugs::ALL, ..narrow };
    let styles = [Style::Mixed, Style::Mixed, Style::Linear];
    check_all(generate(0..300, &styles, &[own, own, emulated, narrow, wary]), &devices);
}

fn open(candidate: Candidate) -> Device {
    Device((candidate.open)().unwrap())
}

/// A named case for each seed. The cases take the `styles` and the `targets` in turn.
fn generate(
    usual: Range<u64>,
    styles: &[Style],
    targets: &[Target],
) -> impl Iterator<Item = (String, Case, Target)> {
    let seeds = env::var("GRIDLOOM_TEST_SEEDS").map_or(usual, |chosen| {
        let (start, end) = chosen.split_once("..").expect("seeds are a range, such as 100..200");
        start.parse().unwrap()..end.parse().unwrap()
    });
    seeds.map(|seed| {
        let style = styles[seed as usize % styles.len()];
        (format!("seed {seed}"), author::write(seed, style), targets[seed as usize % targets.len()])
    })
}

/// Fails if a case goes wrong on a device, or if too few cases ran to show anything.
fn check_all(cases: impl Iterator<Item = (String, Case, Target)>, devices: &[Device]) {
    let shrink_for = env::var("GRIDLOOM_TEST_SHRINK").ok().map(|seconds| {
        Duration::from_secs(seconds.parse().expect("the time to shrink is a number of seconds"))
    });
    let (mut ran, mut skipped) = (0, 0);
    for (name, case, target) in cases {
        // A driver's crash leaves no other trace.
        println!("{name}");
        let (trial, expected) = prepare(&case, target);
        for device in devices {
            let outcome = match shrink_for {
                Some(_) => run_safely(&case, device, target),
                None => run(&trial, device, &expected),
            };
            match outcome {
                Outcome::Right => ran += 1,
                Outcome::Skipped => skipped += 1,
                Outcome::Wrong(cause) => {
                    let fails = |case: &Case| is_sound_and_fails(case, device, target);
                    let shrunk = shrink_for.map(|time| shrink::shrink(case.clone(), time, fails));
                    let case = shrunk.as_ref().unwrap_or(&case);
                    let lowered = Trial::new(case, target).lowered;
                    let code = device.0.source(&lowered).unwrap_or_else(|| lowered.to_string());
                    let (on, case) = (&device.0.info().name, text::write(case));
                    panic!("{name} on {on}: {cause}\n{code}\nthe case, to store:\n{case}")
                }
            }
        }
    }
    println!("{ran} ran, and {skipped} were skipped");
    let allowed = ran * devices.iter().map(skips_for_each_run).min().unwrap();
    assert!(ran > 0 && skipped <= allowed, "{skipped} were skipped, and only {ran} ran");
}

/// How many cases a device may skip for each that it runs.
fn skips_for_each_run(device: &Device) -> usize {
    if device.0.info().is_built_in {
        0
    } else if device.compile(&add_kernel()).max_group() >= 256 {
        // A quarter of the programs use floats, and one in twelve has a group of 512.
        1
    } else {
        // rusticl on llvmpipe allows a kernel 32 items in a group, and most cases have more.
        15
    }
}

fn prepare(case: &Case, target: Target) -> (Trial<'_>, Expected) {
    let expected = reference::run(case, target.subgroup_width).expect("the program is sound");
    (Trial::new(case, target), expected)
}

fn run(trial: &Trial<'_>, device: &Device, expected: &Expected) -> Outcome {
    if !suits(trial.case, device.0.info()) {
        return Outcome::Skipped;
    }
    match trial.run(device, expected) {
        Ok(true) => Outcome::Right,
        Ok(false) => Outcome::Skipped,
        Err(cause) => Outcome::Wrong(cause),
    }
}

/// Like [`run`], but a driver runs in a child process.
fn run_safely(case: &Case, device: &Device, target: Target) -> Outcome {
    if device.0.info().is_built_in {
        let (trial, expected) = prepare(case, target);
        run(&trial, device, &expected)
    } else {
        child::run_in_child(case, &child::identity(device.0.info()), &[])
    }
}

/// Whether a case that has been cut still fails, and through no race or bad access of its own.
fn is_sound_and_fails(case: &Case, device: &Device, target: Target) -> bool {
    let has_no_race = || {
        let checked = open(cpu::candidate(true));
        let own = checked.0.info().target();
        reference::run(case, own.subgroup_width)
            .is_some_and(|expected| Trial::new(case, own).run(&checked, &expected).is_ok())
    };
    reference::run(case, target.subgroup_width).is_some()
        && matches!(run_safely(case, device, target), Outcome::Wrong(_))
        && has_no_race()
}
