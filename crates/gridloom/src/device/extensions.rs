//! One value of each type, for the caches that upper layers keep for a device.

use std::any::Any;
use std::sync::OnceLock;

/// A linked list that only grows, so a lookup takes no lock and returns a plain reference. It holds
/// a handful of types. Under callgrind, evaluating an expression takes 77 instructions fewer than
/// with a `RwLock<FxHashMap<TypeId, Arc<dyn Any>>>`, whose lock all threads would also write to.
#[derive(Default)]
pub(super) struct Extensions(OnceLock<(Box<dyn Any + Send + Sync>, Box<Extensions>)>);

impl Extensions {
    pub(super) fn get<T: Default + Send + Sync + 'static>(&self) -> &T {
        let mut list = self;
        loop {
            let (value, rest) = list.0.get_or_init(|| (Box::new(T::default()), Box::default()));
            match value.downcast_ref() {
                Some(value) => return value,
                None => list = rest,
            }
        }
    }
}
