//! Random source kernels, simplified, lowered and run, against a plain interpreter.
//!
//! `GRIDLOOM_TEST_SEEDS=100..200` chooses other programs, and `GRIDLOOM_TEST_SHRINK=1` cuts one that
//! fails down before it is shown.

mod author;
mod case;
mod reference;
mod shrink;
mod trial;

use std::env;

use gridloom_backends::{Candidate, cpu};
use gridloom_ir::DriverBugs;
use gridloom_ir::lower::{ExecutionModel, Target};

use self::case::Case;
use self::trial::{Trial, suits};
use crate::harness::{Device, each_device};

/// Each of these goes wrong on some driver without one of its workarounds.
const TRICKY_SEEDS: [u64; 16] = [
    100_039, 100_683, 101_079, 110_164, 200_009, 200_024, 210_176, 250_324, 260_129, 310_145,
    700_198, 1_100_313, 1_400_513, 2_101_415, 4_100_259, 7_100_574,
];

#[test]
#[ignore = "needs a driver"]
fn programs_match_the_reference_on_the_drivers() {
    each_device(|device| {
        check_all(TRICKY_SEEDS, std::slice::from_ref(device), &[device.0.info().target()]);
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
    check_all(0..200, &devices, &[own, own, emulated, narrow, wary]);
}

fn open(candidate: Candidate) -> Device {
    Device((candidate.open)().unwrap())
}

fn seeds(usual: impl IntoIterator<Item = u64>) -> Vec<u64> {
    let Ok(chosen) = env::var("GRIDLOOM_TEST_SEEDS") else { return usual.into_iter().collect() };
    let (start, end) = chosen.split_once("..").expect("seeds are a range, such as 100..200");
    (start.parse().unwrap()..end.parse().unwrap()).collect()
}

/// The programs take the `targets` in turn.
fn check_all(usual: impl IntoIterator<Item = u64>, devices: &[Device], targets: &[Target]) {
    for seed in seeds(usual) {
        // A driver's crash leaves no other trace.
        println!("seed {seed}");
        if !check(seed, devices, targets[seed as usize % targets.len()]) {
            println!("skipped");
        }
    }
}

/// Whether the program ran on all the devices, which is so unless it is beyond one of them.
fn check(seed: u64, devices: &[Device], target: Target) -> bool {
    let case = author::write(seed);
    let expected = reference::run(&case, target.subgroup_width).expect("the program is sound");
    let trial = Trial::new(&case, target);
    devices.iter().all(|device| {
        let report = |cause| -> bool {
            let case = match env::var_os("GRIDLOOM_TEST_SHRINK") {
                Some(_) => shrink::shrink(case.clone(), |case| fails(case, device, target)),
                None => case.clone(),
            };
            let lowered = Trial::new(&case, target).lowered;
            let code = device.0.source(&lowered).unwrap_or_else(|| lowered.to_string());
            let (name, Case { kernel, grid, .. }) = (&device.0.info().name, &case);
            panic!("seed {seed} on {name}: {cause}\n{grid:?}\n{kernel}\n{code}")
        };
        suits(&case, device.0.info()) && trial.run(device, &expected).unwrap_or_else(report)
    })
}

/// Whether a case that has been cut is still sound, with no race, and still fails.
fn fails(case: &Case, device: &Device, target: Target) -> bool {
    let checked = open(cpu::candidate(true));
    let is_sound = |target: Target| {
        let expected = reference::run(case, target.subgroup_width)?;
        Trial::new(case, target).run(&checked, &expected).ok()
    };
    is_sound(checked.0.info().target()).is_some()
        && reference::run(case, target.subgroup_width)
            .is_some_and(|expected| Trial::new(case, target).run(device, &expected).is_err())
}
