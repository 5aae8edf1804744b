//! Conjugate gradients.

use gridloom::Result;
use gridloom::prelude::*;

use super::solver::{Pass, Progress, Request, Settings, solver_methods};
use super::{inner_product, ratio};
use crate::Scalar;

/// Conjugate gradients, for a Hermitian positive definite operator and preconditioner.
///
/// ```
/// use gridloom::prelude::*;
/// use gridloom_linalg::prelude::*;
///
/// let device = Device::best()?;
/// let heat = Expr::<f32>::ones(&device, [20, 20]);
/// let laplacian = |u: &Array<f32>| {
///     let wide = u.pad([(1, 1), (1, 1)], Padding::Constant(0.0));
///     let at = |row: usize, column: usize| wide.slice(s![row..row + 20, column..column + 20]);
///     4.0 * u - at(0, 1) - at(2, 1) - at(1, 0) - at(1, 2)
/// };
/// let solution = Cg::new().tolerance(1e-4).solve(laplacian, &heat)?;
/// assert!((laplacian(solution.x()) - heat).abs().max().item()? < 1e-3);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Default)]
pub struct Cg<'a, T> {
    settings: Settings<'a, T>,
}

solver_methods!(Cg, "CG");

impl<T: Scalar> Cg<'_, T> {
    fn pass(&self, request: Request<'_, T>) -> Result<Pass<T>> {
        let mut progress = Progress::new(&request)?;
        let Request { a, preconditioner, residual: mut r, .. } = request;
        let mut x = Array::zeros(r.device(), r.shape())?;
        let mut direction = preconditioner.times(&r)?;
        let mut rho = inner_product(&r, &direction).eval()?;
        while progress.goes_on()? {
            let image = a.times(&direction)?;
            let curvature = inner_product(&direction, &image);
            let alpha = ratio::map(&progress.is_active, &rho, curvature).eval()?;
            eval_into((&x + &alpha * &direction, &r - &alpha * image), (&mut x, &mut r))?;
            progress.note(&r, &alpha)?;

            let z = preconditioner.times(&r)?;
            let next_rho = inner_product(&r, &z).eval()?;
            direction.assign(z + ratio::map(&progress.is_active, &next_rho, rho) * &direction)?;
            rho = next_rho;
        }
        progress.finish(x)
    }
}
