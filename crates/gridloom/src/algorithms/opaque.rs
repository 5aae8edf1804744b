//! What it takes to put an algorithm's kernels behind an expression.

use std::panic::Location;
use std::sync::Arc;

use crate::array::expr::carried;
use crate::device::Tensor;
use crate::lang::Element;
use crate::node::element_type::ElementType;
use crate::node::{Inputs, Node};
use crate::{Error, ErrorKind, Expr, Result};

/// The user's line that started an evaluation.
pub(super) type Caller = &'static Location<'static>;

/// The most elements that kernels number with a `u32`. It leaves room to add two such numbers.
pub(super) const MOST_NUMBERED: usize = 1 << 31;

/// An expression that `run` computes: it gets the stored inputs, and an output to fill.
#[track_caller]
pub(super) fn computed<T: Element, const N: usize>(
    inputs: [Result<&Arc<Node>>; N],
    shape: &[usize],
    run: impl Fn(&[Tensor; N], &Tensor, Caller) -> Result<()> + Send + Sync + 'static,
) -> Expr<T> {
    let inputs =
        carried!(inputs.into_iter().map(|input| input.cloned()).collect::<Result<Inputs>>());
    let run = move |inputs: &[Tensor], output: &Tensor, at| {
        run(inputs.first_chunk().expect("each input has a tensor"), output, at)
    };
    Expr::built(Node::opaque(inputs, ElementType::of::<T>(), shape, Box::new(run)))
}

/// Refuses over [`MOST_NUMBERED`] of `what`.
pub(super) fn check_numbered(count: usize, what: &str) -> Result<()> {
    if count <= MOST_NUMBERED {
        return Ok(());
    }
    let message = format!("there are {count} {what}, and the most is {MOST_NUMBERED}");
    Err(Error::new(ErrorKind::Limit, message))
}
