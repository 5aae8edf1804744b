//! Combines consecutive lanes into one value, or into running totals.

use super::simd::{Isa, Lane};

/// The running totals of a fold.
const WIDTH: usize = 16;

/// An associative and commutative operation, applied along a run of lanes.
pub trait Fold: Send + Sync {
    /// # Safety
    /// `first` leads `count` aligned lanes of the operation's type, at least one, which nothing
    /// is writing to.
    unsafe fn total(&self, isa: Isa, first: *const u8, count: usize) -> u64;

    /// Replaces each lane with the total up to and including it.
    ///
    /// # Safety
    /// As for [`total`](Self::total), and nothing else is reading them.
    unsafe fn scan(&self, first: *mut u8, count: usize);
}

pub fn fold<T: Lane>(op: impl Fn(T, T) -> T + Copy + Send + Sync + 'static) -> Box<dyn Fold> {
    struct Folded<F, T>(F, std::marker::PhantomData<T>);

    impl<T: Lane, F: Fn(T, T) -> T + Copy + Send + Sync> Fold for Folded<F, T> {
        unsafe fn total(&self, isa: Isa, first: *const u8, count: usize) -> u64 {
            // SAFETY: the caller's promise.
            let (lanes, op) = (unsafe { std::slice::from_raw_parts(first.cast(), count) }, self.0);
            isa.run(
                #[inline(always)]
                move || total(lanes, op).bits(),
            )
        }

        unsafe fn scan(&self, first: *mut u8, count: usize) {
            // SAFETY: the caller's promise.
            scan(unsafe { std::slice::from_raw_parts_mut(first.cast(), count) }, self.0);
        }
    }

    Box::new(Folded(op, std::marker::PhantomData))
}

#[inline(always)]
fn total<T: Lane>(lanes: &[T], op: impl Fn(T, T) -> T) -> T {
    let (vectors, rest) = lanes.as_chunks::<WIDTH>();
    let (Some((&first, others)), Some(last)) = (vectors.split_first(), lanes.last_chunk::<WIDTH>())
    else {
        return lanes[1..].iter().fold(lanes[0], |total, &next| op(total, next));
    };
    let mut totals = first;
    let (others, blocks) = others.as_rchunks::<8>();
    for vector in others {
        totals = std::array::from_fn(|lane| op(totals[lane], vector[lane]));
    }
    // A tree rounds less than a chain, and waits less on each addition.
    for [a, b, c, d, e, f, g, h] in blocks {
        totals = std::array::from_fn(|i| {
            let (low, high) =
                (op(op(a[i], b[i]), op(c[i], d[i])), op(op(e[i], f[i]), op(g[i], h[i])));
            op(totals[i], op(low, high))
        });
    }
    // The last vector overlaps the one before it, so only its end is new.
    let seen = (WIDTH - rest.len()) as u32;
    totals = std::array::from_fn(|lane| {
        let both = op(totals[lane], last[lane]);
        if lane as u32 >= seen { both } else { totals[lane] }
    });
    // Otherwise the scalar steps below keep the compiler from vectorising those above.
    totals = std::hint::black_box(totals);
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            totals[lane] = op(totals[lane], totals[lane + half]);
        }
    }
    totals[0]
}

/// Sklansky's scan, after short serial ones. Neighbouring totals share all but their last step, so
/// sums of floats that are not negative never fall.
fn scan<T: Lane>(lanes: &mut [T], op: impl Fn(T, T) -> T) {
    let mut half = 8;
    for run in lanes.chunks_mut(half) {
        (1..run.len()).for_each(|lane| run[lane] = op(run[lane - 1], run[lane]));
    }
    while half < lanes.len() {
        for block in lanes.chunks_mut(2 * half).filter(|block| block.len() > half) {
            let before = block[half - 1];
            block[half..].iter_mut().for_each(|lane| *lane = op(before, *lane));
        }
        half *= 2;
    }
}
