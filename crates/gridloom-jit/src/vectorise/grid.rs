//! The loops around the strips: over blocks of the grid, over regions, and over a block's rows.

use std::array;

use gridloom_ir::BinaryOp::{Add, Min, Mul, Sub};
use gridloom_ir::{CompareOp, Memory, NativeQuery, Op, Scalar};

use super::{Output, Strip, collectives};
use crate::Context;
use crate::machine::{Builder, Function, Kind, Label, Reg, Ty};
use crate::routine::{Input, Interface, MARGIN};
use crate::shape::Blocks;
use crate::tree::regions::Region;
use crate::tree::{Area, Forms, Node, Tree, Unit, interleave, width};

/// A region, and how it will run.
pub struct Plan {
    pub region: Region,
    pub forms: Forms,
    pub lanes: usize,
}

impl Plan {
    pub fn new(context: &Context<'_>, mut region: Region) -> Self {
        let mut forms = Forms::of(context, &region.tree, Unit::Strip);
        let lanes = width::choose(context, &region.tree, &forms);
        let overhangs = match context.shape.blocks {
            Blocks::Groups(group) => !group[0].is_multiple_of(lanes),
            Blocks::Tiles { row_alignment, .. } => lanes > row_alignment,
        };
        if overhangs {
            confine_to_row(&mut region.tree, context.shape.blocks);
        }
        if overhangs || lanes == 1 {
            forms =
                Forms::of(context, &region.tree, if lanes == 1 { Unit::Item } else { Unit::Strip });
        }
        Self { region, forms, lanes }
    }
}

/// Turns off the lanes of a row's last strip that lie beyond it.
fn confine_to_row(tree: &mut Tree, blocks: Blocks) {
    let (mut body, then) = (Vec::new(), std::mem::take(&mut tree.body));
    let mut native = |query| tree.define(&mut body, Scalar::U64, Op::Native(query, 0));
    let (id, end) = match blocks {
        Blocks::Groups(_) => (native(NativeQuery::LocalId), native(NativeQuery::LocalSize)),
        Blocks::Tiles { .. } => {
            let [id, groups, size] =
                [NativeQuery::GlobalId, NativeQuery::GroupCount, NativeQuery::LocalSize]
                    .map(native);
            (id, tree.define(&mut body, Scalar::U64, Op::Binary(Mul, groups, size)))
        }
    };
    let condition = tree.define(&mut body, Scalar::Bool, Op::Compare(CompareOp::Lt, id, end));
    body.push(Node::If { condition, then, otherwise: Vec::new(), usual: None });
    tree.body = body;
}

/// `next` is where a region names its successor.
pub fn generate(context: &Context<'_>, plans: &[Plan], next: Memory) -> (Function, Interface) {
    let mut b = Builder::new(context.target);
    b.reserve(MARGIN);
    let copies = match context.shape.group() {
        Some(group) if plans.len() > 1 => interleave::slots_per_scalar(group),
        _ => plans[0].lanes,
    };
    let array = |area: &Area| match *area {
        Area::Local(bytes) => Some(b.reserve(bytes)),
        Area::Private(bytes) => Some(b.reserve(bytes.saturating_mul(copies))),
        _ => None,
    };
    let arrays = context.memories.regions.iter().map(array).collect();
    let mut out = Output { b, interface: Interface::default(), words: Default::default(), arrays };

    let initial = Input::OF_EACH_CALL.map(|input| (Kind::Integer, out.input(input)));
    let (head, carried) = out.b.begin_loop(&[], &initial);
    let (block, left) = ([carried[0], carried[1], carried[2]], carried[3]);
    run_regions(context, &mut out, plans, block, next);

    let (done, left) = (out.b.label(), out.b.binary_with(Sub, Ty::U64, left, 1));
    let goes_on = out.b.compare_with(CompareOp::Ne, Ty::U64, left, 0);
    out.b.jump_unless(goes_on, done);
    let [x, y, z] = following(&mut out, block);
    out.b.jump(head, &[x, y, z, left]);
    out.b.end_loop();
    out.b.place(done);
    (out.b.finish(), out.interface)
}

/// The position of the next block, counting along dimension 0 first.
fn following(out: &mut Output, block: [Reg; 3]) -> [Reg; 3] {
    let (zero, mut carry) = (out.b.number(Ty::U64, 0), out.b.number(Ty::U64, 1));
    array::from_fn(|dimension| {
        let (next, end) = (
            out.b.binary(Add, Ty::U64, block[dimension], carry),
            out.input(Input::Blocks(dimension)),
        );
        carry = out.b.compare(CompareOp::Eq, Ty::U64, next, end);
        out.b.select(Ty::U64, carry, zero, next)
    })
}

/// Each region runs if the one before has named it. Those that can be gone back to are in a loop.
fn run_regions(
    context: &Context<'_>,
    out: &mut Output,
    plans: &[Plan],
    block: [Reg; 3],
    named: Memory,
) {
    let goes_back = |(number, plan): (usize, &Plan)| {
        plan.region.successors.first().copied().filter(|&to| to <= number)
    };
    let first_repeated = plans.iter().enumerate().filter_map(goes_back).min();
    let (zero, mut head) = (out.b.number(Ty::U32, 0), None);
    let next = out.b.variable(zero);
    for (number, plan) in plans.iter().enumerate() {
        if first_repeated == Some(number) {
            head = Some(out.b.begin_loop(&[next], &[]).0);
        }
        let (skip, is_next) =
            (out.b.label(), out.b.compare_with(CompareOp::Eq, Ty::U32, out.b.get(next), number));
        out.b.jump_unless(is_next, skip);
        if let (Some(exchange), Some(group)) = (plan.region.exchange, context.shape.group()) {
            collectives::exchange(out, exchange, group.iter().product());
        }
        run_strips(context, out, plan, block);
        let successor = match plan.region.successors[..] {
            [only] => out.b.number(Ty::U32, only),
            _ => {
                let named = out.start_of(named);
                out.b.load(Ty::U32, named)
            }
        };
        out.b.set(next, successor);
        out.b.place(skip);
    }
    if let Some(head) = head {
        let (done, goes_on) = (
            out.b.label(),
            out.b.compare_with(CompareOp::Lt, Ty::U32, out.b.get(next), plans.len()),
        );
        out.b.jump_unless(goes_on, done);
        out.b.jump(head, &[]);
        out.b.end_loop();
        out.b.place(done);
    }
    out.b.end_variable(next);
}

fn run_strips(context: &Context<'_>, out: &mut Output, plan: &Plan, block: [Reg; 3]) {
    let (tree, zero, when_mask_is_empty) =
        (&plan.region.tree, out.b.number(Ty::U64, 0), out.b.label());
    let mut strip = Strip {
        context,
        out,
        tree,
        forms: &plan.forms,
        lanes: plan.lanes,
        ids: [[zero; 3]; 5],
        known: vec![Default::default(); tree.types.len()],
        active: None,
        when_mask_is_empty,
        destinations: vec![None; tree.labels as usize],
        divergent: Vec::new(),
        counters: Vec::new(),
        versioning_depth: 0,
        may_speculate: true,
        is_speculating: false,
    };
    strip.block(&tree.prologue);
    let loops = [2, 1, 0].map(|dimension| strip.begin_dimension(dimension, block[dimension]));
    strip.when_mask_is_empty = strip.out.b.label();
    strip.block(&tree.body);
    let Strip { when_mask_is_empty, .. } = strip;
    out.b.place(when_mask_is_empty);
    for (count, step, end) in loops.into_iter().rev().flatten() {
        out.b.end_count(count, step, end);
    }
}

impl Strip<'_> {
    /// Finds the ids along a dimension, in a loop if it needs one. Gives that with its step and end.
    fn begin_dimension(
        &mut self,
        dimension: usize,
        block: Reg,
    ) -> Option<((Label, Reg), usize, Reg)> {
        let (out, step) = (&mut *self.out, if dimension == 0 { self.lanes } else { 1 });
        let (zero, groups) = (out.b.number(Ty::U64, 0), out.input(Input::Groups(dimension)));
        let (count, end, ids) = match self.context.shape.blocks {
            Blocks::Groups(group) => {
                let size = out.b.number(Ty::U64, group[dimension]);
                let origin = out.b.binary(Mul, Ty::U64, block, size);
                let count = (group[dimension] > step).then(|| out.b.begin_count(zero));
                let local = count.map_or(zero, |(_, counter)| counter);
                (
                    count,
                    size,
                    [out.b.binary(Add, Ty::U64, origin, local), local, block, size, groups],
                )
            }
            Blocks::Tiles { is_tall, .. } => {
                let (size, mut count, mut end) =
                    (out.input(Input::GroupSize(dimension)), None, zero);
                if dimension == 0 || (dimension == 1 && is_tall) {
                    let extent = out.input(Input::TileExtent(dimension));
                    let (origin, items) = (
                        out.b.binary(Mul, Ty::U64, block, extent),
                        out.b.binary(Mul, Ty::U64, groups, size),
                    );
                    end = out.b.binary(Add, Ty::U64, origin, extent);
                    end = out.b.binary(Min, Ty::U64, end, items);
                    count = Some(out.b.begin_count(origin));
                }
                // A kernel that runs in tiles asks for a local or a group id only in groups of 1.
                let global = count.map_or(block, |(_, counter)| counter);
                (count, end, [global, zero, global, size, groups])
            }
        };
        for (query, id) in ids.into_iter().enumerate() {
            self.ids[query][dimension] = id;
        }
        count.map(|count| (count, step, end))
    }
}
