//! Checked mode, which finds data races, reads of unwritten local memory, and accesses beyond a
//! buffer.

use gridloom_ir::{Access, Hidden, Memory, ParamId, ParamKind, Scalar, Space, Type};

use super::access::Place;
use super::machine::Machine;
use super::shadow::{Event, Finding, Shadow, Touch};
use super::tiling::Tile;

impl Machine<'_> {
    /// Whether an access may go ahead. In checked mode, notes the first thing that is wrong.
    pub(super) fn admits(&mut self, place: &Place, touch: Touch) -> bool {
        let Some(mut shadow) = self.shadow.take() else { return true };
        let overrun = self.overrun(place, touch);
        let is_inside = overrun.is_none();
        if shadow.report.is_none() {
            shadow.report = overrun.or_else(|| self.watch(&mut shadow, place, touch));
        }
        self.shadow = Some(shadow);
        is_inside
    }

    /// Describes the first access beyond a buffer. Only a kernel with no bounds checks of its own
    /// can make one: an `unchecked` or a fused one.
    fn overrun(&self, place: &Place, touch: Touch) -> Option<String> {
        let Memory::Param(id) = place.address.memory else { return None };
        let (param, bytes) = (self.kernel.param(id), self.areas[place.area].bytes);
        let ParamKind::Buffer { .. } = param.kind else { return None };
        let len = bytes / place.size;
        let lane = place.lanes.filter(|lane| place.index(lane) >= len).iter().next()?;
        let (name, array) = (&self.kernel.name, &param.name);
        let (verb, byte) = (touch.verb(), place.index(lane).saturating_mul(place.size));
        Some(format!("kernel `{name}` {verb} byte {byte} of `{array}`, which has {bytes}"))
    }

    /// Records the access in each lane, and describes the first that is wrong. An access without a
    /// site is the library's own, and is trusted.
    fn watch(&self, shadow: &mut Shadow, place: &Place, touch: Touch) -> Option<String> {
        let (site, memory) = (self.kernel.site(place.address.site?), place.address.memory);
        let is_local = match memory {
            Memory::Region(id) if self.kernel.region(id).space == Space::Local => true,
            Memory::Region(_) => return None,
            Memory::Param(id) => match self.kernel.param(id).kind {
                ParamKind::Buffer { access: Access::Read, .. } | ParamKind::Value(_) => {
                    return None;
                }
                ParamKind::Buffer { .. } => false,
                ParamKind::Local { .. } => true,
            },
        };
        let grid = Grid { group: self.dispatch.group, groups: self.dispatch.groups };
        let (line, phase) = (shadow.line(site.at), shadow.phase);
        place.lanes.iter().find_map(|lane| {
            let index = place.index(lane);
            let (group, member) = grid.split(self.tile.item(lane));
            let event = Event { group, member, phase, touch, line };
            let finding = shadow.record((place.area, place.size, index), is_local, event)?;
            let describe = |event: Event| {
                let at = shadow.lines[event.line as usize];
                format!("item {} {} it at {at}", grid.name(&event), event.touch.verb())
            };
            let (kernel, scalar) = (&self.kernel.name, self.path(memory, index * place.size));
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
    fn path(&self, memory: Memory, mut offset: usize) -> String {
        let mut path = self.kernel.memory_name(memory).to_owned();
        let mut layout = match memory {
            Memory::Region(id) => &self.kernel.region(id).ty,
            Memory::Param(id) => {
                let (ParamKind::Buffer { element, .. }
                | ParamKind::Local { element }
                | ParamKind::Value(element)) = &self.kernel.param(id).kind;
                path += &format!("[{}]", offset / element.size() - self.window_start(id));
                offset %= element.size();
                element
            }
        };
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

    /// The element of its buffer at which an argument starts. The source counts from there.
    fn window_start(&self, id: ParamId) -> usize {
        let offset = self.kernel.params.iter().position(|it| it.hidden == Some(Hidden::Offset(id)));
        offset.map_or(0, |offset| self.parameter(ParamId(offset as u32), 0, Scalar::U64) as usize)
    }
}

/// The extents of a dispatch.
struct Grid {
    group: [usize; 3],
    groups: [usize; 3],
}

impl Grid {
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
