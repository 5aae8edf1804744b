//! Sending and broadcasting.

use gridloom::Result;
use gridloom::prelude::*;
use gridloom_mpi::Team;
use gridloom_mpi::mpi::topology::{Color, SimpleCommunicator};
use gridloom_mpi::mpi::traits::{Communicator, Destination, Source};

use crate::support::counting;

pub fn check(world: &SimpleCommunicator, team: &Team) -> Result<()> {
    for shape in [&[2, 3][..], &[], &[0, 3]] {
        an_array_passes_down_the_ranks(team, shape)?;
    }
    a_broadcast_carries_structs_and_spares_clones(team)?;
    a_broadcast_carries_enums(team)?;
    long_arrays_arrive_whole(team, (1 << 22) + 3)?;
    the_users_messages_are_left_alone(world, team)?;
    a_team_can_be_some_of_the_ranks(world, team)
}

/// Each rank gets the first one's `array` from the rank before it.
fn relay(team: &Team, array: &mut Array<u32>) -> Result<()> {
    if team.rank() > 0 {
        team.receive(array, team.rank() - 1)?;
    }
    if team.rank() + 1 < team.size() {
        team.send(&*array, team.rank() + 1)?;
    }
    Ok(())
}

fn an_array_passes_down_the_ranks(team: &Team, shape: &[usize]) -> Result<()> {
    let mut array = counting(team, shape, 100 * team.rank())?;
    relay(team, &mut array)?;
    assert_eq!(array.to_vec()?, counting(team, shape, 0)?.to_vec()?);
    Ok(())
}

fn a_broadcast_carries_structs_and_spares_clones(team: &Team) -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Padded {
        odd: bool,
        rank: u64,
    }

    let of = |rank| [Padded { odd: rank % 2 == 1, rank: rank as u64 }; 2];
    let mut array = Array::from_slice(team.device(), &of(team.rank()))?;
    let before = array.clone();
    team.broadcast(&mut array, team.size() - 1)?;
    assert_eq!(array.to_vec()?, of(team.size() - 1));
    assert_eq!(before.to_vec()?, of(team.rank()));
    Ok(())
}

fn a_broadcast_carries_enums(team: &Team) -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    enum Message {
        Quiet,
        Flag(bool),
        Rank(u64),
    }

    let of = |rank| {
        [
            None,
            Some(Message::Quiet),
            Some(Message::Flag(rank % 2 == 1)),
            Some(Message::Rank(rank as u64)),
        ]
    };
    let mut array = Array::from_slice(team.device(), &of(team.rank()))?;
    team.broadcast(&mut array, team.size() - 1)?;
    assert_eq!(array.to_vec()?, of(team.size() - 1));
    Ok(())
}

/// `len` is enough for several messages.
pub fn long_arrays_arrive_whole(team: &Team, len: usize) -> Result<()> {
    let positions = Expr::<u32>::arange(team.device(), len);
    let ours = || (&positions + team.rank() as u32).eval();
    let (mut relayed, mut broadcast) = (ours()?, ours()?);
    relay(team, &mut relayed)?;
    team.broadcast(&mut broadcast, 0)?;
    assert!((relayed.eq(&positions) & broadcast.eq(&positions)).all().item()?);
    Ok(())
}

fn the_users_messages_are_left_alone(world: &SimpleCommunicator, team: &Team) -> Result<()> {
    let mut received = -1;
    gridloom_mpi::mpi::request::scope(|scope| {
        // This matches any message at all on the user's communicator.
        let waiting = world.any_process().immediate_receive_into(scope, &mut received);
        let outcome = an_array_passes_down_the_ranks(team, &[4]).and_then(|()| team.agree(Ok(())));
        world.process_at_rank((world.rank() + 1) % world.size()).send(&42);
        waiting.wait();
        outcome
    })?;
    assert_eq!(received, 42);
    Ok(())
}

fn a_team_can_be_some_of_the_ranks(world: &SimpleCommunicator, team: &Team) -> Result<()> {
    let half = world.split_by_color(Color::with_value(world.rank() % 2)).unwrap();
    let half = Team::with_device(&half, team.device())?;
    let mut array = counting(team, &[], team.rank())?;
    half.broadcast(&mut array, 0)?;
    assert_eq!((half.rank(), array.item()? as usize), (team.rank() / 2, team.rank() % 2));
    Ok(())
}
