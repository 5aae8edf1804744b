//! Puts a list of array operations through absurd input, a lack of memory and a soak.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result, Slice};

use crate::heap::HEAP_BYTES;

const LONGEST: usize = isize::MAX as usize;
pub const HUGE: [usize; 7] =
    [1 << 61, 1 << 62, LONGEST - 1, LONGEST, LONGEST + 1, usize::MAX - 1, usize::MAX];

/// Source text, and what it builds from a device, an array and a number.
pub type Operation = (&'static str, fn(&Device, &Expr<f32>, usize) -> Result<Expr<f32>>);

/// Makes a slice of [`Operation`]s.
macro_rules! operations {
    (|$device:ident, $x:ident, $n:ident| $($body:expr;)*) => {
        &[$((stringify!($body), |$device, $x, $n| {
            let _ = ($device, $x, $n);
            Ok(gridloom::Operand::into_expr($body))
        })),*]
    };
}

pub(crate) use operations;

/// Reads one element, and stores the whole unless that is allowed and would take long.
fn use_up(expr: Expr<f32>) {
    let (Ok(shape), Ok(len)) = (expr.shape(), expr.len()) else { return };
    if len > 0 {
        expr.slice(vec![Slice::from(-1); shape.len()]).item().ok();
    }
    if let Err(error) = expr.eval() {
        assert!(matches!(error.kind(), ErrorKind::Limit | ErrorKind::OutOfMemory), "{error}");
    }
}

/// No operation may panic on a huge number, a huge shape, or an empty shape with a huge axis.
pub fn survive_huge_input(operations: &[Operation]) {
    let (device, mut panicked) = (Device::cpu(), Vec::new());
    for (text, operation) in operations {
        for n in HUGE {
            for shape in [&[2, 3][..], &[3, 3], &[n], &[n / 2, 2], &[0, n], &[n, 0], &[1; 32]] {
                println!("{text} of {shape:?} with {n}");
                let x = Expr::ones(&device, shape);
                if catch_unwind(AssertUnwindSafe(|| operation(&device, &x, n).map(use_up))).is_err()
                {
                    panicked.push(format!("{text} of {shape:?} with {n}"));
                }
            }
        }
    }
    assert!(panicked.is_empty(), "{panicked:#?}");
}

/// The operation's result for a small number and a symmetric, well-conditioned matrix.
fn usual_result(device: &Device, (_, operation): &Operation) -> Result<Vec<f32>> {
    const SIDE: usize = 40;
    let element = |(row, column): (usize, usize)| match row == column {
        true => 4.0 + row as f32,
        false => (row * column % 7) as f32 / 64.0,
    };
    let elements: Vec<_> = (0..SIDE * SIDE).map(|i| element((i / SIDE, i % SIDE))).collect();
    let x = Array::from_shape(device, [SIDE, SIDE], &elements)?;
    operation(device, &x, 3)?.to_vec()
}

/// What is remembered decides what fuses, and so the order of a sum.
#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], text: &str) {
    let scale = expected.iter().fold(0.0, |most, it| it.abs().max(most));
    let is_close = |(a, b): (&f32, &f32)| a == b || (a - b).abs() <= 1e-4 * scale;
    assert!(actual.len() == expected.len() && actual.iter().zip(expected).all(is_close), "{text}");
}

/// Gives each operation more and more memory. It must fail cleanly until it gives its usual result.
pub fn fail_cleanly_without_memory(operations: &[Operation]) -> Result<()> {
    let device = Device::best()?;
    let with_room = |bytes| device.limited_to(&device.limits().with_memory_bytes(bytes));
    for operation @ (text, _) in operations {
        println!("{text}");
        let (expected, mut bytes) = (usual_result(&with_room(1 << 28), operation)?, 6000);
        loop {
            let cramped = with_room(bytes);
            let outcome = usual_result(&cramped, operation);
            assert_eq!(cramped.memory().in_use(), 0, "{text} leaks with {bytes} bytes");
            match outcome {
                Ok(actual) => break assert_close(&actual, &expected, text),
                Err(error) => assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{text}: {error}"),
            }
            bytes += bytes / 3;
        }
    }
    Ok(())
}

/// Four threads run every operation, round after round, with the same results and flat memory.
/// `GRIDLOOM_TEST_SOAK_SECONDS` prolongs it. It needs a process of its own.
pub fn soak(operations: &[Operation]) -> Result<()> {
    const LEAST_ROUNDS: usize = 4;
    const SLACK_BYTES: usize = 1 << 20;
    let seconds = std::env::var("GRIDLOOM_TEST_SOAK_SECONDS").map_or(0, |it| it.parse().unwrap());
    let device = Device::best()?;
    let expected: Vec<_> =
        operations.iter().map(|it| usual_result(&device, it)).collect::<Result<_>>()?;
    let run_from = |first: usize| {
        for which in (0..operations.len()).map(|step| (first + step) % operations.len()) {
            let actual = usual_result(&device, &operations[which]).unwrap();
            assert_close(&actual, &expected[which], operations[which].0);
        }
    };

    let (start, length) = (Instant::now(), Duration::from_secs(seconds));
    // The most heap that any round left, in each half.
    let (mut peaks, mut rounds) = ([0; 2], 0);
    while rounds < LEAST_ROUNDS || start.elapsed() < length {
        let is_late = rounds >= LEAST_ROUNDS / 2 && start.elapsed() >= length / 2;
        thread::scope(|scope| {
            let threads = [0, 1, 2, 3].map(|thread| scope.spawn(move || run_from(thread * rounds)));
            // Unlike the end of the scope, this waits until their thread-locals are freed.
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        });
        rounds += 1;
        assert_eq!(device.memory().in_use(), 0);
        device.trim_memory();
        let peak = &mut peaks[usize::from(is_late)];
        *peak = HEAP_BYTES.load(Relaxed).max(*peak);
    }
    eprintln!("{rounds} rounds: heap peaks {peaks:?}");
    assert!(peaks[1] <= peaks[0] + SLACK_BYTES, "{peaks:?}");
    Ok(())
}

/// Writes the three tests for a list of operations.
macro_rules! stress_tests {
    ($operations:expr) => {
        #[test]
        fn thorough_huge_numbers_and_shapes_cause_no_panic() {
            $crate::stress::survive_huge_input($operations);
        }

        #[test]
        fn thorough_a_lack_of_memory_is_an_error_that_leaks_nothing() -> gridloom::Result<()> {
            $crate::stress::fail_cleanly_without_memory($operations)
        }

        #[test]
        fn thorough_a_soak_keeps_results_and_memory_the_same() -> gridloom::Result<()> {
            if $crate::process::is_child() {
                return $crate::stress::soak($operations);
            }
            $crate::process::passes(&mut $crate::process::rerun());
            Ok(())
        }
    };
}

pub(crate) use stress_tests;
