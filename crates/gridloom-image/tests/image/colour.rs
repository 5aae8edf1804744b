//! Colour spaces, channels and equalisation.

use gridloom::CommandKind;
use gridloom::prelude::*;
use gridloom_image::prelude::*;

use crate::common::each_device;
use crate::harness::{Value, for_types, numpy};
use crate::subjects::Subject::{Noise, Real, Spoilt};

#[track_caller]
fn converts<T: Pixel + Value>(reference: &str, convert: impl Fn(&Expr<T>) -> Expr<T>) {
    let subjects = [
        Real("astronaut"),
        Noise(&[3]),
        Noise(&[1, 1, 3]),
        Noise(&[0, 2, 3]),
        Noise(&[2, 5, 7, 3]),
    ];
    let reference =
        format!("rounded((lambda x: {reference})(a / np.float64(white(a))) * white(a), ours)");
    numpy(&reference)
        .within_largest(16.0)
        .cases(&subjects, |case, subject| convert(&subject.given(case)));
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn colour_spaces() {
    for_types!(T: u8, u16, f32 => {
        converts::<T>("skimage.color.rgb2gray(x)", Expr::rgb_to_grey);
        converts::<T>("skimage.color.gray2rgb(x)", Expr::grey_to_rgb);
        converts::<T>("skimage.color.rgb2hsv(x)", Expr::rgb_to_hsv);
        converts::<T>("skimage.color.hsv2rgb(x)", Expr::hsv_to_rgb);
        converts::<T>("skimage.color.ycbcr2rgb(x * 255)", Expr::ycbcr_to_rgb);
        converts::<T>("skimage.color.rgb2ycbcr(x) / 255", Expr::rgb_to_ycbcr);
    });
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn equalisation() {
    let subjects =
        [Real("camera"), Real("astronaut"), Noise(&[1, 1]), Noise(&[3, 5]), Spoilt(&[23, 67])];
    for_types!(T: u8, u16 => numpy("rounded(each_channel(equalise, a), ours)")
        .cases(&subjects, |case, subject| subject.given::<T>(case).equalise([0, 1])));
    numpy("each_channel(equalise, wide(a))")
        .within_largest(256.0)
        .cases(&subjects[2..], |case, subject| subject.given::<f32>(case).equalise([0, 1]));
    // A value on the edge of a bin may fall on either side.
    numpy("but_for_a_few(each_channel(equalise, wide(a)), ours, 0.02, 1e-5)")
        .cases(&subjects[..2], |case, subject| subject.given::<f32>(case).equalise([0, 1]));
    numpy("rounded(np.array([equalise(x) for x in a]), ours)")
        .cases(&[Noise(&[3, 9, 8])], |case, subject| subject.given::<i16>(case).equalise([1, 2]));
}

#[test]
fn channels_and_types_convert_both_ways() -> gridloom::Result<()> {
    let device = Device::cpu();
    let by_channels: [&[u8]; 4] = [&[90], &[90, 255], &[90, 90, 90], &[90, 90, 90, 255]];
    for (from, to) in by_channels.iter().flat_map(|from| by_channels.map(|to| (from, to))) {
        assert_eq!(Array::from_slice(&device, from)?.with_channels(to.len()).to_vec()?, to);
    }
    assert_eq!(Array::from_slice(&device, &[0u8, 255, 0, 7])?.with_channels(2).to_vec()?, [182, 7]);

    let bytes = Expr::<u8>::arange(&device, 256);
    assert!(bytes.rescaled::<u16>().eq(bytes.cast::<u16>() * 257).all().item()?);
    assert!(bytes.rescaled::<f16>().rescaled::<u8>().eq(&bytes).all().item()?);
    let floats = Array::from_slice(&device, &[-3.0f32, 0.5, 1.5, 254.6, 300.0, f32::NAN])?;
    assert_eq!(floats.rounded::<u8>().to_vec()?, [0, 0, 2, 255, 255, 0]);
    Ok(())
}

#[test]
fn a_conversion_a_small_filter_and_a_threshold_are_one_kernel() {
    each_device(|device| {
        let photo = Generator::seeded(1).uniform::<f32>(device, [200, 300, 3]).eval()?;
        let filters: [fn(Expr<f32>) -> Expr<f32>; 4] = [
            |grey| grey.sobel(1, [0], Padding::Edge),
            |grey| grey.uniform_filter([3, 3], Padding::Symmetric),
            |grey| grey.maximum_filter([3, 3], Padding::Wrap),
            |grey| grey.gaussian_filter([0.3, 0.3], Padding::Constant(0.0)),
        ];
        for filter in filters {
            let mask = filter(photo.rgb_to_grey()).gt(0.5);
            let (fused, profile) = device.profile(|| mask.eval())?;
            let kernels = profile.commands().iter().filter(|it| it.kind() == CommandKind::Kernel);
            assert_eq!(kernels.count(), 1, "{profile}");
            let in_steps = filter(photo.rgb_to_grey().eval()?.into()).eval()?.gt(0.5);
            assert_eq!(fused.to_vec()?, in_steps.to_vec()?);
        }
        Ok(())
    });
}
