//! Pairing descriptors with their nearest neighbours.

use gridloom::extend::{build, for_caller};
use gridloom::prelude::*;
use gridloom::{Operand, Result};

use crate::errors::{check_positive, shape_error};

/// What a descriptor is a row of: words of bits, or `f32`s. This trait is sealed.
///
/// The distance between rows of `u8`, `u32` or `u64` is how many bits differ. Between rows of `f32`
/// it is Euclidean.
pub trait Descriptor: sealed::Distance {}

mod sealed {
    use gridloom::prelude::*;

    pub trait Distance: Element {
        /// Along the last of three axes.
        fn distances(a: Expr<Self>, b: Expr<Self>) -> Expr<f32>;
    }
}

macro_rules! descriptors {
    ($($($T:ty),*: |$a:ident, $b:ident| $distances:expr;)*) => {$($(
        impl Descriptor for $T {}

        impl sealed::Distance for $T {
            fn distances($a: Expr<Self>, $b: Expr<Self>) -> Expr<f32> {
                $distances
            }
        }
    )*)*};
}

descriptors! {
    u8, u32, u64: |a, b| (a ^ b).count_ones().cast::<f32>().sum_axis(2);
    f32: |a, b| (a - b).square().sum_axis(2).sqrt();
}

/// For each row of `queries`, the distances to its `k` nearest rows of `candidates`, nearest first,
/// and which rows those are.
#[track_caller]
pub fn nearest_neighbours<T: Descriptor>(
    queries: impl Operand<T>,
    candidates: impl Operand<T>,
    k: usize,
) -> (Expr<f32>, Expr<u64>) {
    build(|| distances(&queries.into_expr(), &candidates.into_expr())).bottom_k(1, k)
}

/// The pairs of a row of `a` and a row of `b` that are each other's nearest, as `[pairs, 2]`.
///
/// A pair is dropped unless its distance is below `ratio` times that from its row of `a` to the next
/// nearest. About 0.8 drops most false pairs, and anything above 1 keeps nearly all.
///
/// ```
/// use gridloom::prelude::*;
/// use gridloom_image::match_descriptors;
///
/// let a = Array::from_shape(&Device::cpu(), [2, 1], &[0b0000_1111u8, 0b1111_0000])?;
/// let b = Array::from_shape(&Device::cpu(), [3, 1], &[0b1111_0001u8, 0b1010_1010, 0b0000_1111])?;
/// assert_eq!(match_descriptors(&a, &b, 0.8)?.to_vec()?, [0, 2, 1, 0]);
/// # Ok::<(), gridloom::Error>(())
/// ```
///
/// # Errors
/// `Shape` unless both are matrices with rows of one length; `InvalidInput` if `ratio` is not above
/// zero; otherwise as [`Expr::to_vec`].
#[track_caller]
pub fn match_descriptors<T: Descriptor>(
    a: impl Operand<T>,
    b: impl Operand<T>,
    ratio: f64,
) -> Result<Array<u64>> {
    for_caller(|| {
        check_positive(ratio, "the ratio")?;
        let distances =
            distances(&a.into_expr(), &b.into_expr())?.replace_nan(f32::INFINITY).eval()?;
        let (device, rows) = (distances.device(), distances.shape()[0]);
        if distances.is_empty() {
            return Array::zeros(device, [0, 2]);
        }
        let (own, nearest) = (Expr::<u64>::arange(device, rows), distances.argmin_axis(1).eval()?);
        let is_nearest =
            Expr::<u64>::indices(device, distances.shape(), 1).eq(nearest.insert_axis(1));
        let next = is_nearest.select(f32::INFINITY, &distances).min_axis(1);
        let is_clear = distances.min_axis(1).lt(next * ratio as f32);
        let is_mutual = distances.argmin_axis(0).take(&nearest).eq(&own);
        Expr::stack(1, [&own, &nearest]).compress(0, is_clear & is_mutual)
    })
}

/// From each row of `a` to each of `b`.
fn distances<T: Descriptor>(a: &Expr<T>, b: &Expr<T>) -> Result<Expr<f32>> {
    match (a.shape()?, b.shape()?) {
        ([_, len], [_, other]) if len == other => {
            Ok(T::distances(a.insert_axis(1), b.insert_axis(0)))
        }
        shapes => {
            Err(shape_error(format!("shapes {shapes:?} are not rows of descriptors of one length")))
        }
    }
}
