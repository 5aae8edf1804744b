//! Filters, warps, regions, features and picture files for [`gridloom`]'s arrays.
//!
//! ```
//! use gridloom::prelude::*;
//! use gridloom_image::prelude::*;
//!
//! let mut picture = Array::<u8>::zeros(&Device::best()?, [32, 48])?;
//! picture.assign_slice(s![4..12, 4..12], 255)?;
//! picture.assign_slice(s![16..28, 30..44], 200)?;
//!
//! let smooth = picture.gaussian_filter([1.0, 1.0], Padding::Edge);
//! let (_labels, count) = smooth.gt(100).label(Connectivity::Faces)?;
//! assert_eq!(count, 2);
//! # Ok::<(), gridloom::Error>(())
//! ```
//!
//! A picture is an array of any [`Pixel`] type. The traits of the [`prelude`] give it these methods:
//!
//! | To | Start at |
//! |---|---|
//! | read or write a PNG or a JPEG | [`load_image`], [`SaveImage`] |
//! | change colours, channels, types or contrast | [`Colour`] |
//! | blur or differentiate | [`LinearFilters`] |
//! | take medians or extremes, erode or dilate | [`RankFilters`] |
//! | remove noise or blur, and keep edges | [`Restoration`] |
//! | resize, rotate or warp | [`Geometry`] |
//! | label, fill or measure regions | [`Masks`], [`Regions`] |
//! | find edges, corners or a template | [`Detectors`] |
//! | match two views of a scene | [`Orb`], [`Homography`] |

#![warn(clippy::missing_errors_doc)]

mod axes;
pub mod colour;
mod deferred;
mod errors;
mod files;
mod filters;
mod geometry;
#[cfg(doctest)]
mod manual;
mod pixel;
mod regions;
mod vision;

pub use colour::Colour;
pub use files::{ImageFormat, SaveImage, decode_image, load_image, load_image_as};
pub use filters::{Conduction, Footprint, LinearFilters, RankFilters, Restoration};
pub use geometry::{Geometry, Homography};
#[doc(no_inline)]
pub use gridloom_signal::{Interpolation, Sampler};
pub use pixel::Pixel;
pub use regions::{Connectivity, Masks, Regions};
pub use vision::{
    Descriptor, Detectors, Features, Orb, Score, match_descriptors, nearest_neighbours,
};

mod sealed {
    pub trait Sealed {}

    impl<T> Sealed for gridloom::Expr<T> {}
}

/// What most programs need: `use gridloom_image::prelude::*`.
pub mod prelude {
    pub use crate::{
        Colour, Conduction, Connectivity, Detectors, Footprint, Geometry, Homography,
        Interpolation, LinearFilters, Masks, Orb, Pixel, RankFilters, Regions, Restoration,
        Sampler, SaveImage, Score, load_image, load_image_as,
    };
}
