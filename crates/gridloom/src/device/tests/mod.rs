//! What only a mock back end can show: the calls that work costs, and the handling of failures.

mod flaky;
mod mock;
mod outages;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Sender, channel};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;

use mock::Act::{Break, Fault, Race, Succeed};
use mock::{CAPACITY, Rig};

use super::AccessMode::{Overwrite, Read, Write};
use super::queue::fault_log::EPOCH_COMMANDS;
use super::{Graph, Tensor};
use crate::{Error, ErrorKind, Result};

fn read(tensor: &Tensor) -> Result<Vec<u8>> {
    let mut bytes = vec![0; tensor.len()];
    tensor.read(&mut bytes, std::panic::Location::caller()).map(|()| bytes)
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, words: &str) {
    let message = outcome.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn checked_launches_cost_no_waits_and_few_transfers() -> Result<()> {
    let (rig, launches) = (Rig::new(), 50 * EPOCH_COMMANDS);
    let x = rig.tensor();
    rig.mock.busy.store(true, SeqCst);
    (0..launches).try_for_each(|_| rig.launch(&[Succeed], 0, &[(&x, Write)]))?;
    assert_eq!(rig.mock.waits.load(SeqCst), 0);
    assert!(rig.mock.later_reads.load(SeqCst) <= 50);
    assert!(rig.mock.submissions.load(SeqCst) <= launches + 50);
    // The log refers to the tensor once for each epoch that it remembers.
    assert!(Arc::strong_count(x.access(Write).0) <= 5 + 1);
    Ok(())
}

#[test]
fn a_read_waits_once_and_fetches_records_only_for_data_that_may_be_faulted() -> Result<()> {
    let rig = Rig::new();
    let (input, output) = (rig.tensor(), rig.tensor());
    let calls = || [&rig.mock.waits, &rig.mock.later_reads].map(|count| count.load(SeqCst));
    rig.launch(&[Succeed], 0, &[(&input, Read), (&output, Write)])?;
    read(&input)?;
    assert_eq!(calls(), [1, 0]);
    read(&output)?;
    assert_eq!(calls(), [2, 1]);
    read(&output)?;
    assert_eq!(calls(), [3, 1]);
    Ok(())
}

#[test]
fn a_fault_outlasts_many_epochs_and_stays_with_its_data() -> Result<()> {
    let rig = Rig::new();
    let [bad, derived, sound] = [(); 3].map(|()| rig.tensor());
    rig.mock.busy.store(true, SeqCst);
    rig.launch(&[Fault], 7, &[(&bad, Write)])?;
    (0..10 * EPOCH_COMMANDS).try_for_each(|_| rig.launch(&[Succeed], 0, &[(&sound, Write)]))?;
    derived.copy_from(&bad)?;
    bad.write(&[0; 4])?;
    assert_fails(read(&derived), "item 7");
    read(&bad).and(read(&sound))?;
    assert_fails(rig.device.sync(), "item 7");
    rig.device.sync()
}

#[test]
fn only_overwriting_all_of_the_storage_forgets_a_fault() -> Result<()> {
    let rig = Rig::new();
    let x = rig.tensor();
    x.poison(Error::new(ErrorKind::Shape, "poison"));
    x.window(0, &[3]).write(&[0; 3])?;
    assert_fails(read(&x), "poison");
    rig.launch(&[Succeed], 0, &[(&x, Read), (&x, Overwrite)])?;
    assert_fails(read(&x), "poison");
    rig.launch(&[Succeed], 0, &[(&x, Overwrite)])?;
    read(&x).and(rig.device.sync())
}

#[test]
fn taking_a_fault_leaves_it_in_what_was_computed_before() -> Result<()> {
    let rig = Rig::new();
    let x = rig.tensor();
    rig.launch(&[Fault], 1, &[(&x, Write)])?;
    assert_fails(read(&x), "item 1");
    let before = x.duplicate()?;
    assert!(x.take_fault().is_some() && x.take_fault().is_none());
    read(&x.duplicate()?)?;
    assert_fails(read(&before), "item 1");
    Ok(())
}

#[test]
fn a_finding_of_checked_mode_is_a_fault_and_stops_no_pass() -> Result<()> {
    let rig = Rig::new();
    let x = rig.tensor();
    rig.launch(&[Succeed], 0, &[])?;
    let before = rig.mock.submissions.load(SeqCst);
    rig.launch(&[Race, Succeed, Succeed], 0, &[(&x, Write)])?;
    assert_eq!(rig.mock.submissions.load(SeqCst), before + 3);
    assert_eq!(read(&x).unwrap_err().kind(), ErrorKind::Fault);
    assert_fails(rig.device.sync(), "a race");
    Ok(())
}

#[test]
fn a_launch_that_the_driver_refuses_changes_nothing_unless_it_had_begun() -> Result<()> {
    let rig = Rig::new();
    let x = rig.tensor();
    assert_fails(rig.launch(&[Break], 0, &[(&x, Write)]), "the driver broke");
    read(&x)?;
    assert_fails(rig.launch(&[Succeed, Break], 0, &[(&x, Write)]), "the driver broke");
    assert_fails(read(&x), "the driver broke");
    Ok(())
}

#[test]
fn a_later_read_has_the_fault_that_the_data_had_then() -> Result<()> {
    let rig = Rig::new();
    let x = rig.tensor();
    rig.mock.busy.store(true, SeqCst);
    let before = x.read_later()?;
    rig.launch(&[Fault], 3, &[(&x, Write)])?;
    let during = x.read_later()?;
    x.write(&[9; 4])?;
    assert_eq!(x.read_later()?.wait()?, [9; 4]);
    assert_fails(during.wait(), "item 3");
    assert_eq!(before.wait()?, [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn a_read_that_is_polled_too_soon_wakes_its_task() -> Result<()> {
    struct Signal(Sender<()>);
    impl Wake for Signal {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }
    let (rig, (sender, woken)) = (Rig::new(), channel());
    rig.mock.busy.store(true, SeqCst);
    let mut pending = rig.tensor().read_later()?;
    let waker = Waker::from(Arc::new(Signal(sender)));
    let mut cx = Context::from_waker(&waker);
    assert!(pending.poll(&mut cx).is_pending());
    woken.recv().unwrap();
    assert!(matches!(pending.poll(&mut cx), Poll::Ready(Ok(bytes)) if bytes == [1, 2, 3, 4]));
    Ok(())
}

#[test]
fn a_full_device_frees_its_pool_before_it_gives_up() -> Result<()> {
    let rig = Rig::new();
    let allocate = |bytes| Tensor::uninit(&rig.device, &[bytes], 1);
    drop(allocate(CAPACITY / 2)?);
    assert_eq!(rig.device.memory().pooled(), CAPACITY / 2);
    let large = allocate(CAPACITY / 4 * 3)?;
    let error = allocate(CAPACITY / 2).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert_fails(Err::<(), _>(error), "of 2097152 bytes: arrays already take 3145728");
    assert_eq!(rig.device.memory().in_use(), large.len());
    assert_eq!(read(&rig.tensor())?, [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn racing_threads_and_limited_handles_compile_a_kernel_once() {
    let rig = Rig::new();
    let before = rig.mock.compilations.load(SeqCst);
    thread::scope(|scope| {
        for size in 1..=8 {
            let device = rig.device.limited_to(&rig.device.limits().with_group_size(size));
            scope.spawn(move || device.compile(&mock::kernel("raced")).unwrap());
        }
    });
    assert_eq!(rig.mock.compilations.load(SeqCst), before + 1);
}

#[test]
fn a_profile_counts_the_kernels_that_other_threads_compile_for_it() -> Result<()> {
    let (device, names) = (Rig::new().device, ["a", "b", "c", "d", "e"]);
    let compile = |name: &&str| device.compile(&mock::kernel(name)).map(drop);
    let ((), profile) = device.profile(|| device.compile_each(&names, compile))?;
    assert_eq!(profile.compilations(), names.len());
    Ok(())
}

#[test]
fn overlapping_windows_copy_as_values() -> Result<()> {
    let x = Rig::new().tensor();
    x.window(1, &[3]).copy_from(&x.window(0, &[3]))?;
    assert_eq!(read(&x)?, [1, 1, 2, 3]);
    Ok(())
}

#[test]
fn a_graph_keeps_its_slots_and_still_tells_its_runs_apart() -> Result<()> {
    let rig = Rig::new();
    let (graph, outputs) = (Graph::new(&rig.device), [(); 3].map(|()| rig.tensor()));
    // The mock's kernel is not passed its tensors, so these runs are the same commands.
    let step = |act, output| {
        graph.run(|| {
            rig.launch(&[Succeed], 0, &[])?;
            rig.launch(&[act, Succeed], 5, &[(output, Write)])
        })
    };
    (0..3 * EPOCH_COMMANDS).try_for_each(|_| step(Succeed, &outputs[0]))?;
    assert_eq!((graph.stats().recorded, graph.stats().plain), (1, 0));
    step(Fault, &outputs[1])?;
    step(Succeed, &outputs[2])?;
    read(&outputs[0]).and(read(&outputs[2]))?;
    assert_fails(read(&outputs[1]), "item 5");
    Ok(())
}

#[test]
fn a_graph_that_never_repeats_itself_seldom_records() -> Result<()> {
    let rig = Rig::new();
    let (graph, x) = (Graph::new(&rig.device), rig.tensor());
    for mark in 0..=255 {
        let act = if mark == 200 { Fault } else { Succeed };
        graph.run(|| rig.launch(&[act], mark, &[(&x, Write)]))?;
    }
    assert!(graph.stats().recorded <= 10, "{graph:?}");
    assert_fails(read(&x), "item 200");
    Ok(())
}

#[test]
fn a_run_longer_than_the_log_loses_no_fault() -> Result<()> {
    let rig = Rig::new();
    let (sound, bad) = (rig.tensor(), rig.tensor());
    (0..EPOCH_COMMANDS - 1).try_for_each(|_| rig.launch(&[Succeed], 0, &[(&sound, Write)]))?;
    Graph::new(&rig.device).run(|| {
        (0..3 * EPOCH_COMMANDS).try_for_each(|_| rig.launch(&[Succeed], 0, &[(&sound, Write)]))?;
        rig.launch(&[Fault], 9, &[(&bad, Write)])
    })?;
    assert_fails(read(&bad), "item 9");
    read(&sound).map(drop)
}

#[test]
fn a_failure_to_submit_reaches_the_run_even_if_another_thread_met_it() {
    let rig = Rig::new();
    let outcome = Graph::new(&rig.device).run(|| {
        rig.launch(&[Break], 0, &[])?;
        thread::scope(|scope| scope.spawn(|| rig.device.sync().unwrap()).join().unwrap());
        Ok(())
    });
    assert_fails(outcome, "the driver broke");
}

#[test]
fn a_panic_ends_the_run_and_submits_what_came_before() -> Result<()> {
    let rig = Rig::new();
    let graph = Graph::new(&rig.device);
    let work = || -> Result<()> { rig.launch(&[Succeed], 0, &[]).map(|()| panic!("on purpose")) };
    assert!(std::panic::catch_unwind(AssertUnwindSafe(|| graph.run(work))).is_err());
    assert_eq!(graph.stats().native, 1);
    let before = rig.mock.submissions.load(SeqCst);
    rig.launch(&[Succeed], 0, &[])?;
    assert_eq!(rig.mock.submissions.load(SeqCst), before + 1);
    Ok(())
}
