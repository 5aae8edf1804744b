//! What a foreign kernel can be given.

use gridloom_ir::{Access, ParamKind};

use self::sealed::{Bound, Sealed};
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
///
/// CUDA has no local parameters. There a `Local` takes no place among the arguments, and adds to
/// the `extern __shared__` array: each follows the one before, aligned to its element.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a foreign kernel",
    note = "pass an element by value, `&Array<T>`, `&mut Array<T>` or `Local<[T]>`",
    note = "for a `WindowMut`, write `&mut *window`"
)]
pub trait Argument<'a>: Sealed<'a> {}

mod sealed {
    use crate::launch;

    /// An argument, and the parameter that it would suit.
    pub struct Bound<'a>(pub(crate) launch::Argument<'a>, pub(crate) gridloom_ir::ParamKind);

    pub trait Sealed<'a> {
        fn bind(self) -> Bound<'a>;
    }
}

fn buffer<T: Element>(access: Access) -> ParamKind {
    ParamKind::Buffer { element: T::layout(), access, rank: None, windowed: false }
}

impl<T: Element> Argument<'_> for T {}

impl<'a, T: Element> Sealed<'a> for T {
    fn bind(self) -> Bound<'a> {
        Bound(pass_value(&self), ParamKind::Value(T::layout()))
    }
}

impl<'a, 'array: 'a, T: Element> Argument<'a> for &'array Array<T> {}

impl<'a, 'array: 'a, T: Element> Sealed<'a> for &'array Array<T> {
    fn bind(self) -> Bound<'a> {
        Bound(read(self), buffer::<T>(Access::Read))
    }
}

impl<'a, 'array: 'a, T: Element> Argument<'a> for &'array mut Array<T> {}

impl<'a, 'array: 'a, T: Element> Sealed<'a> for &'array mut Array<T> {
    fn bind(self) -> Bound<'a> {
        Bound(write(self), buffer::<T>(Access::ReadWrite))
    }
}

impl<T: Element> Argument<'_> for Local<[T]> {}

impl<'a, T: Element> Sealed<'a> for Local<[T]> {
    fn bind(self) -> Bound<'a> {
        Bound(pass_local(self), ParamKind::Local { element: T::layout() })
    }
}
