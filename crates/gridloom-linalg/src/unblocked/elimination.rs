//! LU, Cholesky and substitution.
//!
//! Each element is finished by one dot product. Such an inner loop stores nothing,
//! so a GPU can have many loads in flight.

use gridloom::prelude::*;

use super::{Matrix, Team};
use crate::Scalar;
use crate::scalar::{conjugate, divided, from_real, largest_part, quotient, real_part};

/// Which half of a square matrix to read. The other half may hold anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Element)]
pub enum Triangle {
    /// The diagonal and what is below it.
    Lower,
    /// The diagonal and what is above it.
    Upper,
    /// What is below the diagonal, which is taken to be all ones.
    UnitLower,
    /// What is above the diagonal, which is taken to be all ones.
    UnitUpper,
}

#[device_fn]
impl Triangle {
    pub(crate) fn is_upper(self) -> bool {
        matches!(self, Self::Upper | Self::UnitUpper)
    }

    pub(crate) fn is_unit(self) -> bool {
        matches!(self, Self::UnitLower | Self::UnitUpper)
    }
}

/// Overwrites `a` with L below the diagonal and U on and above it, by Crout's method with partial
/// pivoting. Every member is told of the two rows that each step has `swapped`.
#[device_fn]
pub fn lu<T: Scalar, A: Matrix<T>>(team: Team, a: &mut A, mut swapped: impl FnMut(usize, usize)) {
    let (rows, columns) = (a.rows(), a.columns());
    for k in 0..rows.min(columns) {
        let (mut largest, mut its_row) = (T::Real::ZERO, k as u32);
        team.share(k, rows, |row| {
            let candidate = eliminate(a, row, k, k);
            if largest_part(candidate) > largest {
                (largest, its_row) = (largest_part(candidate), row as u32);
            }
        });
        let has_pivot = largest == team.greatest(largest);
        let pivot_row = team.least(if has_pivot { its_row } else { u32::MAX }) as usize;
        team.sync();
        a.swap_rows(team, k, pivot_row);
        swapped(k, pivot_row);
        team.sync();

        team.share(k + 1, columns, |column| {
            eliminate(a, k, column, k);
        });
        let pivot = a.at(k, k);
        if pivot != T::ZERO {
            team.share(k + 1, rows, |row| a.set(row, k, quotient(a.at(row, k), pivot)));
        }
        team.sync();
    }
}

/// Applies the first `steps` steps of elimination to one element, and gives it.
#[device_fn]
fn eliminate<T: Scalar, A: Matrix<T>>(a: &mut A, row: usize, column: usize, steps: usize) -> T {
    let mut element = a.at(row, column);
    for k in 0..steps {
        element -= a.at(row, k) * a.at(k, column);
    }
    a.set(row, column, element);
    element
}

/// Overwrites the lower triangle of `a` with its factor, and says whether it is positive definite.
#[device_fn]
pub fn cholesky<T: Scalar, A: Matrix<T>>(team: Team, a: &mut A) -> bool {
    let (order, mut is_definite) = (a.rows(), true);
    for k in 0..order {
        team.share(k, order, |row| {
            let mut element = a.at(row, k);
            for column in 0..k {
                element -= a.at(row, column) * conjugate(a.at(k, column));
            }
            a.set(row, k, element);
        });
        team.sync();
        let pivot = real_part(a.at(k, k));
        is_definite &= (pivot > T::Real::ZERO) & pivot.is_finite();
        let root = pivot.sqrt();
        team.sync();
        team.share(k, order, |row| {
            a.set(row, k, if row == k { from_real(root) } else { divided(a.at(row, k), root) })
        });
        team.sync();
    }
    is_definite
}

/// Overwrites the first `order` rows of `x` with the solutions of a triangular system, and says
/// whether its diagonal has no zero.
#[device_fn]
pub fn substitute<T: Scalar, X: Matrix<T>>(
    team: Team,
    (triangle, order): (Triangle, usize),
    coefficient: impl Fn(usize, usize) -> T,
    x: &mut X,
) -> bool {
    let columns = x.columns();
    let unknown = |step: usize| if triangle.is_upper() { order - 1 - step } else { step };
    let solved = |element: T, k: usize| {
        if triangle.is_unit() { element } else { quotient(element, coefficient(k, k)) }
    };
    if !team.is_group || 4 * columns >= order {
        team.share(0, columns, |column| {
            for step in 0..order {
                let row = unknown(step);
                let (start, end) = if triangle.is_upper() { (row + 1, order) } else { (0, row) };
                let mut element = x.at(row, column);
                for k in start..end {
                    element -= coefficient(row, k) * x.at(k, column);
                }
                x.set(row, column, solved(element, row));
            }
        });
        team.sync();
    } else {
        // Too few columns to share, so the team takes each unknown out of the rows that are left.
        for step in 0..order {
            let k = unknown(step);
            team.share(0, columns, |column| x.set(k, column, solved(x.at(k, column), k)));
            team.sync();
            team.share(step + 1, order, |later| {
                let row = unknown(later);
                for column in 0..columns {
                    x.set(row, column, x.at(row, column) - coefficient(row, k) * x.at(k, column));
                }
            });
            team.sync();
        }
    }
    triangle.is_unit() || (0..order).fold(true, |all, k| all & (coefficient(k, k) != T::ZERO))
}

/// Overwrites `x` with the solutions of `a x = x`, and says whether `a` is regular.
#[device_fn]
pub fn solve<T: Scalar, A: Matrix<T>, X: Matrix<T>>(team: Team, a: &mut A, x: &mut X) -> bool {
    lu(team, a, |upper, lower| x.swap_rows(team, upper, lower));
    substitute(team, (Triangle::UnitLower, a.rows()), |row, column| a.at(row, column), x);
    substitute(team, (Triangle::Upper, a.rows()), |row, column| a.at(row, column), x)
}
