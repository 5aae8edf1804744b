//! What a kernel's `View` parameter takes: an array, or a strided part of one.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::array::{Array, read, write};
use super::expr::{Expr, blame};
use super::slicing::{Slice, slice};
use crate::Result;
use crate::lang::Element;
use crate::launch::{Argument, Call};
use crate::node::lock;
use crate::node::shape::shape_error;
use crate::node::strided::Strided;
use crate::user_line::user_line;

/// What a kernel's `&View` takes: an [`Array`], an [`Expr`] or a [`SliceMut`].
///
/// A slice, a transpose or a broadcast of an array is read where it lies. Any other expression is
/// evaluated first.
#[diagnostic::on_unimplemented(message = "a `&View` takes an array or an expression, not `{Self}`")]
pub trait Viewable {
    /// The type of its elements.
    type Element: Element;

    #[doc(hidden)]
    #[track_caller]
    fn to_view(&self) -> Result<Viewed<'_>>;
}

/// What a kernel's `&mut View` or view of atomics takes: an [`Array`] or a [`SliceMut`].
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write to `{Self}`",
    note = "pass an array, or a part of one from `slice_mut`"
)]
pub trait ViewableMut {
    /// The type of its elements.
    type Element: Element;

    #[doc(hidden)]
    fn to_view_mut(&mut self) -> Viewed<'_>;
}

/// An array, with the part of it that a kernel sees, unless that is all of it.
pub struct Viewed<'a>(Argument<'a>, Option<Strided>);

impl<'a> Viewed<'a> {
    fn pass(self, call: &mut Call<'a>, name: &str, rank: Option<u8>) {
        let rank = rank.map_or(0, usize::from);
        match self {
            Self(whole, None) => call.push(whole),
            Self(whole, Some(part)) if part.shape.len() == rank => {
                call.push_strided(whole, part.offset, part.axes());
            }
            Self(_, Some(Strided { shape, .. })) => call.fail(shape_error(format!(
                "the kernel takes `{name}` with rank {rank}, but its shape is {shape:?}"
            ))),
        }
    }
}

/// Passes a view of `rank` axes that a kernel only reads.
#[inline]
#[track_caller]
pub fn view<'a, T: Element>(
    call: &mut Call<'a>,
    source: &'a dyn Viewable<Element = T>,
    name: &str,
    rank: Option<u8>,
) {
    match source.to_view() {
        Ok(viewed) => viewed.pass(call, name, rank),
        Err(mistake) => call.fail(mistake),
    }
}

/// Passes a view of `rank` axes that a kernel may write.
#[inline]
pub fn view_mut<'a, T: Element>(
    call: &mut Call<'a>,
    target: &'a mut dyn ViewableMut<Element = T>,
    name: &str,
    rank: Option<u8>,
) {
    target.to_view_mut().pass(call, name, rank);
}

/// An array behind any number of pointers or guards. A reference to a trait object does not follow
/// `Deref` as a reference to an array would.
pub trait HoldsArray {
    type Element: Element;

    fn array(&self) -> &Array<Self::Element>;
}

impl<T: Element> HoldsArray for Array<T> {
    type Element = T;

    fn array(&self) -> &Self {
        self
    }
}

impl<P: Deref<Target: HoldsArray>> HoldsArray for P {
    type Element = <P::Target as HoldsArray>::Element;

    fn array(&self) -> &Array<Self::Element> {
        (**self).array()
    }
}

#[diagnostic::do_not_recommend]
impl<A: HoldsArray> Viewable for A {
    type Element = A::Element;

    fn to_view(&self) -> Result<Viewed<'_>> {
        Ok(Viewed(read(self.array()), None))
    }
}

impl<T: Element> Viewable for Expr<T> {
    type Element = T;

    fn to_view(&self) -> Result<Viewed<'_>> {
        // A view of an expression is evaluated as a view, since what it leaves out may fault.
        let of_data = self
            .node()?
            .as_view()
            .and_then(|(whole, part)| Some((whole.stored(&lock::read())?.clone(), Some(part))));
        let (tensor, part) = match of_data {
            Some(viewed) => viewed,
            None => (self.stored()?, None),
        };
        Ok(Viewed(Argument::Temporary(Box::new(tensor)), part))
    }
}

impl<T: Element> ViewableMut for Array<T> {
    type Element = T;

    fn to_view_mut(&mut self) -> Viewed<'_> {
        Viewed(write(self), None)
    }
}

#[diagnostic::do_not_recommend]
impl<P: DerefMut<Target: ViewableMut>> ViewableMut for P {
    type Element = <P::Target as ViewableMut>::Element;

    fn to_view_mut(&mut self) -> Viewed<'_> {
        (**self).to_view_mut()
    }
}

/// Any part of an array, for a kernel to write in place. It comes from [`Array::slice_mut`].
pub struct SliceMut<'a, T> {
    array: &'a mut Array<T>,
    part: Strided,
}

impl<T: Element> Array<T> {
    /// Any part of this array, as an argument for a kernel's `&mut View`. Nothing is copied.
    ///
    /// ```
    /// use gridloom::prelude::*;
    ///
    /// #[kernel]
    /// fn double(from: &View<u32, 2>, to: &mut View<u32, 2>) {
    ///     let at = [global_id(0), global_id(1)];
    ///     to[at] = 2 * from[at];
    /// }
    ///
    /// let device = Device::cpu();
    /// let old = Expr::arange(&device, 12).reshape([3, 4]).eval()?;
    /// let mut new = Array::zeros(&device, [3, 4])?;
    /// let interior = s![1..-1, 1..-1];
    /// double(&old.slice(interior), &mut new.slice_mut(interior)?).launch([1, 2])?;
    /// assert_eq!(new.to_vec()?, [0, 0, 0, 0, 0, 10, 12, 0, 0, 0, 0, 0]);
    /// # Ok::<(), gridloom::Error>(())
    /// ```
    ///
    /// # Errors
    /// `Shape` if `part` is out of range.
    #[track_caller]
    pub fn slice_mut(&mut self, part: impl AsRef<[Slice]>) -> Result<SliceMut<'_, T>> {
        let part = slice(&Strided::dense(self.shape()), part.as_ref());
        Ok(SliceMut { part: part.map_err(blame(user_line()))?, array: self })
    }
}

impl<T> SliceMut<'_, T> {
    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.part.shape
    }
}

impl<T: Element> Viewable for SliceMut<'_, T> {
    type Element = T;

    fn to_view(&self) -> Result<Viewed<'_>> {
        Ok(Viewed(read(self.array), Some(self.part.clone())))
    }
}

impl<T: Element> ViewableMut for SliceMut<'_, T> {
    type Element = T;

    fn to_view_mut(&mut self) -> Viewed<'_> {
        Viewed(write(self.array), Some(self.part.clone()))
    }
}

impl<T> fmt::Debug for SliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SliceMut").field("shape", &self.shape()).finish_non_exhaustive()
    }
}
