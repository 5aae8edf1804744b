//! A kernel's parameters: what its twin declares, and what its host function passes.

use std::any::TypeId;

use gridloom_ir::{Access, Memory, Op, ParamKind, Scalar, Type};

use super::bytes;
use super::element::{Data, Element};
use super::local_memory::Local;
use super::random::{Generator, Rng};
use super::trace::num::Num;
use super::trace::pointer::Pointer;
use super::trace::record::trace_kernel;
use super::trace::term::Term;
use super::trace::tracer::build;
use super::trace::{Body, Id, Twin, place};
use super::view::View;
use crate::launch::{Argument, Call};

/// The call of the kernel that `body` traces.
#[inline(always)]
pub fn kernel<'a, F: Body + 'static, const N: usize>(
    _body: F,
    arguments: [Argument<'a>; N],
) -> Call<'a> {
    Call::new(TypeId::of::<F>(), trace_kernel::<F>, arguments)
}

/// What a kernel may see an array as.
pub trait Buffer {
    /// The rank that the array must have.
    const RANK: Option<u8>;
    /// The element, or the atomic that stands for it.
    type Item: Data;
}

impl<T: Data> Buffer for [T] {
    const RANK: Option<u8> = None;
    type Item = T;
}

impl<T: Data, const N: usize> Buffer for View<T, N> {
    const RANK: Option<u8> = {
        assert!(N > 0 && N <= u8::MAX as usize, "a view has from 1 to 255 axes");
        Some(N as u8)
    };
    type Item = T;
}

/// Declares a scalar, an array or a struct.
pub fn value<T: Data>(name: &str) -> Id {
    Id::of(declare_value(name, T::layout()))
}

fn declare_value(name: &str, ty: Type) -> Term {
    let id = build(|builder| builder.param(name, ParamKind::Value(ty.clone())));
    Term::assemble(&ty, &mut |offset, scalar| Num::define(scalar, [], |[]| Op::Param(id, offset)))
}

/// Declares a slice or a view of `T`.
pub fn buffer<B: Buffer<Item = T> + ?Sized, T: Data, const WRITABLE: bool>(name: &str) -> Id {
    let access = if WRITABLE { Access::ReadWrite } else { Access::Read };
    let element = T::layout();
    declare_memory(
        name,
        ParamKind::Buffer { element: element.clone(), access, rank: B::RANK, windowed: true },
        element,
        B::RANK,
    )
}

/// Declares local memory that is sized at launch.
pub fn local<B: Buffer + ?Sized>(name: &str) -> Id {
    let element = B::Item::layout();
    declare_memory(name, ParamKind::Local { element: element.clone() }, element, None)
}

fn declare_memory(name: &str, kind: ParamKind, element: Type, rank: Option<u8>) -> Id {
    let id = build(|builder| builder.param(name, kind));
    let extents = match rank {
        Some(rank) => (0..rank).map(|axis| Num::size(Op::Dim(id, axis))).collect(),
        None => vec![Num::size(Op::Len(id))],
    };
    Id::of(Term::from(Pointer::new(Memory::Param(id), element, extents)).reference())
}

/// [`Rng`] itself, and no other type of that name.
#[diagnostic::on_unimplemented(message = "`{Self}` is not gridloom's `Rng`")]
pub trait IsRng {}

#[diagnostic::do_not_recommend]
impl IsRng for Rng {}

/// Declares the seed and first stream of a generator, and gives this item its [`Rng`].
pub fn rng<R: IsRng>(name: &str) -> Id {
    let streams = declare_value(name, <[u64; 2]>::layout());
    let [seed, first] = [0usize, 1]
        .map(|position| Num::from(place::index(&streams, &Num::from(position).into(), true)));
    let stream = first + Num::define(Scalar::U64, [], |[]| Op::ItemNumber);
    let new = if false { Rng::new_on_device(0, 0) } else { Twin::inferred() };
    new.call(&[Id::of(seed), Id::of(stream)]).unique().0
}

/// The argument for [`rng`].
pub fn pass_generator(generator: &mut Generator) -> Argument<'_> {
    Argument::Streams { seed: generator.seed(), next: &mut generator.next_stream }
}

/// The argument for [`value`].
pub fn pass_value<'a, T: Element>(value: &T) -> Argument<'a> {
    Argument::Value(bytes::of_value(value))
}

/// The argument for [`local`].
pub fn pass_local<'a, T>(local: Local<[T]>) -> Argument<'a> {
    Argument::Local(local.size)
}
