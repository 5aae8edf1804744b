//! What a foreign kernel can be given.

use gridloom_ir::{Access, ParamKind};

pub(super) use self::sealed::Bound;
use self::sealed::Sealed;
use super::{Channel, Image, Sampler};
use crate::Array;
use crate::array::plumbing::{read, write};
use crate::lang::generated::twin::{pass_local, pass_value};
use crate::lang::{Element, Local};

/// What [`Call::arg`](super::Call::arg) takes.
///
/// | Argument | Parameter |
/// |---|---|
/// | a scalar, an array such as `[f32; 4]`, or a `#[repr(C)]` struct | the same by value |
/// | `&Array<T>` | a pointer to `const` or `constant` memory |
/// | `&mut Array<T>` | any pointer to global memory |
/// | `Local<[T]>` | a `local` pointer, or SYCL's `work_group_memory` |
/// | [`&Image<T>`](Image) | a `read_only` `image2d_t` or `image3d_t` |
/// | `&mut Image<T>` | the same with any access qualifier |
/// | [`Sampler`] | a `sampler_t` |
///
/// CUDA has no local parameters. There a `Local` takes no place among the arguments, and adds to
/// the `extern __shared__` array: each follows the one before, aligned to its element.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a foreign kernel",
    note = "pass an element by value, `&Array<T>`, `&mut Array<T>` or `Local<[T]>`",
    note = "OpenCL kernels also take `&Image<T>`, `&mut Image<T>` and `Sampler`",
    note = "for a `WindowMut`, write `&mut *window`"
)]
pub trait Argument<'a>: Sealed<'a> {}

mod sealed {
    /// The arguments of a call so far.
    #[derive(Default)]
    pub struct Bound<'a>(pub(crate) crate::launch::ForeignArguments<'a>);

    pub trait Sealed<'a> {
        fn bind(self, to: &mut Bound<'a>);
    }
}

fn buffer<T: Element>(access: Access) -> ParamKind {
    ParamKind::Buffer { element: T::layout(), access, rank: None, windowed: false }
}

impl<T: Element> Argument<'_> for T {}

impl<'a, T: Element> Sealed<'a> for T {
    fn bind(self, to: &mut Bound<'a>) {
        to.0.push(pass_value(&self), ParamKind::Value(T::layout()));
    }
}

impl<'a, 'array: 'a, T: Element> Argument<'a> for &'array Array<T> {}

impl<'a, 'array: 'a, T: Element> Sealed<'a> for &'array Array<T> {
    fn bind(self, to: &mut Bound<'a>) {
        to.0.push(read(self), buffer::<T>(Access::Read));
    }
}

impl<'a, 'array: 'a, T: Element> Argument<'a> for &'array mut Array<T> {}

impl<'a, 'array: 'a, T: Element> Sealed<'a> for &'array mut Array<T> {
    fn bind(self, to: &mut Bound<'a>) {
        to.0.push(write(self), buffer::<T>(Access::ReadWrite));
    }
}

impl<T: Element> Argument<'_> for Local<[T]> {}

impl<'a, T: Element> Sealed<'a> for Local<[T]> {
    fn bind(self, to: &mut Bound<'a>) {
        to.0.push(pass_local(self), ParamKind::Local { element: T::layout() });
    }
}

impl<'a, 'image: 'a, T: Channel> Argument<'a> for &'image Image<T> {}

impl<'a, 'image: 'a, T: Channel> Sealed<'a> for &'image Image<T> {
    fn bind(self, to: &mut Bound<'a>) {
        to.0.push_image(self.untyped(), false);
    }
}

impl<'a, 'image: 'a, T: Channel> Argument<'a> for &'image mut Image<T> {}

impl<'a, 'image: 'a, T: Channel> Sealed<'a> for &'image mut Image<T> {
    fn bind(self, to: &mut Bound<'a>) {
        to.0.push_image(self.untyped(), true);
    }
}

impl Argument<'_> for Sampler {}

impl<'a> Sealed<'a> for Sampler {
    fn bind(self, to: &mut Bound<'a>) {
        to.0.push_sampler(self.native());
    }
}

/// Binds an array that is only read, but that suits any pointer to global memory.
pub(super) fn bind_as_const<'a, T: Element>(array: &'a Array<T>, to: &mut Bound<'a>) {
    to.0.push(read(array), buffer::<T>(Access::ReadWrite));
}
