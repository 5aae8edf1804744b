//! One order of commands over two native queues.
//!
//! Timestamps cost time on every command of a queue that has them. So commands go to a plain queue,
//! and to a profiled one only while they are being timed. A change of queue waits for the other.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::api::{CommandBuffer, Context, Device, Event, Operation, Outcome, Queue};
use super::exit;
use super::health::Health;
use super::timing::{Anchor, Span};
use crate::Result;
use crate::native::lock;

/// A driver may hold commands back until it is flushed.
const FLUSH_EVERY: usize = 32;

/// The most host objects that are kept alive for pending commands. Beyond it, the host waits.
const MOST_LOANS: usize = 256;

pub struct Stream {
    plain: Arc<Queue>,
    profiled: Arc<Queue>,
    health: Arc<Health>,
    state: Mutex<StreamState>,
    /// Oldest first.
    loans: Mutex<VecDeque<Loan>>,
}

/// A host object, such as the data of an upload, that the device uses until an event has ended.
struct Loan {
    until: Arc<Event>,
    _lent: Box<dyn Send>,
}

#[derive(Default)]
struct StreamState {
    /// Present while the profiled queue is the one that has the latest command.
    anchor: Option<Anchor>,
    timing: TimingMode,
    unflushed: usize,
}

#[derive(Default)]
enum TimingMode {
    #[default]
    Off,
    /// Holds what has been queued so far.
    On(Option<Span>),
    /// A command buffer was submitted, whose event says nothing of how long it ran.
    Spoiled,
}

impl Stream {
    pub fn new(context: &Context, device: Device, health: Arc<Health>) -> Outcome<Self> {
        Ok(Self {
            plain: exit::watch(Queue::new(context, device)?),
            profiled: exit::watch(Queue::profiled(context, device)?),
            health,
            state: Mutex::default(),
            loans: Mutex::default(),
        })
    }

    pub fn health(&self) -> &Arc<Health> {
        &self.health
    }

    /// The plain queue, having made it the one with the latest command.
    pub fn join(&self) -> Outcome<&Queue> {
        self.leave_profiled(&mut lock(&self.state)).map(|()| &*self.plain)
    }

    /// The queue to record command buffers for.
    pub fn plain_queue(&self) -> &Queue {
        &self.plain
    }

    /// # Safety
    /// As for [`Queue::enqueue`].
    pub unsafe fn enqueue(&self, operation: Operation<'_>) -> Outcome<()> {
        let mut state = lock(&self.state);
        if matches!(state.timing, TimingMode::On(_)) {
            // SAFETY: the caller's promise.
            return unsafe { self.enqueue_timed(&mut state, operation) }.map(drop);
        }
        self.leave_profiled(&mut state)?;
        // SAFETY: the caller's promise.
        unsafe { self.plain.enqueue(operation) }?;
        state.unflushed = (state.unflushed + 1) % FLUSH_EVERY;
        if state.unflushed == 0 { self.plain.flush() } else { Ok(()) }
    }

    /// Queues a command, has the device start on it, and gives its event.
    ///
    /// # Safety
    /// As for [`Queue::enqueue`].
    pub unsafe fn enqueue_watched(&self, operation: Operation<'_>) -> Outcome<Arc<Event>> {
        let mut state = lock(&self.state);
        if matches!(state.timing, TimingMode::On(_)) {
            // SAFETY: the caller's promise.
            return unsafe { self.enqueue_timed(&mut state, operation) };
        }
        self.leave_profiled(&mut state)?;
        // SAFETY: the caller's promise.
        let event = unsafe { self.plain.enqueue_watched(operation) }?;
        Ok(started(&self.plain, event))
    }

    unsafe fn enqueue_timed(
        &self,
        state: &mut StreamState,
        operation: Operation<'_>,
    ) -> Outcome<Arc<Event>> {
        if state.anchor.is_none() {
            self.plain.finish()?;
        }
        let queued = Instant::now();
        // SAFETY: the caller's promise.
        let event = started(&self.profiled, unsafe { self.profiled.enqueue_watched(operation) }?);
        let anchor = state.anchor.get_or_insert_with(|| Anchor { queued, event: event.clone() });
        if let TimingMode::On(span) = &mut state.timing {
            let first = span.take().map_or_else(|| event.clone(), |span| span.first);
            *span = Some(Span { anchor: anchor.clone(), first, last: event.clone() });
        }
        Ok(event)
    }

    fn leave_profiled(&self, state: &mut StreamState) -> Outcome<()> {
        state.anchor.take().map_or(Ok(()), |_| self.profiled.finish())
    }

    /// # Safety
    /// As for [`CommandBuffer::submit`]; it was recorded for [`plain_queue`](Self::plain_queue).
    pub unsafe fn submit(&self, commands: &CommandBuffer) -> Outcome<Arc<Event>> {
        let mut state = lock(&self.state);
        self.leave_profiled(&mut state)?;
        // SAFETY: the caller's promise.
        let event = unsafe { commands.submit() }?;
        if matches!(state.timing, TimingMode::On(_)) {
            state.timing = TimingMode::Spoiled;
        }
        Ok(started(&self.plain, event))
    }

    /// Runs `work`, and gives the span of what it queued if the device can time that.
    pub fn timed<T>(&self, work: impl FnOnce() -> T) -> (T, Option<Span>) {
        lock(&self.state).timing = TimingMode::On(None);
        let result = work();
        match std::mem::take(&mut lock(&self.state).timing) {
            TimingMode::On(span) => (result, span),
            TimingMode::Off | TimingMode::Spoiled => (result, None),
        }
    }

    /// Keeps `lent` alive until an event has ended.
    pub fn lend(&self, until: Arc<Event>, lent: impl Send + 'static) {
        let mut loans = lock(&self.loans);
        if loans.len() >= MOST_LOANS {
            // A failed command has ended too, and whoever next waits for the queue hears of it.
            let _ = loans[MOST_LOANS / 2].until.wait();
        }
        loans.push_back(Loan { until, _lent: Box::new(lent) });
        drop(loans);
        self.end_loans();
    }

    /// Drops the host objects whose commands have ended.
    pub fn end_loans(&self) {
        let mut loans = lock(&self.loans);
        while loans.pop_front_if(|loan| loan.until.has_ended()).is_some() {}
    }

    /// Waits for everything queued so far.
    pub fn finish(&self) -> Result<()> {
        let waited = self.plain.finish().and_then(|()| self.profiled.finish());
        self.end_loans();
        self.health.after(waited)
    }
}

/// The command may be using host memory by now, so its event must reach the caller even if the
/// flush fails. Waiting flushes again, and reports that.
fn started(queue: &Queue, event: Event) -> Arc<Event> {
    let _ = queue.flush();
    Arc::new(event)
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}
