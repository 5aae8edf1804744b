//! Host memory for buffers.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use region::Protection;

use crate::{Error, Result};

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// The memory that this process can have.
pub static MEMORY_BYTES: LazyLock<usize> =
    LazyLock::new(|| installed_bytes().min(container_bytes().unwrap_or(usize::MAX)));

/// The system promises more memory than it has, and kills whoever touches too much of it. Counting
/// turns that into an error.
static ALLOCATED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The memory behind a parameter or a region during a dispatch.
#[derive(Clone, Copy)]
pub struct Area {
    pub start: *mut u8,
    pub bytes: usize,
}

// SAFETY: it is only an address, and whoever follows it answers for that.
unsafe impl Send for Area {}

/// The end of an allocation that lies against an inaccessible page.
#[derive(Clone, Copy)]
pub enum Guard {
    Start,
    End,
}

/// The memory around an allocation's bytes.
enum Block {
    Heap(NonNull<u8>, Layout),
    Guarded { _pages: region::Allocation },
}

/// Zeroed bytes. Pages cost nothing until they are touched.
pub struct Allocation {
    block: Block,
    start: *mut u8,
    bytes: usize,
}

// SAFETY: it owns its bytes, and only hands out a raw pointer to them.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// Bytes that start on a cache line.
    pub fn new(bytes: usize) -> Result<Self> {
        Self::counted(bytes, || on_heap(bytes))
    }

    /// For tests: bytes that lie against an inaccessible page, so that an access beyond that end
    /// stops the process. They are aligned to 4 bytes, and to 8 if their number is a multiple of 8.
    pub fn guarded(bytes: usize, guard: Guard) -> Result<Self> {
        Self::counted(bytes, || between_guard_pages(bytes, guard))
    }

    fn counted(bytes: usize, allocate: impl FnOnce() -> Option<(Block, *mut u8)>) -> Result<Self> {
        let grow = |total: usize| total.checked_add(bytes).filter(|total| *total <= *MEMORY_BYTES);
        ALLOCATED_BYTES.fetch_update(Relaxed, Relaxed, grow).map_err(|_| Error::OutOfMemory)?;
        let Some((block, start)) = allocate() else {
            ALLOCATED_BYTES.fetch_sub(bytes, Relaxed);
            return Err(Error::OutOfMemory);
        };
        Ok(Self { block, start, bytes })
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn area(&self) -> Area {
        Area { start: self.start, bytes: self.bytes }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Block::Heap(block, layout) = self.block {
            // SAFETY: `on_heap` allocated this block with this layout.
            unsafe { alloc::dealloc(block.as_ptr(), layout) };
        }
        ALLOCATED_BYTES.fetch_sub(self.bytes, Relaxed);
    }
}

fn on_heap(bytes: usize) -> Option<(Block, *mut u8)> {
    // The allocator would write the zeros itself if it were asked for the alignment.
    let align = if bytes >= 2 * HUGE_PAGE { HUGE_PAGE } else { CACHE_LINE };
    let layout = Layout::array::<u8>(bytes.saturating_add(align)).ok()?;
    // SAFETY: the layout is not empty.
    let block = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
    let start = block.as_ptr().map_addr(|address| address.next_multiple_of(align));
    #[cfg(target_os = "linux")]
    if align == HUGE_PAGE {
        // SAFETY: the range is ours, and the advice does not change its contents.
        unsafe { libc::madvise(start.cast(), bytes, libc::MADV_HUGEPAGE) };
    }
    Some((Block::Heap(block, layout), start))
}

fn between_guard_pages(bytes: usize, guard: Guard) -> Option<(Block, *mut u8)> {
    let page = region::page::size();
    let open = bytes.max(1).checked_next_multiple_of(page)?;
    // Windows would only reserve pages that start out inaccessible.
    let mut pages = region::alloc(open.checked_add(2 * page)?, Protection::READ_WRITE).ok()?;
    let first = pages.as_mut_ptr::<u8>().wrapping_add(page);
    for outer in [first.wrapping_sub(page), first.wrapping_add(open)] {
        // SAFETY: the page has just been mapped, and nothing else refers to it.
        unsafe { region::protect(outer, page, Protection::NONE) }.ok()?;
    }
    let start = match guard {
        Guard::Start => first,
        Guard::End => first.wrapping_add(open - bytes.next_multiple_of(4)),
    };
    Some((Block::Guarded { _pages: pages }, start))
}

/// What is assumed of a system that does not say; its allocator is left to refuse.
const UNKNOWN_BYTES: usize = isize::MAX as usize;

#[cfg(unix)]
fn installed_bytes() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let query = |name| usize::try_from(unsafe { libc::sysconf(name) }).ok();
    let sizes = query(libc::_SC_PHYS_PAGES).zip(query(libc::_SC_PAGESIZE));
    sizes.and_then(|(pages, page)| pages.checked_mul(page)).unwrap_or(UNKNOWN_BYTES)
}

#[cfg(not(unix))]
fn installed_bytes() -> usize {
    UNKNOWN_BYTES
}

/// The limit of a Linux control group, of version 2 or 1.
fn container_bytes() -> Option<usize> {
    ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .into_iter()
        .find_map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok())
}

/// Memory that one thread uses during a dispatch, and keeps for the next.
#[derive(Default)]
pub struct Scratch(Option<Allocation>);

impl Scratch {
    /// The start of this many bytes or more. They are zeros, or what their last user wrote.
    pub fn at_least(&mut self, bytes: usize) -> Result<*mut u8> {
        self.0.take_if(|kept| kept.area().bytes < bytes);
        match &self.0 {
            Some(kept) => Ok(kept.start()),
            None => Ok(self.0.insert(Allocation::new(bytes)?).start()),
        }
    }
}
