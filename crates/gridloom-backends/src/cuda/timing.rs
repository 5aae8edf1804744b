//! Times spans of a stream with events.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::api::{Context, Event, Stream};
use crate::native::lock;
use crate::{Result, Timer, Timing};

/// The driver gives intervals as `f32` milliseconds, which lose microseconds beyond this.
const ANCHOR_LIFE: Duration = Duration::from_secs(10);

/// Relates the device's clock to the host's.
pub struct Clock {
    /// Has no work, so it reaches an event at once.
    idle: Stream,
    anchor: Mutex<Option<Arc<Anchor>>>,
}

/// One moment on both clocks.
struct Anchor {
    device: Event,
    host: Instant,
}

pub struct Span {
    anchor: Arc<Anchor>,
    queued: Instant,
    start: Event,
    end: Event,
}

impl Clock {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        Ok(Self { idle: Stream::new(context)?, anchor: Mutex::default() })
    }

    pub fn time(&self, stream: &Stream, work: impl FnOnce() -> Result<()>) -> Result<Span> {
        let (anchor, queued, start) = (self.anchor()?, Instant::now(), stream.timestamp()?);
        work()?;
        Ok(Span { anchor, queued, start, end: stream.timestamp()? })
    }

    fn anchor(&self) -> Result<Arc<Anchor>> {
        let mut anchor = lock(&self.anchor);
        if let Some(fresh) = anchor.as_ref().filter(|it| it.host.elapsed() < ANCHOR_LIFE) {
            return Ok(fresh.clone());
        }
        let device = self.idle.timestamp()?;
        device.wait()?;
        Ok(anchor.insert(Arc::new(Anchor { device, host: Instant::now() })).clone())
    }
}

impl Timer for Span {
    fn wait(self: Box<Self>) -> Result<Timing> {
        let Self { anchor, queued, start, end } = *self;
        end.wait()?;
        let start = (anchor.host + start.since(&anchor.device)?).max(queued);
        let end = (anchor.host + end.since(&anchor.device)?).max(start);
        Ok(Timing { queued, start, end })
    }
}
