//! Each kind of command: that it works, and that each mistake in recording it is refused.

use std::ptr::null_mut;

use cl3::memory::{CL_MEM_READ_WRITE, CL_UNSIGNED_INT8};
use gridloom_backends::opencl::api::call::Handle;

use super::kinds::{KERNEL, KINDS, Kind, PATTERN, SIDE, Store, WORDS};
use crate::checks::prelude::*;
use crate::rig::{Recording, Svm};

const MEM_IMMUTABLE: u64 = 1 << 6;

pub fn checks() -> impl Iterator<Item = Check> {
    KINDS.iter().flat_map(|kind| {
        let function = kind.function;
        let rule = format!("What {function} records runs when it is submitted, and not before.");
        let works = Check::new("works", rule, |rig| Trial::new(rig, kind)?.works());
        let mistakes = MISTAKES.iter().filter(|it| (it.concerns)(kind)).map(move |mistake| {
            let rule = format!("{function} gives {} {}.", error_text(mistake.code), mistake.when);
            Check::new(mistake.name, rule, |rig| {
                refused(mistake.code, (mistake.make)(Trial::new(rig, kind)?))
            })
        });
        within(kind.name, [works].into_iter().chain(mistakes))
    })
}

struct Mistake {
    name: &'static str,
    code: i32,
    when: &'static str,
    concerns: fn(&Kind) -> bool,
    make: fn(Trial) -> Finding,
}

static MISTAKES: [Mistake; 10] = [
    Mistake {
        name: "no_buffer",
        code: CL_INVALID_COMMAND_BUFFER_KHR,
        when: "for a null command buffer",
        concerns: |_| true,
        make: |it| it.record(CommandArguments::next_in(null_mut())),
    },
    Mistake {
        name: "finalized",
        code: CL_INVALID_OPERATION,
        when: "once the command buffer is finalised",
        concerns: |_| true,
        make: |it| it.record(it.recording.finalize()?.slot()),
    },
    Mistake {
        name: "queue_named",
        code: CL_INVALID_COMMAND_QUEUE,
        when: "for any queue, or with the multi-device extension for one not named at creation",
        concerns: |_| true,
        make: |it| {
            let several = it.rig.device.has_extension("cl_khr_command_buffer_multi_device");
            let rig = if several { it.rig.sibling(it.rig.properties)? } else { it.rig };
            it.record(CommandArguments { queue: rig.queue.raw(), ..it.recording.slot() })
        },
    },
    Mistake {
        name: "handle_asked",
        code: CL_INVALID_VALUE,
        when: "when asked for a mutable handle, which only a kernel has, and with mutable dispatch",
        concerns: |_| true,
        make: |it| {
            let has_one = it.kind.name == KERNEL && it.rig.device.has_extension(MUTABLE_DISPATCH);
            need(!has_one, "the device has mutable dispatch")?;
            it.record(CommandArguments { command: &mut null_mut(), ..it.recording.slot() })
        },
    },
    Mistake {
        name: "bad_property",
        code: CL_INVALID_VALUE,
        when: "for a property that does not exist",
        concerns: |_| true,
        make: |it| {
            if it.kind.name != KERNEL {
                it.rig.since(COMMAND_BUFFER, [0, 9, 5])?;
            }
            it.record(CommandArguments {
                properties: [UNKNOWN.into(), 1, 0].as_ptr(),
                ..it.recording.slot()
            })
        },
    },
    Mistake {
        name: "points_missing",
        code: CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
        when: "for a count of sync points with no list",
        concerns: |_| true,
        make: |it| it.record(CommandArguments { wait_count: 1, ..it.recording.slot() }),
    },
    Mistake {
        name: "points_uncounted",
        code: CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
        when: "for a list of sync points with a count of 0",
        concerns: |_| true,
        make: |it| {
            let point = it.recording.after(&[], |slot| it.recording.barrier_in(slot))?;
            it.record(CommandArguments { waits: &point, ..it.recording.slot() })
        },
    },
    Mistake {
        name: "point_unknown",
        code: CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
        when: "for a sync point that the command buffer did not give",
        concerns: |_| true,
        make: |it| it.recording.after(&[UNKNOWN], |slot| it.record(slot)).map(drop),
    },
    Mistake {
        name: "other_context",
        code: CL_INVALID_CONTEXT,
        when: "for operands of another context",
        concerns: |kind| kind.to.is_some_and(|store| store != Store::Svm),
        make: |it| Trial::new(it.rig.stranger()?, it.kind)?.record(it.recording.slot()),
    },
    Mistake {
        name: "immutable_target",
        code: CL_INVALID_OPERATION,
        when: "for a target that is immutable",
        concerns: |kind| kind.name != KERNEL && kind.to.is_some_and(|store| store != Store::Svm),
        make: |it| {
            it.rig.need_extension("cl_ext_immutable_memory_objects")?;
            let to = Operand::new(it.rig, it.kind.to, MEM_IMMUTABLE, &[0; WORDS])?;
            Trial { to, ..it }.record(it.recording.slot())
        },
    },
];

#[derive(Clone, Copy)]
enum Operand<'a> {
    None,
    Kernel(&'a Kernel),
    Buffer(&'a Memory),
    Image(&'a Memory),
    Svm(&'a Svm),
}

impl<'a> Operand<'a> {
    fn new(rig: &'a Rig, store: Option<Store>, flags: u64, words: &[u32]) -> Finding<Self> {
        Ok(match store {
            None => Self::None,
            Some(Store::Buffer | Store::Rows) => Self::Buffer(rig.buffer_with(flags, words)?),
            Some(Store::Image) => {
                Self::Image(rig.image_with(flags, &[SIDE; 2], CL_UNSIGNED_INT8, words)?)
            }
            Some(Store::Svm) => {
                rig.since(COMMAND_BUFFER, [0, 9, 4])?;
                Self::Svm(rig.svm(words)?)
            }
        })
    }

    fn raw(self) -> Handle {
        match self {
            Self::None => null_mut(),
            Self::Kernel(kernel) => kernel.raw(),
            Self::Buffer(memory) | Self::Image(memory) => memory.raw(),
            Self::Svm(svm) => svm.start,
        }
    }

    fn holds(self, rig: &Rig, expected: [u32; WORDS]) -> Finding {
        let mut seen = [0; WORDS];
        match self {
            Self::None | Self::Kernel(_) => return Ok(()),
            Self::Buffer(buffer) => rig.read_into(buffer, 0, &mut seen),
            Self::Image(image) => rig.read_image(image, &[SIDE; 2], &mut seen),
            Self::Svm(svm) => rig.read_svm(svm, &mut seen),
        }?;
        same_data(&expected, &seen)
    }
}

/// One command with its operands, and an empty recording.
#[derive(Clone, Copy)]
struct Trial<'a> {
    rig: &'a Rig,
    kind: &'static Kind,
    from: Operand<'a>,
    to: Operand<'a>,
    recording: &'a Recording,
}

impl<'a> Trial<'a> {
    fn new(rig: &'a Rig, kind: &'static Kind) -> Finding<Self> {
        let fill = "kernel void check(global uint *to, uint word) { to[get_global_id(0)] = word; }";
        let to = Operand::new(rig, kind.to, CL_MEM_READ_WRITE, &[0; WORDS])?;
        let from = match to {
            Operand::Buffer(to) if kind.name == KERNEL => {
                Operand::Kernel(rig.kernel(fill, &[Data(to), Word(PATTERN)])?)
            }
            _ => Operand::new(rig, kind.from, CL_MEM_READ_WRITE, &scrambled(WORDS))?,
        };
        Ok(Self { rig, kind, from, to, recording: rig.recording(0)? })
    }

    fn record(&self, slot: CommandArguments) -> Finding {
        let (from, to) = (self.from.raw(), self.to.raw());
        // SAFETY: the operands were made for this kind.
        Ok(unsafe { (self.kind.record)(&self.recording.entries, slot, from, to) }?)
    }

    fn works(&self) -> Finding {
        self.record(self.recording.slot())?;
        self.recording.finalize()?;
        self.to.holds(self.rig, [0; WORDS])?;
        self.recording.replay()?;
        self.to.holds(self.rig, self.kind.effect(&scrambled(WORDS)))
    }
}
