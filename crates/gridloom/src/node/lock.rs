//! One lock over the definitions of all nodes.
//!
//! A definition changes seldom, and every evaluation reads many. A lock in each node would cost
//! several atomic operations a node, where this costs two an evaluation.
//!
//! Hold it briefly. While you do, take it no second time, and neither use a device nor drop a node:
//! both may wait for a device's queue.

use std::cell::UnsafeCell;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// Shows that the lock is held. The only one is inside the lock.
pub(crate) struct Locked(());

static LOCK: RwLock<Locked> = RwLock::new(Locked(()));

#[inline]
pub(crate) fn read() -> RwLockReadGuard<'static, Locked> {
    LOCK.read().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn write() -> RwLockWriteGuard<'static, Locked> {
    LOCK.write().unwrap_or_else(PoisonError::into_inner)
}

/// A value that is borrowed by borrowing the one [`Locked`].
pub(super) struct Guarded<T>(UnsafeCell<T>);

// SAFETY: it gives out references only as a `RwLock<T>` would, and has the same bounds.
unsafe impl<T: Send + Sync> Sync for Guarded<T> {}

impl<T> Guarded<T> {
    pub(super) fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    pub(super) fn get<'a>(&'a self, _: &'a Locked) -> &'a T {
        // SAFETY: a mutable reference would borrow `Locked` or `self` mutably, and both are shared.
        unsafe { &*self.0.get() }
    }

    pub(super) fn get_mut<'a>(&'a self, _: &'a mut Locked) -> &'a mut T {
        // SAFETY: any other reference would borrow `Locked`, or `self` mutably.
        unsafe { &mut *self.0.get() }
    }

    /// The value, for its only owner, who needs no lock.
    pub(super) fn owned(&mut self) -> &mut T {
        self.0.get_mut()
    }
}
