//! The event of a submission, and the events that a submission waits for.

use std::thread;
use std::time::Duration;

use cl3::event::*;

use super::tally::Tally;
use crate::checks::prelude::*;
use crate::rig::{Times, eventually};

const COMMAND_COMMAND_BUFFER: u32 = 0x12A8;

/// Expects a command not to complete, though it has the time to.
fn is_held(rig: &Rig, command: &Event) -> Finding {
    rig.queue.flush()?;
    thread::sleep(Duration::from_millis(20));
    expect(!rig.is_complete(command)?, "it waits for its events", "it completed before them")
}

/// Queues a step that appends a digit, on a rig's queue and behind an event.
type Step = fn(&Rig, Tally, u32, &Event) -> Finding<Event>;

const LAUNCH: Step = |rig, tally, digit, wait| tally.launch(rig, digit, &[wait]);
const SUBMISSION: Step = |rig, tally, digit, wait| tally.on(rig).recorded(digit)?.submit(&[wait]);

/// Expects `second` to wait for `first`, on another queue so that nothing else orders them.
fn waits_for(rig: &Rig, first: Step, second: Step) -> Finding {
    let (tally, gate, other) = (Tally::new(rig)?, rig.gate()?, rig.sibling(rig.properties)?);
    let earlier = first(other, tally, 1, &gate.event)?;
    other.queue.flush()?;
    let later = second(rig, tally, 2, &earlier)?;
    is_held(rig, &later)?;
    gate.open()?;
    tally.shows_after(later, 12)
}

fn submitted(rig: &Rig) -> Finding<Event> {
    let submission = Tally::new(rig)?.recorded(1)?.submit(&[])?;
    submission.wait()?;
    Ok(submission)
}

written!(
    /// An ordinary command can wait for a submission.
    fn command_waits(rig: &Rig) -> Finding {
        waits_for(rig, SUBMISSION, LAUNCH)
    }

    /// A submission can wait for an ordinary command.
    fn waits_for_command(rig: &Rig) -> Finding {
        waits_for(rig, LAUNCH, SUBMISSION)
    }

    /// A submission can wait for that of another recording.
    fn waits_for_submission(rig: &Rig) -> Finding {
        waits_for(rig, SUBMISSION, SUBMISSION)
    }

    /// A submission waits for every user event in its list.
    fn waits_for_user_events(rig: &Rig) -> Finding {
        let (tally, gates) = (Tally::new(rig)?, [rig.gate()?, rig.gate()?]);
        let submission = tally.recorded(1)?.submit(&[&gates[0].event, &gates[1].event])?;
        gates.iter().try_for_each(|gate| is_held(rig, &submission).and_then(|()| gate.open()))?;
        tally.shows_after(submission, 1)
    }

    /// The host can wait for several submissions at once.
    fn host_waits(rig: &Rig) -> Finding {
        let tally = Tally::new(rig)?;
        let (first, second) = (tally.recorded(1)?.submit(&[])?, tally.recorded(2)?.submit(&[])?);
        rig.wait_for_all(&[&first, &second])?;
        tally.on(rig.sibling(0)?).shows(12)
    }

    /// Callbacks fire on a submission's event and on a user event that it awaits, and not early.
    fn callbacks(rig: &Rig) -> Finding {
        let gate = rig.gate()?;
        let submission = Tally::new(rig)?.recorded(1)?.submit(&[&gate.event])?;
        let (opened, completed) = (rig.watch(&gate.event)?, rig.watch(&submission)?);
        is_held(rig, &submission)?;
        expect(!opened()? && !completed()?, "no callback yet", "one has fired")?;
        gate.open()?;
        submission.wait()?;
        eventually("the user event's callback fires", opened)?;
        eventually("the submission's callback fires", completed)
    }

    /// A submission's event has the type CL_COMMAND_COMMAND_BUFFER_KHR.
    fn command_type(rig: &Rig) -> Finding {
        let seen = rig.ask_event(&submitted(rig)?, CL_EVENT_COMMAND_TYPE).one()?;
        same("CL_EVENT_COMMAND_TYPE", COMMAND_COMMAND_BUFFER, seen)
    }

    /// A submission's event tells its queue, its context, its status and its reference count.
    fn queries(rig: &Rig) -> Finding {
        let submission = submitted(rig)?;
        let ask = |name| rig.ask_event(&submission, name);
        ask(CL_EVENT_COMMAND_QUEUE).names("its queue", rig.queue.raw())?;
        ask(CL_EVENT_CONTEXT).names("its context", rig.context().raw())?;
        same("its status", CL_COMPLETE, ask(CL_EVENT_COMMAND_EXECUTION_STATUS).one()?)?;
        at_least("its reference count", 1u32, ask(CL_EVENT_REFERENCE_COUNT).one()?)
    }

    /// On a queue that profiles, each submission has timestamps in order.
    fn timestamps(rig: &Rig) -> Finding {
        let recording = Tally::new(rig.profiled()?)?.recorded(1)?;
        let first = recording.submit(&[])?;
        recording.settle(&first)?;
        let second = Times::of(&recording.submit(&[])?)?;
        at_least("the second's START", Times::of(&first)?.end, second.start)
    }

    /// From 0.9.7, what was recorded for a plain queue has timestamps on one that profiles.
    fn timestamps_on_other_queue(rig: &Rig) -> Finding {
        rig.since(COMMAND_BUFFER, [0, 9, 7])?;
        Times::of(&Tally::new(rig)?.recorded(1)?.submit_on(rig.profiled()?, &[])?).map(drop)
    }
);
