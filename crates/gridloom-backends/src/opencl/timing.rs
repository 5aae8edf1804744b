//! Turns events' timestamps into host times.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cl3::event::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
};

use super::api::Event;
use crate::{Result, Timer, Timing};

/// A command whose time of queueing is known on both clocks. Spans that share one keep their order.
#[derive(Clone)]
pub struct Anchor {
    pub queued: Instant,
    pub event: Arc<Event>,
}

/// Consecutive commands on a profiled queue.
pub struct Span {
    pub anchor: Anchor,
    pub first: Arc<Event>,
    pub last: Arc<Event>,
}

impl Timer for Span {
    fn wait(self: Box<Self>) -> Result<Timing> {
        // Some drivers stamp an event only after starting on the next.
        [&self.last, &self.first, &self.anchor.event].into_iter().try_for_each(|it| it.wait())?;
        let origin = self.anchor.event.timestamp(CL_PROFILING_COMMAND_QUEUED)?;
        let on_host = |event: &Event, name| -> Result<Instant> {
            let since_origin = event.timestamp(name)?.saturating_sub(origin);
            Ok(self.anchor.queued + Duration::from_nanos(since_origin))
        };
        let queued = on_host(&self.first, CL_PROFILING_COMMAND_QUEUED)?;
        let start = on_host(&self.first, CL_PROFILING_COMMAND_START)?.max(queued);
        let end = on_host(&self.last, CL_PROFILING_COMMAND_END)?.max(start);
        Ok(Timing { queued, start, end })
    }
}
