//! The generalised minimal residual method.

use gridloom::Result;
use gridloom::prelude::*;

use super::basis::Basis;
use super::solver::{Pass, Request, Settings, solver_methods};
use super::steps_before_a_look;
use crate::Scalar;
use crate::scalar::{conjugate, divided, epsilon, magnitude, quotient};

/// Restarted GMRES, for any square operator. Its residual never grows.
///
/// It is used as [`Cg`](crate::Cg) is. The preconditioner is applied on the right.
pub struct Gmres<'a, T> {
    settings: Settings<'a, T>,
    restart: usize,
}

impl<T> Default for Gmres<'_, T> {
    fn default() -> Self {
        Self { settings: Settings::default(), restart: 30 }
    }
}

solver_methods!(Gmres, "GMRES");

impl<T: Scalar> Gmres<'_, T> {
    /// Starts again after this many steps, and at least one. It keeps a vector for each of them.
    /// The default is 30.
    #[must_use]
    pub fn restart(self, steps: usize) -> Self {
        Self { restart: steps.max(1), ..self }
    }

    fn pass(&self, request: Request<'_, T>) -> Result<Pass<T>> {
        let Request { a, preconditioner, residual, goal, most_steps } = request;
        let (device, len) = (&residual.device().clone(), residual.len());
        let most_steps = most_steps.min(self.restart).min(len);
        let mut basis = Basis::new(device, len, most_steps)?;
        basis.restart(&Array::zeros(device, [0, len])?, Some(residual))?;

        let mut fit = Fit::default();
        while basis.steps() < most_steps && fit.residual() > goal && !fit.has_broken_down {
            let taken = basis.steps();
            for _ in 0..steps_before_a_look(2 * taken).min(most_steps - taken) {
                basis.extend(&a.times(&preconditioner.times(&basis.newest()?)?)?)?;
            }
            for image in basis.read_images()?.chunks(basis.steps() + 1).skip(taken) {
                if fit.residual() > goal && !fit.has_broken_down {
                    fit.add(image);
                }
            }
        }
        let combined = basis.combine(&Array::from_slice(device, &fit.weights())?).eval()?;
        let (steps, met_goal) = (fit.columns.len().max(1), fit.residual() <= goal);
        Ok(Pass { correction: preconditioner.times(&combined)?.into(), steps, met_goal })
    }
}

/// The combination of the basis's images that is nearest to its first vector, found on the host.
///
/// Givens rotations turn each image into a column of a triangular matrix.
struct Fit<T> {
    columns: Vec<Vec<T>>,
    rotations: Vec<[T; 2]>,
    /// The first vector, rotated likewise. Its last element is what cannot be fitted.
    target: Vec<T>,
    /// Whether an image has added nothing to the earlier ones, as happens for a singular operator.
    has_broken_down: bool,
}

impl<T: Scalar> Default for Fit<T> {
    fn default() -> Self {
        Self { columns: vec![], rotations: vec![], target: vec![T::ONE], has_broken_down: false }
    }
}

impl<T: Scalar> Fit<T> {
    fn residual(&self) -> f64 {
        magnitude(self.target[self.columns.len()]).to_f64()
    }

    fn add(&mut self, image: &[T]) {
        let rotate = |pair: &mut [T], [c, s]: [T; 2]| {
            (pair[0], pair[1]) =
                (conjugate(c) * pair[0] + conjugate(s) * pair[1], c * pair[1] - s * pair[0]);
        };
        let length =
            |part: &[T]| part.iter().fold(0.0, |sum: f64, &z| sum.hypot(magnitude(z).to_f64()));
        let k = self.columns.len();
        let mut column = image[..k + 2].to_vec();
        for (row, &rotation) in self.rotations.iter().enumerate() {
            rotate(&mut column[row..], rotation);
        }
        let new = length(&column[k..]);
        if new <= epsilon::<T>() * length(&column) {
            self.has_broken_down = true;
            return;
        }
        let rotation = [column[k], column[k + 1]].map(|z| divided(z, T::Real::of(new)));
        self.target.push(T::ZERO);
        rotate(&mut column[k..], rotation);
        rotate(&mut self.target[k..], rotation);
        self.rotations.push(rotation);
        self.columns.push(column);
    }

    fn weights(&self) -> Vec<T> {
        let mut weights = self.target[..self.columns.len()].to_vec();
        for (k, column) in self.columns.iter().enumerate().rev() {
            let weight = quotient(weights[k], column[k]);
            weights.iter_mut().zip(column).take(k).for_each(|(rest, &part)| *rest -= weight * part);
            weights[k] = weight;
        }
        weights
    }
}
