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
use super::trace::tracer::{self, build};
use super::trace::{Body, Id, Twin, layout};
use super::view::View;
use crate::launch::{Argument, Call};

/// What a kernel can take by value: an [`Element`], or a struct of kernel parameters.
///
/// `#[derive(KernelArgs)]` on a struct `Rows` also writes `RowsArgs`, for the host to pass. Each of
/// its fields takes what a kernel's parameter of that type would.
///
/// ```
/// use gridloom::prelude::*;
///
/// #[derive(KernelArgs)]
/// struct Particles<'a> {
///     position: &'a mut [f32],
///     velocity: &'a [f32],
///     dt: f32,
/// }
///
/// #[kernel]
/// fn drift(particles: Particles<'_>) {
///     let i = global_id(0);
///     particles.position[i] += particles.dt * particles.velocity[i];
/// }
///
/// let velocity = Array::from_slice(&Device::cpu(), &[2.0, 4.0])?;
/// let mut position = velocity.clone();
/// drift(ParticlesArgs { position: &mut position, velocity: &velocity, dt: 0.5 }).launch(2)?;
/// assert_eq!(position.to_vec()?, [3.0, 6.0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a `{Self}`",
    note = "a type of plain values can have `#[derive(Element)]`, and a struct with slices or views `#[derive(KernelArgs)]`"
)]
pub trait KernelArgs {
    /// What the host passes, with its arrays borrowed for `'a`.
    type Host<'a>;

    #[doc(hidden)]
    fn declare_parameters(name: &str) -> Id;

    #[doc(hidden)]
    #[track_caller]
    fn pass_arguments<'a>(call: &mut Call<'a>, arguments: Self::Host<'a>);
}

#[diagnostic::do_not_recommend]
impl<T: Element> KernelArgs for T {
    type Host<'a> = T;

    fn declare_parameters(name: &str) -> Id {
        Id::of(declare_value(name, T::layout()))
    }

    #[inline(always)]
    fn pass_arguments(call: &mut Call<'_>, value: T) {
        call.push(pass_value(&value));
    }
}

/// The call of the kernel that `body` traces, with no arguments yet.
#[inline(always)]
pub fn kernel<'a, F: Body + 'static>(_body: F) -> Call<'a> {
    Call::new(TypeId::of::<F>(), trace_kernel::<F>)
}

/// Gives a call its next argument.
#[inline(always)]
pub fn push<'a>(call: &mut Call<'a>, argument: Argument<'a>) {
    call.push(argument);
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

fn declare_value(name: &str, ty: Type) -> Term {
    let id = build(|builder| builder.param(name, ParamKind::Value(ty.clone())));
    layout::assemble(&ty, &mut |offset, scalar| Num::define(scalar, [], |[]| Op::Param(id, offset)))
}

/// Declares a slice or a view of `T`.
pub fn buffer<B: Buffer<Item = T> + ?Sized, T: Data, const WRITABLE: bool>(name: &str) -> Id {
    let access = if WRITABLE { Access::ReadWrite } else { Access::Read };
    declare_buffer(name, T::layout(), access, B::RANK)
}

fn declare_buffer(name: &str, element: Type, access: Access, rank: Option<u8>) -> Id {
    let kind = |rank| ParamKind::Buffer { element: element.clone(), access, rank, windowed: true };
    let strided = tracer::with(|tracer| {
        let position = tracer.builder.kernel().params.len();
        tracer.strided.iter().copied().find(|view| view.position == position)
    });
    let Some((strided, rank)) = strided.zip(rank) else {
        return declare_memory(name, kind(rank), element.clone(), rank);
    };
    let memory = Memory::Param(build(|builder| builder.param(name, kind(None))));
    let words = Type::Array(Box::new(Scalar::U64.into()), 1 + 2 * usize::from(rank));
    let words = numbers(&declare_value(&format!("{name}.strides"), words));
    let (extents, mut strides): (_, Vec<_>) = words[1..].chunks(2).map(|it| (it[0], it[1])).unzip();
    if let (true, Some(last)) = (strided.has_dense_rows, strides.last_mut()) {
        *last = 1usize.into();
    }
    let view = Pointer::new(memory, element.clone(), extents).strided(words[0], strides);
    Id::of(Term::from(view).reference())
}

fn numbers(array: &Term) -> Vec<Num> {
    array.leaves().into_iter().map(Num::from).collect()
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
    let streams = numbers(&declare_value(name, <[u64; 2]>::layout()));
    let (seed, stream) =
        (streams[0], streams[1] + Num::define(Scalar::U64, [], |[]| Op::ItemNumber));
    let new = if false { Rng::new_on_device(0, 0) } else { Twin::INFERRED };
    new.call(&[Id::of(seed), Id::of(stream)]).0.unique()
}

/// The argument for [`rng`].
pub fn pass_generator(generator: &mut Generator) -> Argument<'_> {
    Argument::Streams { seed: generator.seed(), next: &mut generator.next_stream }
}

/// The argument for an element.
pub fn pass_value<'a, T: Element>(value: &T) -> Argument<'a> {
    Argument::Value(bytes::of_value(value))
}

/// The argument for [`local`].
pub fn pass_local<'a, T>(local: Local<[T]>) -> Argument<'a> {
    Argument::Local(local.size)
}
