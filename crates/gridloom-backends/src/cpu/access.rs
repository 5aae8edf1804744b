//! Steps for loads and stores.
//!
//! A lowered kernel's index is in bounds in every active lane whose guard holds. That is what
//! makes each access here sound.

use gridloom_ir::Scalar;

use super::form::{Affine, Form, Lanes, Shape};
use super::lookahead::{CACHE_LINE, prefetch};
use super::machine::{Machine, Slot, Step};
use super::mask::Span;
use super::registers::Register;
use super::simd::{Lane, by_size, by_type};
use super::strided;
use super::transfer::{self, Word};

/// Who else may touch the scalars that a block accesses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// Nothing writes to them during the dispatch.
    ReadOnly,
    /// No other thread sees the memory at all.
    Owned,
    /// No other item touches them, though others may touch their neighbours.
    Disjoint,
    /// Other threads may be racing on them.
    Contended,
}

/// A compiled address.
#[derive(Clone, Copy)]
pub struct Place {
    /// An index into [`Machine::areas`].
    pub area: usize,
    pub sharing: Sharing,
    /// Tells this access from the others of its kernel.
    pub id: usize,
    pub index: Slot,
    pub index_type: Scalar,
    pub guard: Option<Slot>,
    /// The size of the accessed scalar.
    pub size: usize,
}

impl Place {
    /// The guard, unless it holds in every lane.
    #[inline(always)]
    fn guard(&self, machine: &Machine) -> Option<Slot> {
        self.guard.filter(|slot| !matches!(machine.get(*slot), Form::Uniform(1)))
    }

    /// Runs `access` in the lanes where the guard holds.
    #[inline(always)]
    pub fn perform(&self, machine: &mut Machine, access: impl Fn(&mut Machine)) {
        match self.guard(machine) {
            None => access(machine),
            Some(guard) => machine.narrowed(guard, access),
        }
    }

    /// Defines `out` as what `access` gives where the guard holds, and as zero elsewhere.
    #[inline(always)]
    pub fn produce(&self, machine: &mut Machine, out: Slot, access: impl Fn(&mut Machine) -> Form) {
        let Some(guard) = self.guard(machine) else {
            let form = access(machine);
            return machine.define(out, form);
        };
        let readers = machine.active_readers();
        let [merged, accessed, _] = Slot::SCRATCH;
        machine.define(merged, Form::Uniform(0));
        machine.narrowed(guard, |machine| {
            let form = access(machine);
            machine.define(accessed, form);
            machine.assign(merged, readers, accessed, self.size);
        });
        machine.define(out, machine.get(merged));
    }

    pub fn start<T>(&self, machine: &Machine) -> *mut T {
        machine.areas[self.area].start.cast()
    }

    /// The index in 64 bits, if it is uniform or affine.
    #[inline(always)]
    fn affine_index(&self, machine: &Machine) -> Option<Affine> {
        let index = machine.get(self.index);
        match self.index_type {
            Scalar::U64 => index.affine(),
            narrow => Some(machine.bounds(index, narrow)?.affine()),
        }
    }

    /// Visits each active lane with the address that it accesses. Uses operand position 0.
    #[inline(always)]
    pub fn each_lane<T>(&self, machine: &mut Machine, mut visit: impl FnMut(usize, *mut T)) {
        let start = self.start::<T>(machine);
        let indices = machine.origin(self.index, self.index_type.size(), 0);
        for run in machine.active.runs() {
            by_type!(self.index_type, I => for lane in run.lanes() {
                // SAFETY: a form can be read in its active lanes.
                let index = unsafe { indices.cast::<I>().wrapping_add(lane).read() };
                visit(lane, start.wrapping_add(index.bits() as usize));
            }; Scalar::U32 => u32, _ => u64);
        }
    }

    /// Asks for the memory that this access is likely to touch next time.
    #[inline(always)]
    fn look_ahead(&self, machine: &mut Machine, index: Affine) {
        let (area, span) = (machine.areas[self.area], machine.active.span());
        if !area.is_far {
            return;
        }
        let address =
            |index: u64| area.start.wrapping_add((index as usize).wrapping_mul(self.size));
        let Some(stride) = machine.lookahead.stride(self.id, address(index.at(span.start, 0)))
        else {
            return;
        };
        if let (step @ (-1 | 1..=4), 0) = (index.step as isize, index.skip) {
            let lowest = if step < 0 { span.end - 1 } else { span.start };
            let next = address(index.at(lowest, 0)).wrapping_add(stride);
            return machine.lookahead.expect(next, span.len(), self.size * step.unsigned_abs());
        }
        // The short runs of a rectangle are more than the processor can follow.
        let Shape { width, rows } = machine.shape;
        let down = index.at(width, 1).wrapping_sub(index.base);
        let (runs, apart, length) = match (index.step, down) {
            _ if rows == 1 || span.start != 0 => return,
            (1, _) => (rows, down, width),
            (_, 1) => (width, index.step, rows),
            _ => return,
        };
        for run in 0..runs as u64 {
            let next =
                address(index.base.wrapping_add(apart.wrapping_mul(run))).wrapping_add(stride);
            (0..length * self.size)
                .step_by(CACHE_LINE)
                .for_each(|line| prefetch(next.wrapping_add(line)));
        }
    }

    /// Where lane 0 would be, if the active span is whole chunks of consecutive scalars.
    #[inline(always)]
    fn contiguous(&self, machine: &Machine, index: Affine) -> Option<*mut u8> {
        let span = machine.active.span();
        let offset = (index.base as usize).wrapping_mul(self.size);
        ((index.step, index.skip) == (1, 0) && span == span.chunks())
            .then(|| self.start::<u8>(machine).wrapping_add(offset))
    }
}

pub fn load(place: Place, out: Slot) -> Step {
    by_size!(place.size, T => Box::new(move |machine| {
        place.produce(machine, out, |machine| read::<T>(machine, &place));
    }))
}

/// As [`load`], but reads each scalar whole, which a copy by vectors does not promise.
pub fn load_atomically(place: Place, out: Slot) -> Step {
    by_type!(place.size, T => Box::new(move |machine| place.produce(machine, out, |machine| {
        match machine.get(place.index) {
            Form::Uniform(index) => read_one::<T>(machine, &place, index),
            _ => gather::<T>(machine, &place).form(),
        }
    })); 4 => u32, _ => u64)
}

#[inline(always)]
fn read<T: Word>(machine: &mut Machine, place: &Place) -> Form {
    let Some(index) = place.affine_index(machine) else {
        return gather::<T>(machine, place).form();
    };
    if index.step | index.skip == 0 {
        return read_one::<T>(machine, place, index.base);
    }
    place.look_ahead(machine, index);
    if place.sharing == Sharing::ReadOnly
        && let Some(origin) = place.contiguous(machine, index)
    {
        // Inactive lanes lie between active ones, so they are in bounds and unwritten too.
        return Form::Lanes(Lanes { origin, register: None });
    }
    copy_in::<T>(machine, place, index).form()
}

/// The scalar at an index that all the active lanes share.
#[inline(always)]
fn read_one<T: Word>(machine: &Machine, place: &Place, index: u64) -> Form {
    // SAFETY: the index is in bounds.
    Form::Uniform(unsafe { T::load(place.start::<T>(machine).add(index as usize)) }.bits())
}

fn gather<T: Word>(machine: &mut Machine, place: &Place) -> Register {
    let register = machine.registers.take();
    let out = register.origin().cast::<T>();
    // SAFETY: the address is in bounds, and the register is free and has every lane.
    place.each_lane(machine, |lane, from| unsafe { out.add(lane).write(T::load(from)) });
    register
}

fn copy_in<T: Word>(machine: &mut Machine, place: &Place, index: Affine) -> Register {
    let (start, register) = (place.start::<T>(machine), machine.registers.take());
    // SAFETY: the register is free.
    let out = unsafe { register.lanes::<T>() };
    let Shape { width, rows } = machine.shape;
    let is_transposed = index.step as i64 > 1 && index.at(width, 1) == index.base.wrapping_add(1);
    if is_transposed && rows > 1 && machine.active.count() == width * rows {
        // Going down the columns reads each cache line once.
        for column in 0..width {
            let from = start.wrapping_add(index.at(column, 0) as usize);
            // SAFETY: every lane is active, so its index is in bounds.
            unsafe {
                transfer::copy(machine.isa, (from, 1), (out.as_mut_ptr().add(column), width), rows)
            };
        }
        return register;
    }
    let mut read_span = |span: Span| {
        if matches!(place.sharing, Sharing::ReadOnly | Sharing::Owned) {
            // SAFETY: the index is in bounds in all the lanes of the span.
            return unsafe {
                strided::read(machine.isa, (start, index), (span, machine.shape), out)
            };
        }
        index.pieces(span, machine.shape, |piece, first| {
            let (from, out) = (start.wrapping_add(first as usize), &mut out[piece.lanes()]);
            // SAFETY: the index is in bounds in all the lanes of the piece.
            unsafe { read_piece(machine, from, index.step, out) }
        });
    };
    // Short steps cannot wrap, so the lanes in the gaps of a mask are in bounds.
    let is_short = (index.step as i64).unsigned_abs() < 1 << 16;
    let may_fill_gaps = place.sharing != Sharing::Disjoint && index.skip == 0 && is_short;
    if may_fill_gaps {
        read_span(machine.active.span());
    } else {
        machine.active.runs().for_each(read_span);
    }
    register
}

/// # Safety
/// `from` and the scalars at each `step` after it are in bounds, one for each lane of `out`.
#[inline(always)]
unsafe fn read_piece<T: Word>(machine: &Machine, from: *const T, step: u64, out: &mut [T]) {
    let (to, count) = ((out.as_mut_ptr(), 1), out.len());
    // SAFETY: the caller's promise.
    unsafe {
        match step as i64 {
            0 => out.fill(T::load(from)),
            -1 => {
                transfer::copy(machine.isa, (from.sub(count - 1), 1), to, count);
                out.reverse();
            }
            _ => transfer::copy(machine.isa, (from, step as usize), to, count),
        }
    }
}

/// Asks the next step to compute its lanes right where the store after it would put them.
pub fn aim(place: Place) -> Step {
    Box::new(move |machine| {
        if machine.active.is_dense() && place.guard(machine).is_none() {
            let index = place.affine_index(machine);
            machine.destination = index.and_then(|index| place.contiguous(machine, index));
        }
    })
}

pub fn store(place: Place, value: Slot) -> Step {
    by_size!(place.size, T => Box::new(move |machine| {
        machine.destination = None;
        place.perform(machine, |machine| write::<T>(machine, &place, value));
    }))
}

fn write<T: Word>(machine: &mut Machine, place: &Place, value: Slot) {
    let values = machine.origin(value, size_of::<T>(), 1).cast::<T>();
    let Some(index) = place.affine_index(machine) else {
        // SAFETY: the address is in bounds, and a form can be read in its active lanes.
        let scatter = |lane, to| unsafe { values.wrapping_add(lane).read().store(to) };
        return place.each_lane(machine, scatter);
    };
    place.look_ahead(machine, index);
    if place.contiguous(machine, index) == Some(values.cast_mut().cast()) {
        return;
    }
    let start = place.start::<T>(machine);
    for run in machine.active.runs() {
        index.pieces(run, machine.shape, |piece, first| {
            let from = (values.wrapping_add(piece.start), 1);
            let to = (start.wrapping_add(first as usize), index.step as usize);
            // SAFETY: as above, for each lane of the piece. Values never lie in written memory,
            // but for those that were aimed at it.
            unsafe { transfer::copy(machine.isa, from, to, piece.len()) }
        });
    }
}
