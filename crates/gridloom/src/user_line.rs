//! The line of the user's program that errors, faults and profiles name.
//!
//! It is the caller's, as `#[track_caller]` gives it. That attribute does not reach into closures
//! or into work that runs later, so the line can also be set for everything that a thread does.

use std::cell::Cell;
use std::panic::Location;

pub(crate) type Line = &'static Location<'static>;

thread_local! {
    static ON_BEHALF_OF: Cell<Option<Line>> = const { Cell::new(None) };
}

#[inline]
#[track_caller]
pub(crate) fn user_line() -> Line {
    ON_BEHALF_OF.get().unwrap_or(Location::caller())
}

/// Runs `work` with `line` as the [`user_line`].
#[inline]
pub(crate) fn on_behalf_of<R>(line: Line, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Line>);

    impl Drop for Restore {
        fn drop(&mut self) {
            ON_BEHALF_OF.set(self.0);
        }
    }

    let _restore = Restore(ON_BEHALF_OF.replace(Some(line)));
    work()
}
