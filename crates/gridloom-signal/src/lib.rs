//! Recursive filters, spectrograms, interpolation and convolution layers for [`gridloom`]'s arrays.
//!
//! ```
//! use gridloom::prelude::*;
//! use gridloom_signal::prelude::*;
//!
//! let step = Expr::<f32>::ones(&Device::best()?, [4]);
//! let smoothed = step.lfilter(0, &[0.5], &[1.0, -0.5]);
//! assert_eq!(smoothed.to_vec()?, [0.5, 0.75, 0.875, 0.9375]);
//! # Ok::<(), gridloom::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | filter, convolve, interpolate or analyse a signal | [`Signal`] |
//! | taper one | [`Window`] |
//! | read between the elements of an array, in a kernel of your own | [`Sampler`] |
//! | run or train a convolution layer | [`ConvLayer`] |

#![warn(clippy::missing_errors_doc)]

mod convolve;
mod errors;
mod interpolate;
mod layer;
#[cfg(doctest)]
mod manual;
mod recursive;
mod sampler;
mod short_time;
mod signal;
mod window;

pub use layer::ConvLayer;
pub use sampler::{Interpolation, Sampler};
pub use signal::{Signal, Spectra};
pub use window::Window;

/// What most programs need: `use gridloom_signal::prelude::*`.
pub mod prelude {
    pub use gridloom::ConvolveMode;

    pub use crate::{ConvLayer, Interpolation, Sampler, Signal, Spectra, Window};
}
