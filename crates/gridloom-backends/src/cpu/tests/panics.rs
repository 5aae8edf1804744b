//! No kernel should make the device panic, but one that did must not harm those that follow.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Barrier, Once};
use std::thread;

use gridloom_ir::{Access, Builder, CompareOp, Kernel, Label, NativeQuery, Stmt};

use super::{buffer, devices, native, run};
use crate::cpu::workers::Workers;

fn panics(work: impl FnOnce()) -> bool {
    panic::catch_unwind(AssertUnwindSafe(work)).is_err()
}

/// The first eight items run `inner` while the others wait, and then each writes 1.
fn detour(inner: Option<Stmt>) -> Kernel {
    let b = &mut Builder::new("detour");
    let (out, id) = (buffer(b, "out", Access::ReadWrite), native(b, NativeQuery::GlobalId, 0));
    let (label, last) = (b.fresh_label(), b.constant(7u64));
    let mut body = b.block(|b| {
        let waits = b.compare(CompareOp::Lt, last, id);
        b.break_if(waits, label);
    });
    body.extend(inner);
    b.push(Stmt::Scope { label, body });
    let one = b.constant(1u32);
    b.store(out, id, one);
    b.kernel().clone()
}

#[test]
fn lanes_that_a_panic_left_waiting_do_not_join_the_next_kernel() {
    let cpu = devices(false).next().unwrap();
    let launch = |kernel, items| run(&cpu, &kernel, ([1; 3], [items, 1, 1]), &[vec![0; 64]]);
    let undeclared = Stmt::Scope { label: Label(99), body: Vec::new() };
    assert!(panics(|| _ = launch(detour(Some(undeclared)), 64)));
    assert_eq!(launch(detour(None), 8).unwrap()[0], [vec![1; 8], vec![0; 56]].concat());
}

#[test]
fn a_worker_that_panics_fails_its_own_job_and_no_other() {
    let caller = thread::current().id();
    for caller_panics in [false, true] {
        let (mut workers, both, once) = (Workers::new(1), Barrier::new(2), Once::new());
        let job = |_, _: &mut ()| {
            if thread::current().id() == caller {
                both.wait();
                assert!(!caller_panics);
            } else {
                // A worker may take the same job twice.
                once.call_once(|| _ = both.wait());
                panic!("the worker fails");
            }
        };
        assert!(panics(|| workers.run(1, &mut (), &job)));
        assert!(!panics(|| workers.run(1, &mut (), &|_, _| {})));
    }
}
