//! A kernel as the CPU device holds it, and how one thread runs its share of a dispatch.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use gridloom_ir::rewrite::contains;
use gridloom_ir::{Kernel, ParamId, Stmt};
use gridloom_jit as jit;

use super::allocation::{Allocation, Scratch};
use super::interpreter::{self, Interpreter, Machine, Tiling};
use super::mode::Mode;
use crate::{Argument, Dispatch, Error, Result};

/// What a thread keeps between dispatches, so that a dispatch allocates nothing.
#[derive(Default)]
pub struct Context {
    interpreter: interpreter::State,
    scratch: Scratch,
}

enum Code {
    Native(jit::Program),
    Interpreted(Interpreter),
}

pub struct Compiled {
    code: Code,
    pub prints: bool,
    /// Whether one block may take long, so that nothing is gained by timing the first.
    pub has_loops: bool,
    /// Whether the last dispatch was over too soon to be worth sharing.
    pub was_brief: AtomicBool,
}

impl Compiled {
    pub fn new(kernel: &Kernel, mode: &Mode) -> Result<Self> {
        let code = match *mode {
            Mode::Native(isa) => Code::Native(jit::Program::new(kernel.clone(), isa)),
            _ => {
                Code::Interpreted(Interpreter::new(kernel.clone(), matches!(mode, Mode::Checked))?)
            }
        };
        Ok(Self {
            code,
            prints: contains(&kernel.body, |statement| matches!(statement, Stmt::Print(_))),
            has_loops: contains(&kernel.body, Stmt::is_loop),
            was_brief: AtomicBool::new(false),
        })
    }

    pub fn job<'a>(&'a self, dispatch: &'a Dispatch, threads: usize) -> Result<Job<'a>> {
        Ok(match &self.code {
            Code::Native(program) => Job::Native(program.job(dispatch, threads)?),
            Code::Interpreted(interpreter) => {
                Job::Interpreted(interpreter, dispatch, interpreter.tiling(dispatch))
            }
        })
    }
}

/// A dispatch that has been cut into blocks.
pub enum Job<'a> {
    Native(jit::Job<'a, Dispatch>),
    Interpreted(&'a Interpreter, &'a Dispatch, Tiling),
}

impl Job<'_> {
    pub fn blocks(&self) -> usize {
        match self {
            Self::Native(job) => job.blocks(),
            Self::Interpreted(.., tiling) => tiling.len(),
        }
    }

    /// How many of the blocks come before those that are likely to have no work.
    pub fn busy_blocks(&self) -> usize {
        match self {
            Self::Native(job) => job.busy_blocks(),
            Self::Interpreted(..) => self.blocks(),
        }
    }

    /// Readies a thread to run blocks.
    ///
    /// # Safety
    /// The dispatch is of this kernel and is fit for [`Backend::submit`](crate::Backend::submit).
    pub unsafe fn start<'a>(
        &'a self,
        Context { interpreter: state, scratch }: &'a mut Context,
    ) -> Result<Running<'a>> {
        // SAFETY: the caller's promise. The scratch memory starts a cache line, and stays borrowed.
        unsafe {
            Ok(match self {
                Self::Native(job) => {
                    Running::Native(job.start(scratch.at_least(job.scratch_bytes())?))
                }
                Self::Interpreted(interpreter, dispatch, tiling) => Running::Interpreted(
                    interpreter.start(state, scratch, dispatch, tiling.lanes())?,
                    tiling,
                ),
            })
        }
    }
}

/// A thread that is ready to run blocks of a dispatch.
pub enum Running<'a> {
    Native(jit::Running<'a>),
    Interpreted(Machine<'a>, &'a Tiling),
}

impl Running<'_> {
    /// Runs blocks that no other thread runs.
    pub fn run(&mut self, blocks: Range<usize>) {
        match self {
            Self::Native(running) => running.run(blocks),
            Self::Interpreted(machine, tiling) => {
                blocks.for_each(|number| machine.run(tiling.tile(number)))
            }
        }
    }

    /// Fails with the first thing that checked mode found.
    pub fn finish(self) -> Result<()> {
        match self {
            Self::Native(_) => Ok(()),
            Self::Interpreted(machine, _) => machine.finish(),
        }
    }
}

impl jit::Launch for Dispatch {
    fn groups(&self) -> [usize; 3] {
        self.groups
    }

    fn group(&self) -> [usize; 3] {
        self.group
    }

    fn number(&self, param: ParamId, offset: usize, size: usize) -> u64 {
        let Argument::Value(bytes) = &self.arguments[param.0 as usize] else { return 0 };
        bytes[offset..offset + size].iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn bytes(&self, param: ParamId) -> usize {
        match &self.arguments[param.0 as usize] {
            Argument::Value(bytes) => bytes.len(),
            Argument::Buffer(buffer) => buffer.native::<Allocation>().area().bytes,
            Argument::Local(bytes) => *bytes,
        }
    }

    fn buffer(&self, param: ParamId) -> *mut u8 {
        let Argument::Buffer(buffer) = &self.arguments[param.0 as usize] else {
            return std::ptr::null_mut();
        };
        buffer.native::<Allocation>().start()
    }
}

impl From<jit::Error> for Error {
    fn from(error: jit::Error) -> Self {
        match error {
            // The system gave executable memory when the device opened.
            jit::Error::Refused(_) => Self::OutOfMemory,
            jit::Error::Encoding(_) => Self::Compile(error.to_string()),
        }
    }
}
