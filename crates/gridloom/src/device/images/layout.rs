//! Turns an array's shape into an image's layout, and checks that against a device.

use gridloom_backends::images::{ChannelType, Format, ImageSupport, Layout};

use crate::{Device, Error, ErrorKind, Result};

/// Refuses what no device allows.
pub(super) fn of(shape: &[usize], ty: ChannelType, normalised: bool) -> Result<Layout> {
    let refuse = |reason| {
        Err(Error::new(ErrorKind::Shape, format!("an image cannot have shape {shape:?}: {reason}")))
    };
    let (size, channels) = match *shape {
        [height, width, channels] => ([width, height, 1], channels),
        [depth, height, width, channels] => ([width, height, depth], channels),
        _ => return refuse("it is [height, width, channels] or [depth, height, width, channels]"),
    };
    if ![1, 2, 4].contains(&channels) {
        return refuse("the last axis is its channels, of which it has 1, 2 or 4");
    }
    if size.contains(&0) {
        return refuse("it has at least one pixel");
    }
    if normalised && !ty.can_be_normalised() {
        let message =
            format!("an image of `{ty}` cannot be normalised: only 8-bit and 16-bit integers can");
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    Ok(Layout { rank: shape.len() - 1, size, format: Format { channels, ty, normalised } })
}

/// Refuses a size or a format that the device lacks.
pub(super) fn check(layout: &Layout, device: &Device, support: &ImageSupport) -> Result<()> {
    let Layout { rank, size, format } = *layout;
    let largest = if rank == 2 { support.largest_2d } else { support.largest_3d };
    for ((name, extent), limit) in ["width", "height", "depth"].into_iter().zip(size).zip(largest) {
        if extent > limit {
            let message = format!(
                "a {rank}-D image needs a {name} of {extent} pixels, but {device} allows {limit}"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
    }
    if support.greatest_access(layout).is_some() {
        return Ok(());
    }
    let has = |&channels: &usize| {
        let other = Layout { format: Format { channels, ..format }, ..*layout };
        support.greatest_access(&other).is_some()
    };
    let others: Vec<_> = [1, 2, 4].into_iter().filter(has).collect();
    let note = match others.is_empty() {
        true => "it has that type with no number of channels".to_owned(),
        false => format!("it has that type with {others:?} channels"),
    };
    let message = format!("{device} has no {rank}-D images whose pixels are {format}");
    Err(Error::new(ErrorKind::Unsupported, message).with_note(note))
}
