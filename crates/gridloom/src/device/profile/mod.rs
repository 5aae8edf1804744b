//! What a device did, and how long it took.

pub(super) mod collect;
mod command;
mod table;
mod trace;

use std::time::{Duration, Instant};
use std::{fmt, io};

pub(super) use command::Compilation;
pub use command::{CommandKind, ProfiledCommand};
use trace::TraceEncoder;

use crate::Result;

/// The commands of one thread during [`Device::profile`](crate::Device::profile).
///
/// It prints as a table, with a row for each name and source line.
#[derive(Clone, Debug)]
pub struct Profile {
    pub(super) device: String,
    pub(super) began: Instant,
    pub(super) commands: Vec<ProfiledCommand>,
    pub(super) compilations: Vec<Compilation>,
    pub(super) allocated_bytes: usize,
}

impl Profile {
    /// Every kernel, transfer, copy and fill, in order.
    pub fn commands(&self) -> &[ProfiledCommand] {
        &self.commands
    }

    /// How many kernels were new to the process, and had to be compiled or loaded from disk.
    pub fn compilations(&self) -> usize {
        self.compilations.len()
    }

    /// How many of the [`compilations`](Self::compilations) the disk cache served.
    pub fn cache_hits(&self) -> usize {
        self.compilations.iter().filter(|compilation| compilation.cached).count()
    }

    /// The time that the [`compilations`](Self::compilations) took, added up though some overlap.
    pub fn compile_time(&self) -> Duration {
        self.compilations.iter().map(|compilation| compilation.duration).sum()
    }

    /// The bytes of all arrays that were made, temporaries included, whether or not their memory
    /// was reused.
    pub fn allocated_bytes(&self) -> usize {
        self.allocated_bytes
    }

    /// Writes a timeline in the JSON format that [Perfetto](https://ui.perfetto.dev) opens.
    ///
    /// # Errors
    /// `Io` if the writer fails.
    pub fn write_trace(&self, mut writer: impl io::Write) -> Result<()> {
        let mut encoder = TraceEncoder::new(self.began);
        self.compilations.iter().for_each(|compilation| encoder.compilation(compilation));
        self.commands.iter().for_each(|command| encoder.command(&self.device, command));
        writer.write_all((encoder.take() + TraceEncoder::END).as_bytes())?;
        Ok(writer.flush()?)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "profile of {}", self.device)?;
        table::write(f, &self.commands)?;
        write!(
            f,
            "compiled: {} in {:.1?}, {} from the disk cache; allocated: {} bytes",
            self.compilations(),
            self.compile_time(),
            self.cache_hits(),
            self.allocated_bytes,
        )?;
        if self.commands.iter().any(ProfiledCommand::is_host_timed) {
            f.write_str("\ntimed on the host, by waiting for each command")?;
        }
        Ok(())
    }
}
