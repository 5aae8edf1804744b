//! An element type as a value, for the untyped graph.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use gridloom_ir::Type;

use crate::lang::Element;

/// Which [`Element`] a node holds.
#[derive(Clone, Copy)]
pub(crate) struct ElementType(&'static Description);

struct Description {
    id: TypeId,
    size: fn() -> usize,
    layout: fn() -> Type,
}

impl ElementType {
    pub(crate) fn of<T: Element>() -> Self {
        Self(
            const { &Description { id: TypeId::of::<T>(), size: T::device_size, layout: T::layout } },
        )
    }

    /// A four-byte-aligned address that identifies the type. One type may have several.
    pub(crate) fn address(self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }

    pub(crate) fn size(self) -> usize {
        (self.0.size)()
    }

    pub(crate) fn layout(self) -> Type {
        (self.0.layout)()
    }
}

impl PartialEq for ElementType {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for ElementType {}

impl Hash for ElementType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}
