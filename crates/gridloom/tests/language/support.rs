//! Helpers that several topics share.

use std::fmt::Debug;

use gridloom::prelude::*;
use gridloom::{Call, Error, ErrorKind, Result};

/// Launches the kernel that `bind` gives an array of `len` zeros, and reads the array.
pub fn output<T: Element>(
    device: &Device,
    len: usize,
    grid: impl Into<Grid>,
    bind: impl for<'a> FnOnce(&'a mut Array<T>) -> Call<'a>,
) -> Result<Vec<T>> {
    let mut out = Array::zeros(device, [len])?;
    bind(&mut out).launch(grid)?;
    out.to_vec()
}

#[track_caller]
pub fn assert_error<T: Debug>(result: Result<T>, kind: ErrorKind, parts: &[&str]) {
    let error: Error = result.expect_err("this should fail");
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "`{part}` is missing from: {error}");
    }
}

/// Runs a test that needs `f64`, which must be refused where the device has none.
#[track_caller]
pub fn with_f64(device: &Device, test: impl FnOnce() -> Result<()>) -> Result<()> {
    if device.limits().has_f64() {
        return test();
    }
    assert_error(test(), ErrorKind::Unsupported, &["f64"]);
    Ok(())
}

/// Every pair of `edges`, and then seeded random pairs, as two columns.
pub fn pairs<T: Copy>(edges: &[T], mut random: impl FnMut(&mut Rng) -> T) -> (Vec<T>, Vec<T>) {
    let mut rng = Rng::new(2024, 0);
    let edge_pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    edge_pairs.chain((0..200).map(|_| (random(&mut rng), random(&mut rng)))).unzip()
}

/// Integers at the edges of their type, and random ones of every magnitude.
pub fn integer_pairs<T: Integer>() -> (Vec<T>, Vec<T>) {
    let small = [0, 1, 2, 3, 10, 100, -1, -2].map(T::of);
    let extreme = [T::MIN, T::MIN + T::ONE, T::MAX - T::ONE, T::MAX, T::MAX / T::of(2) + T::ONE];
    pairs(&[&small[..], &extreme].concat(), |rng| rng.bits::<T>() >> rng.range(0, T::BITS))
}

/// Checks that a device function of two arguments gives on a device what it gives on the host.
#[track_caller]
pub fn assert_matches_host<A: Element + Debug, R: Element + Debug>(
    device: &Device,
    (a, b): &(Vec<A>, Vec<A>),
    on_host: fn(A, A) -> R,
    on_device: fn(Array<A>, Array<A>) -> Expr<R>,
    agree: impl Fn(&R, &R) -> bool,
) -> Result<()> {
    let results =
        on_device(Array::from_slice(device, a)?, Array::from_slice(device, b)?).to_vec()?;
    assert_eq!(results.len(), a.len());
    for ((&a, &b), result) in a.iter().zip(b).zip(&results) {
        let expected = on_host(a, b);
        assert!(
            agree(result, &expected),
            "for {a:?} and {b:?}:\ndevice {result:?}\n  host {expected:?}"
        );
    }
    Ok(())
}

/// What a function under test has seen, in order.
pub struct Log<'a> {
    pub entries: &'a mut [u32],
    pub len: usize,
}

/// The room in a [`Log`]. Later entries are mixed into earlier ones.
pub const LOG: usize = 48;

#[device_fn]
impl Log<'_> {
    pub fn put(&mut self, value: u32) {
        let entry = &mut self.entries[self.len % LOG];
        *entry = entry.wrapping_mul(31).wrapping_add(value).wrapping_add(1);
        self.len += 1;
    }

    pub fn put_some(&mut self, value: Option<u32>) {
        self.put(value.map_or(0xdead, |value| value ^ 0x5555));
    }

    pub fn put_all(&mut self, values: impl Iterator<Item = u32>) {
        self.put(values.fold(7, |hash, value| hash.wrapping_mul(31) ^ value));
    }
}

/// The numbers that [`case`] takes its slices from. Some repeat.
pub const NUMBERS: [u32; 16] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 0, 8, 9, 7, 0, 2];
pub const CASES: usize = 12 * 13;

/// A slice of each length up to 11, with each number up to 12.
#[device_fn]
pub fn case(numbers: &[u32], number: usize) -> (&[u32], u32) {
    (&numbers[number % 5..][..number % 12], (number / 12) as u32)
}

/// Writes a test that a device function logs on each device what its original logs on the host.
macro_rules! agrees_with_host {
    ($($test:ident: $function:ident;)*) => {$(
        #[test]
        fn $test() {
            use $crate::support::{CASES, LOG, Log, NUMBERS, case};

            #[kernel]
            fn run(numbers: &[u32], logs: &mut [[u32; LOG]]) {
                let (x, n) = case(numbers, global_id(0));
                $function(x, n, &mut Log { entries: &mut logs[global_id(0)], len: 0 });
            }
            $crate::common::each_device(|device| {
                let mut logs = Array::zeros(device, [CASES])?;
                run(&Array::from_slice(device, &NUMBERS)?, &mut logs).launch(CASES)?;
                for (number, seen) in logs.to_vec()?.iter().enumerate() {
                    let ((x, n), mut expected) = (case(&NUMBERS, number), [0; LOG]);
                    $function(x, n, &mut Log { entries: &mut expected, len: 0 });
                    let first = seen.iter().zip(&expected).position(|(a, b)| a != b);
                    assert_eq!(first, None, "for {x:?} and {n}:\ndevice {seen:?}\n  host {expected:?}");
                }
                Ok(())
            });
        }
    )*};
}

pub(crate) use agrees_with_host;
