//! Graphs compute what plain code does, and really go native where a device can.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use gridloom::prelude::*;
use gridloom::{Api, DeviceInfo, ErrorKind};

use crate::process::each_idle_device;
use crate::support::{add, assert_error, drivers, filled, fours, triple};

/// How many of a graph's runs made a recording, and how many patched one.
type Counts = (u64, u64);

/// Checks that every run was native if the device has native graphs, and that none was otherwise.
/// The counts are those for a device that `can_patch` what changes between runs, and for one that
/// cannot.
#[track_caller]
fn assert_stats(
    device: &Device,
    graph: &Graph,
    can_patch: fn(&DeviceInfo) -> bool,
    with_patches: Counts,
    without: Counts,
) {
    let (stats, info) = (graph.stats(), device.info());
    assert_eq!(stats.runs, stats.native + stats.plain);
    let expected = match info.has_native_graphs() {
        true => (stats.runs, if can_patch(info) { with_patches } else { without }),
        false => (0, (0, 0)),
    };
    assert_eq!((stats.native, (stats.recorded, stats.patched)), expected, "{stats:?}");
}

const ARGUMENTS: fn(&DeviceInfo) -> bool = DeviceInfo::graphs_patch_arguments;
const SIZES: fn(&DeviceInfo) -> bool = DeviceInfo::graphs_patch_sizes;

/// The other tests expect what a device reports, so they would pass if it wrongly reported nothing.
#[test]
#[ignore = "needs a CUDA device"]
fn needs_cuda_graphs_patch_arguments_and_sizes() -> gridloom::Result<()> {
    let device = Device::open("cuda")?;
    assert!(device.info().has_native_graphs() && ARGUMENTS(device.info()) && SIZES(device.info()));
    Ok(())
}

#[test]
fn the_same_checked_launches_replay_unchanged() {
    each_idle_device(|device| {
        let (graph, mut x) = (Graph::new(device), filled(device, 8, 0)?);
        for run in 1..=6 {
            graph.run(|| (0..3).try_for_each(|_| add(1, &mut x).launch(fours(8))))?;
            // Other launches and reads move the fault log on between runs.
            add(10, &mut x).launch(fours(8))?;
            if run % 2 == 0 {
                assert_eq!(x.to_vec()?, [13 * run; 8]);
            }
        }
        assert_stats(device, &graph, ARGUMENTS, (1, 0), (1, 0));
        Ok(())
    });
}

#[test]
fn changing_arguments_are_patched() {
    each_idle_device(|device| {
        let (graph, mut x) = (Graph::new(device), filled(device, 4, 0)?);
        (1..=4).try_for_each(|amount| graph.run(|| add(amount, &mut x).launch(fours(4))))?;
        assert_eq!(x.to_vec()?, [10; 4]);
        assert_stats(device, &graph, ARGUMENTS, (1, 3), (4, 0));
        Ok(())
    });
}

#[test]
fn changing_sizes_are_patched() {
    each_idle_device(|device| {
        let (graph, mut x) = (Graph::new(device), filled(device, 12, 0)?);
        for items in [12, 4, 8] {
            graph.run(|| add(1, &mut x).launch(fours(items)))?;
        }
        assert_eq!(x.to_vec()?, [[3; 4], [2; 4], [1; 4]].concat());
        assert_stats(device, &graph, SIZES, (1, 2), (3, 0));
        Ok(())
    });
}

#[test]
fn an_assignment_at_a_moving_offset_is_patched() {
    each_idle_device(|device| {
        let (graph, row) = (Graph::new(device), filled(device, 4, 7)?);
        let mut rows = Array::zeros(device, [6, 4])?;
        (1..5).try_for_each(|i| graph.run(|| rows.assign_slice(s![i, ..], &row)))?;
        assert_eq!(rows.to_vec()?, [0, 7, 7, 7, 7, 0].map(|value| [value; 4]).concat());
        assert_stats(device, &graph, ARGUMENTS, (1, 3), (4, 0));
        Ok(())
    });
}

#[test]
fn swapping_two_arrays_stays_native() {
    each_idle_device(|device| {
        let (graph, mut a, mut b) =
            (Graph::new(device), filled(device, 4, 1)?, filled(device, 4, 0)?);
        for _ in 0..12 {
            graph.run(|| triple(&a, &mut b).launch(fours(4)))?;
            std::mem::swap(&mut a, &mut b);
        }
        assert_eq!(a.to_vec()?, [3u32.pow(12); 4]);
        assert_stats(device, &graph, ARGUMENTS, (1, 11), (2, 0));
        Ok(())
    });
}

#[test]
fn temporaries_come_back_from_the_pool_so_runs_stay_native() {
    each_idle_device(|device| {
        let (graph, mut x) = (Graph::new(device), filled(device, 4, 0)?);
        for _ in 0..20 {
            graph.run(|| {
                let (first, second) = ((&x + 1).eval()?, (&x + 2).eval()?);
                x.assign(&second - &first + &x)
            })?;
        }
        assert_eq!(x.to_vec()?, [20; 4]);
        let native = if device.info().has_native_graphs() { 20 } else { 0 };
        assert!(graph.stats().native == native && graph.stats().recorded <= 4, "{graph:?}");
        Ok(())
    });
}

#[test]
#[ignore = "needs Intel's runtime or PoCL 7"]
fn needs_intel_or_pocl7_a_driver_whose_replays_are_costly_is_given_plain_launches() {
    assert!(drivers().iter().all(|it| it.info().api() == Api::OpenCl));
    each_idle_device(|device| {
        let (graph, mut x) = (Graph::new(device), filled(device, 4, 0)?);
        (0..3).try_for_each(|_| graph.run(|| add(1, &mut x).launch(fours(4))))?;
        assert_eq!((graph.stats().plain, x.to_vec()?), (3, vec![3; 4]));
        Ok(())
    });
}

#[test]
fn a_dropped_temporary_does_not_haunt_later_arrays() {
    each_idle_device(|device| {
        let (graph, x) = (Graph::new(device), Array::from_slice(device, &[1u32, 2, 3])?);
        let mut nines = Vec::new();
        for _ in 0..10 {
            let y = graph.run(|| {
                let t = (&x + 1).eval()?;
                (&t * 2).eval()
            })?;
            nines.extend([filled(device, 3, 9)?, filled(device, 3, 9)?]);
            assert_eq!(y.to_vec()?, [4, 6, 8]);
        }
        nines.iter().try_for_each(|array| array.to_vec().map(|values| assert_eq!(values, [9; 3])))
    });
}

#[test]
fn random_numbers_are_those_of_plain_launches() {
    each_idle_device(|device| {
        let graph = Graph::new(device);
        let (mut inside, mut outside) = (Generator::seeded(3), Generator::seeded(3));
        let mut fills = Vec::new();
        for _ in 0..4 {
            let fill = graph.run(|| inside.uniform::<f32>(device, [16]).eval())?.to_vec()?;
            assert_eq!(fill, outside.uniform::<f32>(device, [16]).to_vec()?);
            assert!(!fills.contains(&fill));
            fills.push(fill);
        }
        Ok(())
    });
}

#[test]
fn a_fault_belongs_to_its_own_run() {
    each_idle_device(|device| {
        let graph = Graph::new(device);
        let mut arrays = [filled(device, 8, 0)?, filled(device, 4, 0)?, filled(device, 8, 0)?];
        arrays.iter_mut().try_for_each(|x| graph.run(|| add(1, x).launch(fours(8))))?;
        assert_error(arrays[1].to_vec(), ErrorKind::Fault, &["of length 4"]);
        assert_eq!([arrays[0].to_vec()?, arrays[2].to_vec()?], [[1; 8]; 2]);
        assert_stats(device, &graph, ARGUMENTS, (1, 2), (3, 0));
        Ok(())
    });
}

#[test]
fn errors_panics_nesting_and_other_threads_leave_what_plain_code_would() {
    each_idle_device(|device| {
        let (graph, inner, mut x) = (Graph::new(device), Graph::new(device), filled(device, 4, 0)?);
        let failed = graph.run(|| {
            add(1, &mut x).launch(fours(4))?;
            x.assign(x.reshape([5]))
        });
        assert_error(failed, ErrorKind::Shape, &[]);
        let panicking = || graph.run::<()>(|| add(1, &mut x).launch(fours(4)).map(|()| panic!()));
        assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());

        graph.run(|| {
            inner.run(|| graph.clone().run(|| add(1, &mut x).launch(fours(4))))?;
            let seen = thread::scope(|scope| scope.spawn(|| x.to_vec()).join().unwrap())?;
            assert_eq!(seen, [3; 4]);
            add(1, &mut x).launch(fours(4))
        })?;
        assert_eq!(x.to_vec()?, [4; 4]);
        assert_eq!((graph.stats().runs, inner.stats().plain), (4, 1));
        Ok(())
    });
}

#[test]
fn threads_can_run_one_graph_at_once() {
    each_idle_device(|device| {
        let graph = &Graph::new(device);
        let count = |step: u32| {
            let mut x = filled(device, 4, 0)?;
            for _ in 0..30 {
                graph.run(|| (0..3).try_for_each(|_| add(step, &mut x).launch(fours(4))))?;
            }
            x.to_vec().map(|counts| assert_eq!(counts, [90 * step; 4]))
        };
        thread::scope(|scope| {
            let threads = [1, 2, 3, 4].map(|step| scope.spawn(move || count(step)));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}
