//! Bounds on integers. They hold in every lane, even one that is inactive or beyond the grid.
//!
//! A 64-bit integer is read as signed, so that `i - 1` keeps close bounds where it may wrap.

use gridloom_ir::analysis::{Interval, MAX_EXTENT};
use gridloom_ir::{BinaryOp, Hidden, Kernel, NativeQuery, Op, Scalar, SubgroupQuery, Value};

use super::{Node, Tree};
use crate::shape::{MOST_LANES, SMALL, Shape};

pub struct Bounds(Vec<Interval>);

fn anything(scalar: Scalar) -> Interval {
    Interval::all(if scalar == Scalar::U64 { Scalar::I64 } else { scalar })
}

impl Bounds {
    pub fn of(kernel: &Kernel, tree: &Tree, shape: &Shape) -> Self {
        let mut this = Self(tree.types.iter().map(|&scalar| anything(scalar)).collect());
        tree.walk(&mut |node| {
            if let Node::Let(value, op) = *node
                && !tree.type_of(value).is_float()
            {
                let (scalar, all) = (tree.type_of(value), anything(tree.type_of(value)));
                let bounds = match most_of(kernel, shape, op) {
                    Some(most) => Interval::new(0, most as i128),
                    None => this.of_operation(kernel, tree, scalar, op),
                };
                this.0[value.0 as usize] = if all.includes(bounds) { bounds } else { all };
            }
        });
        this
    }

    fn of_operation(&self, kernel: &Kernel, tree: &Tree, scalar: Scalar, op: Op) -> Interval {
        let ignores_sign = matches!(
            op,
            Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, ..)
                | Op::Select(..)
                | Op::Cast(_)
        );
        match op {
            Op::Constant(constant) if scalar == Scalar::U64 => {
                Interval::exactly((constant.bits() as i64).into())
            }
            _ if scalar == Scalar::U64
                && ignores_sign
                && op.operands().iter().all(|&it| !tree.type_of(it).is_float()) =>
            {
                Interval::of(kernel, Scalar::I64, op, |value| self.get(value))
            }
            _ => Interval::of(kernel, scalar, op, |value| {
                let all = Interval::all(tree.type_of(value));
                if all.includes(self.get(value)) { self.get(value) } else { all }
            }),
        }
    }

    pub fn get(&self, value: Value) -> Interval {
        self.0[value.0 as usize]
    }

    /// Whether a value is one that a type can hold.
    pub fn fits(&self, value: Value, scalar: Scalar) -> bool {
        Interval::all(scalar).includes(self.get(value))
    }

    /// Whether a value of this type, which changes by small steps, is sure not to wrap around.
    pub fn cannot_wrap(&self, value: Value, scalar: Scalar) -> bool {
        let (own, all) = (self.get(value), Interval::all(scalar));
        all.includes(own) && own.high - own.low < (all.high - all.low) / 4 * 3
    }
}

/// The greatest value of an id or an extent.
fn most_of(kernel: &Kernel, shape: &Shape, op: Op) -> Option<usize> {
    let extent = if shape.has_32_bit_indices { SMALL } else { MAX_EXTENT };
    let size = |dimension: u8| shape.group().map(|group| group[usize::from(dimension)]);
    match op {
        Op::Native(NativeQuery::LocalId | NativeQuery::LocalSize, dimension) => {
            Some(size(dimension)? + MOST_LANES)
        }
        Op::Native(NativeQuery::GroupId | NativeQuery::GroupCount, dimension) => {
            Some(extent / size(dimension).unwrap_or(1) + MOST_LANES)
        }
        Op::Native(..) => Some(extent + MOST_LANES),
        Op::Subgroup(SubgroupQuery::LaneId | SubgroupQuery::Size) => Some(MOST_LANES),
        Op::Param(id, _) if shape.has_32_bit_indices && is_extent(kernel.param(id).hidden) => {
            Some(SMALL)
        }
        _ => None,
    }
}

/// Whether a hidden parameter is a `u64` that a small launch keeps within [`SMALL`].
pub fn is_extent(hidden: Option<Hidden>) -> bool {
    hidden.is_some_and(|it| !matches!(it, Hidden::Scratch | Hidden::Faults | Hidden::FaultSlot))
}
