//! Test matrices, of the kinds that LAPACK's tests use.

use gridloom::prelude::*;
use gridloom_linalg::Scalar;

use crate::host::{C, Matrix, epsilon, narrow, widen};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Random,
    Diagonal,
    /// Its singular values fall evenly, on a logarithmic scale, to the root of epsilon.
    IllConditioned,
    /// It has two distinct singular values.
    Repeated,
    /// The squares of its elements overflow.
    Huge,
    /// They underflow.
    Tiny,
    /// Its rows and columns have very different sizes.
    Graded,
    HalfRank,
    Ones,
    Zero,
}

use Kind::*;

pub const REGULAR: [Kind; 7] = [Random, Diagonal, IllConditioned, Repeated, Huge, Tiny, Graded];
pub const ALL: [Kind; 10] =
    [Random, Diagonal, IllConditioned, Repeated, Huge, Tiny, Graded, HalfRank, Ones, Zero];

pub struct Maker {
    random: fastrand::Rng,
    is_complex: bool,
    epsilon: f64,
    huge: f64,
    round: fn(C) -> C,
}

impl Maker {
    /// Its matrices are exact in `T`.
    pub fn new<T: Scalar>(seed: usize) -> Self {
        let (random, huge) =
            (fastrand::Rng::with_seed(seed as u64), T::Real::MAX.to_f64().powf(0.7));
        let round = |z| widen(narrow::<T>(z));
        Self { random, is_complex: T::IS_COMPLEX, epsilon: epsilon::<T>(), huge, round }
    }

    pub fn random(&mut self, rows: usize, columns: usize) -> Matrix {
        Matrix::from_fn(rows, columns, |_, _| {
            let [re, im] = [(); 2].map(|()| 2.0 * self.random.f64() - 1.0);
            (self.round)(C::new(re, if self.is_complex { im } else { 0.0 }))
        })
    }

    pub fn general(&mut self, kind: Kind, rows: usize, columns: usize) -> Matrix {
        let order = rows.min(columns);
        let plain = match self.spectrum(kind, order) {
            Some(values) => {
                let (u, v) = (self.orthonormal(rows, order), self.orthonormal(columns, order));
                &(&u * &values) * &v.adjoint()
            }
            None => self.random(rows, columns),
        };
        self.finished(kind, &plain)
    }

    /// Unless it `is_definite`, its eigenvalues have both signs.
    pub fn hermitian(&mut self, kind: Kind, order: usize, is_definite: bool) -> Matrix {
        let usual = Matrix::diagonal(
            &(0..order).map(|_| C::from(0.1 + self.random.f64())).collect::<Vec<_>>(),
        );
        let values = self.spectrum(kind, order).unwrap_or(usual);
        let values = values.map(|i, _, z| if is_definite || i % 3 > 0 { z } else { -z });
        let q = self.orthonormal(order, order);
        let whole = self.finished(kind, &(&(&q * &values) * &q.adjoint()));
        whole.map(|i, j, z| match i.cmp(&j) {
            std::cmp::Ordering::Less => whole.at(j, i).conj(),
            std::cmp::Ordering::Equal => z.re.into(),
            std::cmp::Ordering::Greater => z,
        })
    }

    fn spectrum(&self, kind: Kind, order: usize) -> Option<Matrix> {
        let value = |k: usize| match kind {
            IllConditioned => Some(self.epsilon.sqrt().powf(k as f64 / order as f64)),
            Repeated => Some(if k.is_multiple_of(2) { 1.0 } else { 3.0 }),
            HalfRank => Some(if k < order / 2 { 1.0 + k as f64 / order as f64 } else { 0.0 }),
            _ => None,
        };
        let values: Option<Vec<_>> = (0..order).map(|k| value(k).map(C::from)).collect();
        values.map(|values| Matrix::diagonal(&values))
    }

    fn finished(&self, kind: Kind, plain: &Matrix) -> Matrix {
        let grade = |k: usize| self.epsilon.sqrt().powf((k * 7 % 11) as f64 / 10.0);
        plain.map(|i, j, z| {
            (self.round)(match kind {
                Diagonal if i != j => C::ZERO,
                Huge => z * self.huge,
                Tiny => z / self.huge,
                Graded => z * grade(i) * grade(j),
                Ones => C::ONE,
                Zero => C::ZERO,
                _ => z,
            })
        })
    }

    /// The first columns of a product of three reflections.
    fn orthonormal(&mut self, rows: usize, columns: usize) -> Matrix {
        let start = Matrix::from_fn(rows, columns, |i, j| if i == j { C::ONE } else { C::ZERO });
        (0..3).fold(start, |q, _| {
            let v = self.random(rows, 1);
            let squared: f64 = v.elements.iter().map(C::norm_sqr).sum();
            &q - &(&v.map(|_, _, z| z * 2.0 / squared) * &(&v.adjoint() * &q))
        })
    }
}
