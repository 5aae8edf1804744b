//! Counts numbers below one in 256 bins, with atomics in local memory.

use gridloom::Result;
use gridloom::prelude::*;
use rayon::prelude::*;

use super::{Algorithm, GROUP, Problem, input};
use crate::bench::inputs::Sizes;

/// Each item of a group looks after one.
const BINS: usize = GROUP;
const VALUES_PER_ITEM: usize = 16;

#[device_fn]
fn bin_of(value: f32) -> usize {
    (value * BINS as f32) as u32 as usize
}

#[kernel(group = GROUP)]
fn histogram(x: &[f32], totals: &[Atomic<u32>]) {
    let (counts, item) = (local::<[Atomic<u32>; BINS]>(), local_id(0));
    counts[item].store(0);
    barrier();
    let first = group_id(0) * GROUP * VALUES_PER_ITEM + item;
    for step in 0..VALUES_PER_ITEM {
        counts[bin_of(x[first + step * GROUP])].fetch_add(1);
    }
    barrier();
    totals[item].fetch_add(counts[item].load());
}

pub struct Histogram;

impl Algorithm for Histogram {
    type Output = u32;

    const NAME: &str = "histogram";
    const ACCUMULATES: bool = true;
    const C: &str = "
__kernel void histogram(__global const float *restrict x, __global unsigned *totals, int size) {
    __local unsigned counts[GROUP];
    int item = get_local_id(0), first = get_group_id(0) * GROUP * 16 + item;
    counts[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < 16; step++) {
        atomic_add(&counts[(unsigned)(x[first + step * GROUP] * GROUP)], 1u);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&totals[item], counts[item]);
}";

    fn problem(&Sizes { vector: size, .. }: &Sizes) -> Problem {
        let grid = Grid::new(size / VALUES_PER_ITEM).group(GROUP);
        Problem { size, inputs: vec![vec![size]], output: vec![BINS], grid }
    }

    fn launch(inputs: &[Array<f32>], output: &mut Array<u32>, grid: Grid) -> Result<()> {
        histogram(&inputs[0], output).launch(grid)
    }

    fn with_rayon(_: usize, inputs: &[Vec<f32>], output: &mut [u32]) {
        let parts = inputs[0].par_chunks(1 << 16).map(|part| count(part.iter().copied()));
        for counts in parts.collect::<Vec<_>>() {
            output.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
    }

    fn reference(size: usize) -> impl Fn(usize) -> f64 {
        let counts = count((0..size).map(|position| input(0).at(position) as f32));
        move |bin| counts[bin].into()
    }
}

fn count(values: impl Iterator<Item = f32>) -> [u32; BINS] {
    let mut counts = [0; BINS];
    values.for_each(|value| counts[bin_of(value)] += 1);
    counts
}
