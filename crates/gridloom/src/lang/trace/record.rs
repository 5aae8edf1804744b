//! Runs a twin from start to finish.

use std::any::TypeId;
use std::mem;

use gridloom_ir::{Builder, Constant, Kernel, Type, Value};
use rustc_hash::FxHashSet;

use super::call::{Body, Frame, Twin, conjure};
use super::num::Num;
use super::term::Term;
use super::tracer::{self, Tracer};
use super::val::Id;
use crate::Result;
use crate::lang::element::Data;
use crate::lang::function::Function;

/// Appends what `trace` builds to `builder`, starting again whenever it spills an array.
fn record<R>(builder: &mut Builder, has_grid: bool, trace: impl Fn() -> R) -> Result<R> {
    let Kernel { params, regions, sites, .. } = builder.kernel();
    let (params, regions, sites) = (params.len(), regions.len(), sites.len());
    let mut spilled = FxHashSet::default();
    loop {
        let spilled_before = spilled.len();
        builder.open_block();
        let (result, tracer) = Tracer::new(mem::take(builder), has_grid, spilled).run(&trace);
        (*builder, spilled) = (tracer.builder, tracer.spilled);
        let body = builder.close_block();
        if spilled.len() == spilled_before {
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
pub(in crate::lang) fn trace_kernel<F: Body + 'static>() -> Result<Kernel> {
    build_kernel(&conjure::<F>(), TypeId::of::<F>())
}

fn build_kernel(body: &dyn Fn(&mut Frame) -> Id, identity: TypeId) -> Result<Kernel> {
    let mut builder = Builder::default();
    match record(&mut builder, true, || Frame::new(&[], None, None).run(body, identity)) {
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
    _: Twin<R, F>,
) -> Function {
    Function {
        id: TypeId::of::<F>(),
        name,
        inline: |builder, leaves| {
            inline(builder, leaves, [P::layout(), R::layout()], &conjure::<F>(), TypeId::of::<F>())
        },
    }
}

fn inline(
    builder: &mut Builder,
    leaves: &[Value],
    [parameters, result]: [Type; 2],
    body: &dyn Fn(&mut Frame) -> Id,
    identity: TypeId,
) -> Result<Vec<Value>> {
    record(builder, false, || {
        let mut leaves = leaves.iter().copied();
        let list =
            Term::assemble(&parameters, &mut |_, _| leaves.next().map_or(Num::Never, Num::Value));
        let (mut rest, mut arguments) = (&list, Vec::new());
        while let Some(&[first, others]) = rest.parts().as_deref() {
            arguments.push(Id::of(first.clone()));
            rest = others;
        }
        let mut value = Frame::new(&arguments, None, None).run(body, identity).term();
        if value.is_never() {
            value = Term::assemble(&result, &mut |_, scalar| Constant::of(scalar, 0).into());
        }
        value.leaves().into_iter().filter_map(|leaf| Num::from(leaf.clone()).value()).collect()
    })
}
