//! The rules that shapes follow.

use smallvec::SmallVec;

use crate::device::Shape;
use crate::{Error, ErrorKind, Result};

/// The most axes of an array or expression.
const MOST_AXES: usize = 32;

/// For each axis, how many elements apart its neighbours lie.
pub(crate) type Strides = SmallVec<[i64; 4]>;

pub(crate) fn shape_error(message: String) -> Error {
    Error::new(ErrorKind::Shape, message)
}

/// The number of elements, if `shape` is one that an array can have.
pub(crate) fn checked_len(shape: &[usize]) -> Result<usize> {
    let too_large = |message| Error::new(ErrorKind::Limit, message);
    if shape.len() > MOST_AXES {
        return Err(too_large(format!(
            "a shape has {} axes; the most is {MOST_AXES}",
            shape.len()
        )));
    }
    // Empty axes count as one, so that an empty array's strides cannot overflow either.
    let span = shape
        .iter()
        .try_fold(1isize, |len, &extent| len.checked_mul(isize::try_from(extent.max(1)).ok()?));
    match span {
        Some(_) => Ok(shape.iter().product()),
        None => Err(too_large(format!("shape {shape:?} has over {} elements", isize::MAX))),
    }
}

pub(crate) fn row_major_strides(shape: &[usize]) -> Strides {
    let mut strides = Strides::from_elem(1, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis] * shape[axis] as i64;
    }
    strides
}

/// The shape that both stretch to, by NumPy's rule.
pub(crate) fn broadcast_together(a: &[usize], b: &[usize]) -> Result<Shape> {
    let (longer, shorter) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Shape::from_slice(longer);
    for (extent, &other) in shape.iter_mut().rev().zip(shorter.iter().rev()) {
        if *extent == 1 {
            *extent = other;
        } else if other != 1 && other != *extent {
            return Err(shape_error(format!("shapes {a:?} and {b:?} do not broadcast together")));
        }
    }
    Ok(shape)
}

pub(crate) fn check_axis(axis: usize, shape: &[usize]) -> Result<()> {
    if axis < shape.len() {
        return Ok(());
    }
    Err(shape_error(format!("shape {shape:?} has no axis {axis}")))
}

/// Some of the axes of a shape.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct AxisSet(u32);

impl AxisSet {
    pub(crate) fn all(rank: usize) -> Self {
        Self(((1u64 << rank) - 1) as u32)
    }

    /// Refuses an axis that `shape` lacks or that is named twice.
    pub(crate) fn of(axes: &[usize], shape: &[usize]) -> Result<Self> {
        axes.iter().try_fold(Self::default(), |set, &axis| {
            check_axis(axis, shape)?;
            if set.contains(axis) {
                return Err(shape_error(format!("axis {axis} is named twice in {axes:?}")));
            }
            Ok(Self(set.0 | 1 << axis))
        })
    }

    pub(crate) fn only(axis: usize) -> Self {
        Self(1 << axis)
    }

    pub(crate) fn contains(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    /// The entries of `per_axis` for the axes in the set, and for those outside it.
    pub(crate) fn partition<T: Copy>(self, per_axis: &[T]) -> (SmallVec<[T; 4]>, SmallVec<[T; 4]>) {
        let (mut inside, mut outside) = (SmallVec::new(), SmallVec::new());
        for (axis, &entry) in per_axis.iter().enumerate() {
            if self.contains(axis) { &mut inside } else { &mut outside }.push(entry);
        }
        (inside, outside)
    }
}
