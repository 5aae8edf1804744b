//! Loads, stores and atomics.

use gridloom_ir::BinaryOp::{Add, Sub};

use super::codes::{general_size, narrow, widen};
use super::encoder::{ADDRESS, Encoder, FRAME, SCRATCH, ZERO, near, number};
use super::general::{BRANCH_IF, BRANCH_IF_ZERO, COMPARE};
use crate::machine::{Addressing, Inst, Op, Ty};
use crate::target::Place;

/// A load or a store of one register.
#[derive(Clone, Copy)]
struct Access {
    /// In the form with a signed offset of 9 bits: `ldur` or `stur`.
    code: u32,
    /// The logarithm of its bytes.
    scale: u32,
}

impl Access {
    /// The lanes of a narrow type are packed, in memory and in the register.
    fn store(ty: Ty) -> Self {
        let bytes = if ty.is_vector { 16.min(4 * ty.lane.size()) } else { ty.lane.size() };
        let (scale, is_general) = (bytes.ilog2(), !ty.is_vector && !ty.lane.is_float());
        let code = if is_general { 0x3800_0000 } else { 0x3C00_0000 };
        Self { code: code | (scale % 4) << 30 | (scale / 4) << 23, scale }
    }

    fn load(ty: Ty) -> Self {
        let Self { code, scale } = Self::store(ty);
        let extends_sign = !ty.is_vector && ty != ty.word() && ty.lane.is_signed();
        Self { code: code | 1 << 22 | u32::from(extends_sign) << 23, scale }
    }
}

/// The base among an access's operands, and its index with how far that is shifted.
fn base_and_index(at: Addressing, args: &[Place]) -> (u8, Option<(u8, u8)>) {
    match (args, at.shift) {
        (&[.., base, index], Some(shift)) => (number(base), Some((number(index), shift))),
        _ => (number(args[args.len() - 1]), None),
    }
}

impl Encoder {
    fn at_offset(&mut self, access: Access, value: u8, base: u8, offset: i64) {
        let (Access { code, scale }, elements) = (access, offset >> access.scale);
        if (0..4096).contains(&elements) && elements << scale == offset {
            self.emit(code | 1 << 24 | (elements as u32) << 10, [value, base]);
        } else if (-256..256).contains(&offset) {
            self.emit(code | (offset as u32 & 0x1FF) << 12, [value, base]);
        } else {
            self.set(ADDRESS, offset as u64);
            self.at_index(access, value, base, (ADDRESS, 0));
        }
    }

    fn at_index(&mut self, access: Access, value: u8, base: u8, (index, shift): (u8, u8)) {
        if shift == 0 || u32::from(shift) == access.scale {
            self.emit(access.code | 0x20_6800 | u32::from(shift != 0) << 12, [value, base, index]);
        } else {
            self.tabled(Op::AddScaled(shift), Ty::U64, ADDRESS, &[base, index]);
            self.at_offset(access, value, ADDRESS, 0);
        }
    }

    fn access(&mut self, access: Access, value: u8, at: Addressing, args: &[Place]) {
        match base_and_index(at, args) {
            (base, Some(index)) => self.at_index(access, value, base, index),
            (base, None) => self.at_offset(access, value, base, at.offset.into()),
        }
    }

    pub(super) fn load(
        &mut self,
        &Inst { ty, ref args, .. }: &Inst<Place>,
        out: u8,
        at: Addressing,
    ) {
        self.access(Access::load(ty), out, at, args);
        for bits in [8, 16].into_iter().filter(|&bits| ty.is_vector && bits >= ty.lane.bits()) {
            self.emit(widen(bits, ty.lane), [out, out]);
        }
    }

    pub(super) fn store(&mut self, &Inst { ty, ref args, .. }: &Inst<Place>, at: Addressing) {
        let mut value = number(args[0]);
        for bits in [16, 8].into_iter().filter(|&bits| ty.is_vector && bits >= ty.lane.bits()) {
            self.emit(narrow(bits), [SCRATCH, value]);
            value = SCRATCH;
        }
        self.access(Access::store(ty), value, at, args);
    }

    /// `prfm pldl2keep`, which is addressed as a load of 8 bytes into register 2.
    pub(super) fn prefetch(&mut self, inst: &Inst<Place>, at: Addressing) {
        self.access(Access { code: 0xF880_0000, scale: 3 }, 2, at, &inst.args);
    }

    /// `ld1r` takes neither an index nor an offset.
    pub(super) fn load_splat(&mut self, inst: &Inst<Place>, out: u8, at: Addressing) {
        let ld1r = 0x4D40_C800 | u32::from(inst.ty.is_wide()) << 10;
        match base_and_index(at, &inst.args) {
            (base, Some((index, shift))) => {
                self.tabled(Op::AddScaled(shift), Ty::U64, ADDRESS, &[base, index]);
            }
            (base, None) if at.offset == 0 => return self.emit(ld1r, [out, base]),
            (base, None) => self.add(Ty::U64, ADDRESS, base, i64::from(at.offset) as u64),
        }
        self.emit(ld1r, [out, ADDRESS]);
    }

    pub(super) fn spill(&mut self, ty: Ty, value: u8, offset: u32) {
        self.at_offset(Access::store(ty), value, FRAME, offset.into());
    }

    pub(super) fn reload(&mut self, ty: Ty, out: u8, offset: u32) {
        self.at_offset(Access::load(ty), out, FRAME, offset.into());
    }

    /// Of a vector or a float, as integers are immediates.
    pub(super) fn load_constant(&mut self, ty: Ty, out: u8, offset: u32) {
        let (here, offset) = (self.bytes.len() as i64, i64::from(offset));
        if here - offset < 1 << 20 {
            let ldr = if ty.is_vector { 0x9C00_0000 } else { 0x5C00_0000 };
            return self.emit(ldr | near(((offset - here) / 4) as i32), [out]);
        }
        let pages = (offset >> 12) - (here >> 12);
        let adrp = 0x9000_0000 | (pages as u32 & 3) << 29 | near((pages >> 2) as i32);
        self.emit(adrp, [ADDRESS]);
        self.at_offset(Access::load(ty), out, ADDRESS, offset & 0xFFF);
    }

    /// With relaxed ordering. The store fails if anything else wrote since the load, and both repeat.
    pub(super) fn atomic(&mut self, &Inst { op, ty, ref args, .. }: &Inst<Place>, out: u8) {
        let (first, at) = (number(args[0]), number(args[args.len() - 1]));
        let (size, has_failed) = (u32::from(ty.is_wide()) << 30, ADDRESS);
        let (ldxr, stxr, cbnz) = (0x885F_7C00 | size, 0x8800_7C00 | size, BRANCH_IF_ZERO | 1 << 24);
        self.emit(ldxr, [SCRATCH, at]);
        if op == Op::FetchAdd {
            self.tabled(Op::Binary(Add), ty, SCRATCH, &[SCRATCH, first]);
            self.emit(stxr, [SCRATCH, at, has_failed]);
            self.emit(cbnz | near(-3), [has_failed]);
            self.tabled(Op::Binary(Sub), ty, out, &[SCRATCH, first]);
        } else {
            self.emit(COMPARE | general_size(ty), [ZERO, SCRATCH, first]);
            self.word(BRANCH_IF | 1 | near(3)); // b.ne
            self.emit(stxr, [number(args[1]), at, has_failed]);
            self.emit(cbnz | near(-4), [has_failed]);
            self.move_general(out, SCRATCH);
        }
    }
}
