//! Comparisons that go field by field: those of tuples, arrays and `Option`s, and derived ones.

use std::cmp::Ordering;

use super::{Trace, apply};
use crate::lang::element::for_tuples;
use crate::lang::trace::flow::branch;
use crate::lang::trace::num::Num;
use crate::lang::trace::operator::Builtin;
use crate::lang::trace::pointer::Bounds;
use crate::lang::trace::term::Term;
use crate::lang::trace::{Id, Operator, op, place};

/// A field's name, with the twins of its `==` and of the comparison being traced.
pub type Field<'a> = (&'a str, Trace, Trace);

/// The name and fields of each variant. A struct has one variant, with no name.
pub type Variants<'a> = &'a [(&'a str, &'a [Field<'a>])];

/// A comparison, which the first parts that differ decide.
pub trait Comparison: Builtin {
    /// What it gives for equal operands.
    const IF_EQUAL: bool;
}

macro_rules! comparisons {
    ($($Operator:ident: $if_equal:literal),*) => {$(
        impl Comparison for op::$Operator {
            const IF_EQUAL: bool = $if_equal;
        }
    )*};
}

comparisons!(Eq: true, Ne: false, Lt: false, Le: true, Gt: false, Ge: true);

/// Compares two structs or enums as a derived `impl` does.
pub fn derived<O: Comparison>(operands: &[Id], variants: Variants<'_>) -> Id {
    let [a, b] = [operands[0], operands[1]].map(|operand| operand.term().target().read());
    Id::of(by_variants(&a, &b, variants, O::trace, O::IF_EQUAL))
}

fn by_variants(a: &Term, b: &Term, variants: Variants<'_>, compare: Trace, if_equal: bool) -> Term {
    let Some(((name, fields), others)) = variants.split_first() else {
        return apply(compare, &[&a.discriminant().into(), &b.discriminant().into()]);
    };
    let rest = || by_variants(a, b, others, compare, if_equal);
    let is_struct = name.is_empty();
    if fields.is_empty() && !is_struct {
        return rest();
    }
    let by_fields = || {
        let (a, b) = (a.variant(name), b.variant(name));
        let pair = |&(name, equal, compare): &Field<'_>| Pair {
            a: place::field(&a, name),
            b: place::field(&b, name),
            equal,
            compare,
        };
        lexicographic(&fields.iter().map(pair).collect::<Vec<_>>(), if_equal)
    };
    if is_struct {
        by_fields()
    } else {
        branch(a.is_variant(name) & b.is_variant(name), by_fields, rest)
    }
}

struct Pair {
    a: Term,
    b: Term,
    equal: Trace,
    compare: Trace,
}

fn lexicographic(pairs: &[Pair], if_equal: bool) -> Term {
    let Some((Pair { a, b, equal, compare }, rest)) = pairs.split_first() else {
        return Num::from(if_equal).into();
    };
    let decide = || apply(*compare, &[a, b]);
    if rest.is_empty() {
        return decide();
    }
    branch(apply(*equal, &[a, b]).into(), || lexicographic(rest, if_equal), decide)
}

fn arrays(operands: &[Id], length: usize, [equal, compare]: [Trace; 2], if_equal: bool) -> Id {
    let item = |side: usize, position: usize| {
        place::element(&operands[side].term(), position.into(), Bounds::Unchecked).read()
    };
    // From the end, and with no branch, so that long arrays do not nest deeply.
    Id::of((0..length).rfold(Num::from(if_equal), |rest, position| {
        let pair = [&item(0, position), &item(1, position)];
        Num::from(apply(equal, &pair)).select(rest, apply(compare, &pair).into())
    }))
}

/// Both twins that a field needs.
pub fn field<T: Operator<op::Eq> + Operator<O>, O>(name: &str) -> Field<'_> {
    (name, <T as Operator<op::Eq>>::trace, <T as Operator<O>>::trace)
}

#[diagnostic::do_not_recommend]
impl<O: Comparison, T: Operator<op::Eq> + Operator<O>, const N: usize> Operator<O> for [T; N] {
    fn trace(operands: &[Id]) -> Id {
        let (_, equal, compare) = field::<T, O>("");
        arrays(operands, N, [equal, compare], O::IF_EQUAL)
    }
}

#[diagnostic::do_not_recommend]
impl<O: Comparison, T: Operator<op::Eq> + Operator<O>> Operator<O> for Option<T> {
    fn trace(operands: &[Id]) -> Id {
        derived::<O>(operands, &[("Some", &[field::<T, O>("0")])])
    }
}

#[diagnostic::do_not_recommend]
impl<O: Comparison> Operator<O> for Ordering {
    fn trace(operands: &[Id]) -> Id {
        derived::<O>(operands, &[])
    }
}

macro_rules! tuples {
    ($(($($part:ident $position:tt),*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<O: Comparison, $($part: Operator<op::Eq> + Operator<O>),*> Operator<O> for ($($part,)*) {
            fn trace(operands: &[Id]) -> Id {
                derived::<O>(operands, &[("", &[$(field::<$part, O>(stringify!($position))),*])])
            }
        }
    )*};
}

for_tuples!(tuples);
