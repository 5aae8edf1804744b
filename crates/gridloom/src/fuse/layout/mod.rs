//! Spreads the axes of a kernel over groups, items, copies of its code and loops.

pub(super) mod elementwise;
pub(super) mod reduction;
pub(super) mod tuning;

use smallvec::SmallVec;

use self::elementwise::{Axes, Spread, Tiler, extent_of};
use self::tuning::{SHORT_AXIS, Tuning, floor_power_of_two};
use super::key::Role;
use super::schedule::index::{Affine, Var, Vars};
use super::schedule::kernel::Draft;
use crate::launch::Grid;

/// The most statements in a kernel after unrolling.
const MOST_UNROLLED_CODE: usize = 4096;

pub(crate) struct Level {
    /// An axis that every index walks as one with its successor is left out, and its extent is
    /// multiplied into the successor's.
    pub(crate) axes: Axes,
    pub(crate) role: Role,
}

pub(crate) struct Layout {
    /// The sweeps first, under the same numbers, and then the output's levels.
    pub(crate) levels: SmallVec<[Level; 3]>,
    /// The sweep or loop that the stores lie inside.
    pub(crate) store_level: Option<usize>,
    pub(crate) group: usize,
    pub(crate) grid: Grid,
}

pub(crate) fn lay_out(draft: &Draft<'_>, vars: &Vars, tuning: Tuning) -> Layout {
    let indices = draft.indices(vars);
    let (sweeps, writes_rows) = (&draft.expansion.sweeps, draft.expansion.writes_rows);
    let serial = |axes| Level { axes, role: Role::Loop };
    let mut levels: SmallVec<[Level; 3]> =
        sweeps.iter().map(|sweep| serial(merge(&sweep.axes, vars, &indices))).collect();
    let mut store_level = writes_rows.then_some(0);
    let mut outer =
        merge(&draft.axes[..draft.axes.len() - usize::from(writes_rows)], vars, &indices);

    // Which chunk is swept must be the same for a whole group.
    let chunk = sweeps.first().and_then(|sweep| sweep.chunk.as_ref());
    let chunk_axes = chunk.map(|(_, which)| vars.axes_of(which)).unwrap_or_default();
    let per_group =
        outer.iter().rposition(|axis| chunk_axes.contains(&axis.0)).map_or(0, |i| i + 1);

    let shared = sweeps.iter().position(|sweep| sweep.cooperative);
    if tuning.lockstep && shared.is_none() && !writes_rows {
        let short = split_off_short_axes(&mut outer, per_group);
        if !short.is_empty() {
            store_level = Some(levels.len());
            levels.push(serial(short));
        }
    }

    let mut most_copies = MOST_UNROLLED_CODE / draft.expansion.code.max(1);
    for (number, level) in levels.iter_mut().enumerate().rev() {
        let extent = extent_of(&level.axes);
        let is_whole = sweeps.get(number).is_none_or(|sweep| sweep.chunk.is_none());
        if is_whole && extent <= SHORT_AXIS.min(most_copies) {
            level.role = Role::Unrolled(extent);
            most_copies /= extent;
        }
    }

    let tiler = |copies| Tiler { draft, vars, tuning, most_copies: floor_power_of_two(copies) };
    let sharing = match (shared, levels.first()) {
        (Some(level), _) => {
            Some((level, tiler(most_copies).share(&levels[level].axes, &mut outer, per_group)))
        }
        (None, Some(Level { axes, role })) if writes_rows => tiler(most_copies * role.copies())
            .share_short_rows(axes, &outer)
            .map(|sharing| (0, sharing)),
        _ => None,
    };
    let (group, grid);
    let mut outer_role = Role::Groups;
    if let Some((level, sharing)) = sharing {
        (levels[level].role, outer_role) = (sharing.sweep, sharing.outer);
        (group, grid) = (sharing.group, sharing.grid);
        levels.extend(sharing.columns.map(|axes| Level { axes, role: Role::Lines { axis: 1 } }));
    } else {
        if chunk.is_some() || sweeps.len() == 1 && levels[0].role == Role::Loop {
            levels[0].role = tiler(most_copies).in_strides();
            most_copies /= levels[0].role.copies();
        }
        let spreads = tiler(most_copies).spread_over_items(&mut outer, per_group);
        let rows = (!outer.is_empty()).then(|| (extent_of(&outer), 1));
        let (mut range, mut items): (SmallVec<[usize; 3]>, SmallVec<[usize; 3]>) =
            rows.into_iter().unzip();
        for Spread { axes, tile, group } in spreads {
            let axis = range.len() as u8;
            range.push(extent_of(&axes).div_ceil(tile.copies).next_multiple_of(group));
            items.push(group);
            levels.push(Level { axes, role: Role::Items { tile, axis } });
        }
        (group, grid) = (items.iter().product(), grid_of(&range, &items));
    }
    if !outer.is_empty() {
        levels.push(Level { axes: outer, role: outer_role });
    }
    Layout { levels, store_level, group, grid }
}

fn grid_of(range: &[usize], group: &[usize]) -> Grid {
    match *range {
        [x] => Grid::new(x).group(group[0]),
        [y, x] => Grid::new([y, x]).group([group[0], group[1]]),
        _ => Grid::new([range[0], range[1], range[2]]).group([group[0], group[1], group[2]]),
    }
}

fn merge(axes: &[Var], vars: &Vars, indices: &[&Affine]) -> Axes {
    let mut merged = Axes::new();
    for &axis in axes {
        let mut extent = vars[axis].extent;
        if let Some(&(previous, previous_extent)) = merged.last() {
            let run_on = |index: &&Affine| {
                index.coefficient(axis).checked_mul(extent as i64)
                    == Some(index.coefficient(previous))
            };
            if indices.iter().all(run_on) {
                merged.pop();
                extent *= previous_extent;
            }
        }
        merged.push((axis, extent));
    }
    merged
}

/// Takes the trailing axes that are too short to fill SIMD lanes, leaving one to spread over them.
fn split_off_short_axes(axes: &mut Axes, fixed: usize) -> Axes {
    let mut splits =
        (fixed + 1..axes.len()).filter(|&first| extent_of(&axes[first..]) < SHORT_AXIS);
    let first = splits.next().unwrap_or(axes.len());
    axes.drain(first..).collect()
}
