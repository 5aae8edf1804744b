//! Looks up and stores compiled kernels in the binary cache.

use crate::{BinaryCache, Result};

/// The place of one kernel's binary in a cache.
pub struct Entry<'a> {
    cache: &'a dyn BinaryCache,
    key: String,
}

impl<'a> Entry<'a> {
    /// `compiler` names the device and each version that shapes the binary.
    pub fn new(cache: &'a dyn BinaryCache, compiler: &str, options: &str, source: &str) -> Self {
        Self { cache, key: format!("{compiler}\n{options}\n{source}") }
    }

    /// What `load` makes of the cached binary. One that the driver refuses counts as absent.
    pub fn load<T>(&self, load: impl FnOnce(&[u8]) -> Result<T>) -> Option<T> {
        load(&self.cache.load(&self.key)?)
            .inspect_err(|error| tracing::debug!(%error, "the driver refused a cached binary"))
            .ok()
    }

    pub fn store(&self, binary: &[u8]) {
        self.cache.store(&self.key, binary);
    }
}
