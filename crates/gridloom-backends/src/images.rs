//! Images and samplers, which only foreign kernels use.

use std::fmt;

use crate::{Buffer, Place, Result, ValueBytes};

/// A back end whose driver may have images.
pub trait Images: Sync {
    /// What the device allows, or `None` if it has no images.
    fn support(&self) -> Result<Option<&ImageSupport>>;

    /// Allocates an image with unspecified contents. The result may be a kernel's argument, or the
    /// image of [`copy_image`](Self::copy_image), and nothing else that takes a buffer.
    ///
    /// # Safety
    /// The layout is within the device's [`support`](Self::support), and no extent is zero.
    unsafe fn allocate_image(&self, layout: &Layout) -> Result<Buffer>;

    /// Queues a copy between a whole image and its pixels, packed row by row in a buffer.
    ///
    /// # Safety
    /// The image is this back end's and has this layout. The place is this back end's and has room
    /// for all the pixels. No other call is touching the queue.
    unsafe fn copy_image(
        &self,
        image: &Buffer,
        layout: &Layout,
        pixels: Place<'_>,
        direction: Direction,
    ) -> Result<()>;

    /// The value to pass for a sampler. It is good for as long as the back end lives.
    fn sampler(&self, sampler: Sampler) -> Result<ValueBytes>;
}

/// Which way pixels are copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Direction {
    ToImage,
    FromImage,
}

/// The limits of a device that has images.
#[derive(Clone, Debug)]
pub struct ImageSupport {
    /// The [`size`](Layout::size) of the largest 2-D image.
    pub largest_2d: [usize; 3],
    /// The size of the largest 3-D image.
    pub largest_3d: [usize; 3],
    /// The most `read_only` images of a kernel.
    pub read_arguments: usize,
    /// The most `write_only` images of a kernel.
    pub write_arguments: usize,
    /// The most `read_write` and `write_only` images of a kernel that has a `read_write` one.
    pub read_write_arguments: usize,
    /// The most samplers of a kernel.
    pub samplers: usize,
    /// Each rank and format that the device has, with the greatest access that it allows.
    pub formats: Vec<(usize, Format, Access)>,
}

impl ImageSupport {
    /// The greatest access to such an image, or `None` if the device lacks its format.
    pub fn greatest_access(&self, layout: &Layout) -> Option<Access> {
        let mut formats = self.formats.iter();
        formats.find(|it| (it.0, it.1) == (layout.rank, layout.format)).map(|it| it.2)
    }
}

/// How a kernel's parameter uses an image. A format that allows one allows those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ReadOnly => "read_only",
            Self::WriteOnly => "write_only",
            Self::ReadWrite => "read_write",
        })
    }
}

/// An image's dimensions and format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// 2 or 3.
    pub rank: usize,
    /// The width, the height and the depth, which is 1 for a 2-D image.
    pub size: [usize; 3],
    /// What a pixel is.
    pub format: Format,
}

impl Layout {
    /// The size of all its pixels, when packed.
    pub fn bytes(&self) -> usize {
        self.size.iter().product::<usize>() * self.format.pixel_bytes()
    }
}

/// What a pixel is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// 1, 2 or 4.
    pub channels: usize,
    /// What each channel holds.
    pub ty: ChannelType,
    /// Whether kernels see the integers as floats, from 0 or -1 to 1.
    pub normalised: bool,
}

impl Format {
    /// The size of a pixel.
    pub fn pixel_bytes(&self) -> usize {
        self.channels * self.ty.bytes()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let normalised = if self.normalised { "normalised " } else { "" };
        write!(f, "{} x {normalised}{}", self.channels, self.ty)
    }
}

/// The number in one channel of a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ChannelType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F16,
    F32,
}

impl ChannelType {
    /// Its size.
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
        }
    }

    /// Whether it has a [normalised](Format::normalised) form.
    pub fn can_be_normalised(self) -> bool {
        matches!(self, Self::I8 | Self::U8 | Self::I16 | Self::U16)
    }
}

impl fmt::Display for ChannelType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// How a kernel reads an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1 across the image.
    pub normalised: bool,
    /// What lies outside the image.
    pub addressing: Addressing,
    /// Whether it blends the pixels around a coordinate, or takes the nearest.
    pub linear: bool,
}

/// OpenCL's addressing modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Addressing {
    None,
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}
