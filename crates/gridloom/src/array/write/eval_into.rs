//! Assigning several arrays at once.

use crate::Result;
use crate::array::array::Array;
use crate::array::expr::blame;
use crate::array::operand::Operand;
use crate::fuse::{Destination, Evaluation};
use crate::lang::Element;
use crate::node::dag::Handles;
use crate::user_line::user_line;

/// Assigns each source to its target, in one pass that shares their work and their reads.
///
/// Every source sees the arrays as they were, and is broadcast to its target's shape. Give two
/// tuples of up to eight, or two arrays of one length. The targets get new storage.
///
/// ```
/// use gridloom::prelude::*;
///
/// let mut x = Array::from_slice(&Device::cpu(), &[1.0f32, 2.0])?;
/// let mut v = Array::from_slice(x.device(), &[4.0f32, 8.0])?;
/// eval_into((&x + &v * 0.5, &v - &x * 0.5), (&mut x, &mut v))?;
/// assert_eq!((x.to_vec()?, v.to_vec()?), (vec![3.0, 6.0], vec![3.5, 7.0]));
/// # Ok::<(), gridloom::Error>(())
/// ```
///
/// # Errors
/// As [`Array::assign`]; `Device` if the targets are on different devices. An error changes nothing.
#[track_caller]
pub fn eval_into<S>(sources: S, targets: impl Targets<S>) -> Result<()> {
    let mut pending = Pending::default();
    targets.fit(sources, &mut pending)?;
    if let Some(device) = &pending.device {
        let (roots, handles) = (&Vec::from_iter(&pending.roots), Handles::Owned);
        let (destination, at) = (Destination::New, user_line());
        let stored = Evaluation { roots, handles, device, destination, at }.run()?;
        pending.stored.extend(stored.into_iter().rev());
    }
    targets.replace(&mut pending);
    Ok(())
}

/// What [`eval_into`] can assign the sources `S` to: a `&mut` [`Array`] for each [`Operand`].
pub trait Targets<S>: sealed::Assign<S> {}

impl<S, A: sealed::Assign<S>> Targets<S> for A {}

mod sealed {
    use std::sync::Arc;

    use crate::device::{Device, Tensor};
    use crate::node::Node;

    #[derive(Default)]
    pub struct Pending {
        pub(crate) device: Option<Device>,
        pub(crate) roots: Vec<Arc<Node>>,
        /// The results in reverse order, so that each target pops its own.
        pub(crate) stored: Vec<Tensor>,
    }

    pub trait Assign<S> {
        #[track_caller]
        fn fit(&self, sources: S, pending: &mut Pending) -> crate::Result<()>;
        fn replace(self, pending: &mut Pending);
    }
}

use sealed::{Assign, Pending};

impl<T: Element, S: Operand<T>> Assign<S> for &mut Array<T> {
    fn fit(&self, source: S, pending: &mut Pending) -> Result<()> {
        let device = pending.device.get_or_insert_with(|| self.device().clone());
        device.expect_same(self.device()).map_err(blame(user_line()))?;
        pending.roots.push(self.fitted(Array::shape(self), source.into_expr())?);
        Ok(())
    }

    fn replace(self, pending: &mut Pending) {
        *self = Array::new(pending.stored.pop().expect("each target has a tensor"));
    }
}

impl<S, A: Assign<S>, const N: usize> Assign<[S; N]> for [A; N] {
    fn fit(&self, sources: [S; N], pending: &mut Pending) -> Result<()> {
        for (target, source) in self.iter().zip(sources) {
            target.fit(source, pending)?;
        }
        Ok(())
    }

    fn replace(self, pending: &mut Pending) {
        self.into_iter().for_each(|target| target.replace(pending));
    }
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$(($Target:ident $Source:ident $place:tt))*] $next:tt $($rest:tt)*) => {
        tuples!(@one $(($Target $Source $place))* $next);
        tuples!([$(($Target $Source $place))* $next] $($rest)*);
    };
    (@one $(($Target:ident $Source:ident $place:tt))*) => {
        impl<$($Source, $Target: Assign<$Source>),*> Assign<($($Source,)*)> for ($($Target,)*) {
            fn fit(&self, sources: ($($Source,)*), pending: &mut Pending) -> Result<()> {
                $(self.$place.fit(sources.$place, pending)?;)*
                Ok(())
            }

            fn replace(self, pending: &mut Pending) {
                $(self.$place.replace(pending);)*
            }
        }
    };
}

tuples!([] (A S 0) (B T 1) (C U 2) (D V 3) (E W 4) (F X 5) (G Y 6) (H Z 7));
