//! Random programs give the same results in a graph, without one, and in a model on the host.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::process::each_idle_device;
use crate::support::{add, filled, fours, triple};

const ARRAYS: usize = 3;
const LEN: usize = 12;

/// One step of a program over a few arrays. `a` is the one that it changes or reads.
#[derive(Clone, Copy, Debug)]
enum Action {
    /// Launches over a range that depends on the run. If it `overruns`, one run in four faults.
    Add {
        overruns: bool,
    },
    Triple,
    Assign,
    AssignSlice,
    Share,
    Swap,
    Replace,
    Upload,
    TakeFault,
    Read,
    Sync,
    /// Ends the run with an error.
    Fail,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    action: Action,
    a: usize,
    b: usize,
    /// Whether its scalars and sizes change from run to run.
    varies: bool,
}

type Observation = std::result::Result<Vec<u32>, ErrorKind>;

fn random_step(rng: &mut fastrand::Rng) -> Step {
    use Action::*;
    let work = [Add { overruns: false }, Add { overruns: true }, Triple, Assign, AssignSlice, Swap];
    let rest = [Share, Replace, Upload, TakeFault, Read, Sync, Fail];
    let actions: &[Action] = if rng.u8(..3) < 2 { &work } else { &rest };
    let (action, a) = (actions[rng.usize(..actions.len())], rng.usize(..ARRAYS));
    Step { action, a, b: (a + rng.usize(1..ARRAYS)) % ARRAYS, varies: rng.bool() }
}

impl Step {
    /// A number from 0 to 3, from which its scalars and sizes follow.
    fn phase(self, run: usize) -> usize {
        if self.varies { run % 4 } else { 2 }
    }

    fn items(self, run: usize) -> usize {
        let overruns = matches!(self.action, Action::Add { overruns: true });
        (4 + 4 * self.phase(run)).min(if overruns { LEN + 4 } else { LEN })
    }
}

/// Makes `runs` runs of the program, and reads everything at the end.
fn on_device(
    device: &Device,
    graph: Option<&Graph>,
    program: &[Step],
    runs: usize,
) -> Result<Vec<Observation>> {
    let mut arrays = [filled(device, LEN, 1)?, filled(device, LEN, 2)?, filled(device, LEN, 3)?];
    let mut seen = Vec::new();
    for run in 0..runs {
        let mut body =
            || program.iter().try_for_each(|step| perform(*step, run, &mut arrays, &mut seen));
        let outcome = match graph {
            Some(graph) => graph.run(body),
            None => body(),
        };
        seen.push(observe(outcome.map(|()| vec![])));
    }
    seen.extend(arrays.iter().map(|array| observe(array.to_vec())));
    seen.push(observe(device.sync().map(|()| vec![])));
    Ok(seen)
}

fn observe(outcome: Result<Vec<u32>>) -> Observation {
    outcome.map_err(|error| error.kind())
}

fn perform(
    step: Step,
    run: usize,
    arrays: &mut [Array<u32>],
    seen: &mut Vec<Observation>,
) -> Result<()> {
    let [a, b] = arrays.get_disjoint_mut([step.a, step.b]).unwrap();
    let (phase, device) = (step.phase(run), a.device().clone());
    match step.action {
        Action::Add { .. } => add(phase as u32, a).launch(fours(step.items(run)))?,
        Action::Triple => triple(b, a).launch(fours(step.items(run)))?,
        Action::Assign => a.assign(&*b + phase as u32)?,
        Action::AssignSlice => a.assign_slice(s![phase..phase + 4], b.slice(s![..4]))?,
        Action::Share => *a = b.clone(),
        Action::Swap => std::mem::swap(a, b),
        Action::Replace => *a = Array::zeros(&device, [LEN])?,
        Action::Upload => *a = filled(&device, LEN, phase as u32)?,
        Action::TakeFault => seen.push(observe(a.take_fault().map_or(Ok(vec![]), Err))),
        Action::Read => seen.push(observe(a.to_vec())),
        Action::Sync => seen.push(observe(device.sync().map(|()| vec![]))),
        Action::Fail => a.assign(b.reshape([LEN + 1]))?,
    }
    Ok(())
}

/// An array as the host expects it to be.
#[derive(Clone, Copy)]
struct Model {
    values: [u32; LEN],
    faulted: bool,
}

fn on_host(program: &[Step], runs: usize) -> Vec<Observation> {
    let sound = |value| Model { values: [value; LEN], faulted: false };
    let unless =
        |faulted, values: &[u32]| if faulted { Err(ErrorKind::Fault) } else { Ok(values.to_vec()) };
    let (mut arrays, mut unreported, mut seen) = ([1, 2, 3].map(sound), false, Vec::new());
    for run in 0..runs {
        let mut outcome = Ok(vec![]);
        for step in program {
            let [a, b] = arrays.get_disjoint_mut([step.a, step.b]).unwrap();
            let (phase, items) = (step.phase(run), step.items(run));
            match step.action {
                Action::Add { .. } => {
                    a.values.iter_mut().take(items).for_each(|x| *x = x.wrapping_add(phase as u32));
                    a.faulted |= items > LEN;
                    unreported |= items > LEN;
                }
                Action::Triple => {
                    (0..items).for_each(|i| a.values[i] = b.values[i].wrapping_mul(3));
                    a.faulted |= b.faulted;
                }
                Action::Assign => {
                    *a = Model { values: b.values.map(|x| x.wrapping_add(phase as u32)), ..*b };
                }
                Action::AssignSlice => {
                    a.values[phase..phase + 4].copy_from_slice(&b.values[..4]);
                    a.faulted |= b.faulted;
                }
                Action::Share => *a = *b,
                Action::Swap => std::mem::swap(a, b),
                Action::Replace => *a = sound(0),
                Action::Upload => *a = sound(phase as u32),
                Action::TakeFault => seen.push(unless(std::mem::take(&mut a.faulted), &[])),
                Action::Read => seen.push(unless(a.faulted, &a.values)),
                Action::Sync => seen.push(unless(std::mem::take(&mut unreported), &[])),
                Action::Fail => {
                    outcome = Err(ErrorKind::Shape);
                    break;
                }
            }
        }
        seen.push(outcome);
    }
    seen.extend(arrays.iter().map(|array| unless(array.faulted, &array.values)));
    seen.push(unless(unreported, &[]));
    seen
}

fn check_programs(cases: u32, seed: u64) {
    each_idle_device(|device| {
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..cases {
            let program: Vec<_> = (0..rng.usize(1..10)).map(|_| random_step(&mut rng)).collect();
            let runs = rng.usize(1..10);
            let expected = on_host(&program, runs);
            for graph in [None, Some(&Graph::new(device))] {
                let seen = on_device(device, graph, &program, runs)?;
                assert_eq!(seen, expected, "{runs} runs of {program:#?} in {graph:?}");
            }
        }
        Ok(())
    });
}

#[test]
fn a_graph_never_changes_what_a_program_computes() {
    check_programs(40, 1);
}

#[test]
fn thorough_a_graph_never_changes_what_a_program_computes() {
    check_programs(400, 2);
}
