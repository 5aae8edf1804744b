//! Accesses whose lanes are a small, known step apart, as whole vectors of memory.
//!
//! With a step of 3, the lanes of one register lie in three such windows. A load picks its lanes
//! from each, and a store writes each under a mask. Neither goes beyond its first and last lanes.

use gridloom_ir::Scalar;

use crate::machine::{Builder, Op, Parts, Pointer, Reg, Ty};

/// No step is longer, on any target.
pub const MAX_VECTOR_STRIDE: usize = 8;

/// Whether the target can make an access with this step as whole vectors, and gains by that.
pub(super) fn suits(b: &Builder, lane: Scalar, step: i64, is_store: bool, is_masked: bool) -> bool {
    let can_mask = b.has_access(if is_store { Op::MaskedStore } else { Op::MaskedLoad }, lane);
    match step {
        0 => !is_store && !is_masked,
        1 => !is_masked || can_mask,
        -1 => !is_masked,
        _ => {
            !is_masked
                && step.unsigned_abs() as usize <= MAX_VECTOR_STRIDE.min(b.width())
                && (!is_store || can_mask)
        }
    }
}

/// The element that each lane of a part accesses, and the first element of each of its windows.
fn layout(
    lanes: usize,
    part: usize,
    step: i64,
) -> (impl Fn(usize) -> i64 + Copy, impl Iterator<Item = i64>) {
    let element = move |lane: usize| (part * lanes + lane) as i64 * step;
    let (lowest, highest) =
        (element(0).min(element(lanes - 1)), element(0).max(element(lanes - 1)));
    (
        element,
        (lowest..=highest).step_by(lanes).map(move |start| start.min(highest + 1 - lanes as i64)),
    )
}

pub(super) fn load(
    b: &mut Builder,
    lane: Scalar,
    from: Pointer,
    step: i64,
    parts: usize,
    mask: Option<&[Reg]>,
) -> Parts {
    let (ty, lanes, size) = (Ty::vector(lane), b.lanes_of(lane), lane.size() as i64);
    if step == 0 {
        return Parts::from_elem(b.load_splat(lane, from), parts);
    }
    let masks = mask.map(|mask| b.masks_for(ty, mask));
    let part = |part: usize| {
        let ((element, windows), mut picked) = (layout(lanes, part, step), None);
        for start in windows {
            let mut window = match &masks {
                Some(masks) => b.masked_load(lane, from.plus(start * size), masks[part]),
                None => b.load(ty, from.plus(start * size)),
            };
            if step != 1 {
                window = b.permute(lane, window, |at| (element(at) - start).max(0) as usize);
            }
            let is_inside = b.mask_table(lane, |at| element(at) >= start);
            picked =
                Some(picked.map_or(window, |earlier| b.select(ty, is_inside, window, earlier)));
        }
        picked.expect("a part has a window")
    };
    (0..parts).map(part).collect()
}

pub(super) fn store(
    b: &mut Builder,
    lane: Scalar,
    to: Pointer,
    step: i64,
    values: &[Reg],
    mask: Option<&[Reg]>,
) {
    let lanes = b.lanes_of(lane);
    let masks = mask.map(|mask| b.masks_for(Ty::vector(lane), mask)).unwrap_or_default();
    for (part, &value) in values.iter().enumerate() {
        let (element, windows) = layout(lanes, part, step);
        for start in windows {
            let writer = |at: usize| (0..lanes).find(|&lane| element(lane) == start + at as i64);
            let window = if step == 1 {
                value
            } else {
                b.permute(lane, value, |at| writer(at).unwrap_or(0))
            };
            let mask = match masks.get(part) {
                Some(&mask) => mask,
                None if step == 1 => b.number(Ty::MASK, 1),
                None => b.mask_table(lane, |at| writer(at).is_some()),
            };
            b.masked_store(lane, to.plus(start * lane.size() as i64), window, mask);
        }
    }
}
