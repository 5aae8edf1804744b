//! Native graphs.

use gridloom_backends::{Command, NativeGraphs, Recording, Replay};

use crate::harness::{Device, add, add_kernel, each_device, each_device_with};

/// A back end records even where a `Graph` would not, because replays are slower there.
#[track_caller]
fn each_device_with_graphs(test: impl Fn(&Device)) {
    each_device_with("native graphs", |info| info.native_graphs.is_some(), test);
}

fn try_record(device: &Device, commands: &[Command]) -> Option<Box<dyn Recording>> {
    // SAFETY: the test's promise.
    unsafe { device.0.record(commands) }.unwrap()
}

fn record(device: &Device, commands: &[Command]) -> Box<dyn Recording> {
    try_record(device, commands).expect("the device says that it has native graphs")
}

/// Runs `commands`, as plain launches if the recording refuses them.
fn replay(device: &Device, recording: &mut dyn Recording, commands: &[Command]) -> Replay {
    // SAFETY: the test's promise.
    let replay = unsafe { recording.replay(commands) }.unwrap();
    assert_eq!(recording.matches(commands), replay != Replay::Refused);
    if replay == Replay::Refused {
        device.submit(commands);
    }
    replay
}

#[test]
#[ignore = "needs a driver with native graphs"]
fn needs_graphs_patches_never_reach_a_pending_submission() {
    each_device_with_graphs(|device| {
        let (program, x) = (device.compile(&add_kernel()), device.upload(&[0u32; 16]));
        let step = |amount, sizes| [add(&program, amount, &x, sizes), add(&program, 1, &x, [4, 4])];
        let mut recording = record(device, &step(1, [4, 4]));
        let mut expected = [0; 16];
        let mut run = |amount, sizes: [usize; 2]| {
            for (item, sum) in expected.iter_mut().enumerate() {
                *sum += 1 + if item < sizes[0] * sizes[1] { amount } else { 0 };
            }
            replay(device, &mut *recording, &step(amount, sizes))
        };
        assert!((0..40).all(|_| run(1, [4, 4]) == Replay::Unchanged));
        let sizes = [[2, 4], [1, 8], [2, 8], [3, 4]].repeat(20).into_iter().map(|it| run(1, it));
        let sizes = sizes.fold(true, |all, replay| all & (replay == Replay::Patched));
        let arguments = (2..80).fold(true, |all, it| all & (run(it, [3, 4]) == Replay::Patched));
        assert_eq!(device.read::<u32>(&x, 16), expected);
        let seen = NativeGraphs { patches_arguments: arguments, patches_sizes: sizes };
        assert_eq!(device.0.info().native_graphs, Some(seen));
    });
}

#[test]
#[ignore = "needs a driver with native graphs"]
fn needs_graphs_a_recording_outlives_its_buffers() {
    each_device_with_graphs(|device| {
        let program = device.compile(&add_kernel());
        let first = [add(&program, 5, &device.upload(&[0u32; 4]), [1, 4])];
        let mut recording = record(device, &first);
        replay(device, &mut *recording, &first);
        drop(first);
        for start in 0..40 {
            let x = device.upload(&[start; 4]);
            replay(device, &mut *recording, &[add(&program, 5, &x, [1, 4])]);
            if start % 2 == 0 {
                assert_eq!(device.read::<u32>(&x, 4), [start + 5; 4]);
            }
        }
    });
}

#[test]
#[ignore = "needs a driver with native graphs"]
fn needs_graphs_copies_and_fills_are_replayed_in_order_but_never_patched() {
    each_device_with_graphs(|device| {
        let program = device.compile(&add_kernel());
        let (x, y) = (device.upload(&[7u32; 4]), device.upload(&[0u32; 4]));
        let step = |bytes| {
            let (from, to) = (x.clone(), y.clone());
            [
                Command::Zero { buffer: x.clone(), offset: 4, bytes },
                add(&program, 1, &x, [1, 4]),
                Command::Copy { from, from_offset: 0, to, to_offset: 4, bytes: 12 },
            ]
        };
        let mut recording = record(device, &step(4));
        assert_eq!(device.read::<u32>(&x, 4), [7; 4]);
        let replays = [4, 8, 4].map(|bytes| replay(device, &mut *recording, &step(bytes)));
        assert_eq!(replays, [Replay::Unchanged, Replay::Refused, Replay::Unchanged]);
        assert_eq!(device.read::<u32>(&y, 4), [0, 10, 1, 2]);
    });
}

#[test]
#[ignore = "needs a driver"]
fn a_device_records_exactly_if_it_says_so() {
    each_device(|device| {
        let (program, x) = (device.compile(&add_kernel()), device.upload(&[0u32; 4]));
        let recording = try_record(device, &[add(&program, 1, &x, [1, 4])]);
        assert_eq!(recording.is_some(), device.0.info().native_graphs.is_some());
    });
}
