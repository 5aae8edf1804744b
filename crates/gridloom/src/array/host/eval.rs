//! Where expressions run: storing them and reading them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::read_later::PendingRead;
use crate::array::array::Array;
use crate::array::expr::{Expr, blame};
use crate::device::Tensor;
use crate::fuse::{Destination, Evaluation};
use crate::lang::{Element, bytes};
use crate::node::dag::Handles;
use crate::node::shape::shape_error;
use crate::node::{Node, Tensors, lock, remember};
use crate::user_line::{Line, user_line};
use crate::{Device, Error, ErrorKind, Result};

impl<T: Element> Expr<T> {
    /// Computes the elements and stores them as an array. On CUDA and OpenCL it only queues the
    /// work; the CPU device has finished when this returns.
    ///
    /// # Errors
    /// The mistake that the expression carries, or whatever stops the device from running it.
    /// Never a fault: that comes from reading the result.
    #[track_caller]
    pub fn eval(&self) -> Result<Array<T>> {
        self.stored().map(Array::new)
    }

    /// Computes the elements and copies them to the host, in row-major order.
    ///
    /// # Errors
    /// As [`eval`](Self::eval), and any fault that has reached the data.
    #[track_caller]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.download(|tensor, at| bytes::collect(tensor.len(), |into| tensor.read(into, at)))
    }

    /// Computes the only element and copies it to the host.
    ///
    /// # Errors
    /// `Shape` unless there is exactly one; otherwise as [`to_vec`](Self::to_vec).
    #[track_caller]
    pub fn item(&self) -> Result<T> {
        let Node { shape, len, .. } = &**self.node()?;
        if *len != 1 {
            let message = format!("`item` needs one element, but shape {shape:?} has {len}");
            return Err(blame(user_line())(shape_error(message)));
        }
        Ok(self.to_vec()?[0])
    }

    /// Queues the work and the copy to the host, and returns at once.
    ///
    /// # Errors
    /// As [`eval`](Self::eval). Faults come from the handle.
    #[track_caller]
    pub fn read_later(&self) -> Result<PendingRead<T>> {
        let tensor = self.stored()?;
        Ok(PendingRead::new(tensor.read_later()?, tensor.len()))
    }

    /// Stores the elements, and has `read` copy them to the host.
    #[track_caller]
    pub(super) fn download<R>(&self, read: impl FnOnce(&Tensor, Line) -> Result<R>) -> Result<R> {
        let tensor = self.stored()?;
        let outcome = read(&tensor, user_line());
        remember::after_read(tensor.device());
        outcome
    }

    #[track_caller]
    pub(crate) fn stored(&self) -> Result<Tensor> {
        let node = self.node()?;
        let stored = node.stored(&lock::read()).cloned();
        match stored {
            Some(tensor) => Ok(tensor),
            None => Ok(store_together(&[node], user_line())?.swap_remove(0)),
        }
    }
}

/// The device that `expr` runs on.
///
/// # Errors
/// The mistake that it carries, or `InvalidInput` if it is made of scalars alone.
pub fn device_of<T: Element>(expr: &Expr<T>) -> Result<&Device> {
    expr.device()?.ok_or_else(no_device)
}

fn no_device() -> Error {
    Error::new(ErrorKind::InvalidInput, "an expression of scalars alone has no device to run on")
}

fn store_together(roots: &[&Arc<Node>], at: Line) -> Result<Tensors> {
    let mut devices = roots.iter().filter_map(|root| root.device.as_ref());
    let Some(device) = devices.next() else {
        if roots.is_empty() {
            return Ok(SmallVec::new());
        }
        return Err(blame(at)(no_device()));
    };
    devices.try_for_each(|other| device.expect_same(other)).map_err(blame(at))?;
    Evaluation { roots, handles: Handles::Borrowed, device, destination: Destination::New, at }
        .run()
}

/// Evaluates several expressions together, so that they share their work and their reads.
///
/// They may differ in type and shape. Give a tuple of up to eight, an array or a `Vec`; the same
/// collection of [`Array`]s comes back.
///
/// ```
/// use gridloom::prelude::*;
///
/// let x = Expr::<f32>::arange(&Device::cpu(), 4).square();
/// let (total, large) = eval((x.sum(), x.gt(2.0)))?;
/// assert_eq!((total.item()?, large.to_vec()?), (14.0, vec![false, false, true, true]));
/// # Ok::<(), gridloom::Error>(())
/// ```
///
/// # Errors
/// As [`Expr::eval`]; `Device` if they are on different devices.
#[track_caller]
pub fn eval<O: Outputs>(outputs: O) -> Result<O::Arrays> {
    let mut roots = sealed::Roots::default();
    outputs.collect_roots(&mut roots)?;
    let tensors = store_together(&roots.0, user_line())?;
    Ok(outputs.rebuild(&mut sealed::Stored(tensors.into_iter())))
}

/// What [`eval`] accepts: an [`Expr`] or a reference to one, or a tuple, array or `Vec` of outputs.
pub trait Outputs: sealed::Collection<<Self as Outputs>::Arrays> {
    /// The same collection, with an [`Array`] for each expression.
    type Arrays;
}

mod sealed {
    use super::{Arc, Node, Result, SmallVec, Tensor};

    #[derive(Default)]
    pub struct Roots<'a>(pub(crate) SmallVec<[&'a Arc<Node>; 4]>);

    pub struct Stored(pub(crate) smallvec::IntoIter<[Tensor; 2]>);

    pub trait Collection<Arrays> {
        fn collect_roots<'a>(&'a self, roots: &mut Roots<'a>) -> Result<()>;
        fn rebuild(&self, stored: &mut Stored) -> Arrays;
    }
}

use sealed::{Collection, Roots, Stored};

impl<T: Element> Outputs for Expr<T> {
    type Arrays = Array<T>;
}

impl<T: Element> Collection<Array<T>> for Expr<T> {
    fn collect_roots<'a>(&'a self, roots: &mut Roots<'a>) -> Result<()> {
        self.node().map(|node| roots.0.push(node))
    }

    fn rebuild(&self, stored: &mut Stored) -> Array<T> {
        Array::new(stored.0.next().expect("each root has a tensor"))
    }
}

impl<O: Outputs> Outputs for &O {
    type Arrays = O::Arrays;
}

impl<O: Outputs> Collection<O::Arrays> for &O {
    fn collect_roots<'a>(&'a self, roots: &mut Roots<'a>) -> Result<()> {
        O::collect_roots(self, roots)
    }

    fn rebuild(&self, stored: &mut Stored) -> O::Arrays {
        O::rebuild(self, stored)
    }
}

impl<O: Outputs, const N: usize> Outputs for [O; N] {
    type Arrays = [O::Arrays; N];
}

impl<O: Outputs, const N: usize> Collection<[O::Arrays; N]> for [O; N] {
    fn collect_roots<'a>(&'a self, roots: &mut Roots<'a>) -> Result<()> {
        self.iter().try_for_each(|output| output.collect_roots(roots))
    }

    fn rebuild(&self, stored: &mut Stored) -> [O::Arrays; N] {
        self.each_ref().map(|output| output.rebuild(stored))
    }
}

impl<O: Outputs> Outputs for Vec<O> {
    type Arrays = Vec<O::Arrays>;
}

impl<O: Outputs> Collection<Vec<O::Arrays>> for Vec<O> {
    fn collect_roots<'a>(&'a self, roots: &mut Roots<'a>) -> Result<()> {
        self.iter().try_for_each(|output| output.collect_roots(roots))
    }

    fn rebuild(&self, stored: &mut Stored) -> Vec<O::Arrays> {
        self.iter().map(|output| output.rebuild(stored)).collect()
    }
}

macro_rules! tuple_outputs {
    ($(($($part:ident $place:tt),*))*) => {$(
        impl<$($part: Outputs),*> Outputs for ($($part,)*) {
            type Arrays = ($($part::Arrays,)*);
        }

        impl<$($part: Outputs),*> Collection<($($part::Arrays,)*)> for ($($part,)*) {
            fn collect_roots<'a>(&'a self, roots: &mut Roots<'a>) -> Result<()> {
                $(self.$place.collect_roots(roots)?;)*
                Ok(())
            }

            fn rebuild(&self, stored: &mut Stored) -> ($($part::Arrays,)*) {
                ($(self.$place.rebuild(stored),)*)
            }
        }
    )*};
}

tuple_outputs! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
