//! Finds the memory of each parameter and region.

use gridloom_ir::{Region, Space};

use crate::cpu::allocation::{Allocation, Area, Scratch};
use crate::{Argument, Dispatch, Result};

/// The memory behind a region.
pub enum Backing {
    Local { bytes: usize },
    Private { bytes_per_item: usize },
    Constant(Allocation),
}

impl Backing {
    pub fn of(region: &Region) -> Result<Self> {
        let bytes = region.ty.size();
        Ok(match &region.space {
            Space::Local => Self::Local { bytes },
            Space::Private => Self::Private { bytes_per_item: bytes },
            Space::Constant(patterns) => {
                let table = Allocation::new(bytes)?;
                for (leaf, bits) in region.ty.leaves().into_iter().zip(patterns) {
                    let at = table.start().wrapping_add(leaf.offset);
                    let (bytes, size) = (bits.to_ne_bytes(), leaf.scalar.size());
                    let low = if cfg!(target_endian = "big") { &bytes[8 - size..] } else { &bytes };
                    // SAFETY: a type's leaves lie within its size.
                    unsafe { at.copy_from_nonoverlapping(low.as_ptr(), size) };
                }
                Self::Constant(table)
            }
        })
    }
}

/// Lists the memory of each parameter and then of each region, for tiles of `lanes` items.
pub fn bind(
    areas: &mut Vec<Area>,
    scratch: &mut Scratch,
    dispatch: &Dispatch,
    regions: &[Backing],
    lanes: usize,
) -> Result<()> {
    let mut lay_out = |start: *mut u8| {
        let mut used = 0usize;
        let mut carve = |bytes: usize| {
            let area = Area { start: start.wrapping_add(used), bytes };
            used = used.saturating_add(bytes.div_ceil(64).saturating_mul(64));
            area
        };
        areas.clear();
        areas.extend(dispatch.arguments.iter().map(|argument| match argument {
            Argument::Value(bytes) => Area { start: bytes.as_ptr().cast_mut(), bytes: bytes.len() },
            Argument::Buffer(buffer) => buffer.native::<Allocation>().area(),
            Argument::Local(bytes) => carve(*bytes),
        }));
        areas.extend(regions.iter().map(|region| match region {
            Backing::Local { bytes } => carve(*bytes),
            Backing::Private { bytes_per_item } => carve(bytes_per_item.saturating_mul(lanes)),
            Backing::Constant(table) => table.area(),
        }));
        used
    };
    let needed = lay_out(std::ptr::null_mut());
    lay_out(scratch.at_least(needed)?);
    Ok(())
}
