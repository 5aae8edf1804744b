//! A table of things that are dear to make, shared between threads.

use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use crate::Result;

/// A program that meets more keys than this starts afresh, so that memory stays bounded.
const MOST_ENTRIES: usize = 2048;

pub(super) struct Memo<K, V>(RwLock<FxHashMap<K, Arc<V>>>);

impl<K: Eq + Hash, V> Memo<K, V> {
    /// `make` runs with no lock held.
    pub(super) fn get_or_make(&self, key: K, make: impl FnOnce(&K) -> Result<V>) -> Result<Arc<V>> {
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(known.clone());
        }
        let made = Arc::new(make(&key)?);
        let mut table = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if table.len() >= MOST_ENTRIES {
            table.clear();
        }
        Ok(table.entry(key).or_insert(made).clone())
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}
