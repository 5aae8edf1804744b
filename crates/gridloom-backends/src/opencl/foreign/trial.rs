//! Lets a driver meet a SPIR-V module in another process first.
//!
//! Drivers take a module to be valid, and abort, exit or spin on one that is not. No reading of it
//! short of the driver's own can rule that out. A forked child would share the driver's locks and
//! its GPU, so the child is this program started again, which [`start`] diverts before `main`.

use std::arch::asm;
use std::ffi::c_void;
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{env, fs};

use super::spirv::SpirV;
use super::{Built, Signatures, build_spirv};
use crate::foreign::Module;
use crate::opencl::api::{Context, Platform};
use crate::opencl::describe::Description;
use crate::{Error, Info, Result};

/// A child has both this argument, which is not inherited, and the variables, which do not come
/// with a file's name. Either alone diverts nothing.
const ARGUMENT: &str = "--gridloom-spirv-trial";
const DEVICE_VARIABLE: &str = "GRIDLOOM_INTERNAL_TRIAL_DEVICE";
const OPTIONS_VARIABLE: &str = "GRIDLOOM_INTERNAL_TRIAL_OPTIONS";

/// What the child writes to its output, since a driver may exit with any status.
const BEGAN: &str = "<gridloom: began>";
const BUILT: &str = "<gridloom: built>";
const REFUSED: &str = "<gridloom: refused>";

/// The processor's seconds that a build may take: these, and one more for every so many bytes.
const PATIENCE: u64 = 30;
const BYTES_A_SECOND: u64 = 4096;
/// How much longer it may take by the clock, since the machine may be busy.
const SLOWDOWN: u64 = 10;

/// Whether [`start`] ran in this process, and so would in a child.
static HAS_STARTED: AtomicBool = AtomicBool::new(false);

/// Gives the program that this is compiled into the hook that a trial needs. It runs no code.
///
/// A static in `.init_array` would be in every program that links this crate. Assembly is emitted
/// only where it is used, so generic code that calls this leaves other programs alone.
#[inline(always)]
pub fn link_spirv_trial() {
    // SAFETY: the section holds pointers to C functions, which the loader calls before `main`. The
    // number is the first that programs may use, so their own constructors do not run in a child.
    unsafe {
        asm!(
            ".pushsection .init_array.00101, \"aw\"",
            ".balign 8",
            ".8byte {start}",
            ".popsection",
            start = sym start,
            options(nomem, nostack, preserves_flags),
        );
    }
}

/// Fails if the driver refuses the module, dies of it or does not finish. Where no trial can be
/// held, the module gets the benefit of the doubt.
pub fn rehearse(device: &Info, module: &[u8], options: &str) -> Result<()> {
    let (output, status) = run_child(device, module, options)
        .inspect_err(|error| tracing::debug!(%error, "cannot try a module in another process"))
        .unwrap_or_default();
    let Some((_, said)) = output.split_once(BEGAN).filter(|(_, said)| !said.contains(BUILT)) else {
        return Ok(());
    };
    let (complaint, verdict) = match said.split_once(REFUSED) {
        Some((complaint, log)) => (complaint, log.to_owned()),
        None if status.is_some_and(|status| status.signal() == Some(libc::SIGKILL)) => {
            let seconds = patience(module);
            (said, format!("the driver did not finish with the module in a trial of {seconds} s"))
        }
        None => (said, "the driver crashed on the module in a trial: is it damaged?".into()),
    };
    Err(Error::Compile(format!("{}\n{}", verdict.trim(), complaint.trim()).trim().to_owned()))
}

fn patience(module: &[u8]) -> u64 {
    PATIENCE + module.len() as u64 / BYTES_A_SECOND
}

fn identity(device: &Info) -> String {
    format!("{}\n{}\n{}", device.platform, device.name, device.version)
}

/// All that the child wrote, and its status unless something else in the program has taken that.
fn run_child(
    device: &Info,
    module: &[u8],
    options: &str,
) -> io::Result<(String, Option<ExitStatus>)> {
    if !HAS_STARTED.load(Relaxed) || !is_in_executable() || is_privileged() {
        return Err(io::Error::other("this program cannot be started again"));
    }
    // Unlike a pipe, a socket has time limits and raises no `SIGPIPE`.
    let (mut ours, theirs) = UnixStream::pair()?;
    let limit = Some(Duration::from_secs(patience(module) * SLOWDOWN));
    ours.set_write_timeout(limit).and(ours.set_read_timeout(limit))?;
    let theirs = OwnedFd::from(theirs);
    let mut child = Command::new("/proc/self/exe")
        .arg(ARGUMENT)
        .env(DEVICE_VARIABLE, identity(device))
        .env(OPTIONS_VARIABLE, options)
        .stdin(theirs.try_clone()?)
        .stdout(theirs.try_clone()?)
        .stderr(theirs)
        .spawn()?;

    let mut output = Vec::new();
    let sent = ours.write_all(module).and_then(|()| ours.shutdown(Shutdown::Write));
    if sent.and_then(|()| ours.read_to_end(&mut output)).is_err() {
        let _ = child.kill();
    }
    Ok((String::from_utf8_lossy(&output).into_owned(), child.wait().ok()))
}

/// If not, starting the executable again would run somebody else's `main`.
fn is_in_executable() -> bool {
    let file_of = |address: *const c_void| {
        let mut file = MaybeUninit::<libc::Dl_info>::uninit();
        // SAFETY: `dladdr` takes any address, and has filled the record in unless it gives zero.
        unsafe {
            (libc::dladdr(address, file.as_mut_ptr()) != 0).then(|| file.assume_init().dli_fbase)
        }
    };
    // SAFETY: the call only reads the auxiliary vector.
    let executable = unsafe { libc::getauxval(libc::AT_PHDR) } as *const c_void;
    file_of((&raw const HAS_STARTED).cast()).is_some_and(|ours| Some(ours) == file_of(executable))
}

/// Whether the process has rights that whoever started it lacks, as a set-user-ID program does.
fn is_privileged() -> bool {
    // SAFETY: the call only reads the auxiliary vector.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// The standard library does not know the arguments this early on every C library.
fn may_have_argument() -> bool {
    let line = fs::read("/proc/self/cmdline").ok();
    line.is_none_or(|line| line.split(|&byte| byte == 0).nth(1) == Some(ARGUMENT.as_bytes()))
}

/// In a child, holds the trial and ends the process. In any other, only notes that it has run.
extern "C" fn start() {
    HAS_STARTED.store(true, Relaxed);
    let Ok(device) = env::var(DEVICE_VARIABLE) else { return };
    if !may_have_argument() || !is_in_executable() {
        return;
    }
    if !is_privileged() {
        // A child that cannot begin says nothing, which is no verdict.
        let _ = try_module(&device);
    }
    // SAFETY: nothing is left to flush, and neither `main` nor a driver's exit handlers may run.
    // The status is a failure, so that nobody takes this for a run of the program.
    unsafe { libc::_exit(libc::EXIT_FAILURE) }
}

fn try_module(wanted: &str) -> Option<()> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).ok()?;
    confine(patience(&bytes));
    let (module, options) = (SpirV::read(&bytes).ok()?, env::var(OPTIONS_VARIABLE).ok()?);
    let platforms = Platform::all(cl3::load_library().as_ref().ok()?).ok()?;
    let Description { device, .. } = (platforms.into_iter())
        .flat_map(|platform| platform.devices().unwrap_or_default())
        .filter_map(|device| Description::of(device).ok())
        .find(|description| identity(&description.info) == wanted)?;
    let context = Context::new(device).ok()?;

    let say = |text: &str| writeln!(io::stdout(), "{text}").ok();
    say(BEGAN)?;
    let program = match build_spirv(&context, device, &module, &options) {
        Ok(program) => program,
        Err(log) => return say(&format!("{REFUSED}{log}")),
    };
    // Some drivers put off generating code until it, or a kernel, is asked for.
    let _ = program.binary();
    let names: Vec<_> = module.kernels.keys().cloned().collect();
    let built = Built { device, program, signatures: Signatures::SpirV(module) };
    names.iter().for_each(|name| drop(built.kernel(name)));
    say(BUILT)
}

/// Has this process killed after so much work or when its parent ends, and leave no core file.
fn confine(seconds: u64) {
    let limit = |most| libc::rlimit { rlim_cur: most, rlim_max: most };
    // SAFETY: these calls only read their arguments, and set this process's own limits.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        libc::setrlimit(libc::RLIMIT_CPU, &limit(seconds));
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
    }
}
