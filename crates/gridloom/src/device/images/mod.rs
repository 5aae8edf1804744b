//! Images on a device, for foreign kernels.
//!
//! An image's memory has a layout that only the driver knows, so pixels get in and out by copies.
//! It is still held as a [`Tensor`], which counts its bytes and carries its faults.

mod arguments;
mod layout;

use gridloom_backends::images::{ChannelType, Direction, ImageSupport, Images, Layout, Sampler};
use gridloom_backends::{Place, ValueBytes};

pub(crate) use self::arguments::ImageArguments;
use super::memory::storage::Storage;
use super::profile::CommandKind;
use super::profile::collect::CommandLabel;
use super::{AccessMode, Device, Tensor};
use crate::user_line::user_line;
use crate::{Error, ErrorKind, Result};

impl Device {
    fn images(&self) -> Result<(&dyn Images, &ImageSupport)> {
        let images = self.hardware().backend.interop().and_then(|it| it.images());
        let reason = match images {
            None => "only OpenCL devices have them",
            Some(images) => match images.support()? {
                Some(support) => return Ok((images, support)),
                None => "its driver reports none",
            },
        };
        let message = format!("{self} has no images or samplers: {reason}");
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// What a dispatch passes for a sampler.
    pub(crate) fn sampler(&self, sampler: Sampler) -> Result<ValueBytes> {
        Ok(self.images()?.0.sampler(sampler)?)
    }
}

/// An untyped image.
pub(crate) struct DeviceImage {
    /// Its buffer is the driver's image, so it must not be copied, read or filled as a tensor.
    tensor: Tensor,
    layout: Layout,
}

impl DeviceImage {
    /// An image with unspecified contents. The last axis of `shape` is its channels.
    pub(crate) fn uninit(
        device: &Device,
        shape: &[usize],
        ty: ChannelType,
        normalised: bool,
    ) -> Result<Self> {
        let layout = layout::of(shape, ty, normalised)?;
        let (images, support) = device.images()?;
        layout::check(&layout, device, support)?;
        // SAFETY: the layout has just been checked against the device's support.
        let allocate = || unsafe { images.allocate_image(&layout) };
        let storage = |bytes| Storage::unpooled(device, bytes, allocate);
        let tensor = Tensor::in_storage(device, shape, ty.bytes(), storage).map_err(|cause| {
            let message = format!("cannot allocate an image of shape {shape:?}");
            Error::new(cause.kind(), message).with_note(cause)
        })?;
        Ok(Self { tensor, layout })
    }

    /// For its shape and its device, and as the argument of a launch.
    pub(crate) fn tensor(&self) -> &Tensor {
        &self.tensor
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Refuses a tensor that the image cannot be copied from or to.
    pub(crate) fn expect_match(&self, pixels: &Tensor) -> Result<()> {
        self.tensor.device().expect_same(pixels.device())?;
        let (own, other) = (self.tensor.shape(), pixels.shape());
        if (own, self.tensor.bytes()) == (other, pixels.bytes()) {
            return Ok(());
        }
        let message =
            format!("an image of shape {own:?} does not match an array of shape {other:?}");
        Err(Error::new(ErrorKind::Shape, message))
    }

    /// Replaces the pixels, and any fault, with those of `from`.
    #[track_caller]
    pub(crate) fn copy_from(&self, from: &Tensor) -> Result<()> {
        self.expect_match(from)?;
        match self.is_aligned(from) {
            true => self.copy(from, Direction::ToImage),
            false => self.copy(&from.at_start()?, Direction::ToImage),
        }
    }

    /// Copies the pixels, and any fault, to a tensor that nothing else reads.
    #[track_caller]
    pub(crate) fn copy_to(&self, to: &Tensor) -> Result<()> {
        self.expect_match(to)?;
        match self.is_aligned(to) {
            true => self.copy(to, Direction::FromImage),
            false => to.copy_from(&self.to_tensor()?),
        }
    }

    #[track_caller]
    pub(crate) fn to_tensor(&self) -> Result<Tensor> {
        let (device, shape) = (self.tensor.device(), self.tensor.shape());
        let pixels = Tensor::uninit(device, shape, self.layout.format.ty.bytes())?;
        self.copy(&pixels, Direction::FromImage).map(|()| pixels)
    }

    /// A driver may move whole pixels at once, so it is given no window that starts inside one.
    fn is_aligned(&self, pixels: &Tensor) -> bool {
        pixels.byte_offset().is_multiple_of(self.layout.format.pixel_bytes())
    }

    /// `pixels` must match the image.
    #[track_caller]
    fn copy(&self, pixels: &Tensor, direction: Direction) -> Result<()> {
        let Self { tensor: image, layout } = self;
        let (name, from, to) = match direction {
            Direction::ToImage => ("copy to an image", pixels, image),
            Direction::FromImage => ("copy from an image", image, pixels),
        };
        let (device, bytes) = (image.device(), Some(image.bytes()));
        let (images, _) = device.images()?;
        let label = CommandLabel { name, kind: CommandKind::Copy, at: user_line(), bytes };
        let accesses = [from.access(AccessMode::Read), to.access(AccessMode::Overwrite)];
        device.hardware().queue().unrecorded(label, &accesses, |_| {
            let place = Place { buffer: pixels.buffer(), offset: pixels.byte_offset() };
            // SAFETY: the queue is locked, and the tensor has the image's device and size.
            unsafe { images.copy_image(image.buffer(), layout, place, direction) }
        })
    }
}
