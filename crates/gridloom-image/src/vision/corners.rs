//! Measures of corners, and their peaks.

use gridloom::Result;
use gridloom::extend::device_of;
use gridloom::prelude::*;

use crate::axes::{last_axes, on_last_two, strides};
use crate::errors::invalid;
use crate::filters::stencil::{is_inside, moving, neighbours};
use crate::{LinearFilters, Pixel};

/// A quarter of the circle of radius 3, as steps down and to the right.
const QUARTER: [(isize, isize); 4] = [(-3, 0), (-3, 1), (-2, 2), (-1, 3)];

pub fn harris<T: Pixel>(
    picture: &Expr<T>,
    sigma: f64,
    k: f64,
    padding: Padding<T>,
) -> Result<Expr<T::Float>> {
    let shape = picture.shape()?;
    let rows = last_axes(shape, 2)?.start;
    let (down, right) =
        (picture.sobel(rows, [rows + 1], padding), picture.sobel(rows + 1, [rows], padding));
    // A constant border has no gradient.
    let mean = |product: Expr<T::Float>| {
        product.gaussian_filter(on_last_two(shape, sigma, 0.0), padding.map(|_| Number::ZERO))
    };
    let [yy, xy, xx] = [down.square(), &down * &right, right.square()].map(mean);
    Ok(&yy * &xx - xy.square() - (yy + xx).square() * T::Float::of(k))
}

pub fn fast<T: Pixel>(picture: &Expr<T>, arc: usize) -> Result<Expr<T::Float>> {
    if !(9..=16).contains(&arc) {
        return Err(invalid(format!("an arc has 9 to 16 pixels, not {arc}")));
    }
    let (is_inside, near) =
        (is_inside(picture, 3)?, neighbours(picture, 3, Padding::Constant(T::ZERO)));
    let quarters =
        std::iter::successors(Some(QUARTER), |it| Some(it.map(|(down, right)| (right, -down))));
    let circle: Vec<_> =
        quarters.take(4).flatten().map(|(down, right)| near(down, right)).collect();

    let own = picture.cast::<T::Float>();
    let brighter = best_arc(&circle, arc, T::least, T::greatest).cast() - &own;
    let darker = own - best_arc(&circle, arc, T::greatest, T::least).cast();
    Ok(is_inside.select(brighter.maximum(darker).maximum(T::Float::ZERO), T::Float::ZERO))
}

/// The best of each arc's worst pixel. Arcs of 2, 4 and 8 are built from halves, and two of 8 overlap
/// to cover the whole.
fn best_arc<T: Element>(
    circle: &[Expr<T>],
    arc: usize,
    worse: impl Fn(Expr<T>, Expr<T>) -> Expr<T>,
    better: impl Fn(Expr<T>, Expr<T>) -> Expr<T>,
) -> Expr<T> {
    let longer = |arcs: Vec<Expr<T>>, by: usize| {
        (0..16).map(|i| worse(arcs[i].clone(), arcs[(i + by) % 16].clone())).collect()
    };
    let arcs = [1, 2, 4, arc - 8].into_iter().fold(circle.to_vec(), longer);
    arcs.into_iter().reduce(better).expect("there are 16")
}

pub fn peaks<F: Float + Pixel>(
    heights: &Expr<F>,
    distance: usize,
    threshold: f64,
) -> Result<Array<u64>> {
    let heights = heights.replace_nan(F::NEG_INFINITY).eval()?;
    let (shape, device) = (heights.shape(), heights.device());
    let is_peak = is_peak(&heights, distance)? & heights.gt(F::of(threshold));
    let places = is_peak.nonzero()?;
    let places = places.take(heights.take(&places).argsort_descending(0)).insert_axis(1);
    let column = |values: &[usize]| {
        Array::from_slice(device, &Vec::from_iter(values.iter().map(|&it| it as u64)))
    };
    (places / column(&strides(shape))? % column(shape)?).eval()
}

/// Whether each pixel is as high as all within `distance`, and higher than those that come before it.
pub fn is_peak<F: Float + Pixel>(heights: &Expr<F>, distance: usize) -> Result<Expr<bool>> {
    let (shape, nothing) = (heights.shape()?, Padding::Constant(F::NEG_INFINITY));
    let (mut is_peak, mut highest) =
        (Expr::full(device_of(heights)?, shape, true), heights.clone());
    // `highest` covers the later axes, so its earlier slices along this one come wholly before.
    for (axis, &len) in shape.iter().enumerate().rev().filter(|&(_, &len)| len > 1 && distance > 0)
    {
        let (reach, mut sizes) = (distance.min(len), vec![1; shape.len()]);
        sizes[axis] = reach;
        let sides = moving(&highest.pad_axis(axis, (reach, reach), nothing), &sizes, &F::greatest)?;
        let (before, after) = (sides.slice_axis(axis, ..len), sides.slice_axis(axis, reach + 1..));
        is_peak = is_peak & heights.gt(&before) & heights.ge(&after);
        highest = highest.maximum(before).maximum(after);
    }
    Ok(is_peak)
}
