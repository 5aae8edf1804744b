//! Lazy operations that do not fuse.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::operands::{ErasedInputs, ErasedOutputs, ErasedStored, Inputs, Outputs};
use crate::array::expr::blame;
use crate::device::{Device, Shape, Tensor};
use crate::node::element_type::ElementType;
use crate::node::shape::{checked_len, shape_error};
use crate::node::strided::Strided;
use crate::node::{self, Call, Kind, Node, Run, Tensors};
use crate::user_line::{Line, on_behalf_of, user_line};
use crate::{ErrorKind, Result};

/// An array operation that computes stored outputs from stored inputs, as a sort or an FFT does.
///
/// [`apply`](Self::apply) gives expressions, which fuse with the work before and after them like
/// any others. [`run`](Self::run) is called when one of them is evaluated, once for them all.
///
/// ```
/// use gridloom::extend::Operation;
/// use gridloom::prelude::*;
///
/// #[kernel]
/// fn double(x: &mut [f32]) {
///     x[global_id(0)] *= 2.0;
/// }
///
/// struct Double;
///
/// impl Operation for Double {
///     const NAME: &str = "double";
///     type Inputs = Array<f32>;
///     type Outputs = Array<f32>;
///
///     fn shapes(&self, inputs: &[&[usize]]) -> gridloom::Result<Vec<Vec<usize>>> {
///         Ok(vec![inputs[0].to_vec()])
///     }
///
///     fn run(&self, mut x: Array<f32>) -> gridloom::Result<Array<f32>> {
///         let len = x.len();
///         double(&mut x).launch(len).map(|()| x)
///     }
/// }
///
/// let x = Expr::<f32>::arange(&Device::cpu(), 3);
/// assert_eq!((Double.apply(&x) + 1.0).to_vec()?, [1.0, 3.0, 5.0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
pub trait Operation: Send + Sync + Sized + 'static {
    /// What errors call it.
    const NAME: &str;
    /// What [`run`](Self::run) takes.
    type Inputs: Inputs;
    /// What [`run`](Self::run) gives.
    type Outputs: Outputs;

    /// The shape of each output, given that of each input.
    ///
    /// # Errors
    /// If the operation cannot take such inputs. The error travels with the outputs.
    fn shapes(&self, inputs: &[&[usize]]) -> Result<Vec<Vec<usize>>>;

    /// Queues the work. It is not called if the outputs that are asked for have no elements.
    ///
    /// An input that nothing else reads can be written in place and given back. Each output must be
    /// on the inputs' device, with the number of elements of its shape. The errors, faults and
    /// profiles of whatever it does name the line that applied the operation.
    ///
    /// # Errors
    /// One of the kind `Fault` stays with the outputs, as a kernel's would. Any other ends the
    /// evaluation.
    fn run(&self, inputs: Self::Inputs) -> Result<Self::Outputs>;

    /// Whether a [`StridedArray`](super::StridedArray) input may have these strides. If not, it is
    /// stored densely first, by the kernel that computes it.
    fn takes_strides(&self, _shape: &[usize], _strides: &[isize]) -> bool {
        true
    }

    /// An expression for each output, which carries any mistake of the operands' or its own.
    #[track_caller]
    fn apply(
        self,
        operands: <Self::Inputs as Inputs>::Operands<'_>,
    ) -> <Self::Outputs as Outputs>::Exprs {
        let line = user_line();
        let call = call_node(self, operands, line).map_err(blame(line));
        let mut number = 0;
        Self::Outputs::exprs(&mut |element| {
            let (call, shapes) = call.as_ref().map_err(Clone::clone)?;
            number += 1;
            Node::new(
                Kind::Output(number - 1),
                smallvec![call.clone()],
                element,
                &shapes[number - 1],
            )
        })
    }
}

/// An operation with what it was applied to.
struct Applied<O> {
    operation: O,
    shapes: Arc<[Shape]>,
    line: Line,
}

/// The node of a call, and the shapes of its outputs.
fn call_node<O: Operation>(
    operation: O,
    operands: <O::Inputs as Inputs>::Operands<'_>,
    line: Line,
) -> Result<(Arc<Node>, Arc<[Shape]>)> {
    let (mut inputs, mut takes_view) = (node::Inputs::new(), SmallVec::new());
    O::Inputs::list(operands, &mut |input, is_strided| {
        let takes =
            |(_, view): (_, Strided)| operation.takes_strides(&view.shape, &view.signed_strides());
        let takes_this = is_strided && input.as_view().is_some_and(takes);
        takes_view.push(takes_this);
        inputs.push(input.clone());
    })?;
    let shapes =
        operation.shapes(&inputs.iter().map(|input| &input.shape[..]).collect::<Vec<_>>())?;
    let outputs = O::Outputs::element_sizes().len();
    let shapes = checked_shapes(O::NAME, shapes, outputs)?;
    let operation = Applied { operation, shapes: shapes.clone(), line };
    let call = Kind::Call(Arc::new(Call { takes_view, outputs, operation }));
    Ok((Node::new(call, inputs, ElementType::of::<u8>(), &[])?, shapes))
}

fn checked_shapes(name: &str, shapes: Vec<Vec<usize>>, outputs: usize) -> Result<Arc<[Shape]>> {
    if shapes.len() != outputs {
        let message = format!("`{name}` has {outputs} outputs, but gave {} shapes", shapes.len());
        return Err(shape_error(message));
    }
    shapes.iter().map(|shape| checked_len(shape).map(|_| Shape::from_slice(shape))).collect()
}

impl<O: Operation> Run for Applied<O> {
    fn run(&self, device: &Device, inputs: Vec<(Tensor, Strided)>) -> Result<Tensors> {
        on_behalf_of(self.line, || {
            let mut tensors = Tensors::new();
            let inputs = O::Inputs::from_stored(&mut inputs.into_iter());
            match self.operation.run(inputs) {
                Ok(outputs) => outputs.into_tensors(&mut tensors),
                Err(fault) if fault.kind() == ErrorKind::Fault => {
                    for (shape, size) in self.shapes.iter().zip(O::Outputs::element_sizes()) {
                        tensors.push(Tensor::zeros(device, shape, size)?);
                        tensors[tensors.len() - 1].poison(blame(self.line)(fault.clone()));
                    }
                }
                Err(error) => return Err(error),
            }
            let fit = |(tensor, shape): (Tensor, &Shape)| fitted(O::NAME, tensor, shape, device);
            tensors.into_iter().zip(&*self.shapes).map(fit).collect()
        })
        .map_err(blame(self.line))
    }
}

/// Fused kernels have no bounds checks, so they must never get less storage than was declared.
fn fitted(name: &str, output: Tensor, shape: &[usize], device: &Device) -> Result<Tensor> {
    device.expect_same(output.device())?;
    if output.len() != shape.iter().product::<usize>() {
        let given = output.shape();
        return Err(shape_error(format!("`{name}` declared shape {shape:?}, but gave {given:?}")));
    }
    Ok(output.window(0, shape))
}
