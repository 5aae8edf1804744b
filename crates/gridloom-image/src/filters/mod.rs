//! Operations in which each pixel comes from those around it.

mod bilateral;
mod deconvolve;
mod footprint;
mod linear;
mod mean_shift;
mod median;
mod rank;
mod restoration;
pub mod stencil;
mod tiling;

pub use footprint::Footprint;
pub use linear::{LinearFilters, bell};
pub use rank::RankFilters;
pub use restoration::{Conduction, Restoration};
