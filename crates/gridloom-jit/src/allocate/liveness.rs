//! Where each register is defined and used, with the instructions numbered in order.
//!
//! A register counts as live from its definition to its last use, and throughout any loop that uses
//! it without defining it.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::machine::{Function, Inst, Kind, Reg, Source};
use crate::target::{Place, Target};

#[derive(Clone, Copy)]
struct Use {
    position: u32,
    /// Zero in cold code, and larger in a deeper loop.
    weight: u32,
}

#[derive(Clone, Default)]
struct Life {
    start: u32,
    end: u32,
    uses: SmallVec<[Use; 2]>,
}

pub struct Liveness {
    /// For each block, and then for the end. A block's parameters take its first position, and its
    /// test and its edges the last two.
    starts: Vec<u32>,
    lives: Vec<Life>,
}

impl Liveness {
    pub fn of(function: &Function, target: &dyn Target) -> Self {
        let mut starts = vec![1];
        for block in &function.blocks {
            starts.push(starts[starts.len() - 1] + block.insts.len() as u32 + 3);
        }
        let mut this = Self { starts, lives: vec![Life::default(); function.kinds.len()] };
        let mut loops: Vec<RangeInclusive<u32>> = Vec::new();
        for (number, block) in function.blocks.iter().enumerate() {
            let position = this.starts[number];
            loops.retain(|open| open.contains(&position));
            loops.extend(block.loop_end.map(|last| this.span(number, last)));
            let weight = if block.is_cold { 0 } else { 1 << (2 * loops.len()).min(20) };
            block.params.iter().for_each(|&param| this.define(param, position));
            for (position, inst) in (position + 1..).zip(block.insts.iter().chain(&block.exit.test))
            {
                for reg in operands_in_registers(inst, function, target) {
                    this.record(reg, Use { position, weight }, &loops);
                }
                inst.out.into_iter().for_each(|out| this.define(out, position));
            }
            let position = this.starts[number + 1] - 1;
            for &reg in block.exit.edges.iter().flat_map(|edge| &edge.args) {
                let is_computed = *function.source(reg) == Source::Computed;
                this.record(
                    reg,
                    Use { position, weight: if is_computed { weight } else { 0 } },
                    &loops,
                );
            }
        }
        this
    }

    fn define(&mut self, reg: Reg, position: u32) {
        self.lives[reg.0 as usize] = Life { start: position, end: position, uses: SmallVec::new() };
    }

    fn record(&mut self, reg: Reg, this_use: Use, loops: &[RangeInclusive<u32>]) {
        let life = &mut self.lives[reg.0 as usize];
        let outermost = loops.iter().find(|open| *open.start() > life.start);
        life.end = life.end.max(outermost.map_or(this_use.position, |open| *open.end() + 1));
        life.uses.push(this_use);
    }

    /// The positions of some blocks.
    pub fn span(&self, first: usize, last: usize) -> RangeInclusive<u32> {
        self.starts[first]..=self.starts[last + 1] - 1
    }

    pub fn start(&self, reg: Reg) -> u32 {
        self.lives[reg.0 as usize].start
    }

    pub fn end(&self, reg: Reg) -> u32 {
        self.lives[reg.0 as usize].end
    }

    fn uses_after(&self, reg: Reg, position: u32) -> &[Use] {
        let uses = &self.lives[reg.0 as usize].uses;
        &uses[uses.partition_point(|it| it.position <= position)..]
    }

    /// The first use after a position. Cold code counts only if that is where the position is.
    pub fn next_use(&self, reg: Reg, position: u32, is_cold: bool) -> Option<u32> {
        let mut later = self.uses_after(reg, position).iter();
        later.find(|it| is_cold || it.weight > 0).map(|it| it.position)
    }

    /// How often a register is likely to be used within a span.
    pub fn weight(&self, reg: Reg, span: &RangeInclusive<u32>) -> u64 {
        let within =
            self.uses_after(reg, *span.start()).iter().take_while(|it| it.position <= *span.end());
        within.map(|it| u64::from(it.weight)).sum()
    }
}

/// The constant that a register holds, as an operand.
pub fn immediate(function: &Function, reg: Reg) -> Option<Place> {
    match (function.kind(reg), function.source(reg)) {
        (Kind::Integer, &Source::Bits(bits)) => Some(Place::Immediate(bits)),
        _ => None,
    }
}

/// The operands that need a register: all but the frame and the immediates that fit.
pub fn operands_in_registers(
    inst: &Inst,
    function: &Function,
    target: &dyn Target,
) -> impl Iterator<Item = Reg> {
    let needs_register = move |&(position, reg): &(usize, Reg)| {
        *function.source(reg) != Source::Frame
            && immediate(function, reg)
                .is_none_or(|place| !target.accepts(inst.op, inst.ty, position, place))
    };
    inst.args.iter().copied().enumerate().filter(needs_register).map(|(_, reg)| reg)
}
