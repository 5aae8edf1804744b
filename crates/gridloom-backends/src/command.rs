//! The work that a back end is given.

use std::any::Any;
use std::sync::Arc;

use smallvec::SmallVec;

/// Device memory, freed when the last clone is dropped and the work that uses it has ended.
///
/// Its start is aligned to at least 16 bytes.
#[derive(Clone, Debug)]
pub struct Buffer {
    id: u64,
    native: Arc<dyn Any + Send + Sync>,
}

/// A compiled kernel.
#[derive(Clone, Debug)]
pub struct Program {
    id: u64,
    native: Arc<dyn Any + Send + Sync>,
    max_group: usize,
    reserved_local_bytes: usize,
}

fn fresh_id() -> u64 {
    use std::sync::atomic::{AtomicU64, Ordering};
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Buffer {
    /// Wraps a back end's own buffer.
    pub fn new(native: impl Any + Send + Sync) -> Self {
        Self { id: fresh_id(), native: Arc::new(native) }
    }

    /// A number that no other buffer ever has, unlike an address.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The back end's own buffer.
    pub fn native<T: Any>(&self) -> &T {
        self.native.downcast_ref().expect("a buffer goes only to the back end that made it")
    }
}

impl Program {
    /// Wraps a back end's own kernel.
    pub fn new(
        native: impl Any + Send + Sync,
        max_group: usize,
        reserved_local_bytes: usize,
    ) -> Self {
        Self { id: fresh_id(), native: Arc::new(native), max_group, reserved_local_bytes }
    }

    /// A number that no other program ever has.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The back end's own kernel.
    pub fn native<T: Any>(&self) -> &T {
        self.native.downcast_ref().expect("a program goes only to the back end that made it")
    }

    /// The most items in a group of this kernel, which may be below the device's limit.
    pub fn max_group(&self) -> usize {
        self.max_group
    }

    /// Local memory that the driver takes for itself, beyond the kernel's regions and arguments.
    pub fn reserved_local_bytes(&self) -> usize {
        self.reserved_local_bytes
    }
}

/// A value as it lies in memory, with zeros for padding.
pub type ValueBytes = SmallVec<[u8; 16]>;

/// What is passed for one parameter of a lowered kernel.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar or a struct.
    Value(ValueBytes),
    /// A whole buffer.
    Buffer(Buffer),
    /// This many bytes of local memory, at least one.
    ///
    /// A back end that lays local memory out itself puts the kernel's regions first and then these
    /// in order, each aligned to its type, which is what the planner counts.
    Local(usize),
}

/// One native launch. Dimension 0 is the fastest, and no extent is zero.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// The kernel.
    pub program: Program,
    /// One for each parameter, hidden ones included.
    pub arguments: SmallVec<[Argument; 20]>,
    /// The number of groups.
    pub groups: [usize; 3],
    /// The items of each group.
    pub group: [usize; 3],
    /// The first global id. It is zero unless the kernel is foreign and its back end
    /// [takes offsets](crate::foreign::Interop::takes_offsets).
    pub offset: [usize; 3],
}

impl Dispatch {
    /// A launch whose global ids start at zero.
    #[inline(always)]
    pub fn new(
        program: Program,
        arguments: SmallVec<[Argument; 20]>,
        groups: [usize; 3],
        group: [usize; 3],
    ) -> Self {
        Self { program, arguments, groups, group, offset: [0; 3] }
    }
}

/// One step on a queue. Offsets are in bytes, and no length is zero.
#[derive(Clone, Debug)]
#[allow(missing_docs, clippy::large_enum_variant, reason = "boxing would cost each launch")]
pub enum Command {
    /// Runs a kernel.
    Dispatch(Dispatch),
    /// Copies between ranges that do not overlap.
    Copy { from: Buffer, from_offset: usize, to: Buffer, to_offset: usize, bytes: usize },
    /// Fills a range with zeros.
    Zero { buffer: Buffer, offset: usize, bytes: usize },
}
