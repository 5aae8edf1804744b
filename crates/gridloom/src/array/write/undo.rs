//! Writing part of an array in place while expressions still read it.
//!
//! In `a.assign_slice(s![0], a.t().slice(s![1]))`, the temporary `a.t()` lives until the statement
//! ends, and must keep its value. Copying `a` for it would cost all of `a`. So the row is saved
//! before it is written, and the node that such expressions hold is redefined as "the saved row, and
//! the array as it now is elsewhere".

use std::any::TypeId;
use std::sync::Arc;

use gridloom_ir::{BinaryOp, Builder, CompareOp, Value};
use smallvec::smallvec;

use crate::Result;
use crate::array::operand::{map, operand};
use crate::array::ops::construct::numbered;
use crate::array::{Array, Expr};
use crate::fuse::Destination;
use crate::lang::{Element, Function, device_fn};
use crate::node::strided::Strided;
use crate::node::{Kind, Node};

/// Each saved part slows the expressions that read through it. Beyond this many, the array is
/// copied, and so leaves them all behind.
const MOST_SAVED_PARTS: usize = 8;

impl<T: Element> Array<T> {
    /// Saves `part` for the expressions that read this array, so that it can be written in place.
    /// Gives false, having changed nothing, if that would not do or would cost more than a copy.
    #[track_caller]
    pub(super) fn save_for_expressions(&mut self, part: &Strided) -> Result<bool> {
        let count = self.undo_count.get_or_insert_default().clone();
        let parts = Arc::strong_count(&count) - 1;
        let is_cheap = parts <= MOST_SAVED_PARTS && parts * part.reach() <= self.len();
        if !is_cheap || !self.owns_storage() {
            return Ok(false);
        }
        let (part, element) = (part.ascending(), self.data_node().element);
        let saved = self.evaluate(&self.data_node().view(part.clone())?, Destination::New)?;
        let place = place_in(&part, self.shape());
        let (is_inside, position) = (is_inside::map(&place).node?, position::map(place).node?);
        let inputs = smallvec![Node::data(saved, element), position];
        let saved = Node::new(Kind::Gather { run: 1 }, inputs, element, self.shape())?;

        let mut successor = Self::new(self.tensor().clone());
        let inputs = [is_inside, saved, successor.data_node().clone()];
        // An evaluation on another thread would hold a share of the storage.
        let shares = Self::SHARES * (2 + self.parents());
        if !self.data_node().overwrite(&count, inputs, || self.tensor().sharers() <= shares) {
            return Ok(false);
        }
        successor.parent_borrows = std::mem::take(&mut self.parent_borrows);
        successor.undo_count = Some(count);
        *self = successor;
        Ok(true)
    }
}

/// How far an element has been traced along the axes of a part.
#[derive(Clone, Copy, Element)]
struct Place {
    /// Its distance from the element of the part at `position`, or `u64::MAX` if it lies outside.
    rest: u64,
    /// A position in the part.
    position: u64,
}

/// Where each element of `shape` lies in `part`, whose strides are positive and descend.
fn place_in(part: &Strided, shape: &[usize]) -> Expr<Place> {
    let function = Function { id: TypeId::of::<Place>(), name: "locate", inline: locate };
    let start = start::map(numbered(shape), part.offset as u64);
    part.axes().filter(|&(extent, _)| extent > 1).fold(start, |place, (extent, stride)| {
        map(function, [operand(place), operand([extent as u64, stride as u64])])
    })
}

/// An element before the part wraps around, and so is beyond it too.
#[device_fn]
fn start(position: u64, offset: u64) -> Place {
    Place { rest: position.wrapping_sub(offset), position: 0 }
}

/// Takes one axis of the part. It is written in the IR, where a division has no check.
fn locate(b: &mut Builder, leaves: &[Value]) -> Result<Vec<Value>> {
    let &[rest, position, extent, stride] = leaves else { unreachable!("a place and an axis") };
    let (steps, rest) =
        (b.binary(BinaryOp::Div, rest, stride), b.binary(BinaryOp::Rem, rest, stride));
    let (is_inside, outside, zero) =
        (b.compare(CompareOp::Lt, steps, extent), b.constant(u64::MAX), b.constant(0u64));
    let (line, steps) =
        (b.binary(BinaryOp::Mul, position, extent), b.select(is_inside, steps, zero));
    Ok(vec![b.select(is_inside, rest, outside), b.binary(BinaryOp::Add, line, steps)])
}

#[device_fn]
fn is_inside(place: Place) -> bool {
    place.rest == 0
}

#[device_fn]
fn position(place: Place) -> u64 {
    place.position
}
