//! Chooses the kernels that write a node, by growing one for each [`Piece`] that might pay.
//!
//! Growing a kernel changes nothing, so those that lose are simply dropped.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::expand::{Definition, Expander, Expansion, Goal, Row};
use super::index::VarList;
use super::piece::{Piece, PieceIndices};
use crate::fuse::layout::tuning::{SHORT_AXIS, SMALL_KERNEL, Tuning};
use crate::fuse::lower::{NodeId, Op};

/// The most parts of a join that one kernel writes.
const MOST_PARTS: usize = 16;

/// The fewest elements that repay another launch, or longer code.
const LARGE_PIECE: usize = 4 * SMALL_KERNEL;

/// A kernel whose work is settled, but not its memory.
pub(super) struct Draft {
    piece: Piece,
    pub(super) indices: PieceIndices,
    pub(super) expansion: Expansion,
    /// The nodes that it writes, with each one's first instance. The highest comes first.
    pub(super) outputs: SmallVec<[(NodeId, usize); 2]>,
}

pub(super) struct Drafter<'a> {
    pub(super) expander: Expander<'a>,
    pub(super) tuning: Tuning,
}

impl Drafter<'_> {
    /// The kernels for the first of `nodes`, which may write the others too.
    ///
    /// A kernel for which `is_in_place` holds is neither split nor tiled.
    pub(super) fn drafts(
        &mut self,
        nodes: &[NodeId],
        is_in_place: impl Fn(&Draft) -> bool,
    ) -> SmallVec<[Draft; 1]> {
        let (pieces, nodes) = match self.parts(nodes[0]) {
            Some(parts) => (parts, &nodes[..1]),
            None => (vec![Piece::whole(&self.expander.graph[nodes[0]].shape)], nodes),
        };
        let mut drafts = SmallVec::new();
        for piece in pieces {
            let plain = self.grow(nodes, piece);
            if plain.piece.len() < LARGE_PIECE
                || !plain.expansion.loops.is_empty()
                || is_in_place(&plain)
            {
                drafts.push(plain);
                continue;
            }
            for draft in self.split(&plain).unwrap_or_else(|| smallvec![plain]) {
                drafts.push(self.tiled(&draft).unwrap_or(draft));
            }
        }
        drafts
    }

    /// The pieces of a join, unless it is so small that one launch costs less.
    fn parts(&self, id: NodeId) -> Option<Vec<Piece>> {
        let (graph, budget) = (self.expander.graph, self.expander.budget);
        let Op::Join { axis } = graph[id].op else { return None };
        let most = budget.most_operands().clamp(1, MOST_PARTS);
        let parts = Piece::parts(graph, &graph[id], axis, most);
        (graph[id].is_standalone() || parts.len() == 1 || graph[id].len >= LARGE_PIECE)
            .then_some(parts)
    }

    fn grow(&mut self, nodes: &[NodeId], piece: Piece) -> Draft {
        let mut indices = piece.cover(&self.expander.graph[nodes[0]].shape, self.expander.vars);
        let row = self.scanned_row(nodes[0], &mut indices.axes);
        let nodes = if row.is_some() { &nodes[..1] } else { nodes };
        let goal = Goal { axes: &indices.axes, nodes, places: &indices.places };
        let expansion = self.expander.expand(&goal, row);
        let outputs = nodes.iter().copied().zip((0..).step_by(indices.places.len()));
        let is_computed = |&(_, first): &(_, usize)| {
            !matches!(expansion.instances[first].definition, Definition::Stored)
        };
        Draft { outputs: outputs.filter(is_computed).collect(), piece, indices, expansion }
    }

    /// A kernel that writes another piece of the same nodes, unless it would need more stored.
    fn grow_like(&mut self, model: &Draft, piece: Piece) -> Option<Draft> {
        let nodes: SmallVec<[_; 2]> = model.outputs.iter().map(|output| output.0).collect();
        let draft = self.grow(&nodes, piece);
        let is_alike =
            draft.outputs.len() == nodes.len() && draft.reads().is_subset(&model.reads());
        is_alike.then_some(draft)
    }

    /// For a scan, moves the scanned axis last. A split scan also gains an axis that counts chunks,
    /// at the position which that axis has in the array of chunk totals.
    fn scanned_row(&mut self, id: NodeId, axes: &mut VarList) -> Option<Row> {
        let node = &self.expander.graph[id];
        let Op::Scan(scan) = &node.op else { return None };
        let earlier = node.shape[..scan.axis].iter().filter(|&&extent| extent > 1).count();
        let scanned = axes.remove(earlier);
        let chunk = scan.split.map(|split| {
            let which = self.expander.vars.axes(&[node.shape[scan.axis].div_ceil(split.chunk)])[0];
            axes.insert(split.axis.min(axes.len()), which);
            (split.chunk, which.into())
        });
        axes.push(scanned);
        Some(Row { cooperative: scan.cooperative, chunk })
    }

    /// Splits off the columns on either side of the longest stretch that has no seam.
    fn split(&mut self, plain: &Draft) -> Option<SmallVec<[Draft; 3]>> {
        if !self.tuning.splits_at_seams() {
            return None;
        }
        let axis = plain.indices.along.iter().rposition(Option::is_some)?;
        let (var, extent) = (plain.indices.along[axis]?, plain.piece.ranges[axis].len());
        let seams = plain.expansion.seams.iter().filter_map(|seam| seam.along(var, extent));
        let mut cuts: Vec<usize> = seams.chain([0, extent]).collect();
        cuts.sort_unstable();
        let &[start, end] = cuts.array_windows().max_by_key(|[start, end]| end - start)?;
        let pays = (extent / 2).max(SHORT_AXIS) <= end - start && end - start < extent;
        if !pays {
            return None;
        }
        let parts = [start..end, 0..start, end..extent].into_iter().filter(|part| !part.is_empty());
        parts.map(|part| self.grow_like(plain, plain.piece.narrowed(axis, part))).collect()
    }

    /// Gives each item several neighbours, along the axis on which they share the most work.
    fn tiled(&mut self, plain: &Draft) -> Option<Draft> {
        let has_neighbours = plain.expansion.instances.iter().any(|it| it.sibling.is_some());
        let last = plain.indices.along.iter().rposition(Option::is_some)?;
        let copies = self.tuning.stencil_rows(plain.piece.len(), plain.expansion.code);
        if copies == 1 || !has_neighbours || plain.piece.len() < LARGE_PIECE {
            return None;
        }
        let (ranges, shortest) = (&plain.piece.ranges, self.tuning.shortest_tiled_row());
        let row = |axis: usize| ranges[axis + 1..].iter().map(|it| it.len()).product::<usize>();
        let long_axes =
            (0..last).filter(|&axis| ranges[axis].len() >= 4 * copies && row(axis) >= shortest);
        let tiled = long_axes.filter_map(|axis| {
            let mut piece = plain.piece.clone();
            piece.tile = Some((axis, copies));
            self.grow_like(plain, piece)
        });
        let best = tiled.min_by_key(|draft| draft.loads());
        // The longer code must save at least an eighth of the loads.
        best.filter(|best| 8 * best.loads() <= 7 * copies * plain.loads())
    }
}

impl Draft {
    /// The nodes that earlier kernels must store.
    fn reads(&self) -> FxHashSet<NodeId> {
        let instances = self.expansion.instances.iter();
        let stored = instances.filter(|it| it.used && matches!(it.definition, Definition::Stored));
        stored.map(|it| it.node).collect()
    }

    /// The loads of one item, but for those that are the same in all items.
    fn loads(&self) -> usize {
        let moving = self.expansion.instances.iter().filter(|it| !it.index.terms.is_empty());
        moving.filter(|it| matches!(it.definition, Definition::Leaf | Definition::Stored)).count()
    }
}
