//! One stream, drawn from in order.

use gridloom_macros::device_fn;

use super::mapping::Mapping;
use crate::lang::number::{Float, Integer};

/// A stream of random numbers, which draws the same bits on the host and on every device.
///
/// A kernel that takes `&mut Rng` is passed a [`Generator`](super::Generator), and each item gets a
/// stream of its own. The state is in registers. It is not for cryptography.
///
/// ```
/// use gridloom::prelude::*;
///
/// #[kernel]
/// fn roll(dice: &mut [u8], rng: &mut Rng) {
///     dice[global_id(0)] = rng.range(1, 7);
/// }
///
/// let mut dice = Array::zeros(&Device::cpu(), [100])?;
/// roll(&mut dice, &mut Generator::seeded(7)).launch(100)?;
/// assert_eq!(dice.to_vec()?[42], Rng::new(7, 42).range(1, 7));
/// # Ok::<(), gridloom::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rng {
    seed: u64,
    stream: u64,
    next_block: u64,
    /// What is left of the current block, next first.
    words: [u32; 4],
    words_left: u32,
}

#[device_fn]
impl Rng {
    /// The start of one of a seed's streams.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self { seed, stream, next_block: 0, words: [0; 4], words_left: 0 }
    }

    /// Moves to the start of a block of the stream. A block is four 32-bit words.
    pub fn seek(&mut self, block: u64) {
        self.next_block = block;
        self.words_left = 0;
    }

    fn word(&mut self) -> u32 {
        if self.words_left == 0 {
            self.words = Mapping::block(self.seed, self.stream, self.next_block);
            self.next_block = self.next_block.wrapping_add(1);
            self.words_left = 4;
        }
        // Shifting rather than indexing keeps the words in registers.
        let [word, second, third, fourth] = self.words;
        self.words = [second, third, fourth, 0];
        self.words_left -= 1;
        word
    }

    /// Any value of `T`, each equally likely.
    pub fn bits<T: Integer>(&mut self) -> T {
        let low = self.word();
        if T::BITS > 32 { T::of(Mapping::join(low, self.word())) } else { T::of(low) }
    }

    /// An integer from `low` up to but not including `high`, each equally likely.
    ///
    /// # Panics
    /// If `low >= high`. On a device that is a fault.
    #[track_caller]
    pub fn range<T: Integer>(&mut self, low: T, high: T) -> T {
        assert!(low < high, "a random range needs `low < high`");
        loop {
            let (value, fair) = if T::BITS > 32 {
                Mapping::in_range(self.bits::<u64>(), low, high)
            } else {
                Mapping::in_range(self.word(), low, high)
            };
            if fair {
                break value;
            }
        }
    }

    /// A number in `[0, 1)`.
    pub fn uniform<T: Float>(&mut self) -> T {
        Mapping::uniform(self.bits())
    }

    /// A number from the exponential distribution with mean 1.
    pub fn exponential<T: Float>(&mut self) -> T {
        T::of(Mapping::exponential::<T::Accumulator>(self.bits()))
    }

    /// A number from the normal distribution with mean 0 and variance 1.
    pub fn normal<T: Float>(&mut self) -> T {
        self.normal_pair().0
    }

    /// Two independent numbers like [`normal`](Self::normal)'s, from as many bits as it takes.
    pub fn normal_pair<T: Float>(&mut self) -> (T, T) {
        let (x, y) = Mapping::normals::<T::Accumulator>(self.bits(), self.bits());
        (T::of(x), T::of(y))
    }
}
