//! Random arrays, as expressions in which each element depends only on its position.

use super::expr::Expr;
use super::shape::checked_len;
use crate::device::Device;
use crate::lang::random::Mapping;
use crate::lang::{Element, Float, Generator, Integer, device_fn};
use crate::{Error, ErrorKind, Result};

/// How many blocks further on an element of a range draws again after a rejection.
const RETRY_STRIDE: u64 = 1 << 56;

/// Each of these takes one stream, and gives an expression that stores nothing until it must.
impl Generator {
    /// Any values of `T`, each equally likely.
    #[track_caller]
    pub fn bits<T: Integer>(&mut self, device: &Device, shape: impl AsRef<[usize]>) -> Expr<T> {
        self.fill(device, shape.as_ref(), |seed, stream, at| random_bits::map(seed, stream, at))
    }

    /// Integers from `low` up to but not including `high`, each equally likely.
    #[track_caller]
    pub fn range<T: Integer>(
        &mut self,
        device: &Device,
        shape: impl AsRef<[usize]>,
        low: T,
        high: T,
    ) -> Expr<T> {
        if low >= high {
            let message = format!("the random range {low}..{high} is empty");
            return Expr::built(Err(Error::new(ErrorKind::InvalidInput, message)));
        }
        self.fill(device, shape.as_ref(), |seed, stream, at| {
            random_range::map(seed, stream, at, low, high)
        })
    }

    /// Numbers in `[0, 1)`.
    #[track_caller]
    pub fn uniform<T: Float>(&mut self, device: &Device, shape: impl AsRef<[usize]>) -> Expr<T> {
        self.fill(device, shape.as_ref(), |seed, stream, at| random_uniform::map(seed, stream, at))
    }

    /// Numbers from the exponential distribution with mean 1.
    #[track_caller]
    pub fn exponential<T: Float>(
        &mut self,
        device: &Device,
        shape: impl AsRef<[usize]>,
    ) -> Expr<T> {
        self.fill(device, shape.as_ref(), |seed, stream, at| {
            random_exponential::map(seed, stream, at)
        })
    }

    /// Numbers from the normal distribution with mean 0 and variance 1.
    #[track_caller]
    pub fn normal<T: Float>(&mut self, device: &Device, shape: impl AsRef<[usize]>) -> Expr<T> {
        self.fill(device, shape.as_ref(), |seed, stream, at| random_normal::map(seed, stream, at))
    }

    #[track_caller]
    fn fill<T: Element>(
        &mut self,
        device: &Device,
        shape: &[usize],
        draw: impl FnOnce(u64, u64, Expr<u64>) -> Expr<T>,
    ) -> Expr<T> {
        let reserved: Result<_> = checked_len(shape).and_then(|len| Ok((len, self.take_stream()?)));
        match reserved {
            Ok((len, stream)) => {
                draw(self.seed(), stream, Expr::arange(device, len).reshape(shape))
            }
            Err(error) => Expr::built(Err(error)),
        }
    }
}

/// The draws at `at` and at the other position of its pair, which share a block, in order.
#[device_fn]
fn pair<T: Integer>(seed: u64, stream: u64, at: u64, skipped_blocks: u64) -> (T, T) {
    let block = if T::BITS > 32 { at / 2 } else { at / 4 };
    let [a, b, c, d] = Mapping::block(seed, stream, block.wrapping_add(skipped_blocks));
    if T::BITS > 32 {
        (T::of(Mapping::join(a, b)), T::of(Mapping::join(c, d)))
    } else if at & 2 == 0 {
        (T::of(a), T::of(b))
    } else {
        (T::of(c), T::of(d))
    }
}

#[device_fn]
fn member<T: Element>((even, odd): (T, T), at: u64) -> T {
    if at & 1 == 0 { even } else { odd }
}

#[device_fn]
fn random_bits<T: Integer>(seed: u64, stream: u64, at: u64) -> T {
    member(pair(seed, stream, at, 0), at)
}

#[device_fn]
fn random_range<T: Integer>(seed: u64, stream: u64, at: u64, low: T, high: T) -> T {
    let mut skipped = 0u64;
    loop {
        let (value, fair) = if T::BITS > 32 {
            Mapping::in_range(member(pair::<u64>(seed, stream, at, skipped), at), low, high)
        } else {
            Mapping::in_range(member(pair::<u32>(seed, stream, at, skipped), at), low, high)
        };
        if fair {
            break value;
        }
        skipped = skipped.wrapping_add(RETRY_STRIDE);
    }
}

#[device_fn]
fn random_uniform<T: Float>(seed: u64, stream: u64, at: u64) -> T {
    Mapping::uniform(random_bits(seed, stream, at))
}

#[device_fn]
fn random_exponential<T: Float>(seed: u64, stream: u64, at: u64) -> T {
    Mapping::exponential(random_bits(seed, stream, at))
}

#[device_fn]
fn random_normal<T: Float>(seed: u64, stream: u64, at: u64) -> T {
    let (radius, angle) = pair(seed, stream, at, 0);
    member(Mapping::normals(radius, angle), at)
}
