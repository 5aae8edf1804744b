//! What the linear solvers share: their settings, and deciding whether they have converged.
//!
//! A method's own measure of its residual drifts from the true one. So a method only makes a *pass*,
//! which solves roughly for the error that is left. The true residual after each pass decides whether
//! another is needed.

use gridloom::Result;
use gridloom::prelude::*;

use super::check_tolerance;
use super::operator::{Flattened, Operator};
use crate::Scalar;
use crate::failure::{not_converged, shape_error};
use crate::scalar::{divided, epsilon, magnitude_squared, norm, scaled};

/// How many passes may fail to help before a method is given up.
const MOST_STALLS: usize = 3;

/// A pass is asked to leave no more than this of the residual.
const CLEAR_GAIN: f64 = 0.25;

/// A greater relative residual is never put down to rounding.
const LARGEST_ROUNDING: f64 = 0.01;

/// What a solver found.
#[derive(Clone, Debug)]
pub struct Solution<T: Scalar> {
    x: Array<T>,
    iterations: usize,
    residual: f64,
}

impl<T: Scalar> Solution<T> {
    /// The solution, with the shape of the right-hand side.
    pub fn x(&self) -> &Array<T> {
        &self.x
    }

    /// The steps that it took. Each is one product with the operator, or two for BiCGSTAB.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// `|b - a x| / |b|`, computed from the solution itself.
    ///
    /// Short of `accept_unconverged`, it is over the tolerance only where rounding allows no less.
    pub fn residual(&self) -> f64 {
        self.residual
    }
}

/// Asks a method for a `correction` with `a correction = residual`.
pub struct Request<'a, T> {
    pub a: Flattened<'a, T>,
    pub preconditioner: Flattened<'a, T>,
    /// Its length is 1.
    pub residual: Array<T>,
    /// The length to bring it down to.
    pub goal: f64,
    pub most_steps: usize,
}

pub struct Pass<T> {
    pub correction: Expr<T>,
    pub steps: usize,
    /// By the method's own measure.
    pub met_goal: bool,
}

pub struct Settings<'a, T> {
    pub tolerance: f64,
    pub max_iterations: Option<usize>,
    pub preconditioner: Option<Box<dyn Operator<T> + 'a>>,
    pub guess: Option<Expr<T>>,
    pub must_converge: bool,
}

impl<T> Default for Settings<'_, T> {
    fn default() -> Self {
        Self {
            tolerance: 1e-5,
            max_iterations: None,
            preconditioner: None,
            guess: None,
            must_converge: true,
        }
    }
}

impl<T: Scalar> Settings<'_, T> {
    pub fn solve(
        &self,
        name: &str,
        a: &dyn Operator<T>,
        b: Array<T>,
        method: impl Fn(Request<'_, T>) -> Result<Pass<T>>,
    ) -> Result<Solution<T>> {
        check_tolerance(self.tolerance)?;
        let (shape, b) = (b.shape(), b.flatten().eval()?);
        let a = Flattened { operator: Some(a), shape };
        let preconditioner = Flattened { operator: self.preconditioner.as_deref(), shape };
        let most = self.max_iterations.unwrap_or(b.len().saturating_mul(10));
        let of_b = read_norm(&b)?;
        let mut x = self.start(&b, shape, of_b)?;

        let (mut iterations, mut stalls, mut expected) = (0, 0, f64::INFINITY);
        let mut has_met_a_goal = false;
        loop {
            let r = (&b - a.times(&x)?).eval()?;
            let of_r = read_norm(&r)?;
            let residual = if of_r == 0.0 { 0.0 } else { of_r / of_b };
            let give_up = |why: &str| {
                let wanted = self.tolerance;
                not_converged(format!(
                    "{name} {why} after {iterations} iterations, with a residual of {residual:.1e} \
                     where {wanted:.1e} is wanted"
                ))
            };
            if !residual.is_finite() {
                return Err(give_up("met a NaN or an infinity"));
            }
            let has_stalled = residual >= expected;
            let is_near_the_limit = residual > self.tolerance
                && (has_stalled || has_met_a_goal)
                && is_rounding(a, &x, &r, residual)?;
            stalls += usize::from(has_stalled);
            let must_stop = iterations >= most || stalls > MOST_STALLS;
            if residual <= self.tolerance
                || is_near_the_limit && (has_stalled || must_stop)
                || must_stop && !self.must_converge
            {
                return Ok(Solution { x: x.reshape(shape).eval()?, iterations, residual });
            } else if iterations >= most {
                return Err(give_up("has not converged"));
            } else if must_stop {
                return Err(give_up("makes no more progress"));
            }

            // Asking for a clear gain makes it plain whether the true residual has followed. Near
            // the limit of the precision, asking for more would be in vain.
            let least = if is_near_the_limit { CLEAR_GAIN } else { epsilon::<T>() };
            let goal = (self.tolerance / residual).clamp(least, CLEAR_GAIN);
            let unit = divided::map(r, T::Real::of(of_r)).eval()?;
            let most_steps = most - iterations;
            let pass = method(Request { a, preconditioner, residual: unit, goal, most_steps })?;
            x = (x + scaled::map(pass.correction, T::Real::of(of_r))).eval()?;
            iterations += pass.steps;
            has_met_a_goal |= pass.met_goal;
            expected = if pass.met_goal { residual / 2.0 } else { residual };
        }
    }

    fn start(&self, b: &Array<T>, shape: &[usize], of_b: f64) -> Result<Array<T>> {
        match &self.guess {
            Some(guess) if guess.shape()? != shape => {
                let guess = guess.shape()?;
                Err(shape_error(format!(
                    "the guess has shape {guess:?}, but the right-hand side has {shape:?}"
                )))
            }
            Some(guess) if of_b != 0.0 => guess.flatten().eval(),
            _ => Array::zeros(b.device(), b.shape()),
        }
    }
}

/// Whether the residual `r` is no more than rounding `a x` leaves.
///
/// Such a residual is noise, so its own image shows how large `a` is. If `a` is singular, `x` may
/// grow until anything passes for rounding, but the `relative` residual then stays large.
fn is_rounding<T: Scalar>(
    a: Flattened<'_, T>,
    x: &Array<T>,
    r: &Array<T>,
    relative: f64,
) -> Result<bool> {
    let of_r = read_norm(r)?;
    let of_a = read_norm(&a.times(&divided::map(r, T::Real::of(of_r)).eval()?)?)?;
    Ok(relative < LARGEST_ROUNDING && of_r <= 8.0 * epsilon::<T>() * of_a * read_norm(x)?)
}

fn read_norm<T: Scalar>(x: &Array<T>) -> Result<f64> {
    Ok(norm(x).item()?.to_f64())
}

/// Gives a solver with a field `settings` and a method `pass` the rest of its methods.
macro_rules! solver_methods {
    ($Solver:ident, $name:literal) => {
        impl<'a, T: Scalar> $Solver<'a, T> {
            /// A solver with the default settings.
            pub fn new() -> Self {
                Self::default()
            }

            /// Stops once `|b - a x|` is at most this much of `|b|`. The default is 1e-5.
            #[must_use]
            pub fn tolerance(mut self, tolerance: f64) -> Self {
                self.settings.tolerance = tolerance;
                self
            }

            /// Gives up after this many steps. The default is ten for each unknown.
            #[must_use]
            pub fn max_iterations(mut self, iterations: usize) -> Self {
                self.settings.max_iterations = Some(iterations);
                self
            }

            /// Gives the last `x` in place of an error, if it runs out of iterations or stops making
            /// progress. That suits a smoother or an inner solver.
            #[must_use]
            pub fn accept_unconverged(mut self) -> Self {
                self.settings.must_converge = false;
                self
            }

            /// An operator that is close to the *inverse* of the matrix, and cheap to apply.
            #[must_use]
            pub fn preconditioner(mut self, inverse: impl $crate::Operator<T> + 'a) -> Self {
                self.settings.preconditioner = Some(Box::new(inverse));
                self
            }

            /// Starts from `x`, in place of zeros.
            #[must_use]
            pub fn guess(mut self, x: impl gridloom::Operand<T>) -> Self {
                self.settings.guess = Some(x.into_expr());
                self
            }

            /// Finds the `x` for which `a x = b`. All the elements of `b` are one vector.
            ///
            /// # Errors
            /// `Convergence`, with the residual, if it runs out of iterations, stops making progress
            /// or meets a NaN; `Shape` if the operator or the guess does not fit `b`.
            #[track_caller]
            pub fn solve(
                &self,
                a: impl $crate::Operator<T>,
                b: impl gridloom::Operand<T>,
            ) -> Result<$crate::Solution<T>> {
                let b = b.into_expr();
                let solve = || self.settings.solve($name, &a, b.eval()?, |it| self.pass(it));
                gridloom::extend::for_caller(solve)
            }
        }

        impl<T> std::fmt::Debug for $Solver<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($Solver))
                    .field("tolerance", &self.settings.tolerance)
                    .field("max_iterations", &self.settings.max_iterations)
                    .finish_non_exhaustive()
            }
        }
    };
}

pub(super) use solver_methods;

/// How far a method that keeps its progress on the device has come.
pub struct Progress<T: Scalar> {
    /// Whether it has neither met its goal nor broken down.
    pub is_active: Array<bool>,
    steps: Array<u64>,
    length: Array<T::Real>,
    goal: T::Real,
    queued: usize,
    next_look: usize,
    most_steps: usize,
}

impl<T: Scalar> Progress<T> {
    pub fn new(request: &Request<'_, T>) -> Result<Self> {
        let device = request.residual.device();
        let (is_active, steps, length) =
            eval((Expr::full(device, [], true), Expr::zeros(device, []), Expr::ones(device, [])))?;
        let (goal, most_steps) = (T::Real::of(request.goal), request.most_steps);
        let next_look = super::steps_before_a_look(0);
        Ok(Self { is_active, steps, length, goal, queued: 0, next_look, most_steps })
    }

    /// Whether to queue another step. Only now and then does this wait for the device.
    pub fn goes_on(&mut self) -> Result<bool> {
        if self.queued == self.next_look {
            self.next_look += super::steps_before_a_look(self.queued);
            if !self.is_active.item()? {
                return Ok(false);
            }
        }
        self.queued += 1;
        Ok(self.queued <= self.most_steps)
    }

    /// Counts a step that left a `residual`. A `factor` of zero means that the method broke down.
    pub fn note(&mut self, residual: &Array<T>, factor: &Array<T>) -> Result<()> {
        // It started at 1, so its squares are in range, and need none of `norm`'s scaling.
        let length = magnitude_squared::map(residual).sum().sqrt();
        let is_active = &self.is_active & length.gt(self.goal) & factor.ne(T::ZERO);
        let steps = &self.steps + self.is_active.cast::<u64>();
        (self.is_active, self.steps, self.length) = eval((is_active, steps, length))?;
        Ok(())
    }

    pub fn finish(self, correction: Array<T>) -> Result<Pass<T>> {
        let (steps, met_goal) = (self.steps.item()? as usize, self.length.item()? <= self.goal);
        Ok(Pass { correction: correction.into(), steps, met_goal })
    }
}
