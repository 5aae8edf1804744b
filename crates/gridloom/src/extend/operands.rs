//! The types that an operation takes and gives.

use std::sync::Arc;
use std::vec;

use super::StridedArray;
use crate::device::Tensor;
use crate::lang::Element;
use crate::node::element_type::ElementType;
use crate::node::strided::Strided;
use crate::node::{Node, Tensors};
use crate::{Array, Expr, Result};

/// What an [`Operation`](super::Operation) takes. This trait is sealed.
///
/// | Input | Its operand in `apply` |
/// |---|---|
/// | [`Array<T>`], stored densely | `&Expr<T>` |
/// | [`StridedArray<T>`], read where it lies | `&Expr<T>` |
/// | A tuple of up to six of these | A tuple |
#[expect(private_bounds, reason = "that is what seals it")]
pub trait Inputs: for<'a> ErasedInputs<<Self as Inputs>::Operands<'a>> {
    /// What [`apply`](super::Operation::apply) takes for them.
    type Operands<'a>;
}

/// What an [`Operation`](super::Operation) gives: an [`Array`], or a tuple of up to six. This trait
/// is sealed.
#[expect(private_bounds, reason = "that is what seals it")]
pub trait Outputs: ErasedOutputs<<Self as Outputs>::Exprs> {
    /// The same, with an [`Expr`] for each array.
    type Exprs;
}

/// Is told of each operand's node, and whether it may be strided.
type Visitor<'v> = dyn FnMut(&Arc<Node>, bool) + 'v;

pub(super) trait ErasedInputs<Operands>: ErasedStored {
    fn list(operands: Operands, visit: &mut Visitor<'_>) -> Result<()>;
}

pub(super) trait ErasedStored: Sized {
    fn from_stored(stored: &mut vec::IntoIter<(Tensor, Strided)>) -> Self;
}

pub(super) trait ErasedOutputs<Exprs> {
    fn element_sizes() -> Vec<usize>;
    fn exprs(node_of: &mut dyn FnMut(ElementType) -> Result<Arc<Node>>) -> Exprs;
    fn into_tensors(self, tensors: &mut Tensors);
}

macro_rules! arrays {
    ($($Input:ident: $is_strided:literal, |$tensor:ident, $view:ident| $made:expr;)*) => {$(
        impl<T: Element> Inputs for $Input<T> {
            type Operands<'a> = &'a Expr<T>;
        }

        impl<T: Element> ErasedInputs<&Expr<T>> for $Input<T> {
            fn list(operand: &Expr<T>, visit: &mut Visitor<'_>) -> Result<()> {
                operand.node().map(|node| visit(node, $is_strided))
            }
        }

        impl<T: Element> ErasedStored for $Input<T> {
            fn from_stored(stored: &mut vec::IntoIter<(Tensor, Strided)>) -> Self {
                let ($tensor, $view) = stored.next().expect("each input has a tensor");
                $made
            }
        }
    )*};
}

arrays! {
    Array: false, |tensor, view| Array::new(tensor.window(0, &view.shape));
    StridedArray: true, |tensor, view| StridedArray::new(&tensor, view);
}

impl<T: Element> Outputs for Array<T> {
    type Exprs = Expr<T>;
}

impl<T: Element> ErasedOutputs<Expr<T>> for Array<T> {
    fn element_sizes() -> Vec<usize> {
        vec![T::device_size()]
    }

    fn exprs(node_of: &mut dyn FnMut(ElementType) -> Result<Arc<Node>>) -> Expr<T> {
        Expr::built(node_of(ElementType::of::<T>()))
    }

    fn into_tensors(self, tensors: &mut Tensors) {
        tensors.push(self.tensor().clone());
    }
}

macro_rules! tuples {
    ($(($($Part:ident $place:tt),*))*) => {$(
        impl<$($Part: Inputs),*> Inputs for ($($Part,)*) {
            type Operands<'a> = ($($Part::Operands<'a>,)*);
        }

        impl<'a, $($Part: Inputs),*> ErasedInputs<($($Part::Operands<'a>,)*)> for ($($Part,)*) {
            fn list(operands: ($($Part::Operands<'a>,)*), visit: &mut Visitor<'_>) -> Result<()> {
                $($Part::list(operands.$place, visit)?;)*
                Ok(())
            }
        }

        impl<$($Part: Inputs),*> ErasedStored for ($($Part,)*) {
            fn from_stored(stored: &mut vec::IntoIter<(Tensor, Strided)>) -> Self {
                ($($Part::from_stored(stored),)*)
            }
        }

        impl<$($Part: Outputs),*> Outputs for ($($Part,)*) {
            type Exprs = ($($Part::Exprs,)*);
        }

        impl<$($Part: Outputs),*> ErasedOutputs<($($Part::Exprs,)*)> for ($($Part,)*) {
            fn element_sizes() -> Vec<usize> {
                [$($Part::element_sizes()),*].concat()
            }

            fn exprs(
                node_of: &mut dyn FnMut(ElementType) -> Result<Arc<Node>>,
            ) -> ($($Part::Exprs,)*) {
                ($($Part::exprs(node_of),)*)
            }

            fn into_tensors(self, tensors: &mut Tensors) {
                $(self.$place.into_tensors(tensors);)*
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
