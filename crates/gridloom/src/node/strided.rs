//! Where the elements of a view lie in what it views.

use smallvec::SmallVec;

use super::shape::{Strides, row_major_strides, shape_error};
use crate::Result;
use crate::device::Shape;

/// Maps the coordinates of `shape` to row-major positions in something else.
///
/// Two coordinates give the same position only if they differ on axes of stride zero alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Strided {
    pub(crate) shape: Shape,
    pub(crate) strides: Strides,
    pub(crate) offset: i64,
}

impl Strided {
    /// Every element in order.
    pub(crate) fn dense(shape: &[usize]) -> Self {
        Self { shape: shape.into(), strides: row_major_strides(shape), offset: 0 }
    }

    /// The `(extent, stride)` of each axis.
    pub(crate) fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, i64)> + '_ {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    pub(crate) fn signed_strides(&self) -> SmallVec<[isize; 4]> {
        self.strides.iter().map(|&stride| stride as isize).collect()
    }

    /// The same positions, with each axis that runs backwards reversed.
    pub(crate) fn ascending(&self) -> Self {
        let back = self.axes().map(|(extent, stride)| stride.min(0) * (extent as i64 - 1));
        let strides = self.strides.iter().map(|stride| stride.abs()).collect();
        Self { shape: self.shape.clone(), strides, offset: self.offset + back.sum::<i64>() }
    }

    /// Whether the positions are consecutive, starting at `offset`.
    pub(crate) fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        self.shape.contains(&0)
            || self.axes().rev().all(|(extent, stride)| {
                let follows = extent == 1 || stride == expected;
                expected *= extent as i64;
                follows
            })
    }

    /// The number of different positions.
    pub(crate) fn reach(&self) -> usize {
        self.axes()
            .map(|(extent, stride)| if stride == 0 { extent.min(1) } else { extent })
            .product()
    }

    /// Repeats the elements to fill `shape`, by NumPy's rule.
    pub(crate) fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let refuse =
            || shape_error(format!("shape {:?} does not broadcast to {shape:?}", self.shape));
        let added = shape.len().checked_sub(self.shape.len()).ok_or_else(refuse)?;
        let mut strides = Strides::from_elem(0, added);
        for ((extent, stride), &wanted) in self.axes().zip(&shape[added..]) {
            strides.push(match extent {
                _ if extent == wanted => stride,
                1 => 0,
                _ => return Err(refuse()),
            });
        }
        Ok(Self { shape: shape.into(), strides, offset: self.offset })
    }

    /// Axis `i` of the result is axis `order[i]` of this.
    pub(crate) fn permuted(&self, order: impl Iterator<Item = usize>) -> Self {
        let (shape, strides) = order.map(|axis| (self.shape[axis], self.strides[axis])).unzip();
        Self { shape, strides, offset: self.offset }
    }
}
