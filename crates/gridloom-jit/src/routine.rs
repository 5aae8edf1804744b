//! The machine code for one shape of launch, and the frame that it works in.
//!
//! A routine is `fn(frame)`. It runs consecutive blocks of the grid, and keeps nothing on the stack.
//!
//! ```text
//! | margin | arrays | margin | inputs | spill slots | margin | local arguments | margin |
//!                            ^ frame
//! ```

use gridloom_ir::{Memory, ParamId, Scalar};

use crate::executable::Executable;
use crate::runtime::Task;
use crate::shape::MOST_LANES;
use crate::vectorise::MAX_VECTOR_STRIDE;

/// The inactive lanes of a strip may load from this far beyond an array, and store back what they
/// loaded.
pub const MARGIN: usize = MOST_LANES * MAX_VECTOR_STRIDE * 8;

/// A word at the start of the frame. Numbers are dimensions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    /// The position of the first block to run.
    FirstBlock(usize),
    /// How many to run: at least one.
    BlockCount,
    /// How many the grid has.
    Blocks(usize),
    TileExtent(usize),
    Groups(usize),
    GroupSize(usize),
    /// The scalar at an offset in a value, as a register holds it.
    Argument(ParamId, usize, Scalar),
    Address(Memory),
}

impl Input {
    /// The first words of every frame.
    pub const OF_EACH_CALL: [Self; 4] =
        [Self::FirstBlock(0), Self::FirstBlock(1), Self::FirstBlock(2), Self::BlockCount];
}

/// What code needs from outside itself.
#[derive(Default)]
pub struct Interface {
    pub inputs: Vec<Input>,
    #[allow(clippy::vec_box, reason = "the code holds their addresses")]
    pub tasks: Vec<Box<Task>>,
}

pub struct Routine {
    pub code: Executable,
    pub interface: Interface,
    pub array_bytes: usize,
    /// Of the inputs and the spill slots.
    pub frame_bytes: usize,
    /// In a strip of the first region.
    pub lanes: usize,
}
