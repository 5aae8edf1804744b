//! Eight threads mix everything that a program does, and memory stays flat.
//!
//! `GRIDLOOM_TEST_SOAK_SECONDS=1200` goes on for that long on each device.

use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};

use crate::heap::HEAP_BYTES;
use crate::process::each_idle_device;
use crate::support::{add, assert_error, filled, fours, triple};

const THREADS: u64 = 8;
const LENGTHS: [usize; 3] = [8, 200, 3000];
const LEAST_ROUNDS: usize = 8;

/// What queues, logs and pools may still add to their capacity after the first half.
const SLACK_BYTES: usize = 1 << 20;

/// What the threads have in common.
struct Shared {
    device: Device,
    /// Has room for an array of each length in every thread, and for none of a megabyte.
    cramped: Device,
    graph: Graph,
    sevens: Array<u32>,
}

/// Takes a length and a number, and checks its own results.
type Chore = fn(&Shared, usize, u32) -> Result<()>;

const CHORES: [Chore; 7] = [launch, express, replay, fault, run_out_of_memory, read_later, profile];

fn launch(shared: &Shared, len: usize, n: u32) -> Result<()> {
    let mut x = shared.sevens.window(s![..len])?;
    (0..3).try_for_each(|_| add(n, &mut x).launch(fours(len)))?;
    assert_eq!(x.to_vec()?, vec![7 + 3 * n; len]);
    Ok(())
}

fn express(shared: &Shared, len: usize, n: u32) -> Result<()> {
    let mut x = (shared.sevens.slice(s![..len]) + n).eval()?;
    x.assign_slice(s![0], x.slice(s![1]).square())?;
    let (each, len) = (u64::from(7 + n), len as u64);
    assert_eq!(x.sum().item()?, each * each + each * (len - 1));
    Ok(())
}

fn replay(shared: &Shared, len: usize, n: u32) -> Result<()> {
    let (mut x, mut y) = (filled(&shared.device, len, 0)?, filled(&shared.device, len, 0)?);
    for _ in 0..3 {
        shared.graph.run(|| {
            add(n, &mut x).launch(fours(len))?;
            triple(&x, &mut y).launch(fours(len))
        })?;
    }
    assert_eq!(y.to_vec()?, vec![9 * n; len]);
    Ok(())
}

fn fault(shared: &Shared, len: usize, n: u32) -> Result<()> {
    let mut x = filled(&shared.device, len, 0)?;
    add(n, &mut x).launch(fours(len + 4))?;
    assert_error((&x + n).to_vec(), ErrorKind::Fault, &[&format!("of length {len}")]);
    assert_error(shared.device.sync(), ErrorKind::Fault, &[&format!("of length {len}")]);
    assert!(x.take_fault().is_some());
    assert_eq!(x.to_vec()?, vec![n; len]);
    Ok(())
}

fn run_out_of_memory(shared: &Shared, len: usize, n: u32) -> Result<()> {
    let x = filled(&shared.cramped, len, n)?;
    assert_error(x.broadcast([1 << 15, len]).eval(), ErrorKind::OutOfMemory, &["no room"]);
    assert_eq!(x.to_vec()?, vec![n; len]);
    Ok(())
}

fn read_later(shared: &Shared, len: usize, n: u32) -> Result<()> {
    let sums = shared.sevens.slice(s![..len]) + n;
    let (abandoned, awaited) = (sums.read_later()?, sums.read_later()?);
    drop(abandoned);
    assert_eq!(awaited.wait()?, vec![7 + n; len]);
    Ok(())
}

fn profile(shared: &Shared, len: usize, n: u32) -> Result<()> {
    let mut x = filled(&shared.device, len, 0)?;
    let ((), profile) = shared.device.profile(|| add(n, &mut x).launch(fours(len)))?;
    assert_eq!(profile.commands().len(), 1);
    Ok(())
}

/// Each thread does every chore at every length, in an order of its own.
fn round(shared: &Shared, number: u64) -> Result<()> {
    let work = |seed| {
        let mut rng = Rng::with_seed(seed);
        let mut chores = CHORES.map(|chore| LENGTHS.map(|len| (chore, len))).concat();
        rng.shuffle(&mut chores);
        chores.into_iter().try_for_each(|(chore, len)| chore(shared, len, rng.u32(..1000)))?;
        shared.device.sync()
    };
    thread::scope(|scope| {
        let start = |thread| scope.spawn(move || work(number * THREADS + thread));
        let threads: Vec<_> = (0..THREADS).map(start).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

/// The process's resident memory, which counts the driver's too. Only Linux tells.
fn resident() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("unknown").trim().into()
}

#[test]
fn thorough_memory_stays_flat_under_eight_busy_threads() {
    let seconds = std::env::var("GRIDLOOM_TEST_SOAK_SECONDS").map_or(0, |it| it.parse().unwrap());
    each_idle_device(|device| {
        let shared = Shared {
            device: device.clone(),
            cramped: device.limited_to(&device.limits().with_memory_bytes(500_000)),
            graph: Graph::new(device),
            sevens: filled(device, 3000, 7)?,
        };
        let (start, length) = (Instant::now(), Duration::from_secs(seconds));
        // The most heap and pool that any round left, in each half.
        let (mut peaks, mut rounds) = ([[0; 2]; 2], 0);
        while rounds < LEAST_ROUNDS || start.elapsed() < length {
            let is_late = rounds >= LEAST_ROUNDS / 2 && start.elapsed() >= length / 2;
            round(&shared, rounds as u64)?;
            rounds += 1;
            assert_eq!([device, &shared.cramped].map(|it| it.memory().in_use()), [12_000, 0]);
            let (heap, pool) = (HEAP_BYTES.load(Relaxed), device.memory().pooled());
            let peak = &mut peaks[usize::from(is_late)];
            *peak = [peak[0].max(heap), peak[1].max(pool)];
            if rounds.is_power_of_two() || rounds.is_multiple_of(1000) {
                eprintln!("round {rounds}: heap {heap}, pool {pool}, resident {}", resident());
            }
        }
        eprintln!("{rounds} rounds: peaks {peaks:?}, resident {}", resident());
        let [early, late] = peaks;
        assert!((0..2).all(|which| late[which] <= early[which] + SLACK_BYTES), "{peaks:?}");
        Ok(())
    });
}
