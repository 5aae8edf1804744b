//! The host's record of which streams are free.

use super::mapping::Mapping;
use crate::{Error, ErrorKind, Result};

/// A seed and its next free stream. It hands streams to kernels and to random expressions.
///
/// A launch takes one stream for each item, and an expression takes one when it is built. So a
/// program that starts from the same seed gets the same numbers, on any device.
///
/// ```
/// use gridloom::prelude::*;
///
/// let device = Device::cpu();
/// let mut generator = Generator::seeded(7);
/// let saved = (generator.seed(), generator.next_stream());
/// let noise = generator.normal::<f32>(&device, [2, 3]).to_vec()?;
///
/// let mut restored = Generator::restored(saved.0, saved.1);
/// assert_eq!(restored.normal::<f32>(&device, [2, 3]).to_vec()?, noise);
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generator {
    seed: u64,
    pub(in crate::lang) next_stream: u64,
}

impl Generator {
    /// A generator whose streams are all free.
    pub fn seeded(seed: u64) -> Self {
        Self::restored(seed, 0)
    }

    /// The generator that had this [`seed`](Self::seed) and [`next_stream`](Self::next_stream).
    pub fn restored(seed: u64, next_stream: u64) -> Self {
        Self { seed, next_stream }
    }

    /// The seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The first stream that nothing has taken.
    pub fn next_stream(&self) -> u64 {
        self.next_stream
    }

    /// An independent generator for a thread, a rank or a run. It depends only on the seed and `id`.
    #[must_use]
    pub fn fork(&self, id: u64) -> Self {
        let [low, high, ..] = Mapping::block(self.seed, id, u64::MAX);
        Self::seeded(Mapping::join(low, high))
    }

    pub(crate) fn take_stream(&mut self) -> Result<u64> {
        let stream = self.next_stream;
        self.next_stream = stream
            .checked_add(1)
            .ok_or_else(|| Error::new(ErrorKind::Limit, "the generator has no streams left"))?;
        Ok(stream)
    }
}
