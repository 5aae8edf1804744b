//! Work on single lanes, and moves between lanes.
//!
//! Whatever a target cannot do to a vector is done in a loop over its lanes, through the frame.

use gridloom_ir::BinaryOp::{Add, And, Mul, Sub};
use gridloom_ir::{CompareOp, Scalar, UnaryOp};

use super::{Builder, Kind, Op, Parts, Pointer, Reg, Ty};

/// The lanes of a vector, with their type.
pub type Lanes<'a> = (Scalar, &'a [Reg]);

impl Builder {
    /// Runs `body` for each lane of a mask in turn, with the lane's number and the values that the
    /// iteration before gave. Gives those of the last iteration.
    pub fn each_lane(
        &mut self,
        bits: Reg,
        initial: &[Reg],
        body: impl FnOnce(&mut Self, Reg, &[Reg]) -> Vec<Reg>,
    ) -> Vec<Reg> {
        let (done, none) = (self.label(), self.label());
        let has_any = self.compare_with(CompareOp::Ne, Ty::U64, bits, 0);
        self.jump_unless(has_any, none);
        let kind = |reg| if self.kind(reg) == Kind::Vector { Kind::Float } else { self.kind(reg) };
        let mut carried: Vec<_> = initial.iter().map(|&reg| (kind(reg), reg)).collect();
        // Where the lanes are the first so many, the loop counts them. Otherwise it clears their bits.
        let count = self
            .integer(Scalar::U64, bits)
            .filter(|bits| bits & (bits + 1) == 0)
            .map(i128::count_ones);
        carried.push((Kind::Integer, if count.is_some() { self.number(Ty::U64, 0) } else { bits }));
        let (head, carried) = self.begin_loop(&[], &carried);
        let (carried, left) = (&carried[..initial.len()], carried[initial.len()]);
        let lane =
            if count.is_some() { left } else { self.unary(UnaryOp::TrailingZeros, Ty::U64, left) };
        let (next, last) = (body(self, lane, carried), self.label());
        let stepped = self.binary_with(if count.is_some() { Add } else { Sub }, Ty::U64, left, 1);
        let left = if count.is_some() { stepped } else { self.binary(And, Ty::U64, left, stepped) };
        let goes_on = self.compare_with(CompareOp::Ne, Ty::U64, left, count.unwrap_or(0));
        self.jump_unless(goes_on, last);
        self.jump(head, &[&next[..], &[left]].concat());
        self.end_loop();
        self.place(last);
        self.jump(done, &next);
        self.place(none);
        self.jump(done, initial);
        let last = self.place(done);
        if self.is_reachable() { last } else { initial.into() }
    }

    /// Runs `work` with the `vectors` in the frame, after `bytes` for its own use. It gets the
    /// place of those bytes, and a function that reads a lane of every vector.
    pub fn with_lanes<R>(
        &mut self,
        vectors: &[Lanes<'_>],
        bytes: usize,
        work: impl FnOnce(&mut Self, Pointer, &dyn Fn(&mut Self, Reg) -> Vec<Reg>) -> R,
    ) -> R {
        let part_bytes = self.target.vector_bytes();
        let parts: usize = vectors.iter().map(|(_, parts)| parts.len()).sum();
        self.with_scratch(bytes + parts * part_bytes, |this, own| {
            let (mut next, mut places) = (own.plus(bytes as i64), Vec::new());
            for &(lane, parts) in vectors {
                let word =
                    if lane == Scalar::Bool { Scalar::U32 } else { Ty::scalar(lane).word().lane };
                let parts = this.cast(Ty::vector(lane), word, parts);
                let is_even = !word.is_float() && parts.iter().all(|&part| part == parts[0]);
                let only = is_even.then(|| this.splatted(word, parts[0])).flatten();
                places.push((Ty::scalar(word), next, only));
                for part in parts.into_iter().filter(|_| only.is_none()) {
                    this.store(Ty::vector(word), next, part);
                    next = next.plus(part_bytes as i64);
                }
            }
            work(this, own, &|this, lane| {
                let read = |&(ty, start, only): &(Ty, Pointer, Option<Reg>)| {
                    only.unwrap_or_else(|| {
                        let at = this.indexed(start, lane, ty.lane.size());
                        this.load(ty, at)
                    })
                };
                places.iter().map(read).collect()
            })
        })
    }

    /// The bits of the lanes of a `mask`, or without one of all the lanes of a vector.
    pub fn bits_of(&mut self, mask: Option<&[Reg]>, (lane, parts): Lanes<'_>) -> Reg {
        match mask {
            Some(mask) => self.mask_bits(mask),
            None => self.number(Ty::U64, u64::MAX >> (64 - parts.len() * self.lanes_of(lane))),
        }
    }

    /// Gives each lane of a mask to `body`, as a scalar from each of the `vectors`.
    pub fn for_lanes(
        &mut self,
        mask: Option<&[Reg]>,
        vectors: &[Lanes<'_>],
        body: impl FnOnce(&mut Self, &[Reg]),
    ) {
        let bits = self.bits_of(mask, vectors[0]);
        self.with_lanes(vectors, 0, |this, _, read| {
            this.each_lane(bits, &[], |this, lane, _| {
                let scalars = read(this, lane);
                body(this, &scalars);
                Vec::new()
            })
        });
    }

    /// As [`for_lanes`](Self::for_lanes), and gives what `body` gives, with zero outside the mask.
    pub fn map_lanes(
        &mut self,
        mask: Option<&[Reg]>,
        vectors: &[Lanes<'_>],
        result: Scalar,
        body: impl FnOnce(&mut Self, &[Reg]) -> Reg,
    ) -> Parts {
        self.collect_lanes(mask, vectors, result, |this, bits, read, write| {
            this.each_lane(bits, &[], |this, lane, _| {
                let scalars = read(this, lane);
                let scalar = body(this, &scalars);
                write(this, lane, scalar);
                Vec::new()
            });
        })
    }

    /// Gives the vector that `work` writes lane by lane. It gets the bits of the mask, a function
    /// that reads a lane of the `vectors`, and one that writes a lane of the result.
    pub fn collect_lanes(
        &mut self,
        mask: Option<&[Reg]>,
        vectors: &[Lanes<'_>],
        result: Scalar,
        work: impl FnOnce(
            &mut Self,
            Reg,
            &dyn Fn(&mut Self, Reg) -> Vec<Reg>,
            &dyn Fn(&mut Self, Reg, Reg),
        ),
    ) -> Parts {
        let (ty, part_bytes) = (Ty::vector(result).word(), self.target.vector_bytes());
        let count = vectors[0].1.len() * self.lanes_of(vectors[0].0) / self.lanes_of(result);
        let bits = self.bits_of(mask, vectors[0]);
        self.with_lanes(vectors, count * part_bytes, |this, results, read| {
            let places = (0..count).map(|part| results.plus((part * part_bytes) as i64));
            if mask.is_some() {
                let zero = this.number(ty, 0);
                places.clone().for_each(|place| this.store(ty, place, zero));
            }
            work(this, bits, read, &|this, lane, scalar| {
                let at = this.indexed(results, lane, ty.lane.size());
                this.store(Ty::scalar(ty.lane), at, scalar);
            });
            places.map(|place| this.load(ty, place)).collect()
        })
    }

    /// A vector whose every lane is the one that `source` names for it.
    pub fn permute(&mut self, lane: Scalar, vector: Reg, source: impl Fn(usize) -> usize) -> Reg {
        let (words, lanes) = (lane.size().div_ceil(4), self.lanes_of(lane));
        let word = |at: usize| (source(at / words) % lanes * words + at % words) as i64;
        let indices = match self.target.permutes_bytes() {
            true => self.table(Scalar::U32, |at| word(at) * 0x0404_0404 + 0x0302_0100),
            false => self.table(Scalar::U32, word),
        };
        self.pure(Op::Permute, Ty::vector(Scalar::U32), &[vector, indices])
    }

    /// Picks 32-bit lanes by a vector of indices, which are taken modulo the number of lanes.
    pub fn permute_by(&mut self, vector: Reg, mut indices: Reg) -> Reg {
        let ty = Ty::vector(Scalar::U32);
        if self.target.permutes_bytes() {
            for (op, number) in [(And, self.width() - 1), (Mul, 0x0404_0404), (Add, 0x0302_0100)] {
                indices = self.binary_with(op, ty, indices, number);
            }
        }
        self.pure(Op::Permute, ty, &[vector, indices])
    }
}
