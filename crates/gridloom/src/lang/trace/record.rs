//! Runs a twin from start to finish.

use std::any::TypeId;
use std::mem;

use gridloom_ir::{Builder, Kernel, Type, Value};

use super::call::{Body, Frame, Twin, run};
use super::layout;
use super::num::Num;
use super::tracer::{self, Learned, Tracer};
use super::val::Id;
use crate::Result;
use crate::lang::element::{Data, Element};
use crate::lang::function::Function;
use crate::launch::StridedView;

/// Appends what `trace` builds to `builder`, starting again whenever it has [`Learned`] something.
fn record<R>(builder: &mut Builder, has_grid: bool, trace: impl Fn() -> R) -> Result<R> {
    let Kernel { params, regions, sites, .. } = builder.kernel();
    let (params, regions, sites) = (params.len(), regions.len(), sites.len());
    let mut learned = Learned::default();
    loop {
        let progress = learned.progress();
        builder.open_block();
        let (result, tracer) = Tracer::new(mem::take(builder), has_grid, learned).run(&trace);
        (*builder, learned) = (tracer.builder, tracer.learned);
        let body = builder.close_block();
        if learned.progress() == progress {
            body.into_iter().for_each(|statement| builder.push(statement));
            return tracer.error.map_or(Ok(result), Err);
        }
        let kernel = builder.kernel_mut();
        kernel.params.truncate(params);
        kernel.regions.truncate(regions);
        kernel.sites.truncate(sites);
    }
}

/// The source kernel that a `#[kernel]`'s twin builds.
pub(in crate::lang) fn trace_kernel<F: Body + 'static>(strided: &[StridedView]) -> Result<Kernel> {
    build_kernel(run::<F>, TypeId::of::<F>(), strided)
}

fn build_kernel(
    body: fn(&mut Frame) -> Id,
    identity: TypeId,
    strided: &[StridedView],
) -> Result<Kernel> {
    let mut builder = Builder::default();
    let trace = || {
        tracer::with(|tracer| tracer.strided = strided.to_vec());
        Frame::new(&[], None, None).run(&body, identity)
    };
    match record(&mut builder, true, trace) {
        Ok(_) => Ok(builder.finish()),
        Err(error) => Err(error.with_note(format_args!("in kernel `{}`", builder.kernel().name))),
    }
}

/// Names the kernel being traced and applies the options of its `#[kernel(..)]`.
pub fn configure(name: &str, group: Option<&[usize]>, fast_math: bool, checked: bool) {
    tracer::with(|tracer| {
        tracer.checked = checked;
        let kernel = tracer.builder.kernel_mut();
        name.clone_into(&mut kernel.name);
        kernel.required_group = group.map(<[usize]>::to_vec);
        kernel.fast_math = fast_math;
    });
}

/// Packs a device function for the fuser. `P` lists its parameters as `(A, (B, ()))`.
pub fn function<P: Data, R: Data, F: Body + 'static>(
    name: &'static str,
    _: Twin<impl Sized, F>,
) -> Function {
    Function {
        id: TypeId::of::<F>(),
        name,
        inline: |builder, leaves| {
            inline(builder, leaves, [P::layout(), R::layout()], run::<F>, TypeId::of::<F>())
        },
    }
}

fn inline(
    builder: &mut Builder,
    leaves: &[Value],
    [parameters, result]: [Type; 2],
    body: fn(&mut Frame) -> Id,
    identity: TypeId,
) -> Result<Vec<Value>> {
    record(builder, false, || {
        let mut leaves = leaves.iter().copied();
        let mut rest =
            layout::assemble(&parameters, &mut |_, _| leaves.next().map_or(Num::Never, Num::Value));
        let mut arguments = Vec::new();
        while let Some([first, others]) = rest.parts().as_deref() {
            arguments.push(Id::of(first.clone()));
            rest = others.clone();
        }
        let mut value = Frame::new(&arguments, None, None).run(&body, identity).term();
        if value.is_never() {
            value = layout::zeros(&result);
        }
        layout::flatten(&value, &result).into_iter().filter_map(Num::value).collect()
    })
}

/// `fn(T)` for an element `T`. A function's `map` names its types this way, since they may have
/// elided lifetimes, which a `where` clause allows only in a function pointer.
#[diagnostic::on_unimplemented(
    message = "`map` needs a function whose parameters and result are elements",
    label = "the parameter of `{Self}` is not an element"
)]
pub trait TakesElement {
    /// The `T`.
    type Element: Element;
}

#[diagnostic::do_not_recommend]
impl<T: Element> TakesElement for fn(T) {
    type Element = T;
}
