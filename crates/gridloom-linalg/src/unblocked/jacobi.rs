//! Eigenvalues and singular values by Jacobi's rotations.
//!
//! A sweep meets every pair of columns once, as in a round-robin tournament. The pairs of a round
//! share no column, so a team takes them side by side. Five columns play these rounds:
//!
//! ```text
//! 1-4 2-3    2-0 3-4    3-1 4-0    4-2 0-1    0-3 1-2
//! ```

use gridloom::prelude::*;

use super::householder::{form_q, triangularise};
use super::{Matrix, Team, for_each_element, set_identity};
use crate::Scalar;
use crate::failure::Failure;
use crate::scalar::{
    absolute, conjugate, from_real, larger, largest_part, magnitude_squared, real_part, scale_for,
    scaled, smaller,
};

/// Convergence is quadratic, and seldom takes more than ten.
const MOST_SWEEPS: usize = 60;

/// The number of rows in `workspace`, which has as many columns as the matrix.
pub const WORKSPACE_ROWS: usize = 3;
/// The row that ends up with the eigenvalues or singular values.
pub const VALUES: usize = 0;
const COSINES: usize = 1;
const SINES: usize = 2;
const TAUS: usize = 1;
const SIGNS: usize = 2;

/// Finds the eigenvalues of the Hermitian `a` in ascending order, and their vectors, unless
/// `vectors` has no rows.
#[device_fn]
pub fn eigh<T: Scalar, A: Matrix<T>, V: Matrix<T>, W: Matrix<T>>(
    team: Team,
    a: &mut A,
    vectors: &mut V,
    workspace: &mut W,
) -> Option<Failure> {
    let (order, largest) = (a.rows(), normalise(team, a));
    set_identity(team, vectors);
    // The diagonal is kept apart, where an exact formula updates it.
    team.share(0, order, |k| workspace.set(VALUES, k, from_real(real_part(a.at(k, k)))));
    team.sync();

    let floor = T::Real::MIN_POSITIVE / T::Real::EPSILON;
    let has_converged = sweep(team, order, largest.is_finite(), |round| {
        let mut has_rotated = false;
        for_each_pair(team, order, round, |p, q| {
            let (first, second) =
                (real_part(workspace.at(VALUES, p)), real_part(workspace.at(VALUES, q)));
            let negligible = T::Real::EPSILON * absolute(first).sqrt() * absolute(second).sqrt();
            let mut sine = T::ZERO;
            if largest_part(a.at(p, q)) > larger(negligible, floor) {
                let rotation = Rotation::new(first, a.at(p, q), second);
                rotation.turn_columns(a, p, q);
                rotation.turn_columns(vectors, p, q);
                workspace.set(VALUES, p, from_real(first - rotation.shift));
                workspace.set(VALUES, q, from_real(second + rotation.shift));
                workspace.set(COSINES, p, from_real(rotation.cosine));
                (sine, has_rotated) = (rotation.sine, true);
            }
            workspace.set(SINES, p, sine);
        });
        for_each_pair(team, order, round, |p, q| {
            let sine = workspace.at(SINES, p);
            if sine != T::ZERO {
                let cosine = real_part(workspace.at(COSINES, p));
                for column in 0..order {
                    let (x, y) = turn(cosine, conjugate(sine), a.at(p, column), a.at(q, column));
                    a.set(p, column, x);
                    a.set(q, column, y);
                }
                a.set(p, q, T::ZERO);
                a.set(q, p, T::ZERO);
            }
        });
        has_rotated
    });

    sort(team, workspace, false, |p, q| swap_columns(vectors, p, q));
    conclude(team, workspace, largest, has_converged)
}

/// Finds the singular values of `a`, which is not wide, in descending order. Unless `right` has
/// no rows, it gets the right singular vectors, and `a` the left ones.
#[device_fn]
pub fn svd<T: Scalar, A: Matrix<T>, V: Matrix<T>, W: Matrix<T>>(
    team: Team,
    a: &mut A,
    right: &mut V,
    workspace: &mut W,
) -> Option<Failure> {
    let (rows, columns, largest) = (a.rows(), a.columns(), normalise(team, a));
    set_identity(team, right);

    let epsilon = T::Real::EPSILON;
    let tolerance = epsilon * T::Real::of(rows).sqrt();
    let has_converged = sweep(team, columns, largest.is_finite(), |round| {
        let mut has_rotated = false;
        for_each_pair(team, columns, round, |p, q| {
            let (first, between, second) = gram(a, p, q);
            // A column of pure rounding error never becomes orthogonal, so skip it to converge.
            let is_noise = smaller(first, second).sqrt() < epsilon * epsilon;
            if !is_noise & (largest_part(between) > tolerance * first.sqrt() * second.sqrt()) {
                let rotation = Rotation::new(first, between, second);
                rotation.turn_columns(a, p, q);
                rotation.turn_columns(right, p, q);
                has_rotated = true;
            }
        });
        has_rotated
    });

    team.share(0, columns, |k| workspace.set(VALUES, k, from_real(gram(a, k, k).0.sqrt())));
    team.sync();
    sort(team, workspace, true, |p, q| {
        swap_columns(a, p, q);
        swap_columns(right, p, q);
    });
    if right.rows() > 0 {
        orthonormalise(team, a, workspace);
    }
    conclude(team, workspace, largest, has_converged)
}

/// Scales orthogonal columns to unit length. QR does that, and also finds a direction for a column
/// of zeros or of noise.
#[device_fn]
fn orthonormalise<T: Scalar, A: Matrix<T>, W: Matrix<T>>(team: Team, a: &mut A, workspace: &mut W) {
    let shape = [a.rows(), a.columns()];
    triangularise(team, a, |k, tau| workspace.set(TAUS, k, tau));
    team.share(0, shape[1], |k| {
        workspace.set(SIGNS, k, from_real(T::Real::ONE.copysign(real_part(a.at(k, k)))))
    });
    team.sync();
    form_q(team, a, |k| workspace.at(TAUS, k));
    for_each_element(team, shape, |row, column| {
        a.set(row, column, scaled(a.at(row, column), real_part(workspace.at(SIGNS, column))))
    });
}

/// Scales `a` so that its squares stay in range, and gives the size that its largest element had.
#[device_fn]
fn normalise<T: Scalar, A: Matrix<T>>(team: Team, a: &mut A) -> T::Real {
    let (shape, mut largest) = ([a.rows(), a.columns()], T::Real::ZERO);
    for_each_element(team, shape, |row, column| {
        largest = larger(largest, largest_part(a.at(row, column)))
    });
    let largest = team.greatest(largest);
    let scale = scale_for(largest);
    for_each_element(team, shape, |row, column| {
        a.set(row, column, scaled(a.at(row, column), scale))
    });
    team.sync();
    largest
}

/// Undoes [`normalise`] for the values, and says what went wrong.
#[device_fn]
fn conclude<T: Scalar, W: Matrix<T>>(
    team: Team,
    workspace: &mut W,
    largest: T::Real,
    has_converged: bool,
) -> Option<Failure> {
    let scale = scale_for(largest).recip();
    team.share(0, workspace.columns(), |k| {
        workspace.set(VALUES, k, scaled(workspace.at(VALUES, k), scale))
    });
    team.sync();
    if largest.is_finite() {
        (!has_converged).then_some(Failure::NotConverged)
    } else {
        Some(Failure::NotFinite)
    }
}

/// Plays rounds until a whole sweep rotates nothing, and says whether that came about.
#[device_fn]
fn sweep(team: Team, order: usize, is_finite: bool, mut play: impl FnMut(usize) -> bool) -> bool {
    for _ in 0..MOST_SWEEPS {
        let mut has_rotated = false;
        for round in 0..rounds(order) {
            has_rotated |= play(round);
        }
        if !team.anyone(has_rotated & is_finite) {
            return true;
        }
    }
    false
}

/// The rounds in a sweep, which is also how many columns change seats between rounds. With an even
/// order, the last column keeps its seat.
#[device_fn]
fn rounds(order: usize) -> usize {
    (order.max(1) - 1) | 1
}

#[device_fn]
fn for_each_pair(team: Team, order: usize, round: usize, mut meet: impl FnMut(usize, usize)) {
    let circle = rounds(order);
    let wrapped = |seat: usize| if seat < circle { seat } else { seat - circle };
    team.share(order % 2, order.div_ceil(2), |table| {
        let opposite = if table == 0 { circle } else { wrapped(round + circle - table) };
        meet(wrapped(round + table), opposite)
    });
    team.sync();
}

/// Sorts the values by swapping neighbours, so that no index depends on the data.
#[device_fn]
fn sort<T: Scalar, W: Matrix<T>>(
    team: Team,
    workspace: &mut W,
    descends: bool,
    mut swapped: impl FnMut(usize, usize),
) {
    let order = workspace.columns();
    for round in 0..order {
        team.share(0, (order - round % 2) / 2, |pair| {
            let p = 2 * pair + round % 2;
            let (first, second) = (workspace.at(VALUES, p), workspace.at(VALUES, p + 1));
            let (x, y) = (real_part(first), real_part(second));
            if if descends { x < y } else { x > y } {
                workspace.set(VALUES, p, second);
                workspace.set(VALUES, p + 1, first);
                swapped(p, p + 1);
            }
        });
        team.sync();
    }
}

#[device_fn]
fn swap_columns<T: Scalar, A: Matrix<T>>(a: &mut A, p: usize, q: usize) {
    for row in 0..a.rows() {
        let (x, y) = (a.at(row, p), a.at(row, q));
        a.set(row, p, y);
        a.set(row, q, x);
    }
}

/// The inner products `pᴴp`, `pᴴq` and `qᴴq` of columns `p` and `q`.
#[device_fn]
fn gram<T: Scalar, A: Matrix<T>>(a: &A, p: usize, q: usize) -> (T::Real, T, T::Real) {
    let (mut first, mut between, mut second) = (T::Real::ZERO, T::ZERO, T::Real::ZERO);
    for row in 0..a.rows() {
        let (x, y) = (a.at(row, p), a.at(row, q));
        first += magnitude_squared(x);
        between += conjugate(x) * y;
        second += magnitude_squared(y);
    }
    (first, between, second)
}

/// The smaller rotation that makes a Hermitian 2 x 2 matrix diagonal.
struct Rotation<T: Scalar> {
    cosine: T::Real,
    sine: T,
    /// What it takes from the first diagonal element and adds to the second.
    shift: T::Real,
}

#[device_fn]
impl<T: Scalar> Rotation<T> {
    fn new(first: T::Real, between: T, second: T::Real) -> Self {
        let gap = (second - first) * T::Real::of(0.5);
        let scale = scale_for(larger(absolute(gap), largest_part(between)));
        let (gap, coupling) = (gap * scale, scaled(between, scale));
        let radius = (gap * gap + magnitude_squared(coupling)).sqrt();
        let tangent = scaled(coupling, (gap + radius.copysign(gap)).recip());
        let cosine = (T::Real::ONE + magnitude_squared(tangent)).sqrt().recip();
        let shift = real_part(conjugate(tangent) * between);
        Self { cosine, sine: scaled(tangent, cosine), shift }
    }

    fn turn_columns<A: Matrix<T>>(&self, a: &mut A, p: usize, q: usize) {
        for row in 0..a.rows() {
            let (x, y) = turn(self.cosine, self.sine, a.at(row, p), a.at(row, q));
            a.set(row, p, x);
            a.set(row, q, y);
        }
    }
}

#[device_fn]
fn turn<T: Scalar>(cosine: T::Real, sine: T, x: T, y: T) -> (T, T) {
    (scaled(x, cosine) - conjugate(sine) * y, sine * x + scaled(y, cosine))
}
