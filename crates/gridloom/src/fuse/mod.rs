//! Turns a graph of nodes into as few kernels as the device allows, and runs them.
//!
//! 1. [`Dag`] numbers the nodes, inputs first. If a graph with the same [`signature`] has run
//!    before, its schedule is reused, and steps 2 to 5 are skipped.
//! 2. [`lower`](mod@lower) decides how each node is computed on this device.
//! 3. [`schedule`](mod@schedule) takes the highest node that must be stored, and grows a kernel down
//!    from it. Views become index arithmetic. Whatever does not fit or pay is left to be stored by
//!    an earlier kernel.
//! 4. [`layout`] spreads the kernel's axes over groups, items and loops.
//! 5. [`key`] separates its structure from its sizes, offsets and scalars. Only a key that the
//!    device has not seen goes on to [`codegen`], which sees nothing else. So the cache cannot
//!    confuse two kernels, and a new number never compiles anything.
//! 6. [`execute`] runs the schedule on the graph's [`operands`], and nodes that live on
//!    [`remember`] what was stored for them.
//!
//! ARCHITECTURE.md follows a softmax through these steps.

mod codegen;
mod execute;
mod key;
mod layout;
mod lower;
mod memo;
mod operands;
mod schedule;
mod signature;

use std::panic::Location;
use std::sync::Arc;

use self::execute::Execution;
use self::layout::tuning::Tuning;
use self::memo::Memo;
use self::operands::Operands;
use self::schedule::Schedule;
use self::signature::Signature;
use crate::device::{Device, Tensor};
use crate::node::dag::{Dag, EntryId, Handles};
use crate::node::remember::policy::{self, Choice};
use crate::node::remember::{self, Remembered};
use crate::node::strided::Strided;
use crate::node::{Node, Tensors, lock};
use crate::{ErrorKind, Result};

/// Where the first root of a graph goes.
#[derive(Clone, Copy)]
pub(crate) enum Destination<'a> {
    /// New storage, unless it is stored already.
    New,
    /// The storage of the array being assigned, if nothing will read the old elements again. The
    /// fields are the array's node, its tensor, and a test that nothing else shares the storage.
    Replacing(&'a Arc<Node>, &'a Tensor, &'a dyn Fn() -> bool),
    /// This part of a tensor that the graph does not read. The root is not empty.
    Part(&'a Tensor, &'a Strided),
}

/// A request for the values of some nodes.
#[derive(Clone, Copy)]
pub(crate) struct Evaluation<'a> {
    pub(crate) roots: &'a [&'a Arc<Node>],
    pub(crate) handles: Handles,
    pub(crate) device: &'a Device,
    pub(crate) destination: Destination<'a>,
    /// The user's line, for errors and profiles.
    pub(crate) at: &'static Location<'static>,
}

/// What an evaluation takes from the graph.
#[derive(Default)]
struct Snapshot {
    operands: Operands,
    to_remember: Choice,
}

impl<'a> Evaluation<'a> {
    /// Queues the work, and gives a tensor for each root.
    pub(crate) fn run(self) -> Result<Tensors> {
        let mut snapshot = Snapshot::default();
        let outcome = self.attempt(true, &mut snapshot);
        let may_be_the_cause =
            snapshot.operands.has_forgettable || !snapshot.to_remember.nodes.is_empty();
        match outcome {
            Err(error) if may_be_the_cause && error.kind() == ErrorKind::OutOfMemory => {
                drop(snapshot);
                remember::forget(self.device, |_| true);
                self.attempt(false, &mut Snapshot::default())
            }
            outcome => outcome,
        }
    }

    fn attempt(self, remembers: bool, snapshot: &mut Snapshot) -> Result<Tensors> {
        let schedule = self.find_schedule(remembers, snapshot)?;
        let Snapshot { operands, to_remember } = snapshot;
        let stored = |&(place, _): &(usize, _)| &schedule.stored[place];
        let kept = to_remember.nodes.iter().flat_map(|chosen| stored(chosen).slots.clone());
        let mut execution = Execution::new(&self, &schedule, operands, kept);
        execution.run_jobs()?;
        let values = to_remember.nodes.iter().map(|chosen| {
            let tensors = stored(chosen).slots.clone().map(|slot| execution.slot(slot)).collect();
            (
                &chosen.1,
                Remembered { tensors, faults_are_its_own: stored(chosen).faults_are_its_own },
            )
        });
        let values: Vec<_> = values.collect();
        let results = execution.take_results(self.roots)?;
        drop(execution);
        if !values.is_empty() {
            // `remember` finds what it can free by reference counts, which these would raise.
            operands.tensors.clear();
            remember::remember(self.device, values, to_remember.frees_data);
        }
        Ok(results)
    }

    /// Scheduling and compiling are slow, so they are done without the graph's lock. The graph is
    /// then read again, in case another thread has had a node remember its value.
    fn find_schedule(self, remembers: bool, snapshot: &mut Snapshot) -> Result<Arc<Schedule>> {
        /// The nodes of a graph that weighs as much as one kernel in the cache.
        const ORDINARY_NODES: usize = 256;

        let known = self.device.extension::<Memo<Box<[usize]>, Schedule>>();
        let mut made: Option<(Signature, Arc<Schedule>)> = None;
        loop {
            let locked = lock::read();
            let mut dag = Dag::new(self.roots, self.handles, &locked);
            let destination = match self.destination {
                Destination::Replacing(node, _, owns_storage)
                    // Test the node first: a thread that holds it can swap it for a storage share.
                    if !(dag.is_last_reader_of(node) && owns_storage()) => Destination::New,
                asked => asked,
            };
            let repeated = match remembers {
                true => policy::worth_storing(&dag, || remember::most_bytes(self.device)),
                false => Vec::new(),
            };
            repeated.iter().for_each(|&extra| dag.add_root(extra));

            let signature = Signature::of(&dag, destination);
            let just_made = made.as_ref().filter(|made| made.0 == signature).map(|it| it.1.clone());
            if let Some(schedule) = just_made.or_else(|| known.get(signature.words())) {
                snapshot.operands.fill(&dag);
                if remembers && candidates(&schedule, &repeated).next().is_some() {
                    snapshot.to_remember = policy::choose(&dag, candidates(&schedule, &repeated));
                }
                return Ok(schedule);
            }
            let graph = lower::lower(&dag, destination, Tuning::of(self.device));
            let (target, weight) =
                (schedule::Target::of(destination, &dag), dag.len().div_ceil(ORDINARY_NODES));
            drop(dag);
            drop(locked);
            let schedule = schedule::schedule(&graph, self.device, target)?;
            let weight = weight.max(schedule.kernels());
            let schedule = known.keep(self.device, signature.words().into(), schedule, weight);
            made = Some((signature, schedule));
        }
    }
}

/// What a schedule stores that is worth remembering, with each one's place in its list.
fn candidates<'a>(
    schedule: &'a Schedule,
    repeated: &'a [EntryId],
) -> impl Iterator<Item = (usize, EntryId)> + 'a {
    let stored = schedule.stored.iter().enumerate();
    let worth = stored.filter(|(_, it)| !it.is_cheap_result || repeated.contains(&it.entry));
    worth.map(|(place, it)| (place, it.entry))
}
