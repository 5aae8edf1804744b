//! Transfers, timing, allocation and the binary cache.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use gridloom_backends::{BinaryCache, Command, Error};
use gridloom_ir::DriverBug;

use crate::harness::{add, add_kernel, each_device};

#[test]
#[ignore = "needs a driver"]
fn copies_fills_and_late_reads_keep_their_order() {
    each_device(|device| {
        let (x, y) = (device.upload(&[1u8, 2, 3, 4, 5, 6]), device.upload(&[9u8; 6]));
        // SAFETY: the range is in the buffer.
        let read_later = || unsafe { device.0.read_later(&y, 1, 5) }.unwrap();
        let before = read_later();
        drop(read_later());
        device.submit(&[
            Command::Zero { buffer: x.clone(), offset: 2, bytes: 2 },
            Command::Copy { from: x, from_offset: 1, to: y.clone(), to_offset: 2, bytes: 4 },
        ]);
        let after = read_later();
        device.0.sync().unwrap();
        assert!(after.is_ready());
        assert_eq!([before, after].map(|it| it.wait().unwrap()), [[9; 5], [9, 2, 0, 0, 5]]);
    });
}

#[test]
#[ignore = "needs a driver"]
fn thorough_transfers_of_every_path_arrive_whole() {
    each_device(|device| {
        for words in [1, 100_000, 1_100_000, 17_000_001] {
            let data: Vec<u32> = (0..words).collect();
            assert!(device.read::<u32>(&device.upload(&data), data.len()) == data, "{words} words");
        }
    });
}

#[test]
#[ignore = "needs a driver"]
fn timed_and_plain_work_stay_in_order() {
    each_device(|device| {
        let (program, x) = (device.compile(&add_kernel()), device.upload(&[0u32; 8]));
        let step = || device.submit(&[add(&program, 1, &x, [2, 4]), add(&program, 2, &x, [1, 8])]);
        let mut work = || {
            step();
            Ok(())
        };
        step();
        let timers = [(); 2].map(|()| device.0.timed(&mut work).unwrap());
        step();
        assert_eq!(device.read::<u32>(&x, 8), [12; 8]);

        let [Some(first), Some(second)] = timers.map(|it| it.map(|it| it.wait().unwrap())) else {
            return assert!(device.0.info().bugs.has(DriverBug::FalseTimestamps));
        };
        assert!([first.queued, first.start, first.end, second.start, second.end].is_sorted());
        assert!(first.start < first.end);
    });
}

#[test]
#[ignore = "needs a driver"]
fn too_large_an_allocation_fails_at_once_and_harms_nothing() {
    each_device(|device| {
        let too_much = device.0.allocate(device.0.info().limits.memory_bytes + 1);
        assert!(matches!(too_much, Err(Error::OutOfMemory)));
        assert_eq!(device.read::<u8>(&device.upload(&[3u8]), 1), [3]);
    });
}

#[derive(Default)]
struct Cache {
    binaries: RefCell<HashMap<String, Vec<u8>>>,
    stores: Cell<usize>,
}

impl BinaryCache for Cache {
    fn load(&self, key: &str) -> Option<Vec<u8>> {
        self.binaries.borrow().get(key).cloned()
    }

    fn store(&self, key: &str, binary: &[u8]) {
        self.stores.set(self.stores.get() + 1);
        self.binaries.borrow_mut().insert(key.into(), binary.into());
    }
}

#[test]
#[ignore = "needs a driver"]
fn a_cached_binary_runs_like_a_fresh_one() {
    each_device(|device| {
        let (cache, x) = (Cache::default(), device.upload(&[0u32; 8]));
        for sizes in [[2, 4], [1, 8]] {
            let program = device.0.compile(&add_kernel(), Some(&cache)).unwrap();
            device.submit(&[add(&program, 1, &x, sizes)]);
        }
        assert_eq!(device.read::<u32>(&x, 8), [2; 8]);
        let is_cached = !device.0.info().bugs.has(DriverBug::IncompleteBinaries);
        assert_eq!(cache.stores.get(), usize::from(is_cached));
    });
}
