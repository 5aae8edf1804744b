//! Addresses, the arrays of the frame, and the accesses of one register.

use gridloom_ir::{BinaryOp, Scalar};
use smallvec::SmallVec;

use super::{Addressing, Builder, Kind, Op, Reg, Source, Ty};

/// The most terms of an index that move into the base or the offset of its address.
const MOST_TERMS: usize = 64;

/// The address `base + (index << shift) + offset`.
#[derive(Clone, Copy)]
pub struct Pointer {
    base: Reg,
    index: Option<(Reg, u8)>,
    offset: i64,
}

impl Pointer {
    pub fn new(base: Reg) -> Self {
        Self { base, index: None, offset: 0 }
    }

    pub fn plus(self, bytes: i64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

impl Builder {
    /// Sets bytes of the frame aside, on a cache line of their own.
    pub fn reserve(&mut self, bytes: usize) -> Pointer {
        self.array_top = self.array_top.saturating_add(bytes.div_ceil(64).saturating_mul(64));
        self.function.array_bytes = self.function.array_bytes.max(self.array_top);
        let frame = self.sourced(Kind::Integer, Source::Frame);
        Pointer::new(frame).plus((self.array_top as i64).wrapping_neg())
    }

    /// Lends bytes of the frame to the code that `work` appends.
    pub(super) fn with_scratch<R>(
        &mut self,
        bytes: usize,
        work: impl FnOnce(&mut Self, Pointer) -> R,
    ) -> R {
        let top = self.array_top;
        let scratch = self.reserve(bytes);
        let result = work(self, scratch);
        self.array_top = top;
        result
    }

    /// The place of an element of `size` bytes, by a 64-bit index.
    pub fn indexed(&mut self, start: Pointer, index: Reg, size: usize) -> Pointer {
        self.indexed_by_sum(start, index, size, MOST_TERMS)
    }

    /// Moves up to this many `terms` out of the index.
    fn indexed_by_sum(&mut self, start: Pointer, index: Reg, size: usize, terms: usize) -> Pointer {
        let (start, shift) = (self.without_index(start), size.ilog2() as u8);
        if let Some(known) = self.integer(Scalar::I64, index) {
            return start.plus((known as i64) << shift);
        }
        if let Some((index, addend)) = self.without_addend(Ty::U64, index) {
            return self.indexed_by_sum(start.plus(addend << shift), index, size, terms);
        }
        match self.definition(index) {
            // A loop-invariant term joins the base, outside the loop.
            Some((Op::Binary(BinaryOp::Add), Ty::U64, &[a, b]))
                if terms > 0
                    && self.is_invariant(a) != self.is_invariant(b)
                    && self.is_invariant(start.base) =>
            {
                let (fixed, moving) = if self.is_invariant(a) { (a, b) } else { (b, a) };
                let start = self.indexed(start, fixed, size);
                self.indexed_by_sum(start, moving, size, terms - 1)
            }
            _ => Pointer { index: Some((index, shift)), ..start },
        }
    }

    /// As [`indexed`](Self::indexed), by a 32-bit index. The caller is sure that the elements that
    /// it touches are among the first 2³⁰, whatever this index is.
    pub fn indexed_near(&mut self, start: Pointer, index: Reg, size: usize) -> Pointer {
        let split =
            self.without_addend(Ty::U32, index).filter(|(_, addend)| addend.abs() < 1 << 20);
        let (index, addend) = split.unwrap_or((index, 0));
        let index = self.cast(Ty::scalar(Scalar::I32), Scalar::I64, &[index])[0];
        self.indexed(start.plus(addend * size as i64), index, size)
    }

    fn without_index(&mut self, at: Pointer) -> Pointer {
        let Some((index, shift)) = at.index else { return at };
        Pointer::new(self.pure(Op::AddScaled(shift), Ty::U64, &[at.base, index])).plus(at.offset)
    }

    pub fn address_of(&mut self, at: Pointer) -> Reg {
        let Pointer { base, offset, .. } = self.without_index(at);
        self.binary_with(BinaryOp::Add, Ty::U64, base, offset)
    }

    /// The operands of an access: `first`, and then those of its address.
    fn operands(
        &mut self,
        ty: Ty,
        first: &[Reg],
        mut at: Pointer,
    ) -> (Addressing, SmallVec<[Reg; 4]>) {
        if ty.is_vector || at.index.is_some_and(|(index, _)| self.is_invariant(index)) {
            at = self.without_index(at);
        }
        if !self.target.reaches(at.offset, at.index.is_some()) {
            // Neighbouring accesses share the base that this gives.
            let near = if at.index.is_some() { 0 } else { at.offset & 0xFF };
            let base =
                self.binary_with(BinaryOp::Add, Ty::U64, at.base, at.offset.wrapping_sub(near));
            at = Pointer { base, offset: near, ..at };
        }
        let address = [at.base].into_iter().chain(at.index.map(|(index, _)| index));
        let addressing =
            Addressing { offset: at.offset as i32, shift: at.index.map(|(_, shift)| shift) };
        (addressing, first.iter().copied().chain(address).collect())
    }

    /// Of any type but `bool`, as are all the accesses here.
    pub fn load(&mut self, ty: Ty, from: Pointer) -> Reg {
        let (addressing, args) = self.operands(ty, &[], from);
        self.ordered(self.kind_for(ty), Op::Load(addressing), ty, &args)
    }

    /// Loads a scalar into every lane.
    pub fn load_splat(&mut self, lane: Scalar, from: Pointer) -> Reg {
        if lane.size() < 4 {
            let scalar = self.load(Ty::scalar(lane), from);
            return self.splat(lane, scalar);
        }
        let (addressing, args) = self.operands(Ty::scalar(lane), &[], from);
        self.ordered(Kind::Vector, Op::LoadSplat(addressing), Ty::vector(lane), &args)
    }

    pub fn store(&mut self, ty: Ty, to: Pointer, value: Reg) {
        let value = self.for_storing(ty, value);
        let (addressing, args) = self.operands(ty, &[value], to);
        self.effect(Op::Store(addressing), ty, &args);
    }

    pub fn prefetch(&mut self, at: Pointer) {
        let ty = Ty::vector(Scalar::U32);
        let (addressing, args) = self.operands(ty, &[], at);
        self.effect(Op::Prefetch(addressing), ty, &args);
    }

    /// Where vectors are narrowed with saturation, their upper bytes must be zero.
    fn for_storing(&mut self, ty: Ty, value: Reg) -> Reg {
        match ty.is_vector && !self.target.has_mask_registers() {
            true => self.wrap(ty.unsigned(), value),
            false => self.low_bytes(ty, value),
        }
    }

    /// Whether the target has this kind of access, for vectors of a type.
    pub fn has_access(&self, access: fn(Addressing) -> Op, lane: Scalar) -> bool {
        self.target.has(access(Addressing { offset: 0, shift: None }), Ty::vector(lane))
    }

    pub fn masked_load(&mut self, lane: Scalar, from: Pointer, mask: Reg) -> Reg {
        let ty = Ty::vector(lane);
        if self.truth(mask) == Some(true) {
            return self.load(ty, from);
        }
        let (addressing, args) = self.operands(ty, &[mask], from);
        self.ordered(Kind::Vector, Op::MaskedLoad(addressing), ty, &args)
    }

    pub fn masked_store(&mut self, lane: Scalar, to: Pointer, value: Reg, mask: Reg) {
        let ty = Ty::vector(lane);
        if self.truth(mask) == Some(true) {
            return self.store(ty, to, value);
        }
        let value = self.for_storing(ty, value);
        let (addressing, args) = self.operands(ty, &[value, mask], to);
        self.effect(Op::MaskedStore(addressing), ty, &args);
    }

    /// The 32-bit indices of each part of a vector of this type.
    pub fn indices_for(&mut self, ty: Ty, indices: &[Reg]) -> super::Parts {
        let halves = |&part: &Reg| [part, self.pure(Op::UpperHalf, ty.of(Scalar::U32), &[part])];
        if ty.is_wide() { indices.iter().flat_map(halves).collect() } else { indices.into() }
    }

    pub fn gather(&mut self, lane: Scalar, start: Pointer, indices: Reg, mask: Reg) -> Reg {
        let (addressing, args) = self.scattered(lane, &[mask], start, indices);
        self.ordered(Kind::Vector, Op::Gather(addressing), Ty::vector(lane), &args)
    }

    pub fn scatter(&mut self, lane: Scalar, start: Pointer, indices: Reg, value: Reg, mask: Reg) {
        let (addressing, args) = self.scattered(lane, &[value, mask], start, indices);
        self.effect(Op::Scatter(addressing), Ty::vector(lane), &args);
    }

    fn scattered(
        &mut self,
        lane: Scalar,
        first: &[Reg],
        start: Pointer,
        indices: Reg,
    ) -> (Addressing, SmallVec<[Reg; 4]>) {
        let (addressing, mut args) = self.operands(Ty::vector(lane), first, start);
        args.push(indices);
        (Addressing { shift: Some(lane.size().ilog2() as u8), ..addressing }, args)
    }
}
