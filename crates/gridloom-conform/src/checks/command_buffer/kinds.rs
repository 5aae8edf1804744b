//! The kinds of command that can be recorded, each with a sample and its effect.

use std::ffi::c_void;

use gridloom_backends::opencl::api::Outcome;
use gridloom_backends::opencl::api::call::Handle;
use gridloom_backends::opencl::api::entries::{CommandArguments, Entries};

use self::Store::*;

// Every operand is 8 x 8 words. A command moves or fills either a run of them, or a rectangle.
pub const SIDE: usize = 8;
pub const WORDS: usize = SIDE * SIDE;
const FROM: [usize; 3] = [1, 2, 0];
const TO: [usize; 3] = [3, 1, 0];
const AREA: [usize; 3] = [4, 3, 1];
const RUN: usize = AREA[0] * AREA[1];
const FROM_WORD: usize = 5;
const TO_WORD: usize = 20;
const COLOUR: [u32; 4] = [1, 2, 3, 4];
pub const PATTERN: u32 = u32::from_le_bytes([1, 2, 3, 4]);

#[derive(Clone, Copy, PartialEq)]
pub enum Store {
    Buffer,
    /// A buffer that is addressed as rows.
    Rows,
    Image,
    Svm,
}

pub struct Kind {
    pub name: &'static str,
    pub function: &'static str,
    pub from: Option<Store>,
    pub to: Option<Store>,
    pub record: Record,
}

/// Takes the source, or else the kernel, and the target.
type Record = unsafe fn(&Entries, CommandArguments, Handle, Handle) -> Outcome<()>;

impl Kind {
    /// What the command makes of a target of zeros.
    pub fn effect(&self, source: &[u32]) -> [u32; WORDS] {
        let mut target = [0; WORDS];
        let Some(to) = self.to else { return target };
        for nth in 0..RUN {
            let copied = self.from.map(|from| source[from.place(FROM, FROM_WORD, nth)]);
            target[to.place(TO, TO_WORD, nth)] = copied.unwrap_or(PATTERN);
        }
        target
    }
}

impl Store {
    /// Where the nth word is, of a rectangle at `corner` or else of a run from `start`.
    fn place(self, corner: [usize; 3], start: usize, nth: usize) -> usize {
        match self {
            Buffer | Svm => start + nth,
            Rows | Image => (corner[1] + nth / AREA[0]) * SIDE + corner[0] + nth % AREA[0],
        }
    }
}

const fn kind(
    name: &'static str,
    function: &'static str,
    (from, to): (Option<Store>, Option<Store>),
    record: Record,
) -> Kind {
    Kind { name, function, from, to, record }
}

const fn copy(from: Store, to: Store) -> (Option<Store>, Option<Store>) {
    (Some(from), Some(to))
}

const fn fill(to: Store) -> (Option<Store>, Option<Store>) {
    (None, Some(to))
}

const fn in_bytes([x, y, z]: [usize; 3]) -> [usize; 3] {
    [4 * x, y, z]
}

const FILLING: *const c_void = std::ptr::from_ref(&PATTERN).cast();
pub const KERNEL: &str = "kernel";

// SAFETY: each operand is of the store that its row names, and every range lies within it.
#[rustfmt::skip]
pub static KINDS: [Kind; 11] = unsafe { [
    kind(KERNEL, "clCommandNDRangeKernelKHR", fill(Buffer), |cl, at, kernel, _| {
        cl.launch(at, kernel, 1, &TO_WORD, &RUN, &1)
    }),
    kind("barrier", "clCommandBarrierWithWaitListKHR", (None, None), |cl, at, _, _| {
        cl.barrier(at)
    }),
    kind("copy_buffer", "clCommandCopyBufferKHR", copy(Buffer, Buffer), |cl, at, from, to| {
        cl.copy(at, from, to, 4 * FROM_WORD, 4 * TO_WORD, 4 * RUN)
    }),
    kind("copy_rect", "clCommandCopyBufferRectKHR", copy(Rows, Rows), |cl, at, from, to| {
        let ([start, end, area], row) = ([FROM, TO, AREA].map(in_bytes), 4 * SIDE);
        cl.copy_rect(at, from, to, start.as_ptr(), end.as_ptr(), area.as_ptr(), row, 0, row, 0)
    }),
    kind("copy_image", "clCommandCopyImageKHR", copy(Image, Image), |cl, at, from, to| {
        cl.copy_image(at, from, to, FROM.as_ptr(), TO.as_ptr(), AREA.as_ptr())
    }),
    kind("copy_to_image", "clCommandCopyBufferToImageKHR", copy(Buffer, Image), |cl, at, from, to| {
        cl.copy_to_image(at, from, to, 4 * FROM_WORD, TO.as_ptr(), AREA.as_ptr())
    }),
    kind("copy_from_image", "clCommandCopyImageToBufferKHR", copy(Image, Buffer), |cl, at, from, to| {
        cl.copy_from_image(at, from, to, FROM.as_ptr(), AREA.as_ptr(), 4 * TO_WORD)
    }),
    kind("copy_svm", "clCommandSVMMemcpyKHR", copy(Svm, Svm), |cl, at, from, to| {
        cl.copy_svm(at, to.byte_add(4 * TO_WORD), from.byte_add(4 * FROM_WORD), 4 * RUN)
    }),
    kind("fill_buffer", "clCommandFillBufferKHR", fill(Buffer), |cl, at, _, to| {
        cl.fill(at, to, FILLING, 4, 4 * TO_WORD, 4 * RUN)
    }),
    kind("fill_image", "clCommandFillImageKHR", fill(Image), |cl, at, _, to| {
        cl.fill_image(at, to, COLOUR.as_ptr().cast(), TO.as_ptr(), AREA.as_ptr())
    }),
    kind("fill_svm", "clCommandSVMMemFillKHR", fill(Svm), |cl, at, _, to| {
        cl.fill_svm(at, to.byte_add(4 * TO_WORD), FILLING, 4, 4 * RUN)
    }),
] };
