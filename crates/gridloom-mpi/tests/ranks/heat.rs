//! The example, run as a user would run it. `cargo test` builds it.

use std::path::PathBuf;

use gridloom::Result;
use gridloom::prelude::*;

use crate::common::each_device;
use crate::support::{mpirun, succeeds};

const COLUMNS: usize = 9;
const STEPS: usize = 12;

fn example() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples/heat_mpi")
}

/// The example's plate on one device, with neither MPI nor its kernel.
fn on_one_device(device: &Device, rows: usize) -> Result<Vec<f32>> {
    let mut plate = Generator::seeded(1).uniform::<f32>(device, [rows, COLUMNS]).eval()?;
    for _ in 0..STEPS {
        let cold = plate.pad([(1, 1); 2], Padding::Constant(0.0));
        let around = cold.slice(s![..-2, 1..-1])
            + cold.slice(s![2.., 1..-1])
            + cold.slice(s![1..-1, ..-2])
            + cold.slice(s![1..-1, 2..]);
        plate = (&plate + 0.2 * (around - 4.0 * &plate)).eval()?;
    }
    plate.to_vec()
}

#[test]
fn the_plate_has_the_same_bits_on_any_number_of_ranks() {
    each_device(|device| {
        for (ranks, rows) in [(1, 14), (3, 14), (4, 12), (4, 3), (3, 1)] {
            let picture = tempfile::NamedTempFile::new()?;
            let counts = [rows, COLUMNS, STEPS].map(|count| count.to_string());
            succeeds(mpirun(ranks, device, &example()).args(counts).arg(picture.path()));

            let mut expected = format!("Pf\n{COLUMNS} {rows}\n-1.0\n").into_bytes();
            expected.extend(on_one_device(device, rows)?.into_iter().flat_map(f32::to_le_bytes));
            assert_eq!(std::fs::read(picture)?, expected, "{rows} rows on {ranks} ranks");
        }
        Ok(())
    });
}

#[test]
fn one_odd_rank_ends_the_job_with_an_error_on_every_rank() -> Result<()> {
    let cases = [
        ("cpu", "9", "error: the ranks' shapes differ", 3),
        ("abacus", "8", "error: on rank 2: GRIDLOOM_DEVICE: no device is named `abacus`", 3),
        ("cpu", "eight", "error: rank 2 has dropped its team", 2),
    ];
    for (device, rows, message, ranks) in cases {
        let mut command = mpirun(2, &Device::cpu(), &example());
        command.args(["8", ":", "-n", "1", "env", &format!("GRIDLOOM_DEVICE={device}")]);
        let output = command.arg(example()).arg(rows).output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        let count = errors.matches(message).count();
        assert_eq!((output.status.code(), count), (Some(1), ranks), "{errors}");
    }
    Ok(())
}
