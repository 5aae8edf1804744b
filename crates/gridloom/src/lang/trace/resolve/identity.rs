//! Tells functions apart by their types.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem;

/// The [`TypeId`] of `T` with its lifetimes left out.
///
/// `TypeId::of` takes only `'static` types, but the type of a device function includes its generic
/// arguments, which may be references. Instances that differ only in lifetimes are the same code,
/// so they should count as one function. The id must never be used to justify a cast.
#[inline(always)]
pub(in crate::lang) fn identity<T>() -> TypeId {
    let marker: &dyn Identified = &PhantomData::<T>;
    // SAFETY: only the lifetime bound changes, which is no part of the pointer or its vtable. The
    // marker holds no `T`, and `id` reads nothing, so no borrow is used after it has ended.
    unsafe { mem::transmute::<&dyn Identified, &(dyn Identified + 'static)>(marker) }.id()
}

trait Identified {
    fn id(&self) -> TypeId
    where
        Self: 'static;
}

impl<T> Identified for PhantomData<T> {
    fn id(&self) -> TypeId
    where
        Self: 'static,
    {
        const { TypeId::of::<T>() }
    }
}
