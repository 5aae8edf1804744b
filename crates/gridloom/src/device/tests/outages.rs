//! Fails each allocation, compilation and submission of some ordinary steps in turn.

use super::flaky::{DriverCall, Flaky, Outage};
use crate::device::cache_capacity;
use crate::prelude::*;
use crate::{ErrorKind, Result};

type Pair = [Array<i32>; 2];
type Step = fn(&mut Array<i32>, &mut Array<i32>) -> Result<()>;

#[kernel]
fn exchange(a: &mut [i32], b: &mut [i32]) {
    let i = global_id(0);
    (a[i], b[i]) = (b[i], a[i] + 1);
}

/// Each of these changes nothing if it fails.
const STEPS: [(&str, Step); 18] = [
    ("launch", |a, b| exchange(a, b).launch(16)),
    ("launch on shared arrays", |a, b| {
        let _shared = (a.clone(), b.clone());
        exchange(a, b).launch(16)
    }),
    ("assign in place", |a, b| a.assign(&*a / &*b)),
    ("assign by way of temporaries", |a, b| a.assign(b.cumsum(0).cast() + a.t().cummax(1))),
    ("assign together", |a, b| eval_into((&*a + &*b, a.t()), (a, b))),
    ("assign a slice", |a, b| a.assign_slice(s![.., 1], b.max_axis(0))),
    ("assign a slice that reads its array", |a, _| a.assign_slice(s![0], a.slice(s![1]).square())),
    ("assign a slice under an old view", |a, _| {
        let row = a.slice(s![1]);
        a.assign_slice(s![0], &row)
    }),
    ("write a shared window", |a, b| {
        let mut row = a.window_mut(s![2])?;
        let shared = row.clone();
        row.assign(b.slice(s![0]) + &shared)?;
        drop(row);
        Ok(())
    }),
    ("join and multiply", |a, b| {
        let wide = Expr::concatenate(1, [&*a, b, a, b, a]);
        a.assign(wide.t().matmul(&wide).slice(s![..4, ..4]))
    }),
    ("assign a stencil in parts", |a, b| a.assign(&*a + b.roll(0, 1) + b.roll(1, -1))),
    ("add at indices", |a, b| a.add_at(&*b % 16, b.t())),
    ("scatter and sort", |a, b| a.assign(a.scatter_max(&*b % 16, b.sort(0)))),
    ("add up segments", |a, b| a.assign(b.sum_segments(Expr::<u8>::arange(b.device(), 5)).cast())),
    ("scan by key", |a, b| a.assign(a.cumsum_by_key(1, &*b / 2).cast())),
    ("test membership", |a, b| a.assign(a.isin(&*b * 2).cast())),
    ("read and write", |a, b| a.copy_from_slice(&(&*b * 3).to_vec()?)),
    ("read later", |a, b| a.copy_from_slice(&(99 / &*b).read_later()?.wait()?)),
];

fn start(device: &Device) -> Pair {
    let values: Vec<i32> = (1..=32).collect();
    [&values[16..], &values[..16]].map(|half| Array::from_shape(device, [4, 4], half).unwrap())
}

fn contents(pair: &Pair) -> [Vec<i32>; 2] {
    pair.each_ref().map(|array| array.to_vec().unwrap())
}

/// Runs `step` in every outage that it can meet, and then has `check` look at what it left.
fn in_each_outage(name: &str, step: Step, check: impl Fn(&mut Pair, Result<()>)) -> usize {
    let kinds = [
        (DriverCall::Allocation, ErrorKind::OutOfMemory),
        (DriverCall::Compilation, ErrorKind::Compile),
        (DriverCall::Submission, ErrorKind::Device),
    ];
    let mut errors = 0;
    for ((call, kind), lasts) in kinds.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        for spared in 0.. {
            let (outage, (flaky, device)) = (Outage { call, spared, lasts }, Flaky::open());
            println!("{name}: {outage:?}");
            let (idle_buffers, mut pair) = (flaky.live_buffers(), start(&device));
            let [a, b] = &mut pair;
            let (outcome, was_met) = flaky.during(outage, || step(a, b));
            if let Err(error) = &outcome {
                assert!(was_met && error.kind() == kind, "{error}");
                assert!(error.to_string().matches("launched at").count() <= 1, "{error}");
                errors += 1;
            }
            check(&mut pair, outcome);

            drop(pair);
            device.sync().unwrap();
            device.trim_memory();
            assert_eq!((device.memory().in_use(), flaky.live_buffers()), (0, idle_buffers));
            if !was_met {
                break;
            }
        }
    }
    errors
}

fn before_and_after(step: Step) -> [[Vec<i32>; 2]; 2] {
    let mut pair = start(&Device::cpu());
    let before = contents(&pair);
    let [a, b] = &mut pair;
    step(a, b).unwrap();
    [before, contents(&pair)]
}

#[test]
fn a_step_that_fails_leaks_nothing_changes_nothing_and_can_be_tried_again() {
    for (name, step) in STEPS {
        let [before, after] = before_and_after(step);
        let errors = in_each_outage(name, step, |pair, outcome| {
            // A window is put back as it is dropped, where a failure can only become a fault.
            let fault = pair[0].take_fault();
            assert!(fault.is_none() || name == "write a shared window");
            if outcome.is_err() {
                assert_eq!(contents(pair), before);
                let [a, b] = pair;
                step(a, b).unwrap();
            }
            assert_eq!(contents(pair), after);
        });
        assert!(errors > 0, "{name}");
    }
}

#[test]
fn what_a_graph_could_not_submit_does_not_read_as_if_it_had_run() {
    let step: Step = |a, b| {
        Graph::new(a.device()).run(|| {
            *a = (b.t() * 2).eval()?;
            b.assign(&*b + 1)
        })
    };
    let [before, after] = before_and_after(step);
    let errors = in_each_outage("graph", step, |pair, outcome| {
        for (which, array) in pair.iter().enumerate() {
            match array.to_vec() {
                Ok(seen) => {
                    assert!(seen == after[which] || outcome.is_err() && seen == before[which])
                }
                Err(error) => {
                    assert!(outcome.is_err() && error.to_string().contains("driver broke"))
                }
            }
        }
    });
    assert!(errors > 0);
}

#[test]
fn ever_new_expressions_keep_a_bounded_number_of_kernels() -> Result<()> {
    let (flaky, device) = Flaky::open();
    let (x, capacity) =
        (Array::from_slice(&device, &[1u32])?, cache_capacity(device.backend_info()));
    for number in 0..5 * capacity as u32 {
        let append = |e: Expr<u32>, bit: u32| if number >> bit & 1 == 1 { e ^ &x } else { e | &x };
        (0..10).fold(Expr::clone(&x), append).eval()?;
        assert!(flaky.live_programs() <= 3 * capacity + 1, "after {number} expressions");
    }
    assert!(flaky.live_programs() > 0);
    Ok(())
}
