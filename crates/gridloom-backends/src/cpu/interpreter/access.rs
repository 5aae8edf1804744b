//! Loads, stores and atomics.
//!
//! A lowered kernel's index is in bounds in every active lane whose guard holds, which makes each
//! access here sound. All are relaxed atomics, so a race in a kernel gives unspecified values and
//! no undefined behaviour.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use gridloom_ir::{Address, AtomicOp, BinaryOp, Memory, ParamId, Scalar, Space, Value};

use super::arithmetic;
use super::lanes::Lanes;
use super::machine::{Machine, Row, fill};
use super::shadow::Touch;

/// Evaluates an expression with `$Atomic` as the atomic integer of a size in bytes.
macro_rules! by_size {
    ($size:expr, $Atomic:ident => $body:expr) => {
        match $size {
            1 => {
                type $Atomic = AtomicU8;
                $body
            }
            2 => {
                type $Atomic = AtomicU16;
                $body
            }
            4 => {
                type $Atomic = AtomicU32;
                $body
            }
            _ => {
                type $Atomic = AtomicU64;
                $body
            }
        }
    };
}

/// One access by several lanes.
pub struct Place<'a> {
    pub address: Address,
    /// The active lanes in which the guard holds.
    pub lanes: Lanes,
    /// An index into [`Machine::areas`].
    pub area: usize,
    /// The size of the accessed scalar.
    pub size: usize,
    indices: &'a Row,
    /// Which scalar of a vector is accessed.
    position: usize,
    start: *mut u8,
    /// The bytes from one lane's copy of private memory to the next, and zero for other memory.
    lane_bytes: usize,
}

impl Place<'_> {
    pub fn index(&self, lane: usize) -> usize {
        (self.indices[lane].get() as usize).wrapping_add(self.position)
    }

    /// # Safety
    /// The lane is one of `lanes`, and `Atomic` is the atomic integer of the scalar's size.
    unsafe fn scalar<Atomic>(&self, lane: usize) -> &Atomic {
        // SAFETY: the lane's index is in bounds, and memory is aligned for the scalars in it.
        unsafe { &*self.start.add(lane * self.lane_bytes).cast::<Atomic>().add(self.index(lane)) }
    }
}

impl<'a> Machine<'a> {
    /// The scalar at a byte offset in a value parameter.
    pub(super) fn parameter(&self, param: ParamId, offset: usize, scalar: Scalar) -> u64 {
        let at = self.areas[param.0 as usize].start.wrapping_add(offset);
        // SAFETY: the argument has the parameter's type, which has this scalar at this offset.
        unsafe {
            match scalar.size() {
                1 => at.read().into(),
                2 => at.cast::<u16>().read_unaligned().into(),
                4 => at.cast::<u32>().read_unaligned().into(),
                _ => at.cast::<u64>().read_unaligned(),
            }
        }
    }

    /// Defines `values` from consecutive scalars.
    pub(super) fn load(&mut self, address: Address, values: &[Value], active: &mut Lanes) {
        for (position, &value) in values.iter().enumerate() {
            let place = self.place(address, position, value, Touch::Read, active);
            let out = self.row(value);
            fill(out, &active.without(&place.lanes), |_| 0);
            by_size!(place.size, Atomic => fill(out, &place.lanes, |lane| {
                // SAFETY: the lane and the size are the place's own.
                unsafe { place.scalar::<Atomic>(lane) }.load(Relaxed) as _
            }));
            if self.kernel.type_of(value) == Scalar::Bool {
                // Memory that was never written may hold any byte.
                fill(out, active, |lane| (out[lane].get() != 0).into());
            }
        }
    }

    /// Writes `values` to consecutive scalars.
    pub(super) fn store(&mut self, address: Address, values: &[Value], active: &mut Lanes) {
        for (position, &value) in values.iter().enumerate() {
            let place = self.place(address, position, value, Touch::Write, active);
            let value = self.row(value);
            by_size!(place.size, Atomic => place.lanes.iter().for_each(|lane| {
                // SAFETY: the lane and the size are the place's own.
                unsafe { place.scalar::<Atomic>(lane) }.store(value[lane].get() as _, Relaxed);
            }));
        }
    }

    pub(super) fn atomic(
        &mut self,
        out: Value,
        op: AtomicOp,
        address: Address,
        operand: Value,
        active: &mut Lanes,
    ) {
        let with = |op| Some(arithmetic::exact(op, self.kernel.type_of(out)));
        let combine = match op {
            AtomicOp::Load | AtomicOp::Swap => None,
            AtomicOp::Add => with(BinaryOp::Add),
            AtomicOp::Sub => with(BinaryOp::Sub),
            AtomicOp::Min => with(BinaryOp::Min),
            AtomicOp::Max => with(BinaryOp::Max),
            AtomicOp::And => with(BinaryOp::And),
            AtomicOp::Or => with(BinaryOp::Or),
            AtomicOp::Xor => with(BinaryOp::Xor),
        };
        let touch = if op == AtomicOp::Swap { Touch::AtomicWrite } else { Touch::Atomic };
        let operand = self.row(operand);
        self.update(out, address, touch, active, &|held, lane| match combine {
            Some(combine) => arithmetic::once(combine, held, operand[lane].get()),
            None if op == AtomicOp::Swap => operand[lane].get(),
            None => held,
        });
    }

    pub(super) fn compare_exchange(
        &mut self,
        out: Value,
        address: Address,
        operands: [Value; 2],
        active: &mut Lanes,
    ) {
        let [expected, new] = operands.map(|value| self.row(value));
        self.update(out, address, Touch::Atomic, active, &|held, lane| {
            if held == expected[lane].get() { new[lane].get() } else { held }
        });
    }

    /// Has each lane in turn atomically `change` its scalar, and defines `out` as what it held.
    fn update(
        &mut self,
        out: Value,
        address: Address,
        touch: Touch,
        active: &mut Lanes,
        change: &dyn Fn(u64, usize) -> u64,
    ) {
        let (place, out) = (self.place(address, 0, out, touch, active), self.row(out));
        fill(out, &active.without(&place.lanes), |_| 0);
        by_size!(place.size, Atomic => fill(out, &place.lanes, |lane| {
            // SAFETY: the lane and the size are the place's own.
            let scalar = unsafe { place.scalar::<Atomic>(lane) };
            // With relaxed ordering, writing back what is there is the same as reading it.
            let new = |held| Some(change(held as _, lane) as _).filter(|new| *new != held);
            let (Ok(held) | Err(held)) = scalar.fetch_update(Relaxed, Relaxed, new);
            held as _
        }));
    }

    /// Where the `active` lanes access a scalar of the type of `like`. Checked mode stops them all
    /// if one would go beyond a buffer.
    fn place(
        &mut self,
        address: Address,
        position: usize,
        like: Value,
        touch: Touch,
        active: &mut Lanes,
    ) -> Place<'a> {
        let (area, lane_bytes) = match address.memory {
            Memory::Param(id) => (id.0 as usize, 0),
            Memory::Region(id) => {
                let region = self.kernel.region(id);
                let lane_bytes = if region.space == Space::Private { region.ty.size() } else { 0 };
                (self.kernel.params.len() + id.0 as usize, lane_bytes)
            }
        };
        let mut place = Place {
            address,
            lanes: address.guard.map_or(*active, |guard| self.lanes_where(guard, active)),
            area,
            size: self.kernel.type_of(like).size(),
            indices: self.row(address.index),
            position,
            start: self.areas[area].start,
            lane_bytes,
        };
        if !self.admits(&place, touch) {
            (*active, place.lanes) = (Lanes::NONE, Lanes::NONE);
        }
        place
    }
}
