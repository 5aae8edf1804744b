//! Runs the examples as a user would.

#[path = "../../../gridloom/tests/common/running.rs"]
mod running;

use self::running::{figures, printed};
use crate::common::each_device;

#[test]
fn thorough_conjugate_gradient_converges_to_each_precision() {
    each_device(|device| {
        let text = printed("conjugate_gradient", device, tempfile::tempdir()?.path(), &[]);
        let residuals = figures(&text, "residual");
        assert_eq!(residuals.len(), 1 + usize::from(device.limits().has_f64()), "{text}");
        assert!(residuals.iter().zip([1e-5, 1e-13]).all(|(got, most)| *got < most), "{text}");
        Ok(())
    });
}

#[test]
fn thorough_page_rank_gives_the_known_shares() {
    each_device(|device| {
        let folder = tempfile::tempdir()?;
        assert!(printed("page_rank", device, folder.path(), &[]).contains("\npage      1 "));

        // Pages 1 and 3 link to page 2, which links nowhere. They get 1, 1 + 2 * 0.85 and 1 visits.
        let web = "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n3 2\n";
        std::fs::write(folder.path().join("web.mtx"), web)?;
        let text = printed("page_rank", device, folder.path(), &["web.mtx"]);
        assert!(
            text.contains("page      2 57.447%") && text.contains("page      3 21.277%"),
            "{text}"
        );
        Ok(())
    });
}

#[test]
fn thorough_principal_components_remove_most_of_the_noise() {
    each_device(|device| {
        let folder = tempfile::tempdir()?;
        let errors = figures(&printed("principal_components", device, folder.path(), &[]), "Error");
        assert!(errors[1] < errors[0] / 4.0, "{errors:?}");
        assert!(image::open(folder.path().join("faces.png")).is_ok());
        Ok(())
    });
}
