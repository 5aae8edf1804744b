//! What checked mode remembers about each scalar of memory, and the rules that it applies.

use gridloom_ir::SourceLine;
use rustc_hash::FxHashMap;

/// What an access does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
    /// An atomic operation that depends on what memory holds.
    Atomic,
    /// An atomic store or swap.
    AtomicWrite,
}

impl Touch {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Atomic | Self::AtomicWrite => "atomically accesses",
        }
    }

    /// Two reads do not conflict, and nor do two atomics.
    fn class(self) -> usize {
        match self {
            Self::Read => 0,
            Self::Write => 1,
            Self::Atomic | Self::AtomicWrite => 2,
        }
    }
}

/// One access by one item.
#[derive(Clone, Copy)]
pub struct Event {
    /// The linear number of the item's group.
    pub group: u64,
    /// The item's linear position in its group.
    pub member: u16,
    /// How many barriers the group had passed.
    pub phase: u32,
    pub touch: Touch,
    /// An index into [`Shadow::lines`].
    pub line: u32,
}

impl Event {
    /// Whether a barrier orders this before a later event.
    fn is_settled_by(&self, later: &Self) -> bool {
        self.group == later.group && self.phase != later.phase
    }

    fn is_concurrent_with(&self, later: &Self) -> bool {
        (self.group, self.member) != (later.group, later.member) && !self.is_settled_by(later)
    }
}

/// For each class of access, two by different items that no barrier has settled.
///
/// Two are enough: a later access is concurrent with one of them if it is with any of the class,
/// because groups with barriers run one after another.
#[derive(Clone, Copy, Default)]
struct History([[Option<Event>; 2]; 3]);

/// What is wrong with an access.
pub enum Finding {
    /// Nothing orders it with this earlier one.
    Race(Event),
    Unwritten,
}

/// The scalars whose histories are allocated together.
const PAGE: usize = 64;

/// The state of checked mode during a dispatch.
#[derive(Default)]
pub struct Shadow {
    /// By area, size of scalar, and index divided by [`PAGE`].
    pages: FxHashMap<(usize, usize, usize), Box<[History; PAGE]>>,
    pub lines: Vec<SourceLine>,
    pub phase: u32,
    /// The first finding, in words.
    pub report: Option<String>,
}

impl Shadow {
    /// The number by which events name a source line.
    pub fn line(&mut self, line: SourceLine) -> u32 {
        let known = self.lines.iter().position(|known| *known == line);
        known.unwrap_or_else(|| {
            self.lines.push(line);
            self.lines.len() - 1
        }) as u32
    }

    /// Records an access to the scalar of `size` bytes at `index` of an area.
    pub fn record(
        &mut self,
        (area, size, index): (usize, usize, usize),
        is_local: bool,
        event: Event,
    ) -> Option<Finding> {
        let page = self.pages.entry((area, size, index / PAGE));
        let History(classes) =
            &mut page.or_insert_with(|| Box::new([History::default(); PAGE]))[index % PAGE];
        if is_local {
            // Each group has local memory of its own.
            if classes.iter().flatten().flatten().any(|earlier| earlier.group != event.group) {
                *classes = Default::default();
            }
            let is_written = classes[1..].iter().any(|[first, _]| first.is_some());
            if !is_written && matches!(event.touch, Touch::Read | Touch::Atomic) {
                return Some(Finding::Unwritten);
            }
        }
        let class = event.touch.class();
        let rival = classes.iter().flatten().flatten().copied().find(|earlier| {
            let conflicts = earlier.touch.class() != class || event.touch == Touch::Write;
            conflicts && earlier.is_concurrent_with(&event)
        });
        match &mut classes[class] {
            [Some(first), second] if !first.is_settled_by(&event) => {
                if second.is_none() && first.is_concurrent_with(&event) {
                    *second = Some(event);
                }
            }
            witnesses => *witnesses = [Some(event), None],
        }
        rival.map(Finding::Race)
    }
}
