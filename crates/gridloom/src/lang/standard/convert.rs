//! Conversions, defaults, and numbers as bytes.

use gridloom_ir::{Constant, Scalar};
use gridloom_macros::twins;

use crate::lang::element::{Primitive, for_tuples};
use crate::lang::number::Integer;
use crate::lang::trace::enums::{none, ok_if};
use crate::lang::trace::num::Num;
use crate::lang::trace::term::Term;
use crate::lang::trace::{Body, ByValue, Certain, Frame, Id, Operator, Twin, op, place};

/// The twins of `From`, `TryFrom`, `Into` and `TryInto`. They repeat std's bounds, which can settle
/// the type of a literal.
pub trait Convert: Sized {
    /// The twin of `Self::from`.
    fn from_on_device<A>(_: A) -> Twin<Self, impl Body>
    where
        Self: From<A> + Operator<op::From, A>,
    {
        Twin::new(|frame: &mut Frame| {
            frame.stands_for(&<Self as From<A>>::from);
            Self::trace(&[frame.argument()])
        })
    }

    /// The twin of `into`.
    fn into_on_device<B: Operator<op::From, Self>>(self) -> Twin<B, impl Body, ByValue<Self>>
    where
        Self: Into<B>,
    {
        Twin::new(|frame: &mut Frame| {
            frame.stands_for(&<Self as Into<B>>::into);
            frame.by_value::<Self>();
            B::trace(&[frame.argument()])
        })
    }

    /// The twin of `Self::try_from`.
    fn try_from_on_device<A>(_: A) -> Twin<Result<Self, Self::Error>, impl Body>
    where
        Self: TryFrom<A> + Operator<op::TryFrom, A>,
    {
        Twin::new(|frame: &mut Frame| {
            frame.stands_for(&<Self as TryFrom<A>>::try_from);
            Self::trace(&[frame.argument()])
        })
    }

    /// The twin of `try_into`.
    fn try_into_on_device<B>(self) -> Twin<Result<B, B::Error>, impl Body, ByValue<Self>>
    where
        B: TryFrom<Self> + Operator<op::TryFrom, Self>,
    {
        Twin::new(|frame: &mut Frame| {
            frame.by_value::<Self>();
            B::trace(&[frame.argument()])
        })
    }

    /// The macros check for an inherent `into` themselves.
    fn certainty_of_into(&self) -> Certain {
        Certain
    }

    /// Only integers and slices have the twin, and they have no other `try_into`.
    fn certainty_of_try_into(&self) -> Certain {
        Certain
    }
}

impl<T> Convert for T {}

fn narrow(number: Num, to: Scalar) -> Term {
    let narrowed = number.cast(to);
    let keeps_sign = number.lt(0).equals(narrowed.lt(0));
    ok_if(narrowed.cast(number.scalar()).equals(number) & keeps_sign, narrowed.into(), ().into())
}

/// A reference to a slice as one to an array, if it has that length.
fn as_array(slice: Id, length: usize) -> Term {
    let slice = slice.term().target();
    let fits = place::len(slice.clone()).equals(Num::from(length));
    let array = slice.map_cases(&|slice| match slice {
        Term::Memory(pointer) => pointer.as_array(length).guarded(fits).into(),
        Term::Array(items, _) if items.len() == length => slice.clone(),
        _ => Term::NEVER,
    });
    ok_if(fits, array.reference(), ().into())
}

macro_rules! arrays {
    ($($Slice:ty => $Array:ty: $finish:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T, const N: usize> Operator<op::TryFrom, $Slice> for $Array {
            fn trace(operands: &[Id]) -> Id {
                Id::of($finish(as_array(operands[0], N)))
            }
        }
    )*};
}

arrays! {
    &'a [T] => [T; N]: copy_payload;
    &'a mut [T] => [T; N]: copy_payload;
    &'a [T] => &'a [T; N]: Term::from;
    &'a mut [T] => &'a mut [T; N]: Term::from;
}

fn copy_payload(result: Term) -> Term {
    ok_if(result.is_variant("Ok"), result.payload("Ok").target().read(), ().into())
}

/// `Default`.
pub trait Defaulted: Default {
    /// The twin of `Self::default`.
    fn default_on_device() -> Twin<Self, impl Body>
    where
        Self: Operator<op::Default>,
    {
        Twin::new(|frame: &mut Frame| {
            frame.stands_for(&<Self as Default>::default);
            Self::trace(&[])
        })
    }
}

impl<T: Default> Defaulted for T {}

#[diagnostic::do_not_recommend]
impl<T> Operator<op::Default> for Option<T> {
    fn trace(_: &[Id]) -> Id {
        Id::of(none(Some(std::any::type_name::<T>())))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Operator<op::Default>, const N: usize> Operator<op::Default> for [T; N] {
    fn trace(_: &[Id]) -> Id {
        Id::of(Term::array((0..N).map(|_| T::trace(&[]).term())))
    }
}

macro_rules! tuples {
    ($(($($part:ident $position:tt),*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Operator<op::Default>),*> Operator<op::Default> for ($($part,)*) {
            fn trace(_: &[Id]) -> Id {
                Id::of(Term::tuple([$($part::trace(&[]).term()),*]))
            }
        }
    )*};
}

for_tuples!(tuples);

/// Integers and floats of `N` bytes. Hosts and devices are all little-endian.
#[twins]
pub trait Bytes<const N: usize>: Primitive {
    #[traced(to_bytes(false))]
    fn to_le_bytes(self) -> [u8; N];
    #[traced(to_bytes(false))]
    fn to_ne_bytes(self) -> [u8; N];
    #[traced(to_bytes(true))]
    fn to_be_bytes(self) -> [u8; N];
    #[traced(from_bytes(Self::SCALAR, false))]
    fn from_le_bytes(bytes: [u8; N]) -> Self;
    #[traced(from_bytes(Self::SCALAR, false))]
    fn from_ne_bytes(bytes: [u8; N]) -> Self;
    #[traced(from_bytes(Self::SCALAR, true))]
    fn from_be_bytes(bytes: [u8; N]) -> Self;
}

macro_rules! numbers {
    ($($rust:ty)*; $($float:ty)*) => {
        $(
            impl Bytes<{ size_of::<$rust>() }> for $rust {}

            #[diagnostic::do_not_recommend]
            impl<A: Integer + Primitive> Operator<op::TryFrom, A> for $rust {
                fn trace(operands: &[Id]) -> Id {
                    Id::of(narrow(operands[0].num(), Self::SCALAR))
                }
            }
        )*
        $(impl Bytes<{ size_of::<$float>() }> for $float {})*
    };
}

numbers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize; f32 f64);

/// How far the byte at each position of an array is shifted within a number.
fn shifts(scalar: Scalar, is_big_endian: bool) -> impl Iterator<Item = i128> {
    let last = scalar.size() as i128 - 1;
    (0..=last).map(move |position| 8 * if is_big_endian { last - position } else { position })
}

fn to_bytes(is_big_endian: bool, number: Num) -> Term {
    let bits = number.bitcast(number.scalar().unsigned());
    Term::array(shifts(bits.scalar(), is_big_endian).map(|by| (bits >> by).cast(Scalar::U8).into()))
}

fn from_bytes(scalar: Scalar, is_big_endian: bool, bytes: Term) -> Num {
    let (bytes, zero) = (bytes.leaves().into_iter(), Constant::of(scalar.unsigned(), 0).into());
    let add =
        |bits: Num, (byte, by): (Term, i128)| bits | (Num::from(byte).cast(bits.scalar()) << by);
    bytes.zip(shifts(scalar, is_big_endian)).fold(zero, add).bitcast(scalar)
}
