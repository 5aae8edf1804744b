//! The element types, and the values that inputs are drawn from.

use fastrand::Rng;
use gridloom::prelude::{Complex, Element, Number, Real, bf16, f16};

/// What an input holds. Each but `Between` has many ties.
#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// Mostly `Moderate`, with a few NaNs, infinities, signed zeros and extreme values.
    Any,
    /// Numbers between -8 and 8, or between 0 and 8 if the type is unsigned.
    Moderate,
    /// Numbers from the first up to but not including the second.
    Between(f64, f64),
}

/// An element type that NumPy has too.
pub trait Value: Element {
    const DTYPE: &str;

    /// `rarity` is how many values there are to each special one.
    fn draw(rng: &mut Rng, values: Values, rarity: usize) -> Self;

    fn append_to(self, bytes: &mut Vec<u8>);
}

fn draw<T: Real>(rng: &mut Rng, values: Values, rarity: usize) -> T {
    let is_integer = T::of(0.5) == T::ZERO;
    let number = match values {
        Values::Between(low, high) => low + (high - low) * rng.f64(),
        Values::Any if rng.usize(..rarity) == 0 => {
            let specials = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0].map(T::of);
            let extremes = [T::MIN, T::MAX, T::of(rng.i64(..) >> rng.u32(..64))];
            return rng.choice([&specials[..], &extremes].concat()).unwrap();
        }
        _ if rng.bool() => f64::from(rng.i8(-6..=6)) / 2.0,
        _ => 16.0 * rng.f64() - 8.0,
    };
    let number = if T::MIN == T::ZERO { number.abs() } else { number };
    T::of(if is_integer { number.floor() } else { number })
}

macro_rules! reals {
    ($($T:ty: $dtype:literal $(as $Sent:ty)?),*) => {$(
        impl Value for $T {
            const DTYPE: &str = $dtype;

            fn draw(rng: &mut Rng, values: Values, rarity: usize) -> Self {
                draw(rng, values, rarity)
            }

            fn append_to(self, bytes: &mut Vec<u8>) {
                bytes.extend($(<$Sent>::of)?(self).to_ne_bytes());
            }
        }
    )*};
}

reals!(
    i8: "int8", i16: "int16", i32: "int32", i64: "int64",
    u8: "uint8", u16: "uint16", u32: "uint32", u64: "uint64",
    f16: "float16", bf16: "bfloat16" as f32, f32: "float32", f64: "float64"
);

macro_rules! complexes {
    ($($T:ty: $dtype:literal),*) => {$(
        impl Value for Complex<$T> {
            const DTYPE: &str = $dtype;

            fn draw(rng: &mut Rng, values: Values, rarity: usize) -> Self {
                Self::new(draw(rng, values, rarity), draw(rng, values, rarity))
            }

            fn append_to(self, bytes: &mut Vec<u8>) {
                self.re.append_to(bytes);
                self.im.append_to(bytes);
            }
        }
    )*};
}

complexes!(f32: "complex64", f64: "complex128");

impl Value for bool {
    const DTYPE: &str = "bool";

    fn draw(rng: &mut Rng, _: Values, _: usize) -> Self {
        rng.bool()
    }

    fn append_to(self, bytes: &mut Vec<u8>) {
        bytes.push(self.into());
    }
}
