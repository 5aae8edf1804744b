//! Bluestein's transform, for lengths that have a large prime factor.
//!
//! Since `2jk = j² + k² - (k - j)²`, a transform is a convolution with a chirp, and that can be done
//! by transforms of any length that is at least twice as long.

use super::roots::root_of_unity;
use gridloom::lang::{Complex, ComplexPart, device_fn};
use gridloom::{Array, Expr, Result, s};

/// Transforms the middle one of three axes.
pub(super) fn transform<T: ComplexPart>(
    input: &Array<Complex<T>>,
    inverse: bool,
) -> Result<Expr<Complex<T>>> {
    let (device, shape) = (input.device(), input.shape());
    let (len, padded_len) = (shape[1], (2 * shape[1] - 1).next_power_of_two());
    let positions = Expr::<usize>::arange(device, padded_len).insert_axis(1);
    let chirp = wrapped_chirp::map::<T>(positions, len, padded_len, inverse).eval()?;
    let unchirp = chirp.slice(s![..len, ..]).conj();

    let mut padded = Array::zeros(device, [shape[0], padded_len, shape[2]])?;
    padded.assign_slice(s![.., ..len, ..], input * &unchirp)?;
    let convolved = (padded.fftn([1]) * chirp.fftn([0])).ifftn([1]);
    Ok(convolved.slice(s![.., ..len, ..]) * unchirp)
}

/// `exp(πi j² / len)` for `j` from `1 - len` to `len - 1`, with the negative ones at the far end and
/// zeros between. An inverse transform takes the conjugate.
#[device_fn]
fn wrapped_chirp<T: ComplexPart>(
    position: usize,
    len: usize,
    padded_len: usize,
    inverse: bool,
) -> Complex<T> {
    let (j, period) = (position.min(padded_len - position), (2 * len).max(1));
    if j < len {
        root_of_unity::<T>(j * j % period, period, !inverse)
    } else {
        Complex::new(T::ZERO, T::ZERO)
    }
}
