//! QR by Householder reflections, in LAPACK's form.
//!
//! Step `k` applies the adjoint of `I - tau v vᴴ`, where `v` is 1 in row `k` and its lower rows are
//! kept under the diagonal of column `k`. R has a real diagonal.

use gridloom::prelude::*;

use super::{Matrix, Team};
use crate::Scalar;
use crate::scalar::{
    conjugate, divided, from_real, larger, largest_part, magnitude_squared, quotient, scale_for,
    scaled,
};

/// Overwrites `a` with R and the reflections, and tells the leader of each step's `tau`.
#[device_fn]
pub fn triangularise<T: Scalar, A: Matrix<T>>(
    team: Team,
    a: &mut A,
    mut found: impl FnMut(usize, T),
) {
    let columns = a.columns();
    for k in 0..a.rows().min(columns) {
        let tau = make_reflection(team, a, k);
        if team.is_leader() {
            found(k, tau);
        }
        reflect(team, a, k, conjugate(tau), columns);
    }
}

/// Overwrites the reflections with the first columns of Q, which is their product.
#[device_fn]
pub fn form_q<T: Scalar, A: Matrix<T>>(team: Team, a: &mut A, tau_of: impl Fn(usize) -> T) {
    let (rows, steps) = (a.rows(), a.rows().min(a.columns()));
    for k in (0..steps).rev() {
        let tau = tau_of(k);
        reflect(team, a, k, tau, steps);
        team.share(0, rows, |row| {
            let identity = if row == k { T::ONE } else { T::ZERO };
            a.set(row, k, if row < k { T::ZERO } else { identity - tau * direction(a, row, k) });
        });
        team.sync();
    }
}

#[device_fn]
fn direction<T: Scalar, A: Matrix<T>>(a: &A, row: usize, k: usize) -> T {
    if row == k { T::ONE } else { a.at(row, k) }
}

/// Turns column `k` into the reflection that zeroes it under the diagonal, and gives `tau`.
#[device_fn]
fn make_reflection<T: Scalar, A: Matrix<T>>(team: Team, a: &mut A, k: usize) -> T {
    let (rows, zero) = (a.rows(), T::Real::ZERO);
    let (mut largest, mut tail) = (zero, zero);
    team.share(k, rows, |row| largest = larger(largest, largest_part(a.at(row, k))));
    let scale = scale_for(team.greatest(largest));
    team.share(k + 1, rows, |row| tail += magnitude_squared(scaled(a.at(row, k), scale)));
    let (head, tail) = (scaled(a.at(k, k), scale), team.total(tail));
    team.sync();

    let (re, im) = head.parts();
    let mut tau = T::ZERO;
    if (tail != zero) | (im != zero) {
        let diagonal = -(magnitude_squared(head) + tail).sqrt().copysign(re);
        let leading = head - from_real(diagonal);
        let factor = quotient(T::ONE, leading);
        tau = divided(-leading, diagonal);
        team.share(k, rows, |row| {
            let below = scaled(a.at(row, k), scale) * factor;
            a.set(row, k, if row == k { from_real(diagonal / scale) } else { below });
        });
    }
    team.sync();
    tau
}

/// Applies reflection `k` to the columns between `k` and `end`.
#[device_fn]
fn reflect<T: Scalar, A: Matrix<T>>(team: Team, a: &mut A, k: usize, tau: T, end: usize) {
    let rows = a.rows();
    for column in k + 1..end {
        let mut along = T::ZERO;
        team.share(k, rows, |row| along += conjugate(direction(a, row, k)) * a.at(row, column));
        let along = tau * team.total(along);
        team.share(k, rows, |row| {
            a.set(row, column, a.at(row, column) - direction(a, row, k) * along)
        });
    }
    team.sync();
}
