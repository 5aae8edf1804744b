//! Goes back in a trace, where the order of evaluation turns on types that the macros cannot see.

use gridloom_ir::Block;

use super::tracer::{build, splice};

/// A point in the block being traced.
#[derive(Clone, Copy)]
pub struct Moment(usize);

/// The end of the block so far.
pub fn now() -> Moment {
    Moment(build(|builder| builder.kernel().body.len()))
}

impl Moment {
    /// Traces `work` as if it had come at this point.
    pub(super) fn insert<R>(self, work: impl FnOnce() -> R) -> R {
        let later = self.take_later();
        let result = work();
        splice(later);
        result
    }

    fn take_later(self) -> Block {
        build(|builder| builder.kernel_mut().body.split_off(self.0))
    }
}

/// Moves what has been traced since `middle` back to `start`.
pub fn reorder(start: Moment, middle: Moment) {
    let moved = middle.take_later();
    start.insert(|| splice(moved));
}
