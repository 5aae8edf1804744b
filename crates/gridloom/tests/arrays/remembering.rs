//! An expression that lives on does not repeat expensive work, and that never causes an error.

use gridloom::ErrorKind;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::{commands_of, varied, with_room_for};

/// A handle of this test's own, so that no other test's arrays count in its memory.
fn own_handle(device: &Device, test: usize) -> Device {
    with_room_for(device, (64 << 20) + test)
}

/// Too expensive to compute twice.
fn expensive(x: &Expr<f32>) -> Expr<f32> {
    (0..30).fold(x.clone(), |x, _| x.cos())
}

#[test]
fn a_loop_that_reads_its_growing_expression_takes_few_kernels_and_linear_work() {
    each_device(|device| {
        let device = &own_handle(device, 1);
        let start = varied(device, &[1000])?;
        for mut x in [Expr::clone(&start), Expr::linspace(device, 0.0, 1.0, 1000)] {
            let (greatest, profile) = device.profile(|| {
                let mut greatest = 0.0;
                for _ in 0..400 {
                    x = x.cos();
                    greatest = x.max().item()?;
                }
                Ok(greatest)
            })?;
            assert!((greatest - 0.739_085).abs() < 1e-5, "{greatest}");
            assert!(profile.compilations() <= 10, "{} compilations", profile.compilations());
            // A reduction and a download a turn, and a store every few turns.
            assert!(profile.commands().len() <= 400 * 5 / 2, "{}", profile.commands().len());
            assert!(device.memory().in_use() <= 2 * 4000, "{:?}", device.memory());
        }
        Ok(())
    });
}

#[test]
fn a_loop_that_keeps_its_last_few_values_takes_flat_memory() {
    each_device(|device| {
        let device = &own_handle(device, 2);
        let mut history = vec![Expr::from(varied(device, &[1000])?); 3];
        for _ in 0..60 {
            history.rotate_left(1);
            history[2] = history[1].sort(0) + 1.0;
            history[2].max().item()?;
            assert!(device.memory().in_use() <= 10 * 4000, "{:?}", device.memory());
        }
        Ok(())
    });
}

/// The gradients of a network of four layers: two for each, and one for the input.
fn gradients(x: &Array<f32>, weights: &[Array<f32>; 4]) -> Vec<Expr<f32>> {
    let mut layers = vec![Expr::clone(x)];
    for (number, weights) in weights.iter().enumerate() {
        layers.push((layers[number].matmul(weights) * 0.05).tanh());
    }
    let (mut back, mut gradients) = (layers[4].clone(), Vec::new());
    for (number, weights) in weights.iter().enumerate().rev() {
        let slope = back * (1.0 - layers[number + 1].square());
        gradients.extend([layers[number].t().matmul(&slope), slope.sum_axis(0)]);
        back = slope.matmul(weights.t());
    }
    gradients.push(back);
    gradients
}

#[test]
fn gradients_read_in_turn_share_the_products_of_the_forward_pass() {
    each_device(|device| {
        let x = varied(device, &[24, 16])?;
        let weights = [(); 4].map(|()| varied(device, &[16, 16]).unwrap());
        let together = eval(gradients(&x, &weights))?;
        for waits in [true, false] {
            let lazy = gradients(&x, &weights);
            let read = |gradient: &Expr<f32>| {
                let stored = gradient.eval()?;
                if waits { stored.to_vec().map(|_| stored) } else { Ok(stored) }
            };
            let (in_turn, profile) =
                device.profile(|| lazy.iter().map(read).collect::<gridloom::Result<Vec<_>>>())?;
            let is_product = |name: &str| ["matmul", "gemm", "cuBLAS"].contains(&name);
            let products = profile.commands().iter().filter(|it| is_product(it.name())).count();
            assert_eq!((in_turn.len(), products), (9, 4 + 8));
            for (alone, together) in in_turn.iter().zip(&together) {
                assert!((alone - together).abs().max().item()? < 1e-4);
            }
        }
        Ok(())
    });
}

#[test]
fn a_remembered_value_lets_go_of_inputs_that_nothing_else_holds() {
    each_device(|device| {
        let device = &own_handle(device, 3);
        let large = varied(device, &[200, 100])?;
        let sums = large.square().sum_axis(0).sort(0);
        drop(large);
        let first = sums.to_vec()?;
        assert_eq!(device.memory().in_use(), 400);
        assert_eq!(commands_of(device, || sums.to_vec())?, (first, 1));
        Ok(())
    });
}

#[test]
fn cheap_work_and_large_broadcasts_are_not_remembered() {
    each_device(|device| {
        let device = &own_handle(device, 4);
        let x = varied(device, &[300])?;
        let (cheap, table) = (&x * 2.0 + 1.0, (x.insert_axis(1) - &x).exp().sin().cos().ln());
        for _ in 0..3 {
            cheap.to_vec()?;
            table.sum_axis(1).to_vec()?;
        }
        assert_eq!(device.memory().in_use(), 1200);
        Ok(())
    });
}

#[test]
fn remembered_values_make_way_when_memory_runs_short() {
    each_device(|device| {
        let device = &with_room_for(device, 9 * 4000);
        let x = varied(device, &[1000])?;
        let frames: Vec<_> = (0..20).map(|time| expensive(&(&x + time as f32))).collect();
        let first = frames.iter().map(Expr::to_vec).collect::<gridloom::Result<Vec<_>>>()?;
        assert!(device.memory().in_use() > 4000, "nothing was remembered");

        let rest = Array::<f32>::zeros(device, [8 * 1000])?;
        drop(rest);
        // There is room for one result, and none for a value to remember beside it.
        let _rest = Array::<f32>::zeros(device, [7 * 1000])?;
        for (frame, first) in frames.iter().zip(first) {
            assert_eq!((frame + 0.0).to_vec()?, first);
            let mut own = frame.eval()?;
            own.assign_slice(s![0], 0.0)?;
        }
        Ok(())
    });
}

#[test]
fn an_array_that_shares_a_remembered_value_is_written_alone() {
    each_device(|device| {
        let lazy = expensive(&varied(device, &[100])?.into());
        let mut stored = lazy.eval()?;
        let before = stored.to_vec()?;
        stored.assign(&stored + 1.0)?;
        lazy.eval()?.assign_slice(s![..50], 0.0)?;
        assert_eq!(lazy.to_vec()?, before);
        Ok(())
    });
}

#[test]
fn a_value_with_a_fault_is_not_remembered() {
    each_device(|device| {
        let divisors = Array::from_slice(device, &[0, 1, 2])?;
        let quotients = (0..300).fold(6 / &divisors, |same: Expr<i32>, _| same + 0);
        for _ in 0..3 {
            quotients.eval()?;
            assert_eq!(quotients.slice(s![1..]).to_vec()?, [6, 3]);
            assert!(quotients.eval()?.take_fault().is_some());
            assert_eq!(quotients.to_vec().unwrap_err().kind(), ErrorKind::Fault);
        }

        let mut faulty = quotients.eval()?;
        let total = faulty.cumsum(0).sum();
        assert_eq!(total.item().unwrap_err().kind(), ErrorKind::Fault);
        assert!(faulty.take_fault().is_some());
        assert_eq!(total.item()?, 15);
        Ok(())
    });
}

#[test]
fn another_thread_cannot_keep_a_value_whose_fault_is_being_taken() {
    each_device(|device| {
        let divisors = Array::from_slice(device, &[0, 1, 2])?;
        // Each read has the device look for remembered values that it can keep for good.
        let take_faults = || -> gridloom::Result<()> {
            for _ in 0..300 {
                let quotients = (0..300).fold(6 / &divisors, |same: Expr<i32>, _| same + 0);
                assert!(quotients.eval()?.take_fault().is_some());
                assert_eq!(quotients.to_vec().unwrap_err().kind(), ErrorKind::Fault);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads = [(); 4].map(|()| scope.spawn(take_faults));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn a_fault_in_the_same_kernel_does_not_stay_with_a_remembered_value() {
    each_device(|device| {
        let divisors = Array::from_slice(device, &[0, 1, 2])?;
        let sound = (0..300).fold(&divisors + 1, |same, _| same + 0);
        eval((&sound, 6 / &divisors))?;
        assert_eq!(sound.to_vec()?, [1, 2, 3]);
        Ok(())
    });
}

#[test]
fn threads_that_share_an_expression_agree() {
    each_device(|device| {
        let mut a = Expr::<i32>::arange(device, 64).reshape([8, 8]).eval()?;
        for round in 0..10 {
            let (shared, expected) = (a.cumsum(1).sum_axis(0), a.cumsum(1).sum_axis(0).to_vec()?);
            std::thread::scope(|scope| {
                for _ in 0..3 {
                    scope.spawn(|| {
                        (0..5).for_each(|_| assert_eq!(shared.to_vec().unwrap(), expected))
                    });
                }
                (0..8).try_for_each(|row| a.assign_slice(s![row], round + row))
            })?;
        }
        Ok(())
    });
}
