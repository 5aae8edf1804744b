//! PNG and JPEG files.

use std::fs;

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};
use gridloom_image::prelude::*;
use gridloom_image::{ImageFormat, decode_image};

use crate::harness::python;

fn noise<T: Integer>(shape: &[usize]) -> Expr<T> {
    Generator::seeded(4).bits(&Device::cpu(), shape)
}

#[test]
fn a_png_keeps_every_bit_of_every_channel() -> Result<()> {
    let (device, folder) = (Device::cpu(), tempfile::tempdir()?);
    let path = folder.path().join("Größe 1.PNG");
    for channels in 1..=4 {
        let (bytes, words) = (noise::<u8>(&[5, 7, channels]), noise::<u16>(&[5, 7, channels]));
        bytes.save_image(&path)?;
        assert_eq!(load_image(&device, &path)?.shape(), [5, 7, channels]);
        assert_eq!(load_image(&device, &path)?.to_vec()?, bytes.to_vec()?);
        words.save_image(&path)?;
        assert_eq!(load_image_as::<u16>(&device, &path)?.to_vec()?, words.to_vec()?);
        assert_eq!(load_image(&device, &path)?.to_vec()?, words.rescaled::<u8>().to_vec()?);
    }
    let view = noise::<u8>(&[5, 7]).t();
    assert_eq!(
        decode_image::<u8>(&device, &view.encode_image(ImageFormat::Png)?)?.to_vec()?,
        view.to_vec()?
    );
    Ok(())
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn files_as_people_save_them_look_as_they_do_in_pillow() -> Result<()> {
    let (device, folder) = (Device::cpu(), tempfile::tempdir()?);
    python::run_in(folder.path(), "save_as_people_do(folder)");
    let mut count = 0;
    for entry in fs::read_dir(folder.path())? {
        let seen = entry?.path();
        if seen.extension() != Some("seen".as_ref()) {
            continue;
        }
        let path = seen.with_extension("");
        let (ours, theirs) =
            (load_image(&device, &path)?.with_channels(4), load_image(&device, seen)?);
        assert_eq!(ours.shape()?, theirs.shape(), "{}", path.display());
        let worst = (ours.cast::<i32>() - theirs.cast()).abs().max().item()?;
        // Decoders of JPEGs round in their own ways.
        assert!(
            worst <= if path.extension() == Some("png".as_ref()) { 0 } else { 4 },
            "{} is {worst} off",
            path.display()
        );
        count += 1;
    }
    assert_eq!(count, 26);
    Ok(())
}

#[test]
fn a_file_that_is_cut_short_anywhere_is_whole_or_an_error() -> Result<()> {
    let device = Device::cpu();
    for format in [ImageFormat::Png, ImageFormat::Jpeg] {
        let bytes = noise::<u8>(&[20, 24, 3]).encode_image(format)?;
        let whole = decode_image::<u8>(&device, &bytes)?.to_vec()?;
        for len in (0..bytes.len())
            .rev()
            .enumerate()
            .filter(|(cut, _)| *cut < 60 || cut % 23 == 0)
            .map(|it| it.1)
        {
            match decode_image::<u8>(&device, &bytes[..len]) {
                Ok(picture) => {
                    assert!(picture.to_vec()? == whole, "{format:?} at {len} of {}", bytes.len())
                }
                Err(error) => assert_eq!(error.kind(), ErrorKind::Io),
            }
        }
    }
    Ok(())
}

#[test]
fn a_picture_too_large_for_the_device_is_refused_by_its_header() -> Result<()> {
    let small = Device::cpu().limited_to(&Device::cpu().limits().with_allocation_bytes(1000));
    let bytes = noise::<u8>(&[20, 24, 3]).encode_image(ImageFormat::Png)?;
    let error = decode_image::<u8>(&small, &bytes[..100]).unwrap_err();
    assert_eq!((error.kind(), error.to_string().contains("1440 bytes")), (ErrorKind::Limit, true));
    Ok(())
}

#[test]
fn a_failed_save_names_its_cause_and_leaves_the_old_file() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let failures = [
        ("old.jpg", noise::<u8>(&[2, 2, 4]), "opacity"),
        ("old.jpg", noise(&[1, 70_000]), "70000"),
        ("old.png", noise(&[2, 2, 5]), "1 to 4 channels"),
        ("old.png", noise(&[0, 2]), "[0, 2]"),
        ("old.png", noise::<u8>(&[2, 2]) / 0, "zero"),
        ("old.bmp", noise(&[2, 2]), ".png, .jpg"),
    ];
    for (name, picture, cause) in failures {
        let path = folder.path().join(name);
        fs::write(&path, "old")?;
        let message = picture.save_image(&path).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(cause), "{message}");
        assert_eq!(fs::read(&path)?, b"old");
    }
    assert_eq!(fs::read_dir(folder.path())?.count(), 3);
    let missing = folder.path().join("no folder/new.png");
    assert_eq!(noise::<u8>(&[2, 2]).save_image(missing).unwrap_err().kind(), ErrorKind::Io);
    Ok(())
}
