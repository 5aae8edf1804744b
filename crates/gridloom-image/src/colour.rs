//! Colour spaces, channels and contrast.
//!
//! The functions here convert one pixel whose white is 1, on the host or in a kernel. [`Colour`]
//! converts whole pictures.

use gridloom::Result;
use gridloom::extend::build;
use gridloom::extend::device_of;
use gridloom::prelude::*;

use crate::axes::Pictures;
use crate::errors::shape_error;
use crate::pixel::{Pixel, rounded};
use crate::sealed::Sealed;

/// The bins of a histogram of floats, as in scikit-image.
const FLOAT_BINS: usize = 256;

/// Conversions of pictures. This trait is sealed.
///
/// Channels lie along the last axis, as in files: grey, grey and opacity, RGB, or RGB and opacity.
/// Every channel of every colour space runs from 0 to the type's [`WHITE`](Pixel::WHITE).
pub trait Colour<T: Pixel>: Sealed {
    /// The same values in another type, rounded to the nearest and held within its range.
    fn rounded<U: Pixel>(&self) -> Expr<U>;

    /// The same brightness in another type, so that a `u8` of 255 and an `f32` of 1 correspond.
    fn rescaled<U: Pixel>(&self) -> Expr<U>;

    /// The same picture with 1 to 4 `channels`. Opacity is dropped, or added as full.
    fn with_channels(&self, channels: usize) -> Expr<T>;

    /// The brightness of a picture of 1 to 4 channels, without their axis.
    ///
    /// ```
    /// use gridloom::prelude::*;
    /// use gridloom_image::prelude::*;
    ///
    /// let green = Array::from_shape(&Device::cpu(), [1, 1, 3], &[0u8, 255, 0])?;
    /// assert_eq!(green.rgb_to_grey().to_vec()?, [182]);
    /// assert_eq!(green.rgb_to_hsv().to_vec()?, [85, 255, 255]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    fn rgb_to_grey(&self) -> Expr<T>;

    /// Three equal channels, along a new last axis.
    fn grey_to_rgb(&self) -> Expr<T>;

    /// Hue, saturation and value, for a picture of 1 to 4 channels.
    fn rgb_to_hsv(&self) -> Expr<T>;

    /// Undoes [`rgb_to_hsv`](Self::rgb_to_hsv).
    fn hsv_to_rgb(&self) -> Expr<T>;

    /// Luma and two colour differences, for a picture of 1 to 4 channels.
    fn rgb_to_ycbcr(&self) -> Expr<T>;

    /// Undoes [`rgb_to_ycbcr`](Self::rgb_to_ycbcr).
    fn ycbcr_to_rgb(&self) -> Expr<T>;

    /// Spreads the values evenly from 0 to white: each becomes the share of its picture that is no
    /// brighter. Each channel of each picture along `axes` is taken by itself.
    ///
    /// Types of over 16 bits, and floats, are counted in 256 bins. Values that are not finite are
    /// not counted, and NaN stays.
    fn equalise(&self, axes: impl AsRef<[usize]>) -> Expr<T>;
}

impl<T: Pixel> Colour<T> for Expr<T> {
    #[track_caller]
    fn rounded<U: Pixel>(&self) -> Expr<U> {
        rounded::map(self.cast::<T::Float>())
    }

    #[track_caller]
    fn rescaled<U: Pixel>(&self) -> Expr<U> {
        if size_of::<T::Float>() < size_of::<U::Float>() {
            return rescaled::map::<T, U, U::Float>(self);
        }
        rescaled::map::<T, U, T::Float>(self)
    }

    #[track_caller]
    fn with_channels(&self, channels: usize) -> Self {
        build(|| {
            let (last, own) = channels_of(self)?;
            let colours = match (own, channels) {
                _ if own == channels => return Ok(self.clone()),
                (_, 1 | 2) => self.rgb_to_grey().insert_axis(last),
                (1 | 2, 3 | 4) => self.slice_axis(last, 0).grey_to_rgb(),
                (_, 3 | 4) => self.slice_axis(last, ..3),
                _ => {
                    return Err(shape_error(format!(
                        "a picture has 1 to 4 channels, not {channels}"
                    )));
                }
            };
            Ok(match (own % 2, channels % 2) {
                (_, 1) => colours,
                (0, _) => Self::concatenate(last, [colours, self.slice_axis(last, own - 1..)]),
                _ => colours.pad_axis(last, (0, 1), Padding::Constant(T::of(T::WHITE))),
            })
        })
    }

    #[track_caller]
    fn rgb_to_grey(&self) -> Self {
        build(|| match channels_of(self)? {
            (last, 1 | 2) => Ok(self.slice_axis(last, 0)),
            _ => Ok(rgb_to_grey::map(colours_of(self)?).rounded()),
        })
    }

    #[track_caller]
    fn grey_to_rgb(&self) -> Self {
        build(|| {
            Ok(self.insert_axis(self.shape()?.len()).broadcast([self.shape()?, &[3]].concat()))
        })
    }

    #[track_caller]
    fn rgb_to_hsv(&self) -> Self {
        build(|| converted(self, rgb_to_hsv::map))
    }

    #[track_caller]
    fn hsv_to_rgb(&self) -> Self {
        build(|| converted(self, hsv_to_rgb::map))
    }

    #[track_caller]
    fn rgb_to_ycbcr(&self) -> Self {
        build(|| converted(self, rgb_to_ycbcr::map))
    }

    #[track_caller]
    fn ycbcr_to_rgb(&self) -> Self {
        build(|| converted(self, ycbcr_to_rgb::map))
    }

    #[track_caller]
    fn equalise(&self, axes: impl AsRef<[usize]>) -> Self {
        build(|| {
            let pictures = Pictures::of(self.shape()?, axes.as_ref())?;
            if self.is_empty()? {
                return Ok(self.clone());
            }
            let planes = self.reshape([pictures.batch, pictures.pixels(), pictures.channels]);
            Ok(shares_no_brighter(&planes)?.rescaled().reshape(self.shape()?))
        })
    }
}

/// The luminance, with the weights of Rec. 709 that scikit-image uses.
#[device_fn]
pub fn rgb_to_grey<F: Float>([red, green, blue]: [F; 3]) -> F {
    F::of(0.2125).mul_add(red, F::of(0.7154).mul_add(green, F::of(0.0721) * blue))
}

/// Hue, as a fraction of a turn from red, saturation and value.
#[device_fn]
pub fn rgb_to_hsv<F: Float>([red, green, blue]: [F; 3]) -> [F; 3] {
    let value = red.maximum(green).maximum(blue);
    let range = value - red.minimum(green).minimum(blue);
    if range == F::ZERO {
        return [F::ZERO, F::ZERO, value];
    }
    let (sixths, towards) = if value == blue {
        (F::of(4), red - green)
    } else if value == green {
        (F::of(2), blue - red)
    } else {
        (F::of(if green < blue { 6 } else { 0 }), green - blue)
    };
    [(sixths + towards / range) / F::of(6), range / value, value]
}

/// Undoes [`rgb_to_hsv`](fn@rgb_to_hsv).
#[device_fn]
pub fn hsv_to_rgb<F: Float>([hue, saturation, value]: [F; 3]) -> [F; 3] {
    [0, 2, 4].map(|own_sixths| {
        let turns = hue - F::of(own_sixths) / F::of(6);
        let sixths_away = (turns - turns.round_ties_even()).abs() * F::of(6);
        value * (F::ONE - saturation * (sixths_away - F::ONE).maximum(F::ZERO).minimum(F::ONE))
    })
}

/// The luma and colour differences of Rec. 601, with its margins: luma runs from 16/255 to 235/255.
#[device_fn]
pub fn rgb_to_ycbcr<F: Float>([red, green, blue]: [F; 3]) -> [F; 3] {
    let luma = F::of(0.299) * red + F::of(0.587) * green + F::of(0.114) * blue;
    let (towards_blue, towards_red) = ((blue - luma) / F::of(0.886), (red - luma) / F::of(0.701));
    let [cb, cr] = [towards_blue, towards_red].map(|it| F::of(128) + F::of(112) * it);
    [F::of(16) + F::of(219) * luma, cb, cr].map(|level| level / F::of(255))
}

/// Undoes [`rgb_to_ycbcr`](fn@rgb_to_ycbcr).
#[device_fn]
pub fn ycbcr_to_rgb<F: Float>(ycbcr: [F; 3]) -> [F; 3] {
    let [y, cb, cr] = ycbcr.map(|it| it * F::of(255));
    let luma = (y - F::of(16)) / F::of(219);
    let [towards_blue, towards_red] = [cb, cr].map(|it| (it - F::of(128)) / F::of(112));
    let (red, blue) = (luma + F::of(0.701) * towards_red, luma + F::of(0.886) * towards_blue);
    [red, (luma - F::of(0.299) * red - F::of(0.114) * blue) / F::of(0.587), blue]
}

#[device_fn]
fn rescaled<T: Pixel, U: Pixel, F: Float>(x: T) -> U {
    rounded(F::of(x) / F::of(T::WHITE) * F::of(U::WHITE))
}

/// The last axis, and its extent.
fn channels_of<T: Pixel>(picture: &Expr<T>) -> Result<(usize, usize)> {
    match picture.shape()? {
        [others @ .., channels @ 1..=4] => Ok((others.len(), *channels)),
        shape => {
            Err(shape_error(format!("the last axis of shape {shape:?} is not 1 to 4 channels")))
        }
    }
}

/// Each pixel's three colours as one element.
fn colours_of<T: Pixel>(picture: &Expr<T>) -> Result<Expr<[T::Float; 3]>> {
    let (last, colours) = (channels_of(picture)?.0, picture.with_channels(3).cast::<T::Float>());
    let [first, second, third] = [0, 1, 2].map(|channel| colours.slice_axis(last, channel));
    Ok(triple::map(first, second, third))
}

fn converted<T: Pixel>(
    picture: &Expr<T>,
    convert: impl Fn(Expr<[T::Float; 3]>) -> Expr<[T::Float; 3]>,
) -> Result<Expr<T>> {
    let last = channels_of(picture)?.0;
    let colours = convert(colours_of(&picture.rescaled::<T::Float>())?).insert_axis(last);
    Ok(channel::map(colours, Expr::<u32>::arange(device_of(picture)?, 3)).rescaled())
}

#[device_fn]
fn triple<F: Float>(first: F, second: F, third: F) -> [F; 3] {
    [first, second, third]
}

#[device_fn]
fn channel<F: Float>([first, second, third]: [F; 3], which: u32) -> F {
    match which {
        0 => first,
        1 => second,
        _ => third,
    }
}

/// For `[batch, pixels, channels]`, the share of each plane that is no brighter than each pixel.
fn shares_no_brighter<T: Pixel>(planes: &Expr<T>) -> Result<Expr<T::Float>> {
    let (device, shape) = (device_of(planes)?, planes.shape()?);
    let (count, values) = (shape[0] * shape[2], planes.cast::<T::Float>());
    let has_own_bins = T::IS_INTEGER && size_of::<T>() <= 2;
    let (bins, place) = match has_own_bins {
        true => (1 << (8 * size_of::<T>()), &values - T::Float::of(T::MIN)),
        false => (FLOAT_BINS, place_among_bins(&values)),
    };
    // Each plane has a further bin, for what is not counted.
    let first =
        Expr::<u64>::arange(device, count).reshape([shape[0], 1, shape[2]]) * (bins as u64 + 1);
    let bin = |place: &Expr<T::Float>| place.cast::<u64>().minimum(bins as u64 - 1);
    let counts =
        (&first + values.is_finite().select(bin(&place), bins as u64)).bincount(count * (bins + 1));
    let totals = counts.reshape([count, bins + 1]).cumsum(1).cast::<T::Float>();
    let shares = &totals / totals.slice(s![.., -2..-1]);
    let share_at = |place: &Expr<T::Float>| shares.take(&first + bin(place));
    if has_own_bins {
        return Ok(share_at(&place));
    }
    // A bin's share stands at its middle.
    let middle = (place - T::Float::of(0.5)).clamp(T::Float::ZERO, T::Float::of(bins - 1));
    let (below, above) = (share_at(&middle), share_at(&(&middle + T::Float::ONE)));
    Ok(middle.fract().mul_add(above - &below, &below))
}

/// Where each value lies in equal bins from the least finite one of its plane to the greatest.
fn place_among_bins<F: Float>(values: &Expr<F>) -> Expr<F> {
    let finite = values.is_finite().select(values, F::NAN);
    let [least, greatest] =
        [finite.nanmin_axis(1), finite.nanmax_axis(1)].map(|it| it.insert_axis(1));
    let fraction = greatest
        .gt(&least)
        .select((values - &least) / (&greatest - &least), values - &least + F::of(0.5));
    fraction * F::of(FLOAT_BINS)
}
