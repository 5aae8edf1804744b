//! What one evaluation passes to its schedule, copied out of the graph so that it can run without
//! the graph's lock.

use std::sync::Arc;

use gridloom_backends::ValueBytes;
use smallvec::SmallVec;

use crate::device::Tensor;
use crate::node::dag::{Dag, Entry};
use crate::node::{Call, Kind};

/// Each list is in the order of the graph's entries.
#[derive(Default)]
pub(super) struct Operands {
    pub(super) tensors: SmallVec<[Tensor; 4]>,
    pub(super) scalars: SmallVec<[ValueBytes; 4]>,
    pub(super) calls: Vec<Arc<Call>>,
    /// Whether any tensor is a value that its node could forget.
    pub(super) has_forgettable: bool,
}

impl Operands {
    /// Also marks the entries that the evaluation will compute.
    pub(super) fn fill(&mut self, dag: &Dag<'_>) {
        self.tensors.reserve_exact(dag.stored_count);
        for entry in dag.entries() {
            match (entry.stored, entry.kind) {
                (Some(tensor), kind) => {
                    self.tensors.push(tensor.clone());
                    self.has_forgettable |= !matches!(kind, Kind::Data(_) | Kind::Final);
                }
                (_, Kind::Scalar(bytes)) => self.scalars.push(ValueBytes::from_slice(bytes)),
                (_, Kind::Call(call)) => self.calls.push(call.clone()),
                _ => entry.mark_computed(),
            }
        }
        if dag.reads_overwritten {
            self.ignore_later_faults(dag);
        }
    }

    /// A faulting write marks its whole array, but must not reach expressions that were built
    /// before it. Any fault that the array had before is on the saved part.
    #[cold]
    fn ignore_later_faults(&mut self, dag: &Dag<'_>) {
        let mut passes_faults = vec![false; dag.len()];
        dag.roots.iter().for_each(|&root| passes_faults[root] = true);
        for (id, Entry { kind, inputs, .. }) in dag.entries().iter().enumerate().rev() {
            let count = if let Kind::Overwritten(_) = kind { 2 } else { inputs.len() };
            for &input in inputs.iter().take(count) {
                passes_faults[input] |= passes_faults[id];
            }
        }
        for ((id, _), tensor) in dag.stored().zip(&mut self.tensors) {
            if !passes_faults[id] {
                *tensor = tensor.with_own_fault_state();
            }
        }
    }
}
