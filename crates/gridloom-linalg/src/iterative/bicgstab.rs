//! Stabilised biconjugate gradients.

use gridloom::Result;
use gridloom::prelude::*;

use super::solver::{Pass, Progress, Request, Settings, solver_methods};
use super::{inner_product, ratio};
use crate::Scalar;

/// BiCGSTAB, for any square operator. It keeps few vectors, but may converge erratically.
///
/// It is used as [`Cg`](crate::Cg) is. If it breaks down, it starts again from where it has come to.
#[derive(Default)]
pub struct BiCgStab<'a, T> {
    settings: Settings<'a, T>,
}

solver_methods!(BiCgStab, "BiCGSTAB");

impl<T: Scalar> BiCgStab<'_, T> {
    fn pass(&self, request: Request<'_, T>) -> Result<Pass<T>> {
        let mut progress = Progress::new(&request)?;
        let Request { a, preconditioner, residual: mut r, .. } = request;
        let mut x = Array::zeros(r.device(), r.shape())?;
        let (shadow, mut direction) = (r.clone(), r.clone());
        let mut rho = inner_product(&shadow, &r).eval()?;
        while progress.goes_on()? {
            let step = preconditioner.times(&direction)?;
            let image = a.times(&step)?;
            let alpha =
                ratio::map(&progress.is_active, &rho, inner_product(&shadow, &image)).eval()?;
            r.assign(&r - &alpha * &image)?;

            // A second step goes along the residual, as far as makes that shortest.
            let polish = preconditioner.times(&r)?;
            let t = a.times(&polish)?;
            let (along, squared) = (inner_product(&t, &r), inner_product(&t, &t));
            let omega = ratio::map(&progress.is_active, along, squared).eval()?;
            x.assign(&x + &alpha * step + &omega * polish)?;
            r.assign(&r - &omega * t)?;

            let next_rho = inner_product(&shadow, &r).eval()?;
            let growth = ratio::map(&progress.is_active, &next_rho, rho);
            let beta = (growth * ratio::map(&progress.is_active, alpha, &omega)).eval()?;
            direction.assign(&r + &beta * (&direction - omega * image))?;
            progress.note(&r, &beta)?;
            rho = next_rho;
        }
        progress.finish(x)
    }
}
