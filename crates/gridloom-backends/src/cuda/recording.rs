//! Native graphs, whose kernel nodes are patched in place.

use std::sync::Arc;

use super::api::{Context, Graph, GraphBuilder, Node, Outcome, Stream};
use super::launch::{with_launch, with_operation};
use crate::native::recorded::Recorded;
use crate::{Command, Recording, Replay, Result};

pub struct CudaGraph {
    graph: Graph,
    recorded: Recorded<Node>,
    stream: Arc<Stream>,
}

impl CudaGraph {
    /// # Safety
    /// As for [`Backend::submit`](crate::Backend::submit).
    pub unsafe fn new(
        context: &Arc<Context>,
        stream: Arc<Stream>,
        commands: &[Command],
    ) -> Outcome<Self> {
        let mut builder = GraphBuilder::new(context)?;
        let recorded = Recorded::new(commands, |command| {
            // SAFETY: the caller's promise.
            with_operation(command, |operation| unsafe { builder.push(operation) })
        })?;
        Ok(Self { graph: builder.instantiate()?, recorded, stream })
    }
}

impl Recording for CudaGraph {
    unsafe fn replay(&mut self, commands: &[Command]) -> Result<Replay> {
        if !self.recorded.has_form_of(commands) {
            return Ok(Replay::Refused);
        }
        let mut replay = Replay::Unchanged;
        for (old, new) in self.recorded.outdated(commands) {
            // SAFETY: the node is this graph's launch of the same kernel.
            with_launch(new, |launch| unsafe { self.graph.patch(old.node, launch) })?;
            old.set(new);
            replay = Replay::Patched;
        }
        // SAFETY: the graph now holds `commands`, for which the caller vouches.
        unsafe { self.graph.submit(&self.stream) }?;
        Ok(replay)
    }

    fn matches(&self, commands: &[Command]) -> bool {
        self.recorded.matches(commands)
    }
}
