//! Internal to gridloom: `gridloom conform`, which checks an OpenCL driver against its
//! specification.
//!
//! The `checks` talk to the driver through a `rig`, in a `worker` process. This process never loads
//! the driver: its `supervisor` hands out the checks, and replaces a worker that dies or hangs.

mod checks;
mod finding;
mod junit;
mod report;
mod rig;
mod supervisor;
mod worker;

use std::error::Error;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use self::checks::Check;
use self::report::Report;
use self::supervisor::Supervisor;

/// How a run ended. The error is a message for the user.
pub type Outcome = Result<(), Box<dyn Error>>;

/// The arguments of `gridloom conform`.
#[derive(clap::Args)]
pub struct Options {
    /// The device to check, such as `opencl:0` or `opencl:pocl` [default: the best OpenCL one]
    #[arg(long)]
    device: Option<String>,
    /// Run only the checks that have this text in their names
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// How long one check may take
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[arg(long, hide = true)]
    worker: bool,
}

/// Runs the chosen checks and writes their report to `out`. Fails if any check did not pass.
///
/// A worker is the current executable, started as `conform --worker`. So the program must parse the
/// arguments of its `conform` subcommand into [`Options`], and call this function with them.
pub fn run(options: &Options, out: &mut impl Write) -> Outcome {
    if options.worker {
        return worker::serve(options.device.as_deref(), out);
    }
    let checks = chosen(options.filter.as_deref().unwrap_or_default())?;
    let limit = Duration::from_secs(options.timeout.into());
    let mut supervisor = Supervisor::start(options.device.as_deref(), limit)?;
    let unwritable = |path: &PathBuf, error| format!("cannot write {}: {error}", path.display());
    // Opened now, so that a bad path does not cost the whole run.
    let junit = match &options.junit {
        Some(path) => Some((path, File::create(path).map_err(|error| unwritable(path, error))?)),
        None => None,
    };

    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?;
    let progress = ProgressBar::new(checks.len() as u64).with_style(style);
    let results = progress.wrap_iter(checks.iter()).map(|check| {
        progress.set_message(check.name.clone());
        supervisor.run(check)
    });
    let report = Report { checks: results.collect(), subject: supervisor.subject().clone() };
    progress.finish_and_clear();

    let printed = if options.json { report.write_json(out) } else { report.write_text(out) };
    if let Some((path, file)) = junit {
        junit::write(&report, BufWriter::new(file)).map_err(|error| unwritable(path, error))?;
    }
    // Bad results outrank a reader that has left, which would count as success.
    match report.checks.iter().filter(|result| result.verdict.is_bad()).count() {
        0 => Ok(printed?),
        bad => Err(format!("{bad} of {} checks did not pass", checks.len()).into()),
    }
}

fn chosen(filter: &str) -> io::Result<Vec<Check>> {
    let (chosen, others): (Vec<_>, Vec<_>) =
        checks::all().into_iter().partition(|check| check.name.contains(filter));
    if chosen.is_empty() {
        let mut families: Vec<_> = others.iter().map(Check::family).collect();
        families.dedup();
        let families = families.join(", ");
        let message = format!("no check has `{filter}` in its name; the families are {families}");
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    }
    Ok(chosen)
}
