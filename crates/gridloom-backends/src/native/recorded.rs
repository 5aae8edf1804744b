//! Remembers commands without owning their buffers, and says how others differ from them.

use crate::{Argument, Command, Dispatch, Program, ValueBytes};

/// An argument as a driver was last given it.
#[derive(Clone)]
pub enum Passed {
    Value(ValueBytes),
    Buffer(u64),
    Local(usize),
}

impl Passed {
    pub fn of(argument: &Argument) -> Self {
        match argument {
            Argument::Value(bytes) => Self::Value(ValueBytes::from_slice(bytes)),
            Argument::Buffer(buffer) => Self::Buffer(buffer.id()),
            Argument::Local(bytes) => Self::Local(*bytes),
        }
    }

    #[inline]
    pub fn is(&self, argument: &Argument) -> bool {
        match (self, argument) {
            (Self::Value(old), Argument::Value(new)) => same_bytes(old, new),
            (Self::Buffer(old), Argument::Buffer(new)) => *old == new.id(),
            (Self::Local(old), Argument::Local(new)) => old == new,
            _ => false,
        }
    }

    /// Overwrites this with `argument`, reusing a large value's allocation.
    pub fn set(&mut self, argument: &Argument) {
        match (self, argument) {
            (Self::Value(old), Argument::Value(new)) if old.len() == new.len() => {
                old.copy_from_slice(new);
            }
            (passed, _) => *passed = Self::of(argument),
        }
    }
}

/// Most values are scalars, which are compared inline rather than by `memcmp`.
#[inline(always)]
fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    match a.len() {
        4 if b.len() == 4 => a[..4] == b[..4],
        8 if b.len() == 8 => a[..8] == b[..8],
        _ => a == b,
    }
}

/// The parts of dispatches that differ, or that a device can patch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub arguments: bool,
    /// The number of items along some dimension.
    pub range: bool,
    pub group: bool,
}

impl Changes {
    pub fn any(self) -> bool {
        self != Self::default()
    }

    pub fn within(self, allowed: Self) -> bool {
        self.union(allowed) == allowed
    }

    fn union(self, other: Self) -> Self {
        Self {
            arguments: self.arguments || other.arguments,
            range: self.range || other.range,
            group: self.group || other.group,
        }
    }
}

/// The items of a dispatch along each dimension.
pub fn range(dispatch: &Dispatch) -> [usize; 3] {
    std::array::from_fn(|dimension| dispatch.groups[dimension] * dispatch.group[dimension])
}

/// A dispatch in a native graph, where `Node` is the driver's name for it.
pub struct RecordedDispatch<Node> {
    pub node: Node,
    pub arguments: Vec<Passed>,
    /// The graph runs this program's code, so it keeps it alive.
    program: Program,
    range: [usize; 3],
    group: [usize; 3],
    /// Never patched.
    offset: [usize; 3],
}

impl<Node> RecordedDispatch<Node> {
    pub fn changes(&self, to: &Dispatch) -> Changes {
        Changes {
            arguments: self.arguments.iter().zip(&to.arguments).any(|(old, new)| !old.is(new)),
            range: self.range != range(to),
            group: self.group != to.group,
        }
    }

    /// Notes that the driver has patched it.
    pub fn set(&mut self, to: &Dispatch) {
        self.arguments.iter_mut().zip(&to.arguments).for_each(|(old, new)| old.set(new));
        (self.range, self.group) = (range(to), to.group);
    }
}

/// A copy or a fill, which is never patched.
#[derive(PartialEq, Eq)]
struct Transfer {
    from: Option<(u64, usize)>,
    to: (u64, usize),
    bytes: usize,
}

impl Transfer {
    fn of(command: &Command) -> Option<Self> {
        let (from, to, bytes) = match command {
            Command::Dispatch(_) => return None,
            Command::Copy { from, from_offset, to, to_offset, bytes } => {
                (Some((from.id(), *from_offset)), (to.id(), *to_offset), *bytes)
            }
            Command::Zero { buffer, offset, bytes } => (None, (buffer.id(), *offset), *bytes),
        };
        Some(Self { from, to, bytes })
    }
}

enum Step<Node> {
    Dispatch(RecordedDispatch<Node>),
    Transfer(Option<Transfer>),
}

/// The commands in a native graph.
pub struct Recorded<Node>(Vec<Step<Node>>);

impl<Node> Recorded<Node> {
    /// Calls `record` on each command in order, to put it in the graph.
    pub fn new<E>(
        commands: &[Command],
        mut record: impl FnMut(&Command) -> Result<Node, E>,
    ) -> Result<Self, E> {
        let steps = commands.iter().map(|command| {
            let node = record(command)?;
            Ok(match command {
                Command::Dispatch(dispatch) => Step::Dispatch(RecordedDispatch {
                    node,
                    arguments: dispatch.arguments.iter().map(Passed::of).collect(),
                    program: dispatch.program.clone(),
                    range: range(dispatch),
                    group: dispatch.group,
                    offset: dispatch.offset,
                }),
                transfer => Step::Transfer(Transfer::of(transfer)),
            })
        });
        steps.collect::<Result<_, E>>().map(Self)
    }

    /// Whether patching dispatches is enough to run `commands`.
    pub fn has_form_of(&self, commands: &[Command]) -> bool {
        self.0.len() == commands.len()
            && self.0.iter().zip(commands).all(|pair| match pair {
                (Step::Dispatch(old), Command::Dispatch(new)) => {
                    old.program.id() == new.program.id() && old.offset == new.offset
                }
                (Step::Transfer(old), new) => *old == Transfer::of(new),
                _ => false,
            })
    }

    /// What would have to be patched to run `commands`, if patching dispatches is enough.
    pub fn changes(&self, commands: &[Command]) -> Option<Changes> {
        let all = || self.each_change(commands).fold(Changes::default(), Changes::union);
        self.has_form_of(commands).then(all)
    }

    pub fn matches(&self, commands: &[Command]) -> bool {
        self.has_form_of(commands) && !self.each_change(commands).any(Changes::any)
    }

    fn each_change(&self, commands: &[Command]) -> impl Iterator<Item = Changes> {
        self.0.iter().zip(commands).filter_map(|pair| match pair {
            (Step::Dispatch(old), Command::Dispatch(new)) => Some(old.changes(new)),
            _ => None,
        })
    }

    /// The dispatches that differ from their counterparts in `commands`, which have the same form.
    pub fn outdated<'a>(
        &'a mut self,
        commands: &'a [Command],
    ) -> impl Iterator<Item = (&'a mut RecordedDispatch<Node>, &'a Dispatch)> {
        self.0.iter_mut().zip(commands).filter_map(|pair| match pair {
            (Step::Dispatch(old), Command::Dispatch(new)) if old.changes(new).any() => {
                Some((old, new))
            }
            _ => None,
        })
    }
}
