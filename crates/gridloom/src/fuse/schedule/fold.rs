//! Brings a coordinate that may lie beyond an axis back into it, for `roll`, `pad` and joins.
//!
//! The range of the coordinate is known, so an end that it cannot pass costs nothing. In a slice
//! that stays inside a padded array, the index is as plain as if there were no border.

use std::slice;

use super::index::{Affine, Origin, Vars};
use crate::node::Beyond;

impl Vars {
    /// The coordinate in `0..extent` whose element stands at `coordinate`.
    pub(super) fn within(&mut self, coordinate: Affine, extent: usize, beyond: Beyond) -> Affine {
        let last = extent as i64 - 1;
        match beyond {
            _ if last == 0 => Affine::default(),
            Beyond::Wrap => self.wrapped(coordinate, extent),
            Beyond::Edge => self.folded_at_ends(coordinate, last, 0, [0, last]),
            Beyond::Reflect => self.mirrored(coordinate, last, 0),
            Beyond::Symmetric => self.mirrored(coordinate, last, 1),
        }
    }

    fn wrapped(&mut self, coordinate: Affine, period: usize) -> Affine {
        let ((least, most), wide) = (self.range(&coordinate), period as i128);
        let whole_periods = least - least.rem_euclid(wide);
        let of = coordinate.shifted(-whole_periods as i64);
        if most - whole_periods >= 2 * wide {
            return self.derived(period, Origin::Digit { of, divisor: 1 });
        }
        self.folded(of, period as i64, 1, -(period as i64), period)
    }

    /// Mirrors at both ends. A `gap` of 1 repeats the edge element, and a `gap` of 0 does not.
    fn mirrored(&mut self, mut coordinate: Affine, last: i64, gap: i64) -> Affine {
        let ((least, most), half_period) = (self.range(&coordinate), i128::from(last + gap));
        if least < -half_period || most >= 2 * half_period {
            coordinate = self.wrapped(coordinate, 2 * half_period as usize);
        }
        self.folded_at_ends(coordinate, last, -1, [-gap, last.wrapping_add(last + gap)])
    }

    /// Gives `intercept + slope * of` below 0 and above `last`, each end with its own intercept.
    /// Reflecting in `0..=4` has the slope -1 and the intercepts 0 and 8, so -1 gives 1 and 5 gives 3.
    fn folded_at_ends(
        &mut self,
        of: Affine,
        last: i64,
        slope: i64,
        intercepts: [i64; 2],
    ) -> Affine {
        let (least, most) = self.range(&of);
        let greatest = (most as i64).max(intercepts[0] + slope * least.min(0) as i64);
        let not_negative =
            self.folded(of, most as i64 + 1, slope, intercepts[0], greatest as usize + 1);
        self.folded(not_negative, last + 1, slope, intercepts[1], last as usize + 1)
    }

    /// As [`Origin::Folded`], with a result that is known to be below `extent`.
    pub(super) fn folded(
        &mut self,
        of: Affine,
        limit: i64,
        slope: i64,
        intercept: i64,
        extent: usize,
    ) -> Affine {
        match self.range(&of) {
            (0.., most) if most < limit.into() => of,
            (least, most) if most < 0 || least >= limit.into() => {
                Affine::weighted(intercept, slice::from_ref(&of), &[slope])
            }
            _ => self.derived(extent, Origin::Folded { of, limit, slope, intercept }),
        }
    }
}
