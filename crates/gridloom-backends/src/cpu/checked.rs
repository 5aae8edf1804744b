//! Steps for checked mode, which finds data races, reads of unwritten local memory, and accesses
//! beyond a buffer.

use std::array;
use std::cell::Cell;

use gridloom_ir::{Address, Hidden, Kernel, Memory, ParamKind, SourceLine, Type};

use super::access::{Place, Sharing};
use super::machine::{Machine, Slot, Step};
use super::shadow::{Event, Finding, Touch};
use super::tiling::Tile;

pub fn barrier() -> Step {
    Box::new(|machine| machine.shadow.phase = machine.shadow.phase.wrapping_add(1))
}

/// The step that stops a block before it goes beyond a buffer. Only a kernel with no bounds checks
/// of its own can: an `unchecked` or a fused one.
pub fn confine(kernel: &Kernel, address: Address, place: Place, touch: Touch) -> Step {
    let (name, array) = (kernel.name.clone(), kernel.memory_name(address.memory).to_owned());
    Box::new(move |machine| {
        let (bytes, beyond) = (machine.areas[place.area].bytes, Cell::new(None));
        place.perform(machine, |machine| {
            let (indices, active) = (machine.get(place.index), machine.active);
            let index_of = |lane| machine.lane(indices, place.index_type.size(), lane) as usize;
            beyond.set(active.lanes().map(index_of).find(|&index| index >= bytes / place.size));
        });
        if let Some(index) = beyond.get() {
            let (verb, byte) = (touch.verb(), index.saturating_mul(place.size));
            let report =
                format!("kernel `{name}` {verb} byte {byte} of `{array}`, which has {bytes}");
            machine.shadow.report.get_or_insert(report);
            machine.active.clear();
        }
    })
}

/// The step that goes before an access, unless the access is the library's own.
pub fn watch(kernel: &Kernel, address: Address, place: Place, touch: Touch) -> Option<Step> {
    let (layout, is_sequence) = match address.memory {
        Memory::Region(id) => (&kernel.region(id).ty, false),
        Memory::Param(id) => match &kernel.param(id).kind {
            ParamKind::Buffer { element, .. } | ParamKind::Local { element } => (element, true),
            ParamKind::Value(_) => return None,
        },
    };
    let watch = Watch {
        kernel: kernel.name.clone(),
        array: kernel.memory_name(address.memory).to_owned(),
        layout: if is_sequence { Type::Array(layout.clone().into(), 0) } else { layout.clone() },
        window: Window::of(kernel, address.memory, layout),
        line: kernel.site(address.site?).at,
        place,
        touch,
    };
    Some(Box::new(move |machine| {
        if machine.shadow.report.is_none() {
            place.perform(machine, |machine| machine.shadow.report = watch.inspect(machine));
        }
    }))
}

/// One access in a kernel's source.
struct Watch {
    kernel: String,
    array: String,
    layout: Type,
    window: Option<Window>,
    line: SourceLine,
    place: Place,
    touch: Touch,
}

impl Watch {
    /// Records the access in each active lane, and describes the first that is wrong.
    fn inspect(&self, machine: &mut Machine) -> Option<String> {
        let Place { area, size, sharing, index_type, .. } = self.place;
        let (grid, indices) = (Grid::of(machine), machine.get(self.place.index));
        let (line, phase) = (machine.shadow.line(self.line), machine.shadow.phase);
        let active = machine.active;
        active.lanes().find_map(|lane| {
            let index = machine.lane(indices, index_type.size(), lane) as usize;
            let (group, member) = grid.split(machine.tile.item(lane));
            let event = Event { group, member, phase, touch: self.touch, line };
            let finding =
                machine.shadow.record((area, size, index), sharing == Sharing::Owned, event)?;
            let describe = |event: Event| {
                let at = machine.shadow.lines[event.line as usize];
                format!("item {} {} it at {at}", grid.name(&event), event.touch.verb())
            };
            let start = self.window.map_or(0, |window| window.start(machine));
            let (kernel, scalar) = (&self.kernel, self.path(index * size - start));
            Some(match finding {
                Finding::Unwritten => format!(
                    "kernel `{kernel}` reads local memory `{scalar}` before anything writes it\n  {}",
                    describe(event)
                ),
                Finding::Race(earlier) => format!(
                    "kernel `{kernel}` has a data race on `{scalar}`\n  {}\n  {}\n  {}",
                    describe(earlier),
                    describe(event),
                    match earlier.group == group {
                        true => "no barrier lies between them",
                        false => "they are in different groups, which nothing orders",
                    }
                ),
            })
        })
    }

    /// The scalar at a byte offset, as the source would name it.
    fn path(&self, mut offset: usize) -> String {
        let (mut path, mut layout) = (self.array.clone(), &self.layout);
        loop {
            match layout {
                Type::Scalar(_) => return path,
                Type::Array(element, _) => {
                    path += &format!("[{}]", offset / element.size());
                    (offset, layout) = (offset % element.size(), element);
                }
                Type::Struct { fields, .. } => {
                    let Some(field) = fields.iter().find(|field| {
                        (field.offset..field.offset + field.ty.size()).contains(&offset)
                    }) else {
                        return path;
                    };
                    path += &format!(".{}", field.name);
                    (offset, layout) = (offset - field.offset, &field.ty);
                }
            }
        }
    }
}

/// An argument that may start inside its buffer. The source counts its indices from there.
#[derive(Clone, Copy)]
struct Window {
    /// The position of its hidden offset among the parameters.
    offset: usize,
    element_size: usize,
}

impl Window {
    fn of(kernel: &Kernel, memory: Memory, element: &Type) -> Option<Self> {
        let Memory::Param(id) = memory else { return None };
        let offset = kernel.params.iter().position(|it| it.hidden == Some(Hidden::Offset(id)))?;
        Some(Self { offset, element_size: element.size() })
    }

    /// In bytes from the start of the buffer.
    fn start(self, machine: &Machine) -> usize {
        // SAFETY: the argument of a hidden offset is a `u64`.
        let elements = unsafe { machine.areas[self.offset].start.cast::<u64>().read_unaligned() };
        elements as usize * self.element_size
    }
}

/// The extents of a dispatch.
struct Grid {
    group: [usize; 3],
    groups: [usize; 3],
}

impl Grid {
    fn of(machine: &Machine) -> Self {
        let extents = |slot: fn(u8) -> Slot| {
            array::from_fn(|d| machine.lane(machine.get(slot(d as u8)), 8, 0) as usize)
        };
        Self { group: extents(Slot::local_size), groups: extents(Slot::group_count) }
    }

    /// The linear number of an item's group, and its linear position there.
    fn split(&self, item: [usize; 3]) -> (u64, u16) {
        let (group, member) = (0..3).rev().fold((0, 0), |(group, member), d| {
            let (size, count) = (self.group[d], self.groups[d]);
            (group * count + item[d] / size, member * size + item[d] % size)
        });
        (group as u64, member as u16)
    }

    /// The row-major global id of an event's item, without leading axes of length 1.
    fn name(&self, event: &Event) -> String {
        let place = |extent, number| Tile { origin: [0; 3], extent }.item(number);
        let group = place(self.groups, event.group as usize);
        let member = place(self.group, event.member.into());
        let rank = (1..3).rfind(|d| self.group[*d] * self.groups[*d] > 1).unwrap_or(0) + 1;
        let id: Vec<_> = (0..rank).rev().map(|d| group[d] * self.group[d] + member[d]).collect();
        if rank == 1 { id[0].to_string() } else { format!("{id:?}") }
    }
}
