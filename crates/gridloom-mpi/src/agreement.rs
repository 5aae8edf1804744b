//! Finding out, before data moves, whether every rank can go on.
//!
//! Every operation opens with the same exchange of one [`Ballot`] a rank, so even ranks that make
//! different calls meet there. So does a rank that is leaving, for which the others would
//! otherwise wait for ever. Text is exchanged only to word an error.

use std::cell::{Cell, OnceCell};
use std::{array, fmt};

use gridloom::lang::Element;
use gridloom::{Error, ErrorKind, Result};
use mpi::environment::is_finalized;
use xxhash_rust::xxh3::xxh3_64;

use crate::link::{Link, Note};

/// Loses to every rank when the least is taken.
const NOBODY: i64 = i64::MAX;

/// What the parts of a [`Call`] are called, and the kind of error when they differ.
const PARTS: [(&str, ErrorKind); 3] = [
    ("calls", ErrorKind::InvalidInput),
    ("element types", ErrorKind::InvalidInput),
    ("shapes", ErrorKind::Shape),
];

/// A kind travels as its position here. One that is missing arrives as the first.
const KINDS: &[ErrorKind] = {
    use ErrorKind::*;
    &[
        Device,
        Shape,
        Launch,
        Limit,
        Fault,
        Unsupported,
        OutOfMemory,
        Compile,
        Io,
        InvalidInput,
        Convergence,
    ]
};

/// What the ranks must have in common to take part in an operation.
pub(crate) struct Call {
    text: String,
    hashes: [i64; PARTS.len()],
}

impl Call {
    /// `action` has the arguments that must match.
    pub(crate) fn new(action: impl fmt::Display) -> Self {
        let text = action.to_string();
        Self { hashes: [hash(&text), 0, 0], text }
    }

    pub(crate) fn on<T: Element>(action: impl fmt::Display, shape: impl fmt::Debug) -> Self {
        let (action, layout, shape) = (action.to_string(), T::layout(), format!("{shape:?}"));
        Self {
            hashes: [hash(&action), hash(&format!("{layout:?}")), hash(&shape)],
            text: format!("{action}, with {layout} of shape {shape}"),
        }
    }
}

fn hash(text: &str) -> i64 {
    xxh3_64(text.as_bytes()).cast_signed()
}

/// What a rank says of itself. Ballots combine by taking the least of each number.
struct Ballot {
    leaver: i64,
    failed: i64,
    hashes: [i64; PARTS.len()],
    /// The least of these is the greatest hash, inverted.
    inverted: [i64; PARTS.len()],
}

impl Ballot {
    fn new(leaver: i64, failed: i64, hashes: [i64; PARTS.len()]) -> Self {
        Self { leaver, failed, hashes, inverted: hashes.map(|hash| !hash) }
    }

    fn to_note(&self) -> Note {
        let Self { leaver, failed, hashes: [a, b, c], inverted: [x, y, z] } = *self;
        [leaver, failed, a, b, c, x, y, z]
    }

    fn from_note([leaver, failed, a, b, c, x, y, z]: Note) -> Self {
        Self { leaver, failed, hashes: [a, b, c], inverted: [x, y, z] }
    }
}

/// Who takes part in an operation.
#[derive(Clone, Copy)]
pub(crate) enum Among {
    All,
    ThisRankAnd(usize),
}

/// One rank's side of all the agreements of a team.
pub(crate) struct Member {
    pub(crate) link: Link,
    /// The rank whose leaving ended the collectives. All ranks learn of it in the same one.
    ended_by: OnceCell<usize>,
    /// For each rank, whether its last note has come.
    has_left: Vec<Cell<bool>>,
}

impl Member {
    pub(crate) fn new(link: Link) -> Self {
        Self { has_left: vec![Cell::new(false); link.size], ended_by: OnceCell::new(), link }
    }

    /// Gives `prepared` back if it is `Ok` and `call` is the same on all ranks that take part.
    /// Otherwise they all get one error.
    pub(crate) fn agree<R>(&self, among: Among, call: &Call, prepared: Result<R>) -> Result<R> {
        expect_mpi()?;
        let failure = prepared.as_ref().err();
        let ours = Ballot::new(NOBODY, self.rank_if(failure.is_some()), call.hashes);
        let all = self.vote(among, &ours)?;
        if all.failed != NOBODY {
            return Err(self.failure_of(among, all.failed as usize, failure));
        }
        let Some(part) = (0..PARTS.len()).find(|&part| all.hashes[part] != !all.inverted[part])
        else {
            return prepared;
        };
        let is_least = ours.hashes[part] == all.hashes[part];
        let mut ranks = self.least(among, [self.rank_if(is_least), self.rank_if(!is_least)]);
        ranks.sort_unstable();
        let [one, other] = ranks
            .map(|rank| format!("rank {rank}: {}", self.text_of(among, rank as usize, &call.text)));
        let (parts, kind) = PARTS[part];
        Err(Error::new(kind, format!("the ranks' {parts} differ\n  {one}\n  {other}")))
    }

    /// Whether `condition` holds on any rank. It must follow an agreement among all.
    pub(crate) fn any(&self, condition: bool) -> bool {
        self.link.least([self.rank_if(condition)]) != [NOBODY]
    }

    fn rank_if(&self, condition: bool) -> i64 {
        if condition { self.link.rank as i64 } else { NOBODY }
    }

    /// Combines the ballots, unless a rank that must take part has left.
    fn vote(&self, among: Among, ours: &Ballot) -> Result<Ballot> {
        let known_leaver = || match among {
            Among::All => self.ended_by.get().copied(),
            Among::ThisRankAnd(peer) => self.has_left[peer].get().then_some(peer),
        };
        let expect_nobody_left = || known_leaver().map_or(Ok(()), |rank| Err(has_left(rank)));
        expect_nobody_left()?;
        let ours = ours.to_note();
        let all = Ballot::from_note(match among {
            Among::All => self.link.least(ours),
            Among::ThisRankAnd(peer) => {
                least_of(ours, self.link.with_note_sent(&ours, [peer], || self.note_from(peer)))
            }
        });
        if matches!(among, Among::All) && all.leaver != NOBODY {
            self.ended_by.get_or_init(|| all.leaver as usize);
        }
        expect_nobody_left().map(|()| all)
    }

    fn note_from(&self, peer: usize) -> Note {
        let note = self.link.receive_note(peer);
        self.has_left[peer].set(Ballot::from_note(note).leaver != NOBODY);
        note
    }

    /// The error of `rank`, which passes it as `ours`.
    fn failure_of(&self, among: Among, rank: usize, ours: Option<&Error>) -> Error {
        let ours = ours.filter(|_| rank == self.link.rank);
        let place = |error: &Error| KINDS.iter().position(|&kind| kind == error.kind());
        let [kind] = self.least(among, [ours.map_or(NOBODY, |it| place(it).unwrap_or(0) as i64)]);
        let message = self.text_of(among, rank, &ours.map(Error::to_string).unwrap_or_default());
        Error::new(KINDS[kind as usize], format!("on rank {rank}: {message}"))
    }

    fn least<const N: usize>(&self, among: Among, ours: [i64; N]) -> [i64; N] {
        let Among::ThisRankAnd(peer) = among else { return self.link.least(ours) };
        let (sent, mut theirs) = (ours.map(i64::to_le_bytes), [[0; 8]; N]);
        self.link.transfer([(peer, sent.as_flattened())], [(peer, theirs.as_flattened_mut())]);
        least_of(ours, theirs.map(i64::from_le_bytes))
    }

    /// What `rank` passes as `ours`.
    fn text_of(&self, among: Among, rank: usize, ours: &str) -> String {
        let is_ours = rank == self.link.rank;
        let [len] = self.least(among, [if is_ours { ours.len() as i64 } else { NOBODY }]);
        let mut bytes = if is_ours { ours.into() } else { vec![0; len as usize] };
        match among {
            Among::All => self.link.broadcast(&mut bytes, rank),
            Among::ThisRankAnd(peer) if is_ours => self.link.transfer([(peer, &bytes[..])], []),
            Among::ThisRankAnd(peer) => self.link.transfer([], [(peer, &mut bytes[..])]),
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

impl Drop for Member {
    /// Answers whoever waits for this rank, in a collective or alone, until all have left too.
    fn drop(&mut self) {
        if is_finalized() {
            return;
        }
        let farewell = Ballot::new(self.rank_if(true), NOBODY, Default::default()).to_note();
        let peers = (0..self.link.size).filter(|&peer| peer != self.link.rank);
        self.link.with_note_sent(&farewell, peers.clone(), || {
            if self.ended_by.get().is_none() {
                self.link.least(farewell);
            }
            for peer in peers {
                while !self.has_left[peer].get() {
                    self.note_from(peer);
                }
            }
        });
    }
}

fn least_of<const N: usize>(one: [i64; N], other: [i64; N]) -> [i64; N] {
    array::from_fn(|at| one[at].min(other[at]))
}

fn has_left(rank: usize) -> Error {
    let message = format!(
        "rank {rank} has dropped its team, after an error of its own or without making this call"
    );
    Error::new(ErrorKind::Io, message)
}

/// Any other call to MPI would abort the process if this fails.
pub(crate) fn expect_mpi() -> Result<()> {
    if mpi::environment::is_initialized() && !is_finalized() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Io, "MPI is not running: keep its `Universe` alive"))
}
