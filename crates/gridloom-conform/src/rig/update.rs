//! Mutable dispatch, from revision 0.9.2 on.

use std::ptr::{self, null, null_mut};

use cl3::kernel::CL_KERNEL_EXEC_INFO_SVM_PTRS;
use gridloom_backends::opencl::api::Kernel;
use gridloom_backends::opencl::api::call::Handle;
use gridloom_backends::opencl::api::entries::*;

use super::{Argument, Grid, Query, Recording, Rig, Svm};
use crate::finding::{Finding, expect, need};

/// What to change in one recorded launch.
#[derive(Clone, Default)]
pub struct Update<'a> {
    pub command: Handle,
    pub arguments: Vec<(u32, Argument<'a>)>,
    /// Memory that the kernel reaches other than through its arguments.
    pub reachable: Option<&'a Svm>,
    /// An empty list, or a rank of 0, stays as it is.
    pub grid: Grid,
}

/// The arguments of `clUpdateMutableCommandsKHR`. An empty list, and `None`, are passed as NULL.
pub struct Request {
    pub buffer: Handle,
    pub count: u32,
    pub tags: Vec<u32>,
    pub configs: Vec<Option<Config>>,
}

impl Request {
    pub fn edit(&mut self, edit: impl FnMut(&mut Config)) {
        self.configs.iter_mut().flatten().for_each(edit);
    }
}

impl Update<'_> {
    /// Its lists of arguments, SVM arguments and execution information, which point into it.
    fn settings(&self) -> [Vec<Setting>; 3] {
        let arguments = |shared| {
            let of_kind = |(_, it): &&(u32, Argument)| matches!(it, Argument::Shared(_)) == shared;
            self.arguments.iter().filter(of_kind).map(|(index, it)| it.setting(*index)).collect()
        };
        let reachable = self.reachable.map(|svm| Setting {
            index: CL_KERNEL_EXEC_INFO_SVM_PTRS,
            size: size_of_val(&svm.start),
            value: (&raw const svm.start).cast(),
        });
        [arguments(false), arguments(true), Vec::from_iter(reachable)]
    }

    fn config(&self, [arguments, svm_arguments, exec_infos]: &[Vec<Setting>; 3]) -> Config {
        let [offset, range, group] = self.grid.lists();
        Config {
            command: self.command,
            argument_count: arguments.len() as u32,
            svm_argument_count: svm_arguments.len() as u32,
            exec_info_count: exec_infos.len() as u32,
            rank: self.grid.rank,
            arguments: list(arguments),
            svm_arguments: list(svm_arguments),
            exec_infos: list(exec_infos),
            offset,
            range,
            group,
        }
    }
}

impl Rig {
    /// The fields that the device can update.
    pub fn mutable_fields(&self) -> Finding<u64> {
        // Before this revision, the update had another signature and other structures.
        self.since(MUTABLE_DISPATCH, [0, 9, 2])?;
        self.bits(DEVICE_MUTABLE_CAPABILITIES)
    }

    pub fn need_fields(&self, fields: u64) -> Finding {
        let lacking = fields & !self.mutable_fields()?;
        let names = ["a global offset", "a global size", "a local size", "arguments", "exec info"];
        let name = names.get(lacking.trailing_zeros() as usize).unwrap_or(&"that");
        need(lacking == 0, format!("the device cannot update {name}"))
    }
}

impl Recording {
    /// Records a launch with these command properties, and gives its handle.
    pub fn launch_mutable(
        &self,
        kernel: &Kernel,
        grid: &Grid,
        properties: &[u64],
    ) -> Finding<Handle> {
        let mut command = null_mut();
        let slot = CommandArguments {
            properties: list(properties),
            command: &raw mut command,
            ..self.slot()
        };
        self.launch_in(slot, kernel, grid)?;
        expect(!command.is_null(), "a mutable handle", "NULL").map(|()| command)
    }

    pub fn ask_command(&self, command: Handle, name: u32) -> Query<'_> {
        // SAFETY: a query passes room for as much as it asks for.
        Query::new(move |room, answer, size| unsafe {
            self.entries.query_command(command, name, room, answer, size)
        })
    }

    /// Makes these updates in one call.
    pub fn update(&self, updates: &[Update]) -> Finding {
        self.update_spoiled(updates, |_| {})
    }

    /// The same, once `spoil` has put a mistake into the call.
    pub fn update_spoiled(&self, updates: &[Update], spoil: impl FnOnce(&mut Request)) -> Finding {
        let settings: Vec<_> = updates.iter().map(Update::settings).collect();
        let mut request = Request {
            buffer: self.raw,
            count: updates.len() as u32,
            tags: vec![UPDATE_DISPATCH; updates.len()],
            configs: updates
                .iter()
                .zip(&settings)
                .map(|(it, lists)| Some(it.config(lists)))
                .collect(),
        };
        spoil(&mut request);
        let Request { buffer, count, tags, configs } = &request;
        let configs: Vec<_> =
            configs.iter().map(|config| config.as_ref().map_or(null(), ptr::from_ref)).collect();
        // SAFETY: each pointer is NULL, or to something that outlives the call.
        Ok(unsafe { self.entries.update(*buffer, *count, list(tags), list(&configs)) }?)
    }
}
