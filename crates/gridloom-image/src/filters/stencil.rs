//! The parts that filters are made of: a border, and shifted views of what it surrounds.

use gridloom::extend::device_of;
use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result, Slice};

use crate::axes::last_axes;
use crate::errors::{check_one_for_each_axis, invalid};

/// The most shifted views that one step of [`moving`] combines.
const FAN_IN: usize = 16;

/// The most elements in a window whose elements are listed on the host.
const LARGEST_LISTED: usize = 1 << 22;

/// Surrounds `picture` so that each pixel has a whole window of these `sizes`, and has `filter`
/// reduce that to the picture's shape again. An even window reaches further back than forward.
pub fn with_border<T: Element>(
    picture: &Expr<T>,
    sizes: &[usize],
    padding: Padding<T>,
    filter: impl FnOnce(Expr<T>) -> Result<Expr<T>>,
) -> Result<Expr<T>> {
    check_one_for_each_axis(picture.shape()?, sizes, "size")?;
    if sizes.contains(&0) {
        return Err(invalid(format!("a window of {sizes:?} is empty")));
    }
    if picture.is_empty()? {
        return Ok(picture.clone());
    }
    let widths: Vec<_> = sizes.iter().map(|size| (size / 2, (size - 1) / 2)).collect();
    let padded = picture.pad(widths, padding);
    padded.shape()?;
    filter(padded)
}

/// The number of elements in a window, if they are few enough to list.
pub fn listed_len(sizes: &[usize]) -> Result<usize> {
    let len = sizes.iter().try_fold(1usize, |len, &size| len.checked_mul(size));
    len.filter(|&len| len <= LARGEST_LISTED).ok_or_else(|| {
        Error::new(
            ErrorKind::Limit,
            format!("a window of {sizes:?} has over {LARGEST_LISTED} elements"),
        )
    })
}

/// The part of `padded` that has this `shape` and starts at `offset`.
pub fn shifted<T: Element>(padded: &Expr<T>, offset: &[usize], shape: &[usize]) -> Expr<T> {
    let part = |(&start, &len): (&usize, &usize)| Slice::from(start..start + len);
    padded.slice(offset.iter().zip(shape).map(part).collect::<Vec<_>>())
}

/// Combines each window of `sizes` that fits, by an operator that is associative and commutes.
pub fn moving<T: Element>(
    padded: &Expr<T>,
    sizes: &[usize],
    combine: &impl Fn(Expr<T>, Expr<T>) -> Expr<T>,
) -> Result<Expr<T>> {
    let mut along_each = sizes.iter().enumerate();
    along_each.try_fold(padded.clone(), |x, (axis, &len)| moving_along(x, axis, len, combine))
}

/// Builds a long window from shorter ones, so that the cost grows with the logarithm of `len`. A
/// window of 600 is 8 single elements, 5 windows of 16, and 2 of 256, each of which is 16 of 16.
fn moving_along<T: Element>(
    mut spans: Expr<T>,
    axis: usize,
    len: usize,
    combine: &impl Fn(Expr<T>, Expr<T>) -> Expr<T>,
) -> Result<Expr<T>> {
    let results = spans.len_of(axis)? + 1 - len;
    let (mut parts, mut span, mut covered) = (Vec::new(), 1, 0);
    loop {
        let left = (len - covered) / span;
        let is_last = left < 2 * FAN_IN;
        for _ in 0..if is_last { left } else { left % FAN_IN } {
            parts.push(spans.slice_axis(axis, covered..covered + results));
            covered += span;
        }
        if is_last {
            return Ok(parts.into_iter().reduce(combine).expect("a window is not empty"));
        }
        let fewer = spans.len_of(axis)? - (FAN_IN - 1) * span;
        let neighbours = (0..FAN_IN).map(|k| spans.slice_axis(axis, k * span..k * span + fewer));
        spans = neighbours.reduce(combine).expect("there are several");
        span *= FAN_IN;
    }
}

/// Each pixel's neighbours in the last two axes, with `padding` beyond the edges.
pub fn neighbours<T: Element>(
    picture: &Expr<T>,
    reach: usize,
    padding: Padding<T>,
) -> impl Fn(isize, isize) -> Expr<T> + use<T> {
    let shape = picture.shape().map_or(Vec::new(), <[usize]>::to_vec);
    let rows = shape.len().saturating_sub(2);
    let padded =
        picture.pad_axis(rows + 1, (reach, reach), padding).pad_axis(rows, (reach, reach), padding);
    move |down, right| {
        let mut offset = vec![0; rows];
        offset.extend([down, right].map(|step| reach.wrapping_add_signed(step)));
        shifted(&padded, &offset, &shape)
    }
}

/// Whether each pixel is at least `margin` from the edges of the last two axes.
pub fn is_inside<T: Element>(picture: &Expr<T>, margin: usize) -> Result<Expr<bool>> {
    let (shape, device) = (picture.shape()?, device_of(picture)?);
    let along = |axis: usize| {
        let place = Expr::<u64>::arange(device, shape[axis]);
        place.ge(margin as u64) & place.lt(shape[axis].saturating_sub(margin) as u64)
    };
    let rows = last_axes(shape, 2)?.start;
    Ok(along(rows).insert_axis(1) & along(rows + 1))
}
