//! What operations accept, and how an element-wise one becomes a node.

use std::sync::Arc;

use super::array::Array;
use super::expr::Expr;
use crate::Result;
use crate::lang::{Element, Function, bytes};
use crate::node::element_fn::ElementFn;
use crate::node::element_type::ElementType;
use crate::node::{Inputs, Kind, Map, Node};
use crate::user_line::{Line, user_line};

/// An input of an operation: an [`Array`] or [`Expr`] of `T`, by value or by reference, or a `T`.
///
/// A scalar has no axes, so it broadcasts to any shape, and runs on the device of whatever it
/// meets. A new value of it never causes a compilation. This trait is sealed.
///
/// ```
/// use gridloom::Operand;
/// use gridloom::prelude::*;
///
/// fn towards(from: impl Operand<f32>, to: impl Operand<f32>) -> Expr<f32> {
///     let from = from.into_expr();
///     (to.into_expr() - &from) * 0.25 + from
/// }
///
/// let x = Array::from_slice(&Device::cpu(), &[0.0f32, 4.0])?;
/// assert_eq!(towards(&x, 8.0).to_vec()?, [2.0, 5.0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used with an array of `{T}`",
    label = "expected a `{T}`, or an array or expression of `{T}`",
    note = "types never convert by themselves: write a literal of the right type, such as `2.0` for `2`, or convert an array with `.cast::<{T}>()`",
    note = "a `Vec` or a slice is on the host: copy it to a device with `Array::from_slice`"
)]
pub trait Operand<T>: sealed::Sealed<T> {
    /// The operand as an expression. One made of scalars alone has no device to be evaluated on.
    fn into_expr(self) -> Expr<T>;
}

mod sealed {
    pub trait Sealed<T> {}
}

macro_rules! operands {
    ($($operand:ty => |$it:ident| $expr:expr;)*) => {$(
        impl<T: Element> sealed::Sealed<T> for $operand {}

        #[diagnostic::do_not_recommend]
        impl<T: Element> Operand<T> for $operand {
            fn into_expr(self) -> Expr<T> {
                let $it = self;
                $expr
            }
        }
    )*};
}

operands! {
    T => |scalar| Expr::of(Node::scalar(bytes::of_value(&scalar), ElementType::of::<T>(), None));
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
            Err(earlier) => return Expr::built(Err(earlier)),
        }
    }
    Expr::built(apply(&function, nodes, ElementType::of::<R>(), user_line()))
}

#[inline(never)]
fn apply(
    function: &Function,
    inputs: Inputs,
    result: ElementType,
    caller: Line,
) -> Result<Arc<Node>> {
    let function = ElementFn::of(function, inputs.iter().map(|input| input.element))?;
    let caller = function.blames_caller.then_some(caller);
    Node::elementwise(Kind::Map(Map { function, caller }), inputs, result)
}
