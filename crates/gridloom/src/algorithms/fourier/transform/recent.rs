//! A small LRU cache, for plans that are expensive both to make and to keep.

const CAPACITY: usize = 8;

/// The few values that were used last.
pub(super) struct Recent<K, V>(Vec<(K, V)>);

impl<K: PartialEq, V> Recent<K, V> {
    pub(super) const fn new() -> Self {
        Self(Vec::new())
    }

    pub(super) fn get(&mut self, key: &K) -> Option<&V> {
        let position = self.0.iter().position(|(kept, _)| kept == key)?;
        self.0[..=position].rotate_right(1);
        Some(&self.0[0].1)
    }

    pub(super) fn take_all(&mut self) -> Vec<V> {
        self.0.drain(..).map(|(_, value)| value).collect()
    }

    /// Gives the value that had to make room, if any.
    pub(super) fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.0.insert(0, (key, value));
        if self.0.len() > CAPACITY { self.0.pop().map(|(_, oldest)| oldest) } else { None }
    }
}
