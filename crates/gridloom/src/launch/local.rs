//! Local memory, counted in elements and laid out in bytes.

use gridloom_ir::Type;
use gridloom_ir::lower::Scratch;

/// The number of elements in local memory that is sized at launch.
///
/// `Local::elements`, `Local::per_item` and `Local::per_subgroup` make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalSize {
    count: usize,
    per: Per,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Per {
    Group,
    Item,
    Subgroup,
}

impl LocalSize {
    pub(crate) fn elements(count: usize) -> Self {
        Self { count, per: Per::Group }
    }

    pub(crate) fn per_item(count: usize) -> Self {
        Self { count, per: Per::Item }
    }

    pub(crate) fn per_subgroup(count: usize) -> Self {
        Self { count, per: Per::Subgroup }
    }

    /// The number of elements for a group of `items`, as a `u128` so that no request overflows.
    pub(super) fn resolve(self, items: usize, subgroup_width: usize) -> u128 {
        let times = match self.per {
            Per::Group => 1,
            Per::Item => items,
            Per::Subgroup => items.div_ceil(subgroup_width),
        };
        self.count as u128 * times as u128
    }
}

impl From<&Scratch> for LocalSize {
    fn from(scratch: &Scratch) -> Self {
        if scratch.per_item { Self::per_item(1) } else { Self::elements(1) }
    }
}

/// Who asked for a piece of local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LocalOrigin {
    /// The kernel, with `local()`.
    Declared,
    /// The caller.
    Argument,
    /// gridloom, for collectives and votes.
    Scratch,
}

/// One array in a group's local memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct LocalArray<'a> {
    pub name: &'a str,
    pub element: &'a Type,
    pub size: LocalSize,
    pub origin: LocalOrigin,
}

/// Where a [`LocalArray`] lies, for one size of group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed<'a> {
    pub array: LocalArray<'a>,
    pub elements: u128,
    pub bytes: u128,
    /// The bytes taken by this array and all before it, padding included.
    pub end: u128,
}

/// Drivers refuse an empty array, so the least is one element.
pub(super) fn array_bytes(elements: u128, element: &Type) -> u128 {
    elements.max(1).saturating_mul(element.size().max(1) as u128)
}

/// Lays arrays out in order, each aligned to its type.
pub(super) fn place<'a>(
    arrays: &'a [LocalArray<'a>],
    items: usize,
    subgroup_width: usize,
) -> impl Iterator<Item = Placed<'a>> {
    arrays.iter().scan(0u128, move |end, &array| {
        let elements = array.size.resolve(items, subgroup_width);
        let bytes = array_bytes(elements, array.element);
        let start = end.checked_next_multiple_of(array.element.align() as u128);
        *end = start.unwrap_or(u128::MAX).saturating_add(bytes);
        Some(Placed { array, elements, bytes, end: *end })
    })
}
