//! A kernel with its routines, and how one thread runs its share of a launch.

use std::array;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use gridloom_ir::{Constant, Kernel, Memory, ParamId, ParamKind, Region, Scalar, Space};

use crate::routine::{Input, MARGIN, Routine};
use crate::shape::{KernelFacts, Shape};
use crate::tree::{self, Memories, Tree};
use crate::vectorise::MAX_VECTOR_STRIDE;
use crate::{Context, Isa, Result, compile, prepare};

/// A program with this many routines makes no more for particular arguments.
const MOST_SPECIALISED: usize = 16;

/// A program with this many routines forgets the oldest.
const MOST_ROUTINES: usize = 64;

/// The sizes and the arguments of one launch. Dimension 0 is the fastest, and no extent is zero.
pub trait Launch {
    /// The number of groups.
    fn groups(&self) -> [usize; 3];

    /// The items of each group.
    fn group(&self) -> [usize; 3];

    /// The `size` bytes at an offset in a value argument.
    fn number(&self, param: ParamId, offset: usize, size: usize) -> u64;

    /// The size of a buffer or a local argument.
    fn bytes(&self, param: ParamId) -> usize;

    /// The start of a buffer argument.
    fn buffer(&self, param: ParamId) -> *mut u8;
}

/// An integer argument that a routine is specialised on: its value, or `None` for any large one.
type Assumption = (ParamId, usize, Scalar, Option<Constant>);

struct Specialisation {
    shape: Shape,
    assumptions: Vec<Assumption>,
    routine: Routine,
}

/// A lowered kernel, which is compiled for each shape of launch as that first comes.
pub struct Program {
    isa: Isa,
    /// Without its body, and without the contents of its tables.
    pub(crate) kernel: Kernel,
    pub(crate) tree: Tree,
    pub(crate) facts: KernelFacts,
    /// For each region, its bytes if it is a table.
    tables: Vec<Vec<u64>>,
    specialisations: Mutex<Vec<Arc<Specialisation>>>,
}

fn specialised_argument(
    launch: &impl Launch,
    param: ParamId,
    offset: usize,
    scalar: Scalar,
) -> Option<Constant> {
    let value = Constant::from_bits(scalar, launch.number(param, offset, scalar.size()));
    // A small stride is worth compiling for: it turns a gather into vector loads.
    (value.signed_bits().unsigned_abs() <= MAX_VECTOR_STRIDE as u64).then_some(value)
}

/// Takes the contents out of a table, as memory holds them.
fn take_table(region: &mut Region) -> Vec<u64> {
    let Space::Constant(patterns) = &mut region.space else { return Vec::new() };
    region.ty.pack(&std::mem::take(patterns), size_of::<u64>())
}

impl Program {
    /// Runs the passes that do not depend on a launch.
    pub fn new(mut kernel: Kernel, isa: Isa) -> Self {
        prepare::run(&mut kernel);
        let (facts, mut tree) = (KernelFacts::of(&kernel), tree::build(&kernel));
        tree::prune::run(&mut tree);
        tree::flatten::run(&mut tree.body);
        kernel.body = Vec::new();
        let tables = kernel.regions.iter_mut().map(take_table).collect();
        Self { isa, kernel, tree, facts, tables, specialisations: Mutex::default() }
    }

    /// Cuts a launch into blocks for this many threads, and compiles it if no routine serves it.
    pub fn job<'a, L: Launch>(&'a self, launch: &'a L, threads: usize) -> Result<Job<'a, L>> {
        let specialisation = self.specialisation_for(launch)?;
        let extent =
            self.facts.block(&specialisation.shape, launch, specialisation.routine.lanes, threads);
        let blocks =
            array::from_fn(|it| (launch.groups()[it] * launch.group()[it]).div_ceil(extent[it]));
        Ok(Job { program: self, launch, specialisation, extent, blocks })
    }

    fn specialisation_for(&self, launch: &impl Launch) -> Result<Arc<Specialisation>> {
        let shape = self.facts.shape(&self.kernel, launch);
        let holds = |&(param, offset, scalar, value): &Assumption| {
            specialised_argument(launch, param, offset, scalar) == value
        };
        let mut specialisations =
            self.specialisations.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(specialisation) =
            specialisations.iter().find(|it| it.shape == shape && it.assumptions.iter().all(holds))
        {
            return Ok(Arc::clone(specialisation));
        }
        let (assumptions, specialises) =
            (RefCell::new(Vec::new()), specialisations.len() < MOST_SPECIALISED);
        let specialised_argument = &|param, offset, scalar| {
            let value = specialises.then(|| specialised_argument(launch, param, offset, scalar))?;
            if !assumptions.borrow().contains(&(param, offset, scalar, value)) {
                assumptions.borrow_mut().push((param, offset, scalar, value));
            }
            value
        };
        let (kernel, target) = (&self.kernel, self.isa.target);
        let routine = compile(
            &Context {
                kernel,
                memories: &Memories::of(kernel),
                shape: &shape,
                target,
                specialised_argument,
            },
            &self.tree,
        )?;
        if specialisations.len() == MOST_ROUTINES {
            specialisations.remove(0);
        }
        let specialisation =
            Arc::new(Specialisation { shape, assumptions: assumptions.into_inner(), routine });
        specialisations.push(Arc::clone(&specialisation));
        Ok(specialisation)
    }
}

/// A launch that is ready to run.
pub struct Job<'a, L> {
    program: &'a Program,
    launch: &'a L,
    specialisation: Arc<Specialisation>,
    /// Of a block.
    extent: [usize; 3],
    blocks: [usize; 3],
}

impl<L: Launch> Job<'_, L> {
    /// The number of blocks, which may run in any order and on any threads.
    pub fn blocks(&self) -> usize {
        self.blocks.iter().product()
    }

    /// How many of the blocks come before those that only round the grid up to whole groups.
    pub fn busy_blocks(&self) -> usize {
        let last = (0..3).rev().fold(0, |outer, dimension| {
            let items = self.program.facts.items_in_range(self.launch, dimension);
            outer * self.blocks[dimension] + items.saturating_sub(1) / self.extent[dimension]
        });
        self.blocks().min(last + 1)
    }

    #[cfg(test)]
    pub(crate) fn routine(&self) -> &Routine {
        &self.specialisation.routine
    }

    /// The bytes that an argument takes in the frame.
    fn local_bytes(&self, param: ParamId) -> usize {
        match self.program.kernel.param(param).kind {
            ParamKind::Local { .. } => self.launch.bytes(param).next_multiple_of(64),
            _ => 0,
        }
    }

    /// The memory that each thread needs.
    pub fn scratch_bytes(&self) -> usize {
        let Routine { array_bytes, frame_bytes, .. } = self.specialisation.routine;
        let locals: usize = (0..self.program.kernel.params.len() as u32)
            .map(|id| self.local_bytes(ParamId(id)))
            .sum();
        array_bytes.saturating_add(frame_bytes + locals + 3 * MARGIN)
    }

    /// Readies a thread to run blocks.
    ///
    /// # Safety
    /// The launch is of this program, and its arguments suit the kernel as `gridloom_ir` requires.
    /// Each buffer is aligned to at least 4 bytes, since a gather of narrow elements reads whole
    /// words. `scratch` is aligned to 64 bytes, and points to
    /// [`scratch_bytes`](Self::scratch_bytes) that nothing else uses while the result lives.
    pub unsafe fn start(&self, scratch: *mut u8) -> Running<'_> {
        let (routine, launch) = (&self.specialisation.routine, self.launch);
        let frame = scratch.wrapping_add(MARGIN + routine.array_bytes);
        let mut next_local = frame.wrapping_add(routine.frame_bytes + MARGIN);
        for (position, &input) in routine.interface.inputs.iter().enumerate() {
            let word = match input {
                Input::FirstBlock(_) | Input::BlockCount => continue,
                Input::Blocks(dimension) => self.blocks[dimension],
                Input::TileExtent(dimension) => self.extent[dimension],
                Input::Groups(dimension) => launch.groups()[dimension],
                Input::GroupSize(dimension) => launch.group()[dimension],
                Input::Argument(param, offset, scalar) => {
                    as_register(scalar, launch.number(param, offset, scalar.size())) as usize
                }
                Input::Address(Memory::Region(id)) => {
                    self.program.tables[id.0 as usize].as_ptr().expose_provenance()
                }
                Input::Address(Memory::Param(param)) => match self.program.kernel.param(param).kind
                {
                    ParamKind::Local { .. } => {
                        let start = next_local;
                        next_local = start.wrapping_add(self.local_bytes(param));
                        start.expose_provenance()
                    }
                    _ => launch.buffer(param).expose_provenance(),
                },
            };
            // SAFETY: the inputs are within the scratch memory.
            unsafe { frame.cast::<usize>().add(position).write(word) };
        }
        Running { routine, frame, blocks: self.blocks }
    }
}

/// Extends a narrow integer to 32 bits.
fn as_register(scalar: Scalar, bits: u64) -> u64 {
    match scalar {
        Scalar::Bool => (bits != 0).into(),
        Scalar::I8 => (bits as i8 as u32).into(),
        Scalar::I16 => (bits as i16 as u32).into(),
        _ => bits,
    }
}

/// A thread that is ready to run blocks of a launch.
pub struct Running<'a> {
    routine: &'a Routine,
    frame: *mut u8,
    blocks: [usize; 3],
}

impl Running<'_> {
    /// Runs blocks that no other thread runs.
    pub fn run(&mut self, blocks: Range<usize>) {
        let ([width, height, depth], first) = (self.blocks, blocks.start);
        assert!(blocks.end <= width * height * depth, "the blocks are within the grid");
        if blocks.is_empty() {
            return;
        }
        let position = if first < width {
            [first, 0, 0]
        } else {
            [first % width, first / width % height, first / width / height]
        };
        // SAFETY: `Job::start` has filled the rest of the frame, and these are its first inputs.
        unsafe {
            self.frame.cast::<[usize; 4]>().write([
                position[0],
                position[1],
                position[2],
                blocks.len(),
            ]);
            self.routine.code.call(self.frame);
        }
    }
}
