//! Plans and launches kernels that gridloom did not write.
//!
//! Such a kernel takes no hidden arguments. So a window that starts inside its buffer is passed as
//! a copy, the grid must be whole groups and fit in one pass, and only the driver can offset it.

use std::sync::Arc;

use gridloom_backends::foreign::{self, Parameter, Passing};
use gridloom_backends::images::{Access, Sampler};
use gridloom_backends::{self as backend, Command, Dispatch, ValueBytes};
use gridloom_ir::NATIVE_RANK;
use gridloom_ir::{Param, ParamKind, Scalar, Type};
use smallvec::SmallVec;

use super::argument::Argument;
use super::grid::{Axes, Grid};
use super::layout::GridLayout;
use super::local::{LocalArray, LocalOrigin, LocalSize, place};
use super::parameters::{self, ParameterSize};
use super::plan::Plan;
use super::planner::{Needs, plan};
use super::signature;
use super::traced_kernel::target;
use crate::device::{
    AccessMode, CompiledKernel, Device, DeviceImage, ImageArguments, Launch, Tensor,
};
use crate::user_line::user_line;
use crate::{Error, ErrorKind, Result};

/// A foreign kernel on its device.
pub(crate) struct ForeignKernel {
    name: String,
    device: Device,
    kernel: foreign::Kernel,
    /// What messages call each parameter.
    labels: Vec<String>,
    compiled: Arc<CompiledKernel>,
}

/// The arguments of a call. `params` describes each as a parameter, to compare with the kernel's.
#[derive(Default)]
pub(crate) struct ForeignArguments<'a> {
    values: Vec<Given<'a>>,
    params: Vec<Param>,
}

impl<'a> ForeignArguments<'a> {
    pub(crate) fn push(&mut self, value: Argument<'a>, kind: ParamKind) {
        self.add(Given::Data(value), kind);
    }

    pub(crate) fn push_image(&mut self, image: &'a DeviceImage, is_mut: bool) {
        self.add_handle(Given::Image { image, is_mut });
    }

    pub(crate) fn push_sampler(&mut self, sampler: Sampler) {
        self.add_handle(Given::Sampler(sampler));
    }

    /// A handle takes as much room among the parameters as a `u64`.
    fn add_handle(&mut self, value: Given<'a>) {
        self.add(value, ParamKind::Value(Scalar::U64.into()));
    }

    fn add(&mut self, value: Given<'a>, kind: ParamKind) {
        self.values.push(value);
        self.params.push(Param { name: String::new(), kind, hidden: None });
    }
}

enum Given<'a> {
    /// What gridloom's own kernels take too.
    Data(Argument<'a>),
    Image {
        image: &'a DeviceImage,
        is_mut: bool,
    },
    Sampler(Sampler),
}

impl Given<'_> {
    fn tensor(&self) -> Option<&Tensor> {
        match self {
            Self::Data(argument) => argument.tensor(),
            Self::Image { image, .. } => Some(image.tensor()),
            Self::Sampler(_) => None,
        }
    }
}

/// A launch that has passed every check.
struct ForeignPlan<'a> {
    layout: GridLayout,
    needs: Needs<'a>,
    parameters: ParameterSize,
}

impl ForeignKernel {
    pub(crate) fn new(name: &str, device: &Device, kernel: foreign::Kernel) -> Self {
        let compiled = Arc::new(CompiledKernel::foreign(kernel.program.clone(), name));
        let labels = kernel.parameters.iter().enumerate().map(signature::label).collect();
        Self { name: name.into(), device: device.clone(), kernel, labels, compiled }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn parameter_count(&self) -> usize {
        self.labels.len()
    }

    pub(crate) fn describe(&self, arguments: &ForeignArguments<'_>, grid: &Grid) -> Result<Plan> {
        let width = self.device.backend_info().limits.subgroup_width;
        self.with_plan(arguments, grid, |it| Plan::new(&it.layout, &it.needs, it.parameters, width))
    }

    /// # Safety
    /// The kernel is sound to run on this grid with these arguments.
    #[track_caller]
    pub(crate) unsafe fn launch(
        &self,
        mut arguments: ForeignArguments<'_>,
        grid: &Grid,
    ) -> Result<()> {
        let (at, width) = (user_line(), self.device.backend_info().limits.subgroup_width);
        let (layout, local) =
            self.with_plan(&arguments, grid, |ForeignPlan { layout, needs, .. }| {
                let placed = place(needs.local, layout.group_items(), width)
                    .filter(|at| at.array.origin == LocalOrigin::Argument);
                (layout, placed.map(|at| (at.bytes as usize, at.end as usize)).collect())
            })?;
        if layout.items() == 0 {
            return Ok(());
        }
        let mut tensors = SmallVec::<[(Tensor, AccessMode); 8]>::new();
        for value in &mut arguments.values {
            match value {
                Given::Data(Argument::Read(tensor)) => {
                    tensors.push((tensor.at_start()?, AccessMode::Read))
                }
                Given::Data(Argument::Write(target)) => {
                    target.unshare()?;
                    tensors.push((target.tensor().at_start()?, AccessMode::Write));
                }
                Given::Image { image, is_mut } => {
                    let mode = if *is_mut { AccessMode::Write } else { AccessMode::Read };
                    tensors.push((image.tensor().clone(), mode));
                }
                _ => {}
            }
        }
        let passes = &mut [Command::Dispatch(self.dispatch(&arguments, &layout, &tensors, local)?)];
        let used: SmallVec<[_; 8]> = tensors.iter().map(|(tensor, mode)| (tensor, *mode)).collect();
        let (kernel, rank) = (&self.compiled, layout.rank());
        self.device.run(Launch { kernel, passes, rank, tensors: &used, at })?;
        for (given, (passed, mode)) in arguments.values.iter().filter_map(Given::tensor).zip(used) {
            if mode == AccessMode::Write && given.offset() != passed.offset() {
                given.copy_from(passed)?;
            }
        }
        Ok(())
    }

    /// `local` has the size of each local argument, and where it ends if all lie in one block.
    fn dispatch(
        &self,
        given: &ForeignArguments<'_>,
        layout: &GridLayout,
        tensors: &[(Tensor, AccessMode)],
        local: SmallVec<[(usize, usize); 4]>,
    ) -> Result<Dispatch> {
        let (mut tensors, mut sizes) = (tensors.iter(), local.iter());
        let mut arguments = SmallVec::new();
        for value in &given.values {
            arguments.extend(match value {
                Given::Data(Argument::Value(bytes)) => {
                    Some(backend::Argument::Value(ValueBytes::from_slice(bytes)))
                }
                Given::Data(Argument::Local(_)) if self.pools_local_memory() => None,
                Given::Data(Argument::Local(_)) => {
                    sizes.next().map(|&(bytes, _)| backend::Argument::Local(bytes))
                }
                Given::Sampler(sampler) => {
                    Some(backend::Argument::Value(self.device.sampler(*sampler)?))
                }
                _ => tensors.next().map(|(it, _)| backend::Argument::Buffer(it.buffer().clone())),
            });
        }
        let pool = backend::Argument::Local(local.last().map_or(0, |&(_, end)| end));
        arguments.extend(self.pools_local_memory().then_some(pool));
        let first_id = |dimension| layout.offset.iter().nth_back(dimension).copied().unwrap_or(0);
        Ok(Dispatch {
            program: self.kernel.program.clone(),
            arguments,
            groups: layout.groups.native(),
            group: layout.group.native(),
            offset: std::array::from_fn(first_id),
        })
    }

    /// Whether local arguments add up to one block, as CUDA's shared memory does.
    fn pools_local_memory(&self) -> bool {
        self.device.backend_info().pools_local_memory
    }

    fn refuse<T>(&self, kind: ErrorKind, reason: &str) -> Result<T> {
        Err(Error::new(kind, format!("kernel `{}` {reason}", self.name)))
    }

    /// Checks the arguments and plans, which is every step that can refuse a launch. Passes the
    /// plan to `finish`.
    fn with_plan<T>(
        &self,
        arguments: &ForeignArguments<'_>,
        grid: &Grid,
        finish: impl FnOnce(ForeignPlan<'_>) -> T,
    ) -> Result<T> {
        let parameters = self.check_arguments(arguments)?;
        let rank = grid.range.rank();
        if !(1..=NATIVE_RANK).contains(&rank) {
            let reason = format!(
                "cannot run on a grid of {rank} axes: a foreign kernel takes 1 to {NATIVE_RANK}"
            );
            return self.refuse(ErrorKind::Launch, &reason);
        }
        let byte = Type::from(Scalar::U8);
        let mut local = self.local_arguments(arguments);
        local.extend((self.kernel.local_bytes > 0).then(|| LocalArray {
            name: "(declared by the kernel)",
            element: &byte,
            size: LocalSize::elements(self.kernel.local_bytes),
            origin: LocalOrigin::Declared,
        }));
        let required = self.kernel.required_group.map(|group| row_major(group, rank));
        let needs = Needs {
            name: &self.name,
            axes: 0,
            required_group: required.as_deref(),
            whole_groups: true,
            flat: false,
            local: &local,
            max_group: self.kernel.program.max_group(),
            reserved_local_bytes: self.kernel.program.reserved_local_bytes(),
        };
        Ok(finish(ForeignPlan { layout: self.layout(&needs, grid)?, needs, parameters }))
    }

    fn layout(&self, needs: &Needs<'_>, grid: &Grid) -> Result<GridLayout> {
        // A foreign kernel cannot be split into passes.
        let (mut target, range) = (target(&self.device), grid.range);
        target.watchdog_units = None;
        // The planner's error for a group that does not divide the range advises `in_range()`,
        // which a foreign kernel lacks. So the grid is planned as padded, and refused here.
        let chosen = grid.group.is_some() || needs.required_group.is_some();
        let layout = plan(needs, &Grid { padded: grid.padded || chosen, ..*grid }, target)?;
        if !grid.padded && layout.variant().padded {
            let reason = format!(
                "runs in whole groups, but a group of {:?} does not divide the range {range:?}\n  \
                 if the kernel checks its ids, use `.padded()` to round the range up",
                layout.group
            );
            return self.refuse(ErrorKind::Launch, &reason);
        }
        if layout.pass_count() > 1 {
            let (groups, most, device) = (layout.groups, layout.pass, &self.device);
            let reason = format!(
                "needs {groups:?} groups for a range of {range:?}, but {device} runs {most:?} at \
                 once, and a foreign kernel cannot be run in passes"
            );
            return self.refuse(ErrorKind::Limit, &reason);
        }
        self.check_offset(&layout).map(|()| layout)
    }

    fn check_offset(&self, GridLayout { offset, groups, group, .. }: &GridLayout) -> Result<()> {
        let device = &self.device;
        if offset.iter().all(|&first| first == 0) {
            return Ok(());
        }
        if !device.takes_grid_offsets() {
            let reason = format!(
                "has a grid with an offset, but {device} cannot offset a foreign kernel's ids: \
                 pass the offset as an argument"
            );
            return self.refuse(ErrorKind::Unsupported, &reason);
        }
        // The driver computes the ids, so they must be ones that a native launch could reach.
        let limit = device.limits().launch_items();
        let ends = (0..offset.len()).map(|axis| offset[axis] + groups[axis] * group[axis]);
        match ends.enumerate().find(|&(_, end)| end > limit) {
            Some((axis, end)) => {
                let reason = format!(
                    "needs {end} ids along axis {axis} at offset {offset:?}, but {device} gives \
                     a foreign kernel {limit}"
                );
                self.refuse(ErrorKind::Limit, &reason)
            }
            None => Ok(()),
        }
    }

    fn check_arguments(&self, arguments: &ForeignArguments<'_>) -> Result<ParameterSize> {
        for tensor in arguments.values.iter().filter_map(Given::tensor) {
            self.device.expect_same(tensor.device())?;
        }
        let passed = || {
            let is_local = |param: &Param| matches!(param.kind, ParamKind::Local { .. });
            let all = arguments.values.iter().zip(&arguments.params);
            all.filter(move |(_, param)| !(self.pools_local_memory() && is_local(param)))
        };
        let parameters = ParameterSize::of(passed().map(|(_, param)| param));
        let count = self.parameter_count();
        if parameters.count != count {
            let reason = format!("takes {count} arguments, not {}", parameters.count);
            return self.refuse(ErrorKind::Launch, &reason);
        }
        let mut images = ImageArguments::new(&self.device, &self.name);
        for ((declared, label), (given, param)) in
            self.kernel.parameters.iter().zip(&self.labels).zip(passed())
        {
            match *given {
                _ if declared.passing == Passing::Object => {
                    let wanted = signature::wanted(declared);
                    let reason = format!("takes {wanted} as {label}, which gridloom cannot pass");
                    return self.refuse(ErrorKind::Launch, &reason);
                }
                Given::Data(_) => {
                    if let Some(mismatch) = signature::mismatch(declared, label, &param.kind) {
                        return self.refuse(ErrorKind::Launch, &mismatch);
                    }
                }
                Given::Image { image, is_mut } => {
                    let access = self.image_access(declared, label, image.layout().rank, is_mut)?;
                    images.add_image(label, image.layout(), access)?;
                }
                Given::Sampler(sampler) => {
                    images.add_sampler(label, sampler)?;
                    if !matches!(declared.passing, Passing::Sampler | Passing::Unknown) {
                        return self.refuse_object(declared, label, "a sampler");
                    }
                }
            }
        }
        images.check_counts()?;
        match parameters.fit(target(&self.device)) {
            true => Ok(parameters),
            false => Err(parameters::refuse(&self.name, &arguments.params, target(&self.device))),
        }
    }

    /// How the kernel uses an image of this rank, if the image suits the parameter.
    fn image_access(
        &self,
        declared: &Parameter,
        label: &str,
        rank: usize,
        is_mut: bool,
    ) -> Result<Access> {
        let access = match declared.passing {
            Passing::Image { rank: wanted, access } if wanted == rank => access,
            Passing::Unknown if is_mut => Access::WriteOnly,
            Passing::Unknown => Access::ReadOnly,
            _ => return self.refuse_object(declared, label, &format!("a {rank}-D image")),
        };
        if access != Access::ReadOnly && !is_mut {
            let reason = format!("takes {label} as `{access}`: pass the image with `&mut`");
            return self.refuse(ErrorKind::Launch, &reason);
        }
        Ok(access)
    }

    fn refuse_object<T>(&self, declared: &Parameter, label: &str, given: &str) -> Result<T> {
        let wanted = signature::wanted(declared);
        self.refuse(ErrorKind::Launch, &format!("takes {wanted} as {label}, not {given}"))
    }

    fn local_arguments<'a>(
        &'a self,
        ForeignArguments { values, params }: &'a ForeignArguments<'_>,
    ) -> SmallVec<[LocalArray<'a>; 4]> {
        let arrays = values.iter().zip(params).enumerate().filter_map(|(index, (value, param))| {
            let (Given::Data(Argument::Local(size)), ParamKind::Local { element }) =
                (value, &param.kind)
            else {
                return None;
            };
            let name =
                if self.pools_local_memory() { "shared memory" } else { &self.labels[index] };
            Some(LocalArray { name, element, size: *size, origin: LocalOrigin::Argument })
        });
        arrays.collect()
    }
}

/// Converts a group from a driver's order to `rank` axes, or to more if the group extends along
/// more.
fn row_major(native: [usize; 3], rank: usize) -> Axes {
    let used = native.iter().rposition(|&extent| extent > 1).map_or(1, |last| last + 1);
    let rank = rank.clamp(used, native.len());
    Axes::from_fn(rank, |axis| native[rank - 1 - axis])
}
