//! Whatever goes wrong on one rank, here the last, every rank gets an error and none waits.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use gridloom::ErrorKind::{Fault, InvalidInput, Io, Limit, OutOfMemory, Shape};
use gridloom::Result;
use gridloom::prelude::*;
use gridloom_mpi::mpi::topology::SimpleCommunicator;
use gridloom_mpi::{Boundary, Sharded, Team};

use crate::support::{assert_error, counting};

pub fn check(world: &SimpleCommunicator, team: &Team) -> Result<()> {
    bad_arguments(team)?;
    a_fault(team)?;
    no_memory(world, team)?;
    if team.size() > 1 {
        mismatched_collectives(team)?;
        mismatched_messages(team)?;
        a_rank_that_panics(world, team)?;
    }
    // None of that has put the ranks out of step.
    assert_eq!(team.sum(counting(team, &[1], 1)?)?, team.size() as u64);
    Ok(())
}

fn is_last(team: &Team) -> bool {
    team.rank() == team.size() - 1
}

fn on_last(team: &Team) -> String {
    format!("on rank {}: ", team.size() - 1)
}

#[kernel]
fn overrun(x: &mut [u32]) {
    x[global_id(0) + 1000] = 1;
}

fn bad_arguments(team: &Team) -> Result<()> {
    let mut x = counting(team, &[4], 0)?;
    assert_error(team.send(&x, team.rank()), InvalidInput, &["both ends"]);
    assert_error(team.receive(&mut x, 9), InvalidInput, &["no rank 9"]);
    let root = if is_last(team) { usize::MAX } else { 0 };
    assert_error(team.broadcast(&mut x, root), InvalidInput, &[&on_last(team), "no rank"]);

    let mistake = x.reshape([if is_last(team) { 5 } else { 4 }]);
    assert_error(team.sum(&mistake), Shape, &[&on_last(team), "failures.rs"]);
    assert_error(team.agree(mistake.eval()), Shape, &[&on_last(team)]);
    let stalled =
        Err::<(), _>(gridloom::Error::new(gridloom::ErrorKind::Convergence, "no progress"));
    assert_error(team.agree(stalled), gridloom::ErrorKind::Convergence, &["no progress"]);
    assert_error(team.sum(1u32), InvalidInput, &["device"]);
    assert_error(team.all_reduce(&x, Expr::clone), Shape, &["must remove axis 0"]);

    assert_error(Sharded::from_whole(team, x.slice(s![0]), 0), Shape, &["no rows"]);
    assert_error(Sharded::from_whole(team, &x, usize::MAX), Limit, &[]);
    let mut sharded = Sharded::from_whole(team, &x, 0)?;
    assert_error(sharded.scatter(None, 0), InvalidInput, &["nothing to scatter"]);
    assert_error(sharded.scatter(Some(&x.slice(s![1..])), 0), Shape, &["[3] into shape [4]"]);
    Ok(())
}

fn a_fault(team: &Team) -> Result<()> {
    let mut sharded = Sharded::from_whole(team, counting(team, &[8], 1)?, 1)?;
    if is_last(team) {
        overrun(&mut *sharded.local_mut()?).launch(1)?;
    }
    let (phrases, last) = ([&on_last(team), "`overrun`", "1000"], team.size() - 1);
    assert_error(sharded.exchange_halos(Boundary::Open), Fault, &phrases);
    assert_error(sharded.gather(0), Fault, &phrases);
    assert_error(team.sum(sharded.local()?), Fault, &phrases);

    let mut row = sharded.local()?.window(s![..1])?;
    assert_error(team.broadcast(&mut row, last), Fault, &phrases);
    if is_last(team) && last > 0 {
        assert_error(team.send(&row, 0), Fault, &phrases);
    } else if team.rank() == 0 && last > 0 {
        assert_error(team.receive(&mut row, last), Fault, &phrases);
        assert_eq!(sharded.padded().window(s![-1])?.item()?, 0, "a failed exchange moved a row");
    }
    assert_error(team.agree(team.device().sync()), Fault, &phrases);
    Ok(())
}

fn no_memory(world: &SimpleCommunicator, team: &Team) -> Result<()> {
    let room = if is_last(team) { 6000 } else { 1 << 20 };
    let small = team.device().limited_to(&team.device().limits().with_memory_bytes(room));
    let team = &Team::with_device(world, &small)?;
    let phrases = [&on_last(team), "6000"];

    let too_much = Expr::<u32>::zeros(&small, [10_000]);
    assert_error(Sharded::from_whole(team, &too_much, 0), OutOfMemory, &phrases);
    let sharded = Sharded::from_whole(team, counting(team, &[0], 0)?, 700)?;
    assert_error(team.all_reduce(sharded.padded(), |it| it.sum_axis(0)), OutOfMemory, &phrases);

    // Receiving into storage that is shared needs room for a copy.
    let mut shared = sharded.padded().clone();
    if team.size() > 1 {
        assert_error(team.broadcast(&mut shared, 0), OutOfMemory, &phrases);
    }
    if is_last(team) && team.size() > 1 {
        assert_error(team.receive(&mut shared, 0), OutOfMemory, &phrases);
    } else if team.rank() == 0 && team.size() > 1 {
        assert_error(team.send(&shared, team.size() - 1), OutOfMemory, &phrases);
    }
    Ok(())
}

fn mismatched_collectives(team: &Team) -> Result<()> {
    let (odd, device) = (is_last(team), team.device());
    let mut x = counting(team, if odd { &[3, 2] } else { &[2, 3] }, team.rank())?;
    let shapes = ["shapes differ", "rank 0: ", "[2, 3]", "[3, 2]"];
    assert_error(team.broadcast(&mut x, 0), Shape, &shapes);
    assert_error(team.all_reduce(&x, |ranks| ranks.sum_axis(0)), Shape, &shapes);
    assert_error(Sharded::from_whole(team, &x, 0), Shape, &shapes);
    assert_error(Sharded::from_local(team, &x, 0), Shape, &["[_, 3]", "[_, 2]"]);
    assert_error(team.sum(&x), Shape, &["[_, 3]", "[_, 2]"]);
    assert_eq!(x.to_vec()?[0] as usize, team.rank());

    let mut x = counting(team, &[4], 0)?;
    let outcome = match odd {
        true => team.broadcast(&mut Array::<f32>::zeros(device, [4])?, 0),
        false => team.broadcast(&mut x, 0),
    };
    assert_error(outcome, InvalidInput, &["element types differ", "u32", "f32"]);

    let outcome = if odd { team.sum(&x).map(drop) } else { team.broadcast(&mut x, 0) };
    assert_error(outcome, InvalidInput, &["calls differ", "sum", "broadcast"]);
    let roots = ["from rank 0", "from rank 1"];
    assert_error(team.broadcast(&mut x, odd.into()), InvalidInput, &roots);

    let even = Sharded::from_whole(team, &x, 1)?;
    let uneven = Sharded::from_local(team, x.slice(s![..if odd { 4 } else { 0 }]), 1)?;
    let mut either = if odd { even } else { uneven };
    assert_error(either.exchange_halos(Boundary::Open), Shape, &["0, 4] rows"]);
    Ok(())
}

fn mismatched_messages(team: &Team) -> Result<()> {
    let x = counting(team, &[4], 0)?;
    let outcomes = match team.rank() {
        0 => [team.send(&x, 1), team.send(&x, 1), team.send(&x, 1)],
        1 => [
            team.receive(&mut counting(team, &[5], 0)?, 0),
            team.receive(&mut Array::<i32>::zeros(team.device(), [4])?, 0),
            team.send(&x, 0),
        ],
        _ => return Ok(()),
    };
    let [shapes, types, both_send] = outcomes;
    assert_error(shapes, Shape, &["[4]", "[5]"]);
    assert_error(types, InvalidInput, &["u32", "i32"]);
    assert_error(both_send, InvalidInput, &["from rank 0 to rank 1", "from rank 1 to rank 0"]);
    Ok(())
}

fn a_rank_that_panics(world: &SimpleCommunicator, team: &Team) -> Result<()> {
    let (doomed, last) = (Team::with_device(world, team.device())?, team.size() - 1);
    if is_last(team) {
        let unwound = catch_unwind(AssertUnwindSafe(move || {
            let _held = doomed;
            resume_unwind(Box::new(()));
        }));
        assert!(unwound.is_err());
        return Ok(());
    }
    let (mut x, gone) = (counting(team, &[4], 0)?, format!("rank {last} has dropped its team"));
    for _ in 0..2 {
        if team.rank() == 0 {
            assert_error(doomed.receive(&mut x, last), Io, &[&gone]);
        }
        assert_error(doomed.sum(&x), Io, &[&gone]);
    }
    Ok(())
}
