//! The items that a launch runs.

use std::fmt;
use std::ops::Deref;

use gridloom_ir::{MAX_RANK, NATIVE_RANK, native_extents};

/// The items that a launch runs, and how they form groups.
///
/// A grid has 1 to 8 axes. They are row-major: the last is the fastest, like an array's.
/// Mistakes, such as a group of another rank than the range, come out when it is launched.
///
/// ```
/// use gridloom::Grid;
///
/// let line = Grid::new(1000);
/// let tiles = Grid::new([1080, 1920]).group([16, 16]).padded();
/// let interior = Grid::new([98, 98]).offset([1, 1]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub(super) range: Axes,
    pub(super) group: Option<Axes>,
    pub(super) offset: Option<Axes>,
    pub(super) padded: bool,
    /// About how many multiply-adds an item does, if that is known.
    pub(super) item_work: Option<u32>,
}

impl Grid {
    /// Runs exactly this many items along each axis, in groups of the planner's choosing.
    pub fn new(range: impl Extents) -> Self {
        Self { range: range.axes(), group: None, offset: None, padded: false, item_work: None }
    }

    /// Sets the size of a group along each axis.
    ///
    /// If the kernel's items cooperate, it must divide the range or the grid must be
    /// [`padded`](Self::padded).
    #[must_use]
    pub fn group(self, size: impl Extents) -> Self {
        Self { group: Some(size.axes()), ..self }
    }

    /// Sets the first global id along each axis. Group ids still count from zero.
    #[must_use]
    pub fn offset(self, first: impl Extents) -> Self {
        Self { offset: Some(first.axes()), ..self }
    }

    /// Rounds the range up to whole groups and runs every item. `in_range()` tells the real ones.
    #[must_use]
    pub fn padded(self) -> Self {
        Self { padded: true, ..self }
    }

    /// Says about how many multiply-adds each item does, so that the planner can keep each pass too
    /// short for a display's watchdog.
    #[must_use]
    pub(crate) fn item_work(self, multiply_adds: usize) -> Self {
        Self { item_work: Some(multiply_adds.try_into().unwrap_or(u32::MAX)), ..self }
    }
}

impl<E: Extents> From<E> for Grid {
    fn from(range: E) -> Self {
        Self::new(range)
    }
}

/// A number for each axis of a [`Grid`]: a `usize`, or an array or slice of 1 to 8 of them.
pub trait Extents: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        fn axes(self) -> super::Axes;
    }
}

macro_rules! extents {
    ($($ty:ty => |$value:ident| $slice:expr),*) => {$(
        impl Extents for $ty {}

        impl sealed::Sealed for $ty {
            fn axes(self) -> Axes {
                let $value = self;
                Axes::new($slice)
            }
        }
    )*};
}

extents!(
    usize => |only| &[only],
    [usize; 1] => |array| &array,
    [usize; 2] => |array| &array,
    [usize; 3] => |array| &array,
    [usize; 4] => |array| &array,
    [usize; 5] => |array| &array,
    [usize; 6] => |array| &array,
    [usize; 7] => |array| &array,
    [usize; 8] => |array| &array,
    &[usize] => |slice| slice
);

/// A row-major number for each axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Axes {
    /// The number of axes that the user gave, even if that is too many, so that the planner can
    /// refuse it.
    rank: usize,
    values: [usize; MAX_RANK],
}

impl Axes {
    pub(super) fn new(values: &[usize]) -> Self {
        Self::from_fn(values.len(), |axis| values[axis])
    }

    pub(super) fn from_fn(rank: usize, mut value: impl FnMut(usize) -> usize) -> Self {
        Self { rank, values: std::array::from_fn(|axis| if axis < rank { value(axis) } else { 0 }) }
    }

    pub(super) fn rank(&self) -> usize {
        self.rank
    }

    /// The product of the numbers, unless it overflows.
    pub(super) fn product(&self) -> Option<usize> {
        if self.contains(&0) {
            return Some(0);
        }
        self.iter().try_fold(1usize, |product, &value| product.checked_mul(value))
    }

    /// The extents in a driver's three dimensions.
    pub(super) fn native(&self) -> [usize; NATIVE_RANK] {
        native_extents(self)
    }
}

impl Deref for Axes {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.values[..self.rank.min(MAX_RANK)]
    }
}

impl std::ops::DerefMut for Axes {
    fn deref_mut(&mut self) -> &mut [usize] {
        &mut self.values[..self.rank.min(MAX_RANK)]
    }
}

impl fmt::Debug for Axes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &**self {
            [only] => only.fmt(f),
            several => several.fmt(f),
        }
    }
}
