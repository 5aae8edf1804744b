//! Printing arrays, in ndarray's style.

use std::fmt::{self, Debug, Display, Formatter};

use super::array::Array;
use crate::lang::Element;
use crate::node::strided::Strided;

/// An array with fewer elements than this is printed whole.
const MANY: usize = 500;
/// The longest that the last two axes, and the others, can be without losing their middle.
const LONGEST_LINE: usize = 11;
const LONGEST_STACK: usize = 6;

/// Waits for the elements and prints them, with any width or precision that is given.
///
/// An array of 500 elements or more is shortened, unless the format is `{:#}`, and only what is
/// printed is copied from the device. A fault is printed in place of the elements.
impl<T: Element + Display> Display for Array<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.print(f, Display::fmt)
    }
}

/// As `Display`, followed by the shape and the device.
impl<T: Element + Debug> Debug for Array<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.print(f, Debug::fmt)?;
        write!(f, ", shape={:?}, device={}", self.shape(), self.device())
    }
}

impl<T: Element> Array<T> {
    fn print(
        &self,
        f: &mut Formatter<'_>,
        print: fn(&T, &mut Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        let edges = edges(self.shape(), f.alternate() || self.len() < MANY);
        match self.rearranged(|view| Ok(ends(view, &edges))).to_vec() {
            Err(error) => write!(f, "<{error}>"),
            Ok(shown) if shown.is_empty() => {
                write!(f, "{}{}", "[".repeat(edges.len()), "]".repeat(edges.len()))
            }
            Ok(shown) => {
                let mut shown = shown.iter();
                let mut next =
                    |f: &mut Formatter<'_>| shown.next().map_or(Ok(()), |it| print(it, f));
                print_from_axis(0, self.shape(), &edges, f, &mut next)
            }
        }
    }
}

/// For each axis that loses its middle, how many elements are left at each end.
fn edges(shape: &[usize], whole: bool) -> Vec<Option<usize>> {
    let edge = |(axis, &extent): (usize, &usize)| {
        let longest = if axis + 2 < shape.len() { LONGEST_STACK } else { LONGEST_LINE };
        (!whole && extent > longest).then_some(longest / 2)
    };
    shape.iter().enumerate().map(edge).collect()
}

/// The elements to print, in order. A shortened axis becomes two: which end, and where in it.
fn ends(view: &Strided, edges: &[Option<usize>]) -> Strided {
    let split = |((extent, stride), edge): ((usize, i64), &Option<usize>)| match *edge {
        Some(edge) => [(2, (extent - edge) as i64 * stride), (edge, stride)],
        None => [(1, 0), (extent, stride)],
    };
    let (shape, strides) = view.axes().zip(edges).flat_map(split).unzip();
    // Axes of one element are dropped, to stay within the most that are allowed.
    let split = Strided { shape, strides, offset: view.offset };
    split.permuted((0..split.shape.len()).filter(|&axis| split.shape[axis] != 1))
}

fn print_from_axis(
    axis: usize,
    shape: &[usize],
    edges: &[Option<usize>],
    f: &mut Formatter<'_>,
    print_next: &mut dyn FnMut(&mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    let separator = match shape.len() - axis {
        0 => return print_next(f),
        1 => ", ".to_owned(),
        left => format!(",{}{}", "\n".repeat(left - 1), " ".repeat(axis + 1)),
    };
    f.write_str("[")?;
    for place in 0..edges[axis].map_or(shape[axis], |edge| 2 * edge) {
        if place > 0 {
            f.write_str(&separator)?;
        }
        if Some(place) == edges[axis] {
            write!(f, "...{separator}")?;
        }
        print_from_axis(axis + 1, shape, edges, f, print_next)?;
    }
    f.write_str("]")
}
