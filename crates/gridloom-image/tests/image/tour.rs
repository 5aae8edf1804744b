//! A first program with both crates.

use gridloom::prelude::*;
use gridloom_image::prelude::*;
use gridloom_signal::prelude::*;

use crate::common::each_device;

#[test]
fn tour() {
    each_device(run);
}

fn run(device: &Device) -> gridloom::Result<()> {
    // Two bright squares, and one speck.
    let mut picture = Array::<f32>::zeros(device, [32, 48])?;
    picture.assign_slice(s![4..12, 4..12], 1.0)?;
    picture.assign_slice(s![16..28, 30..44], 0.8)?;
    picture.assign_slice(s![2, 40], 1.0)?;

    // A size or a sigma for each axis: 1 and 0 leave an axis alone, as for batches and channels.
    let clean = picture.median_filter([3, 3], Padding::Edge);
    let smooth = clean.gaussian_filter([1.0, 1.0], Padding::Symmetric);
    let (labels, count) = smooth.gt(0.4).label(Connectivity::Faces)?;
    assert_eq!(count, 2);
    assert_eq!(labels.slice(s![20, 35]).item()?, 2u32); // numbered by first pixel, in row-major order
    assert_eq!(picture.maximum_filter([1, 5], Padding::Edge).slice(s![2]).sum().item()?, 5.0);

    // Pixel centres lie at half steps, as in OpenCV and scikit-image.
    let ramp = Array::from_shape(device, [1, 2], &[0.0f32, 4.0])?;
    assert_eq!(ramp.resize([1, 4], Interpolation::Linear).to_vec()?, [0.0, 1.0, 3.0, 4.0]);

    // Files are [height, width, channels] of `u8`.
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("squares.png");
    let bytes = (&picture * 255.0).cast::<u8>().insert_axis(2).eval()?;
    bytes.save_image(&path)?;
    assert_eq!(load_image(device, &path)?.to_vec()?, bytes.to_vec()?);

    // y[n] = x[n] + 0.5 y[n - 1], in parallel along the signal.
    let impulse = Expr::<u32>::arange(device, 100_000).eq(0).cast::<f32>();
    assert_eq!(
        impulse.lfilter(0, &[1.0], &[1.0, -0.5]).slice(s![..4]).to_vec()?,
        [1.0, 0.5, 0.25, 0.125]
    );

    let knots = Array::from_slice(device, &[0.0f32, 1.0, 3.0])?;
    let heights = Array::from_slice(device, &[0.0f32, 10.0, 0.0])?;
    let at = Array::from_slice(device, &[-1.0f32, 0.5, 2.5])?;
    assert_eq!(at.interp(&knots, &heights).to_vec()?, [0.0, 5.0, 2.5]);
    Ok(())
}
