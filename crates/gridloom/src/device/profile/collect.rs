//! Collects commands, compilations and allocations for the calling thread's profiles and for the
//! trace.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::mem::ManuallyDrop;
use std::panic::Location;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use gridloom_backends::{Timer, Timing};

use super::{CommandKind, Compilation, Profile, ProfiledCommand, TraceEncoder};
use crate::device::{HardwareId, lock};
use crate::{Error, ErrorKind, Result};

/// The trace is written out at least this often, which bounds the timers that it keeps.
const TRACE_BATCH: usize = 1024;

/// What a profile says about a command, apart from its times.
#[derive(Clone, Copy)]
pub(in crate::device) struct CommandLabel<'a> {
    pub name: &'a str,
    pub kind: CommandKind,
    pub at: &'static Location<'static>,
    pub bytes: Option<usize>,
}

/// Where a command's times come from.
pub(in crate::device) enum Clock {
    Device(Box<dyn Timer>),
    Host(Timing),
}

/// A command whose times are fetched on first use, which waits for the device. Nested profiles and
/// the trace share it.
type LazyCommand =
    Arc<LazyLock<Result<ProfiledCommand>, Box<dyn FnOnce() -> Result<ProfiledCommand> + Send>>>;

/// What one open profile has collected so far.
struct Collected {
    hardware: HardwareId,
    began: Instant,
    spans: Vec<LazyCommand>,
    compilations: Vec<Compilation>,
    allocated_bytes: usize,
}

struct Trace {
    file: File,
    encoder: TraceEncoder,
    spans: Vec<(HardwareId, Arc<str>, LazyCommand)>,
}

thread_local! {
    /// The calling thread's profiles, the innermost last. It has no destructor, so that other
    /// thread-locals can profile in theirs.
    static PROFILES: RefCell<ManuallyDrop<Vec<Collected>>> =
        const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// How many profiles are open, on all threads. While there are none, a command costs one atomic
/// load here.
static OPEN_SCOPES: AtomicUsize = AtomicUsize::new(0);
static TRACING: AtomicBool = AtomicBool::new(false);
static TRACE: Mutex<Option<Trace>> = Mutex::new(None);

/// A profile in progress on the calling thread.
pub(in crate::device) struct ProfileScope(());

impl ProfileScope {
    pub fn begin(hardware: HardwareId) -> Self {
        let (spans, compilations) = Default::default();
        let collected =
            Collected { hardware, began: Instant::now(), spans, compilations, allocated_bytes: 0 };
        PROFILES.with_borrow_mut(|profiles| profiles.push(collected));
        OPEN_SCOPES.fetch_add(1, Relaxed);
        Self(())
    }

    pub fn end(self, device: String) -> Result<Profile> {
        PROFILES.with_borrow_mut(|profiles| {
            let collected = profiles.last_mut().expect("an open scope is in `PROFILES`");
            Ok(Profile {
                device,
                began: collected.began,
                commands: collected
                    .spans
                    .drain(..)
                    .map(|span| (**span).clone())
                    .collect::<Result<_>>()?,
                compilations: std::mem::take(&mut collected.compilations),
                allocated_bytes: collected.allocated_bytes,
            })
        })
    }
}

impl Drop for ProfileScope {
    fn drop(&mut self) {
        OPEN_SCOPES.fetch_sub(1, Relaxed);
        PROFILES.with_borrow_mut(|profiles| {
            let ended = profiles.pop();
            profiles.shrink_to_fit();
            ended
        });
    }
}

#[inline]
fn each_profile(hardware: HardwareId, visit: impl FnMut(&mut Collected)) {
    if OPEN_SCOPES.load(Relaxed) > 0 {
        PROFILES.with_borrow_mut(|profiles| {
            profiles.iter_mut().filter(|collected| collected.hardware == hardware).for_each(visit);
        });
    }
}

pub(in crate::device) fn is_tracing() -> bool {
    TRACING.load(Relaxed)
}

/// Whether the calling thread's commands must be timed.
#[inline]
pub(in crate::device) fn is_watching(hardware: HardwareId) -> bool {
    let mut watching = is_tracing();
    each_profile(hardware, |_| watching = true);
    watching
}

pub(in crate::device) fn note_allocation(hardware: HardwareId, bytes: usize) {
    each_profile(hardware, |collected| collected.allocated_bytes += bytes);
}

pub(in crate::device) fn note_compilation(hardware: HardwareId, compilation: Compilation) {
    each_profile(hardware, |collected| collected.compilations.push(compilation.clone()));
    with_trace(|trace| {
        trace.encoder.compilation(&compilation);
        Ok(())
    });
}

/// Runs `work` on a helper thread, and returns its compilations for [`adopt_compilations`] to add
/// to the profiles of the thread that asked.
pub(in crate::device) fn with_compilations<T>(
    hardware: HardwareId,
    work: impl FnOnce() -> T,
) -> (T, Vec<Compilation>) {
    let _scope = ProfileScope::begin(hardware);
    let (result, mut compilations) = (work(), Vec::new());
    each_profile(hardware, |collected| compilations.append(&mut collected.compilations));
    (result, compilations)
}

pub(in crate::device) fn adopt_compilations(hardware: HardwareId, compilations: &[Compilation]) {
    each_profile(hardware, |collected| collected.compilations.extend_from_slice(compilations));
}

pub(in crate::device) fn note_command(
    hardware: HardwareId,
    device: &Arc<str>,
    label: CommandLabel,
    clock: Clock,
) {
    let (name, CommandLabel { kind, at, bytes, .. }) = (label.name.to_owned(), label);
    let span: LazyCommand = Arc::new(LazyLock::new(Box::new(move || {
        let (timing, host_timed) = match clock {
            Clock::Device(timer) => (timer.wait()?, false),
            Clock::Host(timing) => (timing, true),
        };
        Ok(ProfiledCommand { name, kind, at, bytes, timing, host_timed })
    })));
    each_profile(hardware, |collected| collected.spans.push(span.clone()));
    with_trace(|trace| {
        trace.spans.push((hardware, device.clone(), span));
        if trace.spans.len() < TRACE_BATCH { Ok(()) } else { trace.write(|_| true) }
    });
}

/// Writes a trace of every command from now on, of all devices and threads, to a file that
/// [Perfetto](https://ui.perfetto.dev) opens. `GRIDLOOM_TRACE` does this when a device is first
/// opened.
///
/// The file is brought up to date by each read and `sync`, and when a device's last handle and
/// array are dropped. Graphs run as plain launches meanwhile. A second call ends the first trace.
///
/// # Errors
/// `Io` if the file cannot be written.
pub fn trace_to(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let create = || {
        let encoder = TraceEncoder::new(Instant::now());
        let mut trace = Trace { file: File::create(path)?, encoder, spans: Vec::new() };
        trace.write(|_| true).map(|()| trace)
    };
    with_trace(|earlier| earlier.write(|_| true));
    let trace = create().map_err(|error| {
        Error::new(ErrorKind::Io, format!("cannot write a trace to {}: {error}", path.display()))
    })?;
    *lock(&TRACE) = Some(trace);
    TRACING.store(true, Relaxed);
    Ok(())
}

/// Writes out a device's commands. Call it just after waiting for the device, so that it need not
/// wait.
pub(in crate::device) fn write_trace_so_far(hardware: HardwareId) {
    with_trace(|trace| trace.write(|id| id == hardware));
}

/// A trace that can no longer be written ends, and the program goes on.
fn with_trace(action: impl FnOnce(&mut Trace) -> io::Result<()>) {
    if is_tracing() {
        let mut trace = lock(&TRACE);
        if let Some(Err(error)) = trace.as_mut().map(action) {
            tracing::warn!(%error, "the trace ends here");
            TRACING.store(false, Relaxed);
            *trace = None;
        }
    }
}

impl Trace {
    /// Writes the commands of the `wanted` devices. The file is left as valid JSON each time, since
    /// no code runs at the end of the process to close it.
    fn write(&mut self, wanted: impl Fn(HardwareId) -> bool) -> io::Result<()> {
        for (_, device, span) in self.spans.extract_if(.., |(id, ..)| wanted(*id)) {
            if let Ok(command) = &**span {
                self.encoder.command(&device, command);
            }
        }
        self.file.write_all((self.encoder.take() + TraceEncoder::END).as_bytes())?;
        self.file.seek(SeekFrom::Current(-(TraceEncoder::END.len() as i64))).map(drop)
    }
}
