//! The `s![..]` macro and what it means.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use crate::Result;
use crate::device::Shape;
use crate::node::shape::shape_error;
use crate::node::strided::Strided;

/// Says which part of each axis to take, as ndarray's macro does.
///
/// An index removes its axis. A range keeps it, and may have a step after a semicolon; a negative
/// step walks the range from its end. Negative positions count from the end of the axis, and axes
/// that are not mentioned are taken whole.
///
/// ```
/// use gridloom::prelude::*;
///
/// let a = Expr::<i32>::arange(&Device::cpu(), 12).reshape([3, 4]);
/// assert_eq!(a.slice(s![-1, 1..-1]).to_vec()?, [9, 10]);
/// assert_eq!(a.slice(s![..;-2, 0]).to_vec()?, [8, 0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    ($($part:expr $(; $step:expr)?),* $(,)?) => {{
        // `1..-1` is not empty here.
        #[allow(clippy::reversed_empty_ranges)]
        let slices = [$($crate::Slice::from($part)$(.step_by($step as isize))?),*];
        slices
    }};
}

/// The part of one axis that [`s!`] picks: made from an index or a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    pick: Pick,
    step: isize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pick {
    Index(i128),
    Range(i128, End),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum End {
    Before(i128),
    Including(i128),
    Open,
}

impl Slice {
    /// Takes every `step`-th element of a range, from its end if `step` is negative.
    #[must_use]
    pub fn step_by(self, step: isize) -> Self {
        Self { step, ..self }
    }
}

impl From<RangeFull> for Slice {
    fn from(_: RangeFull) -> Self {
        Self { pick: Pick::Range(0, End::Open), step: 1 }
    }
}

macro_rules! slices_from {
    ($($int:ty),*) => {$(
        slices_from!(@one $int, |it| Pick::Index(it as i128));
        slices_from!(@one Range<$int>, |it| Pick::Range(it.start as i128, End::Before(it.end as i128)));
        slices_from!(@one RangeFrom<$int>, |it| Pick::Range(it.start as i128, End::Open));
        slices_from!(@one RangeTo<$int>, |it| Pick::Range(0, End::Before(it.end as i128)));
        slices_from!(@one RangeToInclusive<$int>, |it| Pick::Range(0, End::Including(it.end as i128)));
        slices_from!(@one RangeInclusive<$int>, |it| {
            Pick::Range(*it.start() as i128, End::Including(*it.end() as i128))
        });
    )*};
    (@one $from:ty, |$it:ident| $pick:expr) => {
        impl From<$from> for Slice {
            fn from($it: $from) -> Self {
                Self { pick: $pick, step: 1 }
            }
        }
    };
}

slices_from!(i32, isize, usize);

pub(super) fn slice(view: &Strided, slices: &[Slice]) -> Result<Strided> {
    let shape = &view.shape;
    if slices.len() > shape.len() {
        return Err(shape_error(format!(
            "{} slices are too many for shape {shape:?}",
            slices.len()
        )));
    }
    let mut part =
        Strided { shape: Shape::new(), strides: Default::default(), offset: view.offset };
    for (axis, (extent, stride)) in view.axes().enumerate() {
        let Slice { pick, step } = slices.get(axis).copied().unwrap_or(Slice::from(..));
        // Gives a position in `0..limit`.
        let resolve = |given: i128, limit: usize| {
            let position = if given < 0 { given + extent as i128 } else { given };
            let inside = usize::try_from(position).ok().filter(|&position| position < limit);
            inside.ok_or_else(|| {
                shape_error(format!("{given} is out of range for axis {axis} of shape {shape:?}"))
            })
        };
        match pick {
            _ if step == 0 => return Err(shape_error(format!("the step on axis {axis} is zero"))),
            Pick::Index(_) if step != 1 => {
                return Err(shape_error(format!("axis {axis} has a step but no range")));
            }
            Pick::Index(index) => part.offset += resolve(index, extent)? as i64 * stride,
            Pick::Range(start, end) => {
                let start = resolve(start, extent + 1)?;
                let end = match end {
                    End::Before(end) => resolve(end, extent + 1)?,
                    End::Including(last) => resolve(last, extent)? + 1,
                    End::Open => extent,
                };
                let taken = end.saturating_sub(start).div_ceil(step.unsigned_abs());
                if taken > 0 {
                    part.offset += if step > 0 { start } else { end - 1 } as i64 * stride;
                }
                part.shape.push(taken);
                // With one element or none, the step may be too large to multiply.
                part.strides.push(if taken > 1 { stride * step as i64 } else { stride });
            }
        }
    }
    Ok(part)
}
