//! A table of things that are expensive to make, shared between threads.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// A program that meets more than this starts afresh, so that memory stays bounded.
const MOST_WEIGHT: usize = 2048;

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

    /// Gives the value that is now kept, which is another thread's if that came first. An ordinary
    /// entry weighs one, and one that is too heavy for the whole table is not kept.
    pub(crate) fn keep(&self, key: K, value: V, weight: usize) -> Arc<V> {
        if weight > MOST_WEIGHT {
            return Arc::new(value);
        }
        let mut table = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if table.weight + weight > MOST_WEIGHT {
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
