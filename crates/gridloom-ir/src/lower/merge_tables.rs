//! Joins a kernel's constant tables into one, since an OpenCL device may allow as few as four.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::rewrite::{Edit, rewrite};
use crate::{BinaryOp, Kernel, Memory, Region, RegionId, Space, Type};

pub(super) fn run(kernel: &mut Kernel) {
    let mut tables = Vec::new();
    for (id, region) in (0..).map(RegionId).zip(&kernel.regions) {
        if let Space::Constant(leaves) = &region.space {
            tables.push((id, region, leaves));
        }
    }
    if tables.len() < 2 {
        return;
    }
    // With the widest scalars first, each table is aligned without padding.
    tables.sort_by_key(|(_, region, _)| Reverse(region.ty.align()));
    let members = tables.iter().map(|(_, region, _)| (region.name.clone(), region.ty.clone()));
    let ty = Type::structure("tables", members);
    let (mut all_leaves, mut end, mut offsets) = (Vec::new(), 0, FxHashMap::default());
    for (id, region, leaves) in tables {
        offsets.insert(Memory::Region(id), end);
        all_leaves.extend(leaves);
        end += region.ty.size();
    }
    let merged = Memory::Region(RegionId(kernel.regions.len() as u32));
    kernel.regions.push(Region { name: "tables".into(), ty, space: Space::Constant(all_leaves) });

    // Simplification then drops the old tables, which nothing uses.
    rewrite(kernel, |b, statement| {
        if let Some((old, scalar)) = statement.access(b.kernel())
            && let Some(offset) = offsets.get(&old.memory)
            && let Some(address) = statement.address_mut()
        {
            address.index =
                b.binary_with(BinaryOp::Add, old.index, (offset / scalar.size()) as i128);
            address.memory = merged;
        }
        Edit::Keep
    });
}
