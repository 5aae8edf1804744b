//! Reductions over ranks give what one device would.

use gridloom::prelude::*;
use gridloom::{ErrorKind, Result};
use gridloom_mpi::{Sharded, Team};

use crate::support::{assert_error, counting};

pub fn check(team: &Team) -> Result<()> {
    for shape in [&[2, 5][..], &[], &[0]] {
        all_reduce_combines_each_element(team, shape)?;
    }
    sums_are_as_wide_as_on_one_device(team)?;
    extremes_ignore_empty_shards_and_keep_nan(team)
}

fn shard<T: Element>(team: &Team, values: &[T]) -> Result<Array<T>> {
    Sharded::from_whole(team, Array::from_slice(team.device(), values)?, 0)?.local()
}

fn all_reduce_combines_each_element(team: &Team, shape: &[usize]) -> Result<()> {
    let ours = counting(team, shape, 100 * team.rank())?;
    let sums = team.all_reduce(&ours, |ranks| ranks.sum_axis(0))?;
    let sum_at = |at| (0..team.size()).map(|rank| (100 * rank + at) as u64).sum();
    assert_eq!(sums.shape(), shape);
    assert_eq!(sums.to_vec()?, (0..ours.len()).map(sum_at).collect::<Vec<u64>>());
    Ok(())
}

fn sums_are_as_wide_as_on_one_device(team: &Team) -> Result<()> {
    assert_eq!(team.sum(shard(team, &[u32::MAX; 2])?)?, 2 * u64::from(u32::MAX));
    assert_eq!(team.sum(shard::<u32>(team, &[])?)?, 0);

    // The first shard's sum is too large for the type, though the whole sum is not.
    let halves = [6e4, 6e4, -6e4, -6e4, 1.0].map(f16::from_f32);
    assert_eq!(team.sum(shard(team, &halves)?)?, f16::ONE);
    Ok(())
}

fn extremes_ignore_empty_shards_and_keep_nan(team: &Team) -> Result<()> {
    assert_eq!(team.min(shard(team, &[9u32, 7])?)?, 7);
    assert_eq!(team.max(shard(team, &[-3.0f32, -2.0])?)?, -2.0);
    assert_eq!(team.max(shard(team, &[f32::NEG_INFINITY])?)?, f32::NEG_INFINITY);
    for values in [[f32::NAN, 1.0], [1.0, f32::NAN]] {
        assert!(team.max(shard(team, &values)?)?.is_nan());
    }
    assert_error(team.max(shard::<f32>(team, &[])?), ErrorKind::Shape, &["no max of nothing"]);
    Ok(())
}
