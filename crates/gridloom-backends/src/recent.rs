//! A small LRU cache, for values that are expensive both to make and to keep.

use std::convert::Infallible;

const CAPACITY: usize = 8;

/// The few values that were used last.
pub struct Recent<K, V>(Vec<(K, V)>);

impl<K: PartialEq, V> Recent<K, V> {
    pub fn get_or_make(&mut self, key: K, make: impl FnOnce() -> V) -> &V {
        let Ok(value) = self.get_or_try(key, || Ok::<_, Infallible>(make()));
        value
    }

    pub fn get_or_try<E>(&mut self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<&V, E> {
        let entry = match self.0.iter().position(|(kept, _)| *kept == key) {
            Some(position) => self.0.remove(position),
            None => (key, make()?),
        };
        self.0.truncate(CAPACITY - 1);
        self.0.insert(0, entry);
        Ok(&self.0[0].1)
    }
}

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}
