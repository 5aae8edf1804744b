//! The exact Euclidean distance transform, one axis at a time.
//!
//! Two scans give the squared distances along the last axis. Each further axis then needs, for each
//! pixel, the least of `squared[j] + (i - j)²` over its line. Most pixels find that close by, and
//! all can look at once. A line on which some pixel does not is done again as a whole, by
//! Felzenszwalb and Huttenlocher's lower envelope of parabolas.

use gridloom::extend::device_of;
use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};

use crate::axes::Pictures;
use crate::deferred::deferred;
use crate::errors::{check_one_for_each_axis, check_positive};

/// How far a pixel looks by itself.
const NEARBY: usize = 48;

pub fn transform(mask: &Expr<bool>, spacings: &[f64]) -> Result<Expr<f32>> {
    let shape = mask.shape()?;
    check_one_for_each_axis(shape, spacings, "spacing")?;
    let axes: Vec<usize> = (0..shape.len()).filter(|&axis| spacings[axis] != 0.0).collect();
    for &axis in &axes {
        check_positive(spacings[axis], "a spacing other than zero")?;
        if shape[axis] >> 30 > 0 {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("axis {axis} of shape {shape:?} has 2³⁰ pixels or more"),
            ));
        }
    }
    let Some((&last, others)) = axes.split_last() else {
        return Ok(mask.select(f32::INFINITY, 0.0));
    };

    // In units of the last spacing, the squares stay in range, and are whole if all are alike.
    let unit = spacings[last];
    let mut squared = along_lines(mask, last)?.square();
    for &axis in others.iter().rev() {
        let lines = Pictures::of(shape, &[axis])?;
        let lines = squared.reshape([lines.batch, shape[axis], lines.channels]);
        squared = across_lines(&lines, (spacings[axis] / unit) as f32).reshape(shape);
    }
    Ok(squared.sqrt() * unit as f32)
}

/// The number of steps along `axis` to the nearest false pixel.
fn along_lines(mask: &Expr<bool>, axis: usize) -> Result<Expr<f32>> {
    let (len, shape) = (mask.len_of(axis)? as i32, mask.shape()?);
    let place = Expr::<i32>::indices(device_of(mask)?, shape, axis);
    let steps_back = |mask: &Expr<bool>| &place - mask.select(-len, &place).cummax(axis);
    let steps = steps_back(mask).minimum(steps_back(&mask.flip(axis)).flip(axis));
    Ok(steps.lt(len).select(steps.cast(), f32::INFINITY))
}

/// Extends the `squared` distances to one more axis: the middle one of `[outer, len, inner]`.
fn across_lines(squared: &Expr<f32>, spacing: f32) -> Expr<f32> {
    deferred(squared, move |squared: Array<f32>| {
        let (device, shape) = (squared.device(), squared.shape());
        let (lines, mut least) = ([shape[0], shape[2]], Array::uninit(device, shape)?);
        let mut is_unfinished = Array::zeros(device, lines)?;
        look_nearby(spacing, &squared, &mut least, &mut is_unfinished)
            .launch([shape[0], shape[1], shape[2]])?;
        let mut apexes = Array::uninit(device, shape)?;
        trace_envelope(spacing, &squared, &is_unfinished, &mut apexes, &mut least).launch(lines)?;
        Ok(least)
    })
}

#[device_fn]
fn square(x: f32) -> f32 {
    x * x
}

#[kernel]
fn look_nearby(
    spacing: f32,
    squared: &View<f32, 3>,
    least: &mut View<f32, 3>,
    is_unfinished: &View<Atomic<u32>, 2>,
) {
    let (outer, i, inner) = (global_id(0), global_id(1), global_id(2));
    let (mut best, last) = (squared[[outer, i, inner]], squared.dim(1) - 1);
    for step in 1..NEARBY + 1 {
        let rise = square(step as f32 * spacing);
        if rise >= best {
            break;
        }
        let [before, after] =
            [i.saturating_sub(step), (i + step).min(last)].map(|j| squared[[outer, j, inner]]);
        best = best.min(before.min(after) + rise);
    }
    least[[outer, i, inner]] = best;
    if square(NEARBY as f32 * spacing) < best && is_unfinished[[outer, inner]].load() == 0 {
        is_unfinished[[outer, inner]].store(1);
    }
}

/// `apexes` is each line's stack of the parabolas that are the lowest somewhere.
#[kernel]
fn trace_envelope(
    spacing: f32,
    squared: &View<f32, 3>,
    is_unfinished: &View<u32, 2>,
    apexes: &mut View<u32, 3>,
    least: &mut View<f32, 3>,
) {
    let (outer, inner, len) = (global_id(0), global_id(1), squared.dim(1));
    if is_unfinished[[outer, inner]] == 0 {
        return;
    }
    let at = |i: usize| [outer, i, inner];
    let parabola =
        |apex: u32| Parabola { apex: apex as i32, height: squared[at(apex as usize)], spacing };

    let mut count = 0;
    for new in (0..len as u32).map(parabola).filter(|it| it.height.is_finite()) {
        while count >= 2 {
            let (below, top) = (parabola(apexes[at(count - 2)]), parabola(apexes[at(count - 1)]));
            if top.meets(new) > top.meets(below) {
                break;
            }
            count -= 1;
        }
        apexes[at(count)] = new.apex as u32;
        count += 1;
    }

    let mut lowest = Parabola { apex: 0, height: f32::INFINITY, spacing };
    let mut taken = 0;
    for i in 0..len {
        while taken < count {
            let next = parabola(apexes[at(taken)]);
            if next.at(i) > lowest.at(i) {
                break;
            }
            (lowest, taken) = (next, taken + 1);
        }
        least[at(i)] = lowest.at(i);
    }
}

#[derive(Clone, Copy)]
struct Parabola {
    apex: i32,
    height: f32,
    spacing: f32,
}

#[device_fn]
impl Parabola {
    fn at(self, i: usize) -> f32 {
        self.height + square((i as i32 - self.apex) as f32 * self.spacing)
    }

    /// Twice the distance from this one's apex to where the two cross.
    fn meets(self, other: Self) -> f32 {
        let apart = (other.apex - self.apex) as f32;
        (other.height - self.height) / (square(self.spacing) * apart) + apart
    }
}
