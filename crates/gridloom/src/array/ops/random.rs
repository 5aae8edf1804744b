//! Random arrays, as expressions in which each element depends only on its position.

use crate::array::expr::Expr;
use crate::device::Device;
use crate::lang::random::Mapping;
use crate::lang::{Element, Float, Generator, Integer, device_fn};
use crate::node::element_type::ElementType;
use crate::node::shape::checked_len;
use crate::node::{Bits, Node};
use crate::{Error, ErrorKind};

/// How many blocks further on an element of a range draws again after a rejection.
const RETRY_STRIDE: u64 = 1 << 56;

/// Each of these takes one stream, and gives an expression that stores nothing until it must.
impl Generator {
    /// Any values of `T`, each equally likely.
    #[track_caller]
    pub fn bits<T: Integer>(&mut self, device: &Device, shape: impl AsRef<[usize]>) -> Expr<T> {
        self.fill(device, shape.as_ref(), T::BITS, random_bits::map)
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
        self.fill(device, shape.as_ref(), T::BITS, |seed, stream, block, place| {
            random_range::map(seed, stream, block, place, low, high)
        })
    }

    /// Numbers in `[0, 1)`.
    #[track_caller]
    pub fn uniform<T: Float>(&mut self, device: &Device, shape: impl AsRef<[usize]>) -> Expr<T> {
        self.fill(device, shape.as_ref(), <T::Bits>::BITS, random_uniform::map)
    }

    /// Numbers from the exponential distribution with mean 1.
    #[track_caller]
    pub fn exponential<T: Float>(
        &mut self,
        device: &Device,
        shape: impl AsRef<[usize]>,
    ) -> Expr<T> {
        let bits = <<T::Accumulator as Float>::Bits>::BITS;
        self.fill(device, shape.as_ref(), bits, random_exponential::map::<T::Accumulator>).cast()
    }

    /// Numbers from the normal distribution with mean 0 and variance 1.
    #[track_caller]
    pub fn normal<T: Float>(&mut self, device: &Device, shape: impl AsRef<[usize]>) -> Expr<T> {
        let bits = <<T::Accumulator as Float>::Bits>::BITS;
        self.fill(device, shape.as_ref(), bits, random_normal::map::<T::Accumulator>).cast()
    }

    /// `draw` gets the seed, the stream, and each element's block and place in it.
    #[track_caller]
    fn fill<T: Element>(
        &mut self,
        device: &Device,
        shape: &[usize],
        bits_a_draw: u32,
        draw: impl FnOnce(u64, u64, Expr<u64>, Expr<u32>) -> Expr<T>,
    ) -> Expr<T> {
        let stream = match checked_len(shape).and_then(|_| self.take_stream()) {
            Ok(stream) => stream,
            Err(error) => return Expr::built(Err(error)),
        };
        let per_block = if bits_a_draw > 32 { 2 } else { 4 };
        let block =
            Node::position(Bits::Run(per_block), Some(device), shape, ElementType::of::<u64>());
        let place =
            Node::position(Bits::WithinRun(per_block), None, shape, ElementType::of::<u32>());
        draw(self.seed(), stream, Expr::built(block), Expr::built(place))
    }
}

/// The draws at `place` in a block and at the other place of its pair, in order.
#[device_fn]
fn pair<T: Integer>(seed: u64, stream: u64, block: u64, place: u32) -> (T, T) {
    let [a, b, c, d] = Mapping::block(seed, stream, block);
    if T::BITS > 32 {
        (T::of(Mapping::join(a, b)), T::of(Mapping::join(c, d)))
    } else if place < 2 {
        (T::of(a), T::of(b))
    } else {
        (T::of(c), T::of(d))
    }
}

#[device_fn]
fn member<T: Element>((even, odd): (T, T), place: u32) -> T {
    if place & 1 == 0 { even } else { odd }
}

#[device_fn]
fn random_bits<T: Integer>(seed: u64, stream: u64, block: u64, place: u32) -> T {
    member(pair(seed, stream, block, place), place)
}

#[device_fn]
fn random_range<T: Integer>(
    seed: u64,
    stream: u64,
    mut block: u64,
    place: u32,
    low: T,
    high: T,
) -> T {
    loop {
        let (value, fair) = if T::BITS > 32 {
            Mapping::in_range(random_bits::<u64>(seed, stream, block, place), low, high)
        } else {
            Mapping::in_range(random_bits::<u32>(seed, stream, block, place), low, high)
        };
        if fair {
            break value;
        }
        block = block.wrapping_add(RETRY_STRIDE);
    }
}

#[device_fn]
fn random_uniform<T: Float>(seed: u64, stream: u64, block: u64, place: u32) -> T {
    Mapping::uniform(random_bits(seed, stream, block, place))
}

#[device_fn]
fn random_exponential<T: Float>(seed: u64, stream: u64, block: u64, place: u32) -> T {
    Mapping::exponential(random_bits(seed, stream, block, place))
}

#[device_fn]
fn random_normal<T: Float>(seed: u64, stream: u64, block: u64, place: u32) -> T {
    let (radius, angle) = pair(seed, stream, block, place);
    member(Mapping::normals(radius, angle), place)
}
