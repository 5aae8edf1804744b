//! Compiles the CUDA C in a folder that `GRIDLOOM_DUMP` filled, to check it without a GPU.
//!
//! `cargo run -p gridloom-backends --example cubins -- FOLDER [CAPABILITY]`
//!
//! The compute capability is 90, for Hopper, unless another is given.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, fs, thread};

use gridloom_backends::cuda::Compiler;

const USAGE: &str = "usage: cubins FOLDER [CAPABILITY, such as 90 for 9.0]";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or(USAGE)?);
    let capability = match env::args_os().nth(2) {
        Some(text) => text.to_string_lossy().parse().map_err(|_| USAGE)?,
        None => 90,
    };
    let entries =
        fs::read_dir(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut sources =
        entries.map(|entry| entry.map(|it| it.path())).collect::<Result<Vec<_>, _>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "cu"));
    if sources.is_empty() {
        return Err(format!("{} has no .cu files", folder.display()).into());
    }

    let compiler = Compiler::new(capability, None)?;
    let remaining = Mutex::new(sources.iter());
    let next = || remaining.lock().ok()?.next();
    let work = || std::iter::from_fn(next).try_for_each(|path| compile(&compiler, path));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))
    })?;
    let (count, version) = (sources.len(), compiler.version());
    println!("compiled {count} kernels for sm_{capability} with NVRTC {version}");
    Ok(())
}

fn compile(compiler: &Compiler, path: &Path) -> Result<(), String> {
    let named = |error: &dyn Error| format!("{}: {error}", path.display());
    let source = fs::read_to_string(path).map_err(|error| named(&error))?;
    compiler.compile(&source, false).map(drop).map_err(|error| named(&error))
}
