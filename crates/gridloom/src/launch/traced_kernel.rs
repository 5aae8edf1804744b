//! A kernel's IR, and the steps from there to a launch plan.

use std::sync::{Arc, OnceLock};

use gridloom_ir::analysis::{DistinctItems, Features, Stage, check_uniformity, cooperates, verify};
use gridloom_ir::{self as ir, ParamKind, Space, Type};
use smallvec::SmallVec;

use super::argument::Binding;
use super::device_kernel::{DeviceKernel, LoweredKernel};
use super::dispatch::LaunchPlan;
use super::grid::Grid;
use super::layout::GridLayout;
use super::local::{LocalArray, LocalOrigin, LocalSize};
use super::parameters;
use super::plan::Plan;
use super::planner::{Needs, TargetDevice, plan};
use crate::device::{CompiledKernel, Device, HandleId};
use crate::{Error, ErrorKind, Result};

/// A kernel's simplified IR, with its lowered and compiled variants.
///
/// It serves one device handle, the first that it is launched on, so it belongs in a cache of that
/// handle. It holds no [`Device`], which would keep the handle alive.
pub(crate) struct TracedKernel {
    source: ir::Kernel,
    features: Features,
    distinct: DistinctItems,
    /// Its items cooperate, so a grid must be whole groups.
    whole_groups: bool,
    on_device: OnceLock<(HandleId, Result<DeviceKernel>)>,
}

type LocalArrays<'a> = SmallVec<[LocalArray<'a>; 8]>;

impl TracedKernel {
    /// Verifies and simplifies a kernel, and refuses one whose barriers could diverge.
    pub(crate) fn new(mut source: ir::Kernel) -> Result<Self> {
        if let Err(cause) = verify(&source, Stage::Source) {
            let message = format!("gridloom built a malformed kernel `{}`: {cause}", source.name);
            return Err(Error::new(ErrorKind::Compile, message));
        }
        // Which grids a kernel accepts must not depend on what the optimiser removes.
        let whole_groups = cooperates(&source);
        ir::simplify(&mut source);
        if let Err(cause) = check_uniformity(&source) {
            let message = format!("kernel `{}` has {cause}", source.name);
            return Err(Error::new(ErrorKind::Compile, message));
        }
        Ok(Self {
            features: Features::of(&source),
            distinct: DistinctItems::of(&source),
            source,
            whole_groups,
            on_device: OnceLock::new(),
        })
    }

    /// The simplified kernel, what it uses, and whether it runs only in whole groups.
    pub(crate) fn into_parts(self) -> (ir::Kernel, Features, bool) {
        (self.source, self.features, self.whole_groups)
    }

    /// The driver's limit on a group of this kernel, as compiled for such a grid.
    pub(crate) fn max_group(&self, device: &Device, grid: &Grid) -> Result<usize> {
        let device_kernel = self.device_kernel(device)?;
        let needs = self.needs(device_kernel, &[]);
        let lowered = device_kernel.lowered(plan(&needs, grid, target(device))?.variant());
        Ok(lowered
            .compiled(device)?
            .program()
            .max_group()
            .min(device.backend_info().limits.group_size))
    }

    /// Checks the arguments, plans and compiles: every step of a launch that can refuse it.
    pub(crate) fn prepare(
        &self,
        device: &Device,
        bindings: &[Binding<'_>],
        grid: &Grid,
    ) -> Result<LaunchPlan> {
        let width = device.backend_info().limits.subgroup_width;
        self.with_layout(device, bindings, grid, |layout, _, device_kernel, lowered, compiled| {
            LaunchPlan::new(layout, device_kernel, lowered, compiled, bindings, width)
        })
    }

    pub(super) fn describe(
        &self,
        device: &Device,
        bindings: &[Binding<'_>],
        grid: &Grid,
    ) -> Result<Plan> {
        let width = device.backend_info().limits.subgroup_width;
        self.with_layout(device, bindings, grid, |layout, needs, _, lowered, _| {
            Plan::new(&layout, needs, lowered.parameters, width)
        })
    }

    /// The lowered kernel for a launch. It is not compiled, so that it can be read if that fails.
    pub(super) fn lower(
        &self,
        device: &Device,
        bindings: &[Binding<'_>],
        grid: &Grid,
    ) -> Result<Arc<LoweredKernel>> {
        self.check_arguments(device, bindings)?;
        let device_kernel = self.device_kernel(device)?;
        let local = self.local_arrays(device_kernel, bindings);
        let mut needs = self.needs(device_kernel, &local);
        Ok(fit(device_kernel, &mut needs, grid, target(device))?.1)
    }

    /// Finds a layout and its compiled variant, and passes them to `finish`. A driver may allow the
    /// compiled kernel a smaller group or less local memory than the device's limits, so planning
    /// repeats until the layout fits the kernel that it calls for.
    fn with_layout<T>(
        &self,
        device: &Device,
        bindings: &[Binding<'_>],
        grid: &Grid,
        finish: impl FnOnce(
            GridLayout,
            &Needs<'_>,
            &DeviceKernel,
            &LoweredKernel,
            &Arc<CompiledKernel>,
        ) -> T,
    ) -> Result<T> {
        self.check_arguments(device, bindings)?;
        let (device_kernel, target) = (self.device_kernel(device)?, target(device));
        let local = self.local_arrays(device_kernel, bindings);
        let mut needs = self.needs(device_kernel, &local);
        let (mut layout, mut lowered) = fit(device_kernel, &mut needs, grid, target)?;
        loop {
            let compiled = lowered.compiled(device)?;
            needs.max_group = needs.max_group.min(compiled.program().max_group());
            let reserved = compiled.program().reserved_local_bytes();
            needs.reserved_local_bytes = needs.reserved_local_bytes.max(reserved);
            let items = layout.group_items();
            let local_bytes = needs.local_bytes(items, target.limits.subgroup_width);
            if items <= needs.max_group && local_bytes <= target.limits.local_bytes as u128 {
                self.refuse_certain_race(&layout)?;
                return Ok(finish(layout, &needs, device_kernel, &lowered, compiled));
            }
            layout =
                plan(&needs, grid, target).map_err(|error| match self.features.private_bytes {
                    0 => error,
                    bytes => {
                        error.with_note(format!("each item has {bytes} bytes of private arrays"))
                    }
                })?;
            if !lowered.variant.serves(&layout.variant()) {
                (layout, lowered) = fit(device_kernel, &mut needs, grid, target)?;
            }
        }
    }

    /// Refuses a layout with items that the kernel cannot tell apart, if they would race.
    fn refuse_certain_race(&self, layout: &GridLayout) -> Result<()> {
        let DistinctItems { within_groups, between_groups, updated } = self.distinct;
        let Some(buffer) = updated.filter(|_| layout.items() > 0) else { return Ok(()) };
        for (axis, &range) in layout.range.iter().enumerate() {
            let (group, groups) = (layout.group[axis].min(range), layout.groups[axis]);
            let (count, what) = match (within_groups[axis], between_groups[axis]) {
                (false, false) => (range, "items"),
                (false, true) => (group, "items of a group"),
                (true, false) => (groups, "groups"),
                (true, true) => continue,
            };
            if count > 1 {
                let (kernel, buffer) = (&self.source.name, &self.source.param(buffer).name);
                let message = format!(
                    "kernel `{kernel}` cannot tell apart the {count} {what} along axis {axis} of the \
                     grid {:?}, so they would race to update `{buffer}`",
                    layout.range
                );
                let hint = format!("ask for `global_id({axis})`, or launch it without that axis");
                return Err(Error::new(ErrorKind::Launch, message).with_note(hint));
            }
        }
        Ok(())
    }

    fn device_kernel(&self, device: &Device) -> Result<&DeviceKernel> {
        let lower = || (device.handle_id(), DeviceKernel::new(&self.source, self.features, device));
        let (handle, kernel) = self.on_device.get_or_init(lower);
        assert!(*handle == device.handle_id(), "a traced kernel serves one device handle");
        kernel.as_ref().map_err(Error::clone)
    }

    pub(super) fn check_arguments(&self, device: &Device, bindings: &[Binding<'_>]) -> Result<()> {
        let (kernel, params) = (&self.source.name, &self.source.params);
        let refuse = |kind, reason| Err(Error::new(kind, format!("kernel `{kernel}` {reason}")));
        if bindings.len() != params.len() {
            let reason = format!("takes {} arguments, not {}", params.len(), bindings.len());
            return refuse(ErrorKind::Launch, reason);
        }
        for (ir::Param { name, kind, .. }, binding) in params.iter().zip(bindings) {
            match (kind, binding) {
                (_, Binding::Tensor(tensor, _)) if tensor.device() != device => {
                    let reason =
                        format!("runs on {device}, but `{name}` is on {}", tensor.device());
                    return refuse(ErrorKind::Device, reason);
                }
                (ParamKind::Buffer { rank: Some(rank), .. }, Binding::Tensor(tensor, _))
                    if usize::from(*rank) != tensor.shape().len() =>
                {
                    let shape = tensor.shape();
                    let reason =
                        format!("takes `{name}` with rank {rank}, but its shape is {shape:?}");
                    return refuse(ErrorKind::Shape, reason);
                }
                (ParamKind::Value(ty), Binding::Value(bytes)) if ty.size() == bytes.len() => {}
                (ParamKind::Value(ty), Binding::Streams(words))
                    if ty.size() == size_of_val(words) => {}
                (ParamKind::Buffer { .. }, Binding::Tensor(..))
                | (ParamKind::Local { .. }, Binding::Local(_)) => {}
                _ => {
                    return refuse(
                        ErrorKind::Launch,
                        format!("has the wrong argument for `{name}`"),
                    );
                }
            }
        }
        Ok(())
    }

    /// The kernel's local arrays, in the order that they lie in local memory.
    fn local_arrays<'a>(
        &'a self,
        device_kernel: &'a DeviceKernel,
        bindings: &[Binding<'_>],
    ) -> LocalArrays<'a> {
        let mut arrays = LocalArrays::new();
        let mut add = |name, element, size, origin| {
            arrays.push(LocalArray { name, element, size, origin });
        };
        for region in self.source.regions.iter().filter(|region| region.space == Space::Local) {
            let (element, count) = match &region.ty {
                Type::Array(element, count) => (&**element, *count),
                single => (single, 1),
            };
            add(&region.name, element, LocalSize::elements(count), LocalOrigin::Declared);
        }
        for (param, binding) in self.source.params.iter().zip(bindings) {
            if let (ParamKind::Local { element }, Binding::Local(size)) = (&param.kind, binding) {
                add(&param.name, element, *size, LocalOrigin::Argument);
            }
        }
        if let Some(scratch) = device_kernel.lowering.scratch() {
            add("(collectives and votes)", &scratch.element, scratch.into(), LocalOrigin::Scratch);
        }
        arrays
    }

    fn needs<'a>(&'a self, device_kernel: &DeviceKernel, local: &'a [LocalArray<'a>]) -> Needs<'a> {
        Needs {
            name: &self.source.name,
            axes: self.features.axes,
            required_group: self.source.required_group.as_deref(),
            whole_groups: self.whole_groups,
            flat: device_kernel.lowering.is_flat(),
            local,
            max_group: usize::MAX,
            reserved_local_bytes: 0,
        }
    }
}

/// Plans a layout and lowers its variant, whose parameters must fit the device.
fn fit(
    device_kernel: &DeviceKernel,
    needs: &mut Needs<'_>,
    grid: &Grid,
    target: TargetDevice<'_>,
) -> Result<(GridLayout, Arc<LoweredKernel>)> {
    let layout = plan(needs, grid, target)?;
    let lowered = device_kernel.lowered(layout.variant());
    if lowered.parameters.fit(target) {
        return Ok((layout, lowered));
    }
    let refusal = parameters::refuse(needs.name, &lowered.kernel.params, target);
    if std::mem::replace(&mut needs.whole_groups, true) {
        return Err(refusal);
    }
    // Tries again with a group that divides the range, which needs no hidden range parameters.
    fit(device_kernel, needs, grid, target).map_err(|_| refusal)
}

pub(super) fn target(device: &Device) -> TargetDevice<'_> {
    let info = device.backend_info();
    TargetDevice {
        name: device,
        limits: &info.limits,
        preferred_group: info.preferred_group,
        watchdog_units: info.has_watchdog.then_some(info.compute_units),
    }
}
