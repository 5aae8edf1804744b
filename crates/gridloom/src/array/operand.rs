//! What an element-wise operation accepts, and how it becomes a node.

use std::panic::Location;
use std::sync::Arc;

use super::checks::Checks;
use super::dense::Array;
use super::element_type::ElementType;
use super::expr::Expr;
use super::node::{Inputs, Map, Node};
use super::operation::Operation;
use crate::Result;
use crate::lang::{Element, Function, bytes};

/// An input of an element-wise operation: a `T`, or an [`Array`] or [`Expr`] of `T`, by value or by
/// reference.
///
/// A scalar broadcasts to any shape, and a new value of it never causes a compilation.
pub trait Operand<T>: sealed::IntoExpr<T> {}

pub(super) mod sealed {
    pub trait IntoExpr<T> {
        fn into_expr(self) -> super::Expr<T>;
    }
}

macro_rules! operands {
    ($($operand:ty => |$it:ident| $expr:expr;)*) => {$(
        impl<T: Element> Operand<T> for $operand {}

        impl<T: Element> sealed::IntoExpr<T> for $operand {
            fn into_expr(self) -> Expr<T> {
                let $it = self;
                $expr
            }
        }
    )*};
}

operands! {
    T => |scalar| Expr::from_node(Ok(Node::scalar(bytes::of_value(&scalar), ElementType::of::<T>(), None)));
    Expr<T> => |expr| expr;
    &Expr<T> => |expr| expr.clone();
    Array<T> => |array| array.into();
    &Array<T> => |array| Expr::clone(array);
}

/// An operand whose type has been checked and forgotten.
pub struct Input(Result<Arc<Node>>);

/// Prepares one argument of [`map`].
pub fn operand<T: Element>(operand: impl Operand<T>) -> Input {
    Input(operand.into_expr().node)
}

/// Applies `function` to each element of its inputs, broadcast together.
#[track_caller]
pub fn map<R: Element, const N: usize>(function: Function, inputs: [Input; N]) -> Expr<R> {
    let mut nodes = Inputs::new();
    for Input(input) in inputs {
        match input {
            Ok(node) => nodes.push(node),
            Err(earlier) => return Expr::from_node(Err(earlier)),
        }
    }
    Expr::built(apply(&function, nodes, ElementType::of::<R>(), Location::caller()))
}

#[inline(never)]
fn apply(
    function: &Function,
    inputs: Inputs,
    result: ElementType,
    caller: &'static Location<'static>,
) -> Result<Arc<Node>> {
    let operation = Operation::of(function, inputs.iter().map(|input| input.element))?;
    let blame = operation.faults_in_library.then_some(caller);
    Node::map(Map { operation, blame, checks: Checks::Kept }, inputs, result)
}
