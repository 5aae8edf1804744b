//! Breadth-first search from node 0 of a random graph with a few hubs, one launch for each level.

use std::collections::VecDeque;

use gridloom::Result;
use gridloom::prelude::*;

use crate::bench::inputs::Scale;
use crate::bench::twins::Twins;

const UNSEEN: u32 = u32::MAX;
const HUB_SPACING: usize = 1000;
const HUB_DEGREE: usize = 500;

/// Gives `depth` to the unseen neighbours of the frontier, and queues them in `next`.
#[kernel]
fn expand(
    starts: &[u32],
    targets: &[u32],
    frontier: &[u32],
    levels: &[Atomic<u32>],
    next: &mut [u32],
    next_len: &[Atomic<u32>],
    depth: u32,
) {
    let node = frontier[global_id(0)] as usize;
    for edge in starts[node]..starts[node + 1] {
        let target = targets[edge as usize];
        if levels[target as usize].load() == UNSEEN
            && levels[target as usize].fetch_min(depth) == UNSEEN
        {
            next[next_len[0].fetch_add(1) as usize] = target;
        }
    }
}

fn with_kernels(starts: &Array<u32>, targets: &Array<u32>) -> Result<Array<u32>> {
    let (device, nodes) = (starts.device(), starts.len() - 1);
    let mut levels = Expr::full(device, [nodes], UNSEEN).eval()?;
    levels.assign_slice(s![0], 0u32)?;
    let (mut frontier, mut next) = (Array::zeros(device, [nodes])?, Array::zeros(device, [nodes])?);
    let (mut len, mut depth) = (1, 1);
    while len > 0 {
        let mut next_len = Array::zeros(device, [1])?;
        expand(starts, targets, &frontier, &mut levels, &mut next, &mut next_len, depth)
            .launch(len)?;
        (len, depth) = (next_len.item()? as usize, depth + 1);
        std::mem::swap(&mut frontier, &mut next);
    }
    Ok(levels)
}

fn plain(starts: &[u32], targets: &[u32]) -> Vec<u32> {
    let (mut levels, mut queue) = (vec![UNSEEN; starts.len() - 1], VecDeque::from([0]));
    levels[0] = 0;
    while let Some(node) = queue.pop_front() {
        for &target in &targets[starts[node] as usize..starts[node + 1] as usize] {
            if levels[target as usize] == UNSEEN {
                levels[target as usize] = levels[node] + 1;
                queue.push_back(target as usize);
            }
        }
    }
    levels
}

pub fn twins(device: &Device, scale: Scale) -> Result<Twins<u32>> {
    let (nodes, mut rng) = (scale.choose(2000, 200_000, 8_000_000), fastrand::Rng::with_seed(3));
    let (mut starts, mut targets) = (vec![0], Vec::new());
    for node in 0..nodes {
        let degree = if node.is_multiple_of(HUB_SPACING) { HUB_DEGREE } else { rng.usize(1..10) };
        targets.extend((0..degree).map(|_| rng.u32(..nodes as u32)));
        starts.push(targets.len() as u32);
    }
    let inputs = (Array::from_slice(device, &starts)?, Array::from_slice(device, &targets)?);
    Ok(Twins::new(
        size_of_val(&*starts) + size_of_val(&*targets),
        Array::zeros(device, [nodes])?,
        move |levels| with_kernels(&inputs.0, &inputs.1).map(|found| *levels = found),
        move |levels| *levels = plain(&starts, &targets),
    ))
}
