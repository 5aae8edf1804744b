//! Which items a kernel can tell apart. Those that it cannot all do the same work on the same data.

use rustc_hash::FxHashSet;

use crate::rewrite::Table;
use crate::{
    Access, Address, Collective, GridQuery, Kernel, MAX_RANK, Memory, Op, ParamId, ParamKind, Stmt,
    SubgroupQuery, walk,
};

/// What a simplified source kernel knows of an item's position, by axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DistinctItems {
    /// Whether it can tell the items of a group apart.
    pub within_groups: [bool; MAX_RANK],
    /// Whether it can tell groups apart.
    pub between_groups: [bool; MAX_RANK],
    /// A buffer in which it may write what it reads, other than atomically. Items that it cannot
    /// tell apart race there.
    pub updated: Option<ParamId>,
}

impl DistinctItems {
    /// Looks through a kernel.
    pub fn of(kernel: &Kernel) -> Self {
        let mut used = FxHashSet::default();
        walk(&kernel.body, &mut |statement| used.extend(statement.operands()));
        let mut this = Self { updated: updated_buffer(kernel), ..Self::default() };
        walk(&kernel.body, &mut |statement| {
            let Stmt::Let(value, op) = *statement else { return };
            let (axes, within, between) = match op {
                _ if !used.contains(&value) => return,
                Op::Grid(GridQuery::GlobalId, axis) => (axis..axis + 1, true, true),
                Op::Grid(GridQuery::LocalId, axis) => (axis..axis + 1, true, false),
                Op::Grid(GridQuery::GroupId, axis) => (axis..axis + 1, false, true),
                // An atomic can hand out tickets.
                Op::ItemNumber | Op::Atomic(..) | Op::CompareExchange(..) => {
                    (0..MAX_RANK as u8, true, true)
                }
                Op::Subgroup(SubgroupQuery::LaneId | SubgroupQuery::Id)
                | Op::Collective(
                    _,
                    Collective::InclusiveScan(_) | Collective::ExclusiveScan(_),
                    _,
                ) => (0..MAX_RANK as u8, true, false),
                _ => return,
            };
            for axis in axes.map(usize::from) {
                this.within_groups[axis] |= within;
                this.between_groups[axis] |= between;
            }
        });
        this
    }
}

fn updated_buffer(kernel: &Kernel) -> Option<ParamId> {
    let (mut loads, mut stores) = (FxHashSet::default(), FxHashSet::default());
    let definitions = Table::definitions(&kernel.body);
    walk(&kernel.body, &mut |statement| {
        if let Some((Address { memory: Memory::Param(id), index, .. }, ty)) =
            statement.access(kernel)
            && matches!(kernel.param(id).kind, ParamKind::Buffer { access: Access::ReadWrite, .. })
            && !statement.is_atomic()
        {
            let byte = definitions.integer(index).map(|index| index * ty.size() as i128);
            let accesses = if statement.results().is_empty() { &mut stores } else { &mut loads };
            accesses.insert((id, byte));
        }
    });
    let is_read = |(id, byte): &(ParamId, Option<i128>)| match byte {
        Some(_) => loads.contains(&(*id, *byte)) || loads.contains(&(*id, None)),
        None => loads.iter().any(|(other, _)| other == id),
    };
    stores.into_iter().filter(is_read).map(|(id, _)| id).min()
}
