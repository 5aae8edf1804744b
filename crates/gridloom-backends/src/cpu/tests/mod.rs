//! Tests that run lowered kernels on every instruction set that this processor has.

mod cooperation;
mod panics;

use std::sync::Arc;

use gridloom_ir::{Access, Builder, Kernel, Memory, NativeQuery, Op, ParamKind, Scalar, Value};

use super::{address, candidate, on_each_instruction_set};
use crate::{Argument, Backend, Command, Dispatch, Error, Result};

/// A device for each instruction set, with more threads than most machines have cores.
fn devices(checked: bool) -> impl Iterator<Item = Arc<dyn Backend>> {
    let candidates = match checked {
        true => vec![candidate(true)],
        false => on_each_instruction_set(3).collect(),
    };
    candidates.into_iter().map(|candidate| (candidate.open)().unwrap())
}

fn buffer(builder: &mut Builder, name: &str, access: Access) -> Memory {
    let kind =
        ParamKind::Buffer { element: Scalar::U32.into(), access, rank: None, windowed: false };
    Memory::Param(builder.param(name, kind))
}

fn native(builder: &mut Builder, query: NativeQuery, dimension: u8) -> Value {
    builder.define(Scalar::U64, Op::Native(query, dimension))
}

/// Runs a kernel whose parameters are all buffers of `u32`, and gives what they then hold.
fn run(
    cpu: &Arc<dyn Backend>,
    kernel: &Kernel,
    (groups, group): ([usize; 3], [usize; 3]),
    contents: &[Vec<u32>],
) -> Result<Vec<Vec<u32>>> {
    let mut buffers = Vec::new();
    for words in contents {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let buffer = cpu.allocate(bytes.len())?;
        // SAFETY: the buffer is this long.
        unsafe { cpu.write(&buffer, 0, &bytes)? };
        buffers.push((buffer, bytes));
    }
    let arguments = buffers.iter().map(|(buffer, _)| Argument::Buffer(buffer.clone())).collect();
    let dispatch = Dispatch::new(cpu.compile(kernel, None)?, arguments, groups, group);
    // SAFETY: the tests' kernels stay in bounds.
    unsafe { cpu.submit(&[Command::Dispatch(dispatch)])? };
    let read = |(buffer, mut bytes): (_, Vec<u8>)| {
        // SAFETY: the buffer is this long.
        unsafe { cpu.read(&buffer, 0, &mut bytes)? };
        Ok(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect())
    };
    buffers.into_iter().map(read).collect()
}

/// A seeded source of test inputs: SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.bits() as usize % limit
    }
}

#[test]
fn an_allocation_beyond_memory_is_an_error() {
    for cpu in devices(false).chain(devices(true)) {
        for bytes in [cpu.info().limits.memory_bytes + 1, usize::MAX] {
            assert!(matches!(cpu.allocate(bytes), Err(Error::OutOfMemory)));
        }
        assert!(cpu.allocate(1).is_ok());
    }
}

#[test]
fn buffers_take_turns_to_end_and_to_start_at_a_guard_page() {
    let cpu = devices(false).next().unwrap();
    // A query fails where the system counts an inaccessible page as not mapped.
    let is_open = |at: *mut u8| region::query(at).is_ok_and(|pages| pages.is_readable());
    for (bytes, slack, align) in [(1, 3, 4), (12, 0, 4), (24, 0, 8), (1 << 16, 0, 8)] {
        let buffers = [(); 2].map(|()| cpu.allocate(bytes).unwrap());
        let [ending, starting] = buffers.each_ref().map(|buffer| address(buffer, 0));
        assert!(!is_open(ending.wrapping_add(bytes + slack)));
        assert!(!is_open(starting.wrapping_sub(1)));
        for start in [ending, starting] {
            assert!(is_open(start) && is_open(start.wrapping_add(bytes - 1)));
            assert_eq!(start.addr() % align, 0);
        }
    }
}

#[test]
fn large_copies_and_fills_touch_exactly_their_range() -> Result<()> {
    let cpu = devices(false).next().unwrap();
    let mut expected: Vec<_> = (0..7_000_003u32).map(|at| (at % 251) as u8 + 1).collect();
    let (buffer, mut seen) = (cpu.allocate(expected.len())?, vec![0; expected.len()]);
    let (from, to) = (buffer.clone(), buffer.clone());
    let commands = [
        Command::Copy { from, from_offset: 1, to, to_offset: 3_500_000, bytes: 3_000_001 },
        Command::Zero { buffer: buffer.clone(), offset: 5, bytes: 2_500_001 },
    ];
    // SAFETY: every range is inside the buffer, and those of the copy are apart.
    unsafe {
        cpu.write(&buffer, 0, &expected)?;
        cpu.submit(&commands)?;
        cpu.read(&buffer, 0, &mut seen)?;
    }
    expected.copy_within(1..3_000_002, 3_500_000);
    expected[5..2_500_006].fill(0);
    assert!(seen == expected);
    Ok(())
}
