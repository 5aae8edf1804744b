//! Turns a planned launch into native dispatches.

use std::panic::Location;
use std::sync::Arc;

use gridloom_backends::{Argument, Dispatch, ValueBytes};
use gridloom_ir::{Hidden, ParamId, ParamKind};
use smallvec::SmallVec;

use super::argument::Binding;
use super::layout::{Layout, Pass};
use super::local::{LocalSize, array_bytes};
use super::specialised::Lowered;
use crate::Result;
use crate::device::{Compiled, Device, Launch, Tensor};

/// A launch that has passed every check.
pub(super) struct Ready<'a> {
    pub layout: Layout,
    pub lowered: &'a Lowered,
    pub compiled: &'a Arc<Compiled>,
    /// The native group has all its items along dimension 0.
    pub flat: bool,
    /// The size of the hidden scratch memory, if there is any.
    pub scratch: Option<LocalSize>,
}

impl Ready<'_> {
    /// The bindings are those that were checked, or differ only in where their data lies.
    pub(super) fn run(
        &self,
        device: &Device,
        bindings: &[Binding<'_>],
        at: &'static Location<'static>,
    ) -> Result<()> {
        let mut tensors = SmallVec::<[_; 8]>::new();
        for binding in bindings {
            if let Binding::Tensor(tensor, how) = *binding {
                tensors.push((tensor, how));
            }
        }
        let (kernel, rank) = (self.compiled, self.layout.rank());
        let mut launch = Launch { kernel, passes: SmallVec::new(), rank, tensors: &tensors, at };
        let subgroup_width = device.info().limits.subgroup_width;
        for pass in self.layout.passes() {
            launch.passes.push(Binder { ready: self, bindings, pass, subgroup_width }.dispatch());
        }
        device.run(launch)
    }
}

/// Works out the arguments of one pass.
struct Binder<'a> {
    ready: &'a Ready<'a>,
    bindings: &'a [Binding<'a>],
    pass: Pass,
    subgroup_width: usize,
}

impl Binder<'_> {
    fn dispatch(&self) -> Dispatch {
        let Ready { layout, lowered, compiled, flat, .. } = self.ready;
        let mut dispatch = Dispatch {
            program: compiled.program().clone(),
            arguments: SmallVec::new(),
            groups: self.pass.groups.native(),
            group: if *flat { [layout.group_items(), 1, 1] } else { layout.group.native() },
        };
        for (position, param) in lowered.kernel.params.iter().enumerate() {
            dispatch.arguments.push(match (self.bindings.get(position), &param.kind) {
                (Some(Binding::Value(bytes)), _) => Argument::Value(ValueBytes::from_slice(bytes)),
                (Some(Binding::Tensor(tensor, _)), _) => Argument::Buffer(tensor.buffer().clone()),
                (_, ParamKind::Local { element }) => {
                    Argument::Local(array_bytes(self.local_elements(position), element) as usize)
                }
                _ => {
                    let number = param.hidden.and_then(|hidden| self.number(hidden)).unwrap_or(0);
                    Argument::Value(ValueBytes::from_slice(&(number as u64).to_ne_bytes()))
                }
            });
        }
        dispatch
    }

    fn local_elements(&self, position: usize) -> u128 {
        let size = match self.bindings.get(position) {
            Some(Binding::Local(size)) => Some(*size),
            _ => self.ready.scratch,
        };
        size.map_or(0, |size| size.resolve(self.ready.layout.group_items(), self.subgroup_width))
    }

    /// The value of a hidden parameter. The queue fills in those for faults.
    fn number(&self, hidden: Hidden) -> Option<usize> {
        let layout = &self.ready.layout;
        let tensor = |id: ParamId| self.bindings[id.0 as usize].tensor();
        let on = |axes: &[usize], axis: u8| axes.get(usize::from(axis)).copied();
        match hidden {
            Hidden::Offset(id) => tensor(id).map(Tensor::offset),
            Hidden::Len(id) => Some(
                tensor(id).map_or_else(|| self.local_elements(id.0 as usize) as _, Tensor::len),
            ),
            Hidden::Dim(id, axis) => on(tensor(id)?.shape(), axis),
            Hidden::Range(axis) => on(&layout.range, axis),
            Hidden::GridOffset(axis) => on(&layout.offset, axis),
            Hidden::FirstGroup(axis) => on(&self.pass.first_group, axis),
            Hidden::GroupCount(axis) => on(&layout.groups, axis),
            Hidden::LocalSize(axis) => on(&layout.group, axis),
            Hidden::Scratch | Hidden::Faults | Hidden::FaultSlot => None,
        }
    }
}
