//! The state of one thread as it runs a block, and how values are computed and assigned in it.

use std::{array, mem, slice};

use gridloom_ir::Scalar;

use super::fill;
use super::form::{Affine, Bounds, Form, Lanes, Shape};
use super::lookahead::{Lookahead, Upcoming};
use super::mask::{Mask, Span};
use super::registers::{Register, Registers};
use super::shadow::Shadow;
use super::simd::{Function, Inputs, Isa, Lane, OPERANDS, Operand, by_size};
use super::tiling::Tile;

/// One operation of a compiled kernel. It runs with at least one lane active.
///
/// Steps trust the IR's invariants: each reads its slots as the types that they were defined
/// with, and under a subset of the lanes that they were defined for.
pub type Step = Box<dyn Fn(&mut Machine) + Send + Sync>;

/// Where a value or a variable is kept while it is live.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(pub u32);

impl Slot {
    /// Always zero.
    pub const ZERO: Self = Self(0);
    /// The number of each lane, as a `u64`.
    pub const LANE: Self = Self(1);
    /// The most lanes in a block of this dispatch, as a `u64`.
    pub const LANES: Self = Self(2);
    /// Carries a value between the steps of one statement.
    pub const TEMPORARY: Self = Self(3);
    /// For use within one step.
    pub const SCRATCH: [Self; 3] = [Self(4), Self(5), Self(6)];
    /// The number of slots with fixed meanings, these and the two below.
    pub const RESERVED: u32 = 13;

    /// The extent of a group along a dimension.
    pub fn local_size(dimension: u8) -> Self {
        Self(7 + u32::from(dimension))
    }

    /// The number of groups along a dimension.
    pub fn group_count(dimension: u8) -> Self {
        Self(10 + u32::from(dimension))
    }
}

/// A slot, with the size of the type that it holds.
pub type SizedSlot = (Slot, usize);

/// The memory behind a parameter or a region.
#[derive(Clone, Copy)]
pub struct Area {
    pub start: *mut u8,
    /// Whether it is too large to stay in the first-level cache.
    pub is_far: bool,
    /// The size of a buffer, for checked mode. Other areas have `usize::MAX`.
    pub bytes: usize,
}

impl Area {
    pub fn near(start: *mut u8) -> Self {
        Self { start, is_far: false, bytes: usize::MAX }
    }
}

/// The lanes that may yet read a variable.
#[derive(Clone, Copy, Default)]
pub struct Readers {
    span: Span,
    count: usize,
}

/// Runs steps over a block of lanes.
pub struct Machine {
    pub isa: Isa,
    /// The part of the grid that the block is.
    pub tile: Tile,
    pub shape: Shape,
    /// The lanes that run the next step.
    pub active: Mask,
    /// For each label, the lanes that have left by it and wait at its end.
    pub waiting: Vec<Mask>,
    /// For each variable.
    pub readers: Vec<Readers>,
    /// For each parameter, then for each region.
    pub areas: Vec<Area>,
    /// Where the next computed lanes should go instead of a register: the place of lane 0.
    pub destination: Option<*mut u8>,
    pub registers: Registers,
    pub lookahead: Lookahead,
    pub shadow: Shadow,
    slots: Vec<Form>,
    /// For spelling out each operand of an operation.
    spare: [Register; OPERANDS],
}

// SAFETY: its pointers are to its own registers, or to memory that it uses only during a dispatch.
unsafe impl Send for Machine {}

impl Default for Machine {
    fn default() -> Self {
        let mut registers = Registers::default();
        Self {
            isa: Isa::PORTABLE,
            tile: Tile::default(),
            shape: Shape::default(),
            active: Mask::default(),
            waiting: Vec::new(),
            readers: Vec::new(),
            areas: Vec::new(),
            destination: None,
            lookahead: Lookahead::default(),
            shadow: Shadow::default(),
            spare: array::from_fn(|_| registers.take()),
            registers,
            slots: Vec::new(),
        }
    }
}

impl Machine {
    /// Makes room for a kernel, and forgets the lanes and the destination of a block that a panic
    /// cut short, which would lead this kernel out of bounds.
    pub fn reset(&mut self, slots: usize, variables: usize, labels: usize) {
        self.slots.resize(self.slots.len().max(slots), Form::Uniform(0));
        self.readers.resize(self.readers.len().max(variables), Readers::default());
        self.waiting.resize_with(self.waiting.len().max(labels), Mask::default);
        self.waiting[..labels].iter_mut().for_each(Mask::clear);
        self.destination = None;
    }

    /// Starts a block, with all of its lanes active.
    pub fn enter(&mut self, tile: Tile) {
        let [width, height, depth] = tile.extent;
        self.tile = tile;
        self.shape = Shape { width, rows: height * depth };
        self.active = Mask::dense(Span { start: 0, end: width * height * depth });
    }

    /// Runs steps until they end or no lane is left.
    #[inline]
    pub fn run(&mut self, steps: &[Step]) {
        for step in steps {
            if self.active.is_empty() {
                return;
            }
            step(self);
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Form {
        self.slots[slot.0 as usize]
    }

    #[inline(always)]
    pub fn define(&mut self, slot: Slot, form: Form) {
        self.registers.retain(&form);
        let held = &mut self.slots[slot.0 as usize];
        self.registers.release(held);
        *held = form;
    }

    /// The bounds in the active lanes of an integer that is uniform, or affine and does not wrap.
    #[inline(always)]
    pub fn bounds(&self, form: Form, scalar: Scalar) -> Option<Bounds> {
        form.affine()?.bounds(scalar, self.active.span(), self.shape)
    }

    /// Defines a slot as a function of others.
    #[inline(never)]
    pub fn compute<const N: usize>(
        &mut self,
        function: &dyn Function,
        (out, size): SizedSlot,
        operands: &[SizedSlot; N],
    ) {
        let span = self.active.span().chunks();
        let mut inputs = Inputs { operands: [Operand::NONE; OPERANDS], upcoming: Upcoming::NONE };
        for (position, &(slot, size)) in operands.iter().enumerate() {
            inputs.operands[position] = self.operand(slot, size, position, span.start);
        }
        if inputs.operands[..N].iter().all(|operand| operand.is_uniform()) {
            let bits = function.one(self.isa, &inputs.operands.map(Operand::uniform_bits));
            return self.define(out, Form::Uniform(bits));
        }
        inputs.upcoming = self.lookahead.next();
        let (origin, register) = match self.destination.take() {
            Some(origin) => (origin, None),
            None => {
                let register = self.registers.take();
                (register.origin(), Some(register.id()))
            }
        };
        // SAFETY: the output is a free register or memory that only these lanes may touch, and
        // the operands can be read in every chunk that has an active lane.
        unsafe {
            let first = origin.wrapping_add(span.start * size);
            function.many(self.isa, slice::from_raw_parts_mut(first, span.len() * size), &inputs);
        }
        self.define(out, Form::Lanes(Lanes { origin, register }));
    }

    /// A slot as an operand that starts at lane `first`. It lasts until the next one for the same
    /// `position`.
    #[inline(always)]
    pub fn operand(&mut self, slot: Slot, size: usize, position: usize, first: usize) -> Operand {
        match self.get(slot) {
            Form::Uniform(bits) => Operand::uniform(bits),
            _ => Operand::lanes(self.origin(slot, size, position).wrapping_add(first * size)),
        }
    }

    /// Where lane 0 of a slot is, once its active lanes are in memory. It lasts as an operand does.
    #[inline(always)]
    pub fn origin(&mut self, slot: Slot, size: usize, position: usize) -> *const u8 {
        if let Form::Lanes(lanes) = self.get(slot) {
            return lanes.origin;
        }
        let register = self.spare[position];
        self.spell_out(&self.slots[slot.0 as usize], size, self.active.span(), register);
        register.origin()
    }

    /// Writes the lanes of `span` to a register that is not otherwise in use.
    pub fn spell_out(&self, form: &Form, size: usize, span: Span, register: Register) {
        let count = |affine| {
            // SAFETY: the register is not in use.
            by_size!(size, T => fill::count::<T>(self.isa, unsafe { register.lanes() }, affine, span, self.shape));
        };
        // SAFETY: the register is not in use, so the form is not in it.
        let out = || unsafe { register.bytes() };
        match *form {
            Form::Uniform(base) => count(Affine { base, step: 0, skip: 0 }),
            Form::Affine(affine) => count(affine),
            Form::Run(run) => {
                out()[span.lanes()].fill(0);
                out()[run.lanes()].fill(1);
            }
            Form::Lanes(lanes) => {
                let (out, first) = (&mut out()[span.bytes(size)], span.start * size);
                // SAFETY: the form was defined for a span that holds this one.
                out.copy_from_slice(unsafe {
                    slice::from_raw_parts(lanes.origin.wrapping_add(first), out.len())
                });
            }
        }
    }

    /// The active lanes, as the readers of a variable that they have just set.
    pub fn active_readers(&self) -> Readers {
        Readers { span: self.active.span(), count: self.active.count() }
    }

    /// Copies the active lanes of one slot to another, and keeps what its other readers see.
    #[inline]
    pub fn assign(&mut self, slot: Slot, readers: Readers, from: Slot, size: usize) {
        match (self.get(slot), self.get(from)) {
            (_, form) if self.active.count() == readers.count => self.define(slot, form),
            (Form::Uniform(old), Form::Uniform(new)) if old == new => {}
            _ if slot == from => {}
            _ => self.blend(slot, readers, from, size),
        }
    }

    fn blend(&mut self, slot: Slot, readers: Readers, from: Slot, size: usize) {
        let old = self.get(slot);
        let register = self.registers.unshared(&old).unwrap_or_else(|| {
            let register = self.registers.take();
            self.spell_out(&old, size, readers.span, register);
            self.define(slot, register.form());
            register
        });
        let span = self.active.span().chunks();
        let new = self.operand(from, size, 0, span.start);
        // SAFETY: only this slot holds the register, and the operand has the active chunks.
        unsafe {
            let out = &mut register.bytes()[span.bytes(size)];
            by_size!(size, T => fill::blend::<T>(self.isa, out, new, &self.active));
        }
    }

    /// The active lanes in which a `bool` holds.
    pub fn lanes_where(&mut self, condition: Slot) -> Mask {
        match self.get(condition) {
            Form::Uniform(0) => Mask::default(),
            Form::Uniform(_) => self.active,
            Form::Run(run) => self.active.within(run),
            _ => {
                let span = self.active.span().chunks();
                let first = self.origin(condition, 1, 0).wrapping_add(span.start);
                // SAFETY: a form can be read in the chunks of the active span.
                self.active.flagged(unsafe { slice::from_raw_parts(first, span.len()) })
            }
        }
    }

    /// Runs `work` for the active lanes in which `condition` holds, if there are any.
    pub fn narrowed(&mut self, condition: Slot, work: impl FnOnce(&mut Self)) {
        let lanes = self.lanes_where(condition);
        if !lanes.is_empty() {
            let all = mem::replace(&mut self.active, lanes);
            work(self);
            self.active = all;
        }
    }

    /// The bits of a form in one active lane.
    pub fn lane(&self, form: Form, size: usize, lane: usize) -> u64 {
        by_size!(size, T => match form {
            Form::Uniform(bits) => bits,
            Form::Affine(affine) => T::of_bits(affine.at(lane, lane / self.shape.width)).bits(),
            Form::Run(run) => run.lanes().contains(&lane).into(),
            // SAFETY: a form can be read in its active lanes.
            Form::Lanes(lanes) => unsafe { Operand::lanes(lanes.origin).get::<T>(lane).bits() },
        })
    }
}
