//! Making a lazy operation of work that launches kernels, loops or waits.

use std::marker::PhantomData;

use gridloom::Result;
use gridloom::extend::{Inputs, Operation};
use gridloom::prelude::*;

/// An expression with the shape of the first operand, which `work` computes when it is needed.
#[track_caller]
pub fn deferred<I: Inputs + 'static, T: Element>(
    operands: I::Operands<'_>,
    work: impl Fn(I) -> Result<Array<T>> + Send + Sync + 'static,
) -> Expr<T> {
    Deferred(work, PhantomData).apply(operands)
}

struct Deferred<F, I>(F, PhantomData<fn(I)>);

impl<F, I, T> Operation for Deferred<F, I>
where
    F: Fn(I) -> Result<Array<T>> + Send + Sync + 'static,
    I: Inputs + 'static,
    T: Element,
{
    const NAME: &str = "picture operation";
    type Inputs = I;
    type Outputs = Array<T>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, inputs: I) -> Result<Array<T>> {
        (self.0)(inputs)
    }
}
