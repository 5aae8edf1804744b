//! A few eigenvalues of a Hermitian operator, by Lanczos's method with thick restarts.

use gridloom::prelude::*;
use gridloom::{Result, extend};

use super::basis::Basis;
use super::check_tolerance;
use super::operator::{Flattened, Operator};
use crate::failure::{invalid, not_converged};
use crate::scalar::{conjugate, epsilon, largest_part, magnitude};
use crate::{LinearAlgebra, Scalar};

/// Which end of the spectrum to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Which {
    /// The greatest eigenvalues.
    Largest,
    /// The least, which may be negative.
    Smallest,
    /// Those farthest from zero.
    LargestMagnitude,
}

/// Finds a few eigenvalues of a Hermitian operator, with their vectors.
///
/// An eigenvalue that repeats is found as often as it repeats. The search starts from the same
/// random vector on every run.
///
/// ```
/// use gridloom::prelude::*;
/// use gridloom_linalg::prelude::*;
///
/// let device = Device::best()?;
/// let stiffness = Expr::<f32>::arange(&device, 100);
/// let operator = |x: &Array<f32>| x * &stiffness;
/// let pairs = Lanczos::new(3, Which::Largest).solve(operator, &device, 100)?;
/// assert_eq!(pairs.values().round().to_vec()?, [97.0, 98.0, 99.0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Lanczos {
    count: usize,
    which: Which,
    tolerance: f64,
    max_iterations: Option<usize>,
    basis: Option<usize>,
}

/// What [`Lanczos`] found.
#[derive(Clone, Debug)]
pub struct Eigenpairs<T: Scalar> {
    values: Array<T::Real>,
    vectors: Array<T>,
    iterations: usize,
}

impl<T: Scalar> Eigenpairs<T> {
    /// The eigenvalues, in ascending order.
    pub fn values(&self) -> &Array<T::Real> {
        &self.values
    }

    /// A matrix with the eigenvector of each in a column.
    pub fn vectors(&self) -> &Array<T> {
        &self.vectors
    }

    /// The number of products with the operator.
    pub fn iterations(&self) -> usize {
        self.iterations
    }
}

impl Lanczos {
    /// Looks for `count` eigenvalues.
    pub fn new(count: usize, which: Which) -> Self {
        Self { count, which, tolerance: 0.0, max_iterations: None, basis: None }
    }

    /// Stops once each `|a v - λ v|` is at most this much of the largest eigenvalue's magnitude. The
    /// default is the type's precision.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Gives up after about this many products. The default is 100 for each row.
    #[must_use]
    pub fn max_iterations(self, iterations: usize) -> Self {
        Self { max_iterations: Some(iterations), ..self }
    }

    /// Keeps this many vectors, and at least `count + 3`. More take fewer products, and more time
    /// for each. The default is `2 * count + 20`.
    #[must_use]
    pub fn basis(self, vectors: usize) -> Self {
        Self { basis: Some(vectors), ..self }
    }

    /// Finds them for an operator on vectors of `len` elements on `device`.
    ///
    /// # Errors
    /// `Convergence` if it runs out of iterations or meets a NaN; `InvalidInput` if more are wanted
    /// than there are; `Shape` if the operator does not fit `len`.
    #[track_caller]
    pub fn solve<T: Scalar>(
        &self,
        a: impl Operator<T>,
        device: &Device,
        len: usize,
    ) -> Result<Eigenpairs<T>> {
        let a = Flattened { operator: Some(&a), shape: &[len] };
        extend::for_caller(|| self.search(a, device, len))
    }

    fn search<T: Scalar>(
        &self,
        a: Flattened<'_, T>,
        device: &Device,
        len: usize,
    ) -> Result<Eigenpairs<T>> {
        let count = self.count;
        check_tolerance(self.tolerance)?;
        if count > len {
            return Err(invalid(format!("{len} rows do not have {count} eigenvalues")));
        }
        let usual = count.saturating_mul(2).saturating_add(20);
        let width = self.basis.unwrap_or(usual).max(count.saturating_add(3)).min(len);
        let most = self.max_iterations.unwrap_or(len.saturating_mul(100));
        let mut basis = Basis::new(device, len, width)?;
        basis.restart(&Array::zeros(device, [0, len])?, None)?;

        let (mut iterations, mut kept_values) = (0, Vec::new());
        // One Krylov space holds only one vector of a repeated eigenvalue. So the values that it
        // converges to are `candidates`, until a search from a new random vector finds none better.
        let mut candidates: Option<Vec<f64>> = None;
        // A repeat would take as long to show as the first search took.
        let (mut first_search, mut search_until) = (None, 0);
        loop {
            iterations += width - basis.steps();
            while basis.steps() < width {
                basis.extend(&a.times(&basis.newest()?)?)?;
            }
            let ritz = RitzPairs::of(&basis, &kept_values, self.which)?;
            let tolerance = self.tolerance.max(epsilon::<T>()) * ritz.largest;
            let needed = count + usize::from(iterations < search_until);
            let has_converged = ritz.errors.iter().take(needed).all(|&error| error <= tolerance);
            let best: Vec<_> =
                ritz.values[..count].iter().map(|&value| self.which.merit(value)).collect();
            let noise = 2.0 * tolerance + 4.0 * width as f64 * epsilon::<T>() * ritz.largest;
            let is_confirmed = |earlier: Vec<f64>| {
                earlier.iter().zip(&best).all(|(earlier, now)| now - earlier <= noise)
            };
            if width == len || has_converged && candidates.take().is_some_and(is_confirmed) {
                let values = Array::from_slice(device, &ritz.rounded_values(count))?;
                let vectors =
                    ritz.vectors(&basis, device, count)?.t().take_axis(1, values.argsort(0));
                let (values, vectors) = eval((values.sort(0), vectors))?;
                return Ok(Eigenpairs { values, vectors, iterations });
            }
            if iterations >= most {
                let found =
                    ritz.errors[..count].iter().filter(|&&error| error <= tolerance).count();
                return Err(not_converged(format!(
                    "Lanczos has not finished after {iterations} iterations, in which {found} of \
                     {count} eigenvalues converged"
                )));
            }

            let kept = if has_converged { count } else { (count + width).div_ceil(2) };
            let next = (!has_converged).then(|| basis.newest()).transpose()?;
            basis.restart(&ritz.vectors(&basis, device, kept)?.eval()?, next)?;
            kept_values = ritz.rounded_values(kept);
            if has_converged {
                candidates = Some(best);
                search_until = iterations + *first_search.get_or_insert(iterations);
            }
        }
    }
}

impl Which {
    /// The greater, the more a value is wanted.
    fn merit(self, value: f64) -> f64 {
        match self {
            Self::Largest => value,
            Self::Smallest => -value,
            Self::LargestMagnitude => value.abs(),
        }
    }
}

/// The eigenpairs of the operator within a basis, on the host, with the most wanted first.
struct RitzPairs<T> {
    values: Vec<f64>,
    /// Each pair's vector, as a combination of the basis.
    weights: Vec<Vec<T>>,
    /// Each pair's `|a v - λ v|`.
    errors: Vec<f64>,
    /// The greatest magnitude of any value.
    largest: f64,
}

impl<T: Scalar> RitzPairs<T> {
    /// The basis starts with Ritz vectors, which have these `kept` values.
    fn of(basis: &Basis<T>, kept: &[T::Real], which: Which) -> Result<Self> {
        let (order, mut images) = (basis.steps(), basis.read_images()?);
        for (k, &value) in kept.iter().enumerate() {
            images[k * (order + 1) + k] = T::of(value);
        }
        if images.iter().any(|&z| !largest_part(z).is_finite()) {
            return Err(not_converged("Lanczos met a NaN or an infinity".into()));
        }
        let leak = images.last().map_or(0.0, |&z| magnitude(z).to_f64());
        // Each image is a row here and a column in the projected matrix, which conjugates it.
        let transposed = Array::from_shape(&Device::cpu(), [order, order + 1], &images)?;
        let (values, vectors) = eval(transposed.slice(s![.., ..order]).eigh())?;
        let (values, vectors) =
            (values.cast::<f64>().to_vec()?, conjugate::map(vectors.t()).to_vec()?);

        let mut pairs: Vec<_> = values.iter().copied().zip(vectors.chunks(order.max(1))).collect();
        pairs.sort_by(|a, b| which.merit(b.0).total_cmp(&which.merit(a.0)));
        Ok(Self {
            largest: values.iter().fold(0.0, |largest, value| value.abs().max(largest)),
            values: pairs.iter().map(|pair| pair.0).collect(),
            weights: pairs.iter().map(|pair| pair.1.to_vec()).collect(),
            errors: pairs.iter().map(|pair| leak * magnitude(pair.1[order - 1]).to_f64()).collect(),
        })
    }

    fn rounded_values(&self, count: usize) -> Vec<T::Real> {
        self.values[..count].iter().map(|&value| T::Real::of(value)).collect()
    }

    /// The first `count` vectors, as rows.
    fn vectors(&self, basis: &Basis<T>, device: &Device, count: usize) -> Result<Expr<T>> {
        let shape = [count, self.weights.len()];
        Ok(basis.combine(&Array::from_shape(device, shape, &self.weights[..count].concat())?))
    }
}
