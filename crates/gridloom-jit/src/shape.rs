//! What a routine may assume of the launches that it serves. Sizes are left out where they can be,
//! so that new ones seldom compile anything.

use std::array;

use gridloom_ir::{Hidden, Kernel, Memory, NativeQuery, Op, Param, ParamId, ParamKind, Stmt, walk};

use crate::Launch;
use crate::tree::is_extent;

/// The items in a sub-group, as on the commonest GPUs.
pub const SUBGROUP_WIDTH: usize = 32;

/// The most items in a strip, so that a general register has a bit for each.
pub const MOST_LANES: usize = 64;

/// The bound on a small launch's extents and bytes, which lets indices be computed in 32 bits.
pub const SMALL: usize = 1 << 30;

/// Buffers of this size together do not stay in the cache.
const CACHE_BYTES: usize = 4 << 20;

/// A buffer up to this size stays in the cache, however large the others are.
const ALWAYS_CACHED_BYTES: usize = 8 << 10;

/// Launches with up to this many uncached buffers get the same prefetch distance.
const FEW_STREAMS: usize = 16;

/// The items in a tile, unless each is a lot of work.
const TILE_ITEMS: usize = 1024;

/// The boxes of items that a grid is cut into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    /// Groups of this shape, for a kernel that can tell them apart.
    Groups([usize; 3]),
    /// Boxes of any size, whose width is a multiple of a strip's unless they end the row.
    Tiles {
        /// The widest strip, a power of two, that divides the length of a row of the grid.
        row_alignment: usize,
        /// Whether a tile may have several rows.
        is_tall: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub blocks: Blocks,
    /// The widest strip that a row has work for: a power of two.
    pub row: usize,
    pub has_32_bit_indices: bool,
    /// A bit for each parameter, modulo 64, that is a buffer which will not be in the cache.
    uncached_buffers: u64,
    /// The number of uncached buffers, rounded up to a power of two.
    pub streams: usize,
}

/// The facts about a kernel that decide the shape of each of its launches.
pub struct KernelFacts {
    cooperates: bool,
    /// For each dimension, whether the kernel asks for a local or a group id.
    reads_group_ids: [bool; 3],
    has_loops: bool,
    /// The parameter with the number of items that have work, along each dimension.
    ranges: [Option<ParamId>; 3],
    private_bytes: usize,
}

impl KernelFacts {
    pub fn of(kernel: &Kernel) -> Self {
        let cooperates = gridloom_ir::analysis::cooperates(kernel);
        let (mut reads_group_ids, mut has_loops, mut ids) = ([false; 3], false, Vec::new());
        let (mut numbers, mut ranges) = (Vec::new(), [None; 3]);
        walk(&kernel.body, &mut |statement| match *statement {
            Stmt::Let(_, Op::Native(NativeQuery::LocalId | NativeQuery::GroupId, dimension)) => {
                reads_group_ids[usize::from(dimension)] = true
            }
            Stmt::Loop { .. } | Stmt::For { .. } => has_loops = true,
            Stmt::Let(value, Op::Native(NativeQuery::GlobalId, dimension)) => {
                ids.push((value, usize::from(dimension)))
            }
            Stmt::Let(value, Op::Param(id, _))
                if matches!(kernel.param(id).hidden, Some(Hidden::Range(_))) =>
            {
                numbers.push((value, id))
            }
            Stmt::Let(_, Op::Compare(_, a, b)) => {
                if let (Some(id), Some(range)) =
                    (ids.iter().find(|it| it.0 == a), numbers.iter().find(|it| it.0 == b))
                {
                    ranges[id.1].get_or_insert(range.1);
                }
            }
            _ => {}
        });
        Self {
            cooperates,
            reads_group_ids,
            has_loops,
            ranges,
            private_bytes: kernel.private_bytes(),
        }
    }

    /// The items along a dimension that are likely to have work.
    pub fn items_in_range(&self, launch: &impl Launch, dimension: usize) -> usize {
        let all = launch.groups()[dimension] * launch.group()[dimension];
        self.ranges[dimension].map_or(all, |range| all.min(launch.number(range, 0, 8) as usize))
    }

    pub fn shape(&self, kernel: &Kernel, launch: &impl Launch) -> Shape {
        let (group, groups) = (launch.group(), launch.groups());
        let items: [usize; 3] = array::from_fn(|dimension| group[dimension] * groups[dimension]);
        let by_groups = self.cooperates
            || (0..3).any(|dimension| self.reads_group_ids[dimension] && group[dimension] > 1);
        let blocks = match by_groups {
            true => Blocks::Groups(group),
            false => Blocks::Tiles {
                row_alignment: 1 << (items[0] | MOST_LANES).trailing_zeros(),
                is_tall: group[1] > 1,
            },
        };
        // A group with several rows is how a launch asks for locality in 2-D.
        let widest = match blocks {
            Blocks::Groups(_) => group[0],
            Blocks::Tiles { .. } => TILE_ITEMS / group[1],
        };
        let widest = if by_groups { widest } else { widest.max(MOST_LANES / 4) };
        let fits_32_bits = |(id, param): (u32, &Param)| match param.kind {
            ParamKind::Value(_) => {
                !is_extent(param.hidden) || launch.number(ParamId(id), 0, 8) <= SMALL as u64
            }
            _ => launch.bytes(ParamId(id)) < SMALL,
        };
        let sizes = || (0..kernel.params.len() as u32).map(|id| (id, launch.bytes(ParamId(id))));
        let (mut uncached_buffers, mut streams) = (0, 0usize);
        let total = sizes().fold(0usize, |total, (_, bytes)| total.saturating_add(bytes));
        if total > CACHE_BYTES {
            for (id, _) in sizes().filter(|&(_, bytes)| {
                bytes > ALWAYS_CACHED_BYTES.max(total / 8 / kernel.params.len())
            }) {
                (uncached_buffers, streams) = (uncached_buffers | 1 << (id % 64), streams + 1);
            }
        }
        Shape {
            blocks,
            row: self.items_in_range(launch, 0).min(widest).min(MOST_LANES).next_power_of_two(),
            uncached_buffers,
            streams: streams.next_power_of_two().max(FEW_STREAMS),
            has_32_bit_indices: items.iter().all(|&items| items <= SMALL)
                && self.private_bytes < SMALL / 2048
                && (0..).zip(&kernel.params).all(fits_32_bits),
        }
    }

    /// The extent of a block, for strips of this many `lanes`.
    pub fn block(
        &self,
        shape: &Shape,
        launch: &impl Launch,
        lanes: usize,
        threads: usize,
    ) -> [usize; 3] {
        if let Blocks::Groups(group) = shape.blocks {
            return group;
        }
        let (height, mut items) = (launch.group()[1], TILE_ITEMS);
        if self.has_loops && threads > 1 {
            // A few items may be a lot of work, of which every thread should get some.
            let items_in_range: usize =
                (0..3).map(|dimension| self.items_in_range(launch, dimension)).product();
            items = items.min(items_in_range.div_ceil(4 * threads));
        }
        let width = (items / height).max(1).next_multiple_of(lanes);
        [
            width,
            height.min(items.div_ceil(width.min(self.items_in_range(launch, 0)).max(1))).max(1),
            1,
        ]
    }
}

impl Shape {
    pub fn is_uncached(&self, memory: Memory) -> bool {
        matches!(memory, Memory::Param(ParamId(id)) if self.uncached_buffers >> (id % 64) & 1 == 1)
    }

    pub fn group(&self) -> Option<[usize; 3]> {
        if let Blocks::Groups(group) = self.blocks { Some(group) } else { None }
    }
}
