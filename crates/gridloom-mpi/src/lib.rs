//! gridloom's arrays across MPI ranks, with one device for each rank.
//!
//! A [`Team`] is the ranks of a communicator. It sends, broadcasts and reduces arrays, staged
//! through the host. A [`Sharded`] array is split among them by rows, and exchanges halos.
//!
//! ```no_run
//! use gridloom::prelude::*;
//! use gridloom_mpi::{Sharded, Team, mpi};
//!
//! // gridloom and its drivers have threads of their own, none of which calls MPI.
//! let (universe, _) =
//!     mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once");
//! let team = Team::new(&universe.world())?;
//! let noise = Generator::seeded(7).normal::<f32>(team.device(), [1000, 1000]);
//! let field = Sharded::from_whole(&team, &noise, 0)?;
//! println!("{}", team.sum(field.local()?.square())?);
//! # Ok::<(), gridloom::Error>(())
//! ```
//!
//! # Errors
//!
//! A *collective* call is one that every rank makes, in the same order. Before any data moves, the
//! ranks compare their calls, and if one cannot go on they all return the same error and change
//! nothing. The two ends of a [`send`](Team::send) do the same.
//!
//! | Cause | Kind |
//! |---|---|
//! | A rank has a mistake in its expression, a fault, or no memory | That rank's |
//! | Shapes differ | `Shape` |
//! | Calls, their arguments or element types differ, or there is no such rank | `InvalidInput` |
//! | A rank has dropped its team, or MPI has been finalised | `Io` |

#![warn(clippy::missing_errors_doc)]

mod agreement;
mod link;
#[cfg(doctest)]
mod manual;
mod placement;
mod reductions;
mod sharded;
mod split;
mod staging;
mod team;

pub use mpi;
pub use sharded::Sharded;
pub use split::Boundary;
pub use team::Team;
