//! Finds out that a device has ended or dropped some of its work, as a display's watchdog makes it.
//!
//! A driver may say so by failing a wait, by the status of that command's event alone, or only by
//! a message to the context's callback. A later read can then succeed, and give garbage. Nothing
//! tells which arrays are affected, so the whole device counts as lost.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::{Arc, Mutex, OnceLock};

use super::api::{Event, Outcome};
use crate::native::lock;
use crate::{Error, Result};

#[derive(Default)]
pub struct Health {
    loss: OnceLock<Error>,
    /// The commands that are not yet known to have ended well, oldest first.
    pending: Mutex<VecDeque<Arc<Event>>>,
}

impl Health {
    /// Takes a message from the context's callback.
    pub fn hear(&self, message: &str) {
        tracing::debug!(message, "the OpenCL driver reported");
        if tells_of_loss(message) {
            self.lose(message);
        }
    }

    /// Has [`check`](Self::check) look at how a command ends.
    pub fn watch(&self, event: Arc<Event>) {
        lock(&self.pending).push_back(event);
    }

    /// Takes the outcome of a wait, and fails if any work so far may not have been done.
    pub fn after(&self, wait: Outcome<()>) -> Result<()> {
        wait.unwrap_or_else(|failure| self.lose(failure));
        self.check()
    }

    /// Fails if a command that has ended may not have done its work.
    pub fn check(&self) -> Result<()> {
        let mut pending = lock(&self.pending);
        while let Some(outcome) = pending.front().and_then(|event| event.outcome()) {
            pending.pop_front();
            outcome.unwrap_or_else(|failure| self.lose(failure));
        }
        self.so_far()
    }

    /// Fails if the device is known to be lost. It asks the driver nothing.
    pub fn so_far(&self) -> Result<()> {
        self.loss.get().cloned().map_or(Ok(()), Err)
    }

    fn lose(&self, cause: impl Display) {
        self.loss.get_or_init(|| Error::lost(cause));
    }
}

/// The callback has only text. Drivers also call it for a refused call, which its caller hears of,
/// and with build logs, which quote the user's names.
fn tells_of_loss(message: &str) -> bool {
    let message = message.to_lowercase().replace("timed out", "timeout");
    let has_any = |words: &[&str]| {
        message.split(|it: char| !it.is_ascii_alphabetic()).any(|word| words.contains(&word))
    };
    has_any(&["fatal", "hang", "lost", "reset", "timeout", "watchdog"])
        && !has_any(&["build", "compiler"])
}
