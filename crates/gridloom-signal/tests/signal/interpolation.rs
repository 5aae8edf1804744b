//! `interp`, and the sampler.

use gridloom::prelude::*;
use gridloom_signal::prelude::*;

use crate::common::each_device;
use crate::harness::{Case, SHAPES, Values, numpy};
use crate::pairs;

#[test]
#[ignore = "needs NumPy and SciPy"]
fn lines_through_knots() {
    let reference = "batched(lambda y: np.interp(at, np.sort(x), y), wide(y), 1)";
    let heights: [&[usize]; 3] = [&[2], &[40], &[3, 9]];
    numpy(reference).values(Values::Moderate).within_largest(4.0).cases(
        &pairs(SHAPES, &heights),
        |case, &(at, y)| {
            let knots = case.input::<f32>("x", &y[y.len() - 1..]).sort(0);
            case.input::<f32>("at", at).interp(knots, case.input::<f32>("y", y))
        },
    );
    let (inf, nan) = (f32::INFINITY, f32::NAN);
    numpy("np.interp(at, [0, 1, 2, 3, 4], y)").cases(
        &[[1.0, inf, inf, -inf, nan], [nan, 2.0, 2.0, 0.0, inf]],
        |case, y| {
            let at = case.given("at", &[10], &[-inf, 0.0, 0.5, 1.0, 1.5, 2.5, 3.0, 3.5, inf, nan]);
            at.interp(Expr::arange(case.device, 5), case.given("y", &[5], y))
        },
    );
}

/// Coordinates on the pixels, between them, and several periods beyond the edges.
fn coordinates(case: &mut Case, rank: usize) -> Expr<f32> {
    case.input_of("at", &[rank, 5, 31], Values::Moderate)
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn grids_with_every_padding() {
    let grids: [(&[usize], usize); 6] =
        [(&[1], 1), (&[7], 1), (&[2, 3], 2), (&[1, 6], 2), (&[2, 6, 5], 2), (&[3, 4, 5], 3)];
    let paddings = [
        (Padding::Constant(2.0), "constant"),
        (Padding::Edge, "edge"),
        (Padding::Wrap, "wrap"),
        (Padding::Reflect, "reflect"),
        (Padding::Symmetric, "symmetric"),
    ];
    let interpolations = [
        (Interpolation::Nearest, "scipy.ndimage.map_coordinates(g, c, order=0)"),
        (Interpolation::Linear, "scipy.ndimage.map_coordinates(g, c, order=1)"),
        (Interpolation::Cubic, "catmull_rom(g, c)"),
    ];
    for (interpolation, sample) in interpolations {
        let padded = "np.pad(grid - 2, 12, mode) + 2";
        let reference = format!(
            "batched(lambda grid: (lambda g, c: {sample})({padded}, wide(at) + 12), wide(grid), len(at))"
        );
        numpy(&reference).values(Values::Moderate).within_largest(8.0).cases(
            &pairs(&grids, &paddings),
            |case, &((shape, rank), (padding, mode))| {
                case.set("mode", mode);
                case.input::<f32>("grid", shape)
                    .map_coordinates(coordinates(case, rank), Sampler::new(interpolation, padding))
            },
        );
    }
}

#[test]
fn coordinates_that_are_far_or_nan_read_nothing_amiss() {
    each_device(|device| {
        let grid = Array::from_slice(device, &[3.0f32, 5.0])?;
        let at = Array::from_shape(device, [1, 4], &[f32::NEG_INFINITY, 1e30, 0.5, f32::NAN])?;
        let read = |grid: &Expr<f32>, interpolation, padding| {
            let values = grid.map_coordinates(&at, Sampler::new(interpolation, padding));
            values.replace_nan(-1.0).to_vec()
        };
        assert_eq!(read(&grid, Interpolation::Nearest, Padding::Edge)?, [3.0, 5.0, 5.0, -1.0]);
        assert_eq!(read(&grid, Interpolation::Cubic, Padding::Symmetric)?, [3.0, 3.0, 4.0, -1.0]);
        assert_eq!(
            read(&grid.slice(s![..0]), Interpolation::Linear, Padding::Constant(7.0))?,
            [7.0, 7.0, 7.0, -1.0]
        );
        let on_elements = Expr::arange(device, 2).insert_axis(0);
        let beside_nans = Sampler::new(Interpolation::Cubic, Padding::Constant(f32::NAN));
        assert_eq!(grid.map_coordinates(on_elements, beside_nans).to_vec()?, [3.0, 5.0]);
        Ok(())
    });
}
