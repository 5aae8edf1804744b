//! Work that can fault costs no more as an expression grows than work that cannot.

use gridloom::prelude::*;

use crate::common::each_device;
use crate::{commands_of, varied, with_room_for};

fn integers(device: &Device, len: usize, of: impl Fn(i32) -> i32) -> gridloom::Result<Array<i32>> {
    Array::from_slice(device, &(0..len as i32).map(of).collect::<Vec<_>>())
}

/// The greatest of each window of `1 << rounds` elements.
fn sliding_maximum(start: Expr<i32>, rounds: u32) -> Expr<i32> {
    (0..rounds).fold(start, |e, i| e.slice(s![1 << i..]).maximum(e.slice(s![..-(1 << i)])))
}

#[test]
fn thorough_shifted_slices_of_a_quotient_cost_as_with_the_quotient_stored() {
    each_device(|device| {
        let len = 1 << 20;
        let device = &with_room_for(device, 22 << 20);
        let (a, b) = (integers(device, len, |i| i)?, integers(device, len, |i| 1 + i % 7)?);
        let (stored, commands_stored) =
            commands_of(device, || sliding_maximum((&a / &b).eval()?.into(), 10).to_vec())?;
        let (lazy, commands) = commands_of(device, || sliding_maximum(&a / &b, 10).to_vec())?;
        assert!(lazy == stored);
        assert!(commands <= commands_stored, "{commands} commands against {commands_stored}");
        Ok(())
    });
}

#[test]
fn thorough_a_discarded_fault_under_shifted_slices_costs_two_kernels_a_round() {
    each_device(|device| {
        let (len, rounds) = (1 << 14, 10);
        // Values and fault codes take 20 bytes an element, and only a few rounds are alive at once.
        let device = &with_room_for(device, len * (8 + 4 * 20));
        let (a, b) = (integers(device, len, |i| i)?, integers(device, len, |i| i.min(1))?);
        let maxima = || sliding_maximum(&a / &b, rounds);
        let (kept, commands) = commands_of(device, || maxima().slice(s![1..]).to_vec())?;
        assert!(kept.into_iter().eq(1 << rounds..len as i32));
        assert!(commands <= 2 * rounds as usize + 1, "{commands} commands");
        assert!(maxima().slice(s![..9]).to_vec().unwrap_err().to_string().contains("by zero"));
        Ok(())
    });
}

#[test]
fn thorough_one_row_of_a_normalised_gather_takes_two_kernels_a_round() {
    each_device(|device| {
        let x = varied(device, &[128 * 128])?;
        let i = integers(device, 128 * 128, |i| i * 37 % (128 * 128))?;
        let normalised = |start: Expr<f32>| {
            (0..12).fold(start.reshape([128, 128]), |e, _| {
                let e = &e / e.sum_axis(0);
                &e / e.sum_axis(1).insert_axis(1)
            })
        };
        let one_row = |start| normalised(start).slice(s![5]).to_vec();
        let (stored, commands_stored) = commands_of(device, || one_row(x.take(&i).eval()?.into()))?;
        let (row, commands) = commands_of(device, || one_row(x.take(&i)))?;
        assert!(row.iter().zip(stored).all(|(lazy, stored)| (lazy - stored).abs() < 1e-6));
        assert!(commands <= commands_stored, "{commands} commands against {commands_stored}");
        if device.limits().group_size() >= 256 {
            assert!(commands <= 27, "{commands} commands");
        }
        Ok(())
    });
}

#[test]
fn thorough_repeated_gathers_take_flat_memory() {
    each_device(|device| {
        let len = 1 << 18;
        let device = &with_room_for(device, 6 << 20);
        let (x, p) = (varied(device, &[len])?, integers(device, len, |i| (i + 1) % len as i32)?);
        let smoothed = (0..80).fold(Expr::clone(&x), |e, _| (e.take(&p) + &e) * 0.5);
        let (got, commands) = commands_of(device, || smoothed.to_vec())?;
        assert!(commands <= 81, "{commands} commands");
        let step = |e: Vec<f32>, _| (0..len).map(|i| (e[(i + 1) % len] + e[i]) * 0.5).collect();
        assert!(got == (0..80).fold(x.to_vec()?, step));
        Ok(())
    });
}
