//! Runs the examples as a user would, on every device under test. `cargo test` builds them.

mod common;
#[path = "common/running.rs"]
mod running;

use std::path::Path;

use common::each_device;
use gridloom::ErrorKind;
use gridloom::prelude::*;
use image::Rgb;
use running::{assert_succeeded, figures, printed, run};

fn passes_everywhere(example: &str) {
    each_device(|device| {
        assert_succeeded(&run(example, device, tempfile::tempdir()?.path(), &[]));
        Ok(())
    });
}

fn colours_of(path: &Path) -> std::collections::BTreeSet<[u8; 3]> {
    image::open(path).unwrap().into_rgb8().pixels().map(|pixel| pixel.0).collect()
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
