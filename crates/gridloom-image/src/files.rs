//! PNG and JPEG files.

use std::fmt::Display;
use std::io::{Cursor, Write};
use std::path::Path;

use gridloom::extend::Replacement;
use gridloom::extend::cannot;
use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};
use image::{ColorType, DynamicImage, EncodableLayout, ImageDecoder, ImageReader};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::errors::{invalid, shape_error};
use crate::sealed::Sealed;
use crate::{Colour, Pixel};

/// Reads a PNG or a JPEG as `[height, width, channels]`, turned the way that the camera was held.
///
/// The contents decide the format, not the name. The channels are the file's own: grey, grey and
/// opacity, RGB, or RGB and opacity. For all the bits of a 16-bit PNG, use [`load_image_as`].
///
/// # Errors
/// `Io` if the file cannot be read, is no such picture, or is damaged or cut short; `Limit` or
/// `OutOfMemory` if there is no room.
pub fn load_image(device: &Device, path: impl AsRef<Path>) -> Result<Array<u8>> {
    load_image_as(device, path)
}

/// As [`load_image`], [`rescaled`](Colour::rescaled) to any type from the file's own 8 or 16 bits.
///
/// # Errors
/// As [`load_image`].
pub fn load_image_as<T: Pixel>(device: &Device, path: impl AsRef<Path>) -> Result<Array<T>> {
    let load = || decode_image(device, &std::fs::read(&path)?);
    load().map_err(cannot("read", path.as_ref().display()))
}

/// As [`load_image_as`], from a file's bytes.
///
/// # Errors
/// As [`load_image`].
pub fn decode_image<T: Pixel>(device: &Device, bytes: &[u8]) -> Result<Array<T>> {
    let image = decoded(bytes, device.limits().allocation_bytes())?;
    let shape =
        [image.height(), image.width(), image.color().channel_count().into()].map(|it| it as usize);
    match image.as_flat_samples_u16() {
        Some(wide) => Array::from_shape(device, shape, wide.samples)?.rescaled().eval(),
        None => Array::from_shape(device, shape, image.as_bytes())?.rescaled().eval(),
    }
}

fn decoded(bytes: &[u8], most_bytes: usize) -> Result<DynamicImage> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let is_jpeg = match reader.format() {
        Some(image::ImageFormat::Png) => false,
        Some(image::ImageFormat::Jpeg) => true,
        _ => return Err(io_error("it is neither a PNG nor a JPEG")),
    };
    let mut decoder = reader.into_decoder().map_err(io_error)?;
    if decoder.total_bytes() > most_bytes as u64 {
        let message =
            format!("it needs {} bytes, but an array may have {most_bytes}", decoder.total_bytes());
        return Err(Error::new(ErrorKind::Limit, message));
    }
    if is_jpeg && !is_intact_jpeg(bytes) {
        return Err(io_error("the JPEG is damaged or cut short"));
    }
    let orientation = decoder.orientation().map_err(io_error)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(io_error)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Decodes strictly, since the `image` crate silently fills a damaged JPEG's gaps with grey.
fn is_intact_jpeg(bytes: &[u8]) -> bool {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new(ZCursor::new(bytes));
    // Cameras bend the rules for headers, so only the pixels are held to them.
    decoder.set_options(options.set_strict_mode(false));
    let headers = decoder.decode_headers();
    decoder.set_options(options.set_strict_mode(true));
    headers.is_ok() && decoder.decode().is_ok()
}

/// A format that pictures can be saved in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageFormat {
    /// Exact, with 8 or 16 bits and 1 to 4 channels.
    Png,
    /// Lossy, at a quality of 75, with 8 bits and no opacity.
    Jpeg,
}

/// Saving a picture of `u8` or `u16`, whose shape is `[height, width]` or has 1 to 4 channels after
/// that. This trait is sealed.
///
/// Convert floats from 0 to 1 with `rescaled::<u8>()` first, and a mask with `cast::<u8>() * 255`.
pub trait SaveImage: Sealed {
    /// Saves a PNG or a JPEG, by the extension of `path`. A failure leaves any old file as it was.
    ///
    /// # Errors
    /// `InvalidInput` for another extension; `Io` if the file cannot be written; otherwise as
    /// [`encode_image`](Self::encode_image).
    fn save_image(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let save = || {
            let bytes = self.encode_image(match image::ImageFormat::from_path(path) {
                Ok(image::ImageFormat::Png) => ImageFormat::Png,
                Ok(image::ImageFormat::Jpeg) => ImageFormat::Jpeg,
                _ => return Err(invalid("its name must end in .png, .jpg or .jpeg")),
            })?;
            let (replacement, mut file) = Replacement::of(path)?;
            file.write_all(&bytes)?;
            replacement.commit(file)
        };
        save().map_err(cannot("write", path.display()))
    }

    /// The bytes of a file.
    ///
    /// # Errors
    /// `Shape` if this is no picture, or is empty; `InvalidInput` if the format cannot hold it;
    /// otherwise as [`Expr::to_vec`].
    fn encode_image(&self, format: ImageFormat) -> Result<Vec<u8>>;
}

impl SaveImage for Expr<u8> {
    fn encode_image(&self, format: ImageFormat) -> Result<Vec<u8>> {
        encoded(self, format, [ColorType::L8, ColorType::La8, ColorType::Rgb8, ColorType::Rgba8])
    }
}

impl SaveImage for Expr<u16> {
    fn encode_image(&self, format: ImageFormat) -> Result<Vec<u8>> {
        encoded(
            self,
            format,
            [ColorType::L16, ColorType::La16, ColorType::Rgb16, ColorType::Rgba16],
        )
    }
}

fn encoded<T: Pixel>(
    picture: &Expr<T>,
    format: ImageFormat,
    by_channels: [ColorType; 4],
) -> Result<Vec<u8>>
where
    [T]: EncodableLayout,
{
    const LONGEST: usize = i32::MAX as usize;
    let (height, width, colours) = match *picture.shape()? {
        [height @ 1..=LONGEST, width @ 1..=LONGEST] => (height, width, by_channels[0]),
        [height @ 1..=LONGEST, width @ 1..=LONGEST, channels @ 1..=4] => {
            (height, width, by_channels[channels - 1])
        }
        ref shape => {
            return Err(shape_error(format!(
                "shape {shape:?} is not a height, a width and 1 to 4 channels"
            )));
        }
    };
    let format = match (format, colours) {
        (ImageFormat::Png, _) => image::ImageFormat::Png,
        (ImageFormat::Jpeg, ColorType::L8 | ColorType::Rgb8) => image::ImageFormat::Jpeg,
        (ImageFormat::Jpeg, _) => {
            return Err(invalid("a JPEG holds neither opacity nor 16 bits, as a PNG does"));
        }
    };
    let (pixels, mut bytes) = (picture.to_vec()?, Cursor::new(Vec::new()));
    image::write_buffer_with_format(
        &mut bytes,
        pixels.as_bytes(),
        width as u32,
        height as u32,
        colours,
        format,
    )
    .map_err(|error| invalid(error.to_string()))?;
    Ok(bytes.into_inner())
}

fn io_error(message: impl Display) -> Error {
    Error::new(ErrorKind::Io, message.to_string())
}
