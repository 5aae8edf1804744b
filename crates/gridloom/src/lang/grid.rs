//! Where an item is in its grid. On the host, it is the only item of a grid of one.

use gridloom_ir::{GridQuery, MAX_RANK, Op, Scalar, SubgroupQuery};
use gridloom_macros::device_fn;

use super::trace::num::Num;
use super::trace::tracer;

/// Refuses code that needs a grid where there is none.
pub(super) fn require_grid() {
    if !tracer::with(|tracer| tracer.has_grid) {
        tracer::refuse(
            "only a kernel has ids, groups and local memory; an array expression has none",
        );
    }
}

fn ask(query: GridQuery, axis: Num) -> Num {
    require_grid();
    match axis.integer().filter(|&axis| axis < MAX_RANK as i128) {
        Some(axis) if query == GridQuery::LocalSize => Num::size(Op::Grid(query, axis as u8)),
        Some(axis) => item_query(Scalar::U64, Op::Grid(query, axis as u8)),
        None => {
            tracer::refuse(format_args!(
                "a grid's axis must be the constant 0, or one up to {}",
                MAX_RANK - 1
            ));
            Num::Never
        }
    }
}

fn item_query(scalar: Scalar, op: Op) -> Num {
    require_grid();
    Num::define(scalar, [], |[]| op)
}

fn ask_subgroup(query: SubgroupQuery) -> Num {
    require_grid();
    Num::size(Op::Subgroup(query))
}

macro_rules! axis_queries {
    ($($(#[$doc:meta])* $name:ident: $query:ident, on the host $host:literal;)*) => {$(
        $(#[$doc])*
        ///
        #[doc = concat!("The axis is a constant; the last is the fastest. On the host this is ", $host, ".")]
        #[device_fn]
        #[traced(ask(GridQuery::$query))]
        pub fn $name(axis: usize) -> usize {
            let _ = axis;
            $host
        }
    )*};
}

axis_queries! {
    /// The item's position in the grid, the grid's offset included.
    global_id: GlobalId, on the host 0;
    /// The item's position in its group.
    local_id: LocalId, on the host 0;
    /// The position of the item's group, from zero whatever the grid's offset.
    group_id: GroupId, on the host 0;
    /// The grid's extent, without padding.
    global_size: Range, on the host 1;
    /// The grid's first [`global_id()`].
    global_offset: Offset, on the host 0;
    /// The group's extent.
    local_size: LocalSize, on the host 1;
    /// The number of groups.
    group_count: GroupCount, on the host 1;
}

macro_rules! subgroup_queries {
    ($($(#[$doc:meta])* $name:ident: $query:ident, on the host $host:literal;)*) => {$(
        $(#[$doc])*
        #[doc = concat!("On the host this is ", $host, ".")]
        #[device_fn]
        #[traced(ask_subgroup(SubgroupQuery::$query))]
        pub fn $name() -> usize {
            $host
        }
    )*};
}

subgroup_queries! {
    /// The item's position in its sub-group.
    lane_id: LaneId, on the host 0;
    /// The position of the item's sub-group in its group.
    subgroup_id: Id, on the host 0;
    /// The number of items in this sub-group. The last of a group may have fewer than the others.
    subgroup_size: Size, on the host 1;
    /// The number of sub-groups in the group.
    subgroup_count: Count, on the host 1;
}

/// The item's position in row-major order, from zero whatever the grid's offset. Items that pad the
/// grid come after all the others. On the host this is 0.
#[device_fn]
#[traced(item_query(Scalar::U64, Op::ItemNumber))]
pub fn global_linear_id() -> usize {
    0
}

/// False for the items that pad a grid to whole groups. On the host this is true.
#[device_fn]
#[traced(item_query(Scalar::Bool, Op::InRange))]
pub fn in_range() -> bool {
    true
}
