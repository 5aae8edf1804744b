//! The unscaled complex transform along one axis: by rustfft on the CPU device, by cuFFT where that
//! is installed, and otherwise by kernels.
//!
//! This folder uses only gridloom's public API, and a test compiles it outside the crate.

mod bluestein;
mod cufft;
mod host;
mod recent;
pub(super) mod roots;
mod stockham;

use std::marker::PhantomData;

use gridloom::extend::{self, HostCall, Operation};
use gridloom::lang::{Complex, ComplexPart};
use gridloom::{Array, Expr, Result};

/// The sums along `axis`, which is not empty. The exponents are positive if `inverse`.
#[track_caller]
pub(super) fn transform<T: ComplexPart>(
    input: &Expr<Complex<T>>,
    axis: usize,
    inverse: bool,
) -> Expr<Complex<T>> {
    Transform { axis, inverse, precision: PhantomData }.apply(input)
}

struct Transform<T> {
    axis: usize,
    inverse: bool,
    precision: PhantomData<T>,
}

impl<T: ComplexPart> Operation for Transform<T> {
    const NAME: &str = "fft";
    type Inputs = Array<Complex<T>>;
    type Outputs = Array<Complex<T>>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, input: Self::Inputs) -> Result<Self::Outputs> {
        let Self { axis, inverse, .. } = *self;
        let (outer, len) = (input.shape()[..axis].iter().product(), input.shape()[axis]);
        if len == 1 {
            return Ok(input);
        }
        let input = input.reshape([outer, len, input.len() / (outer * len)]).eval()?;
        if let Some(call) = HostCall::new(input.device(), "rustfft") {
            return host::transform(&call, &input, inverse);
        }
        if let Some(release) = extend::cuda_release(input.device())
            && let Some(output) = cufft::transform(release, &input, inverse)?
        {
            return Ok(output);
        }
        match stockham::radices(len) {
            Some(radices) => stockham::transform(&input, &radices, inverse),
            None => bluestein::transform(&input, inverse)?.eval(),
        }
    }
}
