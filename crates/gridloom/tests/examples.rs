//! Runs the examples as a user would, on every device under test. `cargo test` builds them.

mod common;
#[path = "common/running.rs"]
mod running;

use std::path::Path;

use common::each_device;
use gridloom::ErrorKind;
use gridloom::prelude::*;
use image::{ImageFormat, Rgb, RgbImage};
use running::{assert_succeeded, command, figures, printed, run};

fn passes_everywhere(example: &str) {
    each_device(|device| {
        assert_succeeded(&run(example, device, tempfile::tempdir()?.path(), &[]));
        Ok(())
    });
}

fn colours_of(path: &Path) -> std::collections::BTreeSet<[u8; 3]> {
    image::open(path).unwrap().into_rgb8().pixels().map(|pixel| pixel.0).collect()
}

fn noise() -> RgbImage {
    RgbImage::from_fn(64, 64, |x, y| Rgb([(x * y) as u8, (x * x) as u8, (y * 91) as u8]))
}

#[test]
fn first() {
    passes_everywhere("first");
}

#[test]
fn expressions() {
    passes_everywhere("expressions");
}

#[test]
fn graphs() {
    passes_everywhere("graphs");
}

#[test]
fn particles() {
    passes_everywhere("particles");
}

#[kernel]
fn nothing(_x: &[u8]) {}

#[test]
fn work_groups() {
    each_device(|device| {
        let output = run("work_groups", device, tempfile::tempdir()?.path(), &[]);
        // It asks for groups of 64, which a driver may refuse for a kernel.
        match nothing(&Array::zeros(device, [1])?).launch(Grid::new(64).group(64)) {
            Ok(()) => assert_succeeded(&output),
            Err(refusal) => {
                assert_eq!(refusal.kind(), ErrorKind::Limit);
                assert!(String::from_utf8_lossy(&output.stderr).contains("`group_sums`"));
            }
        }
        Ok(())
    });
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
fn thorough_nbody_conserves_energy() {
    each_device(|device| {
        let folder = tempfile::tempdir()?;
        let energies = figures(&printed("nbody", device, folder.path(), &["64"]), "energy");
        assert_eq!(energies.len(), 7);
        assert!(energies.iter().all(|it| (it / energies[0] - 1.0).abs() < 0.01), "{energies:?}");
        assert!(colours_of(&folder.path().join("nbody.png")).len() > 2);
        Ok(())
    });
}

#[test]
fn thorough_option_pricing_agrees_with_the_formula() {
    each_device(|device| {
        let text = printed("option_pricing", device, tempfile::tempdir()?.path(), &[]);
        let numbers = |line: &str| line.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let rows: Vec<Vec<f64>> = text.lines().skip(2).map(numbers).collect();
        assert_eq!(rows[2][..2], [100.0, 11.348]);
        assert!(rows.iter().all(|row| (row[1] - row[2]).abs() < 4.0 * row[3]), "{text}");
        assert!(rows.iter().all(|row| row[3] < 0.05), "{text}");
        Ok(())
    });
}

#[test]
fn thorough_path_tracer_draws_spheres_under_a_sky() {
    each_device(|device| {
        let folder = tempfile::tempdir()?;
        assert_succeeded(&run("path_tracer", device, folder.path(), &["32", "2"]));
        let path = folder.path().join("path_tracer.png");
        let Rgb([red, green, blue]) = image::open(&path).unwrap().into_rgb8()[(16, 0)];
        assert_eq!([red, green], [213, 228], "the top is sky");
        assert!(blue > green && colours_of(&path).len() > 100);
        Ok(())
    });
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
