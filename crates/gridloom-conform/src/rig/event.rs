//! Queueing a command, and what its event tells.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, ptr, thread};

use cl3::event::*;
use gridloom_backends::opencl::api::Event;
use gridloom_backends::opencl::api::call::{Handle, call, create};

use super::{Query, Rig};
use crate::finding::{Finding, expect};

/// Calls a `clEnqueue...` function on a rig's queue, given its operands, and gives the event.
macro_rules! enqueue {
    ($rig:expr, $function:ident($($operand:expr),* $(,)?) $(, after $waits:expr)?) => {{
        use gridloom_backends::opencl::api::{Event, call::call, entries::list};
        let (rig, mut raw) = (&$rig, std::ptr::null_mut());
        let waits = $crate::rig::handles([$(&$waits[..],)? &[]][0]);
        let (queue, count, waits) = (rig.queue.raw(), waits.len() as u32, list(&waits));
        // SAFETY: the rig keeps the operands alive, and callers block while they lend host memory.
        unsafe {
            call!(rig.driver(), $function(queue, $($operand,)* count, waits, &raw mut raw))
                .map(|()| Event::adopt(rig.driver(), raw))
                .map_err($crate::finding::Stop::from)
        }
    }};
}

pub(crate) use enqueue;

pub fn handles(events: &[&Event]) -> Vec<Handle> {
    events.iter().map(|event| event.raw()).collect()
}

/// A user event, which holds back whatever waits for it.
pub struct Gate<'a> {
    rig: &'a Rig,
    pub event: Event,
}

impl Gate<'_> {
    pub fn open(&self) -> Finding {
        let event = self.event.raw();
        // SAFETY: the event is alive.
        Ok(unsafe { call!(self.rig.driver(), clSetUserEventStatus(event, CL_COMPLETE)) }?)
    }
}

/// Waits for something that a driver may do a little late, on a thread of its own.
pub fn eventually(what: &str, has_happened: impl Fn() -> Finding<bool>) -> Finding {
    const SECONDS: u64 = 20;
    let started = Instant::now();
    while !has_happened()? {
        expect(started.elapsed().as_secs() < SECONDS, what, format!("not within {SECONDS} s"))?;
        thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

/// An event's timestamps, in nanoseconds.
#[derive(Clone, Copy)]
pub struct Times {
    pub queued: u64,
    pub submit: u64,
    pub start: u64,
    pub end: u64,
}

impl Times {
    /// Waits for the event, and expects its timestamps to be in order.
    pub fn of(event: &Event) -> Finding<Self> {
        event.wait()?;
        let times = Self {
            queued: event.timestamp(CL_PROFILING_COMMAND_QUEUED)?,
            submit: event.timestamp(CL_PROFILING_COMMAND_SUBMIT)?,
            start: event.timestamp(CL_PROFILING_COMMAND_START)?,
            end: event.timestamp(CL_PROFILING_COMMAND_END)?,
        };
        let ordered = [times.queued, times.submit, times.start, times.end].is_sorted();
        expect(ordered && times.end > 0, "QUEUED <= SUBMIT <= START <= END, not all 0", times)?;
        Ok(times)
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { queued, submit, start, end } = self;
        write!(f, "QUEUED {queued}, SUBMIT {submit}, START {start}, END {end}")
    }
}

impl Rig {
    pub fn gate(&self) -> Finding<Gate<'_>> {
        let driver = self.driver();
        // SAFETY: the context is alive, and the event is new.
        let event = unsafe {
            Event::adopt(driver, create!(driver, clCreateUserEvent(self.context().raw()))?)
        };
        Ok(Gate { rig: self, event })
    }

    pub fn ask_event<'a>(&'a self, event: &'a Event, name: u32) -> Query<'a> {
        // SAFETY: a query passes room for as much as it asks for.
        Query::new(move |room, answer, size| unsafe {
            call!(self.driver(), clGetEventInfo(event.raw(), name, room, answer, size))
        })
    }

    pub fn is_complete(&self, event: &Event) -> Finding<bool> {
        Ok(self.ask_event(event, CL_EVENT_COMMAND_EXECUTION_STATUS).one::<i32>()? == CL_COMPLETE)
    }

    pub fn wait_for_all(&self, events: &[&Event]) -> Finding {
        let events = handles(events);
        // SAFETY: the list has that many live events.
        Ok(unsafe { call!(self.driver(), clWaitForEvents(events.len() as u32, events.as_ptr())) }?)
    }

    /// Sets a callback on the event's completion, and gives a function that tells if it has fired.
    pub fn watch(&self, event: &Event) -> Finding<impl Fn() -> Finding<bool> + use<>> {
        extern "C" fn notice(_: Handle, _: i32, fired: *mut c_void) {
            // SAFETY: this is the flag below.
            unsafe { &*fired.cast::<AtomicBool>() }.store(true, Ordering::SeqCst);
        }
        let fired: &AtomicBool = Box::leak(Box::default());
        let (event, flag) = (event.raw(), ptr::from_ref(fired).cast_mut().cast());
        // SAFETY: the flag is never freed, however late the callback comes.
        unsafe {
            call!(self.driver(), clSetEventCallback(event, CL_COMPLETE, Some(notice), flag))
        }?;
        Ok(|| Ok(fired.load(Ordering::SeqCst)))
    }
}
