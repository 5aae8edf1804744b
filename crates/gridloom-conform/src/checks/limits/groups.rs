//! The sizes of a launch and of its groups.

use cl3::device::*;
use cl3::kernel::*;

use crate::checks::prelude::*;

/// Each item posts its place in the range, and takes that of the opposite item of its group.
const EXCHANGE: &str = "
    #define PLACE(id) ((id(2) * get_global_size(1) + id(1)) * get_global_size(0) + id(0))
    #define OWN(axis) (get_global_id(axis) - get_global_offset(axis))
    #define OPPOSITE(axis) (OWN(axis) + get_local_size(axis) - 1 - 2 * get_local_id(axis))
    kernel void check(global uint *posted, global uint *taken) {
        posted[PLACE(OWN)] = PLACE(OWN);
        barrier(CLK_GLOBAL_MEM_FENCE);
        taken[PLACE(OWN)] = posted[PLACE(OPPOSITE)];
    }";

/// For launches that should be refused: it does no harm if one is not.
const HARMLESS: &str = "kernel void check(global uint *out) { *out = 1; }";

/// Expects two groups of this size along each axis to run, and to meet at a barrier.
fn exchanges(rig: &Rig, group: [usize; 3]) -> Finding {
    let range @ [width, height, depth] = group.map(|size| 2 * size);
    let items = width * height * depth;
    let (posted, taken) = (rig.zeros(items)?, rig.zeros(items)?);
    let kernel = rig.kernel(EXCHANGE, &[Data(posted), Data(taken)])?;
    rig.launch(kernel, &Grid::of(&range).in_groups(&group).starting_at(&[3, 2, 1]))?;
    let expected = (0..items).map(|place| {
        let id = [place % width, place / width % height, place / width / height];
        let [x, y, z] = [0, 1, 2]
            .map(|axis| (id[axis] / group[axis] + 1) * group[axis] - 1 - id[axis] % group[axis]);
        ((z * height + y) * width + x) as u32
    });
    rig.holds(taken, &Vec::from_iter(expected))
}

fn exchanges_along(rig: &Rig, axis: usize) -> Finding {
    let mut group = [1; 3];
    group[axis] = rig.axis_limits()?[axis].min(rig.group_limit(rig.kernel(EXCHANGE, &[])?)?);
    exchanges(rig, group)
}

fn harmless(rig: &Rig) -> Finding<&Kernel> {
    rig.kernel(HARMLESS, &[Data(rig.zeros(1)?)])
}

/// A kernel that requires the largest group up to 4 wide, and writes the size that it gets.
fn requiring(rig: &Rig) -> Finding<(&Kernel, &Memory, usize)> {
    let size = rig.dividing_group(harmless(rig)?, &[4])?[0];
    let source = format!(
        "__attribute__((reqd_work_group_size({size}, 1, 1)))
        kernel void check(global uint *out) {{ out[get_global_id(0)] = get_local_size(0); }}"
    );
    let out = rig.zeros(8)?;
    Ok((rig.kernel(&source, &[Data(out)])?, out, size))
}

/// Expects `launch`, given no group size, to use the one that the kernel requires.
pub fn implies_required_size(rig: &Rig, launch: impl Fn(&Kernel, &Grid) -> Finding) -> Finding {
    let (kernel, out, size) = requiring(rig)?;
    match launch(kernel, &Grid::of(&[8])) {
        Ok(()) => rig.holds(out, &[size as u32; 8]),
        // The specification long asked for this error.
        error => refused(CL_INVALID_WORK_GROUP_SIZE, error),
    }
}

fn need_larger_groups(size: usize) -> Finding {
    need(size > 1, "the device's groups have one item")
}

written!(
    /// A group may be as wide as the first axis's limit and CL_KERNEL_WORK_GROUP_SIZE allow.
    fn widest(rig: &Rig) -> Finding {
        exchanges_along(rig, 0)
    }

    /// A group may be as high as the second axis's limit and CL_KERNEL_WORK_GROUP_SIZE allow.
    fn highest(rig: &Rig) -> Finding {
        exchanges_along(rig, 1)
    }

    /// A group may be as deep as the third axis's limit and CL_KERNEL_WORK_GROUP_SIZE allow.
    fn deepest(rig: &Rig) -> Finding {
        exchanges_along(rig, 2)
    }

    /// A group may spread CL_KERNEL_WORK_GROUP_SIZE items over all three axes.
    fn solid(rig: &Rig) -> Finding {
        let kernel = rig.kernel(EXCHANGE, &[])?;
        let group = rig.dividing_group(kernel, &[2, 2])?;
        let depth = rig.group_limit(kernel)? / (group[0] * group[1]);
        exchanges(rig, [group[0], group[1], depth.min(rig.axis_limits()?[2])])
    }

    /// With no group size given, the driver chooses one, and every item runs.
    fn chosen(rig: &Rig) -> Finding {
        let (posted, taken) = (rig.zeros(96)?, rig.zeros(96)?);
        rig.launch(rig.kernel(EXCHANGE, &[Data(posted), Data(taken)])?, &Grid::of(&[96]))?;
        rig.holds(posted, &Vec::from_iter(0..96u32))
    }

    /// A kernel's group limit is from 1 to the device's, and its preferred multiple is at least 1.
    fn kernel_limits(rig: &Rig) -> Finding {
        let (kernel, most) = (harmless(rig)?, rig.limit(CL_DEVICE_MAX_WORK_GROUP_SIZE)?);
        let limit = rig.group_limit(kernel)?;
        expect((1..=most).contains(&limit), format!("a limit from 1 to {most}"), limit)?;
        let multiple = rig.ask_group(kernel, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
        at_least("the preferred multiple", 1usize, multiple.one()?)
    }

    /// A launch may have CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS axes.
    fn highest_rank(rig: &Rig) -> Finding {
        let (ones, out) = (vec![1; rig.limit(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)?], rig.zeros(1)?);
        rig.launch(rig.kernel(HARMLESS, &[Data(out)])?, &Grid::of(&ones).in_groups(&ones))?;
        rig.holds(out, &[1u32])
    }

    /// A launch with no axes, or more than the device has, gives CL_INVALID_WORK_DIMENSION.
    fn bad_rank(rig: &Rig) -> Finding {
        let kernel = harmless(rig)?;
        let grid = Grid::of(&vec![1; rig.limit(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)? + 1]);
        refused(CL_INVALID_WORK_DIMENSION, rig.launch(kernel, &grid))?;
        refused(CL_INVALID_WORK_DIMENSION, rig.launch(kernel, &Grid { rank: 0, ..grid }))
    }

    /// An empty range does nothing from OpenCL 2.1 on, and before that gives
    /// CL_INVALID_GLOBAL_WORK_SIZE.
    fn empty_range(rig: &Rig) -> Finding {
        let out = rig.zeros(1)?;
        let launch = rig.launch(rig.kernel(HARMLESS, &[Data(out)])?, &Grid::of(&[0]));
        if rig.version()? < [2, 1] {
            return refused(CL_INVALID_GLOBAL_WORK_SIZE, launch);
        }
        launch?.wait()?;
        rig.holds(out, &[0u32])
    }

    /// An offset and a range whose sum overflows `size_t` give CL_INVALID_GLOBAL_OFFSET.
    fn offset_overflow(rig: &Rig) -> Finding {
        let grid = Grid::of(&[2]).in_groups(&[1]).starting_at(&[usize::MAX]);
        refused(CL_INVALID_GLOBAL_OFFSET, rig.launch(harmless(rig)?, &grid))
    }

    /// A group beyond an axis's limit gives CL_INVALID_WORK_ITEM_SIZE.
    fn beyond_an_axis(rig: &Rig) -> Finding {
        let (kernel, group) = (harmless(rig)?, [1, 1, rig.axis_limits()?[2] + 1]);
        let codes = [CL_INVALID_WORK_ITEM_SIZE, CL_INVALID_WORK_GROUP_SIZE];
        let broken = if group[2] > rig.group_limit(kernel)? { &codes[..] } else { &codes[..1] };
        refused_with_any(broken, rig.launch(kernel, &Grid::of(&group).in_groups(&group)))
    }

    /// A group beyond CL_KERNEL_WORK_GROUP_SIZE, or before OpenCL 2.0 the device's limit, gives
    /// CL_INVALID_WORK_GROUP_SIZE.
    fn beyond_the_limit(rig: &Rig) -> Finding {
        let (kernel, [width, height, _]) = (harmless(rig)?, rig.axis_limits()?);
        let limit = match rig.version()? {
            [1, _] => rig.limit(CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
            _ => rig.group_limit(kernel)?,
        };
        let width = width.min(limit).max(1);
        let group = [width, limit / width + 1];
        need(group[1] <= height, "a group that large is also beyond an axis's limit")?;
        refused(CL_INVALID_WORK_GROUP_SIZE, rig.launch(kernel, &Grid::of(&group).in_groups(&group)))
    }

    /// In OpenCL C 1.2, a group that does not divide the range gives CL_INVALID_WORK_GROUP_SIZE.
    fn not_dividing(rig: &Rig) -> Finding {
        let kernel = rig.kernel_with(c"-cl-std=CL1.2", HARMLESS, &[Data(rig.zeros(1)?)])?;
        need_larger_groups(rig.dividing_group(kernel, &[2])?[0])?;
        refused(CL_INVALID_WORK_GROUP_SIZE, rig.launch(kernel, &Grid::of(&[3]).in_groups(&[2])))
    }

    /// A kernel reports the group size that it requires, and runs with it.
    fn required_size(rig: &Rig) -> Finding {
        let (kernel, out, size) = requiring(rig)?;
        let reported = rig.ask_group(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE).list()?;
        same("CL_KERNEL_COMPILE_WORK_GROUP_SIZE", vec![size, 1, 1], reported)?;
        rig.launch(kernel, &Grid::of(&[8]).in_groups(&[size]))?;
        rig.holds(out, &[size as u32; 8])
    }

    /// With no group size given, a kernel that requires one runs with it, if it runs at all.
    fn required_size_implied(rig: &Rig) -> Finding {
        implies_required_size(rig, |kernel, grid| rig.launch(kernel, grid).map(drop))
    }

    /// Another group size than the kernel requires gives CL_INVALID_WORK_GROUP_SIZE.
    fn required_size_ignored(rig: &Rig) -> Finding {
        let (kernel, _, size) = requiring(rig)?;
        need_larger_groups(size)?;
        refused(CL_INVALID_WORK_GROUP_SIZE, rig.launch(kernel, &Grid::of(&[8]).in_groups(&[1])))
    }
);
