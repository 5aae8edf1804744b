//! Images, for foreign OpenCL kernels.

use std::fmt;
use std::marker::PhantomData;

use gridloom_backends::images::ChannelType;

use crate::device::DeviceImage;
use crate::lang::{Element, f16};
use crate::{Array, Device, Result};

/// A number that an [`Image`] can hold in each channel of a pixel.
///
/// | Type | Kernels use |
/// |---|---|
/// | `f32`, `f16` | `read_imagef`, `write_imagef` |
/// | `u8`, `u16`, `u32` | `read_imageui`, `write_imageui` |
/// | `i8`, `i16`, `i32` | `read_imagei`, `write_imagei` |
/// | normalised `u8`, `u16` | `read_imagef`, `write_imagef`, with values from 0 to 1 |
/// | normalised `i8`, `i16` | the same, with values from -1 to 1 |
#[diagnostic::on_unimplemented(
    message = "an image cannot hold `{Self}`",
    note = "it holds `f32`, `f16`, or integers of 8, 16 or 32 bits, with the channels as an axis"
)]
pub trait Channel: Element + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        const CHANNEL_TYPE: super::ChannelType;
    }
}

macro_rules! channels {
    ($($ty:ty => $variant:ident),*) => {$(
        impl Channel for $ty {}

        impl sealed::Sealed for $ty {
            const CHANNEL_TYPE: ChannelType = ChannelType::$variant;
        }
    )*};
}

channels!(i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32);
channels!(f16 => F16, f32 => F32);

/// A 2-D or 3-D image on an OpenCL device, for a kernel's `image2d_t` or `image3d_t`.
///
/// Its shape is that of the arrays that it is copied from and to: `[height, width, channels]` or
/// `[depth, height, width, channels]`, with 1, 2 or 4 channels. Copies stay on the device, take
/// their turn in its queue, and carry faults as copies between arrays do.
///
/// ```no_run
/// use gridloom::foreign::{Filter, Image, Sampler, Source};
/// use gridloom::prelude::*;
///
/// let device = Device::open("opencl:0")?;
/// let source = Source::opencl_c(
///     "kernel void blend(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
///          write_imagef(to, (int2)(0, 0), read_imagef(from, how, (float2)(1.0f, 0.5f)));
///      }",
/// );
/// let blend = source.build(&device)?.kernel("blend")?;
///
/// let from = Image::from_array(&Array::from_shape(&device, [1, 2, 1], &[2.0f32, 4.0])?)?;
/// let mut to = Image::<f32>::zeros(&device, [1, 1, 1])?;
/// let call = blend.call().arg(&from).arg(Sampler::new().filter(Filter::Linear)).arg(&mut to);
/// // SAFETY: both images hold floats, and the one item writes the one pixel.
/// unsafe { call.launch(1) }?;
/// assert_eq!(to.to_array()?.to_vec()?, [3.0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
pub struct Image<T> {
    /// Never shared, so a kernel cannot get it both to read and to write, which OpenCL forbids.
    image: DeviceImage,
    channel: PhantomData<T>,
}

impl<T: Channel> Image<T> {
    /// A copy of an array whose last axis is the channels.
    ///
    /// # Errors
    /// `Shape` unless the array has 3 or 4 axes, 1, 2 or 4 channels, and a pixel; `Unsupported` if
    /// the device has no images, or none of this format; `Limit` or `OutOfMemory` if the image is
    /// too large for it.
    #[track_caller]
    pub fn from_array(array: &Array<T>) -> Result<Self> {
        Self::uninit(array.device(), array.shape(), false)?.filled_from(array)
    }

    /// Like [`from_array`](Self::from_array), but kernels see the integers as floats from 0 to 1,
    /// or from -1 if they are signed. Such an image can be filtered linearly.
    ///
    /// # Errors
    /// As for `from_array`; `InvalidInput` unless `T` is an integer of 8 or 16 bits.
    #[doc(alias = "from_array_normalized", alias = "unorm", alias = "snorm")]
    #[track_caller]
    pub fn from_array_normalised(array: &Array<T>) -> Result<Self> {
        Self::uninit(array.device(), array.shape(), true)?.filled_from(array)
    }

    /// An image whose channels are all zero.
    ///
    /// # Errors
    /// As for [`from_array`](Self::from_array).
    #[track_caller]
    pub fn zeros(device: &Device, shape: impl AsRef<[usize]>) -> Result<Self> {
        Self::uninit(device, shape.as_ref(), false)?.filled_from(&Array::zeros(device, shape)?)
    }

    /// Like [`zeros`](Self::zeros), but [normalised](Self::from_array_normalised).
    ///
    /// # Errors
    /// As for [`from_array_normalised`](Self::from_array_normalised).
    #[doc(alias = "zeros_normalized")]
    #[track_caller]
    pub fn zeros_normalised(device: &Device, shape: impl AsRef<[usize]>) -> Result<Self> {
        Self::uninit(device, shape.as_ref(), true)?.filled_from(&Array::zeros(device, shape)?)
    }

    fn uninit(device: &Device, shape: &[usize], normalised: bool) -> Result<Self> {
        let image = DeviceImage::uninit(device, shape, T::CHANNEL_TYPE, normalised)?;
        Ok(Self { image, channel: PhantomData })
    }

    #[track_caller]
    fn filled_from(mut self, array: &Array<T>) -> Result<Self> {
        self.copy_from(array).map(|()| self)
    }

    /// Replaces the pixels with those of an array. The image has a fault afterwards only if the
    /// array has one.
    ///
    /// # Errors
    /// `Shape` if the shapes differ; `Device` for another device's array.
    #[track_caller]
    pub fn copy_from(&mut self, array: &Array<T>) -> Result<()> {
        self.image.copy_from(array.tensor())
    }

    /// Copies the pixels into an array, or a window of one.
    ///
    /// # Errors
    /// `Shape` if the shapes differ; `Device` for another device's array; `OutOfMemory` if the
    /// array is shared and cannot be copied.
    #[track_caller]
    pub fn copy_to(&self, array: &mut Array<T>) -> Result<()> {
        self.image.expect_match(array.tensor())?;
        array.unshare()?;
        self.image.copy_to(array.tensor())
    }

    /// The pixels as a new array. Those of a normalised image are the integers that it stores.
    ///
    /// # Errors
    /// `OutOfMemory` if the device has no room.
    #[track_caller]
    pub fn to_array(&self) -> Result<Array<T>> {
        self.image.to_tensor().map(Array::new)
    }

    /// The extent of each axis, with the channels last.
    pub fn shape(&self) -> &[usize] {
        self.image.tensor().shape()
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.image.tensor().device()
    }

    pub(super) fn untyped(&self) -> &DeviceImage {
        &self.image
    }
}

impl<T: Channel> fmt::Debug for Image<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("shape", &self.shape())
            .field("pixel", &format_args!("{}", self.image.layout().format))
            .field("device", self.device())
            .finish()
    }
}
