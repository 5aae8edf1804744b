//! The order of commands within a recording, and of its submissions.

use super::tally::Tally;
use crate::checks::prelude::*;
use crate::rig::enqueue;

/// The flags with which a recording may be submitted again behind an unfinished submission.
fn pipelining(rig: &Rig) -> Finding<u64> {
    if rig.entries()?.revision >= [0, 9, 8] {
        return Ok(0);
    }
    rig.need_simultaneous_use().map(|()| FLAG_SIMULTANEOUS_USE)
}

/// Submits twice while a gate holds the first back. `between` gives what the second waits for.
fn pipelines(rig: &Rig, between: impl FnOnce(Event) -> Finding<Option<Event>>) -> Finding {
    let (tally, gate) = (Tally::new(rig)?, rig.gate()?);
    let recording = tally.recorded_with(pipelining(rig)?, 1)?;
    let wait = between(recording.submit(&[&gate.event])?)?;
    let second = recording.submit(&Vec::from_iter(&wait))?;
    gate.open()?;
    tally.shows_after(second, 11)
}

/// Records for one queue, and runs on another.
fn substitutes(recorded_for: &Rig, run_on: &Rig) -> Finding {
    if recorded_for.properties != run_on.properties {
        recorded_for.since(COMMAND_BUFFER, [0, 9, 7])?;
    }
    let (tally, recording) = (Tally::new(recorded_for)?, recorded_for.recording(0)?);
    tally.record(recording, 2, &[tally.record(recording, 1, &[])?])?;
    tally.shows_after(recording.finalize()?.submit_on(run_on, &[])?, 12)
}

written!(
    /// A recording with no commands can be finalised and submitted.
    fn empty(rig: &Rig) -> Finding {
        rig.recording(0)?.finalize()?.replay()
    }

    /// A recording runs in full on every submission.
    fn repeatedly(rig: &Rig) -> Finding {
        let tally = Tally::new(rig)?;
        let recording = tally.recorded(7)?;
        (0..5).try_for_each(|_| recording.replay())?;
        tally.shows(77777)
    }

    /// Commands that were recorded for an in-order queue run in the order of recording.
    fn in_order(rig: &Rig) -> Finding {
        let (tally, recording) = (Tally::new(rig)?, rig.recording(0)?);
        (1..=6).try_for_each(|digit| tally.record(recording, digit, &[]).map(drop))?;
        tally.shows_after(recording.finalize()?.submit(&[])?, 123456)
    }

    /// Fills, kernels and copies work together in one recording.
    fn mixed_commands(rig: &Rig) -> Finding {
        let (tally, copy, recording) = (Tally::new(rig)?, Tally::new(rig)?, rig.recording(0)?);
        let (from, to, entries) = (tally.data.raw(), copy.data.raw(), recording.entries);
        // SAFETY: the pattern is one word, and the range is the whole buffer.
        let filled = recording.after(&[], |slot| unsafe {
            Ok(entries.fill(slot, from, [1u32].as_ptr().cast(), 4, 0, Tally::BYTES)?)
        })?;
        let launched = tally.record(recording, 2, &[filled])?;
        // SAFETY: the range is the whole of both buffers.
        let copied = recording.after(&[launched], |slot| unsafe {
            Ok(entries.copy(slot, from, to, 0, 0, Tally::BYTES)?)
        })?;
        copy.record(recording, 3, &[copied])?;
        copy.shows_after(recording.finalize()?.submit(&[])?, 123)
    }

    /// For an out-of-order queue, sync points order the commands.
    fn sync_points(rig: &Rig) -> Finding {
        let rig = rig.unordered_for_replay()?;
        let (tally, recording) = (Tally::new(rig)?, rig.recording(0)?);
        let first = tally.record(recording, 1, &[])?;
        (2..=6).try_fold(first, |last, digit| tally.record(recording, digit, &[last]))?;
        tally.shows_after(recording.finalize()?.submit(&[])?, 123456)
    }

    /// For an out-of-order queue, a barrier holds later commands until its sync points are reached,
    /// or with none until all earlier commands have completed.
    fn barriers(rig: &Rig) -> Finding {
        let rig = rig.unordered_for_replay()?;
        let (tally, recording) = (Tally::new(rig)?, rig.recording(0)?);
        for digit in 1..=6 {
            let point = [tally.record(recording, digit, &[])?];
            let waits = if digit % 2 == 0 { &point[..] } else { &[] };
            recording.after(waits, |slot| recording.barrier_in(slot))?;
        }
        tally.shows_after(recording.finalize()?.submit(&[])?, 123456)
    }

    /// Submissions keep their place among the ordinary commands of an in-order queue.
    fn interleaved(rig: &Rig) -> Finding {
        let tally = Tally::new(rig)?;
        let (first, second) = (tally.recorded(2)?, tally.recorded(4)?);
        tally.launch(rig, 1, &[])?;
        first.submit(&[])?;
        tally.launch(rig, 3, &[])?;
        second.submit(&[])?;
        tally.shows(1234)
    }

    /// A flush between submissions is harmless.
    fn flushed(rig: &Rig) -> Finding {
        let tally = Tally::new(rig)?;
        for recording in [tally.recorded(1)?, tally.recorded(2)?] {
            recording.submit(&[])?;
            rig.queue.flush()?;
        }
        tally.shows(12)
    }

    /// A recording may be released while its submission is unfinished.
    fn released_early(rig: &Rig) -> Finding {
        let (tally, gate) = (Tally::new(rig)?, rig.gate()?);
        let recording = tally.recorded(1)?;
        let submission = recording.submit(&[&gate.event])?;
        recording.release()?;
        gate.open()?;
        tally.shows_after(submission, 1)
    }

    /// The creation flags that a device supports may be combined.
    fn combined_flags(rig: &Rig) -> Finding {
        rig.need_simultaneous_use()?;
        rig.need_extension(MUTABLE_DISPATCH)?;
        let tally = Tally::new(rig)?;
        tally.recorded_with(FLAG_SIMULTANEOUS_USE | FLAG_MUTABLE, 1)?.replay()?;
        tally.shows(1)
    }

    /// A recording may be submitted again with no host wait, ordered by an in-order queue. Before
    /// 0.9.8 that takes simultaneous use.
    fn pipelined_by_queue(rig: &Rig) -> Finding {
        pipelines(rig, |_| Ok(None))
    }

    /// A recording may be submitted again with no host wait, ordered by an event.
    fn pipelined_by_event(rig: &Rig) -> Finding {
        pipelines(rig.unordered_for_replay()?, |first| Ok(Some(first)))
    }

    /// A recording may be submitted again with no host wait, ordered by a barrier.
    fn pipelined_by_barrier(rig: &Rig) -> Finding {
        let rig = rig.unordered_for_replay()?;
        pipelines(rig, |_| enqueue!(rig, clEnqueueBarrierWithWaitList()).map(|_| None))
    }

    /// A recording may run on another queue with the same properties.
    fn other_queue(rig: &Rig) -> Finding {
        substitutes(rig, rig.sibling(rig.properties)?)?;
        substitutes(rig.profiled()?, rig.profiled()?)
    }

    /// From 0.9.7, what was recorded for an in-order queue may run on an out-of-order one.
    fn other_queue_unordered(rig: &Rig) -> Finding {
        substitutes(rig, rig.unordered_for_replay()?)
    }

    /// From 0.9.7, a queue's properties are judged at submission and not at recording, so a
    /// recording may be made for any queue and run on a fit one.
    fn other_queue_fit(rig: &Rig) -> Finding {
        rig.since(COMMAND_BUFFER, [0, 9, 7])?;
        substitutes(rig.sibling(0)?, rig.profiled()?)?;
        substitutes(rig.unordered()?, rig)
    }
);
