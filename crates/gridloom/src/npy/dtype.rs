//! The element types that NumPy has too.

use npyz::{Endianness, TypeStr};

use crate::lang::{Complex, Element, f16};

/// An element that a `.npy` file can hold: `bool`, or any number but `bf16`. This trait is sealed.
pub trait NpyElement: Element + Coded {}

pub trait Coded {
    /// NumPy's letter for the kind of type.
    const KIND: char;
}

macro_rules! elements {
    ($($kind:literal: $($rust:ty),*;)*) => {$($(
        impl NpyElement for $rust {}

        impl Coded for $rust {
            const KIND: char = $kind;
        }
    )*)*};
}

elements! {
    'b': bool;
    'i': i8, i16, i32, i64, isize;
    'u': u8, u16, u32, u64, usize;
    'f': f16, f32, f64;
    'c': Complex<f32>, Complex<f64>;
}

/// The type, in this machine's byte order.
pub(super) fn type_of<T: NpyElement>() -> TypeStr {
    let order = if size_of::<T>() == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    format!("{order}{}{}", T::KIND, size_of::<T>()).parse().expect("NumPy has each of these types")
}

/// Such as `f32 ('<f4')`.
pub(super) fn describe(dtype: &TypeStr) -> String {
    let bits = dtype.size_field().saturating_mul(8);
    let name = match dtype.type_char().to_str() {
        "b" => "bool".to_owned(),
        "c" => format!("Complex<f{}>", bits / 2),
        kind @ ("i" | "u" | "f") => format!("{kind}{bits}"),
        _ => return format!("'{dtype}'"),
    };
    format!("{name} ('{dtype}')")
}
