//! Turns a planned launch into native dispatches.

use std::panic::Location;
use std::sync::Arc;

use gridloom_backends::{self as backend, Command, Dispatch, ValueBytes};
use gridloom_ir::lower::PrintLog;
use gridloom_ir::{Hidden, Param, ParamId, ParamKind};
use smallvec::SmallVec;

use super::argument::Binding;
use super::device_kernel::{DeviceKernel, LoweredKernel};
use super::layout::{GridLayout, Pass};
use super::local::{LocalSize, array_bytes};
use super::printing;
use crate::Result;
use crate::device::{AccessMode, CompiledKernel, Device, FaultStatus, Launch, Tensor};

/// A launch that has passed every check. It can run again with other values and arrays, as long as
/// the grid and the sizes of local memory stay the same.
pub(crate) struct LaunchPlan {
    layout: GridLayout,
    kernel: Arc<CompiledKernel>,
    sources: Box<[ArgumentSource]>,
    group: [usize; 3],
    /// The pass and its native groups, if there is just one.
    only_pass: Option<(Pass, [usize; 3])>,
    /// The items that run, padding included.
    pub(super) items: usize,
    /// `None` for most kernels, which are simply queued.
    waits: Option<Box<Waits>>,
}

/// What a launch may have to wait for.
struct Waits {
    /// Buffers whose values decide when a loop ends. A faulted load gives zero, which could make
    /// that loop endless, so the launch first waits to learn whether they have a fault.
    deciding_loops: Vec<ParamId>,
    /// If the kernel prints, the host waits for the launch and then reads this log.
    print_log: Option<Arc<PrintLog>>,
}

/// Where the argument for one parameter of the lowered kernel comes from.
#[derive(Clone, Copy)]
enum ArgumentSource {
    /// The value or array that is bound in the same position.
    Bound,
    LocalBytes(usize),
    Number(usize),
    FirstGroup(u8),
    PassGroups(u8),
    Offset(ParamId),
    Len(ParamId),
    Dim(ParamId, u8),
}

impl LaunchPlan {
    pub(super) fn new(
        layout: GridLayout,
        DeviceKernel { lowering, deciding_loops, print_log, .. }: &DeviceKernel,
        lowered: &LoweredKernel,
        compiled: &Arc<CompiledKernel>,
        bindings: &[Binding<'_>],
        subgroup_width: usize,
    ) -> Self {
        let scratch = lowering.scratch().map(LocalSize::from);
        // The only local parameter that has no binding is the hidden scratch memory.
        let local_elements = |position: usize| {
            let size = bindings.get(position).map_or(scratch, Binding::local_size);
            size.map(|size| size.resolve(layout.group_items(), subgroup_width))
        };
        let source = |(position, param): (usize, &Param)| match (&param.kind, param.hidden) {
            (ParamKind::Local { element }, _) => {
                let elements = local_elements(position).unwrap_or(0);
                ArgumentSource::LocalBytes(array_bytes(elements, element) as usize)
            }
            (_, None) => ArgumentSource::Bound,
            (_, Some(Hidden::Len(id))) => local_elements(id.0 as usize)
                .map_or(ArgumentSource::Len(id), |elements| {
                    ArgumentSource::Number(elements as usize)
                }),
            (_, Some(Hidden::Offset(id))) => ArgumentSource::Offset(id),
            (_, Some(Hidden::Dim(id, axis))) => ArgumentSource::Dim(id, axis),
            (_, Some(Hidden::FirstGroup(axis))) => ArgumentSource::FirstGroup(axis),
            (_, Some(Hidden::PassGroups(axis))) => ArgumentSource::PassGroups(axis),
            (_, Some(Hidden::Range(axis))) => ArgumentSource::Number(along(&layout.range, axis)),
            (_, Some(Hidden::GridOffset(axis))) => {
                ArgumentSource::Number(along(&layout.offset, axis))
            }
            (_, Some(Hidden::GroupCount(axis))) => {
                ArgumentSource::Number(along(&layout.groups, axis))
            }
            (_, Some(Hidden::LocalSize(axis))) => {
                ArgumentSource::Number(along(&layout.group, axis))
            }
            // The queue fills in the fault parameters.
            (_, Some(Hidden::Scratch | Hidden::Faults | Hidden::FaultSlot)) => {
                ArgumentSource::Number(0)
            }
        };
        let only_pass = layout.passes().next().filter(|_| layout.pass_count() == 1);
        Self {
            layout,
            kernel: compiled.clone(),
            sources: lowered.kernel.params.iter().enumerate().map(source).collect(),
            group: if lowering.is_flat() {
                [layout.group_items(), 1, 1]
            } else {
                layout.group.native()
            },
            only_pass: only_pass.map(|pass| (pass, pass.groups.native())),
            items: layout.items(),
            waits: (!deciding_loops.is_empty() || print_log.is_some()).then(|| {
                Box::new(Waits {
                    deciding_loops: deciding_loops.clone(),
                    print_log: print_log.clone(),
                })
            }),
        }
    }

    /// Queues the launch. The bindings must be of the same kinds as those that it was planned with.
    #[inline]
    pub(crate) fn run(
        &self,
        device: &Device,
        bindings: &[Binding<'_>],
        at: &'static Location<'static>,
    ) -> Result<()> {
        match &self.waits {
            None => self.queue(device, bindings, at),
            Some(waits) => self.wait_and_queue(waits, device, bindings, at),
        }
    }

    #[inline(never)]
    fn wait_and_queue(
        &self,
        waits: &Waits,
        device: &Device,
        bindings: &[Binding<'_>],
        at: &'static Location<'static>,
    ) -> Result<()> {
        for id in &waits.deciding_loops {
            if let Binding::Tensor(tensor, AccessMode::Read | AccessMode::Write) =
                bindings[id.0 as usize]
                && is_faulted(tensor)?
            {
                // Nothing runs, and the outputs inherit the fault.
                let (kernel, rank) = (&self.kernel, self.layout.rank());
                let tensors = &tensors(bindings);
                return device.run(Launch { kernel, passes: &mut [], rank, tensors, at });
            }
        }
        match &waits.print_log {
            None => self.queue(device, bindings, at),
            Some(log) => {
                printing::run(log, device, bindings, at, |all| self.queue(device, all, at))
            }
        }
    }

    fn queue(
        &self,
        device: &Device,
        bindings: &[Binding<'_>],
        at: &'static Location<'static>,
    ) -> Result<()> {
        let (kernel, rank, tensors) = (&self.kernel, self.layout.rank(), &*tensors(bindings));
        if let Some((pass, groups)) = &self.only_pass {
            let mut passes = [self.without_arguments(*groups)];
            self.bind(&mut passes[0], bindings, pass);
            return device.run(Launch { kernel, passes: &mut passes, rank, tensors, at });
        }
        let mut passes = Vec::new();
        for pass in self.layout.passes() {
            let command = passes.push_mut(self.without_arguments(pass.groups.native()));
            self.bind(command, bindings, &pass);
        }
        device.run(Launch { kernel, passes: &mut passes, rank, tensors, at })
    }

    /// A dispatch for [`bind`](Self::bind) to fill in. A command is large, so it is filled in place
    /// and not moved.
    #[inline(always)]
    fn without_arguments(&self, groups: [usize; 3]) -> Command {
        let (program, group) = (self.kernel.program().clone(), self.group);
        Command::Dispatch(Dispatch::new(program, SmallVec::new(), groups, group))
    }

    fn bind(&self, command: &mut Command, bindings: &[Binding<'_>], pass: &Pass) {
        let Command::Dispatch(Dispatch { arguments, .. }) = command else { return };
        let tensor = |id: ParamId| bindings[id.0 as usize].tensor();
        let number = |number: usize| value(&(number as u64).to_ne_bytes());
        for (position, &source) in self.sources.iter().enumerate() {
            arguments.push(match source {
                ArgumentSource::Bound => match &bindings[position] {
                    Binding::Value(bytes) => value(bytes),
                    Binding::Streams(words) => value(bytemuck::bytes_of(words)),
                    Binding::Tensor(tensor, _) => {
                        backend::Argument::Buffer(tensor.buffer().clone())
                    }
                    Binding::Local(_) => unreachable!("local memory is sized by the plan"),
                },
                ArgumentSource::LocalBytes(bytes) => backend::Argument::Local(bytes),
                ArgumentSource::Number(known) => number(known),
                ArgumentSource::FirstGroup(axis) => number(along(&pass.first_group, axis)),
                ArgumentSource::PassGroups(axis) => number(along(&pass.groups, axis)),
                ArgumentSource::Offset(id) => number(tensor(id).map_or(0, Tensor::offset)),
                ArgumentSource::Len(id) => number(tensor(id).map_or(0, Tensor::len)),
                ArgumentSource::Dim(id, axis) => {
                    number(tensor(id).map_or(0, |it| along(it.shape(), axis)))
                }
            });
        }
    }
}

#[inline(always)]
fn tensors<'a>(bindings: &[Binding<'a>]) -> SmallVec<[(&'a Tensor, AccessMode); 8]> {
    let mut tensors = SmallVec::new();
    for binding in bindings {
        if let Binding::Tensor(tensor, mode) = *binding {
            tensors.push((tensor, mode));
        }
    }
    tensors
}

/// Waits only if a launch that may fault has reached the data, and the host does not know yet.
fn is_faulted(tensor: &Tensor) -> Result<bool> {
    match tensor.fault_status() {
        FaultStatus::Unknown => match tensor.settle() {
            Err(error) if tensor.fault_status() != FaultStatus::Faulted => Err(error),
            settled => Ok(settled.is_err()),
        },
        known => Ok(known == FaultStatus::Faulted),
    }
}

fn along(axes: &[usize], axis: u8) -> usize {
    axes.get(usize::from(axis)).copied().unwrap_or(0)
}

/// A value argument. The common sizes are copied at a fixed length, which avoids a call of
/// `memcpy`.
#[inline(always)]
fn value(bytes: &[u8]) -> backend::Argument {
    let mut inline = [0; 16];
    match bytes.len() {
        4 => inline[..4].copy_from_slice(bytes),
        8 => inline[..8].copy_from_slice(bytes),
        _ => return backend::Argument::Value(ValueBytes::from_slice(bytes)),
    }
    backend::Argument::Value(ValueBytes::from_buf_and_len(inline, bytes.len()))
}
