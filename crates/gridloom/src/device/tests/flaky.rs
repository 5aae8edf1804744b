//! The CPU device, behind a back end that fails the n-th call of one kind.

use std::sync::{Arc, LazyLock, Mutex};

use gridloom_backends::{
    Argument, Backend, BinaryCache, Buffer, Command, Error, Info, NativeGraphs, PendingRead,
    Program, Result, cpu,
};
use gridloom_ir::Kernel;

use crate::device::hardware::Hardware;
use crate::device::{Device, lock};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DriverCall {
    Allocation,
    Compilation,
    /// Transfers count too.
    Submission,
}

/// After `spared` calls of one kind succeed, the next fails. If the outage `lasts`, so do all later
/// ones.
#[derive(Clone, Copy, Debug)]
pub struct Outage {
    pub call: DriverCall,
    pub spared: usize,
    pub lasts: bool,
}

pub struct Flaky {
    info: Info,
    /// The outage, and how many calls of its kind there have been.
    outage: Mutex<Option<(Outage, usize)>>,
    /// Each live buffer holds a clone, so the strong count gives their number.
    buffers: Arc<()>,
    /// Likewise for compiled kernels.
    programs: Arc<()>,
}

static CPU: LazyLock<Arc<dyn Backend>> = LazyLock::new(|| (cpu::candidate(false).open)().unwrap());

/// The CPU device's buffer, and its share in the count.
type Counted = (Buffer, Arc<()>);

fn inner(buffer: &Buffer) -> &Buffer {
    &buffer.native::<Counted>().0
}

impl Flaky {
    /// A device with nothing pooled and nothing compiled.
    pub fn open() -> (Arc<Self>, Device) {
        // So that graphs hold their commands back, and kernels compile side by side.
        let native_graphs = Some(NativeGraphs { patches_arguments: false, patches_sizes: false });
        let info =
            Info { native_graphs, compiles_slowly: true, is_built_in: false, ..CPU.info().clone() };
        let flaky = Arc::new(Self {
            info,
            outage: Mutex::default(),
            buffers: Arc::default(),
            programs: Arc::default(),
        });
        let hardware = Box::leak(Box::new(Hardware::new("flaky", flaky.clone()).unwrap()));
        (flaky, Device::unlimited(hardware))
    }

    /// Gives what `work` gives, and whether any call failed.
    pub fn during<T>(&self, outage: Outage, work: impl FnOnce() -> T) -> (T, bool) {
        *lock(&self.outage) = Some((outage, 0));
        let outcome = work();
        (outcome, lock(&self.outage).take().is_some_and(|(_, calls)| calls > outage.spared))
    }

    pub fn live_buffers(&self) -> usize {
        Arc::strong_count(&self.buffers) - 1
    }

    pub fn live_programs(&self) -> usize {
        Arc::strong_count(&self.programs) - 1
    }

    fn admit(&self, call: DriverCall) -> Result<()> {
        let mut outage = lock(&self.outage);
        let Some((outage, calls)) = outage.as_mut().filter(|(it, _)| it.call == call) else {
            return Ok(());
        };
        *calls += 1;
        let fails = *calls == outage.spared + 1 || (outage.lasts && *calls > outage.spared);
        match call {
            _ if !fails => Ok(()),
            DriverCall::Allocation => Err(Error::OutOfMemory),
            DriverCall::Compilation => Err(Error::Compile("the compiler broke".into())),
            DriverCall::Submission => Err(Error::Driver("the driver broke".into())),
        }
    }
}

fn unwrapped(command: &Command) -> Command {
    let mut command = command.clone();
    let unwrap = |buffer: &mut Buffer| *buffer = inner(buffer).clone();
    match &mut command {
        Command::Zero { buffer, .. } => unwrap(buffer),
        Command::Copy { from, to, .. } => [from, to].into_iter().for_each(unwrap),
        Command::Dispatch(dispatch) => {
            dispatch.program = dispatch.program.native::<(Program, Arc<()>)>().0.clone();
            for argument in &mut dispatch.arguments {
                if let Argument::Buffer(buffer) = argument {
                    unwrap(buffer);
                }
            }
        }
    }
    command
}

impl Backend for Flaky {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer> {
        self.admit(DriverCall::Allocation)?;
        Ok(Buffer::new((CPU.allocate(bytes)?, self.buffers.clone())))
    }

    unsafe fn write(&self, buffer: &Buffer, offset: usize, data: &[u8]) -> Result<()> {
        self.admit(DriverCall::Submission)?;
        // SAFETY: the caller's promise. Several of these share the CPU device, but no buffers.
        unsafe { CPU.write(inner(buffer), offset, data) }
    }

    unsafe fn read(&self, buffer: &Buffer, offset: usize, into: &mut [u8]) -> Result<()> {
        self.admit(DriverCall::Submission)?;
        // SAFETY: as in `write`.
        unsafe { CPU.read(inner(buffer), offset, into) }
    }

    unsafe fn read_later(
        &self,
        from: &Buffer,
        at: usize,
        n: usize,
    ) -> Result<Box<dyn PendingRead>> {
        self.admit(DriverCall::Submission)?;
        // SAFETY: as in `write`.
        unsafe { CPU.read_later(inner(from), at, n) }
    }

    fn source(&self, _: &Kernel) -> Option<String> {
        None
    }

    fn compile(&self, kernel: &Kernel, _: Option<&dyn BinaryCache>) -> Result<Program> {
        self.admit(DriverCall::Compilation)?;
        let program = CPU.compile(kernel, None)?;
        let group = program.max_group();
        Ok(Program::new((program, self.programs.clone()), group, 0))
    }

    unsafe fn submit(&self, commands: &[Command]) -> Result<()> {
        commands.iter().try_for_each(|command| {
            self.admit(DriverCall::Submission)?;
            // SAFETY: as in `write`.
            unsafe { CPU.submit(&[unwrapped(command)]) }
        })
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }
}
