//! The entries of a profile.

use std::panic::Location;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gridloom_backends::Timing;

/// What a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CommandKind {
    /// Runs a kernel, in one pass or several, or calls a library such as cuBLAS.
    Kernel,
    /// Copies from the host.
    Upload,
    /// Copies to the host.
    Download,
    /// Copies within the device.
    Copy,
    /// Fills memory with zeros.
    Fill,
}

/// One command of a [`Profile`](crate::Profile). Its times are on the host's clock, and in order.
#[derive(Clone, Debug)]
pub struct ProfiledCommand {
    pub(in crate::device) name: String,
    pub(in crate::device) kind: CommandKind,
    pub(in crate::device) at: &'static Location<'static>,
    pub(in crate::device) bytes: Option<usize>,
    pub(in crate::device) timing: Timing,
    pub(in crate::device) host_timed: bool,
}

#[derive(Clone, Debug)]
pub(in crate::device) struct Compilation {
    pub name: Arc<str>,
    pub start: Instant,
    pub duration: Duration,
    pub cached: bool,
}

impl ProfiledCommand {
    /// The kernel's or library's name, or what else it is: `upload`, `download`, `zeros`, `copy`,
    /// `copy on write`, `copy of a window`, `copy to an image` or `copy from an image`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it does.
    pub fn kind(&self) -> CommandKind {
        self.kind
    }

    /// The line of the program that caused it.
    pub fn location(&self) -> &'static Location<'static> {
        self.at
    }

    /// The size of a transfer, a copy or a fill.
    pub fn bytes(&self) -> Option<usize> {
        self.bytes
    }

    /// When it was given to the device.
    pub fn queued(&self) -> Instant {
        self.timing.queued
    }

    /// When the device began it.
    pub fn start(&self) -> Instant {
        self.timing.start
    }

    /// When the device finished it.
    pub fn end(&self) -> Instant {
        self.timing.end
    }

    /// The time from its start to its end.
    pub fn duration(&self) -> Duration {
        self.end() - self.start()
    }

    /// Whether the device has no clock of its own to trust, so that the host timed the command by
    /// waiting for it. The time then includes the cost of submitting it.
    pub fn is_host_timed(&self) -> bool {
        self.host_timed
    }
}
