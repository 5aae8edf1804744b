//! Lets a driver meet a SPIR-V module in another process first.
//!
//! Drivers take a module to be valid, and abort, exit or spin on one that is not. No reading of it
//! short of the driver's own can rule that out. A forked child would share the driver's locks and
//! its GPU, so the child is this program started again, which [`START`] diverts before `main`.

use std::env;
use std::ffi::c_void;
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};

use super::build_spirv;
use super::spirv::SpirV;
use crate::opencl::api::{Context, Platform};
use crate::opencl::describe::Description;
use crate::{Error, Info, Result};

const DEVICE_VARIABLE: &str = "GRIDLOOM_INTERNAL_TRIAL_DEVICE";
const OPTIONS_VARIABLE: &str = "GRIDLOOM_INTERNAL_TRIAL_OPTIONS";

/// What the child writes to its output, since a driver may exit with any status.
const BEGAN: &str = "<gridloom: began>";
const BUILT: &str = "<gridloom: built>";
const REFUSED: &str = "<gridloom: refused>";

/// The processor's seconds that a build may take: these, and one more for every so many bytes.
const PATIENCE: usize = 30;
const BYTES_A_SECOND: usize = 4096;
/// How much longer it may take by the clock, since the machine may be busy.
const SLOWDOWN: u32 = 10;

#[used]
// SAFETY: the section holds pointers to C functions, which the loader calls before `main`.
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

/// Fails if the driver refuses the module, dies of it or does not finish. Where no trial can be
/// held, the module gets the benefit of the doubt.
pub fn rehearse(device: &Info, module: &[u8], options: &str) -> Result<()> {
    let Ok(Output { status, stdout, stderr }) = run_child(device, module, options)
        .inspect_err(|error| tracing::debug!(%error, "cannot try a module in another process"))
    else {
        return Ok(());
    };
    let (said, complaint) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
    if !said.contains(BEGAN) || said.contains(BUILT) {
        return Ok(());
    }
    let verdict = match said.split_once(REFUSED) {
        Some((_, log)) => log.to_owned(),
        None if matches!(status.signal(), Some(libc::SIGALRM | libc::SIGXCPU)) => {
            format!("the driver had not finished with the module after {} s", patience(module))
        }
        None => format!("the driver crashed on the module in a trial ({status}): is it damaged?"),
    };
    Err(Error::Compile(format!("{verdict}\n{complaint}").trim().to_owned()))
}

fn patience(module: &[u8]) -> usize {
    PATIENCE + module.len() / BYTES_A_SECOND
}

fn identity(device: &Info) -> String {
    format!("{}\n{}\n{}", device.platform, device.name, device.version)
}

fn run_child(device: &Info, module: &[u8], options: &str) -> io::Result<Output> {
    if !is_in_executable() {
        return Err(io::Error::other("gridloom is in a shared library"));
    }
    let mut child = Command::new("/proc/self/exe")
        .env(DEVICE_VARIABLE, identity(device))
        .env(OPTIONS_VARIABLE, options)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let sent = child.stdin.take().expect("the input is piped").write_all(module);
    let output = child.wait_with_output();
    sent.and(output)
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
    file_of((&raw const START).cast()).is_some_and(|ours| Some(ours) == file_of(executable))
}

/// In a child, holds the trial and ends the process. In any other, does nothing.
extern "C" fn start() {
    let Ok(device) = env::var(DEVICE_VARIABLE) else { return };
    // SAFETY: as above.
    if unsafe { libc::getauxval(libc::AT_SECURE) } == 0 {
        // A child that cannot begin says nothing, which is no verdict.
        let _ = try_module(&device);
    }
    // SAFETY: nothing is left to flush, and neither `main` nor a driver's exit handlers may run.
    unsafe { libc::_exit(0) }
}

fn try_module(wanted: &str) -> Option<()> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).ok()?;
    let seconds = patience(&bytes) as libc::rlim_t;
    // SAFETY: these calls only set this process's own limits.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::setrlimit(
            libc::RLIMIT_CPU,
            &libc::rlimit { rlim_cur: seconds, rlim_max: seconds + 1 },
        );
        libc::alarm(seconds as u32 * SLOWDOWN);
    }
    let (module, options) = (SpirV::read(&bytes).ok()?, env::var(OPTIONS_VARIABLE).ok()?);
    let platforms = Platform::all(cl3::load_library().as_ref().ok()?).ok()?;
    let Description { device, .. } = (platforms.into_iter())
        .flat_map(|platform| platform.devices().unwrap_or_default())
        .filter_map(|device| Description::of(device).ok())
        .find(|description| identity(&description.info) == wanted)?;
    let context = Context::new(device).ok()?;

    let say = |text: &str| writeln!(io::stdout(), "{text}").ok();
    say(BEGAN)?;
    match build_spirv(&context, device, &module, &options) {
        Ok(program) => {
            // Some drivers put off generating code until it is asked for.
            let _ = program.binary();
            say(BUILT)
        }
        Err(log) => say(&format!("{REFUSED}{log}")),
    }
}
