//! Runs the examples as a user would.

#[path = "../../../gridloom/tests/common/running.rs"]
mod running;

use std::collections::BTreeSet;
use std::path::Path;

use gridloom::prelude::*;
use gridloom_image::prelude::*;
use image::{ImageFormat, Rgb, RgbImage};

use self::running::{assert_succeeded, command, figures, printed, run};
use crate::common::each_device;
use crate::subjects::real;

fn colours_of(path: &Path) -> BTreeSet<[u8; 3]> {
    image::open(path).unwrap().into_rgb8().pixels().map(|pixel| pixel.0).collect()
}

fn noise() -> RgbImage {
    RgbImage::from_fn(64, 64, |x, y| Rgb([(x * y) as u8, (x * x) as u8, (y * 91) as u8]))
}

#[test]
fn thorough_palette_draws_its_own_picture() {
    each_device(|device| {
        let folder = tempfile::tempdir()?;
        let output = run("palette", device, folder.path(), &[]);
        assert_succeeded(&output);
        assert!(String::from_utf8_lossy(&output.stdout).contains(&format!(" on {device} ")));
        assert_eq!(colours_of(&folder.path().join("julia-16-colours.png")).len(), 16);
        Ok(())
    });
}

#[test]
fn thorough_palette_keeps_a_picture_that_has_few_colours() {
    each_device(|device| {
        let folder = tempfile::tempdir()?;
        let stripes = RgbImage::from_fn(31, 9, |x, _| Rgb([(x / 7 * 60) as u8, 9, 200]));
        // The contents decide the format, not the name.
        stripes.save_with_format(folder.path().join("stripes.jpg"), ImageFormat::Png).unwrap();
        assert_succeeded(&run("palette", device, folder.path(), &["stripes.jpg"]));
        let result = image::open(folder.path().join("stripes-16-colours.png")).unwrap();
        assert_eq!(result.into_rgb8(), stripes);
        Ok(())
    });
}

#[test]
fn thorough_palette_spends_no_colour_on_what_is_transparent() -> gridloom::Result<()> {
    let folder = tempfile::tempdir()?;
    let (noise, stripe) = (noise(), |x: u32| [(x * 30) as u8, 9, 200, 255]);
    let hidden = |x, y| [noise[(x, y)][0], noise[(x, y)][1], noise[(x, y)][2], 0];
    let pixel = |x, y| image::Rgba(if x < 8 { stripe(x) } else { hidden(x, y) });
    image::RgbaImage::from_fn(64, 64, pixel).save(folder.path().join("logo.png")).unwrap();
    assert_succeeded(&run("palette", &Device::cpu(), folder.path(), &["logo.png"]));
    let result = image::open(folder.path().join("logo-16-colours.png")).unwrap().into_rgba8();
    assert!((0..8).all(|x| result[(x, 5)].0 == stripe(x)));
    Ok(())
}

#[test]
fn thorough_palette_ends_quietly_if_its_reader_has_gone() -> gridloom::Result<()> {
    let (folder, (reader, writer)) = (tempfile::tempdir()?, std::io::pipe()?);
    drop(reader);
    noise().save(folder.path().join("noise.png")).unwrap();
    let output = command("palette", &Device::cpu(), folder.path())
        .arg("noise.png")
        .stdout(writer)
        .output()?;
    assert_succeeded(&output);
    assert!(output.stderr.is_empty());
    Ok(())
}

#[test]
fn thorough_palette_reads_a_jpeg() -> gridloom::Result<()> {
    let folder = tempfile::tempdir()?;
    noise().save(folder.path().join("noise.jpg")).unwrap();
    assert_succeeded(&run("palette", &Device::cpu(), folder.path(), &["noise.jpg"]));
    assert_eq!(colours_of(&folder.path().join("noise-16-colours.png")).len(), 16);
    Ok(())
}

#[test]
fn palette_refuses_a_missing_or_damaged_file_in_one_line() -> gridloom::Result<()> {
    let folder = tempfile::tempdir()?;
    for name in ["cut.png", "cut.jpg"] {
        let path = folder.path().join(name);
        noise().save(&path).unwrap();
        let bytes = std::fs::read(&path)?;
        std::fs::write(&path, &bytes[..bytes.len() / 2])?;
    }
    std::fs::write(folder.path().join("text.png"), "not a picture")?;

    for name in ["absent.png", "cut.png", "cut.jpg", "text.png"] {
        let output = run("palette", &Device::cpu(), folder.path(), &[name]);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            (output.status.code(), message.lines().count()),
            (Some(1), 1),
            "{name}: {message}"
        );
        assert!(message.starts_with(&format!("error: cannot read {name}: ")), "{message}");
    }
    Ok(())
}

#[test]
fn thorough_spectrum_takes_the_stripes_out() {
    each_device(|device| {
        let folder = tempfile::tempdir()?;
        let errors = figures(&printed("spectrum", device, folder.path(), &[]), "Error");
        assert!(errors[0] > 0.1 && errors[1] < 0.01, "{errors:?}");
        assert!(colours_of(&folder.path().join("spectrum.png")).len() > 100);
        Ok(())
    });
}

#[test]
fn thorough_coins_counts_those_that_it_drew() {
    each_device(|device| {
        let folder = tempfile::tempdir()?;
        assert_eq!(figures(&printed("coins", device, folder.path(), &[]), "Coins"), [14.0]);
        assert!(colours_of(&folder.path().join("coins-counted.png")).len() > 100);
        Ok(())
    });
}

#[test]
#[ignore = "needs SciPy, scikit-image and OpenCV"]
fn coins_counts_those_of_a_photograph() -> gridloom::Result<()> {
    let folder = tempfile::tempdir()?;
    real("whole_coins").save_image(folder.path().join("photo.png"))?;
    assert_eq!(
        figures(&printed("coins", &Device::cpu(), folder.path(), &["photo.png"]), "Coins"),
        [24.0]
    );
    Ok(())
}

#[test]
fn thorough_panorama_joins_the_views_that_it_drew() {
    each_device(|device| {
        let folder = tempfile::tempdir()?;
        let text = printed("panorama", device, folder.path(), &[]);
        assert!(figures(&text, "Difference")[0] < 4.0, "{text}");
        assert!(load_image(device, folder.path().join("panorama.png"))?.shape()[1] > 700);
        Ok(())
    });
}
