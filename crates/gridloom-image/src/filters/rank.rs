//! Filters that pick one of a pixel's neighbours by its place in their order.

use gridloom::Result;
use gridloom::extend::build;
use gridloom::prelude::*;

use super::footprint::Footprint;
use super::median::select_rank;
use super::stencil::{listed_len, moving, shifted, with_border};
use super::tiling::Tiling;
use crate::errors::invalid;
use crate::pixel::Ranked;
use crate::sealed::Sealed;

/// Medians, extremes and morphology, for any number of axes, as in `scipy.ndimage`. They take masks
/// as well as pictures, and their results are exact. This trait is sealed.
///
/// A filter takes a size for each axis. A size of 1 leaves that axis alone, as batches and channels
/// need. An even window reaches further back than forward.
pub trait RankFilters<T: Element>: Sealed {
    /// The neighbour that has `rank` others before it in sorted order, where NaN comes last.
    fn rank_filter(&self, rank: usize, sizes: impl AsRef<[usize]>, padding: Padding<T>) -> Expr<T>;

    /// The middle neighbour, or the greater of the middle two. NaN counts as the greatest.
    ///
    /// ```
    /// use gridloom::prelude::*;
    /// use gridloom_image::prelude::*;
    ///
    /// let step = Array::from_slice(&Device::cpu(), &[1u8, 1, 99, 1, 1, 5, 5])?;
    /// assert_eq!(step.median_filter([3], Padding::Edge).to_vec()?, [1, 1, 1, 1, 1, 5, 5]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    #[track_caller]
    fn median_filter(&self, sizes: impl AsRef<[usize]>, padding: Padding<T>) -> Expr<T> {
        build(|| Ok(self.rank_filter(listed_len(sizes.as_ref())? / 2, &sizes, padding)))
    }

    /// The least neighbour, or NaN if any is. A large window costs little more than a small one.
    fn minimum_filter(&self, sizes: impl AsRef<[usize]>, padding: Padding<T>) -> Expr<T>;

    /// The greatest neighbour, or NaN if any is.
    fn maximum_filter(&self, sizes: impl AsRef<[usize]>, padding: Padding<T>) -> Expr<T>;

    /// The least neighbour in `footprint`, which shrinks what is bright.
    fn erode(&self, footprint: &Footprint, padding: Padding<T>) -> Expr<T>;

    /// The greatest neighbour in the mirror image of `footprint`, so that a bright point grows into
    /// that shape.
    fn dilate(&self, footprint: &Footprint, padding: Padding<T>) -> Expr<T>;

    /// An erosion and then a dilation, which removes bright things that `footprint` does not fit in.
    fn opening(&self, footprint: &Footprint, padding: Padding<T>) -> Expr<T>;

    /// A dilation and then an erosion, which fills dark gaps that `footprint` does not fit in.
    fn closing(&self, footprint: &Footprint, padding: Padding<T>) -> Expr<T>;
}

impl<T: Ranked> RankFilters<T> for Expr<T> {
    #[track_caller]
    fn rank_filter(&self, rank: usize, sizes: impl AsRef<[usize]>, padding: Padding<T>) -> Self {
        let sizes = sizes.as_ref();
        let select = |padded: Self| match listed_len(sizes)? {
            len if rank < len => Ok(T::from_keys(&select_rank(&T::keys(&padded), rank, sizes)?)),
            len => Err(invalid(format!("a window of {len} has no rank {rank}"))),
        };
        build(|| with_border(self, sizes, padding, select))
    }

    #[track_caller]
    fn minimum_filter(&self, sizes: impl AsRef<[usize]>, padding: Padding<T>) -> Self {
        build(|| {
            with_border(self, sizes.as_ref(), padding, |it| moving(&it, sizes.as_ref(), &T::least))
        })
    }

    #[track_caller]
    fn maximum_filter(&self, sizes: impl AsRef<[usize]>, padding: Padding<T>) -> Self {
        build(|| {
            with_border(self, sizes.as_ref(), padding, |it| {
                moving(&it, sizes.as_ref(), &T::greatest)
            })
        })
    }

    #[track_caller]
    fn erode(&self, footprint: &Footprint, padding: Padding<T>) -> Self {
        build(|| over_footprint(self, footprint, padding, &T::least))
    }

    #[track_caller]
    fn dilate(&self, footprint: &Footprint, padding: Padding<T>) -> Self {
        build(|| over_footprint(self, &footprint.mirrored(), padding, &T::greatest))
    }

    #[track_caller]
    fn opening(&self, footprint: &Footprint, padding: Padding<T>) -> Self {
        self.erode(footprint, padding).dilate(footprint, padding)
    }

    #[track_caller]
    fn closing(&self, footprint: &Footprint, padding: Padding<T>) -> Self {
        self.dilate(footprint, padding).erode(footprint, padding)
    }
}

/// Combines each tile once, and then the tiles and single pixels that make up the footprint.
fn over_footprint<T: Element>(
    picture: &Expr<T>,
    footprint: &Footprint,
    padding: Padding<T>,
    combine: &impl Fn(Expr<T>, Expr<T>) -> Expr<T>,
) -> Result<Expr<T>> {
    with_border(picture, footprint.shape(), padding, |padded| {
        let (Tiling { tile, tiles, singles }, shape) = (Tiling::of(footprint), picture.shape()?);
        let tiled = moving(&padded, &tile, combine)?;
        let tiles = tiles.iter().map(|start| shifted(&tiled, start, shape));
        let singles = singles.iter().map(|start| shifted(&padded, start, shape));
        Ok(tiles.chain(singles).reduce(combine).expect("a footprint has a member"))
    })
}
