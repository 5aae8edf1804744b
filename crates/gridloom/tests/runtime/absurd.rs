//! Absurd input gets an error or the right answer, and never a panic, a crash or a long wait.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use gridloom::prelude::*;
use gridloom::{ConvolveMode, ErrorKind, Result};

use crate::common::each_device;
use crate::process::{is_child, passes, rerun};
use crate::support::{add, assert_error, filled};

const LONGEST: usize = isize::MAX as usize;
const HUGE: [usize; 7] =
    [1 << 61, 1 << 62, LONGEST - 1, LONGEST, LONGEST + 1, usize::MAX - 1, usize::MAX];

/// Builds something from an array and a number.
type Operation = fn(&Expr<f32>, usize) -> Expr<f32>;

macro_rules! operations {
    (|$x:ident, $n:ident| $($body:expr;)*) => {
        [$((stringify!($body), (|$x, $n| { let _ = ($x, $n); $body }) as Operation)),*]
    };
}

fn indices(len: usize) -> Expr<u8> {
    Expr::zeros(&Device::cpu(), [len])
}

/// Reads one element, and stores the whole unless that is allowed and would take long.
fn use_up(expr: Expr<f32>) {
    let (Ok(shape), Ok(len)) = (expr.shape(), expr.len()) else { return };
    if len > 0 {
        expr.slice(vec![gridloom::Slice::from(-1); shape.len()]).item().ok();
    }
    if let Err(error) = expr.eval() {
        assert!(matches!(error.kind(), ErrorKind::Limit | ErrorKind::OutOfMemory), "{error}");
    }
}

#[test]
fn thorough_no_operation_overflows_on_huge_numbers_or_shapes() {
    let operations = operations! { |x, n|
        x.reshape([n, 0]);
        x.broadcast([n, 2, 3]);
        x.flatten().insert_axis(n);
        x.t().flatten() + 1.0;
        x.slice(s![n..]);
        x.slice(s![..;n as isize]);
        x.flip(0).diff(0);
        x.roll(0, n as isize);
        x.tile([n]);
        x.tile([n, n]);
        x.diagonal(n as isize);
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
        x.windows(0, n / 2, n / 4);
        Expr::concatenate(0, [x, x]);
        Expr::stack(0, [x; 5]);
        x.take(indices(n));
        x.take_axis(0, indices(n));
        x.take_along_axis(0, indices(n).insert_axis(1));
        x.sum();
        x.argmax_axis(0).cast();
        x.var_axis(0, n);
        x.cumsum(0);
        x.sort(0);
        x.top_k(0, n).0;
        x.median_axis(0);
        x.reduce_with(|a, b| a + b);
        x.scatter_add(indices(n), 1.0);
        x.scatter(indices(n), 1.0);
        x.scatter_max_axis(0, indices(n), 1.0);
        x.sum_segments(indices(n));
        x.scan_with(0, |a, b| a + b);
        x.top_k(0, 1).0;
        x.convolve(Expr::ones(&Device::cpu(), [2]), ConvolveMode::Same);
        x.flatten().searchsorted(x).cast();
        x.histogram(n, 0.0..=1.0).cast();
        indices(2).bincount(n).cast();
        x.matmul(x.t());
        x.convolve(x, ConvolveMode::Full);
        x.rfft().irfft(n);
        Expr::eye(&Device::cpu(), n);
        Expr::linspace(&Device::cpu(), 0.0, 1.0, n);
        Expr::fftfreq(&Device::cpu(), n);
        Generator::seeded(1).normal(&Device::cpu(), [n]);
        Generator::restored(1, n as u64).uniform(&Device::cpu(), [2]);
    };
    let mut panicked = Vec::new();
    for (text, operation) in operations {
        for n in HUGE {
            for shape in [&[2, 3][..], &[n], &[n / 2, 2], &[0, n], &[1; 32]] {
                let x = Expr::ones(&Device::cpu(), shape);
                if catch_unwind(AssertUnwindSafe(|| use_up(operation(&x, n)))).is_err() {
                    panicked.push(format!("{text} of {shape:?} with {n}"));
                }
            }
        }
    }
    assert!(panicked.is_empty(), "{panicked:#?}");
}

#[test]
fn an_array_with_too_many_axes_or_elements_is_refused() {
    let device = Device::cpu();
    assert_error(Array::<u8>::zeros(&device, [1; 100]), ErrorKind::Limit, &["100 axes", "32"]);
    assert_error(Array::from_shape(&device, [1; 100], &[1]), ErrorKind::Limit, &["100 axes"]);
    for n in HUGE {
        assert_error(Array::<u64>::zeros(&device, [n]), ErrorKind::Limit, &[&n.to_string()]);
        assert_error(Expr::<u8>::ones(&device, [n, 0, n]).to_vec(), ErrorKind::Limit, &[]);
    }
}

#[test]
fn a_grid_that_makes_no_sense_is_refused() {
    each_device(|device| {
        let mut x = filled(device, 4, 0)?;
        let grids = [
            (Grid::new(4).group(0), ErrorKind::Launch),
            (Grid::new(&[1; 100][..]), ErrorKind::Launch),
            (Grid::new(&[0; 0][..]), ErrorKind::Launch),
            (Grid::new(4).group(usize::MAX), ErrorKind::Limit),
            (Grid::new(4).offset(usize::MAX - 1), ErrorKind::Limit),
            (Grid::new(usize::MAX).padded(), ErrorKind::Limit),
            (Grid::new([usize::MAX; 3]), ErrorKind::Limit),
        ];
        for (grid, kind) in grids {
            assert_error(add(1, &mut x).launch(grid), kind, &["add"]);
        }
        assert_eq!(x.to_vec()?, [0; 4]);
        Ok(())
    });
}

#[test]
fn thorough_thousands_of_chained_rearrangements_fit_a_small_stack() {
    type Link = fn(&Expr<i32>) -> Expr<i32>;
    // Each leaves the last element in its place.
    let links: [Link; 4] = [
        |x| x.reshape([2, 3]).t().flatten(),
        |x| x.broadcast([3, 6]).flatten().slice(s![2..;3]),
        |x| x.roll(0, 1).flip(0).roll(0, -1).flip(0).roll(0, -2),
        |x| x.take(Expr::<u8>::arange(&Device::cpu(), 6)),
    ];
    let work = move || -> Result<()> {
        let numbers = Array::from_slice(&Device::cpu(), &[1, 2, 3, 4, 5, 6])?;
        // What can fault is computed only where the slice needs it.
        for (start, link) in
            [&numbers + 0, &numbers / 1].iter().flat_map(|x| links.map(|it| (x, it)))
        {
            let chain = (0..1000).fold(start.clone(), |x, _| link(&x));
            assert_eq!(chain.slice(s![1..]).to_vec()?[4], 6);
        }
        Ok(())
    };
    thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap().unwrap();
}

#[test]
fn nonsense_in_a_variable_is_named_or_does_no_harm() -> Result<()> {
    const SET: &str = "GRIDLOOM_TEST_NONSENSE";
    if is_child() {
        let name = std::env::var(SET).unwrap();
        let work = |device| (filled(&device, 4, 1)? + 1).sum().item();
        assert_eq!(work(Device::cpu())?, 8);
        match &name[..] {
            // These only keep copies.
            "GRIDLOOM_CACHE" | "GRIDLOOM_DUMP" => {
                each_device(|device| work(device.clone()).map(|total| assert_eq!(total, 8)))
            }
            _ => assert!(Device::best().unwrap_err().to_string().contains(&name)),
        }
        return Ok(());
    }
    // Nothing can be made beneath a file.
    let file = tempfile::NamedTempFile::new().unwrap();
    let nonsense = file.path().join("opencl:-1 %n{} é\n".repeat(500));
    #[cfg(unix)]
    let nonsense = nonsense
        .join(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(vec![0xff]));
    for name in ["DEVICE", "LIMITS", "CHECK", "TRACE", "CACHE", "DUMP"] {
        let name = format!("GRIDLOOM_{name}");
        passes(rerun().env(SET, &name).env(&name, &nonsense));
    }
    Ok(())
}

#[test]
fn rearranging_a_vast_array_of_nothing_ends_at_once() {
    each_device(|device| {
        let nothing = Array::<[f32; 0]>::zeros(device, [1 << 50])?;
        assert_eq!(nothing.flip(0).eval()?.len(), 1 << 50);
        assert_eq!(nothing.reshape([1 << 25, 1 << 25]).t().to_vec()?.len(), 1 << 50);
        Ok(())
    });
}
