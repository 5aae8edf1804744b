//! Finds out whether a graph's native runs pay.
//!
//! A driver may emulate command buffers, and replay one at a third of the speed of plain launches.
//! No query tells. So a graph that is run often enough to matter races the two ways, once.

use std::time::Duration;

/// Native runs before the race. They make the recordings, and spare a short loop the waits.
const WARM_UP: usize = 32;

/// Runs in the race, which take the two ways in turn.
const LAPS: usize = 12;

#[derive(Default)]
pub(super) struct Trial {
    /// Until the race, only native ones count.
    runs: usize,
    best_native: Option<Duration>,
    best_plain: Option<Duration>,
}

/// How to make one run.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub native: bool,
    /// Whether to wait for the device afterwards, and report the time.
    pub timed: bool,
}

impl Turn {
    pub(super) const NATIVE: Self = Self { native: true, timed: false };
}

impl Trial {
    pub(super) fn turn(&self) -> Turn {
        match self.runs.checked_sub(WARM_UP) {
            None => Turn::NATIVE,
            Some(lap @ ..LAPS) => Turn { native: lap % 2 == 0, timed: true },
            Some(_) => {
                let lost = self.best_native.zip(self.best_plain).is_some_and(|(n, p)| n > p);
                Turn { native: !lost, timed: false }
            }
        }
    }

    /// Notes how a run really reached the device, and how long it took if it was timed.
    pub(super) fn note(&mut self, native: bool, time: Option<Duration>) {
        self.runs += usize::from(native || self.runs >= WARM_UP);
        let best = if native { &mut self.best_native } else { &mut self.best_plain };
        *best = best.iter().copied().chain(time).min();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a graph stays native, given each way's microseconds and one slow outlier.
    fn stays_native(native: u64, plain: u64) -> bool {
        let mut trial = Trial::default();
        for run in 0..WARM_UP + LAPS {
            let turn = trial.turn();
            let usual = if turn.native { native } else { plain };
            let time = Duration::from_micros(if run == WARM_UP { 1000 } else { usual });
            trial.note(turn.native, turn.timed.then_some(time));
        }
        assert!(!trial.turn().timed);
        trial.turn().native
    }

    #[test]
    fn the_faster_way_wins() {
        assert!(stays_native(10, 30));
        assert!(!stays_native(30, 10));
    }

    #[test]
    fn a_graph_that_is_never_native_never_waits() {
        let mut trial = Trial::default();
        for _ in 0..2 * WARM_UP {
            assert!(!trial.turn().timed);
            trial.note(false, None);
        }
    }
}
