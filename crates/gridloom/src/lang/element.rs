//! The types that can lie in a device's memory.

use std::any::type_name;
use std::mem::offset_of;

use gridloom_ir::{Field, Scalar, Type};

/// A type that an [`Array`](crate::Array) can hold and a kernel can take by value: `bool`, the
/// integers of up to 64 bits, floats, complex numbers, arrays of elements, and structs that derive it.
///
/// A struct that derives it can be made from any values of its fields, such as zeros.
///
/// ```
/// use gridloom::prelude::*;
///
/// #[derive(Clone, Copy, Element)]
/// struct Particle {
///     position: [f32; 3],
///     alive: bool,
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored on a device",
    note = "a struct of scalars and arrays can have `#[derive(Element)]`"
)]
pub trait Element: Data + Copy + Send + Sync {}

/// A type that is nothing but scalars at known offsets: elements, tuples and atomics.
///
/// # Safety
///
/// The leaves of `layout` must be exactly the scalars of `Self`, and any valid values of them must
/// make a valid `Self`. `PLAIN` may be true only if there is neither padding nor a `bool`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used on a device",
    note = "a struct of scalars and arrays can have `#[derive(Element)]`"
)]
pub unsafe trait Data: Sized + 'static {
    /// Whether every byte is initialised and every bit pattern is valid.
    const PLAIN: bool;

    /// Where the scalars lie.
    fn layout() -> Type;
}

/// A type that is one scalar of the IR.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a scalar that a device can use")]
pub trait Primitive: Element {
    /// Which one.
    const SCALAR: Scalar;
}

const _: () = assert!(usize::BITS == 64, "gridloom needs a 64-bit host");

macro_rules! primitives {
    ($($rust:ty => $scalar:ident),*) => {$(
        // SAFETY: the type is one scalar of that size, and only `bool` has invalid patterns.
        unsafe impl Data for $rust {
            const PLAIN: bool = !matches!(Scalar::$scalar, Scalar::Bool);

            fn layout() -> Type {
                Self::SCALAR.into()
            }
        }

        impl Element for $rust {}

        impl Primitive for $rust {
            const SCALAR: Scalar = Scalar::$scalar;
        }
    )*};
}

primitives!(
    bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64, isize => I64,
    u8 => U8, u16 => U16, u32 => U32, u64 => U64, usize => U64, f32 => F32, f64 => F64
);

/// The types that `as Self` gives to literals that have no suffix.
pub trait CastTarget {
    /// That of `1`.
    type Integer;
    /// That of `1.0`.
    type Float;
}

macro_rules! cast_targets {
    ($($rust:ty)*: $integer:ty, $float:ty) => {$(
        impl CastTarget for $rust {
            type Integer = $integer;
            type Float = $float;
        }
    )*};
}

cast_targets!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize: Self, f64);
cast_targets!(f32 f64: i32, Self);

// SAFETY: an array is its elements, with nothing between them.
unsafe impl<T: Data, const N: usize> Data for [T; N] {
    const PLAIN: bool = T::PLAIN;

    fn layout() -> Type {
        Type::Array(Box::new(T::layout()), N)
    }
}

impl<T: Element, const N: usize> Element for [T; N] {}

/// [`Data::PLAIN`] for a field, which must be an element.
pub const fn is_plain<T: Element>() -> bool {
    T::PLAIN
}

/// The layout of the struct `T`, given the name, offset and layout of each field.
pub fn struct_layout<T>(name: &str, fields: Vec<(&str, usize, Type)>) -> Type {
    let fields =
        fields.into_iter().map(|(name, offset, ty)| Field { name: name.to_owned(), offset, ty });
    Type::Struct { name: name.to_owned(), fields: fields.collect(), size: size_of::<T>() }
}

macro_rules! tuples {
    ($(($($part:ident $position:tt),*))*) => {$(
        // SAFETY: the layout lists every field at its real offset.
        unsafe impl<$($part: Data),*> Data for ($($part,)*) {
            const PLAIN: bool = false;

            fn layout() -> Type {
                struct_layout::<Self>(type_name::<Self>(), vec![
                    $((stringify!($position), offset_of!(Self, $position), $part::layout())),*
                ])
            }
        }
    )*};
}

tuples!(() (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));
