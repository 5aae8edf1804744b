//! Fitting a homography to pairs of points, many of which are false.
//!
//! The host makes a guess from each of many sets of four pairs. The device counts how many pairs
//! each guess explains, in one fused reduction. The host then refines the best.

use std::array::from_fn;

use gridloom::prelude::*;
use gridloom::{Error, ErrorKind, Result};

use super::Homography;
use super::warp::Mapping;
use crate::errors::{check_positive, shape_error};

/// With one pair in four true, all of these miss about once in ten million.
const GUESSES: usize = 4096;
const REFINEMENTS: usize = 4;
/// Below this share of the largest coefficient, a pivot means that the points lie on a line.
const LEAST_PIVOT: f64 = 1e-10;

type Point = [f64; 2];

pub fn estimate(
    from: &Expr<f32>,
    to: &Expr<f32>,
    tolerance: f64,
) -> Result<(Homography, Array<bool>)> {
    check_positive(tolerance, "the tolerance")?;
    let shapes = (from.shape()?, to.shape()?);
    if !matches!(shapes.0, [(4..), 2]) || shapes.0 != shapes.1 {
        return Err(shape_error(format!(
            "a homography needs four pairs of points or more, not shapes {shapes:?}"
        )));
    }
    let pairs = Expr::concatenate(1, [from, to]).eval()?;
    let (device, pairs) = (pairs.device(), Array::<[f32; 4]>::from_scalars(&pairs)?);
    let points: Vec<[Point; 2]> =
        pairs.to_vec()?.iter().map(|it| from_fn(|i| from_fn(|j| it[2 * i + j].into()))).collect();
    let supporters = |guesses: &[Homography]| {
        let mappings: Vec<_> = guesses.iter().map(|guess| guess.mapping().cast()).collect();
        let mappings = Array::from_slice(device, &mappings)?.insert_axis(1);
        Ok::<_, Error>(explains::map(mappings, &pairs, tolerance as f32))
    };
    let disagreement = || {
        let message = format!(
            "the {} pairs of points agree on no homography to within {tolerance}",
            points.len()
        );
        Error::new(ErrorKind::Convergence, message)
    };

    let mut rng = fastrand::Rng::with_seed(0);
    let mut four = || from_fn::<_, 4, _>(|_| points[rng.usize(..points.len())]);
    let guesses: Vec<_> = (0..GUESSES).filter_map(|_| fit(&four())).collect();
    if guesses.is_empty() {
        return Err(disagreement());
    }
    let mut best = guesses[supporters(&guesses)?.count_axis(1).argmax().item()? as usize];
    for _ in 0..REFINEMENTS {
        let supporting = points.iter().zip(supporters(&[best])?.to_vec()?).filter(|it| it.1);
        best = fit(&Vec::from_iter(supporting.map(|it| *it.0))).ok_or_else(disagreement)?;
    }

    // Any four pairs explain themselves, and the best of many guesses wins some more by chance.
    let spread = centring(&points, 1).map_or(f64::INFINITY, |it| it.matrix()[2][2]);
    let by_chance = points.len() as f64 * (tolerance / spread).powi(2);
    let inliers = supporters(&[best])?.flatten().eval()?;
    if (inliers.count().item()? as f64) < (8.0 + 4.0 * by_chance).min((2 + points.len() / 2) as f64)
    {
        return Err(disagreement());
    }
    Ok((best, inliers))
}

#[device_fn]
fn explains(guess: Mapping<f32, 2>, [y, x, to_y, to_x]: [f32; 4], tolerance: f32) -> bool {
    let [y, x] = guess.apply([y, x]);
    (y - to_y) * (y - to_y) + (x - to_x) * (x - to_x) <= tolerance * tolerance
}

/// The direct linear transform, by least squares. With both sets of points centred and scaled, the
/// equations are well conditioned, and the matrix's last element can be taken as 1.
fn fit(pairs: &[[Point; 2]]) -> Option<Homography> {
    let (from, to) = (centring(pairs, 0)?, centring(pairs, 1)?);
    let mut normal = [[0.0; 9]; 8];
    for pair in pairs {
        let ([y, x], [v, u]) = (from.apply(pair[0]), to.apply(pair[1]));
        let for_row = [y, x, 1.0, 0.0, 0.0, 0.0, -v * y, -v * x, v];
        let for_column = [0.0, 0.0, 0.0, y, x, 1.0, -u * y, -u * x, u];
        normal = from_fn(|i| {
            from_fn(|j| normal[i][j] + for_row[i] * for_row[j] + for_column[i] * for_column[j])
        });
    }
    let h = solved(normal)?;
    let centred =
        Homography::new([[h[0], h[1], h[2]], [h[3], h[4], h[5]], [h[6], h[7], 1.0]]).ok()?;
    // A guess that flattens the plane would explain every pair that ends on one line.
    let is_flat = centred.inverse().matrix().iter().flatten().any(|it| it.abs() > 1e4);
    (!is_flat).then(|| from.then(&centred).then(&to.inverse()))
}

/// Moves the mean of one `side` of the pairs to zero, and their mean distance from it to one.
fn centring(pairs: &[[Point; 2]], side: usize) -> Option<Homography> {
    let mean = |of: &dyn Fn(Point) -> f64| {
        pairs.iter().map(|pair| of(pair[side])).sum::<f64>() / pairs.len() as f64
    };
    let (y, x) = (mean(&|point| point[0]), mean(&|point| point[1]));
    let spread = mean(&|point| (point[0] - y).hypot(point[1] - x));
    Homography::new([[1.0, 0.0, -y], [0.0, 1.0, -x], [0.0, 0.0, spread]]).ok()
}

/// Gauss-Jordan elimination, which needs no pivoting for normal equations.
fn solved(mut rows: [[f64; 9]; 8]) -> Option<[f64; 8]> {
    let largest = (0..8).map(|k| rows[k][k]).fold(0.0, f64::max);
    for k in 0..8 {
        let pivot = Some(rows[k][k]).filter(|&pivot| pivot > LEAST_PIVOT * largest)?;
        let unit = rows[k].map(|it| it / pivot);
        rows =
            from_fn(|i| if i == k { unit } else { from_fn(|j| rows[i][j] - rows[i][k] * unit[j]) });
    }
    Some(rows.map(|row| row[8]))
}
