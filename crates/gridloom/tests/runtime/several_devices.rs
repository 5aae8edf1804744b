//! More than one device in a process.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::common::{devices, each_device};
use crate::support::{add, assert_error, filled, fours};

/// The checked CPU device has a queue of its own, so there are two devices even with no driver.
fn each_pair(mut test: impl FnMut(&Device, &Device) -> Result<()>) {
    each_device(|one| {
        test(one, &Device::checked_cpu())?;
        devices().iter().filter(|other| *other != one).try_for_each(|other| test(one, other))
    });
}

#[test]
fn an_array_goes_to_another_device_with_its_shape_and_bits() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Padded {
        flag: bool,
        number: u32,
    }

    let values = [1, 2, 3, 4, 5, 6].map(|number| Padded { flag: number % 3 == 0, number });
    each_pair(|here, there| {
        let whole = Array::from_shape(here, [3, 2], &values)?;
        let moved = whole.window(s![1..])?.to_device(there)?;
        assert_eq!((moved.device(), moved.shape()), (there, &[2, 2][..]));
        assert_eq!(moved.to_device(here)?.to_vec()?, values[2..]);
        assert_eq!(whole.window(s![..0])?.to_device(there)?.shape(), [0, 2]);
        Ok(())
    });
}

#[test]
fn a_fault_or_a_lack_of_room_stops_the_copy() {
    each_device(|device| {
        let small = device.limited_to(&device.limits().with_memory_bytes(100));
        assert_error(filled(device, 64, 0)?.to_device(&small), ErrorKind::OutOfMemory, &["100"]);

        let mut faulted = filled(device, 4, 0)?;
        add(1, &mut faulted).launch(fours(8))?;
        assert_error(faulted.to_device(&small), ErrorKind::Fault, &["`add`"]);
        Ok(())
    });
}

#[test]
fn two_threads_drive_two_devices_and_trade_arrays() {
    type Mail = (Sender<Array<u32>>, Receiver<Array<u32>>);
    let drive = |device: &Device, amount: u32, (outgoing, incoming): Mail| {
        let mut x = filled(device, 64, amount * 100)?;
        for _ in 0..20 {
            add(amount, &mut x).launch(fours(64))?;
            outgoing.send(x).unwrap();
            x = incoming.recv().unwrap().to_device(device)?;
        }
        x.to_vec()
    };
    each_pair(|one, other| {
        let ((to_one, at_one), (to_other, at_other)) = (channel(), channel());
        thread::scope(|scope| {
            let second = scope.spawn(|| drive(other, 2, (to_one, at_other)));
            assert_eq!(drive(one, 1, (to_other, at_one))?, [130; 64]);
            assert_eq!(second.join().unwrap()?, [230; 64]);
            Ok(())
        })
    });
}
