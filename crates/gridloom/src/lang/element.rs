//! The types that can lie in a device's memory.

use std::any::type_name;
use std::array;
use std::mem::offset_of;

use gridloom_ir::{EnumVariant, Field, Scalar, Type};

use super::bytes::{Decoder, Encoder};

/// A type that an [`Array`](crate::Array) can hold and a kernel can take by value: `bool`, the
/// integers of up to 64 bits, floats, complex numbers, structs and enums that derive it, and arrays,
/// tuples and `Option`s of elements.
///
/// A type that derives it can be made from any values of its fields, such as zeros.
///
/// ```
/// use gridloom::prelude::*;
///
/// #[derive(Clone, Copy, Element)]
/// enum Charge {
///     Neutral,
///     Ion(i8),
/// }
///
/// #[derive(Clone, Copy, Element)]
/// struct Particle {
///     position: [f32; 3],
///     charge: Charge,
///     partner: Option<u32>,
/// }
/// ```
///
/// # Enums
///
/// Rust does not say how it lays out an enum, so on a device one is a tag and then its fields, and
/// each transfer converts it. The tag counts the variants from zero, and a tag beyond them reads as
/// the last. Variants share the room of fields that have the same type. Any type that holds an enum
/// has its fields in order, as in C; all others lie on a device as they do on the host.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored on a device",
    note = "a struct or an enum of numbers, arrays and other elements can have `#[derive(Element)]`",
    note = "a kernel can also take a struct of slices and views that has `#[derive(KernelArgs)]`"
)]
pub trait Element: Data + Copy + Send + Sync {}

/// A type that is nothing but scalars: elements and atomics.
///
/// # Safety
///
/// If `HAS_HOST_LAYOUT`, the leaves of `layout` must be exactly the scalars of `Self`, and any valid
/// values of them must make a valid `Self`. `PLAIN` may be true only if, besides, there is neither
/// padding nor a `bool`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used on a device",
    note = "a struct or an enum of numbers, arrays and other elements can have `#[derive(Element)]`"
)]
pub unsafe trait Data: Sized + 'static {
    /// Whether every byte is initialised and every bit pattern is valid.
    const PLAIN: bool;

    /// Whether it lies on a device as it does on the host, which is so unless it holds an enum.
    const HAS_HOST_LAYOUT: bool = true;

    /// The names of an enum's variants, in order.
    const VARIANT_NAMES: &'static [&'static str] = &[];

    /// Where the scalars lie on a device.
    fn layout() -> Type;

    /// The size of [`layout`](Self::layout).
    #[inline]
    fn device_size() -> usize {
        if Self::HAS_HOST_LAYOUT { size_of::<Self>() } else { Self::layout().size() }
    }

    /// Writes the scalars of `value`.
    fn encode_element(value: &Self, to: Encoder<'_>);

    /// Reads a value, whatever the bytes are.
    fn decode_element(from: Decoder<'_>) -> Self;
}

/// A type that is one scalar of the IR.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a scalar that a device can use")]
pub trait Primitive: Element {
    /// Which one.
    const SCALAR: Scalar;
}

const _: () = assert!(usize::BITS == 64, "gridloom needs a 64-bit host");

macro_rules! primitives {
    ($rust:ty => $scalar:ident; stored as $stored:ty, read by $read:expr) => {
        // SAFETY: the type is one scalar of that size, and only `bool` has invalid patterns.
        unsafe impl Data for $rust {
            const PLAIN: bool = !matches!(Scalar::$scalar, Scalar::Bool);

            fn layout() -> Type {
                Self::SCALAR.into()
            }

            #[inline]
            fn encode_element(value: &Self, to: Encoder<'_>) {
                to.scalar(<$stored>::from(*value).to_ne_bytes());
            }

            #[inline]
            fn decode_element(from: Decoder<'_>) -> Self {
                $read(<$stored>::from_ne_bytes(from.scalar()))
            }
        }

        impl Element for $rust {}

        impl Primitive for $rust {
            const SCALAR: Scalar = Scalar::$scalar;
        }
    };
    ($($rust:ty => $scalar:ident),*) => {$(
        primitives!($rust => $scalar; stored as $rust, read by Self::from);
    )*};
}

primitives!(bool => Bool; stored as u8, read by is_set);
primitives!(
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, isize => I64,
    u8 => U8, u16 => U16, u32 => U32, u64 => U64, usize => U64, f32 => F32, f64 => F64
);

fn is_set(byte: u8) -> bool {
    byte != 0
}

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
    const HAS_HOST_LAYOUT: bool = T::HAS_HOST_LAYOUT;

    fn layout() -> Type {
        Type::Array(Box::new(T::layout()), N)
    }

    fn encode_element(items: &Self, mut to: Encoder<'_>) {
        items.iter().enumerate().for_each(|(position, item)| to.part(position, item));
    }

    fn decode_element(from: Decoder<'_>) -> Self {
        array::from_fn(|position| from.part(position))
    }
}

impl<T: Element, const N: usize> Element for [T; N] {}

/// [`Data::PLAIN`] for a field, which must be an element.
pub const fn is_plain<T: Element>() -> bool {
    T::PLAIN
}

/// The layout of the struct `T`, given the name, the host's offset and the layout of each field.
pub fn struct_layout<T: Data>(name: &str, fields: Vec<(&str, usize, Type)>) -> Type {
    lay_out(name, fields, T::HAS_HOST_LAYOUT.then_some(size_of::<T>()))
}

fn lay_out(name: &str, fields: Vec<(&str, usize, Type)>, host_size: Option<usize>) -> Type {
    let fields =
        fields.into_iter().map(|(name, offset, ty)| Field { name: name.to_owned(), offset, ty });
    match host_size {
        Some(size) => Type::Struct {
            name: name.to_owned(),
            fields: fields.collect(),
            size,
            variants: Vec::new(),
        },
        None => Type::structure(name, fields.map(|field| (field.name, field.ty))),
    }
}

/// The name, the discriminant and the fields of a variant.
pub type DeclaredVariant<'a> = (&'a str, i128, Vec<(&'a str, Type)>);

/// The layout of an enum: a tag, and then slots for the fields. Each field takes the first slot of
/// its type that its variant has not used.
pub fn enum_layout(name: &str, declared: Vec<DeclaredVariant<'_>>) -> Type {
    let mut slots: Vec<Type> = Vec::new();
    let mut variants = Vec::new();
    for (name, discriminant, members) in declared {
        let mut fields: Vec<(String, usize)> = Vec::new();
        for (name, ty) in members {
            let is_free = |number: &usize| {
                slots[number - 1] == ty && fields.iter().all(|(_, taken)| taken != number)
            };
            let number = (1..=slots.len()).find(is_free).unwrap_or_else(|| {
                slots.push(ty);
                slots.len()
            });
            fields.push((name.to_owned(), number));
        }
        variants.push(EnumVariant { name: name.to_owned(), discriminant, fields });
    }
    // The tag fills what would be padding, since devices load whole words fastest.
    let tag = match slots.iter().map(Type::align).max().unwrap_or(1) {
        1 if variants.len() <= 1 << 8 => Scalar::U8,
        1 | 2 if variants.len() <= 1 << 16 => Scalar::U16,
        _ => Scalar::U32,
    };
    let slots = (0..).zip(slots).map(|(number, ty)| (format!("slot{number}"), ty));
    let mut layout = Type::structure(name, [("tag".into(), tag.into())].into_iter().chain(slots));
    if let Type::Struct { variants: listed, .. } = &mut layout {
        *listed = variants;
    }
    layout
}

/// The layout of an `Option` of `payload`.
pub(super) fn option_layout(payload: Type) -> Type {
    let name = format!("Option<{payload}>");
    enum_layout(&name, vec![("None", 0, Vec::new()), ("Some", 1, vec![("0", payload)])])
}

// SAFETY: it claims nothing of the host's layout.
unsafe impl<T: Data> Data for Option<T> {
    const PLAIN: bool = false;
    const HAS_HOST_LAYOUT: bool = false;
    const VARIANT_NAMES: &'static [&'static str] = &["None", "Some"];

    fn layout() -> Type {
        option_layout(T::layout())
    }

    fn encode_element(option: &Self, mut to: Encoder<'_>) {
        to.select(option.is_some().into());
        option.iter().for_each(|value| to.part(0, value));
    }

    fn decode_element(mut from: Decoder<'_>) -> Self {
        (from.select() == 1).then(|| from.part(0))
    }
}

impl<T: Element> Element for Option<T> {}

macro_rules! tuples {
    ($(($($part:ident $position:tt),*))*) => {$(
        // SAFETY: the layout lists every field at its real offset, unless one holds an enum.
        #[allow(unused, clippy::unused_unit, reason = "`()` has no parts")]
        unsafe impl<$($part: Data),*> Data for ($($part,)*) {
            const PLAIN: bool = false;
            const HAS_HOST_LAYOUT: bool = true $(&& $part::HAS_HOST_LAYOUT)*;

            fn layout() -> Type {
                struct_layout::<Self>(type_name::<Self>(), vec![
                    $((stringify!($position), offset_of!(Self, $position), $part::layout())),*
                ])
            }

            fn encode_element(tuple: &Self, mut to: Encoder<'_>) {
                $(to.part($position, &tuple.$position);)*
            }

            fn decode_element(from: Decoder<'_>) -> Self {
                ($(from.part($position),)*)
            }
        }

        impl<$($part: Element),*> Element for ($($part,)*) {}
    )*};
}

/// Calls a macro with each size of tuple that a device's traits cover.
macro_rules! for_tuples {
    ($implement:ident) => {
        $implement! {
            () (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4)
            (A 0, B 1, C 2, D 3, E 4, F 5)
        }
    };
}

pub(super) use for_tuples;

for_tuples!(tuples);
