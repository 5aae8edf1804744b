//! Heat leaving a plate through its cold edges, with the plate's rows split among MPI ranks.
//!
//! `mpirun -n 4 heat_mpi [ROWS] [COLUMNS] [STEPS] [PICTURE]` prints what a step and a halo exchange
//! cost. PICTURE gets the temperatures as a Portable Float Map, the same for any number of ranks.

use std::error::Error;
use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use gridloom::prelude::*;
use gridloom_mpi::{Boundary, Sharded, Team, mpi};

/// One step in time. `now` has a halo row above and below the rows of `next`.
#[kernel]
fn diffuse(now: &View<f32, 2>, next: &mut View<f32, 2>) {
    let (row, column) = (global_id(0), global_id(1));
    let here = now[[row + 1, column]];
    let left = if column > 0 { now[[row + 1, column - 1]] } else { 0.0 };
    let right = if column + 1 < now.dim(1) { now[[row + 1, column + 1]] } else { 0.0 };
    let around = now[[row, column]] + now[[row + 2, column]] + left + right;
    next[[row, column]] = here + 0.2 * (around - 4.0 * here);
}

/// The halos at the top and bottom of the plate stay zero, which makes those edges cold.
fn step(now: &mut Sharded<f32>, next: &mut Sharded<f32>) -> gridloom::Result<()> {
    now.exchange_halos(Boundary::Open)?;
    let range = [now.rows().len(), now.shape()[1]];
    diffuse(now.padded(), &mut *next.local_mut()?).launch(range)?;
    std::mem::swap(now, next);
    Ok(())
}

/// The median time of `work`, until the device has finished it.
fn median_time(
    device: &Device,
    runs: usize,
    mut work: impl FnMut() -> gridloom::Result<()>,
) -> gridloom::Result<Duration> {
    let timed = |_| {
        let start = Instant::now();
        work().and_then(|()| device.sync()).map(|()| start.elapsed())
    };
    let mut times = (0..runs).map(timed).collect::<gridloom::Result<Vec<_>>>()?;
    times.sort();
    Ok(times.get(runs / 2).copied().unwrap_or_default())
}

fn save(plate: &Array<f32>, path: &str) -> Result<(), Box<dyn Error>> {
    let mut file = format!("Pf\n{} {}\n-1.0\n", plate.shape()[1], plate.shape()[0]).into_bytes();
    file.extend(plate.to_vec()?.into_iter().flat_map(f32::to_le_bytes));
    Ok(std::fs::write(path, file).map_err(|error| format!("cannot write {path}: {error}"))?)
}

fn simulate(team: &Team) -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let mut count = |default| {
        let count = arguments.next().map_or(Ok(default), |count| count.parse());
        count.map_err(|_| "ROWS, COLUMNS and STEPS must be whole numbers")
    };
    let (rows, columns, steps) = (count(1024)?, count(1024)?, count(200)?);
    let device = team.device();

    let start = Generator::seeded(1).uniform::<f32>(device, [rows, columns]);
    let mut now = Sharded::from_whole(team, &start, 1)?;
    let mut next = Sharded::from_whole(team, Expr::zeros(device, [rows, columns]), 1)?;
    let step = median_time(device, steps, || step(&mut now, &mut next))?;
    let exchange = median_time(device, steps, || now.exchange_halos(Boundary::Open))?;

    let hottest = team.max(now.local()?)?;
    if team.rank() == 0 {
        let (mut out, ranks) = (std::io::stdout(), team.size());
        writeln!(out, "{steps} steps of {rows} x {columns} cells on {ranks} x {device}")?;
        writeln!(out, "a step takes {step:.1?}, and a halo exchange alone {exchange:.1?}")?;
        writeln!(out, "the hottest cell is at {hottest}")?;
    }
    if let Some(path) = arguments.next()
        && let Some(plate) = now.gather(0)?
    {
        save(&plate, &path)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let (universe, _) =
        mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once");
    let outcome = Team::new(&universe.world()).map_err(Into::into).and_then(|team| simulate(&team));
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // In one write, or the ranks' words would mingle.
    let line = format!("error: {error}\n");
    eprint!("{line}");
    ExitCode::FAILURE
}
