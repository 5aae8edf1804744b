//! What only shows from outside a process: its output and how it ends.

use std::sync::mpsc;
use std::{env, process, thread};

use gridloom_ir::{Builder, CompareOp, NativeQuery, Piece, Stmt};

use crate::harness::{Device, add, add_kernel, dispatch, drivers, each_device, id};

const CHILD: &str = "GRIDLOOM_TEST_CHILD";

/// Runs `child` in a process that runs only this test, and gives its output.
fn in_child(child: impl FnOnce()) -> String {
    if env::var_os(CHILD).is_some() {
        child();
        process::exit(0);
    }
    let output = process::Command::new(env::current_exe().unwrap())
        .args(["--exact", "--include-ignored", "--nocapture", thread::current().name().unwrap()])
        .envs([(CHILD, "1"), ("POCL_KERNEL_CACHE", "0")])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
#[ignore = "needs a driver"]
fn a_process_ends_cleanly_with_work_in_flight_from_a_worker_thread() {
    let work = || {
        each_device(|device| {
            let (program, x) = (device.compile(&add_kernel()), device.upload(&[0u32; 64]));
            device.submit(&[1, 2, 4, 8].map(|group| add(&program, 1, &x, [64 / group, group])));
            println!("submitted");
        });
    };
    let output = in_child(|| thread::spawn(work).join().unwrap());
    assert_eq!(output.matches("submitted").count(), drivers().count());
    assert!(output.contains("submitted"));
}

#[test]
#[ignore = "needs a driver"]
fn a_process_ends_cleanly_while_other_threads_launch() {
    let launch_for_ever = |device: Device, started: mpsc::Sender<()>| {
        let (program, x) = (device.compile(&add_kernel()), device.upload(&[0u32; 4096]));
        for round in 0.. {
            device.submit(&[add(&program, 1, &x, [256, 16])]);
            if round % 64 == 63 {
                device.0.sync().unwrap();
                started.send(()).ok();
            }
        }
    };
    // The crash was a race, which about half of all runs lost.
    for _ in 0..8 {
        in_child(|| {
            for candidate in drivers().flat_map(|it| [it.clone(), it]) {
                let (device, (started, has_started)) =
                    (Device((candidate.open)().unwrap()), mpsc::channel());
                thread::spawn(move || launch_for_ever(device, started));
                has_started.recv().unwrap();
            }
        });
    }
}

#[test]
#[ignore = "needs a driver"]
fn printed_text_stays_text() {
    const TEXT: &str = "\"); 100%s ??/ \\ é ";
    let mut b = Builder::new("print");
    let item = id(&mut b, NativeQuery::GlobalId);
    let values = [
        (b.constant(-5i8), None),
        (b.constant(u64::MAX), None),
        (b.constant(i64::MIN), None),
        (b.compare_with(CompareOp::Eq, item, 0), None),
        (b.compare_with(CompareOp::Eq, item, 1), None),
        (b.constant(1.5f32), None),
        (b.constant(0.126f32), Some(2)),
    ];
    let values = values.map(|(it, decimals)| [Piece::Value(it, decimals), Piece::Text(";".into())]);
    let pieces = [&[Piece::Text(TEXT.into())], values.as_flattened(), &[Piece::Text("\n".into())]];
    b.push(Stmt::Print(pieces.concat()));
    let kernel = b.finish();

    let output = in_child(|| {
        each_device(|device| {
            device.submit(&[dispatch(&device.compile(&kernel), vec![], [1, 1])]);
            device.0.sync().unwrap();
        });
    });
    let line = format!("{TEXT}-5;{};{};true;false;1.5;0.13;\n", u64::MAX, i64::MIN);
    assert_eq!(output.matches(&line).count(), drivers().count());
    assert!(output.contains(&line), "{output}");
}
