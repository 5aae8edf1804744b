//! Native graphs, as command buffers with mutable dispatch.
//!
//! A command buffer cannot be patched while a submission of it is pending, and waiting for that
//! would leave the device idle. So a recording is a small ring of command buffers of one form: the
//! host patches the oldest while the device runs the others.

use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::SmallVec;

use super::api::{CommandBuffer, CommandBuffers, Event, MutableCommand, Outcome, Patch};
use super::compiler::{kernel_argument, with_operation};
use super::stream::Stream;
use crate::native::recorded::{Changes, Recorded, range};
use crate::{Argument, Buffer, Command, Recording, Replay, Result};

const RING_SIZE: usize = 16;

pub struct CommandRing {
    stream: Arc<Stream>,
    functions: CommandBuffers,
    /// What the last replay ran.
    latest: Member,
    /// The others, oldest first.
    earlier: VecDeque<Member>,
}

struct Member {
    buffer: CommandBuffer,
    recorded: Recorded<MutableCommand>,
    submission: Option<Arc<Event>>,
}

impl CommandRing {
    /// # Safety
    /// As for [`Backend::submit`](crate::Backend::submit).
    pub unsafe fn new(
        stream: Arc<Stream>,
        functions: CommandBuffers,
        commands: &[Command],
    ) -> Outcome<Self> {
        // SAFETY: the caller's promise.
        let latest = unsafe { Member::record(&stream, functions, commands) }?;
        Ok(Self { stream, functions, latest, earlier: VecDeque::new() })
    }

    fn patchable(&self) -> Changes {
        Changes {
            arguments: self.functions.patches_arguments(),
            range: self.functions.patches_range(),
            group: self.functions.patches_group(),
        }
    }

    /// Makes `latest` an idle command buffer that holds `commands`.
    unsafe fn advance(&mut self, commands: &[Command]) -> Outcome<()> {
        let full = self.earlier.len() + 1 >= RING_SIZE;
        let mut oldest = self.earlier.pop_front_if(|oldest| full || oldest.is_idle());
        // A driver may refuse a patch just after a submission has ended. Recording always works.
        // SAFETY: the caller's promise.
        oldest.take_if(|oldest| unsafe { oldest.patch(commands) }.is_err());
        let next = match oldest {
            Some(patched) => patched,
            // SAFETY: the caller's promise.
            None => unsafe { Member::record(&self.stream, self.functions, commands) }?,
        };
        self.earlier.push_back(std::mem::replace(&mut self.latest, next));
        Ok(())
    }
}

impl Recording for CommandRing {
    unsafe fn replay(&mut self, commands: &[Command]) -> Result<Replay> {
        self.stream.health().check()?;
        let changes = self.latest.recorded.changes(commands);
        let Some(changes) = changes.filter(|changes| changes.within(self.patchable())) else {
            return Ok(Replay::Refused);
        };
        let may_resubmit =
            self.functions.resubmits_while_pending() || self.latest.submission.is_none();
        if changes.any() || !may_resubmit {
            // SAFETY: the caller's promise.
            unsafe { self.advance(commands) }?;
        }
        // SAFETY: it holds `commands`, whose buffers are lent below; a `Member` waits when dropped.
        let submission = unsafe { self.stream.submit(&self.latest.buffer) }?;
        self.stream.lend(submission.clone(), argument_buffers(commands));
        self.stream.health().watch(submission.clone());
        self.latest.submission = Some(submission);
        Ok(if changes.any() { Replay::Patched } else { Replay::Unchanged })
    }

    fn matches(&self, commands: &[Command]) -> bool {
        self.latest.recorded.matches(commands)
    }
}

fn argument_buffers(commands: &[Command]) -> Vec<Buffer> {
    let mut buffers: Vec<&Buffer> = Vec::new();
    for command in commands {
        if let Command::Dispatch(dispatch) = command {
            buffers.extend(dispatch.arguments.iter().filter_map(|argument| match argument {
                Argument::Buffer(buffer) => Some(buffer),
                _ => None,
            }));
        }
    }
    buffers.sort_unstable_by_key(|buffer| buffer.id());
    buffers.dedup_by_key(|buffer| buffer.id());
    buffers.into_iter().cloned().collect()
}

impl Member {
    unsafe fn record(
        stream: &Stream,
        functions: CommandBuffers,
        commands: &[Command],
    ) -> Outcome<Self> {
        let mut buffer = CommandBuffer::new(functions, stream.plain_queue())?;
        // SAFETY: the caller's promise.
        let recorded = Recorded::new(commands, |command| unsafe {
            with_operation(command, |operation| buffer.record(operation))
        })?;
        buffer.finalize()?;
        Ok(Self { buffer, recorded, submission: None })
    }

    fn is_idle(&self) -> bool {
        self.submission.as_ref().is_none_or(|submission| submission.has_ended())
    }

    fn wait(&mut self) -> Outcome<()> {
        self.submission.take().map_or(Ok(()), |submission| submission.wait())
    }

    /// Only what differs is passed, so only what the device can patch.
    unsafe fn patch(&mut self, commands: &[Command]) -> Outcome<()> {
        self.wait()?;
        for (old, new) in self.recorded.outdated(commands) {
            let changes = old.changes(new);
            let arguments: SmallVec<[_; 8]> = (new.arguments.iter().enumerate())
                .filter(|&(index, argument)| !old.arguments[index].is(argument))
                .map(|(index, argument)| (index, kernel_argument(argument)))
                .collect();
            let patch = Patch {
                command: old.node,
                arguments: &arguments,
                range: changes.range.then(|| range(new)),
                group: changes.group.then_some(new.group),
            };
            // SAFETY: the command is this buffer's, and has the same kernel; nothing is pending.
            unsafe { self.buffer.patch(&patch) }?;
            old.set(new);
        }
        Ok(())
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        let _ = self.wait();
    }
}
