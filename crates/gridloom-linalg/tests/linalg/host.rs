//! Plain matrices in double precision, to check results with.

use std::ops::{Mul, Sub};

use gridloom::Result;
use gridloom::prelude::*;
use gridloom_linalg::Scalar;

pub type C = Complex<f64>;

/// LAPACK's tests pass a result whose scaled error is under this.
const THRESHOLD: f64 = 30.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub elements: Vec<C>,
}

pub fn widen<T: Scalar>(z: T) -> C {
    let (re, im) = z.parts();
    C::new(re.to_f64(), im.to_f64())
}

pub fn narrow<T: Scalar>(z: C) -> T {
    T::from_parts(T::Real::of(z.re), T::Real::of(z.im))
}

/// LAPACK's epsilon, which is half of Rust's.
pub fn epsilon<T: Scalar>() -> f64 {
    T::Real::EPSILON.to_f64() / 2.0
}

/// Asserts that `error` is a modest number of epsilons of `scale`.
#[track_caller]
pub fn assert_small<T: Scalar>(what: &str, error: f64, scale: f64) {
    let ratio = if error == 0.0 { 0.0 } else { error / scale / epsilon::<T>() };
    assert!(ratio < THRESHOLD, "{what} in {}: a ratio of {ratio}", std::any::type_name::<T>());
}

impl Matrix {
    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut element: impl FnMut(usize, usize) -> C,
    ) -> Self {
        let elements = (0..rows * columns).map(|at| element(at / columns, at % columns)).collect();
        Self { rows, columns, elements }
    }

    pub fn diagonal(values: &[C]) -> Self {
        Self::from_fn(values.len(), values.len(), |i, j| if i == j { values[i] } else { C::ZERO })
    }

    pub fn identity(order: usize) -> Self {
        Self::diagonal(&vec![C::ONE; order])
    }

    /// Each matrix of a batch.
    pub fn read<T: Scalar>(batch: &Expr<T>) -> Result<Vec<Self>> {
        let &[ref leading @ .., rows, columns] = batch.shape()? else { panic!("not a matrix") };
        let mut elements = batch.to_vec()?.into_iter().map(widen);
        let next = |_| Self::from_fn(rows, columns, |_, _| elements.next().unwrap());
        Ok((0..leading.iter().product()).map(next).collect())
    }

    /// Each vector along the last axis.
    pub fn read_rows<T: Scalar>(vectors: &Expr<T>) -> Result<Vec<Vec<C>>> {
        let rows = Self::read(&vectors.insert_axis(vectors.shape()?.len()))?;
        Ok(rows.into_iter().map(|row| row.elements).collect())
    }

    pub fn upload<T: Scalar>(device: &Device, batch: &[Self]) -> Result<Array<T>> {
        let elements: Vec<T> =
            batch.iter().flat_map(|it| &it.elements).map(|&z| narrow(z)).collect();
        Array::from_shape(device, [batch.len(), batch[0].rows, batch[0].columns], &elements)
    }

    pub fn at(&self, row: usize, column: usize) -> C {
        self.elements[row * self.columns + column]
    }

    pub fn map(&self, change: impl Fn(usize, usize, C) -> C) -> Self {
        Self::from_fn(self.rows, self.columns, |i, j| change(i, j, self.at(i, j)))
    }

    pub fn adjoint(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |i, j| self.at(j, i).conj())
    }

    /// The greatest sum of a column's magnitudes, or NaN.
    pub fn norm(&self) -> f64 {
        let column = |j| (0..self.rows).map(|i| self.at(i, j).norm()).sum::<f64>();
        (0..self.columns).map(column).fold(0.0, Real::maximum)
    }

    pub fn longest(&self) -> f64 {
        self.rows.max(self.columns) as f64
    }

    pub fn is_upper(&self) -> bool {
        *self == self.map(|i, j, z| if i <= j { z } else { C::ZERO })
    }

    #[track_caller]
    pub fn assert_orthonormal<T: Scalar>(&self, what: &str) {
        let error = &(&self.adjoint() * self) - &Self::identity(self.columns);
        assert_small::<T>(&format!("the orthogonality of {what}"), error.norm(), self.longest());
    }

    #[track_caller]
    pub fn assert_rebuilt_by<T: Scalar>(&self, what: &str, product: &Self) {
        assert_small::<T>(what, (self - product).norm() / self.longest().max(1.0), self.norm());
    }

    #[track_caller]
    pub fn assert_solved<T: Scalar>(&self, what: &str, x: &Self, b: &Self) {
        let residual = (&(self * x) - b).norm();
        assert_small::<T>(what, residual, self.norm() * x.norm() * self.longest());
    }
}

impl Mul for &Matrix {
    type Output = Matrix;

    fn mul(self, right: Self) -> Matrix {
        assert_eq!(self.columns, right.rows);
        // The CPU device's product is tested elsewhere, and is fast in a debug build.
        let on_device =
            |it: &Matrix| Array::from_shape(&Device::cpu(), [it.rows, it.columns], &it.elements);
        let elements = on_device(self).unwrap().matmul(on_device(right).unwrap()).to_vec().unwrap();
        Matrix { rows: self.rows, columns: right.columns, elements }
    }
}

impl Sub for &Matrix {
    type Output = Matrix;

    fn sub(self, right: Self) -> Matrix {
        assert_eq!((self.rows, self.columns), (right.rows, right.columns));
        self.map(|i, j, z| z - right.at(i, j))
    }
}
