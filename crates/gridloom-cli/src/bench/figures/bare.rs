//! Launches that go straight to the driver, with no planner, checks, pool or log in the way.

use std::sync::Arc;

use gridloom::{Api, Device};
use gridloom_backends::{Argument, Backend, Command, Dispatch, Recording, cpu, cuda, opencl};
use gridloom_ir::{Access, Builder, Memory, NativeQuery, Op, ParamKind, Scalar, Value};

use crate::bench::measure::Fallible;

/// A queue of its own on a device.
pub struct Driver(Arc<dyn Backend>);

/// Dispatches of one kernel that are ready to submit, and that own their buffers.
pub struct Launches<'a> {
    backend: &'a dyn Backend,
    commands: Vec<Command>,
}

impl Driver {
    pub fn open(device: &Device) -> Fallible<Self> {
        let (api, id) = (device.info().api(), device.info().id());
        let candidates = match api {
            Api::Cuda => cuda::survey().devices,
            Api::OpenCl => opencl::survey().devices,
            _ => vec![cpu::candidate(id.ends_with(":checked"))],
        };
        let index = id.rsplit(':').next().and_then(|index| index.parse().ok()).unwrap_or(0);
        let candidate = candidates.get(index).ok_or_else(|| format!("{id} has no driver"))?;
        Ok(Self((candidate.open)()?))
    }

    /// Prepares `count` launches of a kernel over `items` elements, a power of two. It stores what
    /// `body` makes of two scalars and an element of each of `ARRAYS` arrays in the last of them.
    pub fn launches<const ARRAYS: usize>(
        &self,
        count: usize,
        items: usize,
        body: impl FnOnce(&mut Builder, [Value; 2], [Value; ARRAYS]) -> Value,
    ) -> Fallible<Launches<'_>> {
        let (backend, b) = (&*self.0, &mut Builder::new("bare"));
        let scalars = [(); 2].map(|()| {
            let param = b.param("scalar", ParamKind::Value(Scalar::F32.into()));
            b.define(Scalar::F32, Op::Param(param, 0))
        });
        let arrays: [_; ARRAYS] = std::array::from_fn(|array| {
            let access = if array + 1 < ARRAYS { Access::Read } else { Access::Disjoint };
            let element = Scalar::F32.into();
            let kind = ParamKind::Buffer { element, access, rank: None, windowed: false };
            Memory::Param(b.param("array", kind))
        });
        let item = b.define(Scalar::U64, Op::Native(NativeQuery::GlobalId, 0));
        let elements = arrays.map(|array| b.load(Scalar::F32, array, item));
        let result = body(b, scalars, elements);
        b.store(arrays[ARRAYS - 1], item, result);
        let mut kernel = std::mem::take(b).finish();
        gridloom_ir::simplify(&mut kernel);
        let program = backend.compile(&kernel, None)?;

        let mut arguments = vec![Argument::Value(0.5f32.to_ne_bytes()[..].into()); 2];
        for _ in 0..ARRAYS {
            let zeros = vec![0; items * size_of::<f32>()];
            let buffer = backend.allocate(zeros.len())?;
            // SAFETY: the buffer is as long as the data, and only this thread has the queue.
            unsafe { backend.write(&buffer, 0, &zeros) }?;
            arguments.push(Argument::Buffer(buffer));
        }
        let (info, arguments) = (backend.info(), arguments.into());
        let most = info.preferred_group.min(info.limits.group_extents[0]).min(program.max_group());
        let group = items.min(1 << most.ilog2());
        let (groups, group) = ([items / group, 1, 1], [group, 1, 1]);
        let command = Command::Dispatch(Dispatch::new(program, arguments, groups, group));
        Ok(Launches { backend, commands: vec![command; count] })
    }
}

impl Launches<'_> {
    /// Submits them `times` times, and waits.
    pub fn submit(&self, times: u32) -> Fallible<()> {
        // SAFETY: each item touches its own element of buffers that have one for each item, in
        // groups that the kernel allows, and only this thread has the queue.
        (0..times).try_for_each(|_| unsafe { self.backend.submit(&self.commands) })?;
        Ok(self.backend.sync()?)
    }

    /// Like [`submit`](Self::submit), but through a native graph, if the device has those.
    pub fn recorded(&self) -> Fallible<Option<impl FnMut(u32) -> Fallible<()>>> {
        // SAFETY: as in `submit`.
        let recording = unsafe { self.backend.record(&self.commands) }?;
        Ok(recording.map(|mut recording: Box<dyn Recording>| {
            move |times| {
                for _ in 0..times {
                    // SAFETY: as in `submit`.
                    unsafe { recording.replay(&self.commands) }?;
                }
                Ok(self.backend.sync()?)
            }
        }))
    }
}
