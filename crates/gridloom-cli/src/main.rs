//! The `gridloom` command.

mod bench;
mod devices;
mod table;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// What a subcommand returns.
type Outcome = Result<(), Box<dyn Error>>;

/// Lists, measures and checks the devices that gridloom can run on.
#[derive(Parser)]
#[command(name = "gridloom", version)]
enum Command {
    /// List the devices of this machine, and why any others are unavailable
    Devices(devices::Options),
    /// Time workloads on a device, and check their results
    Bench(bench::Options),
    /// Check an OpenCL driver against its specification
    Conform(gridloom_conform::Options),
}

fn main() -> ExitCode {
    let out = &mut io::stdout();
    let outcome = match Command::parse() {
        Command::Devices(options) => devices::run(&options, out),
        Command::Bench(options) => bench::run(&options, out),
        Command::Conform(options) => gridloom_conform::run(&options, out),
    };
    match outcome {
        Err(error) if !is_closed_pipe(&*error) => {
            // If this fails too, there is nobody left to tell.
            writeln!(io::stderr(), "error: {error}").ok();
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// Whether the reader has had enough, as in `gridloom devices | head -1`.
fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
