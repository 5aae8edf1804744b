//! Bytes between ranks, on a communicator of our own.

use std::mem::ManuallyDrop;

use mpi::collective::SystemOperation;
use mpi::topology::{Process, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};
use mpi::{Rank, Tag, request};

/// MPI counts in `int`s, so longer data goes as several messages.
const MESSAGE_BYTES: usize = 1 << 24;

const DATA: Tag = 0;
const NOTE: Tag = 1;

/// A few numbers: short enough that MPI sends them without waiting for the receiver.
pub(crate) type Note = [i64; 8];

/// A duplicate of the user's communicator, so that no message of ours can match one of theirs.
pub(crate) struct Link {
    communicator: ManuallyDrop<SimpleCommunicator>,
    pub(crate) rank: usize,
    pub(crate) size: usize,
}

impl Link {
    pub(crate) fn new(communicator: &impl Communicator) -> Self {
        let communicator = ManuallyDrop::new(communicator.duplicate());
        let (rank, size) = (communicator.rank() as usize, communicator.size() as usize);
        Self { communicator, rank, size }
    }

    /// This rank's position among those that share its machine. Collective.
    pub(crate) fn rank_on_node(&self) -> usize {
        self.communicator.split_shared(self.rank as Rank).rank() as usize
    }

    /// Sends and receives all at once. Two ranks list what passes between them in the same order.
    pub(crate) fn transfer<'a>(
        &self,
        sends: impl IntoIterator<Item = (usize, &'a [u8])>,
        receives: impl IntoIterator<Item = (usize, &'a mut [u8])>,
    ) {
        request::scope(|scope| {
            let mut requests = Vec::new();
            for (from, bytes) in receives {
                let from = self.process(from);
                let receive = |part| from.immediate_receive_into_with_tag(scope, part, DATA);
                requests.extend(bytes.chunks_mut(MESSAGE_BYTES).map(receive));
            }
            for (to, bytes) in sends {
                let to = self.process(to);
                let send = |part| to.immediate_send_with_tag(scope, part, DATA);
                requests.extend(bytes.chunks(MESSAGE_BYTES).map(send));
            }
            requests.into_iter().for_each(request::Request::wait_without_status);
        });
    }

    pub(crate) fn broadcast(&self, bytes: &mut [u8], root: usize) {
        bytes.chunks_mut(MESSAGE_BYTES).for_each(|part| self.process(root).broadcast_into(part));
    }

    /// The least of each number over all ranks. Some MPIs misorder unsigned ones.
    pub(crate) fn least<const N: usize>(&self, ours: [i64; N]) -> [i64; N] {
        let mut least = ours;
        self.communicator.all_reduce_into(&ours[..], &mut least[..], SystemOperation::min());
        least
    }

    pub(crate) fn all_gather(&self, ours: usize) -> Vec<usize> {
        let mut all = vec![0; self.size];
        self.communicator.all_gather_into(&ours, &mut all[..]);
        all
    }

    /// Runs `meanwhile` with `note` on its way to each of `peers`.
    pub(crate) fn with_note_sent<R>(
        &self,
        note: &Note,
        peers: impl IntoIterator<Item = usize>,
        meanwhile: impl FnOnce() -> R,
    ) -> R {
        request::scope(|scope| {
            let send = |peer| self.process(peer).immediate_send_with_tag(scope, &note[..], NOTE);
            let _sending: Vec<request::WaitGuard<_, _>> =
                peers.into_iter().map(|peer| send(peer).into()).collect();
            meanwhile()
        })
    }

    pub(crate) fn receive_note(&self, peer: usize) -> Note {
        let mut note = Note::default();
        self.process(peer).receive_into_with_tag(&mut note[..], NOTE);
        note
    }

    fn process(&self, rank: usize) -> Process<'_> {
        self.communicator.process_at_rank(rank as Rank)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // Freeing a communicator after MPI has ended would abort the process.
        if !mpi::environment::is_finalized() {
            // SAFETY: nothing uses it again.
            unsafe { ManuallyDrop::drop(&mut self.communicator) }
        }
    }
}
