//! The array operations, under absurd input, a lack of memory and a soak.

use gridloom::ConvolveMode;
use gridloom::prelude::*;

use crate::stress::{Operation, operations, stress_tests};

fn indices(device: &Device, len: usize) -> Expr<u8> {
    Expr::zeros(device, [len])
}

const OPERATIONS: &[Operation] = operations! { |device, x, n|
    x.flatten().reshape([1, x.len()?]);
    x.insert_axis(0).broadcast([&[n], x.shape()?].concat());
    x.t().flatten() + 1.0;
    x.slice(s![n..]);
    x.slice(s![..;n as isize]);
    x.flip(0).diff(0);
    x.roll(0, n as isize);
    x.tile([n]);
    x.tile([n, n]);
    x.diagonal(n as isize);
    x.diag(n as isize);
    x.triu(n as isize) + x.tril(n as isize);
    x.flatten().pad([(n, n)], Padding::Constant(1.0));
    x.flatten().pad([(1, n)], Padding::Edge);
    x.flatten().pad([(n, 0)], Padding::Wrap);
    x.flatten().pad([(n, 1)], Padding::Reflect);
    x.flatten().pad([(1, 0)], Padding::Reflect);
    x.flatten().pad([(1, 0)], Padding::Wrap);
    x.flatten().pad([(1, n)], Padding::Symmetric);
    x.flatten().pad([(1, 1)], Padding::Symmetric);
    x.windows(0, n, 1);
    x.windows(0, 1, n);
    x.windows(0, n / 2, n.div_ceil(4));
    x.fftshift([0]);
    Expr::concatenate(0, [x, x]);
    Expr::stack(0, [x; 5]);
    x.take(indices(device, n));
    x.take_axis(0, indices(device, n));
    x.take_along_axis(0, indices(device, n).insert_axis(1));
    x.sum();
    x.argmax_axis(0).cast::<f32>();
    x.var_axis(0, n);
    x.nanvar_axis(0, n);
    x.average(x);
    x.cov(n);
    x.corrcoef();
    x.max_ragged(0, 1u8).0;
    x.cumsum(0);
    x.cumsum_by_key(0, x);
    x.sort(0);
    x.top_k(0, n).0;
    x.bottom_k(0, 1).0;
    x.median_axis(0);
    x.isin(x).cast::<f32>();
    x.union1d(x)?;
    x.reduce_with(|a, b| a + b);
    x.scatter_add(indices(device, n), 1.0);
    x.scatter(indices(device, n), 1.0);
    x.scatter_max_axis(0, indices(device, n), 1.0);
    x.sum_segments(indices(device, n));
    x.scan_with(0, |a, b| a + b);
    x.top_k(0, 1).0;
    x.convolve(Expr::ones(device, [2]), ConvolveMode::Same);
    x.flatten().searchsorted(x).cast::<f32>();
    x.histogram(n, 0.0..=1.0).cast::<f32>();
    indices(device, 2).bincount(n).cast::<f32>();
    x.matmul(x.t());
    x.convolve(x, ConvolveMode::Full);
    x.rfft().irfft(n);
    Expr::<f32>::eye(device, n);
    Expr::<f32>::indices(device, [n, 2], 0);
    Expr::<f32>::linspace(device, 0.0, 1.0, n);
    Expr::<f32>::fftfreq(device, n);
    Generator::seeded(1).normal::<f32>(device, [n]);
    Generator::restored(1, n as u64).uniform::<f32>(device, [2]);
};

stress_tests!(OPERATIONS);

#[test]
fn shapes_that_cannot_fit_cause_no_panic() {
    crate::stress::survive_huge_input(operations! { |device, x, n|
        x.reshape([n, 0]);
        x.broadcast([n, 2, 3]);
        x.flatten().insert_axis(n);
        x.move_axis(n, 0);
    });
}
