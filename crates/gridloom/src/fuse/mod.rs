//! Turns a graph of nodes into as few kernels as the device allows, and runs them.
//!
//! An evaluation takes these steps, which are all arithmetic on small tables:
//!
//! 1. [`dag`] numbers the nodes, inputs first.
//! 2. [`schedule`] takes the highest node that must be stored, and has [`expand`] grow a kernel
//!    down from it. Views become [`index`] arithmetic. Whatever does not fit or pay is left to be
//!    stored by an earlier kernel. The outcome is a [`draft`].
//! 3. [`layout`] spreads the kernel's axes over groups, items and loops, by [`tiling`] and
//!    [`sharing`].
//! 4. [`distil`] separates its structure, a [`recipe`], from its sizes, offsets and scalars.
//!
//! Only a recipe that the device has not seen goes on to [`generate`], which sees nothing else.
//! So the [`cache`] cannot confuse two kernels, and a new number never compiles anything.
//! A graph whose [`signature`] has been seen before skips straight from step 1 to [`execute`].

mod codegen;
mod execute;
mod key;
mod layout;
mod memo;
mod schedule;

pub(crate) use execute::{evaluate, evaluate_into, evaluate_reusing};
pub(crate) use layout::tuning::{reduce_in_stages, scan_in_stages};
pub(crate) use schedule::dag::Dag;
