//! Internal to gridloom: the kernel macros.
//!
//! They work on syntax alone. Each keeps the user's function, so that rustc and editors check it as
//! ordinary Rust, and adds a *twin* that builds the function's IR through gridloom's tracer.

mod derived;
mod device_fn;
mod element;
mod kernel;
mod kernel_args;
mod operator;
mod original;
mod parameter;
mod twin;

use device_fn::Origin;
use proc_macro::TokenStream;

/// Turns a function into a kernel, which every item of a grid runs.
///
/// The result is a function of the same name that takes the arguments on the host and returns a
/// `Call` to launch. Each function of yours that it calls needs `#[device_fn]`; without that, the
/// error is "expected type, found function".
///
/// | Parameter | Argument on the host |
/// |---|---|
/// | an element, such as a scalar or a struct | the same |
/// | a struct `Name` with `#[derive(KernelArgs)]` | `NameArgs` |
/// | `&[T]` | `&Array<T>` |
/// | `&mut [T]`, `&[Atomic<T>]` | `&mut Array<T>` |
/// | `&View<T, N>` | `&Array<T>`, or a part such as `&array.slice(..)` |
/// | `&mut View<T, N>`, `&View<Atomic<T>, N>` | `&mut Array<T>`, or `&mut array.slice_mut(..)?` |
/// | `&mut Local<[T]>` | `Local::elements(n)`, `Local::per_item(n)` or `Local::per_subgroup(n)` |
/// | `&mut Rng` | `&mut Generator` |
///
/// | Option | Effect |
/// |---|---|
/// | `group = 64`, `group = [16, 16]` | The kernel runs in groups of this size only. |
/// | `fast_math` | Float arithmetic may be contracted, reordered and approximated. |
/// | `unchecked` | Indices and divisions are not checked. The function must be `unsafe`. |
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(options.into(), item.into())
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Lets kernels call a function, or the functions of an `impl` or a `trait`.
///
/// The function stays callable on the host. A free function `name` that takes and returns elements
/// also gets `name::map`, which applies it element by element within an array expression.
///
/// On an `impl` of an operator trait, `Index`, `IndexMut`, `PartialEq`, `PartialOrd`, `Default` or
/// `From`, it lets kernels use that. Above a type's `#[derive(..)]`, it does the same for a derived
/// `Default`, `PartialEq` and `PartialOrd`. Faults in a `#[track_caller]` function point at its caller.
#[proc_macro_attribute]
pub fn device_fn(options: TokenStream, item: TokenStream) -> TokenStream {
    device_fn::expand(options.into(), item.into(), Origin::User)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// `#[device_fn]` for gridloom's own traits and their `impl`s. Their twins also stand for the
/// inherent methods of the same names, such as `f32::sqrt`.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn built_in(options: TokenStream, item: TokenStream) -> TokenStream {
    device_fn::expand(options.into(), item.into(), Origin::BuiltIn)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// `#[built_in]` for an `impl` or a `trait` whose host functions exist already: only twins remain.
///
/// Under any of these attributes, a function marked `#[traced(build(extra))]` is traced by calling
/// `build(extra, arguments..)` instead of by translating its body.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn twins(options: TokenStream, item: TokenStream) -> TokenStream {
    device_fn::expand(options.into(), item.into(), Origin::TwinsOnly)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Lets a `Copy` struct or enum of elements be stored in arrays and used in kernels.
#[proc_macro_derive(Element)]
pub fn derive_element(item: TokenStream) -> TokenStream {
    syn::parse(item).and_then(element::expand).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a kernel take a struct of slices, views, atomics and values as one parameter.
#[proc_macro_derive(KernelArgs)]
pub fn derive_kernel_args(item: TokenStream) -> TokenStream {
    let expanded = syn::parse(item).and_then(kernel_args::expand);
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}
