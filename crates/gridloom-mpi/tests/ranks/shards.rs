//! Splitting, joining and halos.

use gridloom::prelude::*;
use gridloom::{CommandKind, Result};
use gridloom_mpi::mpi::topology::SimpleCommunicator;
use gridloom_mpi::{Boundary, Sharded, Team};

use crate::support::counting;

const COLUMNS: usize = 2;
const UNTOUCHED: u32 = 999;

pub fn check(world: &SimpleCommunicator, team: &Team) -> Result<()> {
    // Rows for each rank: some uneven, some empty at the start, the middle and the end.
    for counts in [[3, 3, 3, 3], [1, 0, 4, 1], [0, 2, 0, 0], [0; 4]] {
        for halo in [0, 1, 2, 7] {
            for boundary in [Boundary::Open, Boundary::Periodic] {
                halos_hold_the_rows_around(team, &counts[..team.size()], halo, boundary)?;
            }
        }
    }
    for rows in [0, 2, 7] {
        gathering_undoes_scattering(team, rows)?;
    }
    only_halo_rows_move(team)?;
    random_shards_are_parts_of_the_whole(world, team)
}

fn halos_hold_the_rows_around(
    team: &Team,
    counts: &[usize],
    halo: usize,
    boundary: Boundary,
) -> Result<()> {
    let (start, total): (usize, usize) = (counts[..team.rank()].iter().sum(), counts.iter().sum());
    let own = start..start + counts[team.rank()];
    let local = counting(team, &[own.len(), COLUMNS], start * COLUMNS)?;
    let mut sharded = Sharded::from_local(team, &local, halo)?;
    assert_eq!((sharded.shape(), sharded.rows()), (&[total, COLUMNS][..], own.clone()));
    assert_eq!(sharded.local()?.to_vec()?, local.to_vec()?);

    for rows in [0..halo, halo + own.len()..2 * halo + own.len()] {
        let marks = vec![UNTOUCHED; halo * COLUMNS];
        sharded.padded_mut()?.window_mut(s![rows])?.copy_from_slice(&marks)?;
    }
    sharded.exchange_halos(boundary)?;

    let len = (total * COLUMNS) as i64;
    let expected = |at: usize| match at as i64 - (halo * COLUMNS) as i64 {
        at if (0..len).contains(&at) => at as u32,
        at if boundary == Boundary::Periodic && len > 0 => at.rem_euclid(len) as u32,
        _ => UNTOUCHED,
    };
    let expected: Vec<_> =
        (own.start * COLUMNS..(own.end + 2 * halo) * COLUMNS).map(expected).collect();
    assert_eq!(sharded.padded().to_vec()?, expected, "{counts:?}, {boundary:?}: {sharded:?}");
    Ok(())
}

fn gathering_undoes_scattering(team: &Team, rows: usize) -> Result<()> {
    let (shape, last) = ([rows, COLUMNS], team.size() - 1);
    let whole = counting(team, &shape, 5)?;
    let mut sharded = Sharded::from_whole(team, counting(team, &shape, 100)?, 1)?;
    assert!([rows / team.size(), rows.div_ceil(team.size())].contains(&sharded.rows().len()));

    sharded.scatter((team.rank() == last).then_some(&whole), last)?;
    assert_eq!(sharded.local()?.to_vec()?, whole.window(s![sharded.rows()])?.to_vec()?);

    let gathered = sharded.gather(0)?;
    assert_eq!(gathered.is_some(), team.rank() == 0);
    if let Some(gathered) = gathered {
        assert_eq!((gathered.shape(), gathered.to_vec()?), (whole.shape(), whole.to_vec()?));
    }
    Ok(())
}

fn only_halo_rows_move(team: &Team) -> Result<()> {
    let mut sharded = Sharded::from_whole(team, counting(team, &[100, COLUMNS], 0)?, 3)?;
    let ((), profile) = team.device().profile(|| sharded.exchange_halos(Boundary::Periodic))?;
    let moved: Vec<_> = profile.commands().iter().map(|it| (it.kind(), it.bytes())).collect();
    let [down, up] = [CommandKind::Download, CommandKind::Upload]
        .map(|kind| (kind, Some(3 * COLUMNS * size_of::<u32>())));
    assert_eq!(moved, [down, down, up, up]);
    Ok(())
}

fn random_shards_are_parts_of_the_whole(world: &SimpleCommunicator, team: &Team) -> Result<()> {
    // Shards start in the middle of a block of the generator.
    let noise = |device: &Device| Generator::seeded(3).uniform::<f32>(device, [101, 3]);
    let whole = noise(&Device::cpu()).eval()?;

    // There is room for a shard, and none for the whole unless that is the shard.
    let room = 101usize.div_ceil(team.size()) * 3 * size_of::<f32>();
    let small = team.device().limited_to(&team.device().limits().with_allocation_bytes(room));
    let team = Team::with_device(world, &small)?;
    let sharded = Sharded::from_whole(&team, noise(&small), 0)?;
    assert_eq!(sharded.local()?.to_vec()?, whole.window(s![sharded.rows()])?.to_vec()?);
    Ok(())
}
