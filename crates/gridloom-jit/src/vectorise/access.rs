//! Loads and stores: of one scalar, of vectors whose lanes are evenly spaced, or of any lanes.

use gridloom_ir::BinaryOp::{And, Shl, Shr};
use gridloom_ir::{Address, AtomicOp, Op as KernelOp, Scalar, Value};
use smallvec::smallvec;

use super::{Strip, strided};
use crate::machine::{Op, Parts, Pointer, Reg, Ty};
use crate::tree::{Area, Form, Node};

impl Strip<'_> {
    /// The place of an access's first lane.
    pub(super) fn pointer(
        &mut self,
        Address { memory, index, .. }: Address,
        lane: Scalar,
    ) -> Pointer {
        let (start, first) = (self.out.start_of(memory), self.first(index));
        // The first lane may be inactive, and its index may then have wrapped.
        let may_be_negative =
            self.tree.type_of(index) == Scalar::U32 && self.form(index) != Form::Uniform;
        match may_be_negative && self.context.shape.has_32_bit_indices {
            true => self.out.b.indexed_near(start, first, lane.size()),
            false => self.out.b.indexed(start, first, lane.size()),
        }
    }

    /// A run-time test that an index has its step in this strip, and does not wrap within it.
    pub(super) fn is_strided(&mut self, index: Value) -> Reg {
        let may_wrap =
            self.tree.type_of(index) == Scalar::U32 && !self.context.shape.has_32_bit_indices;
        let tests = [Some(self.keep_step(&[index])), may_wrap.then(|| self.does_not_wrap(index))];
        self.out.b.all_of(tests.into_iter().flatten())
    }

    /// The guard of an access, unless it is known to hold.
    pub(super) fn guard(&self, address: Address) -> Option<Value> {
        address.guard.filter(|_| !self.is_speculating)
    }

    /// The lanes that make an access, unless all do.
    pub(super) fn mask_for(&mut self, address: Address) -> Option<Parts> {
        self.guard(address).map(|guard| self.active_where(guard, true)).or(self.active.clone())
    }

    /// Whether an access is to this thread's own memory, which has room for inactive lanes around it.
    fn is_in_frame(&self, address: Address) -> bool {
        !matches!(self.context.memories.area(address.memory), Area::ReadOnly | Area::Global)
    }

    /// Whether the inactive lanes of an access with no guard may load too.
    fn may_load_all(&self, address: Address, step: i64) -> bool {
        step == 0 || self.is_in_frame(address)
    }

    /// Whether an access can use whole vectors if all lanes are active, and cannot otherwise.
    pub(super) fn gains_without_mask(&self, node: &Node, address: Address, value: Value) -> bool {
        let is_store = matches!(node, Node::Store(..));
        let is_load =
            matches!(node, Node::Let(_, KernelOp::Load(_) | KernelOp::Atomic(AtomicOp::Load, ..)));
        self.form(address.index).step().is_some_and(|step| {
            let suits = |is_masked| {
                strided::suits(
                    &self.out.b,
                    self.tree.type_of(value).stored(),
                    step,
                    is_store,
                    is_masked,
                )
            };
            ((is_store && !(step == 1 && self.is_in_frame(address)))
                || (is_load && !self.may_load_all(address, step)))
                && suits(false)
                && !suits(true)
        })
    }

    /// Runs `access` if a uniform guard holds. Gives its result of this type, or else zero.
    pub(super) fn guarded(
        &mut self,
        address: Address,
        ty: Option<Ty>,
        access: impl FnOnce(&mut Self) -> Option<Reg>,
    ) -> Option<Reg> {
        let Some(guard) = self.guard(address) else { return access(self) };
        let [skip, done] = [(); 2].map(|()| self.out.b.label());
        self.out.b.jump_unless(self.first(guard), skip);
        let result = access(self);
        self.out.b.jump(done, result.as_slice());
        self.out.b.place(skip);
        let zero = ty.map(|ty| self.out.b.number(ty, 0));
        self.out.b.jump(done, zero.as_slice());
        self.out.b.place(done).pop().or(zero)
    }

    pub(super) fn load(&mut self, value: Value, address: Address) {
        let (own, lane) = (self.tree.type_of(value), self.tree.type_of(value).stored());
        let ty = Ty { lane, is_vector: self.form(value) == Form::Varying };
        let loaded = if ty.is_vector {
            self.load_lanes(lane, address)
        } else {
            let scalar = self.guarded(address, Some(ty), |this| {
                let from = this.pointer(address, lane);
                // A uniform float is usually combined with vectors, and a splat also serves as the
                // scalar.
                Some(if lane.is_float() && this.lanes > 1 {
                    this.out.b.load_splat(lane, from)
                } else {
                    this.out.b.load(ty, from)
                })
            });
            scalar.into_iter().collect()
        };
        let loaded = self.out.b.cast(ty, own, &loaded);
        self.set(value, &loaded);
    }

    fn load_lanes(&mut self, lane: Scalar, address: Address) -> Parts {
        let (mask, step) = (self.mask_for(address), self.form(address.index).step());
        let needed = mask.as_deref().filter(|_| {
            self.guard(address).is_some() || !self.may_load_all(address, step.unwrap_or(1))
        });
        let step =
            step.filter(|&step| strided::suits(&self.out.b, lane, step, false, needed.is_some()));
        let strided = |this: &mut Self, step| {
            let (from, parts) = (this.pointer(address, lane), this.parts_of(lane));
            this.prefetch_strided(address, lane, from, step);
            strided::load(&mut this.out.b, lane, from, step, parts, needed)
        };
        self.strided_or(address.index, step, strided, |this| {
            this.gather(lane, address, mask.as_deref())
        })
    }

    /// Makes an access with its `step`, if it has one and keeps to it, or else in the `general` way.
    fn strided_or(
        &mut self,
        index: Value,
        step: Option<i64>,
        strided: impl FnOnce(&mut Self, i64) -> Parts,
        general: impl FnOnce(&mut Self) -> Parts,
    ) -> Parts {
        let Some(step) = step else { return general(self) };
        let test = self.is_strided(index);
        if self.is_speculating || self.out.b.truth(test) == Some(true) {
            return strided(self, step);
        }
        let [otherwise, done] = [(); 2].map(|()| self.out.b.label());
        self.out.b.jump_unless(test, otherwise);
        let parts = strided(self, step);
        self.out.b.jump(done, &parts);
        self.out.b.place(otherwise);
        let parts = general(self);
        self.out.b.jump(done, &parts);
        let merged = self.out.b.place(done);
        if merged.is_empty() { parts } else { merged.into() }
    }

    /// The lanes of an index, in the narrowest type that is sure to hold them.
    pub(super) fn indices(&mut self, index: Value) -> (Scalar, Parts) {
        match self.context.shape.has_32_bit_indices {
            true => (Scalar::U32, self.low(index)),
            false => (self.tree.type_of(index), self.lanes(index)),
        }
    }

    fn gather(&mut self, lane: Scalar, address: Address, mask: Option<&[Reg]>) -> Parts {
        self.prefetch_lanes(address, lane);
        let (start, (index_type, indices)) =
            (self.out.start_of(address.memory), self.indices(address.index));
        let (b, word) = (&mut self.out.b, Ty::vector(lane).word());
        if !self.context.shape.has_32_bit_indices || !b.has_access(Op::Gather, word.lane) {
            return b.map_lanes(mask, &[(index_type, &indices)], lane, |b, index| {
                let from = b.indexed(start, index[0], lane.size());
                b.load(Ty::scalar(lane), from)
            });
        }
        let all: Parts = smallvec![b.number(Ty::MASK, 1); indices.len()];
        let (masks, indices) =
            (b.masks_for(word, mask.unwrap_or(&all)), b.indices_for(word, &indices));
        let part = |(mask, index): (Reg, Reg)| {
            if lane.size() >= 4 {
                return b.gather(lane, start, index, mask);
            }
            // The aligned word around a narrow element is in the same page.
            let (ty, log) = (word.unsigned(), lane.size().ilog2());
            let words = b.binary_with(Shr, ty, index, 2 - log);
            let (words, bit) =
                (b.gather(ty.lane, start, words, mask), b.binary_with(Shl, ty, index, 3 + log));
            let bit = b.binary_with(And, ty, bit, 31);
            let shifted = b.binary(Shr, ty, words, bit);
            b.cast(ty, lane, &[shifted])[0]
        };
        masks.into_iter().zip(indices).map(part).collect()
    }

    pub(super) fn store(&mut self, address: Address, value: Value) {
        let (own, lane) = (self.tree.type_of(value), self.tree.type_of(value).stored());
        if [address.index, value]
            .into_iter()
            .chain(self.guard(address))
            .all(|it| self.form(it) == Form::Uniform)
        {
            self.guarded(address, None, |this| {
                let (to, scalar) = (this.pointer(address, lane), this.first(value));
                this.out.b.store(Ty::scalar(lane), to, scalar);
                None
            });
            return;
        }
        let (mask, lanes) = (self.mask_for(address), self.lanes(value));
        let (mask, lanes) = (mask.as_deref(), self.out.b.cast(Ty::vector(own), lane, &lanes));
        if let Some(mask) = mask
            && self.form(address.index) == Form::Linear(1)
            && self.is_in_frame(address)
            && self.guard(address).is_none()
            && self.context.shape.has_32_bit_indices
        {
            // A load that follows a masked store waits longer than one that follows a whole one.
            let to = self.pointer(address, lane);
            let (b, ty) = (&mut self.out.b, Ty::vector(lane));
            let held = strided::load(b, lane, to, 1, lanes.len(), None);
            let blended = b.select_lanes(ty, mask, &lanes, &held);
            return strided::store(b, lane, to, 1, &blended, None);
        }
        let step = self
            .form(address.index)
            .step()
            .filter(|&step| strided::suits(&self.out.b, lane, step, true, mask.is_some()));
        let strided = |this: &mut Self, step| {
            let to = this.pointer(address, lane);
            this.prefetch_strided(address, lane, to, step);
            strided::store(&mut this.out.b, lane, to, step, &lanes, mask);
            Parts::new()
        };
        self.strided_or(address.index, step, strided, |this| {
            this.scatter(lane, address, &lanes, mask);
            Parts::new()
        });
    }

    fn scatter(&mut self, lane: Scalar, address: Address, values: &[Reg], mask: Option<&[Reg]>) {
        let (start, (index_type, indices)) =
            (self.out.start_of(address.memory), self.indices(address.index));
        // A store to a uniform index nearly always has one active lane, so a loop beats a scatter.
        let is_one_place = self.form(address.index) == Form::Uniform;
        let (b, ty) = (&mut self.out.b, Ty::vector(lane));
        if is_one_place
            || !self.context.shape.has_32_bit_indices
            || !b.has_access(Op::Scatter, lane)
        {
            return b.for_lanes(mask, &[(index_type, &indices), (lane, values)], |b, scalars| {
                let to = b.indexed(start, scalars[0], lane.size());
                b.store(Ty::scalar(lane), to, scalars[1]);
            });
        }
        let all: Parts = smallvec![b.number(Ty::MASK, 1); indices.len()];
        let (masks, indices) = (b.masks_for(ty, mask.unwrap_or(&all)), b.indices_for(ty, &indices));
        (0..values.len())
            .for_each(|part| b.scatter(lane, start, indices[part], values[part], masks[part]));
    }
}
