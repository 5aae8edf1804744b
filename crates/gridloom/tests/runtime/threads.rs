//! Threads, and the lifetimes of devices and arrays.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::{devices, each_device};
use crate::process::{is_child, passes, rerun};
use crate::support::{add, filled, fours};

/// Runs `test` in a new process for each device, which it opens by the name given.
fn in_fresh_processes(test: impl FnOnce(&str) -> Result<()>) -> Result<()> {
    if is_child() {
        return test(&std::env::var("GRIDLOOM_DEVICE").unwrap());
    }
    for device in devices() {
        let name = device.info().id();
        passes(rerun().env("GRIDLOOM_DEVICE", name).env("GRIDLOOM_CACHE", "off"));
    }
    Ok(())
}

#[test]
fn threads_that_share_an_array_each_get_their_own_result() {
    each_device(|device| {
        let a = &filled(device, 1000, 1)?;
        let evaluate = |t: u32| {
            (0..100).try_for_each(|_| (a + t).to_vec().map(|sums| assert_eq!(sums, [1 + t; 1000])))
        };
        thread::scope(|scope| {
            let threads: Vec<_> = (0..8).map(|t| scope.spawn(move || evaluate(t))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn a_process_exits_cleanly_after_compiling_first_on_a_worker_thread() -> Result<()> {
    in_fresh_processes(|name| {
        let work = || add(1, &mut filled(&Device::open(name)?, 4, 0)?).launch(fours(4));
        thread::scope(|scope| scope.spawn(work).join().unwrap())
    })
}

#[test]
fn arrays_outlive_their_handles_and_drop_in_any_order_with_work_in_flight() -> Result<()> {
    in_fresh_processes(|name| {
        for first in 0..2 {
            let handles = [Device::open(name)?, Device::checked_cpu()];
            let mut arrays = vec![filled(&handles[0], 64, 0)?, filled(&handles[1], 64, 0)?];
            drop(handles);
            for array in &mut arrays {
                (0..20).try_for_each(|_| add(1, array).launch(fours(64)))?;
            }
            let pending = arrays[0].read_later()?;
            drop(arrays.remove(first));
            add(1, &mut arrays[0]).launch(fours(64))?;
            drop(arrays);
            assert_eq!(pending.wait()?, [20; 64]);
        }
        Ok(())
    })
}

fn block_on<F: Future>(future: F) -> F::Output {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn later_reads_give_the_data_as_it_was_on_any_thread() {
    each_device(|device| {
        let mut x = filled(device, 64, 0)?;
        let mut step = || add(1, &mut x).launch(fours(64)).and_then(|()| x.read_later());
        let [awaited, abandoned, waited] = [step()?, step()?, step()?];
        drop(abandoned);
        assert_eq!(thread::spawn(|| block_on(awaited)).join().unwrap()?, [1; 64]);
        device.sync()?;
        assert!(waited.is_ready());
        assert_eq!(waited.wait()?, [3; 64]);
        assert_eq!(block_on(filled(device, 0, 0)?.read_later()?)?, [0; 0]);
        Ok(())
    });
}

#[kernel]
fn launched_only_in_a_destructor(x: &mut [u32]) {
    let mut squares = [0; 4];
    for i in 0..4 {
        squares[i] = if i % 2 == 0 { i * i } else { 1 };
    }
    x[0] = squares[x[0] as usize + 2] as u32;
}

#[test]
fn a_thread_locals_destructor_can_launch_new_kernels_and_profile() {
    struct Last(Device, std::sync::mpsc::Sender<Result<(u32, bool)>>);

    impl Drop for Last {
        fn drop(&mut self) {
            let outcome = self.0.profile(|| {
                let mut x = Array::zeros(&self.0, [1])?;
                Graph::new(&self.0).run(|| launched_only_in_a_destructor(&mut x).launch(1))?;
                x.reverse_bits().reverse_bits().item()
            });
            self.1.send(outcome.map(|(x, profile)| (x, profile.commands().len() > 2))).unwrap();
        }
    }

    thread_local!(static LAST: std::cell::OnceCell<Last> = const { std::cell::OnceCell::new() });
    each_device(|device| {
        let (device, (sender, receiver)) = (device.clone(), std::sync::mpsc::channel());
        let work = move || {
            // Destructors run in reverse, so the library's thread-locals must be used after this.
            LAST.with(|last| drop(last.set(Last(device.clone(), sender))));
            let unusual = device.limited_to(&device.limits().with_memory_bytes(7777));
            unusual.profile(|| add(1, &mut filled(&unusual, 4, 0)?).launch(fours(4))).map(drop)
        };
        thread::spawn(work).join().unwrap()?;
        assert_eq!(receiver.recv().unwrap()?, (4, true));
        Ok(())
    });
}
