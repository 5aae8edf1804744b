//! Starting ranks, and what the checks share.

use std::path::Path;
use std::process::Command;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};
use gridloom_mpi::Team;
use gridloom_mpi::mpi::topology::SimpleCommunicator;

use crate::common::each_device;

const MARK: &str = "GRIDLOOM_TEST_CHILD";

/// Keeps the ranks to shared memory and loopback, and ends them if they hang.
const FLAGS: &str = "--allow-run-as-root --oversubscribe --bind-to none --timeout 300 \
    --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1";

pub fn mpirun(ranks: usize, device: &Device, program: &Path) -> Command {
    let mut command = Command::new("mpirun");
    command.args(FLAGS.split_whitespace()).args(["-n", &ranks.to_string()]).arg(program);
    command.env("GRIDLOOM_DEVICE", device.info().id());
    command
}

/// Runs `command`, and returns its output if it succeeds.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let output = command.output().expect("mpirun is on the path");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{}\n{text}", output.status);
    text
}

/// Runs the calling test again on that many ranks, for each device, and there runs `check`.
pub fn on_ranks(ranks: usize, check: impl FnOnce(&SimpleCommunicator, &Team) -> Result<()>) {
    if std::env::var_os(MARK).is_some() {
        return as_a_rank(check);
    }
    let test = std::thread::current().name().expect("a test names its thread").to_owned();
    each_device(|device| {
        let mut command = mpirun(ranks, device, &std::env::current_exe()?);
        command.args(["--exact", &test, "--include-ignored", "--nocapture"]).env(MARK, "1");
        let output = succeeds(&mut command);
        assert_eq!(output.matches(" 1 passed").count(), ranks, "{output}");
        Ok(())
    });
}

fn as_a_rank(check: impl FnOnce(&SimpleCommunicator, &Team) -> Result<()>) {
    let threading = gridloom_mpi::mpi::Threading::Funneled;
    let (universe, _) = gridloom_mpi::mpi::initialize_with_threading(threading).unwrap();
    let team = Team::new(&universe.world()).unwrap();
    assert_eq!(team.device(), &Device::best().unwrap());
    check(&universe.world(), &team).unwrap();

    drop(universe);
    assert_error(team.agree(Ok(())), ErrorKind::Io, &["MPI is not running"]);
}

/// Consecutive numbers from `first`.
pub fn counting(team: &Team, shape: &[usize], first: usize) -> Result<Array<u32>> {
    let values: Vec<u32> = (first as u32..).take(shape.iter().product()).collect();
    Array::from_shape(team.device(), shape, &values)
}

#[track_caller]
pub fn assert_error<T>(outcome: Result<T>, kind: ErrorKind, phrases: &[&str]) {
    let error = outcome.err().expect("an error");
    let missing = phrases.iter().find(|phrase| !error.to_string().contains(*phrase));
    assert_eq!((error.kind(), missing), (kind, None), "{error}");
}
