//! Timelines in the Trace Event format: a JSON array, with a track for each device.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::command::{Compilation, ProfiledCommand};

/// Writes a trace in pieces. At any point, the pieces so far followed by [`END`](Self::END) are
/// valid JSON.
pub(in crate::device) struct TraceEncoder {
    origin: Instant,
    tracks: Vec<String>,
    text: String,
}

impl TraceEncoder {
    pub const END: &str = "\n]\n";

    pub fn new(origin: Instant) -> Self {
        let title =
            json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "gridloom"}});
        Self { origin, tracks: Vec::new(), text: format!("[\n{title}") }
    }

    pub fn command(&mut self, device: &str, command: &ProfiledCommand) {
        let details = json!({
            "kind": format!("{:?}", command.kind()),
            "at": command.location().to_string(),
            "bytes": command.bytes(),
            "waited_us": microseconds(command.start() - command.queued()),
            "clock": if command.is_host_timed() { "host" } else { "device" },
        });
        self.span(device, command.name(), command.start(), command.duration(), details);
    }

    pub fn compilation(&mut self, Compilation { name, start, duration, cached }: &Compilation) {
        self.span("compiler", name, *start, *duration, json!({"from_disk_cache": cached}));
    }

    /// The text since the last call.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    fn span(&mut self, track: &str, name: &str, start: Instant, length: Duration, args: Value) {
        let (tid, ts, dur) =
            (self.track(track), microseconds(start - self.origin), microseconds(length));
        self.push(json!({
            "ph": "X", "name": name, "pid": 1, "tid": tid, "ts": ts, "dur": dur, "args": args,
        }));
    }

    fn track(&mut self, name: &str) -> usize {
        if let Some(position) = self.tracks.iter().position(|track| track == name) {
            return position + 1;
        }
        self.tracks.push(name.into());
        let tid = self.tracks.len();
        self.push(json!({
            "ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": {"name": name},
        }));
        tid
    }

    fn push(&mut self, event: Value) {
        self.text += &format!(",\n{event}");
    }
}

fn microseconds(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1000.0
}
