//! The shapes of neighbourhoods.

use gridloom::Result;

use super::stencil::listed_len;
use crate::axes::{each_index, position, strides};
use crate::errors::{invalid, shape_error};

/// Which neighbours of a pixel count, for erosion and dilation. It has as many axes as the picture.
///
/// ```
/// use gridloom_image::Footprint;
///
/// let plus = [false, true, false, true, true, true, false, true, false];
/// assert_eq!(Footprint::ball([1, 1])?, Footprint::new([3, 3], &plus)?);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint {
    shape: Vec<usize>,
    members: Vec<bool>,
}

impl Footprint {
    /// The neighbours that are true in `members`, in row-major order. The one at half of each extent,
    /// rounded down, is the pixel itself.
    ///
    /// # Errors
    /// `Shape` if `members` do not fill `shape`; `InvalidInput` if none is true; `Limit` if there
    /// are over 2²².
    pub fn new(shape: impl AsRef<[usize]>, members: &[bool]) -> Result<Self> {
        let shape = shape.as_ref();
        if listed_len(shape)? != members.len() {
            return Err(shape_error(format!(
                "{} members do not fill shape {shape:?}",
                members.len()
            )));
        }
        if !members.contains(&true) {
            return Err(invalid("a footprint needs a member"));
        }
        Ok(Self { shape: shape.to_vec(), members: members.to_vec() })
    }

    /// A whole box of these `sizes`.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn rectangle(sizes: impl AsRef<[usize]>) -> Result<Self> {
        Self::new(&sizes, &vec![true; listed_len(sizes.as_ref())?])
    }

    /// A disc, a ball or an ellipse with a radius for each axis. A radius of 0 leaves that axis alone.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn ball(radii: impl AsRef<[usize]>) -> Result<Self> {
        let radii = radii.as_ref();
        let shape: Vec<usize> =
            radii.iter().map(|radius| radius.saturating_mul(2).saturating_add(1)).collect();
        listed_len(&shape)?;
        // In whole numbers, so that a point exactly on the surface is a member.
        let scale: u64 = radii.iter().map(|&radius| radius.max(1) as u64).product();
        let part = |(&i, &radius): (&usize, &usize)| {
            (i.abs_diff(radius) as u64 * scale / radius.max(1) as u64).pow(2)
        };
        let is_member =
            |index: Vec<usize>| index.iter().zip(radii).map(part).sum::<u64>() <= scale.pow(2);
        Self::new(&shape, &each_index(&shape).map(is_member).collect::<Vec<_>>())
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub(super) fn indices(&self) -> impl Iterator<Item = Vec<usize>> {
        let members = each_index(&self.shape).zip(&self.members);
        members.filter_map(|(index, &is_member)| is_member.then_some(index))
    }

    /// Reflected through its centre. An even extent grows by one, so that the centre stays put.
    pub(super) fn mirrored(&self) -> Self {
        let shape: Vec<usize> = self.shape.iter().map(|len| len | 1).collect();
        let (mut members, strides) = (vec![false; shape.iter().product()], strides(&shape));
        for index in self.indices() {
            members[position(&index, &strides)] = true;
        }
        members.reverse();
        Self { shape, members }
    }
}
