//! Rewrites row-major grid queries in terms of the native launch's ids and sizes.

use super::Variant;
use super::hidden::HiddenNumbers;
use crate::rewrite::{Edit, rebuild, rewrite};
use crate::{
    BinaryOp, Builder, CompareOp, GridQuery, Hidden, Kernel, NATIVE_RANK, NativeQuery, Op, Scalar,
    Stmt, Value, native_dimension, native_extents,
};

pub(super) fn run(kernel: &mut Kernel, variant: Variant, flat: bool) {
    if !variant.padded {
        // The surplus items of a ragged group do nothing, so all the others are in range.
        rewrite(kernel, |b, statement| match statement {
            Stmt::Let(_, Op::InRange) => Edit::Replace(b.constant(true)),
            _ => Edit::Keep,
        });
        rebuild(kernel, |b, then| {
            let condition = b.define(Scalar::Bool, Op::InRange);
            b.push(Stmt::If { condition, then, otherwise: Vec::new() });
        });
    }
    let mut grid =
        GridLowering { variant, flat: flat && variant.rank > 1, numbers: HiddenNumbers::default() };
    rewrite(kernel, |b, statement| match *statement {
        Stmt::Let(_, Op::Grid(query, axis)) => Edit::Replace(grid.query(b, query, axis)),
        Stmt::Let(_, Op::InRange) => Edit::Replace(grid.in_range(b)),
        Stmt::Let(_, Op::ItemNumber) => Edit::Replace(grid.item_number(b)),
        Stmt::Let(_, Op::Native(query, dimension)) => {
            Edit::Replace(grid.native(b, query, dimension))
        }
        _ => Edit::Keep,
    });
    if let (true, Some(group)) = (flat, &mut kernel.required_group) {
        *group = vec![group.iter().product()];
    }
}

struct GridLowering {
    variant: Variant,
    /// The native group is one line of items, though the grid has several axes.
    flat: bool,
    numbers: HiddenNumbers,
}

impl GridLowering {
    fn query(&mut self, b: &mut Builder, query: GridQuery, axis: u8) -> Value {
        let Variant { rank, ragged, offset, several_passes, .. } = self.variant;
        let dimension = native_dimension(axis.into(), rank.into()) as u8;
        let shares_dimension = axis < self.merged_axes();
        match query {
            GridQuery::GlobalId => {
                let position = self.position(b, axis);
                let first = self.query(b, GridQuery::Offset, axis);
                b.binary(BinaryOp::Add, position, first)
            }
            GridQuery::LocalId if self.flat || shares_dimension => {
                let (dimension, axes) =
                    if self.flat { (0, rank) } else { (dimension, self.merged_axes()) };
                let place = self.native(b, NativeQuery::LocalId, dimension);
                unflatten(b, place, axis, axes, |b, axis| self.query(b, GridQuery::LocalSize, axis))
            }
            GridQuery::LocalId => self.native(b, NativeQuery::LocalId, dimension),
            GridQuery::GroupId => {
                let mut within_pass = self.native(b, NativeQuery::GroupId, dimension);
                if shares_dimension {
                    let groups =
                        if several_passes { Hidden::PassGroups } else { Hidden::GroupCount };
                    within_pass = unflatten(b, within_pass, axis, self.merged_axes(), |b, axis| {
                        self.numbers.read(b, groups(axis))
                    });
                }
                let first = self.number_if(b, several_passes, Hidden::FirstGroup(axis));
                b.binary(BinaryOp::Add, within_pass, first)
            }
            GridQuery::LocalSize => match &b.kernel().required_group {
                Some(group) => b.constant(group[usize::from(axis)]),
                None if self.flat || shares_dimension => {
                    self.numbers.read(b, Hidden::LocalSize(axis))
                }
                None => self.native(b, NativeQuery::LocalSize, dimension),
            },
            GridQuery::GroupCount if several_passes || shares_dimension => {
                self.numbers.read(b, Hidden::GroupCount(axis))
            }
            GridQuery::GroupCount => self.native(b, NativeQuery::GroupCount, dimension),
            GridQuery::Range if ragged[usize::from(axis)] => {
                self.numbers.read(b, Hidden::Range(axis))
            }
            GridQuery::Range => self.in_items(b, GridQuery::GroupCount, axis),
            GridQuery::Offset => self.number_if(b, offset, Hidden::GridOffset(axis)),
        }
    }

    /// How many leading axes share the last native dimension, if several do.
    fn merged_axes(&self) -> u8 {
        let rank = self.variant.rank;
        if usize::from(rank) > NATIVE_RANK { rank - 2 } else { 0 }
    }

    fn number_if(&mut self, b: &mut Builder, passed: bool, hidden: Hidden) -> Value {
        if passed { self.numbers.read(b, hidden) } else { b.constant(0u64) }
    }

    /// A number of groups, as a number of items.
    fn in_items(&mut self, b: &mut Builder, groups: GridQuery, axis: u8) -> Value {
        let groups = self.query(b, groups, axis);
        let size = self.query(b, GridQuery::LocalSize, axis);
        b.binary(BinaryOp::Mul, groups, size)
    }

    /// The global id without the offset.
    fn position(&mut self, b: &mut Builder, axis: u8) -> Value {
        if !self.flat && !self.variant.several_passes && axis >= self.merged_axes() {
            return self.native(b, NativeQuery::GlobalId, self.variant.rank - 1 - axis);
        }
        let group_start = self.in_items(b, GridQuery::GroupId, axis);
        let local = self.query(b, GridQuery::LocalId, axis);
        b.binary(BinaryOp::Add, group_start, local)
    }

    fn in_range(&mut self, b: &mut Builder) -> Value {
        let Variant { rank, ragged, .. } = self.variant;
        let mut all = b.constant(true);
        for axis in (0..rank).filter(|&axis| ragged[usize::from(axis)]) {
            let position = self.position(b, axis);
            let range = self.query(b, GridQuery::Range, axis);
            let inside = b.compare(CompareOp::Lt, position, range);
            all = b.binary(BinaryOp::And, all, inside);
        }
        all
    }

    fn item_number(&mut self, b: &mut Builder) -> Value {
        let zero = b.constant(0u64);
        // How many real items, and how many of any kind, come before this one; and the real total.
        let (mut real, mut any, mut total) = (zero, zero, b.constant(1u64));
        let mut inside = b.constant(true);
        for axis in 0..self.variant.rank {
            let position = self.position(b, axis);
            let range = self.query(b, GridQuery::Range, axis);
            let mut real_along_axis = position;
            if self.variant.padded {
                let extent = self.in_items(b, GridQuery::GroupCount, axis);
                let rows = b.binary(BinaryOp::Mul, any, extent);
                any = b.binary(BinaryOp::Add, rows, position);
                total = b.binary(BinaryOp::Mul, total, range);
                let clamped = b.binary(BinaryOp::Min, position, range);
                real_along_axis = b.select(inside, clamped, zero);
                let within = b.compare(CompareOp::Lt, position, range);
                inside = b.binary(BinaryOp::And, inside, within);
            }
            let rows = b.binary(BinaryOp::Mul, real, range);
            real = b.binary(BinaryOp::Add, rows, real_along_axis);
        }
        let padding_before = b.binary(BinaryOp::Sub, any, real);
        let as_padding = b.binary(BinaryOp::Add, total, padding_before);
        b.select(inside, real, as_padding)
    }

    /// A native query, as a constant where the launch's shape decides it.
    fn native(&self, b: &mut Builder, query: NativeQuery, dimension: u8) -> Value {
        let group_rank = if self.flat { 1 } else { self.variant.rank };
        let known = match (query, &b.kernel().required_group) {
            (NativeQuery::LocalId, _) if dimension >= group_rank => Some(0),
            (NativeQuery::LocalSize, _) if dimension >= group_rank => Some(1),
            (NativeQuery::LocalSize, Some(group)) if self.flat => Some(group.iter().product()),
            (NativeQuery::LocalSize, Some(group)) => {
                Some(native_extents(group)[usize::from(dimension)])
            }
            _ => None,
        };
        match known {
            Some(known) => b.constant(known),
            None => b.define(Scalar::U64, Op::Native(query, dimension)),
        }
    }
}

/// The coordinate on `axis` of a row-major `place` in a box of `axes` axes, each `extent` long.
/// The planner keeps the box under 2³², since GPUs divide `u64`s slowly.
fn unflatten(
    b: &mut Builder,
    place: Value,
    axis: u8,
    axes: u8,
    mut extent: impl FnMut(&mut Builder, u8) -> Value,
) -> Value {
    let mut id = b.cast(place, Scalar::U32);
    for faster in (axis.max(1)..axes).rev() {
        let size = extent(b, faster);
        let size = b.cast(size, Scalar::U32);
        id = b.binary(if faster == axis { BinaryOp::Rem } else { BinaryOp::Div }, id, size);
    }
    b.cast(id, Scalar::U64)
}
