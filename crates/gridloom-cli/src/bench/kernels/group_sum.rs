//! Sums the elements of each group by a tree in local memory.

use gridloom::Result;
use gridloom::prelude::*;
use rayon::prelude::*;

use super::{Algorithm, GROUP, Problem, input};
use crate::bench::inputs::Sizes;

#[kernel(group = GROUP)]
fn tree_sums(x: &[f32], sums: &mut [f32]) {
    let (partial, item) = (local::<[f32; GROUP]>(), local_id(0));
    partial[item] = x[global_id(0)];
    let mut stride = GROUP / 2;
    while stride > 0 {
        barrier();
        if item < stride {
            partial[item] += partial[item + stride];
        }
        stride /= 2;
    }
    if item == 0 {
        sums[group_id(0)] = partial[0];
    }
}

pub struct GroupSum;

impl Algorithm for GroupSum {
    type Output = f32;

    const NAME: &str = "group_sum";
    const C: &str = "
__kernel void group_sum(__global const float *restrict x, __global float *restrict sums, int size) {
    __local float partial[GROUP];
    int item = get_local_id(0), i = get_global_id(0);
    partial[item] = i < size ? x[i] : 0.0f;
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < stride) partial[item] += partial[item + stride];
    }
    if (item == 0) sums[get_group_id(0)] = partial[0];
}";

    fn problem(&Sizes { vector: size, .. }: &Sizes) -> Problem {
        let grid = Grid::new(size).group(GROUP);
        Problem { size, inputs: vec![vec![size]], output: vec![size / GROUP], grid }
    }

    fn launch(inputs: &[Array<f32>], output: &mut Array<f32>, grid: Grid) -> Result<()> {
        tree_sums(&inputs[0], output).launch(grid)
    }

    fn with_rayon(_: usize, inputs: &[Vec<f32>], output: &mut [f32]) {
        let groups = inputs[0].par_chunks(GROUP);
        output.par_iter_mut().zip(groups).for_each(|(sum, group)| *sum = group.iter().sum());
    }

    fn reference(_: usize) -> impl Fn(usize) -> f64 {
        |group| (0..GROUP).map(|item| input(0).at(group * GROUP + item)).sum()
    }
}
