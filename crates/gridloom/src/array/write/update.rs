//! Expressions that change a few elements of an array, as `scatter` does.
//!
//! Evaluated like any other, such an expression changes a copy. Assigned to the very array that it
//! starts from, it changes that in place, and so costs only as much as the change.

use std::any::Any;
use std::sync::Arc;

use smallvec::smallvec;

use crate::Result;
use crate::array::expr::blame;
use crate::array::{Array, Expr};
use crate::device::{Device, Tensor};
use crate::fuse::{Destination, Evaluation};
use crate::lang::Element;
use crate::node::dag::Handles;
use crate::node::element_type::ElementType;
use crate::node::strided::Strided;
use crate::node::{Call, Kind, Node, Run, Tensors};
use crate::user_line::{Line, on_behalf_of, user_line};

type Change<T> = dyn Fn(&mut Array<T>, &[Tensor]) -> Result<()> + Send + Sync;

/// A call whose first input is the array to change.
struct Update<T> {
    change: Box<Change<T>>,
    line: Line,
}

impl<T: Element> Update<T> {
    fn apply(&self, array: &mut Array<T>, operands: &[Tensor]) -> Result<()> {
        on_behalf_of(self.line, || (self.change)(array, operands)).map_err(blame(self.line))
    }
}

impl<T: Element> Run for Update<T> {
    fn run(&self, _: &Device, inputs: Vec<(Tensor, Strided)>) -> Result<Tensors> {
        let mut tensors = inputs.into_iter().map(|(tensor, view)| tensor.window(0, &view.shape));
        let mut array = Array::new(tensors.next().expect("an update has an array"));
        self.apply(&mut array, &tensors.collect::<Vec<_>>())?;
        Ok(smallvec![array.tensor().clone()])
    }
}

impl<T: Element> Expr<T> {
    /// These elements, after a `change` that keeps their shape, and changes nothing if it fails.
    #[track_caller]
    pub(crate) fn updated<A: Element, B: Element>(
        &self,
        (a, b): (Expr<A>, Expr<B>),
        change: impl Fn(&mut Array<T>, Array<A>, Array<B>) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let change = Box::new(move |array: &mut Array<T>, operands: &[Tensor]| {
            change(array, Array::new(operands[0].clone()), Array::new(operands[1].clone()))
        });
        let operation = Update { change, line: user_line() };
        self.then(|node| {
            let call = Arc::new(Call { takes_view: smallvec![false; 3], outputs: 1, operation });
            let inputs = smallvec![node.clone(), a.node?, b.node?];
            let call = Node::new(Kind::Call(call), inputs, ElementType::of::<u8>(), &[])?;
            Node::new(Kind::Output(0), smallvec![call], node.element, &node.shape)
        })
    }
}

impl<T: Element> Array<T> {
    /// Makes the change in place if `source` is an update of this array. If not, returns `source`.
    #[track_caller]
    pub(super) fn try_update(&mut self, source: Expr<T>) -> Result<Option<Expr<T>>> {
        let Some((call, inputs)) = source.node()?.as_call() else { return Ok(Some(source)) };
        let update = (&call.operation as &dyn Any).downcast_ref::<Update<T>>();
        let Some(update) = update.filter(|_| Arc::ptr_eq(&inputs[0], self.data_node())) else {
            return Ok(Some(source));
        };
        drop(source);
        let (roots, device) = (&Vec::from_iter(&inputs[1..]), self.device());
        let (handles, destination, at) = (Handles::Owned, Destination::New, user_line());
        let operands = Evaluation { roots, handles, device, destination, at }.run()?;
        // Nothing of the expression may still hold the array, or writing would copy it.
        drop(inputs);
        update.apply(self, &operands).map(|()| None)
    }
}
