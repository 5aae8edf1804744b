//! Samplers, for foreign OpenCL kernels.

use gridloom_backends::images;

/// How a kernel reads an [`Image`](super::Image): the argument for a `sampler_t`.
///
/// It is a plain value that belongs to no device.
///
/// ```
/// use gridloom::foreign::{Addressing, Filter, Sampler};
///
/// let smooth = Sampler::new().filter(Filter::Linear);
/// let tiled = smooth.normalised(true).addressing(Addressing::Repeat);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    normalised: bool,
    addressing: Addressing,
    filter: Filter,
}

/// What a [`Sampler`] reads outside the image. These are OpenCL's `CLK_ADDRESS_` modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Addressing {
    /// The nearest pixel of the edge.
    #[default]
    ClampToEdge,
    /// Zero in each of the image's channels.
    Clamp,
    /// The image again, as tiles. It needs normalised coordinates.
    Repeat,
    /// The image again, mirrored at each edge. It needs normalised coordinates.
    MirroredRepeat,
    /// The kernel must not read there.
    None,
}

/// What a [`Sampler`] reads between the centres of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest pixel.
    #[default]
    Nearest,
    /// A blend of the pixels around. Only `read_imagef` can do that, at float coordinates.
    Linear,
}

impl Sampler {
    /// Takes coordinates in pixels, clamps them to the edge, and reads the nearest pixel.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether coordinates run from 0 to 1 across the image, or count pixels.
    #[doc(alias = "normalized")]
    #[must_use]
    pub fn normalised(self, normalised: bool) -> Self {
        Self { normalised, ..self }
    }

    /// Sets what lies outside the image.
    #[must_use]
    pub fn addressing(self, addressing: Addressing) -> Self {
        Self { addressing, ..self }
    }

    /// Sets what lies between the centres of pixels.
    #[must_use]
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    pub(super) fn native(self) -> images::Sampler {
        let addressing = match self.addressing {
            Addressing::ClampToEdge => images::Addressing::ClampToEdge,
            Addressing::Clamp => images::Addressing::Clamp,
            Addressing::Repeat => images::Addressing::Repeat,
            Addressing::MirroredRepeat => images::Addressing::MirroredRepeat,
            Addressing::None => images::Addressing::None,
        };
        let (normalised, linear) = (self.normalised, self.filter == Filter::Linear);
        images::Sampler { normalised, addressing, linear }
    }
}
