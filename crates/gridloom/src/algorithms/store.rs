//! Ending a fused kernel at a chosen node.

use std::marker::PhantomData;

use crate::extend::Operation;
use crate::lang::Element;
use crate::{Array, Expr, Result};

impl<T: Element> Expr<T> {
    /// The same bytes as elements of `U`, which are stored before anything reads them.
    #[track_caller]
    pub(super) fn stored_as<U: Element>(&self) -> Expr<U> {
        Store(PhantomData).apply(self)
    }
}

struct Store<T, U>(PhantomData<(T, U)>);

impl<T: Element, U: Element> Operation for Store<T, U> {
    const NAME: &str = "store";
    type Inputs = Array<T>;
    type Outputs = Array<U>;

    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
        Ok(vec![inputs[0].to_vec()])
    }

    fn run(&self, input: Array<T>) -> Result<Array<U>> {
        Ok(input.retyped())
    }
}
