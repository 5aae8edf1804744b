//! A back end that counts its calls, and fails on request.

use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};

use gridloom_backends::{
    Api, Argument, Backend, BinaryCache, Buffer, Command, DeviceKind, Dispatch, DriverBugs, Error,
    ExecutionModel, Info, Instructions, NativeGraphs, PendingRead, Program, Recording, Replay,
    Result, ValueBytes,
};
use gridloom_ir::{self as ir, FaultRecord, Hidden};

use crate::device::hardware::Hardware;
use crate::device::{AccessMode, CompiledKernel, Device, Launch, Limits, Tensor, lock};

/// What the mock's driver can allocate, fault records included.
pub const CAPACITY: usize = 4 << 20;

type Memory = Arc<Mutex<Vec<u8>>>;

pub struct Mock {
    info: Info,
    memories: Mutex<Vec<Weak<Mutex<Vec<u8>>>>>,
    /// Calls that would wait for a real device: reads and syncs.
    pub waits: AtomicUsize,
    pub later_reads: AtomicUsize,
    pub compilations: AtomicUsize,
    pub submissions: AtomicUsize,
    /// Keeps reads that do not block from being ready.
    pub busy: Arc<AtomicBool>,
}

/// What a launch of the mock's kernel does.
#[derive(Clone, Copy, PartialEq)]
pub enum Act {
    Succeed,
    Fault,
    Race,
    Break,
}

/// A device on a mock, and a kernel with checks.
pub struct Rig {
    pub mock: Arc<Mock>,
    pub device: Device,
    kernel: Arc<CompiledKernel>,
}

pub fn kernel(name: &str) -> ir::Kernel {
    let kind = ir::ParamKind::Value(ir::Scalar::U32.into());
    let param = |hidden| ir::Param { name: String::new(), kind: kind.clone(), hidden };
    let params = [None, Some(Hidden::Faults), Some(Hidden::FaultSlot)].map(param).into();
    ir::Kernel { name: name.into(), params, ..Default::default() }
}

impl Rig {
    pub fn new() -> Self {
        let mock = Arc::new(Mock {
            info: Info {
                api: Api::Cuda,
                kind: DeviceKind::Other,
                name: "mock".into(),
                platform: String::new(),
                version: String::new(),
                compute_units: 1,
                is_integrated: false,
                has_watchdog: false,
                preferred_group: 64,
                execution: ExecutionModel::Threads,
                native_collectives: false,
                instructions: Instructions::Portable,
                native_graphs: Some(NativeGraphs { patches_arguments: true, patches_sizes: true }),
                compiles_slowly: true,
                pools_local_memory: true,
                cuda_release: None,
                is_built_in: false,
                checks_accesses: false,
                limits: Limits::profile("iris-xe").unwrap().values().clone(),
                bugs: DriverBugs::NONE,
            },
            memories: Mutex::default(),
            waits: 0.into(),
            later_reads: 0.into(),
            compilations: 0.into(),
            submissions: 0.into(),
            busy: Arc::default(),
        });
        let hardware = Box::leak(Box::new(Hardware::new("mock", mock.clone()).unwrap()));
        let device = Device::unlimited(hardware);
        Self { kernel: device.compile(&kernel("checked")).unwrap(), mock, device }
    }

    pub fn tensor(&self) -> Tensor {
        Tensor::upload(&self.device, &[4], 1, &[1, 2, 3, 4]).unwrap()
    }

    /// Launches a pass for each act. A fault names `mark` as its item.
    pub fn launch(
        &self,
        acts: &[Act],
        mark: u8,
        tensors: &[(&Tensor, AccessMode)],
    ) -> crate::Result<()> {
        let pass = |act: &Act| {
            Command::Dispatch(Dispatch::new(
                self.kernel.program().clone(),
                vec![Argument::Value(ValueBytes::from_slice(&[*act as u8, mark])); 3].into(),
                [1; 3],
                [1; 3],
            ))
        };
        let (kernel, passes) = (&self.kernel, &mut acts.iter().map(pass).collect::<Vec<_>>());
        self.device.run(Launch { kernel, passes, rank: 1, tensors, at: Location::caller() })
    }
}

fn execute(command: &Command) -> Result<()> {
    match command {
        Command::Zero { buffer, offset, bytes } => {
            lock(buffer.native::<Memory>())[*offset..][..*bytes].fill(0);
        }
        Command::Copy { from, from_offset, to, to_offset, bytes } => {
            let data = load(from, *from_offset, *bytes);
            store(to, *to_offset, &data);
        }
        Command::Dispatch(Dispatch { arguments, .. }) if arguments.len() == 4 => {
            move_records(arguments)
        }
        Command::Dispatch(dispatch) => {
            let [Argument::Value(act), Argument::Buffer(records), Argument::Value(slot)] =
                &dispatch.arguments[..]
            else {
                panic!("the fault arguments were not filled in");
            };
            let slot = u32::from_ne_bytes(slot[..].try_into().unwrap()) as usize;
            let offset = slot * FaultRecord::BYTES;
            let is_free = FaultRecord::decode(&load(records, offset, FaultRecord::BYTES)).is_none();
            match [Act::Succeed, Act::Fault, Act::Race, Act::Break][act[0] as usize] {
                Act::Fault if is_free => {
                    store(records, offset, &1u32.to_ne_bytes());
                    store(records, offset + 8, &u64::from(act[1]).to_ne_bytes());
                }
                Act::Race => return Err(Error::Checked("a race".into())),
                Act::Break => return Err(Error::Driver("the driver broke".into())),
                Act::Succeed | Act::Fault => {}
            }
        }
    }
    Ok(())
}

/// What the library's own kernel for a graph's fault records does.
fn move_records(arguments: &[Argument]) {
    let Argument::Buffer(records) = &arguments[3] else { panic!("the records are missing") };
    let [from, to, bytes] = [0, 1, 2].map(|position| match &arguments[position] {
        Argument::Value(words) => 8 * u64::from_ne_bytes(words[..].try_into().unwrap()) as usize,
        other => panic!("{other:?} is not a number"),
    });
    store(records, to, &load(records, from, bytes));
    store(records, from, &vec![0; bytes]);
}

fn load(buffer: &Buffer, offset: usize, bytes: usize) -> Vec<u8> {
    lock(buffer.native::<Memory>())[offset..][..bytes].to_vec()
}

fn store(buffer: &Buffer, offset: usize, data: &[u8]) {
    lock(buffer.native::<Memory>())[offset..][..data.len()].copy_from_slice(data);
}

impl Backend for Mock {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer> {
        let mut memories = lock(&self.memories);
        let taken: usize = memories.iter().filter_map(Weak::upgrade).map(|m| lock(&m).len()).sum();
        if taken + bytes > CAPACITY {
            return Err(Error::OutOfMemory);
        }
        let memory = Memory::new(Mutex::new(vec![0xAB; bytes]));
        memories.push(Arc::downgrade(&memory));
        Ok(Buffer::new(memory))
    }

    unsafe fn write(&self, buffer: &Buffer, offset: usize, data: &[u8]) -> Result<()> {
        store(buffer, offset, data);
        Ok(())
    }

    unsafe fn read(&self, buffer: &Buffer, offset: usize, into: &mut [u8]) -> Result<()> {
        into.copy_from_slice(&load(buffer, offset, into.len()));
        self.sync()
    }

    unsafe fn read_later(
        &self,
        from: &Buffer,
        at: usize,
        n: usize,
    ) -> Result<Box<dyn PendingRead>> {
        self.later_reads.fetch_add(1, SeqCst);
        Ok(Box::new(Later(load(from, at, n), self.busy.clone())))
    }

    fn source(&self, _: &ir::Kernel) -> Option<String> {
        None
    }

    fn compile(&self, _: &ir::Kernel, _: Option<&dyn BinaryCache>) -> Result<Program> {
        self.compilations.fetch_add(1, SeqCst);
        // Gives other threads time to ask for the same kernel.
        std::thread::sleep(std::time::Duration::from_millis(10));
        Ok(Program::new((), 64, 0))
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        self.submissions.fetch_add(commands.len(), SeqCst);
        commands.iter().try_for_each(execute)
    }

    fn sync(&self) -> Result<()> {
        self.waits.fetch_add(1, SeqCst);
        Ok(())
    }

    unsafe fn record(&self, commands: &[Command]) -> Result<Option<Box<dyn Recording>>> {
        Ok(Some(Box::new(Unpatchable(fingerprint(commands)))))
    }
}

struct Later(Vec<u8>, Arc<AtomicBool>);

impl PendingRead for Later {
    fn is_ready(&self) -> bool {
        !self.1.load(SeqCst)
    }

    fn wait(self: Box<Self>) -> Result<Vec<u8>> {
        Ok(self.0)
    }
}

/// A recording that replays only the very same commands.
struct Unpatchable(String);

fn fingerprint(commands: &[Command]) -> String {
    format!("{commands:?}")
}

impl Recording for Unpatchable {
    unsafe fn replay(&mut self, commands: &[Command]) -> Result<Replay> {
        if !self.matches(commands) {
            return Ok(Replay::Refused);
        }
        commands.iter().try_for_each(execute).map(|()| Replay::Unchanged)
    }

    fn matches(&self, commands: &[Command]) -> bool {
        self.0 == fingerprint(commands)
    }
}
