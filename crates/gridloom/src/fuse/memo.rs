//! A table of things that are expensive to make, shared between threads.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use crate::device::{Device, cache_capacity};

/// It starts afresh when it is full, so that a program with ever new expressions takes flat memory.
pub(crate) struct Memo<K, V>(RwLock<Table<K, V>>);

struct Table<K, V> {
    entries: FxHashMap<K, Arc<V>>,
    weight: usize,
}

impl<K: Eq + Hash, V> Memo<K, V> {
    pub(crate) fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<Arc<V>>
    where
        K: Borrow<Q>,
    {
        self.0.read().unwrap_or_else(PoisonError::into_inner).entries.get(key).cloned()
    }

    /// Gives the value that is now kept, which is another thread's if that came first. An entry
    /// weighs one for each kernel that it keeps alive.
    pub(crate) fn keep(&self, device: &Device, key: K, value: V, weight: usize) -> Arc<V> {
        let mut table = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if table.weight + weight > cache_capacity(device.backend_info()) {
            table.entries.clear();
            table.weight = 0;
        }
        table.weight += weight;
        table.entries.entry(key).or_insert_with(|| Arc::new(value)).clone()
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::new(Table { entries: FxHashMap::default(), weight: 0 }))
    }
}
